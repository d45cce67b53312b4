from fastapi import Response

from aftercall.web.console import figures, review_queue
from aftercall.web.console.call_filter import CallFilter
from aftercall.web.console.context import SignedIn
from aftercall.web.console.routing import pages
from streams.state import indexes

router = pages()


@router.get("/")
async def overview(context: SignedIn) -> Response:
    tables, now = context.tables, context.service.clock()
    mode = await figures.mode_to_show(tables, context.query(CallFilter).mode)
    sample, parked = await tables.counts([indexes.SAMPLE, indexes.PARKED])
    return await context.page(
        "overview.html",
        mode=mode,
        stored=sum(await tables.counts(figures.all_calls(mode))),
        headlines=await figures.headlines(tables, mode, now),
        parties=await figures.parties(tables, mode, now),
        days=await figures.days(tables, mode, now),
        campaigns=await figures.campaigns(tables, mode, now),
        max_campaigns=figures.MAX_CAMPAIGNS,
        accuracy=await figures.accuracy(tables),
        reasons=await review_queue.waiting_by_reason(tables),
        sample=sample,
        parked=parked,
        cap_usd=context.settings.model_daily_cap_usd,
    )

from fastapi import Response

from aftercall.web.console import figures, lineup
from aftercall.web.console.browsing import Selection
from aftercall.web.console.visit import Admitted, pages
from streams.state import indexes

router = pages()


@router.get("/")
async def overview(visit: Admitted) -> Response:
    tables, now = visit.tables, visit.service.clock()
    mode = await figures.mode_to_show(tables, visit.query(Selection).mode)
    sample, parked = await tables.counts([indexes.SAMPLE, indexes.PARKED])
    return await visit.page(
        "overview.html",
        mode=mode,
        stored=sum(await tables.counts(figures.all_calls(mode))),
        headlines=await figures.headlines(tables, mode, now),
        parties=await figures.parties(tables, mode, now),
        days=await figures.days(tables, mode, now),
        campaigns=await figures.campaigns(tables, mode, now),
        max_campaigns=figures.MAX_CAMPAIGNS,
        accuracy=await figures.accuracy(tables),
        reasons=await lineup.waiting_by_reason(tables),
        sample=sample,
        parked=parked,
        cap_usd=visit.service.settings.model_daily_cap_usd,
    )

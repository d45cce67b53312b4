import csv
import io
from collections.abc import AsyncIterator
from functools import partial
from typing import get_args

from fastapi import Response
from fastapi.responses import StreamingResponse

from aftercall.commands.export import Columns, record_rows
from aftercall.files.writing import csv_cell
from aftercall.web.console import figures
from aftercall.web.console.browsing import Place, page_of
from aftercall.web.console.call_filter import ANY, CallFilter, Only, Source, plan_for
from aftercall.web.console.campaigns import CampaignChoice, choose_campaign
from aftercall.web.console.context import Context, SignedIn
from aftercall.web.console.routing import pages
from agents.reports.history import AFTER_OPT_OUT, OUTSIDE_HOURS, TOO_OFTEN
from schemas.conduct import BuiltInFault
from schemas.disposition import FLAG_NAMES, HEADLINES, PARTIES, ReviewReason

router = pages()

_CHOICES = {
    "headline": HEADLINES,
    "party": PARTIES,
    "source": get_args(Source),
    "only": get_args(Only),
    "reason": get_args(ReviewReason),
    "flag": (ANY, *FLAG_NAMES),
    "conduct": (ANY, *get_args(BuiltInFault), AFTER_OPT_OUT, OUTSIDE_HOURS, TOO_OFTEN),
}


@router.get("/calls")
async def calls(context: SignedIn) -> Response:
    wanted, campaign = await _filter(context)
    after, now = context.query(Place).cursor, context.service.clock()
    plan = await plan_for(context.tables, wanted, now)
    found = await page_of(
        context.tables,
        context.settings.calling_rules,
        plan.source,
        after,
        partial(wanted.matches, now=now),
    )
    is_whole = after is None and found.cursor is None
    return await context.page(
        "calls.html",
        mode=wanted.mode,
        wanted=wanted,
        filters=wanted.given,
        campaign=campaign,
        found=found,
        total=len(found.calls) if is_whole else plan.total,
        order=plan.order,
        is_first=after is None,
        choices=_CHOICES,
    )


@router.get("/calls/download")
async def download(context: SignedIn) -> Response:
    """Every page of the list, in the columns of `aftercall export --format csv`."""
    wanted, _ = await _filter(context)
    now, columns = context.service.clock(), Columns(context.settings)
    plan = await plan_for(context.tables, wanted, now)

    async def chunks() -> AsyncIterator[str]:
        yield _as_csv([list(columns.types)])
        after, matches = None, partial(wanted.matches, now=now)
        while True:
            found = await page_of(
                context.tables, context.settings.calling_rules, plan.source, after, matches
            )
            states = [s async for s in context.tables.each([c.call_id for c in found.calls])]
            rows = await record_rows(context.tables, context.settings, states, columns)
            yield _as_csv([[csv_cell(row.get(name)) for name in columns.types] for row in rows])
            if not (after := found.cursor):
                return

    attachment = {"content-disposition": f'attachment; filename="calls-{now:%Y-%m-%d}.csv"'}
    return StreamingResponse(chunks(), media_type="text/csv", headers=attachment)


async def _filter(context: Context) -> tuple[CallFilter, CampaignChoice]:
    asked = context.query(CallFilter)
    mode = await figures.mode_to_show(context.tables, asked.mode)
    campaign = await choose_campaign(context.tables, mode, asked.campaign)
    return asked.model_copy(update={"mode": mode, "campaign": campaign.name}), campaign


def _as_csv(rows: list[list[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()

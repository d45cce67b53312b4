from fastapi import HTTPException, Response

from aftercall.commands.reports.keys import key_named, report_keys
from aftercall.web.console import figures
from aftercall.web.console.analyses import ASK_AGAIN_S, Answer, Question
from aftercall.web.console.campaigns import choose_campaign
from aftercall.web.console.context import SignedIn
from aftercall.web.console.routing import pages
from schemas.report import ReportRequest

router = pages()


@router.get("/reports")
async def reports(context: SignedIn) -> Response:
    asked, keys = context.query(ReportRequest), report_keys(context.settings)
    if key_named(asked.by) not in keys:
        raise HTTPException(400, f"A report is grouped by one of {', '.join(keys)}.")
    campaign = await choose_campaign(context.tables, "real", asked.campaign)
    request = asked.model_copy(update={"by": key_named(asked.by), "campaign": campaign.name})
    reversed_days = bool(request.since and request.until and request.since > request.until)
    has_calls = any(await context.tables.counts(figures.all_calls("real")))
    wanted = has_calls and not reversed_days
    answer, age_s = (
        await context.analyses.get(Question(report=request)) if wanted else (Answer(), 0)
    )
    response = await context.page(
        "reports.html",
        filters=request.model_dump(exclude_defaults=True),
        request=request,
        keys=keys,
        campaign=campaign,
        reversed_days=reversed_days,
        has_calls=has_calls,
        report=answer.report,
        age_s=age_s,
    )
    if wanted and not answer.report:
        response.headers["refresh"] = str(ASK_AGAIN_S)
    return response

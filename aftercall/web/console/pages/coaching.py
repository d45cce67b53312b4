from math import ceil

from fastapi import Response

from aftercall.commands.coaching.wording import scope, verdict
from aftercall.web.console.analyses import ASK_AGAIN_S, Answer, Question
from aftercall.web.console.campaigns import choose_campaign
from aftercall.web.console.context import Context, SignedIn
from aftercall.web.console.routing import pages
from agents.markers.playbook import sign_in_words, write_playbook
from schemas.comparison import MIN_CALLS, Comparison, Filters
from streams.state import indexes

router = pages()

# The plot's axis stops here. One freak effect would otherwise flatten all the rest.
_WIDEST_D = 3


@router.get("/compare")
async def compare(context: SignedIn) -> Response:
    return await _page(context, "compare.html")


@router.get("/playbook")
async def playbook(context: SignedIn) -> Response:
    return await _page(context, "playbook.html")


async def _page(context: Context, template: str) -> Response:
    asked = _filters(context)
    campaign = await choose_campaign(context.tables, "real", asked.campaign)
    filters = asked.model_copy(update={"campaign": campaign.name})
    reversed_days = bool(filters.since and filters.until and filters.since > filters.until)
    [marked] = await context.tables.counts([indexes.WITH_MARKERS])
    wanted = marked and not reversed_days
    answer, age_s = (
        await context.analyses.get(Question(comparison=filters)) if wanted else (Answer(), 0)
    )
    response = await context.page(
        template,
        filters=filters.model_dump(exclude_none=True),
        campaign=campaign,
        reversed_days=reversed_days,
        marked=marked,
        has_model=bool(context.settings.openai_api_key),
        min_calls=MIN_CALLS,
        comparison=answer.comparison,
        age_s=age_s,
        **(await _findings(context, answer.comparison) if answer.comparison else {}),
    )
    if wanted and not answer.comparison:
        response.headers["refresh"] = str(ASK_AGAIN_S)
    return response


def _filters(context: Context) -> Filters:
    given: dict[str, object] = {k: v for k, v in context.request.query_params.items() if v}
    if given.get("schema_version") in ("2", "3"):
        given["schema_version"] = int(str(given["schema_version"]))
    return Filters.model_validate(given)


async def _findings(context: Context, comparison: Comparison) -> dict[str, object]:
    """Both pages take their sentences from one playbook, so they cannot disagree."""
    book = write_playbook(comparison)
    tested = [each for each in comparison.differentiators if each.support != "too_few"]
    furthest = max((abs(end) for each in tested for end in each.interval), default=1)
    claims = [claim for section in book.sections for claim in section.claims]
    examples = [call_id for claim in claims for call_id in claim.examples]
    examples += [call_id for sign in book.other_signs for call_id in sign.examples]
    states = filter(None, await context.tables.get(examples))
    return {
        "scope": scope(comparison),
        "verdict": verdict(comparison),
        "playbook": book,
        "sign_in_words": sign_in_words,
        "readable": {s.call_id for s in states if s.resolved and s.resolved.call.turns},
        "reach": min(_WIDEST_D, ceil(furthest)),
    }

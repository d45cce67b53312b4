from math import ceil

from fastapi import Response

from aftercall.commands.coaching.wording import scope, verdict
from aftercall.web.console.campaigns import choose_campaign
from aftercall.web.console.comparisons import Comparisons
from aftercall.web.console.context import Context, SignedIn
from aftercall.web.console.routing import pages
from agents.markers.playbook import sign_in_words, write_playbook
from schemas.comparison import MIN_CALLS, Comparison, Filters
from streams.state import indexes

router = pages()

# The plot's axis stops here. One freak effect would otherwise flatten all the rest.
_WIDEST_D = 3
_ASK_AGAIN_S = 2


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
    comparisons: Comparisons = context.request.app.state.comparisons
    wanted = marked and not reversed_days
    result = await comparisons.get(filters) if wanted else None
    response = await context.page(
        template,
        filters=filters.model_dump(exclude_none=True),
        campaign=campaign,
        reversed_days=reversed_days,
        marked=marked,
        has_model=bool(context.settings.openai_api_key),
        min_calls=MIN_CALLS,
        **(await _findings(context, *result) if result else {"comparison": None}),
    )
    if wanted and not result:
        response.headers["refresh"] = str(_ASK_AGAIN_S)
    return response


def _filters(context: Context) -> Filters:
    given: dict[str, object] = {k: v for k, v in context.request.query_params.items() if v}
    if given.get("schema_version") in ("2", "3"):
        given["schema_version"] = int(str(given["schema_version"]))
    return Filters.model_validate(given)


async def _findings(context: Context, comparison: Comparison, age_s: float) -> dict[str, object]:
    """Both pages take their sentences from one playbook, so they cannot disagree."""
    book = write_playbook(comparison)
    tested = [each for each in comparison.differentiators if each.support != "too_few"]
    furthest = max((abs(end) for each in tested for end in each.interval), default=1)
    claims = [claim for section in book.sections for claim in section.claims]
    examples = [call_id for claim in claims for call_id in claim.examples]
    examples += [call_id for sign in book.other_signs for call_id in sign.examples]
    states = filter(None, await context.tables.get(examples))
    return {
        "comparison": comparison,
        "age_s": int(age_s),
        "scope": scope(comparison),
        "verdict": verdict(comparison),
        "playbook": book,
        "sign_in_words": sign_in_words,
        "readable": {s.call_id for s in states if s.resolved and s.resolved.call.turns},
        "reach": min(_WIDEST_D, ceil(furthest)),
    }

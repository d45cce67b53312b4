from math import ceil

from fastapi import HTTPException, Response

from aftercall.commands.coaching.wording import scope, verdict
from aftercall.web.console.comparisons import Comparisons
from aftercall.web.console.context import Context, SignedIn, pages
from agents.markers.playbook import write_playbook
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
    filters = _filters(context)
    comparisons: Comparisons = context.request.app.state.comparisons
    [marked] = await context.tables.counts([indexes.WITH_MARKERS])
    comparison = await comparisons.get(filters) if marked else None
    response = await context.page(
        template,
        filters=filters,
        query=filters.model_dump(exclude_none=True),
        campaigns=await context.tables.campaigns("real"),
        marked=marked,
        min_calls=MIN_CALLS,
        comparison=comparison,
        **(_findings(comparison) if comparison else {}),
    )
    if marked and not comparison:
        response.headers["refresh"] = str(_ASK_AGAIN_S)
    return response


def _filters(context: Context) -> Filters:
    given: dict[str, object] = {k: v for k, v in context.request.query_params.items() if v}
    if given.get("schema_version") in ("2", "3"):
        given["schema_version"] = int(str(given["schema_version"]))
    filters = Filters.model_validate(given)
    if filters.since and filters.until and filters.since > filters.until:
        raise HTTPException(400, "The first day is later than the last.")
    return filters


def _findings(comparison: Comparison) -> dict[str, object]:
    tested = [each for each in comparison.differentiators if each.support != "too_few"]
    furthest = max((abs(end) for each in tested for end in each.interval), default=1)
    return {
        "scope": scope(comparison),
        "verdict": verdict(comparison),
        "playbook": write_playbook(comparison),
        "reach": min(_WIDEST_D, ceil(furthest)),
    }

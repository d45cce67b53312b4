from typing import get_args

from fastapi import Response

from aftercall.web.console import figures
from aftercall.web.console.browsing import START, Cursor, Only, Selection, find_calls, has_red_flag
from aftercall.web.console.context import SignedIn, pages
from schemas.base import Contract
from schemas.disposition import HEADLINES, PARTIES

router = pages()


class _Place(Contract):
    before: float | None = None
    after_id: str = ""


@router.get("/calls")
async def calls(context: SignedIn) -> Response:
    wanted, place = context.query(Selection), context.query(_Place)
    mode = await figures.mode_to_show(context.tables, wanted.mode)
    wanted = wanted.model_copy(update={"mode": mode})
    after = START if place.before is None else Cursor(place.before, place.after_id)
    return await context.page(
        "calls.html",
        mode=mode,
        wanted=wanted,
        filters=wanted.model_dump(exclude={"mode"}, exclude_none=True),
        found=await find_calls(context.tables, wanted, after),
        is_first=after == START,
        has_red_flag=has_red_flag,
        campaigns=await context.tables.campaigns(mode),
        choices={
            "headline": HEADLINES,
            "party": PARTIES,
            "source": (*figures.SOURCES, "reviewer"),
            "only": get_args(Only),
        },
    )

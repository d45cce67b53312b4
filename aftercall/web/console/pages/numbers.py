"""A number's page. Its address names a call or a search, and never the number."""

from fastapi import HTTPException, Response

from aftercall.web.console import searches
from aftercall.web.console.browsing import Place, calls_to, page_of
from aftercall.web.console.call_view import stored_call
from aftercall.web.console.context import Context, SignedIn
from aftercall.web.console.routing import pages
from schemas.base import Contract
from schemas.providers.phones import normalise_phone

router = pages()


class _Which(Contract):
    call: str | None = None
    ref: str | None = None


@router.get("/number")
async def number(context: SignedIn) -> Response:
    phone = await _phone(context)
    source = calls_to(phone, context.settings.region)
    return await context.page(
        "number.html",
        phone=phone,
        which=context.query(_Which).model_dump(exclude_none=True),
        total=await source.count(context.tables),
        found=await page_of(
            context.tables, context.settings.calling_rules, source, context.query(Place).cursor
        ),
    )


async def _phone(context: Context) -> str:
    which = context.query(_Which)
    if which.call:
        state = await stored_call(context, which.call)
        written = state.resolved.call.phone if state.resolved else None
    else:
        written = await searches.recall(context.tables.store, which.ref or "")
    if phone := written and normalise_phone(written, context.settings.region):
        return phone
    raise HTTPException(404, "There is no phone number here. It may have been erased.")

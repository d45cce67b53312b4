"""A number's page. Its address names a call or a search, and never the number."""

from fastapi import HTTPException, Response

from aftercall.commands import do_not_call
from aftercall.commands.numbers import check_number
from aftercall.web.console import searches
from aftercall.web.console.browsing import Place, calls_to, page_of
from aftercall.web.console.call_view import stored_call
from aftercall.web.console.context import Context, SignedIn, redirect
from aftercall.web.console.routing import pages
from schemas.base import Contract
from schemas.numbers import Dial
from schemas.providers.phones import normalise_phone

router = pages()

_SOURCE = "console"


class _Which(Contract):
    call: str | None = None
    ref: str | None = None


@router.get("/number")
async def number(context: SignedIn) -> Response:
    phone, backend, settings = await _phone(context), context.service.backend, context.settings
    source = calls_to(phone, settings.region)
    # Some reasons hold only for one lead or campaign. Naming neither shows them all.
    check = await check_number(backend, settings, Dial(phone=phone), context.service.clock())
    return await context.page(
        "number.html",
        phone=phone,
        which=context.query(_Which).model_dump(exclude_none=True),
        check=check,
        history=await do_not_call.history(backend, settings, phone) if check.phone else None,
        total=await source.count(context.tables),
        found=await page_of(
            context.tables, settings.calling_rules, source, context.query(Place).cursor
        ),
    )


@router.post("/number")
async def change_list(context: SignedIn) -> Response:
    form, phone, service = await context.form(), await _phone(context), context.service
    change = do_not_call.lift if form.get("action") == "lift" else do_not_call.add
    await change(
        service.backend,
        service.settings,
        phone,
        service.clock(),
        author=context.reviewer,
        source=_SOURCE,
        reason=form.get("reason", "").strip(),
    )
    return redirect("/number", **context.query(_Which).model_dump())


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

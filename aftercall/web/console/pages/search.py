"""One box for a call id, a lead id or a phone number in any spelling."""

from dataclasses import dataclass

from fastapi import Response

from aftercall.web.console import searches
from aftercall.web.console.browsing import Found, IndexRange, Place, calls_to, page_of
from aftercall.web.console.context import Context, SignedIn, redirect
from aftercall.web.console.routing import pages
from schemas.providers.phones import is_e164, normalise_phone
from streams.state import indexes
from streams.state.filling import require_indexes

router = pages()

_LONGEST_TERM = 200


@dataclass(frozen=True, slots=True)
class Matches:
    """A row of digits can be all three."""

    call_id: str | None
    phone: str | None
    lead: Found


@router.post("/search")
async def search(context: SignedIn) -> Response:
    term = (await context.form()).get("q", "")[:_LONGEST_TERM]
    found = await _matches(context, term)
    if found.call_id and not (found.phone or found.lead.calls):
        return redirect("/call", id=found.call_id)
    only_a_number = found.phone and not (found.call_id or found.lead.calls)
    reference = await searches.remember(context.tables.store, term)
    return redirect("/number" if only_a_number else "/search", ref=reference)


@router.get("/search")
async def results(context: SignedIn, ref: str = "") -> Response:
    term = await searches.recall(context.tables.store, ref)
    return await context.page(
        "search.html", term=term, ref=ref, found=await _matches(context, term)
    )


async def _matches(context: Context, term: str) -> Matches:
    tables, region = context.tables, context.settings.region
    spellings = list(dict.fromkeys([term, term.strip()]))
    call = next(filter(None, await tables.get(spellings)), None)
    by_lead = IndexRange([indexes.by_lead(each) for each in spellings])
    lead = await page_of(
        tables,
        context.settings.calling_rules,
        by_lead,
        context.query(Place).cursor,
        lambda _, record: record.keys.get("lead_id") in spellings,
    )
    phone = normalise_phone(term, region)
    # A number that was never rung has a page too, unless the term is known as something else.
    if phone and (call or lead.calls or not is_e164(phone)):
        phone = phone if await calls_to(phone, region).count(tables) else None
    if not (call or phone):
        await require_indexes(tables.store)  # After an upgrade, the index of leads takes a while.
    return Matches(call.call_id if call else None, phone, lead)

from fastapi import Response

from aftercall.web.console import lineup
from aftercall.web.console.visit import Admitted, Visit, pages, redirect
from schemas.base import Contract
from schemas.record import CallRecord
from streams.state import indexes

router = pages()

_SHOWN = 50


class Trail(Contract):
    """How the reviewer came to this page."""

    # They are working through the queue, so a review leads on to the next call.
    queue: bool = False
    # The call that they have just reviewed, and whether the tables have yet to show it.
    saved: str | None = None
    pending: bool = False
    # There was no next call for them.
    finished: bool = False

    async def saved_call(self, visit: Visit) -> CallRecord | None:
        state = await visit.tables.state(self.saved) if self.saved else None
        return state.record() if state else None


def seat_of(visit: Visit) -> lineup.Seat:
    assert visit.reviewer
    return lineup.Seat(visit.tables, visit.session.seat, visit.reviewer)


async def lead_on(visit: Visit, **trail: object) -> Response:
    if call_id := await seat_of(visit).take_next():
        return redirect("/call", id=call_id, queue=1, **trail)
    return redirect("/queue", finished=1, **trail)


@router.get("/queue")
async def queue(visit: Admitted) -> Response:
    tables, trail = visit.tables, visit.query(Trail)
    call_ids = await lineup.in_order(tables, _SHOWN)
    rows = zip(await tables.get(call_ids), await lineup.holders(tables, call_ids), strict=True)
    return await visit.page(
        "queue.html",
        rows=[(record, holder) for state, holder in rows if state and (record := state.record())],
        reasons=await lineup.waiting_by_reason(tables),
        sample=(await tables.counts([indexes.SAMPLE]))[0],
        sample_every=lineup.SAMPLE_EVERY,
        timeout_hours=visit.service.settings.review_timeout_hours,
        trail=trail,
        saved=await trail.saved_call(visit),
    )


@router.post("/queue")
async def start(visit: Admitted) -> Response:
    await visit.form()
    await seat_of(visit).forget_skips()
    return await lead_on(visit)

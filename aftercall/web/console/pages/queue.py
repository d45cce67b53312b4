from fastapi import Response

from aftercall.web.console import review_queue
from aftercall.web.console.context import Context, SignedIn, pages, redirect
from schemas.base import Contract
from schemas.record import CallRecord
from streams.state import indexes

router = pages()

_SHOWN = 50


class Navigation(Contract):
    """How the reviewer came to this page."""

    # They are working through the queue, so a review leads on to the next call.
    queue: bool = False
    # The call that they have just reviewed, and whether the tables have yet to show it.
    saved: str | None = None
    pending: bool = False
    # There was no next call for them.
    finished: bool = False

    async def saved_call(self, context: Context) -> CallRecord | None:
        state = await context.tables.state(self.saved) if self.saved else None
        return state.record() if state else None


def queue_for(context: Context) -> review_queue.ReviewQueue:
    assert context.reviewer
    return review_queue.ReviewQueue(context.tables, context.session.id, context.reviewer)


async def go_to_next_call(context: Context, **navigation: object) -> Response:
    if call_id := await queue_for(context).take_next():
        return redirect("/call", id=call_id, queue=1, **navigation)
    return redirect("/queue", finished=1, **navigation)


@router.get("/queue")
async def queue(context: SignedIn) -> Response:
    tables, navigation = context.tables, context.query(Navigation)
    call_ids = await review_queue.in_order(tables, _SHOWN)
    rows = zip(
        await tables.get(call_ids), await review_queue.holders(tables, call_ids), strict=True
    )
    return await context.page(
        "queue.html",
        rows=[(record, holder) for state, holder in rows if state and (record := state.record())],
        reasons=await review_queue.waiting_by_reason(tables),
        sample=(await tables.counts([indexes.SAMPLE]))[0],
        sample_every=review_queue.SAMPLE_EVERY,
        timeout_hours=context.service.settings.review_timeout_hours,
        navigation=navigation,
        saved=await navigation.saved_call(context),
    )


@router.post("/queue")
async def start(context: SignedIn) -> Response:
    await context.form()
    await queue_for(context).forget_skips()
    return await go_to_next_call(context)

from fastapi import Response

from aftercall.web.console import review_queue
from aftercall.web.console.context import SignedIn
from aftercall.web.console.navigation import Navigation, go_to_next_call
from aftercall.web.console.routing import pages
from schemas.state import CallState
from streams.state import indexes

router = pages()

_SHOWN = 50


@router.get("/queue")
async def queue(context: SignedIn) -> Response:
    tables, navigation = context.tables, context.query(Navigation)
    call_ids = await review_queue.in_order(tables, _SHOWN)
    states, holders = await tables.get(call_ids), await review_queue.holders(tables, call_ids)
    rows = zip(states, holders, strict=True)
    return await context.page(
        "queue.html",
        rows=[
            (record, _words_in_doubt(state), holder)
            for state, holder in rows
            if state and (record := state.record())
        ],
        reasons=await review_queue.waiting_by_reason(tables),
        urgent=review_queue.URGENT,
        sample=(await tables.counts([indexes.SAMPLE]))[0],
        sample_every=review_queue.SAMPLE_EVERY,
        timeout_hours=context.settings.review_timeout_hours,
        navigation=navigation,
        saved=await navigation.saved_call(context),
    )


@router.post("/queue")
async def start(context: SignedIn) -> Response:
    await context.form()
    await context.queue.forget_skips()
    return await go_to_next_call(context)


def _words_in_doubt(state: CallState) -> str:
    """The turn behind a hint or a flag, or else the callee's last."""
    assert state.resolved
    turns, heard = state.resolved.call.turns, state.resolved.heard
    quoted = [hint.evidence for hint in heard.hints]
    quoted += [evidence for flag in heard.flags for evidence in flag.evidence]
    said = [turns[each.turn] for each in quoted if each.turn < len(turns)]
    said += [turn for turn in reversed(turns) if turn.speaker == "user"]
    return said[0].text if said else ""

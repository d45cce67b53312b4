"""A call's page, and the review that is given on it.

The id travels in the query: in a path, a browser would rewrite one such as `..`.
"""

from fastapi import HTTPException, Response
from fastapi.responses import PlainTextResponse

from aftercall.commands.review import give_review
from aftercall.web.console.browsing import has_red_flag
from aftercall.web.console.context import Context, SignedIn, pages, redirect
from aftercall.web.console.draft import Draft, outcome_of, read_draft
from aftercall.web.console.pages.queue import Navigation, go_to_next_call, queue_for
from aftercall.web.console.rendering import words
from aftercall.web.console.timeline import as_text, lanes_of
from aftercall.web.console.transcript import marked_lines
from agents.aggregation import final_disposition
from agents.markers.profile import schema_version
from agents.resolution import next_action
from schemas.disposition import Vector
from schemas.markers import MarkerProfile
from schemas.record import CallRecord
from schemas.review import MAX_NOTE_CHARS, ReviewRequest
from schemas.state import CallState
from streams.state import indexes

router = pages()

_SAME_NUMBER_SHOWN = 6


@router.get("/call")
async def call(context: SignedIn, id: str = "") -> Response:
    # An id pasted into the look-up box often brings a space with it.
    state = await context.tables.state(id) or await _stored(context, id.strip())
    return await _call_page(context, state)


@router.post("/call")
async def review(context: SignedIn, id: str = "") -> Response:
    draft = read_draft(await context.form())
    queue, service = queue_for(context), context.service
    result = await give_review(service.backend, id, draft.request, queue.reviewer, service.clock())
    if result.status == "erased":
        raise HTTPException(410, "This call has been erased, and can no longer be reviewed.")
    if result.state is None:
        raise HTTPException(404, "This call is no longer stored, or has not been decided yet.")
    if result.status == "stale":
        return await _call_page(context, result.state, draft)

    pending = 1 if result.status == "pending" else None
    if not context.query(Navigation).queue:
        return redirect("/call", id=id, saved=id, pending=pending)
    if pending:
        await queue.skip(id)  # It stays in the queue until aggregation catches up.
    return await go_to_next_call(context, saved=id, pending=pending)


@router.post("/call/skip")
async def skip(context: SignedIn, id: str = "") -> Response:
    await context.form()
    await queue_for(context).skip((await _stored(context, id)).call_id)
    return await go_to_next_call(context)


@router.post("/call/preview")
async def preview(context: SignedIn, id: str = "") -> Response:
    draft = read_draft(await context.form())
    return PlainTextResponse(_preview(context, await _stored(context, id), draft.request))


async def _stored(context: Context, call_id: str) -> CallState:
    if state := await context.tables.state(call_id):
        return state
    raise HTTPException(404, "No call has this id. It may not have arrived yet, or have expired.")


def _preview(context: Context, state: CallState, request: ReviewRequest) -> str:
    if state.resolved is None:
        raise HTTPException(404, "This call has not been decided yet.")
    disposition = outcome_of(request, state, context.service.clock())
    action = next_action(disposition, context.service.settings.policy, queued=False)
    headline = words(disposition.headline) if disposition.decided_by else "No headline"
    return f"{headline} · next: {'suppress' if state.after_opt_out else words(action).lower()}"


async def _call_page(context: Context, state: CallState, stale: Draft | None = None) -> Response:
    record = state.record()
    if record is None or state.resolved is None:
        return await _undecided_page(context, state)
    navigation, vector = context.query(Navigation), record.disposition_vector
    places = indexes.places(state)
    waiting = indexes.QUEUE in places or indexes.SAMPLE in places
    typed = stale.request if stale else ReviewRequest()
    return await context.page(
        "call.html",
        409 if stale else 200,
        state=state,
        call=record,
        lines=marked_lines(record.turns, vector, state.resolved.heard.hints),
        decided_by=final_disposition(state).decided_by,
        in_sample=indexes.SAMPLE in places,
        holder=await queue_for(context).hold(state.call_id) if waiting else None,
        same_number=await _same_number(context, record),
        navigation=navigation,
        saved=await navigation.saved_call(context),
        stale=stale,
        typed=typed,
        preview=_preview(context, state, typed),
        max_note=MAX_NOTE_CHARS,
        **_markers(record, record.duration_s),
    )


async def _undecided_page(context: Context, state: CallState) -> Response:
    """Parked, known only by its imported markers, or erased before it was decided."""
    turns = state.parked.call.turns if state.parked else []
    return await context.page(
        "undecided.html",
        state=state,
        lines=marked_lines(turns, Vector(), []),
        **_markers(state.imported or MarkerProfile(), None),
    )


def _markers(profile: MarkerProfile, duration_s: float | None) -> dict[str, object]:
    return {
        "profile": profile,
        "marker_version": schema_version(profile),
        "lanes": lanes_of(profile, duration_s),
        "red_flag": has_red_flag(profile),
        "as_text": as_text,
    }


async def _same_number(context: Context, record: CallRecord) -> list[CallRecord]:
    if not record.phone:
        return []
    index = indexes.by_phone(record.phone)
    latest = await context.tables.members(index, limit=_SAME_NUMBER_SHOWN, descending=True)
    states = await context.tables.get([other for other, _ in latest if other != record.call_id])
    others = (state.record() for state in states if state)
    return [other for other in others if other and other.mode == record.mode]

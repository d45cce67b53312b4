"""What a call's page shows. It also shows again a review that could not be saved."""

from typing import Literal

from fastapi import HTTPException, Response

from aftercall.commands.review import preview_review
from aftercall.web.console.browsing import calls_to
from aftercall.web.console.context import Context
from aftercall.web.console.navigation import Navigation
from aftercall.web.console.reasons import why_headline
from aftercall.web.console.rendering import words
from aftercall.web.console.review_form import ReviewForm
from aftercall.web.console.timeline import as_text, lanes_of
from aftercall.web.console.transcript import marked_lines
from agents.aggregation import final_disposition
from agents.markers.profile import schema_version
from schemas.call import Turn
from schemas.disposition import Vector
from schemas.markers import MarkerProfile
from schemas.record import CallRecord
from schemas.review import MAX_NOTE_CHARS
from schemas.state import CallState
from streams.state import indexes
from streams.state.attempts import read_records

_SAME_NUMBER_SHOWN = 5


async def stored_call(context: Context, call_id: str) -> CallState:
    # A pasted id often brings a space with it.
    if state := await context.tables.state(call_id) or await context.tables.state(call_id.strip()):
        return state
    raise HTTPException(404, "No call has this id. It may not have arrived yet, or have expired.")


async def preview(context: Context, call_id: str, form: ReviewForm) -> str:
    service, policy = context.service, context.settings.policy
    call = await preview_review(service.backend, policy, call_id, form.request, service.clock())
    if call is None:
        raise HTTPException(404, "This call is no longer stored, or has not been decided yet.")
    outcome = f"{words(call.headline)} · next: {words(call.next_action).lower()}"
    if any(flag.name in policy.holding_flags for flag in call.flags):
        outcome += " · held by a flag"
    implied = [f"{words(name)} to {words(value)}" for name, value in form.implied.items()]
    return f"{outcome} (also sets {', '.join(implied).lower()})" if implied else outcome


async def call_page(
    context: Context,
    state: CallState,
    unsaved: ReviewForm | None = None,
    status: Literal[200, 403, 409] = 200,
) -> Response:
    navigation = context.query(Navigation)
    records = await read_records(context.tables.store, [state], context.settings.calling_rules)
    if not records or state.resolved is None:
        return await _undecided_page(context, state, navigation)
    [record] = records
    places = indexes.places(state)
    waiting = indexes.QUEUE in places or indexes.SAMPLE in places
    form = ReviewForm.blank(state)
    if unsaved:
        form = form.filled_from(unsaved)
    return await context.page(
        "call.html",
        status,
        state=state,
        call=record,
        holding_flags=context.settings.policy.holding_flags,
        why=why_headline(state),
        lines=marked_lines(
            record.turns,
            record.disposition_vector,
            state.resolved.heard.hints,
            [*record.flags, *record.conduct],
        ),
        decided_by=final_disposition(state).decided_by,
        in_sample=indexes.SAMPLE in places,
        holder=await context.queue.hold(state.call_id) if waiting else None,
        same_number=await _same_number(context, record),
        navigation=navigation,
        saved=await navigation.saved_call(context),
        form=form,
        unsaved=unsaved,
        conflict=status == 409,
        preview=await preview(context, state.call_id, form) if state.text != "erased" else None,
        max_note=MAX_NOTE_CHARS,
        **_markers(record, record.turns, record.duration_s),
    )


async def _undecided_page(context: Context, state: CallState, navigation: Navigation) -> Response:
    """Parked, waiting for the hosted model, known only by imported markers, or erased early."""
    waiting = state.parked or state.resolved
    turns = waiting.call.turns if waiting else []
    return await context.page(
        "undecided.html",
        state=state,
        navigation=navigation,
        lines=marked_lines(turns, Vector(), []),
        **_markers(state.imported or MarkerProfile(), turns, None),
    )


def _markers(
    profile: MarkerProfile, turns: list[Turn], duration_s: float | None
) -> dict[str, object]:
    return {
        "profile": profile,
        "marker_version": schema_version(profile),
        "lanes": lanes_of(profile, turns, duration_s),
        "as_text": as_text,
    }


async def _same_number(context: Context, record: CallRecord) -> list[CallRecord]:
    if not record.phone:
        return []
    source = calls_to(record.phone, context.settings.region)
    places = await source.following(context.tables, None, _SAME_NUMBER_SHOWN + 1)
    states = await context.tables.get([p.call_id for p in places if p.call_id != record.call_id])
    others = (state.record() for state in states if state)
    return [other for other in others if other and other.mode == record.mode]

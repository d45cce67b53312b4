"""A provider can send a call again after it was erased. The first stage stops it, in both modes."""

from collections.abc import Sequence

import structlog

from agents.aggregation import derived_id, is_another_call
from agents.aggregation.forgetting import without_text
from agents.aggregation.record import may_hold_opt_out
from schemas.call import RedactedCall
from schemas.disposition import Disposition, Vector
from schemas.extraction import Heard
from schemas.messages import Redacted, Resolved
from schemas.state import CallState
from streams.errors import Refusal, Unavailable
from streams.state.tables import Tables
from streams.steps import NOT_NEEDED, Steps

log = structlog.get_logger()


async def without_erased(
    messages: Sequence[Redacted], tables: Tables, steps: Steps
) -> tuple[list[Redacted], list[Resolved]]:
    """The calls that may go on; and of the others only their opt-outs, with no words."""
    passed, opt_outs = [], []
    region = steps.settings.region
    stored = await tables.get([message.call_id for message in messages])
    for message, state in zip(messages, stored, strict=True):
        if state and state.text != "kept" and is_another_call(state, message.call, region):
            state = await tables.state(derived_id(message.call))
        if state is None or state.text == "kept":
            passed.append(message)
            continue
        decided = await _decide(message.call, steps)
        repeat = CallState(call_id=message.call_id, resolved=decided)
        # A mere doubt counts only if the call was erased before anyone could settle it.
        doubt = state.resolved is None and may_hold_opt_out(repeat)
        opts_out = decided.disposition.vector.d5Compliance or doubt
        if opts_out and (bare := without_text(repeat, state.text).resolved):
            opt_outs.append(bare)
    return passed, opt_outs


async def _decide(call: RedactedCall, steps: Steps) -> Resolved:
    """An erased call cannot be set aside, so an unreadable one counts as a possible opt-out."""
    try:
        return await steps.decide_unasked(call)
    except (Refusal, Unavailable):
        raise
    except Exception as error:
        log.error("could not read an erased call", call_id=call.call_id, error=error)
    doubt = Disposition(
        headline="needs_review", vector=Vector(), review_reasons=["possible_opt_out"]
    )
    return Resolved(
        call=call, heard=Heard(dictionary_version="none"), answer=NOT_NEEDED, disposition=doubt
    )

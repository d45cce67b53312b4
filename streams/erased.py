"""A provider can send a call again after it was erased. The first stage stops it, in both modes."""

from collections.abc import Sequence

from agents.aggregation import derived_id, is_another_call
from agents.aggregation.forgetting import without_text
from agents.aggregation.record import may_hold_opt_out
from schemas.messages import Redacted, Resolved
from schemas.state import CallState
from streams.state.tables import Tables
from streams.steps import Steps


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
        decided = await steps.decide_unasked(message.call)
        repeat = CallState(call_id=message.call_id, resolved=decided)
        # A mere doubt counts only if the call was erased before anyone could settle it.
        doubt = state.resolved is None and may_hold_opt_out(repeat)
        opts_out = decided.disposition.vector.d5Compliance or doubt
        if opts_out and (bare := without_text(repeat, state.text).resolved):
            opt_outs.append(bare)
    return passed, opt_outs

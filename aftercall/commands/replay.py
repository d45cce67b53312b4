"""Running things again: dead letters, failed model requests, and whole decisions."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from aftercall.settings import Settings
from agents.aggregation import final_disposition
from agents.learning.rule_set import rule_set
from schemas.extraction import ModelAnswer
from schemas.messages import Extracted, Resolved
from schemas.rules import Rule
from schemas.state import CallState
from streams.backend import Backend
from streams.clock import utc_now
from streams.errors import Refusal
from streams.model.spending import metered
from streams.modes import open_backend
from streams.state import indexes
from streams.state.writer import CallStateWriter
from streams.steps import Steps, open_model

# Which calls go to the model again: none; those whose request failed; or those that were answered
# under other rules than today's.
Asking = Literal["nobody", "failed", "outdated"]

_BATCH = 200


@dataclass
class Tally:
    examined: int = 0
    changed: int = 0
    failed: int = 0
    cost_usd: float = 0


async def redecide(
    settings: Settings,
    asking: Asking,
    campaign: str | None,
    on_change: Callable[[dict[str, object]], None],
    *,
    dry_run: bool,
) -> Tally:
    """Read stored calls afresh. Aggregation applies the result, so reviews and opt-outs stand."""
    tally = Tally()
    async with open_backend(settings) as backend, open_model(settings) as model:
        if asking != "nobody" and model is None:
            raise Refusal("asking the model again needs OPENAI_API_KEY")
        steps = Steps(settings, metered(model, backend.tables.store, settings))
        writer = CallStateWriter(backend.tables, steps.policy)
        rules = await backend.tables.rules(live_only=True)
        slot = asyncio.Semaphore(settings.model_concurrency)

        async def again(state: CallState) -> Resolved:
            async with slot:
                return await _read_again(state, steps, rules, asking, tally)

        async for states in _batches(backend, asking, campaign):
            tally.examined += len(states)
            readings = await asyncio.gather(*map(again, states))
            plan = await writer.plan(readings, utc_now())
            if plan.failures:
                raise next(iter(plan.failures.values()))
            worth = []
            for reading, update in zip(readings, plan.updates, strict=True):
                if changes := _changes(update.before, update.after):
                    tally.changed += 1
                    on_change({"call_id": update.call_id, **changes})
                # A new dictionary version alone is not worth a new revision of every call.
                if changes or _answer(update.before) != _answer(update.after):
                    worth.append(reading)
            if worth and not dry_run:
                await backend.submit(worth)
    return tally


async def _batches(
    backend: Backend, asking: Asking, campaign: str | None
) -> AsyncIterator[list[CallState]]:
    index = indexes.by_campaign("real", campaign) if campaign else None
    batch: dict[str, CallState] = {}
    async for state in backend.tables.states(indexes.MODEL_FAILED if asking == "failed" else index):
        call = state.resolved.call if state.resolved and state.text == "kept" else None
        if call and state.current and call.mode == "real" and campaign in (None, call.campaign):
            batch[state.call_id] = state
        if len(batch) == _BATCH:
            yield list(batch.values())
            batch = {}
    if batch:
        yield list(batch.values())


async def _read_again(
    state: CallState, steps: Steps, rules: Sequence[Rule], asking: Asking, tally: Tally
) -> Resolved:
    assert state.resolved is not None
    call, answer = state.resolved.call, state.resolved.answer
    [heard], live = await steps.read([call]), rule_set(rules, call.campaign)
    outdated = answer.status != "ok" or answer.rules_version != live.version
    if asking != "nobody" and outdated and not state.awaits_model:
        fresh = steps.without_asking(call, heard) or await steps.ask(call, heard, live)
        tally.cost_usd += fresh.usage.cost_usd
        tally.failed += fresh.status == "failed"
        answer = answer if fresh.status == "failed" else fresh
    attempt = state.resolved.attempt + 1
    return steps.resolve(Extracted(call=call, heard=heard, answer=answer, attempt=attempt))


def _changes(before: CallState | None, after: CallState | None) -> dict[str, list[object]]:
    """What would change in the record, each with its old and its new value."""
    if not (before and before.current and after and after.current):
        return {}
    was, now = _standing(before), _standing(after)
    return {
        name: [was.get(name), now.get(name)] for name in was | now if was.get(name) != now.get(name)
    }


def _answer(state: CallState | None) -> ModelAnswer | None:
    return state.resolved.answer if state and state.resolved else None


def _standing(state: CallState) -> dict[str, object]:
    assert state.current is not None and state.resolved is not None
    final = final_disposition(state)
    not_before = final.callback and final.callback.not_before
    return {
        "headline": state.current.headline,
        "next_action": state.current.next_action,
        "review_reasons": state.current.doubts,
        "flags": [flag.name for flag in final.flags],
        "conduct": [fault.name for fault in state.resolved.conduct],
        "callback_not_before": not_before and not_before.isoformat(),
        **{name: entry.value for name, entry in final.vector.entries().items()},
    }

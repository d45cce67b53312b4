"""Running things again: dead letters, failed model requests, and whole decisions."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Literal

import orjson
import typer

from aftercall.settings import Settings
from agents.aggregation import Update, final_disposition
from agents.learning.rule_set import rule_set
from schemas.messages import Extracted, Resolved
from schemas.rules import Rule
from schemas.state import CallState
from streams.backend import Backend, open_backend
from streams.clock import utc_now
from streams.errors import Refusal
from streams.model.spending import metered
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


async def dead_letters(settings: Settings, *, rerun: bool) -> int:
    """Prints each without its payload, which can hold a raw transcript."""
    count = 0
    async with open_backend(settings) as backend:
        async for letter in backend.dead_letters(rerun=rerun):
            typer.echo(letter.model_dump_json(exclude={"payload", "format"}))
            count += 1
    return count


async def redecide(
    settings: Settings, asking: Asking, campaign: str | None, *, dry_run: bool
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
            worth = [r for r, u in zip(readings, plan.updates, strict=True) if _report(u, tally)]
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
        if call and call.mode == "real" and campaign in (None, call.campaign):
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
    heard, live = steps.listen(call), rule_set(rules, call.campaign)
    outdated = answer.status != "ok" or answer.rules_version != live.version
    if asking != "nobody" and outdated:
        fresh = steps.without_asking(call, heard) or await steps.ask(call, live)
        tally.cost_usd += fresh.usage.cost_usd
        tally.failed += fresh.status == "failed"
        answer = answer if fresh.status == "failed" else fresh
    attempt = state.resolved.attempt + 1
    return steps.resolve(Extracted(call=call, heard=heard, answer=answer, attempt=attempt))


def _report(update: Update, tally: Tally) -> bool:
    """Print what would change for the dialer. True if there is anything to store.

    A new dictionary version alone is not worth a new revision of every call.
    """
    before, after = update.before, update.after
    if not (before and before.resolved and after and after.resolved):
        return False
    was, now = _standing(before), _standing(after)
    changes = {
        name: [was.get(name), now.get(name)] for name in was | now if was.get(name) != now.get(name)
    }
    if changes:
        tally.changed += 1
        typer.echo(orjson.dumps({"call_id": update.call_id, **changes}))
    return bool(changes) or after.resolved.answer != before.resolved.answer


def _standing(state: CallState) -> dict[str, object]:
    assert state.current is not None
    vector = final_disposition(state).vector
    return {
        "headline": state.current.headline,
        "next_action": state.current.next_action,
        "review_reasons": state.current.doubts,
        **{name: entry.value for name, entry in vector.entries().items()},
    }

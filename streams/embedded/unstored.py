"""Finding calls that wait or were set aside, under the ids that they will be stored with."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from agents.aggregation import call_of, with_own_ids
from schemas.call import Call, CallFacts, RedactedCall
from schemas.messages import RAW_TOPIC, DeadLetter, Redacted
from schemas.providers import read_body
from streams.embedded.backlog import Backlog
from streams.settings import PipelineSettings
from streams.state.tables import Tables
from streams.state.writer import TextCommand


@dataclass(frozen=True, slots=True)
class Unstored:
    # One that could not be redacted is here as it came. It may be read, and must not be stored.
    call: RedactedCall
    removal: list[TextCommand]
    is_dead_letter: bool


async def find_unstored(
    backlog: Backlog,
    tables: Tables,
    settings: PipelineSettings,
    wanted: Callable[[CallFacts], bool],
) -> list[Unstored]:
    """The wanted calls, and any others that came under the same ids."""
    call_ids = {one.call.call_id async for one in _all(backlog, settings) if wanted(one.call)}
    by_id = defaultdict(list)
    async for one in _all(backlog, settings):
        if one.call.call_id in call_ids:
            by_id[one.call.call_id].append(one)
    found = []
    for state, group in zip(await tables.get(list(by_id)), by_id.values(), strict=True):
        stored = {-1: first} if state and (first := call_of(state)) else {}
        calls = with_own_ids(stored | {n: one.call for n, one in enumerate(group)}, settings.region)
        found += [replace(one, call=calls[n]) for n, one in enumerate(group)]
    return found


def call_in(message: str) -> RedactedCall | None:
    with suppress(ValueError):
        return Redacted.model_validate_json(message).call
    return None


def raw_call_in(letter: DeadLetter, settings: PipelineSettings) -> Call | None:
    if letter.topic != RAW_TOPIC:
        return None
    return read_body(letter.payload.encode(), letter.provider, settings.reader_options)


async def _all(backlog: Backlog, settings: PipelineSettings) -> AsyncIterator[Unstored]:
    async for entry in backlog.entries():
        if call := call_in(entry.message):
            yield Unstored(call, backlog.remove(entry), is_dead_letter=False)
    for letter in await backlog.letters():
        if raw := raw_call_in(letter, settings):
            facts = {name: getattr(raw, name) for name in CallFacts.model_fields}
            call = RedactedCall(**facts, received_at=letter.received_at)
        else:
            call = call_in(letter.payload)
        if call:
            yield Unstored(call, [backlog.remove_letter(letter)], is_dead_letter=True)

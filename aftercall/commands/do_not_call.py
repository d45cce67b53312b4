"""The do-not-call list: adding, importing, lifting, one number's history, and the whole of it."""

import secrets
import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from itertools import count, islice
from typing import Any, Literal

from pydantic import ValidationError

from aftercall.commands.numbers import readable_number
from agents.aggregation import final_disposition, number_of, opt_out_words
from agents.dialing.history import History, PastCall
from schemas.base import BadRecord
from schemas.numbers import DoNotCallHistory, LaterCall, ListBatch, ListEntry, OptOut
from schemas.state import CallState
from streams.backend import Backend
from streams.settings import PipelineSettings
from streams.state import indexes
from streams.state.do_not_call import DoNotCallTable
from streams.state.numbers import PAGE, NumberReader
from streams.workers.lifts import announce_lifts

EXPORT_COLUMNS = ("phone", "reason", "since", "source", "author", "list", "call_id")
# About 15 kB, which every broker takes.
_BATCH = 1000


class NothingToLift(BadRecord):
    """The number is not suppressed, or was not yet at the lift's date."""


def new_entry(
    kind: Literal["listed", "lifted"], now: datetime, *, at: datetime | None = None, **details: Any
) -> ListEntry:
    """`details` are the `source` and `author`, and perhaps a `reason` and a `list_name`."""
    if at and at > now:
        raise BadRecord("an entry cannot be dated in the future")
    if kind == "lifted" and not (details.get("reason") or "").strip():
        raise BadRecord("a lift needs a reason, such as fresh consent")
    try:
        entry_id, dated = secrets.token_hex(6), (at or now).astimezone(UTC)
        return ListEntry(entry_id=entry_id, kind=kind, at=dated, recorded_at=now, **details)
    except ValidationError as error:
        raise BadRecord.from_validation(error) from None


async def add(
    backend: Backend,
    settings: PipelineSettings,
    phone: str,
    now: datetime,
    *,
    author: str,
    source: str,
    reason: str | None = None,
    at: datetime | None = None,
) -> DoNotCallHistory:
    entry = new_entry("listed", now, at=at, author=author, source=source, reason=reason or None)
    await import_numbers(backend, entry, [_number(phone, settings)])
    return await history(backend, settings, phone)


async def lift(
    backend: Backend,
    settings: PipelineSettings,
    phone: str,
    now: datetime,
    *,
    author: str,
    source: str,
    reason: str,
    at: datetime | None = None,
) -> DoNotCallHistory:
    """End every opt-out and listing of this number that is dated up to `at`, or up to now."""
    entry = new_entry("lifted", now, at=at, author=author, source=source, reason=reason)
    phone, policy = _number(phone, settings), settings.policy
    known = (await NumberReader(backend.tables, policy).read([phone]))[phone].history(policy)
    if not any(since <= entry.at for since, _ in _standing(known)):
        raise NothingToLift("the number has no opt-out or listing of that date or earlier to lift")
    await import_numbers(backend, entry, [phone])
    await announce_lifts(backend, policy, now)
    return await history(backend, settings, phone)


async def import_numbers(backend: Backend, entry: ListEntry, phones: Iterable[str]) -> int:
    """Put numbers in E.164 under this entry, in flat memory. Returns how many were given."""
    rest, total = iter(phones), 0

    def batches() -> Iterator[ListBatch]:
        nonlocal total
        for number in count():
            if not (batch := list(islice(rest, _BATCH))):
                return
            total += len(batch)
            yield ListBatch(entry=entry, number=number, phones=batch)

    await backend.add_to_list(batches())
    return total


async def remove_earlier_imports(backend: Backend, entry: ListEntry) -> int:
    """The second half of replacing a list. Its new numbers are all in by now, so those that are in
    both versions are never allowed."""
    assert entry.list_name
    earlier = {
        stored.entry.entry_id: stored
        async for stored in DoNotCallTable(backend.tables.store).entries()
        if stored.entry.list_name == entry.list_name
        and stored.entry.recorded_at <= entry.recorded_at
        and stored.entry.entry_id != entry.entry_id
    }
    if earlier:
        await backend.remove_from_list(list(earlier.values()))
    return len(earlier)


async def history(backend: Backend, settings: PipelineSettings, phone: str) -> DoNotCallHistory:
    phone = _number(phone, settings)
    stored = (await NumberReader(backend.tables, settings.policy).read([phone]))[phone]
    stored.waiting.clear()
    known = stored.history(settings.policy)
    calls = sorted(known.calls, key=lambda call: (call.ended_at, call.call_id))
    opt_outs = [call for call in calls if call.headline == "do_not_call"]
    dates = [*(call.ended_at for call in opt_outs), *(entry.at for entry in known.entries)]
    return DoNotCallHistory(
        phone=phone,
        suppressed=bool(_standing(known)),
        opt_outs=[_opt_out(call, stored.states[call.call_id], known) for call in opt_outs],
        entries=sorted(known.entries, key=lambda entry: (entry.at, entry.recorded_at)),
        calls_since=[
            LaterCall(
                call_id=call.call_id,
                ended_at=call.ended_at,
                direction="outbound" if call.outbound else "inbound",
                headline=call.headline,
                lead_id=call.lead_id,
                campaign_id=call.campaign_id,
                suppressed=known.had_opted_out(call.ended_at) or known.was_listed(call.ended_at),
            )
            for call in calls
            if dates and call.ended_at > min(dates)
        ],
    )


def _opt_out(call: PastCall, state: CallState, known: History) -> OptOut:
    found, lifted = final_disposition(state).vector.d5Compliance, known.lift_of(call.ended_at)
    return OptOut(
        call_id=call.call_id,
        asked_at=call.ended_at,
        words=list(opt_out_words(state)),
        source=found.source if found else "reviewer",
        announced_at=next(past.at for past in state.history if past.headline == "do_not_call"),
        lifted_at=lifted.at if lifted else None,
    )


async def export(backend: Backend, settings: PipelineSettings) -> AsyncIterator[dict[str, object]]:
    """Each suppressed number, in order, with the oldest opt-out or listing that stands."""
    tables, policy = backend.tables, settings.policy
    await tables.check()
    # With no name, SQLite spills to a temporary file, so memory stays flat.
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE numbers (phone PRIMARY KEY) WITHOUT ROWID")
        keep = "INSERT OR IGNORE INTO numbers VALUES (?)"
        async for page in DoNotCallTable(tables.store).numbers():
            scratch.executemany(keep, zip(page))
        async for state in tables.states(indexes.OPT_OUTS):
            if number := number_of(state):
                scratch.execute(keep, [readable_number(number[1], settings.region) or number[1]])

        numbers = scratch.execute("SELECT phone FROM numbers ORDER BY phone")
        while phones := [phone for (phone,) in numbers.fetchmany(PAGE)]:
            stored = await NumberReader(tables, policy).read(phones)
            for phone in phones:
                if standing := _standing(stored[phone].history(policy)):
                    yield _export_row(phone, *min(standing, key=lambda found: found[0]))


def _export_row(phone: str, since: datetime, cause: PastCall | ListEntry) -> dict[str, object]:
    row: dict[str, object] = dict.fromkeys(EXPORT_COLUMNS)
    row |= {"phone": phone, "since": since.astimezone(UTC).isoformat().replace("+00:00", "Z")}
    if isinstance(cause, PastCall):
        return row | {"reason": "opted_out", "source": "call", "call_id": cause.call_id}
    details = {"source": cause.source, "author": cause.author, "list": cause.list_name}
    return row | {"reason": "listed", **details}


def _standing(known: History) -> list[tuple[datetime, PastCall | ListEntry]]:
    opt_outs = [(call.ended_at, call) for call in known.opt_outs()]
    return [*opt_outs, *((entry.at, entry) for entry in known.listings())]


def _number(text: str, settings: PipelineSettings) -> str:
    if phone := readable_number(text, settings.region):
        return phone
    raise BadRecord("that is not a whole phone number, such as +14155550122")

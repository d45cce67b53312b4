"""Fetches the calls that a provider has and the store lacks."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from aftercall.pulling.api import Api, Rejected
from aftercall.pulling.listings import LISTINGS, settled
from aftercall.settings import Settings
from schemas.base import BadRecord
from schemas.call import Provider
from schemas.providers import read_body, read_call
from schemas.providers.fields import Json
from schemas.state import CallState
from streams.backend import Arrival
from streams.state.tables import Tables

# Calls are handed over this many at a time, which is the most that an interruption costs.
_CHUNK = 40
_REQUESTS_AT_ONCE = 4


@dataclass(slots=True)
class Tally:
    listed: int = 0
    already_stored: int = 0
    added: int = 0
    failed: int = 0


@dataclass(frozen=True, slots=True)
class Fetcher:
    api: Api
    tables: Tables
    settings: Settings
    # Makes calls durable, and returns those that it could not take, each with the cause.
    store: Callable[[list[Arrival]], Awaitable[dict[str, str]]]
    # Told the id of a call that could not be added, and why. The next run tries it again.
    on_failure: Callable[[str, str], None]
    tally: Tally

    async def add_missing(self, since: datetime, until: datetime, now: datetime) -> None:
        """Those that ended between the two times. Calls under way are left alone."""
        async for rows in LISTINGS[self.api.provider].pages(self.api, since, now):
            finished = self._finished(rows, since, until)
            self.tally.listed += len(finished)
            missing = await self._missing(list(finished), now)
            self.tally.already_stored += len(finished) - len(missing)
            for start in range(0, len(missing), _CHUNK):
                await self._add({i: finished[i] for i in missing[start : start + _CHUNK]}, now)

    def _finished(self, rows: list[Json], since: datetime, until: datetime) -> dict[str, Json]:
        finished = {}
        for row in rows:
            try:
                call = read_call(row, self.api.provider)
            except BadRecord as error:
                self._fail("a listed call", str(error))
                continue
            if call and since <= (call.ended_at or since) <= until:
                finished[call.call_id] = row
        return finished

    async def _missing(self, call_ids: list[str], now: datetime) -> list[str]:
        if not call_ids:
            return []
        # A call that was handed over is not in the tables until a server has dealt with it. Once
        # the raw topic has dropped it, only the tables can say that it was not lost.
        forgotten = now - timedelta(hours=self.settings.raw_retention_hours)
        _, handed_over = await self.tables.store.run_all(
            [
                ("ZREMRANGEBYSCORE", self._handed_over, "-inf", forgotten.timestamp()),
                ("ZMSCORE", self._handed_over, *call_ids),
            ]
        )
        unsure = [call_id for call_id, at in zip(call_ids, handed_over, strict=True) if at is None]
        missing = []
        for call_id, state in zip(unsure, await self.tables.get(unsure), strict=True):
            sharing = [state, *await self.tables.get(state.derived_ids)] if state else []
            if not any(one and _has_last_word(one, self.api.provider) for one in sharing):
                missing.append(call_id)
        return missing

    async def _add(self, rows: dict[str, Json], now: datetime) -> None:
        waiting, arrivals = iter(rows.items()), list[Arrival]()

        async def fetch_in_turn() -> None:
            for call_id, row in waiting:
                try:
                    arrivals.append(await self._fetch(call_id, row, now))
                except (Rejected, BadRecord) as error:
                    self._fail(call_id, str(error))

        fetching = (fetch_in_turn() for _ in range(_REQUESTS_AT_ONCE))
        errors = await asyncio.gather(*fetching, return_exceptions=True)
        # What was fetched before the provider went away is kept.
        if arrivals:
            await self._hand_over(arrivals, now)
        if error := next(filter(None, errors), None):
            raise error

    async def _fetch(self, call_id: str, row: Json, now: datetime) -> Arrival:
        provider = self.api.provider
        whole = await LISTINGS[provider].whole_call(self.api, call_id, row)
        if provider == "elevenlabs" and isinstance(whole, dict):
            whole = settled(whole, now)
        body = json.dumps(whole, separators=(",", ":")).encode()
        call = read_body(body, provider, self.settings.reader_options)
        if call is None:
            raise BadRecord("the list says that it has ended, and the call itself does not")
        return Arrival(body, call)

    async def _hand_over(self, arrivals: list[Arrival], now: datetime) -> None:
        failures = await self.store(arrivals)
        for call_id, cause in failures.items():
            self._fail(call_id, cause)
        added = [one.call.call_id for one in arrivals if one.call.call_id not in failures]
        self.tally.added += len(added)
        if added:
            scored = (part for call_id in added for part in (now.timestamp(), call_id))
            await self.tables.store.run("ZADD", self._handed_over, *scored)

    def _fail(self, call_id: str, cause: str) -> None:
        self.tally.failed += 1
        self.on_failure(call_id, cause)

    @property
    def _handed_over(self) -> str:
        return self.tables.store.key(f"fetched:{self.api.provider}")


def _has_last_word(state: CallState, provider: Provider) -> bool:
    """Retell's `call_ended` is not enough: the analysis that follows it may hold an opt-out."""
    if state.resolved is None:
        # It still waits for that analysis, or was erased before it came.
        return state.parked is not None or state.text != "kept"
    call = state.resolved.call
    return call.provider == provider and (call.final or state.text != "kept")

"""Work that falls due with time: parked calls, unanswered reviews, old candidates, and retention.

Upkeep only sends messages; aggregation makes the changes. So any number of workers can do it, and
one that dies half way has lost nothing.
"""

from datetime import datetime, timedelta
from typing import Literal, get_args

from agents.learning.lifecycle import expired
from schemas.call import Mode
from schemas.disposition import HEADLINES
from schemas.messages import Order, Redacted
from streams.backend import Backend
from streams.clock import Clock
from streams.settings import PipelineSettings
from streams.state import indexes
from streams.workers.learner import amend_rules
from streams.workers.lifts import announce_lifts

_BATCH = 500
# Long enough to send a batch; and, once it is sent, for it to get through a backlog.
_SENDING_S = 15
_SENT_S = 600
_RECORDS_EVERY = timedelta(seconds=10)
# The longer kind, so that a period that the law sets is never cut short.
_YEAR = timedelta(days=366)

_Due = Literal["release", "time_out", "expire_text", "expire_quote"]
_RULES_EVERY = timedelta(hours=1)


class Upkeep:
    def __init__(self, backend: Backend, settings: PipelineSettings, clock: Clock) -> None:
        self._backend = backend
        self._tables = backend.tables
        self._settings = settings
        self._clock = clock
        self._records_due = self._rules_due = clock()

    async def sweep(self) -> float | None:
        """One round. Returns 0, for no pause, if more is due than a round takes."""
        now, settings = self._clock(), self._settings
        unreviewed_since = now - timedelta(hours=settings.review_timeout_hours)
        received_before = now - timedelta(days=settings.transcript_retention_days)
        asked_before = now - settings.opt_out_quote_retention_years * _YEAR
        await announce_lifts(self._backend, settings.policy, now)
        taken = (
            await self._send_due(indexes.PARKED, now, "release"),
            await self._send_due(indexes.UNREVIEWED, unreviewed_since, "time_out"),
            await self._send_due(indexes.WITH_TEXT, received_before, "expire_text"),
            await self._send_due(indexes.WITH_QUOTE, asked_before, "expire_quote"),
        )
        if settings.record_retention_days and now >= self._records_due:
            self._records_due = now + _RECORDS_EVERY
            await self._expire_records(now - timedelta(days=settings.record_retention_days))
        if now >= self._rules_due:
            self._rules_due = now + _RULES_EVERY
            await amend_rules(self._backend, lambda rule: expired(rule, now))
        return 0 if _BATCH in taken else None

    async def _send_due(self, index: str, due: datetime, kind: _Due) -> int:
        call_ids = await self._tables.claim(
            index, due=due.timestamp(), lease_s=_SENDING_S, limit=_BATCH
        )
        if not call_ids:
            return 0
        if kind == "release":
            parked = [s.parked for s in await self._tables.get(call_ids) if s and s.parked]
            await self._backend.release([Redacted(call=p.call, released=True) for p in parked])
        else:
            await self._backend.submit([Order(kind=kind, call_id=call_id) for call_id in call_ids])
        await self._tables.postpone(index, call_ids, due.timestamp() + _SENT_S)
        return len(call_ids)

    async def _expire_records(self, ended_before: datetime) -> None:
        for mode in get_args(Mode):
            for headline in set(HEADLINES) - {"do_not_call"}:
                index = indexes.by_headline(mode, headline)
                old = await self._tables.members(
                    index, high=ended_before.timestamp(), limit=10 * _BATCH
                )
                if old:
                    orders = [Order(kind="expire_record", call_id=call_id) for call_id, _ in old]
                    await self._backend.submit(orders)

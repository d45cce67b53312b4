"""When to try again: for one event, and for an endpoint that seems to be down."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from schemas.webhooks import Undelivered

# `refused` may be about the one event. `unreachable` is probably true of every event.
Result = Literal["delivered", "refused", "unreachable"]

_LONGEST_WAIT_S = 3600
_LONGEST_PROBE_WAIT_S = 60
# An endpoint counts as down after 1,000 new events in a row are refused, or 50 do not reach it.
_STRIKES: dict[Result, int] = {"refused": 1, "unreachable": 20}
_DOWN_AT_STRIKES = 1000
# A shorter outage has not made any event's wait long enough to be worth cutting short.
_LONG_OUTAGE = timedelta(seconds=30)
_NOT_ABOUT_THE_EVENT = {401, 403, 404, 405, 407, 408, 410, 429, 502, 503, 504}


@dataclass(frozen=True, slots=True)
class Reply:
    # None where no answer came.
    status: int | None
    # In our own words, so that it is safe to log.
    description: str
    retry_after_s: float | None = None

    @property
    def result(self) -> Result:
        if self.status is None or self.status in _NOT_ABOUT_THE_EVENT or 300 <= self.status < 400:
            return "unreachable"
        return "delivered" if 200 <= self.status < 300 else "refused"

    def not_before(self, now: datetime) -> datetime:
        return now + timedelta(seconds=min(self.retry_after_s or 0, _LONGEST_WAIT_S))


def after_failure(
    event: Undelivered, reply: Reply, now: datetime, retry_for: timedelta
) -> Undelivered:
    attempts, deadline = event.attempts + 1, event.since + retry_for
    not_before = reply.not_before(now)
    due_at = max(not_before, min(now + _backoff(attempts, _LONGEST_WAIT_S), deadline))
    return event.model_copy(
        update={
            "attempts": attempts,
            "due_at": due_at if now < deadline else None,
            "not_before": not_before,
            "error": reply.description,
        }
    )


def _backoff(failures: int, longest_s: float) -> timedelta:
    """About 1, 2, 4 seconds and so on, spread so that events that failed together part."""
    return timedelta(seconds=min(2 ** min(failures - 1, 30), longest_s) * random.uniform(0.7, 1.3))


class Pace:
    """Holds new events back in the outbox while an endpoint is down.

    Only new events count against it, so retries of one that it keeps refusing delay no others.
    """

    def __init__(self, now: datetime) -> None:
        # Set by a 429, which is about the sender. It holds back retries too.
        self.paused_until = now
        self._next_probe_at = now
        self._strikes = 0
        self._probes = 0
        self._unreachable_since: datetime | None = None

    @property
    def down(self) -> bool:
        return self._strikes >= _DOWN_AT_STRIKES

    def admits_new(self, now: datetime) -> bool:
        return now >= self.paused_until and (not self.down or now >= self._next_probe_at)

    def failed(self, reply: Reply, now: datetime, *, new: bool) -> None:
        if reply.status == 429:
            self.paused_until = max(self.paused_until, reply.not_before(now))
        if reply.result == "unreachable":
            self._unreachable_since = self._unreachable_since or now
        if new:
            self._strikes += _STRIKES[reply.result]
            if self.down and now >= self._next_probe_at:
                self._probes += 1
                wait = _backoff(self._probes, _LONGEST_PROBE_WAIT_S)
                self._next_probe_at = max(now + wait, reply.not_before(now))

    def delivered(self, now: datetime) -> bool:
        """Whether this ends an outage, after which all that waits should be tried at once."""
        recovered = self.down or now - (self._unreachable_since or now) > _LONG_OUTAGE
        self._strikes, self._probes, self._unreachable_since = 0, 0, None
        self._next_probe_at = now
        return recovered

"""How delivery to an endpoint stands, as the command, the console and the metrics show it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import ValidationError

from schemas.webhooks import Endpoint
from streams.backend import Backend
from streams.webhooks.selection import Announcement

UNSERVED = (
    "no process is delivering to it: run `aftercall serve` with the same webhook settings "
    "(with --only, in the aggregation role)"
)
_LATE = timedelta(minutes=15)


@dataclass(frozen=True, slots=True)
class EndpointStatus:
    name: str
    # The scheme, host and port. The rest of an address can be a secret.
    origin: str
    served: bool
    # Events in the outbox past its position, some of which its filters may drop.
    unread: int
    # Events that wait for a retry, and those whose retries have ended.
    waiting: int
    failed: int
    # The age of the oldest event that is unread or waiting; 0 if there is none.
    behind_s: float
    # Set if events since then left the outbox unread, until they are sent again.
    missed_since: datetime | None
    last_delivered_at: datetime | None
    last_error: str | None
    last_error_at: datetime | None

    @property
    def problems(self) -> list[str]:
        """What an operator should act on, in sentences. Empty if all is well."""
        resend = f"run `aftercall webhooks resend {self.name}`"
        cause = f" (last error: {self.last_error})" if self.last_error else ""
        found = [] if self.served else [UNSERVED]
        if self.behind_s > _LATE.total_seconds():
            found.append(f"an event has waited for {self.behind_s / 60:,.0f} minutes{cause}")
        if self.failed:
            found.append(f"retries have ended for {self.failed:,} of its events: {resend}")
        if self.missed_since:
            found.append(f"events since {self.missed_since:%Y-%m-%d} expired unsent: {resend}")
        return found


async def endpoint_status(
    backend: Backend, name: str, endpoint: Endpoint, now: datetime
) -> EndpointStatus:
    positions = await backend.deliveries.positions(name, endpoint.modes)
    summary = await backend.deliveries.summary(name)
    pages = [await backend.events(at.cursor, mode, 1) for mode, at in positions.items()]
    oldest = summary.waiting_since or now
    for page in pages:
        with suppress(IndexError, ValidationError):
            oldest = min(oldest, Announcement.model_validate_json(page.events[0]).time)
    return EndpointStatus(
        name=name,
        origin=endpoint.origin,
        served=summary.served,
        unread=sum(len(page.events) + page.remaining for page in pages),
        waiting=summary.waiting,
        failed=summary.failed,
        behind_s=max(0, (now - oldest).total_seconds()),
        missed_since=summary.gap.since if summary.gap else None,
        last_delivered_at=summary.health.delivered_at,
        last_error=summary.health.error,
        last_error_at=summary.health.error_at,
    )

"""What a sender has learnt since it last saved, and the states that its records refer to."""

from collections.abc import Sequence

import structlog

from schemas.call import Mode
from schemas.state import CallState
from schemas.webhooks import DeliveryRecord, Health, Undelivered
from streams.backend import Backend
from streams.errors import Unavailable
from streams.state.deliveries import GAP, event_name, position_name
from streams.webhooks.follower import Follower

log = structlog.get_logger()


class Outcomes:
    def __init__(self, backend: Backend, endpoint: str) -> None:
        self._deliveries = backend.deliveries
        self._endpoint = endpoint
        # By name. None removes a record, if there is one.
        self._unsaved: dict[str, Undelivered | None] = {}
        self._saved_cursors: dict[Mode, str] = {}
        self._saved_health: Health | None = None

    def __len__(self) -> int:
        return len(self._unsaved)

    def keep(self, name: str, event: Undelivered) -> None:
        self._unsaved[name] = event

    def drop(self, name: str) -> None:
        self._unsaved[name] = None

    def delivered(self, call_id: str, revision: int) -> None:
        """An event holds the whole disposition, so it settles the call's earlier ones too."""
        for number in range(1, revision + 1):
            self.drop(event_name(call_id, number))

    async def save(self, followers: Sequence[Follower], health: Health) -> None:
        # These are taken at one instant, so that the positions cover no outcome that is left out.
        outcomes = dict(self._unsaved)
        gaps = {follower: follower.gap for follower in followers if follower.gap}
        moved = {
            follower.mode: follower.position
            for follower in followers
            if follower.position.cursor != self._saved_cursors.get(follower.mode)
        }

        # Most events are delivered at once, and have no record to remove.
        removals = [name for name, kept in outcomes.items() if kept is None]
        stored = await self._deliveries.undelivered(self._endpoint, removals)
        records: dict[str, DeliveryRecord | None] = {
            name: kept for name, kept in outcomes.items() if kept or name in stored
        }
        if gaps and not (await self._deliveries.summary(self._endpoint)).gap:
            records[GAP] = gap = min(gaps.values(), key=lambda one: one.since)
            log.error(
                "events left the outbox unsent; run `aftercall webhooks resend`",
                endpoint=self._endpoint,
                since=gap.since.isoformat(),
            )
        records |= {position_name(mode): position for mode, position in moved.items()}
        if records:
            await self._deliveries.save(self._endpoint, records)

        self._saved_cursors |= {mode: position.cursor for mode, position in moved.items()}
        for follower in gaps:
            follower.gap = None
        for name, kept in outcomes.items():
            if self._unsaved[name] is kept:
                del self._unsaved[name]
        if health != self._saved_health:
            await self._deliveries.show_health(self._endpoint, health)
            self._saved_health = health


async def states_of(backend: Backend, events: Sequence[tuple[str, int]]) -> list[CallState | None]:
    """The calls of these events, each given as an id and a revision.

    None means that retention has removed the call, and never that Redis has lost it.
    """
    call_ids = [call_id for call_id, _ in events]
    states = await backend.tables.get(call_ids)
    if all(s and len(s.history) >= n for s, (_, n) in zip(states, events, strict=True)):
        return states
    # Redis could be emptied again just after a catch-up, so two readings must agree.
    await backend.catch_up()
    states = await backend.tables.get(call_ids)
    await backend.catch_up()
    if states != await backend.tables.get(call_ids):
        raise Unavailable("the calls are changing")
    return states

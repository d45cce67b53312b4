"""One endpoint's place in one outbox, while the events that it has read finish in any order."""

from collections import deque
from dataclasses import dataclass
from datetime import timedelta

from schemas.call import Mode
from schemas.webhooks import Endpoint, Gap, Position
from streams.backend import Backend
from streams.clock import Clock
from streams.outbox import NOW
from streams.state.deliveries import position_name

_PAGE = 200
# An event reaches the outbox some time after it is made, if a worker dies in between.
_GAP_MARGIN = timedelta(minutes=10)


async def enrol(
    backend: Backend, name: str, endpoint: Endpoint, clock: Clock
) -> dict[Mode, Position]:
    """The endpoint's positions. A new one starts from now."""
    # The end is read first. If two workers enrol it at once, neither then starts it after an event
    # that the other has since made.
    ends = {mode: (await backend.events(NOW, mode, 1)).next for mode in endpoint.modes}
    stored = await backend.deliveries.positions(name, endpoint.modes)
    new = {m: Position(cursor=ends[m], caught_up_at=clock()) for m in ends if m not in stored}
    if new:
        await backend.deliveries.save(name, {position_name(m): at for m, at in new.items()})
    return stored | new


@dataclass(frozen=True, slots=True, eq=False)
class Taken:
    body: bytes
    before: Position


class Follower:
    def __init__(self, backend: Backend, mode: Mode, start: Position, clock: Clock) -> None:
        self.mode = mode
        # Set when retention has overtaken the cursor. The sender clears it once it is stored.
        self.gap: Gap | None = None
        self._backend = backend
        self._clock = clock
        self._read_to = start
        # In the outbox's order: events that are not yet finished, and those of them not yet taken.
        self._unfinished: dict[Taken, None] = {}
        self._untaken: deque[Taken] = deque()

    @property
    def position(self) -> Position:
        """Where to start after a crash: before the first event that is not finished."""
        return next((event.before for event in self._unfinished), self._read_to)

    async def take(self) -> Taken | None:
        if not self._untaken:
            await self._read()
        return self._untaken.popleft() if self._untaken else None

    def finish(self, event: Taken) -> None:
        del self._unfinished[event]

    async def _read(self) -> None:
        began, at = self._clock(), self._read_to
        page = await self._backend.events(at.cursor, self.mode, _PAGE)
        if page.cursor_expired:
            self.gap = self.gap or Gap(since=at.caught_up_at - _GAP_MARGIN)
        for body, cursor in zip(page.events, page.cursors, strict=True):
            event = Taken(body, before=at)
            self._unfinished[event] = None
            self._untaken.append(event)
            at = Position(cursor=cursor, caught_up_at=at.caught_up_at)
        caught_up_at = at.caught_up_at if page.remaining else began
        self._read_to = Position(cursor=page.next, caught_up_at=caught_up_at)

"""How far each webhook endpoint has come, and the events that it has yet to accept.

An endpoint's records are a hash, with sorted sets over the undelivered ones. None holds an event's
body. An undelivered event is named by its revision as well as its call, so that a worker that has
lost its lease can cause a repeat, but cannot remove a later event's record.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import TypeAdapter

from schemas.call import Mode
from schemas.webhooks import DeliveryRecord, Gap, Health, Position, Undelivered
from streams.errors import Unavailable
from streams.state.store import Store
from streams.state.tables import POSITIONS, read_positions
from streams.state.writer import CallStateWriter, Plan, TextCommand

# The field among the positions that says how much of the Kafka log Redis holds.
LOG = "webhooks"
GAP = "gap"
RECORD: TypeAdapter[DeliveryRecord] = TypeAdapter(DeliveryRecord)

# Records by name. None removes one.
Records = Mapping[str, DeliveryRecord | None]

_READ = """
return {redis.call('HGETALL', KEYS[1]), redis.call('HMGET', KEYS[2], unpack(ARGV))}
"""

_HOLD = """
if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1
"""

_RELEASE = """
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
"""


def position_name(mode: Mode) -> str:
    return f"position:{mode}"


def event_name(call_id: str, revision: int) -> str:
    return f"{revision}:{call_id}"


@dataclass(frozen=True, slots=True)
class Summary:
    served: bool
    waiting: int
    waiting_since: datetime | None
    failed: int
    gap: Gap | None
    health: Health


class Deliveries:
    """As the embedded mode keeps them. On Kafka, `KafkaDeliveries` puts a log behind them."""

    # Who holds a lease. A data folder has one server, so a restart need not wait for the old lease.
    worker_id = "embedded"

    def __init__(self, store: Store, writer: CallStateWriter) -> None:
        self._store = store
        self._writer = writer

    async def save(self, endpoint: str, records: Records) -> None:
        """Durable on return. If it is cut short, only the first so many are stored."""
        await self._writer.write(Plan({}), {}, self._commands(endpoint, records))

    async def catch_up(self) -> int:
        """Return once Redis shows all that has been saved, with its position in the log."""
        return 0

    async def positions(self, endpoint: str, modes: Sequence[Mode]) -> dict[Mode, Position]:
        """A mode that is missing here is new to the endpoint; it is never one that Redis lost."""
        reached = await self.catch_up()
        keys = [POSITIONS, _name(endpoint, "records")]
        flat, stored = await self._store.script(_READ, keys, *map(position_name, modes))
        if read_positions(flat).get(LOG, 0) < reached:
            raise Unavailable("Redis has lost writes")
        return {
            mode: Position.model_validate_json(one)
            for mode, one in zip(modes, stored, strict=True)
            if one
        }

    async def undelivered(self, endpoint: str, names: Sequence[str]) -> dict[str, Undelivered]:
        if not names:
            return {}
        stored = await self._store.run("HMGET", self._key(endpoint, "records"), *names)
        return {
            name: Undelivered.model_validate_json(one)
            for name, one in zip(names, stored, strict=True)
            if one
        }

    async def due(self, endpoint: str, now: datetime, limit: int) -> dict[str, Undelivered]:
        return await self._lowest(endpoint, "due", now.timestamp(), limit)

    async def failed(self, endpoint: str, before: datetime, limit: int) -> dict[str, Undelivered]:
        """The oldest events whose retries have ended, of those queued before this time."""
        return await self._lowest(endpoint, "failed", f"({before.timestamp()!r}", limit)

    async def scan(self, endpoint: str, cursor: int) -> tuple[dict[str, DeliveryRecord], int]:
        """Some of the records, and the cursor for more. It starts and ends at 0."""
        key = self._key(endpoint, "records")
        following, flat = await self._store.run("HSCAN", key, cursor, "COUNT", 200)
        pairs = zip(flat[::2], flat[1::2], strict=True)
        return {name.decode(): RECORD.validate_json(one) for name, one in pairs}, int(following)

    async def make_all_due(self, endpoint: str) -> None:
        due = self._key(endpoint, "due")
        await self._store.run("ZUNIONSTORE", due, 1, due, "WEIGHTS", 0)

    async def summary(self, endpoint: str) -> Summary:
        served, waiting, oldest, failed, gap, health = await self._store.run_all(
            [
                ("EXISTS", self._key(endpoint, "lease")),
                ("ZCARD", self._key(endpoint, "waiting")),
                ("ZRANGE", self._key(endpoint, "waiting"), 0, 0, "WITHSCORES"),
                ("ZCARD", self._key(endpoint, "failed")),
                ("HGET", self._key(endpoint, "records"), GAP),
                ("GET", self._key(endpoint, "health")),
            ]
        )
        return Summary(
            served=bool(served),
            waiting=waiting,
            waiting_since=datetime.fromtimestamp(float(oldest[1]), UTC) if oldest else None,
            failed=failed,
            gap=Gap.model_validate_json(gap) if gap else None,
            health=Health.model_validate_json(health or "{}"),
        )

    async def show_health(self, endpoint: str, health: Health) -> None:
        await self._store.run("SET", self._key(endpoint, "health"), health.model_dump_json())

    async def hold_lease(self, endpoint: str, seconds: float) -> bool:
        """Take or renew the right to serve an endpoint. False if another worker has it."""
        lease = [_name(endpoint, "lease")]
        return bool(await self._store.script(_HOLD, lease, self.worker_id, int(seconds * 1000)))

    async def release_lease(self, endpoint: str) -> None:
        await self._store.script(_RELEASE, [_name(endpoint, "lease")], self.worker_id)

    async def _lowest(
        self, endpoint: str, index: str, high: float | str, limit: int
    ) -> dict[str, Undelivered]:
        key = self._key(endpoint, index)
        names = await self._store.run("ZRANGEBYSCORE", key, "-inf", high, "LIMIT", 0, limit)
        return await self.undelivered(endpoint, [name.decode() for name in names])

    def _commands(self, endpoint: str, records: Records) -> Iterator[TextCommand]:
        stored = self._key(endpoint, "records")
        for name, record in records.items():
            yield (
                ("HSET", stored, name, record.model_dump_json())
                if record
                else ("HDEL", stored, name)
            )
            for index, moment in _scores(record).items():
                key = self._key(endpoint, index)
                yield (
                    ("ZADD", key, repr(moment.timestamp()), name) if moment else ("ZREM", key, name)
                )

    def _key(self, endpoint: str, part: str) -> str:
        return self._store.key(_name(endpoint, part))


def _name(endpoint: str, part: str) -> str:
    return f"webhooks:{endpoint}:{part}"


def _scores(record: DeliveryRecord | None) -> dict[str, datetime | None]:
    """A record's score in each sorted set; None for a set that it is not in."""
    if not isinstance(record, Undelivered):
        return {} if record else dict.fromkeys(("due", "waiting", "failed"))
    if record.due_at:
        return {"due": record.due_at, "waiting": record.since, "failed": None}
    return {"due": None, "waiting": None, "failed": record.since}

"""The do-not-call list as a compacted topic.

Each batch of an entry is a message, keyed by the entry's id and its own number. An entry is removed
by a tombstone for each batch, in order, and leaves Redis with the last of them: so a removal that
is cut short is finished by the next.
"""

from collections.abc import Iterator, Sequence

from aiokafka import ConsumerRecord
from pydantic import ValidationError

from schemas.numbers import ListBatch
from streams.errors import Refusal
from streams.kafka import topics
from streams.kafka.publisher import Outgoing
from streams.state.do_not_call import DoNotCallTable, StoredEntry


def batch_message(batch: ListBatch) -> Outgoing:
    key = f"{batch.entry.entry_id}:{batch.number}"
    return Outgoing(topics.DO_NOT_CALL, key, batch.model_dump_json().encode())


def tombstones(stored: StoredEntry) -> Iterator[Outgoing]:
    for number in range(stored.batches):
        yield Outgoing(topics.DO_NOT_CALL, f"{stored.entry.entry_id}:{number}", None)


async def apply_list_records(
    table: DoNotCallTable, log: str, records: Sequence[ConsumerRecord], position: int
) -> int | None:
    """The position that Redis is left at; None if somebody else has moved it meanwhile."""
    for record in records:
        if record.value:
            if not await table.add(_read_batch(record), {log: (position, record.offset + 1)}):
                return None
            position = record.offset + 1
            continue
        entry_id, _, number = record.key.decode().rpartition(":")
        if (stored := await table.entry(entry_id)) and int(number) + 1 >= stored.batches:
            await table.remove(entry_id)
            await table.sweep()
    return position


def _read_batch(record: ConsumerRecord) -> ListBatch:
    try:
        return ListBatch.model_validate_json(record.value)
    except ValidationError:
        where = f"{record.topic}:{record.partition}:{record.offset}"
        raise Refusal(f"cannot read the entry at {where}; is it from a later release?") from None

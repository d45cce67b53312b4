"""What a consumer may commit: all that it has fetched, up to the first record not yet finished."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from aiokafka import ConsumerRecord
from faust.types import TP


@dataclass(eq=False, slots=True)
class Batch:
    """One poll's records of one topic, from however many partitions."""

    generation: "Generation"
    records: list[ConsumerRecord] = field(default_factory=list)
    first_offsets: dict[TP, int] = field(default_factory=dict)
    taken: asyncio.Event = field(default_factory=asyncio.Event)

    def take(self) -> list[ConsumerRecord]:
        """The records, for the first caller only, and none once the generation is over."""
        records, self.records = self.records, []
        self.taken.set()
        return [] if self.generation.over else records

    def finish(self) -> None:
        self.generation.unfinished.remove(self)


class Generation:
    """What a consumer has fetched between one rebalance and the next.

    Whoever gets a partition afterwards starts from its committed offset. So work that outlasts a
    generation must count for nothing in the next, and it does: a batch knows only its own.
    """

    def __init__(self) -> None:
        self.over = False
        self.unfinished: list[Batch] = []
        self._fetched_to: dict[TP, int] = {}
        self._given: dict[TP, int] = {}

    def admit(self, polled: Mapping[TP, list[ConsumerRecord]]) -> None:
        by_topic: dict[str, Batch] = defaultdict(lambda: Batch(self))
        for partition, records in polled.items():
            batch = by_topic[partition.topic]
            batch.records += records
            batch.first_offsets[partition] = records[0].offset
            self._fetched_to[partition] = records[-1].offset + 1
        self.unfinished += by_topic.values()

    def untaken(self) -> Iterator[Batch]:
        return (batch for batch in self.unfinished if not batch.taken.is_set())

    def take_offsets(self) -> dict[TP, int]:
        """Those to commit now. Each is given once: a commit fails only as a generation ends."""
        safe = dict(self._fetched_to)
        for batch in self.unfinished:
            for partition, first in batch.first_offsets.items():
                safe[partition] = min(safe[partition], first)
        moved = dict(safe.items() - self._given.items())
        self._given = safe
        return moved

"""The one place that overrides Faust's internals: an event is a batch of records, not one.

Faust spends more on carrying a message to an agent than our agents spend on the call. So each
poll's records for a partition travel as one event, which bears the offset of the last. Rebalances
interrupt it like any other event. tests/kafka/test_batching.py fails when Faust changes any of the
code that this leans on.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

import faust
from aiokafka import ConsumerRecord
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage, Message


class BatchMessage(ConsumerMessage):
    records: list[ConsumerRecord]
    first_offset: int


class BatchingApp(faust.App):
    # Awaited before each poll, for up to a poll's timeout. False: there is no room, so do not poll.
    wait_for_room: Callable[[float], Awaitable[bool]]

    def _new_transport(self) -> "_Transport":
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """They are for Faust's own tables, and we have none."""


class _NothingRead(dict[TP, int | None]):
    """Faust skips offsets below the last that it read, even when a seek has just gone back."""

    def __getitem__(self, tp: TP) -> None:
        return None


class _Consumer(driver.Consumer):
    """Around a rebalance Faust throws fetched records away, and can deliver later ones before it
    has gone back for them. So each is noted as it is fetched, and no commit passes it until it
    has been acknowledged."""

    app: BatchingApp

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._read_offset = _NothingRead()
        self._unfinished: dict[TP, set[int]] = defaultdict(set)

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        await super().on_partitions_revoked(revoked)
        # Whoever gets a partition now starts from its committed offset.
        self._unfinished.clear()
        self._acked.clear()
        self._acked_index.clear()

    async def perform_seek(self) -> None:
        """Faust goes back to the committed offset, and so not at all before the first commit."""
        await super().perform_seek()
        assigned = self.assignment()
        back = {
            tp: min(offsets)
            for tp, offsets in self._unfinished.items()
            if offsets and tp in assigned and not self._committed_offset[tp]
        }
        if back:
            await self.seek_wait(back)

    def ack(self, message: Message) -> bool:
        assert isinstance(message, BatchMessage)
        self._unfinished[message.tp] -= set(range(message.first_offset, message.offset + 1))
        return super().ack(message)

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:
        if not await self.app.wait_for_room(timeout) or not self.flow_active:
            return {}
        fetched = await super()._getmany(active_partitions, timeout)
        for tp, records in fetched.items():
            self._unfinished[tp].update(record.offset for record in records)
        return {tp: [records] for tp, records in fetched.items() if records}

    def _to_message(self, tp: TP, record: list[ConsumerRecord]) -> BatchMessage:
        last = record[-1]
        message = BatchMessage(
            tp.topic,
            tp.partition,
            last.offset,
            last.timestamp / 1000,
            last.timestamp_type,
            None,
            None,
            b"",
            None,
            tp=tp,
            generation_id=self.app.consumer_generation_id,
        )
        message.records, message.first_offset = record, record[0].offset
        return message

    def _new_offset(self, tp: TP) -> int | None:
        acked, self._acked[tp] = self._acked[tp], []
        self._acked_index[tp].clear()
        return min([max(acked) + 1, *self._unfinished[tp]]) if acked else None


class _Transport(driver.Transport):
    Consumer = _Consumer

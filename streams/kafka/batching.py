"""The one place that overrides Faust's internals: an event is a batch of records, not one.

Faust spends more on carrying a message to an agent than our agents spend on the call. So each
poll's records for a partition travel as one event, which bears the offset of the last. Rebalances
interrupt it like any other event. tests/kafka/test_batching.py fails when Faust changes any of the
code that this leans on.
"""

from collections.abc import Awaitable, Callable
from typing import Any

import faust
from aiokafka import ConsumerRecord
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage


class BatchMessage(ConsumerMessage):
    records: list[ConsumerRecord]


class BatchingApp(faust.App):
    # Awaited before each poll, for up to a poll's timeout. False: there is no room, so do not poll.
    wait_for_room: Callable[[float], Awaitable[bool]]

    def _new_transport(self) -> "_Transport":
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """They are for Faust's own tables, and we have none."""


class _Consumer(driver.Consumer):
    app: BatchingApp

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:
        if not await self.app.wait_for_room(timeout) or not self.flow_active:
            return {}
        fetched = await super()._getmany(active_partitions, timeout)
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
        message.records = record
        return message

    async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
        """Faust would take a batch's offsets for a hole in the log, and count them done."""

    def _new_offset(self, tp: TP) -> int | None:
        """Right only because `Delivery` acknowledges in order."""
        acked, self._acked[tp] = self._acked[tp], []
        self._acked_index[tp].clear()
        return max(acked) + 1 if acked else None


class _Transport(driver.Transport):
    Consumer = _Consumer

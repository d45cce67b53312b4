"""How far a consumer group is behind, as the broker sees it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from aiokafka import TopicPartition

from streams.kafka.connection import broker_faults, open_admin, open_reader
from streams.settings import PipelineSettings

# From a group's name and its topics, to the messages that it has not yet committed.
Lag = Callable[[str, Sequence[str]], Awaitable[int]]


@asynccontextmanager
async def open_lag(settings: PipelineSettings) -> AsyncIterator[Lag]:
    async with open_admin(settings) as admin, open_reader(settings) as reader:

        async def lag(group: str, sources: Sequence[str]) -> int:
            with broker_faults():
                described = await admin.describe_topics([settings.prefix + s for s in sources])
                partitions = [
                    TopicPartition(topic["topic"], partition["partition"])
                    for topic in described
                    for partition in topic["partitions"]
                ]
                committed = await admin.list_consumer_group_offsets(group, partitions=partitions)
                starts = await reader.beginning_offsets(partitions)
                ends = await reader.end_offsets(partitions)
            done = {p: max(starts[p], committed[p].offset if p in committed else 0) for p in starts}
            return sum(ends[p] - done[p] for p in partitions)

        yield lag

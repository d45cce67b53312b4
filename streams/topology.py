"""The pipeline on Kafka: four Faust agents, and the topics between them.

    calls.ended ─ redact ─▶ calls.redacted ─ extract ─▶ calls.extracted ─ resolve ─┐
    dispositions.outbox ◀─ aggregate ◀─ calls.resolved ◀───────────────────────────┘

Each agent has a Faust app and a consumer group of its own, so that it scales alone.
"""

from streams.kafka import topics
from streams.kafka.faust_runtime.app import Records, StageApp
from streams.kafka.handlers import Handlers
from streams.metrics import Stage


def add_agents(apps: dict[Stage, StageApp], handlers: Handlers) -> None:
    redaction, extraction = apps["redaction"], apps["extraction"]
    resolution, aggregation = apps["resolution"], apps["aggregation"]

    @redaction.agent(redaction.source(topics.ENDED))
    async def redact(calls: Records) -> None:
        # A call in which nobody spoke has nothing to extract, and skips that hop.
        await redaction.deliver(
            calls, handlers.redact, to=topics.REDACTED, silent_to=topics.EXTRACTED
        )

    @extraction.agent(extraction.source(topics.REDACTED))
    async def extract(calls: Records) -> None:
        await extraction.deliver(calls, handlers.extract, to=topics.EXTRACTED)

    @resolution.agent(resolution.source(topics.EXTRACTED))
    async def resolve(calls: Records) -> None:
        await resolution.deliver(calls, handlers.resolve, to=topics.RESOLVED)

    @aggregation.agent(aggregation.source(topics.RESOLVED))
    async def aggregate(changes: Records) -> None:
        # Writes `calls.state`, then Redis, then `dispositions.outbox`.
        await aggregation.deliver(changes, handlers.aggregate)

    @aggregation.agent(aggregation.source(topics.REVIEWED))
    async def admit_reviews(reviews: Records) -> None:
        # Reviews join the other changes, so that each call has one writer.
        await aggregation.deliver(reviews, handlers.admit_reviews, to=topics.RESOLVED)

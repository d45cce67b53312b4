"""Restoring Redis from Kafka."""

from aftercall.settings import Settings
from streams.errors import Refusal
from streams.kafka.backend import open_kafka


async def rebuild(settings: Settings, *, force: bool) -> int:
    """Returns the entries read. Workers may go on running: they wait, then help."""
    if not settings.kafka_brokers:
        raise Refusal("rebuild needs Kafka; embedded, the data folder is the only copy")
    async with open_kafka(settings) as backend:
        if not force and await backend.states.redis_is_ahead():
            raise Refusal(
                "Redis holds calls that Kafka does not, and a rebuild would lose them. "
                "Check the brokers and the prefix, or pass --force"
            )
        await backend.states.writer.wipe()
        return await backend.states.catch_up()

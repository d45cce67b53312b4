"""`aftercall doctor`: check a set-up without changing it, and say what to change."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable

from aftercall.commands.doctor import configuration, endpoints, models, stores
from aftercall.settings import Settings
from streams.errors import Refusal, Unavailable
from streams.problems import Problem

# A check gives one line on what it found, and the problems.
Check = Callable[[Settings], Awaitable[tuple[str, list[Problem]]]]

_CHECK_S = 45


async def examine(settings: Settings) -> AsyncIterator[tuple[str, str, list[Problem]]]:
    """Each part's name, what was found, and its problems. One that fails does not stop the rest."""
    on_kafka: dict[str, Check] = {"Kafka": stores.kafka, "Redis": stores.redis}
    checks: dict[str, Check] = {
        "Settings": configuration.names,
        "Secrets": configuration.secrets,
        **(on_kafka if settings.kafka_brokers else {"Data folder": stores.data_folder}),
        "Local model": models.local,
        "Hosted model": models.hosted,
        "Outgoing webhooks": endpoints.webhooks,
    }
    for name, check in checks.items():
        try:
            async with asyncio.timeout(_CHECK_S):
                found, problems = await check(settings)
        except Refusal as refusal:
            found, problems = "", [Problem(str(refusal), fatal=True)]
        except (Unavailable, TimeoutError) as outage:
            cause = str(outage) or f"nothing in {_CHECK_S} s"
            advice = "check that it is running, and its address and credentials"
            found, problems = "", [Problem(f"no answer ({cause}); {advice}", fatal=True)]
        yield name, found, problems

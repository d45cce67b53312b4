"""Whether outgoing webhooks get through. Nothing is sent, since a receiver might act on it."""

import asyncio
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

from aftercall.commands.webhooks import endpoint_statuses
from aftercall.settings import Settings
from streams.clock import utc_now
from streams.errors import Refusal, Unavailable
from streams.modes import open_backend
from streams.problems import Problem

_CONNECT_S = 5


async def webhooks(settings: Settings) -> tuple[str, list[Problem]]:
    if not (endpoints := settings.endpoints):
        return "none is set", []
    causes = await asyncio.gather(*(_unreachable(one.origin) for one in endpoints.values()))
    problems = [
        Problem(f"{name}: cannot reach {one.origin} ({cause}); check its address", fatal=True)
        for (name, one), cause in zip(endpoints.items(), causes, strict=True)
        if cause
    ]
    # The store's own check tells of one that is away, or is not made yet.
    with suppress(Refusal, Unavailable):
        async with open_backend(settings) as backend:
            for status in await endpoint_statuses(backend, settings, utc_now()):
                problems += [Problem(f"{status.name}: {text}") for text in status.problems]
    return f"{', '.join(endpoints)}; `aftercall webhooks test` sends a sample", problems


async def _unreachable(origin: str) -> str | None:
    address = urlsplit(origin)
    tls = address.scheme == "https"
    try:
        async with asyncio.timeout(_CONNECT_S):
            port = address.port or (443 if tls else 80)
            _, connection = await asyncio.open_connection(address.hostname, port, ssl=tls)
    except ssl.SSLCertVerificationError as error:
        return error.verify_message
    except OSError as error:
        return type(error).__name__
    connection.close()
    return None

"""Requests to a provider's API, with retries that heed its rate limit."""

import asyncio
import json
import random
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import aiohttp

from aftercall.settings import PulledProvider, Settings
from schemas.providers.fields import Json, number
from streams.errors import Refusal, Unavailable


@dataclass(frozen=True, slots=True)
class _Host:
    name: str
    key_header: str
    key_prefix: str = ""


_HOSTS: dict[PulledProvider, _Host] = {
    "retell": _Host("Retell", "authorization", "Bearer "),
    "vapi": _Host("Vapi", "authorization", "Bearer "),
    "elevenlabs": _Host("ElevenLabs", "xi-api-key"),
    "bland": _Host("Bland", "authorization"),
}

_TIMEOUT_S = 60
_FIRST_WAIT_S = 0.5
_TRIES = 6
# A rate limit is no fault, so it is given longer.
_TRIES_WHEN_LIMITED = 20
_LONGEST_BACKOFF_S = 60
_LONGEST_ASKED_WAIT_S = 900


class Rejected(Refusal):
    """The API answered one request with an error. Other requests may still work."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Api:
    """Raises `Unavailable` where the provider cannot be reached, and `Refusal` for a bad key.

    An error never quotes a reply, which may hold personal data.
    """

    def __init__(self, provider: PulledProvider, url: str, session: aiohttp.ClientSession) -> None:
        self.provider = provider
        self.name = _HOSTS[provider].name
        self._url = url.rstrip("/")
        self._session = session
        # A rate limit is the account's, so it holds back every request.
        self._limited_until = 0.0

    async def request(
        self, path: str, query: Mapping[str, str | int] | None = None, body: Json | None = None
    ) -> object:
        """The reply's JSON. It is a POST if there is a body."""
        faults = limits = 0
        while True:
            while (wait_s := self._limited_until - time.monotonic()) > 0:
                await asyncio.sleep(wait_s)
            try:
                status, headers, content = await self._send(path, query, body)
            except (aiohttp.ClientError, TimeoutError) as error:
                if (faults := faults + 1) == _TRIES:
                    cause = f"cannot reach {self.name}: {type(error).__name__}"
                    raise Unavailable(f"{cause}; check {self._setting('URL')}") from None
                await asyncio.sleep(_backoff_s(faults))
                continue
            asked_s = _asked_wait_s(headers)
            if status == 429:
                limits += 1
                if limits == _TRIES_WHEN_LIMITED or (asked_s or 0) > _LONGEST_ASKED_WAIT_S:
                    raise Unavailable(f"{self.name}'s rate limit has not lifted; try again later")
                self._limited_until = max(
                    self._limited_until, time.monotonic() + (asked_s or _backoff_s(limits))
                )
            elif (status in (408, 409) or status >= 500) and (faults := faults + 1) < _TRIES:
                await asyncio.sleep(min(asked_s or _backoff_s(faults), _LONGEST_BACKOFF_S))
            else:
                return self._read(status, content)

    async def _send(
        self, path: str, query: Mapping[str, str | int] | None, body: Json | None
    ) -> tuple[int, Mapping[str, str], bytes]:
        method = "GET" if body is None else "POST"
        # A redirect could carry the key to another host.
        async with self._session.request(
            method, self._url + path, params=query, json=body, allow_redirects=False
        ) as reply:
            return reply.status, reply.headers, await reply.read()

    def _read(self, status: int, content: bytes) -> object:
        if status in (401, 403):
            raise Refusal(f"{self.name} refused the key in {self._setting('KEY')} ({status})")
        if status != 200:
            raise Rejected(f"{self.name} answered {status}", status)
        try:
            # Not orjson, which refuses the half emoji that a transcript may hold.
            return json.loads(content)
        except (ValueError, RecursionError):
            raise Rejected(f"{self.name}'s reply is not JSON", status) from None

    def _setting(self, part: str) -> str:
        return f"AFTERCALL_{self.provider.upper()}_API_{part}"


@asynccontextmanager
async def open_api(settings: Settings, provider: PulledProvider) -> AsyncIterator[Api]:
    key, host = settings.api_key(provider), _HOSTS[provider]
    if key is None:
        raise Refusal(f"set AFTERCALL_{provider.upper()}_API_KEY to fetch calls from {host.name}")
    async with aiohttp.ClientSession(
        headers={host.key_header: host.key_prefix + key.get_secret_value().strip()},
        timeout=aiohttp.ClientTimeout(total=_TIMEOUT_S),
        trust_env=True,
    ) as session:
        yield Api(provider, settings.api_url(provider), session)


def _backoff_s(failures: int) -> float:
    return min(_FIRST_WAIT_S * 2.0 ** (failures - 1), _LONGEST_BACKOFF_S) * random.uniform(0.75, 1)


def _asked_wait_s(headers: Mapping[str, str]) -> float | None:
    if wait_ms := number(headers.get("retry-after-ms")):
        return wait_ms / 1000 if wait_ms > 0 else None
    written = headers.get("retry-after", "")
    wait_s = number(written)
    if wait_s is None:
        with suppress(ValueError):
            wait_s = parsedate_to_datetime(written).timestamp() - time.time()
    return wait_s if wait_s and wait_s > 0 else None

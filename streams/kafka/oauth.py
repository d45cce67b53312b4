"""Tokens for SASL's OAUTHBEARER: from an OAuth server, or from a file that is kept fresh."""

import asyncio
import json
import threading
from base64 import b64encode
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from time import monotonic
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError

from streams.errors import Refusal, Unavailable
from streams.settings import PipelineSettings

_TIMEOUT_S = 10
# For a server that does not say how long its token lasts.
_LIFETIME_S = 60
# A token is renewed once this share of its life has passed.
_RENEW_AT = 0.5


@dataclass(frozen=True, slots=True)
class _TokenFile:
    path: Path

    def fetch(self) -> tuple[str, float]:
        try:
            return self.path.read_text(encoding="utf-8-sig").strip(), 0
        except (OSError, ValueError):
            raise Unavailable("cannot read AFTERCALL_KAFKA_OAUTH_TOKEN_FILE") from None


@dataclass(frozen=True, slots=True)
class _TokenServer:
    """OAuth's client credentials grant (RFC 6749, section 4.4)."""

    url: str
    client_id: str
    secret: str = field(repr=False)
    scope: str | None

    def fetch(self) -> tuple[str, float]:
        """A token, and the seconds for which it is good."""
        form = {"grant_type": "client_credentials"} | ({"scope": self.scope} if self.scope else {})
        request = Request(self.url, urlencode(form).encode(), {"Accept": "application/json"})
        basic = b64encode(f"{quote_plus(self.client_id)}:{quote_plus(self.secret)}".encode())
        request.add_unredirected_header("Authorization", f"Basic {basic.decode()}")
        try:
            with urlopen(request, timeout=_TIMEOUT_S) as reply:
                granted = json.load(reply)
            return str(granted["access_token"]), float(granted.get("expires_in", _LIFETIME_S))
        except HTTPError as error:
            if error.code >= 500 or error.code == 429:
                raise Unavailable(f"the OAuth server answered {error.code}") from None
            raise Refusal(
                f"the OAuth server answered {error.code}; check AFTERCALL_KAFKA_USERNAME, "
                "_PASSWORD, _OAUTH_SCOPE and _OAUTH_TOKEN_URL"
            ) from None
        except OSError as error:
            raise Unavailable(f"the OAuth server: {type(error).__name__}") from None
        except (ValueError, KeyError, TypeError):
            raise Refusal("AFTERCALL_KAFKA_OAUTH_TOKEN_URL gave no access_token") from None


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """Shared by all of a process's connections, including those in Faust's threads."""

    def __init__(
        self, source: _TokenFile | _TokenServer, extensions: tuple[tuple[str, str], ...]
    ) -> None:
        self._source = source
        self._extensions = dict(extensions)
        self._fetching = threading.Lock()
        self._token = ""
        self._renew_at = self._expires_at = float("-inf")

    async def check(self) -> None:
        """Raise with the cause, which aiokafka would report only as a failure to connect."""
        await asyncio.to_thread(self._current)

    async def token(self) -> str:
        try:
            return await asyncio.to_thread(self._current)
        except (Refusal, Unavailable) as error:
            # aiokafka logs this kind of error, and tries again.
            raise KafkaConnectionError(str(error)) from None

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def _current(self) -> str:
        with self._fetching:
            if (now := monotonic()) >= self._renew_at:
                try:
                    self._token, lifetime_s = self._source.fetch()
                    self._renew_at = now + lifetime_s * _RENEW_AT
                    self._expires_at = now + lifetime_s
                except Unavailable:
                    if monotonic() >= self._expires_at:
                        raise
            return self._token


_shared_tokens = cache(Tokens)


def token_provider(settings: PipelineSettings) -> Tokens | None:
    if not settings.kafka_uses_oauth:
        return None
    source: _TokenFile | _TokenServer
    if settings.kafka_oauth_token_file:
        source = _TokenFile(settings.kafka_oauth_token_file)
    else:
        assert settings.kafka_username and settings.kafka_password
        url, secret = str(settings.kafka_oauth_token_url), settings.kafka_password
        scope = settings.kafka_oauth_scope
        source = _TokenServer(url, settings.kafka_username, secret.get_secret_value(), scope)
    return _shared_tokens(source, tuple(settings.kafka_oauth_extensions.items()))

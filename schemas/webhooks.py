"""Outgoing webhooks: an endpoint's settings, and what is stored about delivery to it."""

import base64
import json
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    ConfigDict,
    Field,
    HttpUrl,
    SecretStr,
    model_validator,
)

from schemas.base import Contract
from schemas.call import Mode
from schemas.disposition import Headline, NextAction
from schemas.messages import Message

_SHORTEST_KEY_BYTES = 16


def signing_key(secret: SecretStr) -> bytes:
    """Standard Webhooks signs with the decoded bytes. Prefix and padding are optional."""
    encoded = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) < _SHORTEST_KEY_BYTES:
        raise ValueError(
            f"should be whsec_ and the base64 of at least {_SHORTEST_KEY_BYTES} random bytes; "
            "make one with `echo whsec_$(openssl rand -base64 32)`"
        )
    return key


def _usable_secret(secret: SecretStr) -> SecretStr:
    signing_key(secret)
    return secret


def _usable_url(url: SecretStr) -> SecretStr:
    try:
        return SecretStr(str(HttpUrl(url.get_secret_value())))
    except ValueError:
        raise ValueError("should be an http:// or https:// address") from None


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


EndpointName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
# The whole address is a secret: it can hold a password, and for many receivers the path is one.
EndpointUrl = Annotated[SecretStr, AfterValidator(_usable_url)]
# More than one while a secret is being replaced.
SigningSecrets = Annotated[
    tuple[Annotated[SecretStr, AfterValidator(_usable_secret)], ...], BeforeValidator(_listed)
]


class Endpoint(Contract):
    # A misspelt filter must not silently let everything through.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    url: EndpointUrl
    secret: SigningSecrets
    # An event must pass each filter that is given.
    next_actions: frozenset[NextAction] | None = None
    headlines: frozenset[Headline] | None = None
    campaigns: frozenset[str] | None = None
    opt_outs: bool = True
    rehearsals: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.secret:
            raise ValueError("`secret` is empty")
        asked_for = {*(self.next_actions or ()), *(self.headlines or ())}
        if not self.opt_outs and asked_for & {"suppress", "do_not_call"}:
            raise ValueError("a filter asks for opt-outs, and `opt_outs` declines them")
        return self

    @property
    def modes(self) -> tuple[Mode, ...]:
        return ("real", "rehearsal") if self.rehearsals else ("real",)

    @property
    def origin(self) -> str:
        """The part of the address that is safe to show."""
        parts = urlsplit(self.url.get_secret_value())
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _from_json(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except json.JSONDecodeError as error:
        raise ValueError(f"should be a JSON object of endpoints by name: {error}") from None


EndpointsByName = Annotated[dict[EndpointName, Endpoint], BeforeValidator(_from_json)]


class Position(Message):
    """Each event before this cursor was delivered, was not wanted, or is kept as `Undelivered`."""

    kind: Literal["position"] = "position"
    cursor: str
    # The latest time at which nothing in the outbox was unread.
    caught_up_at: AwareDatetime


class Gap(Message):
    """Retention removed events before they were read, and they have not been sent again since."""

    kind: Literal["gap"] = "gap"
    since: AwareDatetime


class Undelivered(Message):
    """An event that the endpoint has yet to accept. Its body is read from the call when needed."""

    kind: Literal["undelivered"] = "undelivered"
    call_id: str
    revision: int
    since: AwareDatetime
    attempts: int = 0
    # None once the retries have ended.
    due_at: AwareDatetime | None
    # From the receiver's Retry-After. A restart brings `due_at` forward, but not past this.
    not_before: AwareDatetime | None = None
    error: str | None = None


DeliveryRecord = Annotated[Position | Gap | Undelivered, Field(discriminator="kind")]


class Health(Contract):
    """How the latest requests went. It is only shown, so it is kept in Redis alone."""

    delivered_at: AwareDatetime | None = None
    error: str | None = None
    error_at: AwareDatetime | None = None

"""Each provider's payload, read into one `Call`.

A reader is a module with `recognises(record)` and `read(record)`.
"""

from typing import Protocol

from schemas.base import BadRecord
from schemas.call import Call, Provider
from schemas.providers import bland, elevenlabs, generic, livekit, pipecat, retell, vapi
from schemas.providers.assemble import assemble
from schemas.providers.body import parse_body
from schemas.providers.fields import Json
from schemas.providers.options import DEFAULT_OPTIONS, ReaderOptions
from schemas.providers.phones import normalise_phone
from schemas.providers.report import Report

__all__ = [
    "LIST_FIELDS",
    "ReaderOptions",
    "normalise_phone",
    "provider_of",
    "read_body",
    "read_call",
]

# Where the providers' list replies keep their calls.
LIST_FIELDS = ("items", "calls", "conversations", "results", "data")


class Reader(Protocol):
    def recognises(self, record: Json) -> bool: ...

    def read(self, record: Json) -> Report | None: ...


# In the order in which they are asked whether a record is theirs.
_READERS: dict[Provider, Reader] = {
    "livekit": livekit,
    "pipecat": pipecat,
    "generic": generic,
    "retell": retell,
    "vapi": vapi,
    "elevenlabs": elevenlabs,
    "bland": bland,
}


def read_body(
    body: bytes, provider: Provider | None = None, options: ReaderOptions = DEFAULT_OPTIONS
) -> Call | None:
    """`read_call` on raw JSON, within the limits of size and nesting."""
    return read_call(parse_body(body), provider, options)


def read_call(
    record: object, provider: Provider | None = None, options: ReaderOptions = DEFAULT_OPTIONS
) -> Call | None:
    """The finished call in a webhook body or a bare call object.

    None is an event to acknowledge and skip. Raises `BadRecord`, and nothing else.
    """
    if not isinstance(record, dict):
        raise BadRecord("a call should be a JSON object")
    if provider == "generic" and (livekit.recognises(record) or pipecat.recognises(record)):
        provider = None  # They are our own shape too, with the transcript in another field.
    report = _READERS[provider or provider_of(record)].read(record)
    return assemble(report, options) if report else None


def provider_of(record: Json) -> Provider:
    for provider, reader in _READERS.items():
        if reader.recognises(record):
            return provider
    if "transcript" in record:
        return "generic"
    if any(isinstance(record.get(field), list) for field in LIST_FIELDS):
        raise BadRecord("this is a list of calls; send them one at a time")
    raise BadRecord(
        "not a call from Retell, Vapi, ElevenLabs, Bland, LiveKit or Pipecat, "
        "nor one with call_id and turns, transcript or ending"
    )

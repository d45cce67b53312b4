"""The two kinds of message on `calls.ended`.

Other producers write a provider's body as it is. aftercall has already read the body when it
accepts a call, so it writes only the `Call`: no word timings, and one copy of the transcript.
"""

from schemas.call import Call, Provider
from schemas.providers import ReaderOptions, read_body

# No provider's reader recognises this, so an earlier release sets it aside and does not misread it.
_OPENING, _CLOSING = b'{"aftercall_call_v1":', b"}"


def encode(call: Call) -> bytes:
    return _OPENING + call.__pydantic_serializer__.to_json(call, exclude_defaults=True) + _CLOSING


def decode(value: bytes, provider: Provider | None, options: ReaderOptions) -> Call | None:
    """None is a provider's event that holds no finished call."""
    if value.startswith(_OPENING):
        return Call.model_validate_json(value[len(_OPENING) : -len(_CLOSING)])
    return read_body(value, provider, options)

"""Whether a webhook came from the holder of a provider's secret, judged on the raw body."""

import hmac
import re
from collections.abc import Callable, Mapping
from datetime import datetime

from schemas.call import Provider

Headers = Mapping[str, str]

TOLERANCE_S = 5 * 60
# Its own SDK allows this long, and its last retry comes half an hour after the one before.
ELEVENLABS_TOLERANCE_S = 30 * 60

_STAMP = re.compile(r"[0-9]{1,16}")


def verify(provider: Provider, secret: str, headers: Headers, body: bytes, now: datetime) -> bool:
    """Header names are in lower case. An empty secret admits nobody."""
    return bool(secret) and _VERIFIERS[provider](_bytes(secret), headers, body, now.timestamp())


def sign(provider: Provider, secret: str, body: bytes, now: datetime) -> dict[str, str]:
    """The headers that the provider would send with this body."""
    key, stamp, stamp_ms = _bytes(secret), f"{now.timestamp():.0f}", f"{now.timestamp() * 1000:.0f}"
    match provider:
        case "retell":
            return {"x-retell-signature": f"v={stamp_ms},d={_hmac(key, body + stamp_ms.encode())}"}
        case "vapi":
            return {"x-timestamp": stamp, "x-signature": _stamped(key, stamp, body)}
        case "elevenlabs":
            return {"elevenlabs-signature": f"t={stamp},v0={_stamped(key, stamp, body)}"}
        case "bland":
            return {"x-webhook-signature": _hmac(key, body)}
        case "generic" | "livekit" | "pipecat":
            return {"aftercall-signature": f"t={stamp},v1={_stamped(key, stamp, body)}"}


def _retell(key: bytes, headers: Headers, body: bytes, now_s: float) -> bool:
    parts = _parts(headers.get("x-retell-signature", ""))
    stamp = parts.get("v", "")
    return _fresh(stamp, now_s) and _same(parts.get("d", ""), _hmac(key, body + stamp.encode()))


def _vapi(key: bytes, headers: Headers, body: bytes, now_s: float) -> bool:
    """The customer chooses how Vapi authenticates: any one of three ways will do."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    stamp = headers.get("x-timestamp", "")
    return (
        _is_secret(headers.get("x-vapi-secret", ""), key)
        or (scheme.lower() == "bearer" and _is_secret(token, key))
        or (
            _fresh(stamp, now_s)
            and _same(headers.get("x-signature", ""), _stamped(key, stamp, body))
        )
    )


def _elevenlabs(key: bytes, headers: Headers, body: bytes, now_s: float) -> bool:
    parts = _parts(headers.get("elevenlabs-signature", ""))
    stamp = parts.get("t", "")
    return _fresh(stamp, now_s, ELEVENLABS_TOLERANCE_S) and _same(
        parts.get("v0", ""), _stamped(key, stamp, body)
    )


def _bland(key: bytes, headers: Headers, body: bytes, now_s: float) -> bool:
    """Bland signs no time, so a replay passes. It is a repeat, and repeats change nothing."""
    return _same(headers.get("x-webhook-signature", ""), _hmac(key, body))


def _generic(key: bytes, headers: Headers, body: bytes, now_s: float) -> bool:
    parts = _parts(headers.get("aftercall-signature", ""))
    stamp = parts.get("t", "")
    return _fresh(stamp, now_s) and _same(parts.get("v1", ""), _stamped(key, stamp, body))


_VERIFIERS: dict[Provider, Callable[[bytes, Headers, bytes, float], bool]] = {
    "retell": _retell,
    "vapi": _vapi,
    "elevenlabs": _elevenlabs,
    "bland": _bland,
    "generic": _generic,
    "livekit": _generic,
    "pipecat": _generic,
}


def _parts(header: str) -> dict[str, str]:
    pairs = (part.strip().partition("=") for part in header.split(","))
    return {name: value for name, _, value in pairs}


def _fresh(stamp: str, now_s: float, max_age_s: int = TOLERANCE_S) -> bool:
    """`stamp` is in epoch seconds or, at thirteen digits, milliseconds."""
    if not _STAMP.fullmatch(stamp):
        return False
    signed_s = int(stamp) / 1000 if len(stamp) >= 13 else int(stamp)
    return -TOLERANCE_S <= now_s - signed_s <= max_age_s


def _hmac(key: bytes, message: bytes) -> str:
    return hmac.digest(key, message, "sha256").hex()


def _stamped(key: bytes, stamp: str, body: bytes) -> str:
    return _hmac(key, f"{stamp}.".encode() + body)


def _same(given: str, digest: str) -> bool:
    return hmac.compare_digest(_bytes(given.strip().lower()), digest.encode())


def _is_secret(given: str, key: bytes) -> bool:
    """Compared as digests, so that not even the secret's length shows in the time taken."""
    return hmac.compare_digest(_hmac(key, _bytes(given.strip())), _hmac(key, key))


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")

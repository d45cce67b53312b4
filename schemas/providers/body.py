"""Raw JSON into plain values, within the limits."""

import json
import math

import orjson

from schemas.base import BadRecord
from schemas.providers.limits import MAX_BODY_BYTES, MAX_NESTING, TOO_DEEP, TOO_LARGE

_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_ALL_BUT_OUTLINE = bytes(byte for byte in range(256) if byte not in b'[]{}"')


def parse_body(body: bytes) -> object:
    """The value in `body`, which `orjson.dumps` is sure to write again."""
    if len(body) > MAX_BODY_BYTES:
        raise BadRecord(TOO_LARGE)
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError:
        value = _parse_loose(body)
    if _depth_at_most(body) > MAX_NESTING:
        try:
            # Several times faster than a walk in Python, and depth is all that can fail here.
            orjson.dumps(value)
        except orjson.JSONEncodeError:
            raise BadRecord(TOO_DEEP) from None
    return value


def _depth_at_most(body: bytes) -> int:
    """A bracket may add a level, unless it opens where another has just closed.

    Quotes are kept, so that a bracket within a string never pairs with one outside it.
    """
    outline = body.translate(_AS_SQUARE, _ALL_BUT_OUTLINE)
    return outline.count(b"[") - outline.count(b"][")


def _parse_loose(body: bytes) -> object:
    """Python writes NaN and JavaScript writes half an emoji. Neither is worth a call."""
    try:
        value = json.loads(body.decode("utf-8-sig"), parse_constant=_finite, parse_float=_finite)
        return orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except UnicodeDecodeError:
        cause = "not UTF-8 text"
    except RecursionError:
        cause = TOO_DEEP
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}"
        # From Python 3.12, `json` reads deeper than orjson does.
        if error.msg == "depth limit exceeded":
            cause = TOO_DEEP
    except ValueError:
        cause = "not valid JSON: a number is too long"
    # Raised out here, because the errors above carry the document with them.
    raise BadRecord(cause)


def _finite(literal: str) -> float | None:
    value = float(literal)
    return value if math.isfinite(value) else None

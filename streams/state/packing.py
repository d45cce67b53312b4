"""A call's state as Redis holds it: a format byte, then its JSON, deflated.

Most states are the same field names around a few dozen bytes of news. Deflating against a preset
dictionary of those names brings an unanswered call's state down to about 500 bytes.
"""

import zlib
from importlib.resources import files

from schemas.state import CallState
from streams.errors import Refusal

_FORMAT = b"\x01"
# Frozen: stored states can be read only with these exact bytes. A new dictionary is a new format.
_DICTIONARY = files("streams.state").joinpath("packing-1.dict").read_bytes()
_RAW_DEFLATE = -15
# Copying a compressor is quicker than giving the dictionary to a new one.
_DEFLATE = zlib.compressobj(level=2, wbits=_RAW_DEFLATE, memLevel=5, zdict=_DICTIONARY)


def pack(state_json: bytes) -> bytes:
    deflate = _DEFLATE.copy()
    return _FORMAT + deflate.compress(state_json) + deflate.flush()


def unpack(packed: bytes) -> CallState:
    if packed[:1] != _FORMAT:
        raise Refusal("the store was written by a later release of aftercall; upgrade this one")
    inflate = zlib.decompressobj(wbits=_RAW_DEFLATE, zdict=_DICTIONARY)
    return CallState.model_validate_json(inflate.decompress(packed[1:]))

"""One number, one string: it is the key of the opt-out list."""

import re
import unicodedata

_ADDRESS = re.compile(r"(?:sips?|tel|whatsapp):([^@;>]*)", re.IGNORECASE)
_EXTENSION = re.compile(r"(?:;|#|x|ext\.?|extension)[ =]*\d+$", re.IGNORECASE)
# A spreadsheet marks text with an apostrophe or ="...", and a copied number has odd hyphens.
_DECORATION = re.compile(r"\(0\)|\.0$|[\s().,/'\"=\-\u2010-\u2015\u2212\u200b-\u200f\u202a-\u202e]")
_NUMBER = re.compile(r"(\+|00|011)?([0-9]{7,15})")
_NORTH_AMERICAN = re.compile(r"[2-9][0-9]{9}")


def normalise_phone(text: str) -> str | None:
    """The number in E.164, or None if the text is not a number.

    Ten bare digits are taken as North American, and more as a country code that lost its plus.
    Any other national form names no country, so it stays as its digits.
    """
    if len(text) > 200:
        return None
    found = _NUMBER.fullmatch(text) or _NUMBER.fullmatch(_undecorated(text))
    if not found:
        return None
    international, digits = found.groups()
    if digits.startswith("0"):
        return found[0].removeprefix("+")
    if international or len(digits) > 10:
        return f"+{digits}"
    return f"+1{digits}" if _NORTH_AMERICAN.fullmatch(digits) else digits


def _undecorated(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).strip()
    if address := _ADDRESS.search(text):
        text = address[1].replace("%2B", "+")
    return _DECORATION.sub("", _EXTENSION.sub("", text))

"""One number, one string: it is the key of the opt-out list."""

import re
import unicodedata
from functools import lru_cache

import phonenumbers
from phonenumbers import NumberParseException, PhoneNumber, PhoneNumberFormat, ValidationResult

DEFAULT_REGION = "US"
REGIONS = frozenset(phonenumbers.SUPPORTED_REGIONS)

_LONGEST_TEXT = 200
# Most numbers arrive like this, and need no parsing.
_NORTH_AMERICAN = re.compile(r"\+1[2-9][0-9]{9}")
# And most rows of a list like this.
_TEN_DIGITS = re.compile(r"\(?([2-9][0-9]{2})\)?[ ,.-]?([2-9][0-9]{2})[ .-]?([0-9]{4})")
_ADDRESS = re.compile(r"(?:sips?|tel|whatsapp):([^@;>]*)", re.IGNORECASE)
_EXTENSION = re.compile(r"(?<=\d)[ ,]*\(?(?:;ext|;|#|x|ext\.?|extension)[ =:]*\d{1,6}\b", re.I)
# A spreadsheet marks text with an apostrophe or ="...", and a copied number has odd hyphens.
_DECORATION = re.compile(r"\(0\)|\.0$|[\s().,/'\"=\-\u2010-\u2015\u2212\u200b-\u200f\u202a-\u202e]")
_DIGITS = re.compile(r"\+?[0-9]{7,18}")
# A number among words, as in "415-555-0122 (cell)". Digits that touch a letter are part of an id.
_AMONG_WORDS = re.compile(r"(?<![\w+])\+?\(?[0-9][0-9 ().\-\u2010-\u2015]{5,}[0-9](?![\w@])")
_DIALLING_OUT = re.compile(r"00|011")
# After 011, fewer digits than this are a national number in Leeds, Delhi or Johannesburg.
_SHORTEST_ABROAD = 9
_LONGEST_E164 = 15


def normalise_phone(text: str, region: str = DEFAULT_REGION) -> str | None:
    """The number in E.164, reading national forms as `region`'s. None if the text holds no number.

    Digits that make no number in that region are kept as they are, so that they at least match
    themselves. `is_e164` tells the two apart.
    """
    if _NORTH_AMERICAN.fullmatch(text):
        return text
    if region == DEFAULT_REGION and (parts := _TEN_DIGITS.fullmatch(text)):
        return f"+1{''.join(parts.groups())}"
    if len(text) > _LONGEST_TEXT:
        return None
    text = unicodedata.normalize("NFKC", text).strip()
    if address := _ADDRESS.search(text):
        text = address[1].replace("%2B", "+")
    text = _EXTENSION.sub("", text)
    if _DIGITS.fullmatch(digits := _DECORATION.sub("", text)):
        return _spelled(digits, region)
    found = {_spelled(_DECORATION.sub("", run), region) for run in _AMONG_WORDS.findall(text)}
    numbers = [number for number in found if is_e164(number)]
    return numbers[0] if len(numbers) == 1 else None


def is_e164(phone: str | None) -> bool:
    """Whether this is a whole international number, exactly as `normalise_phone` writes one."""
    if not phone or not phone.startswith("+") or not _DIGITS.fullmatch(phone):
        return False
    return bool(_NORTH_AMERICAN.fullmatch(phone)) or _e164(_possible(phone, None)) == phone


@lru_cache(maxsize=1 << 12)
def spellings(stored: str, region: str) -> frozenset[str]:
    """Every string under which this number may be stored, given any one of them."""
    phone = normalise_phone(stored, region) or stored
    return earlier_spellings(phone, region) | {stored, phone}


def earlier_spellings(phone: str, region: str) -> frozenset[str]:
    """The other strings under which this number may be stored, given as it is spelled today.

    They are what release 0.1.0 made of each way to write it, and its national digits, which are
    what is stored while the region is set wrong.
    """
    if region == DEFAULT_REGION and _NORTH_AMERICAN.fullmatch(phone):
        return frozenset({f"+1{phone[1:]}"})  # The trunk 1 after the country code.
    forms = {phone}
    if number := _possible(phone, None):
        country, national = number.country_code, phonenumbers.national_significant_number(number)
        trunk = phonenumbers.ndd_prefix_for_region(
            phonenumbers.region_code_for_country_code(country or 0), strip_non_digits=True
        )
        leads = (trunk or "", "1")  # The 1 is for Mexico's mobiles.
        dialled = phonenumbers.format_out_of_country_calling_number(number, region)
        forms |= {national, phonenumbers.normalize_digits_only(dialled)}
        forms |= {f"{code}{lead}{national}" for code in ("", f"+{country}") for lead in leads}
    forms = {form for form in forms if normalise_phone(form, region) == phone}
    national_digits = {form for form in forms if form.startswith("0")}
    return frozenset({*map(_as_first_released, forms), *national_digits} - {phone})


def _as_first_released(written: str) -> str:
    """Release 0.1.0 knew no regions, and took 00 and 011 for a plus everywhere."""
    prefix = re.match(r"(?:00|011)(?=[0-9]{7})", written)
    digits = written[prefix.end() :] if prefix else written.removeprefix("+")
    if digits.startswith("0"):
        return written.removeprefix("+")
    if digits != written or len(digits) > 10:
        return f"+{digits}"
    return f"+1{digits}" if _NORTH_AMERICAN.fullmatch(f"+1{digits}") else digits


def _spelled(written: str, region: str) -> str | None:
    """`written` is digits, with or without a plus."""
    digits = written.removeprefix("+")
    if written.startswith("+") and not digits.startswith("0"):
        return _e164(_abroad(digits)) or (written if len(digits) <= _LONGEST_E164 else None)

    prefix = _DIALLING_OUT.match(digits)
    # Over ten digits with no trunk zero may be a country code that has lost its plus.
    lost_plus = len(digits) > 10 and not digits.startswith("0")
    home, abroad = _possible(digits, region), None
    if prefix and prefix[0] == "011" and len(digits) - 3 < _SHORTEST_ABROAD:
        home = home if home and _is_at_home(home, region) else None
    elif prefix or lost_plus:
        abroad = _abroad(digits[prefix.end() if prefix else 0 :])
    elif _NORTH_AMERICAN.fullmatch(f"+1{digits}"):
        abroad = _abroad(f"1{digits}")
    if readings := [number for number in (home, abroad) if number]:
        return _e164(max(readings, key=phonenumbers.is_valid_number))
    if len(digits) > _LONGEST_E164:
        return None
    return f"+{digits}" if lost_plus else digits


def _abroad(digits: str) -> PhoneNumber | None:
    # Mexico has dropped the 1 before its mobile numbers, but WhatsApp still sends it.
    if digits.startswith("521") and len(digits) == 13:
        digits = f"52{digits[3:]}"
    return _possible(f"+{digits}", None)


def _possible(written: str, region: str | None) -> PhoneNumber | None:
    """A number of the right length. Unallocated ranges pass, since the library's tables age."""
    try:
        number = phonenumbers.parse(written, region)
    except NumberParseException:
        return None
    if phonenumbers.is_possible_number_with_reason(number) != ValidationResult.IS_POSSIBLE:
        return None
    # Length alone would take France's 01 23 45 67 89 for a North American number.
    if number.italian_leading_zero or number.country_code == 1:
        spelled = _e164(number) or ""
        fits = _NORTH_AMERICAN.fullmatch(spelled) or phonenumbers.is_valid_number(number)
        return number if fits else None
    return number


def _is_at_home(number: PhoneNumber, region: str) -> bool:
    return number.country_code == phonenumbers.country_code_for_region(region)


def _e164(number: PhoneNumber | None) -> str | None:
    return phonenumbers.format_number(number, PhoneNumberFormat.E164) if number else None

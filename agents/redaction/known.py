"""Reads a call's variables: the join keys to keep, and the personal values to remove."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from agents.redaction.lexicon import GIVEN, TRADES, sort_of, words
from agents.redaction.line import Kind
from agents.redaction.people import name_words

_KEY_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_OWNERS = ("", "contact", "customer", "lead", "prospect", "owner", "client")
_WHO = (*_OWNERS, "callee", "recipient", "patient", "user", "person", "member", "decisionmaker")


def _aliases(whose: tuple[str, ...], what: str) -> tuple[str, ...]:
    """Variable names, best first, in the form that `_plain` gives them."""
    return tuple(who + name for who in whose for name in what.split())


_FULL_NAME = (*_aliases(_WHO[1:], "name fullname"), "fullname", *_WHO[1:], "name")
_FIRST_NAME = _aliases(_WHO, "firstname givenname fname first")
_LAST_NAME = _aliases(_WHO, "lastname familyname surname lname last")
_BUSINESS = (
    *_aliases(_OWNERS, "businessname business"),
    *_aliases(_OWNERS[1:], "companyname company"),
    *_aliases(("dba", "merchant", "store", "shop", "practice", "restaurant"), "name"),
    *("dba", "merchant", "companyname", "company"),
    *_aliases(("organization", "organisation", "org", "account", "legal"), "name"),
    *("organization", "organisation"),
)
_ALIASES = frozenset((*_FULL_NAME, *_FIRST_NAME, *_LAST_NAME, *_BUSINESS))
_MAYBE_STAFF = words("owner ownername user username")
# What the readers add to a name that is taken, and to the items of a list.
_REPEAT = re.compile(r"^(?:call|metadata|dynamic|collected)_|s?_[0-9]+$")
_KINDS_BY_KEY_WORD: dict[Kind, frozenset[str]] = {
    "EMAIL": words("email mail"),
    "DOB": words("dob birth birthday birthdate born"),
    "SSN": words("ssn social sin itin"),
    "ZIP": words("zip zipcode postcode postal"),
    "CARD": words("card pan cvv"),
    "BANK": words("account routing iban bank acct"),
    "PHONE": words("phone mobile cell tel telephone fax caller whatsapp"),
    "ADDRESS": words("address street addr"),
    "ID": words("ein tax policy member license licence passport pin mrn"),
    "NAME": words("name firstname lastname surname nickname spouse manager rep referrer"),
}
_NOT_PERSONAL = words("balance amount limit rate fee fees price volume revenue premium total date")
_NAMES_OF_THINGS = words(
    "campaign product company business plan list file model voice brand bank city street state"
    " tool event service project workflow team org organization store offer"
)
_EMAIL = re.compile(r"[^\s@]+@[^\s@]+")
_PHONE = re.compile(r"\+[0-9 ().-]{8,20}|\(?[0-9]{3}\)?[ .-]?[0-9]{3}[ .-]?[0-9]{4}")
_SSN = re.compile(r"[0-9]{3}-[0-9]{2}-[0-9]{4}")
# A longer variable is a prompt or a history, not one value.
_LONGEST_VALUE = 200


@dataclass(slots=True)
class Known:
    contact: list[str] = field(default_factory=list)
    business: str = ""
    others: list[list[str]] = field(default_factory=list)
    values: list[tuple[Kind, str]] = field(default_factory=list)


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    """One spelling for lead_id, leadId and "Lead ID"."""
    return key.lower().replace("_", "").replace("-", "").replace(" ", "")


@lru_cache(maxsize=1024)
def _alias(key: str) -> str | None:
    """Which name for the contact or the business a variable has, once any prefix is off."""
    alias = _plain(_REPEAT.sub("", key))
    return alias if alias in _ALIASES else None


def join_keys(variables: Mapping[str, str], key_names: Collection[str]) -> dict[str, str]:
    plain = {_plain(key): value for key, value in variables.items()}
    return {
        name: value
        for name in key_names
        if (value := variables.get(name) or plain.get(_plain(name)))
    }


def read_known(variables: Mapping[str, str], phone: str | None) -> Known:
    known = Known(values=[("PHONE", phone)] if phone else [])
    usable = {
        key: value.strip()
        for key, value in variables.items()
        if 0 < len(value) <= _LONGEST_VALUE and "{{" not in value
    }
    if not usable:
        return known
    plain = {_plain(key): value for key, value in usable.items()}
    for key, value in usable.items():
        alias = _alias(key)
        if alias and plain.get(alias) != value and not name_words(plain.get(alias, "")):
            plain[alias] = value
    # A CRM's "owner" or "user" may be its sales rep, so a person under `name` comes first.
    if _is_full_name(plain.get("name", "")):
        plain = {key: value for key, value in plain.items() if key not in _MAYBE_STAFF}
    _, full = _first_named(plain, _FULL_NAME)
    _, first = _first_named(plain, _FIRST_NAME)
    _, last = _first_named(plain, _LAST_NAME)
    known.contact = full if len(full) > 1 else list(dict.fromkeys(first + full + last))
    known.business, _ = _first_named(plain, _BUSINESS)
    for key, value in usable.items():
        kind = _kind_of(key, value) if value != known.business else None
        if kind == "NAME":
            name = name_words(value)
            known.others.append([word for word in name if sort_of(word) != "word"])
        elif kind:
            known.values.append((kind, value))
    return known


def _first_named(plain: dict[str, str], aliases: tuple[str, ...]) -> tuple[str, list[str]]:
    """The first of these variables that holds a name: its value, and the name's words."""
    for alias in aliases:
        if alias in plain and (name := name_words(plain[alias])):
            return plain[alias], name
    return "", []


def _kind_of(key: str, value: str) -> Kind | None:
    if _EMAIL.fullmatch(value):
        return "EMAIL"
    kind, of_a_thing = _read_key(key)
    if kind:
        return None if kind == "NAME" and of_a_thing else kind
    if _SSN.fullmatch(value):
        return "SSN"
    if _PHONE.fullmatch(value):
        return "PHONE"
    return "NAME" if not of_a_thing and _is_full_name(value) else None


@lru_cache(maxsize=1024)
def _read_key(key: str) -> tuple[Kind | None, bool]:
    """What a variable's name says that it holds, and whether any name in it is a thing's."""
    said = {word.lower() for word in _KEY_WORDS.findall(key)}
    said |= {word.removesuffix(plural) for word in said for plural in ("s", "es")}
    of_a_thing = bool(said & _NAMES_OF_THINGS)
    for kind, cues in _KINDS_BY_KEY_WORD.items():
        if said & cues and (kind == "DOB" or not said & _NOT_PERSONAL):
            return "NAME" if "name" in said and kind != "ADDRESS" else kind, of_a_thing
    return None, of_a_thing


def _is_full_name(value: str) -> bool:
    name = name_words(value) if value.istitle() else []
    return len(name) == 2 and name[0] in GIVEN and name[1] not in TRADES

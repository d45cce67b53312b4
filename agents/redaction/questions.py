"""Which personal details the agent has just asked for."""

import re
from dataclasses import dataclass

from agents.redaction.lexicon import FILLERS, words
from agents.redaction.line import Kind, Line, Watch

_WHOSE = "(?:your|his|her|their|'s|su|tu)"
_ASKS: dict[Kind, str] = {
    "NAME": rf"""(?:{_WHOSE}|(?:what|a|the|and)(?=\ (?:first|last|full|family|surname)))
        (?:\ (?:first|last|full|middle|family|given|legal|maiden|good|and))*\ (?:sur)?names?
        | (?:^|and\ )(?:first\ |last\ |full\ )?(?:sur)?name | (?:take|get|have)\ (?:a|the)\ name$
        | name\ (?:on|for)\ the\ (?:account|booking|order|policy|reservation|card)
        | who(?:m|\ am\ i|\ i\ 'm|\ i\ am)\ (?:am\ i\ )?(?:speaking|talking)
        | (?:su|tu)\ (?:nombre|apellido) | como\ (?:se\ llama|te\ llamas) | con\ quien\ hablo""",
    "ZIP": r"post(?:al)?\ ?code | zip(?:\ ?code)? | codigo\ postal",
    "DOB": rf"""date\ of\ birth | birth\ ?date | {_WHOSE}\ (?:birthday|dob|d\ o\ b)
        | (?:were\ you|you\ were)\ born | fecha\ de\ nacimiento""",
    "EMAIL": rf"(?:{_WHOSE}|best|good|what|which)\ e\ ?mail(?:\ address)? | su\ correo",
    "ADDRESS": r"your(?:\ (?:home|street|full|mailing|billing))?\ address | su\ direccion",
    "ID": rf"{_WHOSE}\ (?:member|policy|customer|reference|account)\ (?:id|number)",
}
_ASKED = re.compile(
    r"(?<![\w'])(?>" + "|".join(f"(?P<{kind}>{ask})" for kind, ask in _ASKS.items()) + r")\b"
    # "I got your name from the register" asks for nothing.
    r"(?!\ (?:from|came|was|as|off|is\ \w|of)\b)",
    re.VERBOSE,
)
_SPELL = words("spell spelling spelled spelt letter deletrear deletrearlo deletrea deletree")
_AGAIN = re.compile(
    r"\b(?:again|repeat|repeating|once more|one more time|pardon|slowly|slower|the rest"
    r"|(?:didn't|couldn't|can't|not|quite) (?:catch|get|hear|understand)"
    r"|missed that|what was that|broke up|cut out"
    r"|repetir\w*|repita|otra vez|de nuevo)\b"
)
# An agent that says no more than these is still waiting for the answer.
_WAITING = FILLERS | words(
    "sorry okay ok hm mhm huh yes go ahead on and please i 'm ready listening"
)
_KEY_WORDS = Watch(
    _SPELL
    | words(
        """name names surname who whom nombre apellido llama llamas quien post postal postcode zip
        zipcode birth birthdate birthday dob b born nacimiento email mail correo address direccion
        id number again repeat"""
    )
)
_LAST_WORDS = 20


@dataclass(frozen=True, slots=True)
class Question:
    kinds: tuple[Kind, ...]
    # Whether the answer is due letter by letter.
    spelled: bool = False


# "Say that again" with no question before it. It counts only if a code is spelled in reply.
ANY_CODE = Question(("ID",), spelled=True)


def read_question(line: Line, before: Question | None) -> Question | None:
    """What an agent's line asks for. "Say that again" and "spell it" ask for `before` once more."""
    if not before and _KEY_WORDS not in line.places:
        return None
    start_of_request = _last_request(line)
    said = line.said[start_of_request:]
    text = " ".join(said)
    spelled = not _SPELL.isdisjoint(said)
    found = {ask.lastgroup for ask in _ASKED.finditer(text)}
    # An agent that gives a postcode, or reads one back, is not asking for it.
    given = {mark.kind for start, _, mark in line.spans if start >= start_of_request} - {"NAME"}
    if kinds := tuple(kind for kind in _ASKS if kind in found - given):
        return Question(kinds, spelled)
    if spelled:
        return Question(before.kinds if before else ("NAME",), spelled)
    if _AGAIN.search(text):
        return before or ANY_CODE
    return before if _WAITING.issuperset(said) else None


def _last_request(line: Line) -> int:
    """Where the line's last question starts. What comes before it is not what is answered."""
    earliest = max(0, line.size - _LAST_WORDS)
    asked = False
    for i in range(line.size, earliest, -1):
        if asked and line.pause(i) == ".":
            return i
        # A question of one word ("Your postcode? Please?") belongs to the one before it.
        asked |= "?" in line.gaps[i] and line.pause(i - 1) != "."
    return earliest

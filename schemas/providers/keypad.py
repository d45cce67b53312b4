"""Whether the callee pressed the key that the agent offered for opting out.

This is settled while the payload is read, because keys may be a PIN or a card number and go no
further.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from schemas.providers.transcript import Line

Meaning = Literal["keypad", "unclear_key"] | None

_KEYS = {
    **{word: str(n) for n, word in enumerate(
        ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"))},
    **{word: str(n) for n, word in enumerate(
        ("cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve"))},
    **dict.fromkeys(("star", "asterisk", "asterisco"), "*"),
    **dict.fromkeys(("pound", "hash", "numeral"), "#"),
}  # fmt: skip
_ANY_KEY = "any"
_KEY = rf"[\"']?(?P<key>[0-9*#]|(?:{'|'.join(_KEYS)}|{_ANY_KEY}(?= key| button))\b)(?![0-9])"
_PRESS = (
    r"(?:press(?:ing)?|push(?:ing)?|hit(?:ting)?|dial(?:l?ing)?|tap|touch|enter|select|choose"
    r"|key(?: in)?|type|oprima|presione|marque|pulse)(?: or say)?"
)
_OFFER = re.compile(
    rf"\b{_PRESS} (?:the |el |la )?(?:number |digit |key |option |tecla |n[uú]mero )?"
    rf"(?P<star>(?:star|\*)[ -]?(?=\w))?(?:#(?=[0-9]))?{_KEY}[\"']?"
    r"(?:,? or (?:just )?say [\"']?\w+(?: \w+)?[\"']?(?=,? (?:to|if|for)\b))?"
    r"(?: key| button)?(?: on (?:your|the) (?:\w+ )?(?:keypad|phone|handset))?"
    r"(?: (?:right )?now| at any (?:time|point)| any ?time| ahora)?"
)
# "Press 1 for sales, or 9 to be removed": the later keys borrow the first one's verb.
_FURTHER_OFFER = re.compile(rf"(?:, (?:or |and )?| or | and ){_KEY}(?= (?:to|for|if|para)\b)")
_PURPOSE_WORD = r"(?:to|for|if|and (?:we|i|you)|so|should|will|para|si)\b"
_PURPOSE = re.compile(rf"[\s,]*{_PURPOSE_WORD}")
_NEXT_PURPOSE = re.compile(rf"(?:[,:]|\b(?:or|and|but|otherwise|o)\b)\s*(?={_PURPOSE_WORD})")
# "Press 1 to book, or say stop to be removed": the second half is not about the key.
_OTHER_WAY = re.compile(
    r"\b(?:or|otherwise),? (?:you can |just |simply )*"
    r"(?:say|hang|stay|hold|reply|text|tell|call|visit|ask|let)\b"
)
_FILLER = re.compile(
    r"\b(?:please|just|simply|then|you can|if so|to (?:confirm|do (?:so|that))|that|yes|for)\b|\W"
)
_SENTENCE_END = re.compile(r"[.!?;\n]+")

_CALLS = (
    r"(?:calls?|calling|called|phoning|contact\w*|messages|communications?|ring\w*|hear\w* from)"
)
# As in a pitch: "to stop missing your customers' calls".
_OTHER_CALLS = r"miss|los[ei]|spam|scam|customer|client|patient|wait|answer"
_OPTS_OUT = re.compile(
    r"\b(?:be|get|been|number|name|details) (?:removed|taken off|excluded|deleted|suppressed)"
    r"|\b(?:withdraw|revoke) (?:your )?consent\b(?! (?:to|for) (?:\w+ ){0,2}record)"
    r"|\b(?:remove|delete|exclude|block|take) (?:you|yourself|(?:your|this) (?:phone )?"
    r"(?:number|name|details))\b(?! (?:to|through)\b)"
    r"|\boff (?:of )?(?:our|the|this|my) (?:\w+ ){0,2}list|\bremoval\b"
    r"|\bopt(?:ed|ing)?[ -]?(?:you )?out\b|\bunsubscri|\b(?:do[ -]not|no)[ -](?:call|contact)\b"
    r"|\bdnc\b|\ble(?:ft|ave you) alone\b"
    r"|\b(?:stop|end|block|cease|decline|refuse|cancel|discontinue|prevent"
    r"|no more|no further|no longer|never"
    rf"|rather (?:we )?(?:not|didn't)|prefer (?:not|we didn't|no)|(?:not|n't) (?:wish|want|like))"
    rf" (?!(?:this|the|your) call\b)(?:(?!{_OTHER_CALLS})[\w']+ ){{0,5}}{_CALLS}\b"
    r"(?! (?:back|today|tonight|now|right now|later)\b)"
    rf"|(?:\bnot|n't) (?:\w+ ){{0,2}}{_CALLS} (?:\w+ ){{0,2}}(?:again|any ?more)"
    r"|\bser (?:eliminad|retirad|removid|borrad)|\bde baja\b|\b(?:no|dejar de) recibir"
)
_STAYS_IN = re.compile(
    r"(?:\bnot|n't) (?:\w+ ){0,2}(?:to )?(?:be removed|be taken off|opt|unsubscribe)"
    r"|\b(?:opt[ -]?out|unsubscribe|removed|removal) (?:of|from) (?:\w+ ){0,3}"
    r"(?:record\w*|paper\w*|survey|e-?mails?|newsletter|wait\w*|queue|auto\w*pay|renewal|plan)\b"
)
_MAY_OPT_OUT = re.compile(
    r"\b(?:stop(?! by| in\b| missing)|remov\w*(?! the)|(?<!waiting )list|bother\w*|disturb\w*"
    r"|revoke|consent|enough|(?:last|final|these|future|further) (?:\w+ )?calls?)\b"
)
_ASKS_FOR_DIGITS = re.compile(
    r"\b(?:enter|key in|type|punch in|input|rate|scale of|ingrese|introduzca)\b"
)
_CONFIRMS = re.compile(
    r"\b(?:been|are now|'re now|will be|'ll be) (?:removed|taken off|unsubscribed|opted out)"
    r"|\b(?:removed|taken) (?:you|your number) (?:from|off)"
    r"|\b(?:not|won't|never) (?:call|contact) (?:you|this number) again"
)

# Someone who means one key may hit it a few times, or hit a neighbour too.
_MOST_STRAY_KEYS = 3
# An offer is a sentence or two. This bounds the work on a transcript that is one long sentence.
_LONGEST_SENTENCE = 600


def keypad_opt_out(lines: Sequence[Line]) -> Meaning:
    # What the agent said and what the callee pressed, in turn. Retell gives each key singly.
    runs = [
        (pressed, (" " if not pressed else "").join(line["text"] for line in run))
        for (pressed, speaker), run in groupby(lines, _source)
        if pressed or speaker == "agent"
    ]
    runs = [(pressed, text.lower().replace("\u2019", "'")) for pressed, text in runs]
    offers = [{} if pressed else dict(_offers(text)) for pressed, text in runs]

    meanings: dict[str, Meaning] = {}
    found: set[Meaning] = set()
    prompt, wants_digits = "", False
    for at, (pressed, text) in enumerate(runs):
        if not pressed:
            meanings |= offers[at]
            prompt, wants_digits = text, not offers[at] and bool(_ASKS_FOR_DIGITS.search(text))
            continue
        following = runs[at + 1][1] if at + 1 < len(runs) and not runs[at + 1][0] else ""
        # A key pressed over the agent's words can stand before them in the transcript.
        known = (offers[at + 1] if following else {}) | meanings
        meaning = _pressed(text, known, wants_digits=wants_digits)
        if not meaning and not wants_digits and _CONFIRMS.search(following):
            meaning = "unclear_key" if offers[at + 1] or known else "keypad"
        if not meaning and not known and not wants_digits and _opts_out(prompt) == "keypad":
            meaning = "unclear_key"
        found.add(meaning)
    return "keypad" if "keypad" in found else "unclear_key" if "unclear_key" in found else None


def _source(line: Line) -> tuple[bool, str]:
    return line["medium"] == "keypad", line["speaker"]


def _pressed(entry: str, meanings: dict[str, Meaning], *, wants_digits: bool) -> Meaning:
    keys = re.sub(r"[\s,]", "", entry)
    keys = _KEYS.get(keys, keys)
    if not re.fullmatch(r"[0-9*#]+", keys):
        # The provider has masked the keys.
        return "unclear_key" if any(meanings.values()) and not wants_digits else None
    if "#" not in meanings:
        keys = keys.rstrip("#") or keys  # It only ends the entry.
    pressed = [keys] if keys in meanings else keys  # "Star nine" is one choice.
    meant = {meanings.get(key, meanings.get(_ANY_KEY)) for key in pressed}
    if meant == {"keypad"} and not wants_digits:
        return "keypad"
    return "unclear_key" if any(meant) and len(keys) <= _MOST_STRAY_KEYS else None


def _offers(said: str) -> Iterator[tuple[str, Meaning]]:
    """Each key that the agent offered, and whether it opts out."""
    earlier = ""
    for sentence in _SENTENCE_END.split(said):
        sentence = sentence[-_LONGEST_SENTENCE:]
        keys = list(_OFFER.finditer(sentence))
        if keys:
            keys += _FURTHER_OFFER.finditer(sentence, keys[0].end())
            keys.sort(key=re.Match.start)
            for key, purpose in _purposes(sentence, keys):
                # "Would you like us to stop calling? Then press nine."
                purpose = purpose if _FILLER.sub("", purpose) else earlier
                yield key, _opts_out(purpose)
        earlier = "" if keys else sentence


def _purposes(sentence: str, keys: list[re.Match[str]]) -> Iterator[tuple[str, str]]:
    """The words that say what each key does. They follow the key, or else they lead up to it."""
    end = len(sentence)
    for at in reversed(range(len(keys))):
        key, start = keys[at], keys[at - 1].end() if at else 0
        after = _OTHER_WAY.split(sentence[key.end() : end])[0]
        if _PURPOSE.match(after) and _FILLER.sub("", after):
            purpose, end = after, key.start()
        else:
            # In "press 1 to book, or to be removed, press 9" the first key keeps its own words.
            turn = _NEXT_PURPOSE.search(sentence, start, key.start()) if at else None
            end = turn.start() if turn else start
            purpose = sentence[end : key.start()]
        star = "*" if key.groupdict().get("star") else ""
        yield star + _KEYS.get(key["key"], key["key"]), purpose


def _opts_out(purpose: str) -> Meaning:
    if _STAYS_IN.search(purpose):
        return None
    if _OPTS_OUT.search(purpose):
        return "keypad"
    return "unclear_key" if _MAY_OPT_OUT.search(purpose) else None

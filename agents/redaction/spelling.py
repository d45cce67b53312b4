"""Whatever is spelled out: names, UK and Canadian postcodes, and codes of letters and digits."""

import re
from dataclasses import dataclass

from agents.redaction.digits import is_number, read_group
from agents.redaction.lexicon import EVERYDAY, FILLERS, words
from agents.redaction.line import Kind, Line, Watch
from agents.redaction.number_forms import has_unit
from agents.redaction.numbers import Numbers
from agents.redaction.people import People
from agents.redaction.topics import Topics

_ALPHABET = words("a b c d e f g h i j k l m n o p q r s t u v w x y z")
RADIO_ALPHABET = words(
    "alpha alfa bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike"
    " november oscar papa quebec romeo sierra tango uniform victor whiskey whisky xray yankee zulu"
)
_LETTER_NAMES = {
    **{name: name[0] for name in words("bee cee dee gee jay kay pee tee vee zed zee")},
    **{name: name[1] for name in words("ef eff el ell em en ar ess ex")},
    "see": "c",
    "eye": "i",
    "cue": "q",
    "queue": "q",
    "aitch": "h",
}
_OPENERS = Watch(
    (_ALPHABET - {"a", "i", "y", "o"}) | (RADIO_ALPHABET - {"hotel", "november", "india"})
)
_NO_PIECE = {""} | {word for word in EVERYDAY if not is_number(word)}
_NO_PIECE -= {*_ALPHABET, *RADIO_ALPHABET, *_LETTER_NAMES, "double", "doble", "oh"}
_BETWEEN = FILLERS | words("dash hyphen space apostrophe capital")
_ACRONYMS = words(
    "ach apr atm ceo cfo coo crm cvv dba dnc ein fcc ftc hvac irs llc llp pdf pos roi sba seo sms"
    " ssn suv usa vip www bldg asap bbq faq ups aol dob pci emv"
)
_POSTCODE = re.compile(r"[a-z]{1,2}[0-9][a-z0-9]?[0-9](?!am|pm|th|nd)[a-z]{2}|(?:[a-z][0-9]){3}")
_MIXED = re.compile(r"[0-9](?:(?<=[A-Za-z].)|(?!st\b|nd\b|rd\b|th\b|am\b|pm\b)[A-Za-z])")
_IBAN_START = re.compile(r"[a-z]{2}[0-9]{2}")
_MEASURE = re.compile(r"[0-9]+(?:st|nd|rd|th|am|pm|k|m|s|ish)")
_LABEL = re.compile(r"[a-z]?[0-9]([a-z]{4,})|([a-z]{4,})[0-9]")
_LONGEST_POSTCODE = 7


@dataclass(slots=True)
class _Piece:
    """Words `start` to `end`, which spell `text`."""

    start: int
    end: int
    text: str


def mark_spelled(line: Line, topics: Topics, numbers: Numbers, people: People) -> None:
    # "Em" and "tee" are letters only where spelling is expected.
    expected = "ZIP" in topics.mentioned or ("NAME" in topics.asked and _spells(line))
    mixed = line.may_mix and _MIXED.search(line.text)
    if not (mixed or expected or _OPENERS in line.places):
        return
    if all(is_number(word) for word in set(line.said) - _NO_PIECE):
        return
    end = 0
    for i in [i for i, word in enumerate(line.words) if word not in _NO_PIECE]:
        if i >= end and (pieces := _read_pieces(line, i, expected)):
            _mark_pieces(line, topics, pieces, numbers, people)
            end = pieces[-1].end


def _spells(line: Line) -> bool:
    return len(_LETTER_NAMES.keys() & line.said) >= 3


def _read_pieces(line: Line, i: int, expected: bool) -> list[_Piece]:
    pieces: list[_Piece] = []
    while piece := _read_piece(line, i, expected):
        pieces.append(piece)
        i = piece.end
        while line.words[i] in _BETWEEN and i < piece.end + 3:
            i += 1
        if "?" in line.gaps[i]:
            break
    # The "I" of "... E, R. I think" and the "a" of "a P, H, A, M" are words.
    if len(pieces) > 1 and _is_plain_word(line, pieces[-1]) and line.joined(pieces[-1].end):
        following = line.words[pieces[-1].end]
        if line.gaps[pieces[-1].start] != line.gaps[pieces[-2].start] or following[0] == "'":
            pieces.pop()
    return pieces


def _is_plain_word(line: Line, piece: _Piece) -> bool:
    return piece.end == piece.start + 1 and line.words[piece.start] in ("a", "i")


def _read_piece(line: Line, i: int, expected: bool) -> _Piece | None:
    word, following = line.words[i], line.words[i + 1]
    if word in _ALPHABET:
        aid = (
            3
            if following == "as" and line.words[i + 2] == "in"
            else 2 * (following in ("for", "like"))
        )
        aided = aid and line.words[i + aid].startswith(word)
        return _Piece(i, i + 1 + (aid if aided else 0), word)
    if word in ("double", "doble") and following in _ALPHABET:
        return _Piece(i, i + 2, following * 2)
    if word in RADIO_ALPHABET:
        return _Piece(i, i + 1, word[0])
    if is_number(word) or word == "double" or (word == "oh" and expected):
        group = read_group(line, i)
        return _Piece(i, group[1], "".join(group[0])) if group else None
    if expected and word in _LETTER_NAMES:
        return _Piece(i, i + 1, _LETTER_NAMES[word])
    if len(word) <= _LONGEST_POSTCODE and word.isalnum() and word.isascii():
        mixed = not (word.isalpha() or _MEASURE.fullmatch(word) or _is_label(word))
        bank = len(word) == 4 and _IBAN_START.fullmatch(line.words[i - 1])
        if mixed or bank or (len(word) == 2 and word not in EVERYDAY):
            return _Piece(i, i + 1, word)
    return None


def _is_label(word: str) -> bool:
    """An everyday word with one digit on it ("d2Party", "tier2") is no one's code."""
    label = _LABEL.fullmatch(word)
    return label is not None and (label[1] or label[2]) in EVERYDAY


def _mark_pieces(
    line: Line, topics: Topics, pieces: list[_Piece], numbers: Numbers, people: People
) -> None:
    start, end = pieces[0].start, pieces[-1].end
    if line.words[start - 1] == "with" and line.words[start] == "a" and len(pieces) <= 3:
        return  # "Stephen with a P H"
    text = "".join(piece.text for piece in pieces)
    if text.isdigit() or len(text) < 2 or _mark_postcodes(line, pieces, numbers):
        return
    about = topics.at(start)
    if text.isalpha():
        answer = "NAME" in about and end - start >= line.size - 1
        # Other languages have runs of short words, as in "já é a décima vez".
        spelled = len(pieces) >= (5 if line.language else 3) or (answer and len(pieces) == 2)
        if spelled and text not in _ACRONYMS:
            line.mark(start, end, people.spelled(text))
            topics.renew("NAME", start)
        return
    if _is_plain_word(line, pieces[0]) and text[1:].isdigit():
        return
    letters = sum(character.isalpha() for character in text)
    if has_unit(line, end) or text.endswith(("am", "pm")) or text in ("401k", "b2b"):
        return
    if letters == 1 and len(text) >= 7 and text.strip("0123456789") in ("o", "i", "a", "x", "y"):
        return  # a number with an "o" for a zero, which is read as a number
    kind: Kind = "ZIP" if "ZIP" in about and len(text) <= 8 else "BANK" if "BANK" in about else "ID"
    asked = kind != "ID" or "ID" in about
    if numbers.has(text) or len(text) >= (3 if asked else 7):
        line.mark(start, end, numbers.mark_for(kind, text))
        topics.renew(kind, start)
    elif letters >= 4 and len(pieces) >= 4:
        line.mark(start, end, numbers.mark_for("ID", text))


def _mark_postcodes(line: Line, pieces: list[_Piece], numbers: Numbers) -> bool:
    """Marks a postcode that fills the run, but for a stray word at either end."""
    for first, last in ((0, 0), (1, 0), (0, 1), (1, 1)):
        inner = pieces[first : len(pieces) - last]
        text = "".join(piece.text for piece in inner[: _LONGEST_POSTCODE + 1])
        if _POSTCODE.fullmatch(text):
            line.mark(inner[0].start, inner[-1].end, numbers.mark_for("ZIP", text))
            return True
    return False

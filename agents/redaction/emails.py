"""Email addresses, typed or spoken: "jo dot k at example dot com"."""

from agents.redaction.digits import is_number, read_group
from agents.redaction.lexicon import FILLERS, GRAMMAR, NAMES, words
from agents.redaction.line import Line, Mark, Watch
from agents.redaction.topics import Topics

_AT = words("at arroba")
_ATS = Watch(_AT)
_SIGNS = words("dot period point punto underscore dash hyphen guion bajo plus")
_ENDINGS = words("com net org edu gov io co us uk ca biz info me mx au ai app dev example test")
_PROVIDERS = words("gmail yahoo hotmail outlook aol icloud comcast protonmail proton msn ymail")
_DOMAIN_WORDS = _ENDINGS | _PROVIDERS | {"dot", "mail"}
_TIGHT = (".", "_", "-", "+", "", "%", "'")
# What stands before "at" when the address is a web site's, or before the address itself.
_NOT_MAILBOX = words(
    "email mail address website site online look find visit send use try reach write contact"
    " available apply located correo spelled lowercase word"
)
_BEFORE_MAILBOX = FILLERS | words("'s is to use just yeah yes sure okay so")
_LONGEST_PART = 40


class Emails:
    def __init__(self) -> None:
        self._marks: dict[str, Mark] = {}
        self._mailboxes: set[str] = set()
        self._domain_awaited: tuple[Line, int, Mark] | None = None

    def know(self, value: str) -> None:
        line = Line(value.partition("@")[0])
        mailbox = _spelling(line, 0, line.size)
        self._marks.setdefault(mailbox, Mark("EMAIL"))
        if len(mailbox) > 3 and not (mailbox.isalpha() or mailbox.isdigit()):
            self._mailboxes.add(mailbox)

    def may_be_in(self, line: Line) -> bool:
        spoken = _ATS in line.places and not _DOMAIN_WORDS.isdisjoint(line.said)
        on_file = bool(self._mailboxes) and not self._mailboxes.isdisjoint(line.said)
        return spoken or on_file or "@" in line.text

    def mark(self, line: Line, topics: Topics, upcoming: list[Line]) -> None:
        if "@" in line.text:
            for i in range(1, line.size):
                if "@" in line.gaps[i] and line.is_free(i) and line.is_free(i - 1):
                    self._mark_typed(line, i)
        asked = "EMAIL" in topics.mentioned
        for i in line.find(_AT):
            self._mark_spoken(line, i, asked)
        if asked and not line.spans:
            self._mark_first_half(line, upcoming)
        if self._domain_awaited and self._domain_awaited[0] is line and not line.spans:
            line.mark(0, *self._domain_awaited[1:])
        for i in line.find(self._mailboxes):
            line.mark(i, i + 1, self._marks[line.words[i]])

    def _mark_typed(self, line: Line, at: int) -> None:
        start, end = at - 1, at + 1
        while start and line.gaps[start] in _TIGHT and line.is_free(start - 1):
            start -= 1
        while end < line.size and line.gaps[end] in (".", "-") and line.is_free(end):
            end += 1
        spoken_end = _domain_end(line, at)
        if spoken_end or end > at + 1 or line.gaps[at] == "@":
            if line.words[start - 1] in _SIGNS or len(line.words[start]) == 1:
                start = min(start, _mailbox_start(line, at, asked=False))
            self._mark(line, start, at, max(end, spoken_end or 0))

    def _mark_spoken(self, line: Line, at: int, asked: bool) -> None:
        if end := _domain_end(line, at + 1, asked=asked):
            start = _mailbox_start(line, at, asked)
            if start == at and asked and _is_plain_mailbox(line, at - 1):
                start -= 1
            if start < at or (asked and not line.joined(at)):
                self._mark(line, start, at, end)

    def _mark_first_half(self, line: Line, upcoming: list[Line]) -> None:
        """A mailbox whose "at example dot com" comes in the speaker's next turn."""
        later = next((later for later in upcoming if later.callee == line.callee), None)
        if not later or not line.size:
            return
        at = line.size - (line.words[line.size - 1] in _AT)
        at_comes_later = later.words[0] in _AT
        if (at < line.size or at_comes_later) and (end := _domain_end(later, int(at_comes_later))):
            start = _mailbox_start(line, at, asked=True)
            if start < at:
                self._marks[""] = self._mark(line, start, at, line.size)
                self._domain_awaited = later, end, self._marks[""]

    def _mark(self, line: Line, start: int, at: int, end: int) -> Mark:
        mark = self._marks.setdefault(_spelling(line, start, at), Mark("EMAIL"))
        line.mark(start, end, mark)
        return mark


def _is_plain_mailbox(line: Line, i: int) -> bool:
    """Tells "it's hello at ..." from "find us at ..."."""
    opens = not line.joined(i) or line.words[i - 1] in _BEFORE_MAILBOX
    return opens and line.is_free(i) and line.joined(i + 1)


def _spelling(line: Line, start: int, end: int) -> str:
    """The mailbox's letters and digits, the same whether it was typed, said or spelled."""
    pieces: list[str] = []
    while start < end:
        word = line.words[start]
        group = read_group(line, start) if is_number(word) else None
        pieces += group[0] if group else [] if word in _SIGNS or word in FILLERS else [word]
        start = group[1] if group else start + 1
    return "".join(pieces)


def _may_end(line: Line, i: int) -> bool:
    return len(line.words[i]) > 1 and line.words[i] not in FILLERS and line.is_free(i)


def _domain_end(line: Line, start: int, *, asked: bool = False) -> int | None:
    end = None
    spoken_words = 0
    for i in range(start, min(line.size, start + _LONGEST_PART)):
        word = line.words[i]
        if i > start and "@" in line.gaps[i]:
            break
        spoken_dot = line.words[i - 1] in ("dot", "period", "punto")
        dotted = i > start and (spoken_dot or line.gaps[i] == ".")
        # There are hundreds of endings, and once an email is asked for any word can be one.
        if dotted and (word in _ENDINGS or (asked and spoken_dot and _may_end(line, i))):
            end = i + 1
        elif word in _PROVIDERS or (word == "mail" and line.words[i - 1] in ("g", "hot")):
            end = i + 1 if i <= start + 1 or end else None
        elif word == "m" and line.words[i - 3 : i] == ["dot", "c", "o"]:
            end = i + 1
        elif word not in _SIGNS and word not in FILLERS:
            spoken_words += len(word) > 1
            if (end and not dotted) or word in _AT or spoken_words > 6 or not line.is_free(i):
                break
    return end


def _mailbox_start(line: Line, at: int, asked: bool) -> int:
    """Walks back over names, letters and digits, and over any word that a "dot" ties in."""
    start = at
    plain_words = 0
    for i in range(at - 1, max(-1, at - _LONGEST_PART), -1):
        word = line.words[i]
        tied = line.words[i + 1] in _SIGNS or line.words[i - 1] in _SIGNS
        tied |= i + 1 < at and line.gaps[i + 1] in _TIGHT
        letter = len(word) == 1 and (word not in "ai" or len(line.words[i + 1]) == 1 or asked)
        if not line.is_free(i) or word == "'s" or word in _AT:
            break
        article = asked and word == "the" and start < at and line.words[i - 1] in NAMES
        if article or word in FILLERS or _is_spelling_aid(line, i):
            continue
        if not (tied or letter or word in _SIGNS or is_number(word) or word == "oh"):
            if word in GRAMMAR or word in _NOT_MAILBOX or (start < at and line.pause(i + 1) == "."):
                break
            plain_words += word not in NAMES and line.words[i - 2 : i] != ["as", "in"]
            if plain_words > (3 if asked else 1):
                break
        start = i
    return start


def _is_spelling_aid(line: Line, i: int) -> bool:
    """The middle of "b as in boy", or the start of "the number seven"."""
    around = (line.words[i : i + 2], line.words[i - 1 : i + 1])
    return any(aid in around for aid in (["as", "in"], ["the", "number"], ["the", "letter"]))

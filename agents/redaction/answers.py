"""Removes the answer to "your name?" or "your postcode?" for what it answers, however it looks.

A recogniser turns "B R A D L E Y" into "b r a lady L A why", which no finder knows for a name. So
the reply is cut into pieces of a value and the everyday words between them. A few such words are
more of the value, misheard. A longer run of them is speech, and stays: "why, stop calling me".
"""

from collections.abc import Iterator
from itertools import groupby

from agents.redaction.digits import is_number, ordinal
from agents.redaction.lexicon import (
    EVERYDAY,
    FILLERS,
    MONTHS,
    NAMES,
    PLACES,
    TRADES,
    WEEKDAYS,
    sort_of,
    words,
)
from agents.redaction.line import Line, Mark
from agents.redaction.name_cues import ROLES
from agents.redaction.number_forms import UNITS, has_unit
from agents.redaction.phrases import Before
from agents.redaction.questions import ANY_CODE, Question, read_question
from agents.redaction.spelling import RADIO_ALPHABET

# One of these makes speech of the words around it, since it may decide the call.
_TELLING = words(
    """no not nope nah never don't dont won't can't isn't doesn't didn't stop quit remove delete
    unsubscribe off wrong nobody none nothing interested busy driving later back tomorrow today
    tonight morning afternoon evening next goodbye bye leave enough private refuse rather why who
    what which how speaking calling here died dead deceased passed moved left retired sold gone
    paid bankrupt bankruptcy sue scam spam robot human person english spanish yes yeah yep sure
    okay ok thanks thank please sorry pardon wait hold from with again reception accounts
    ya con por que quien para favor gracias equivocado nunca nadie mas basta llame llamen"""
).union(WEEKDAYS, (word for word in ROLES | TRADES | UNITS if len(word) > 2))
# What a recogniser writes for a letter or a digit.
_SOUNDS_SPELLED = FILLERS | words(
    """a i o y am and are be bee see sea eye hey oh you why he we in is it or as at all tea queue
    double to too for won free ate"""
)
_LEAD_IN = Before(
    "it|that|this|name|code|postcode|birth is|'s; i 'm; would be; es|soy|llamo; yes|yeah|okay|sure"
)
_TOWNS = PLACES - NAMES
_LONGEST_LEAD_IN = 6
_SPEECH_WORDS = 3
# A value that is spoken in one breath with other words needs this many pieces to be sure of it.
_SURE_PIECES = 3
# A longer turn is talk, in which the other finders look for values by their form.
_LONGEST_ANSWER = 60


class Answers:
    """Follows the agent's questions through one call. It runs after every other finder."""

    def __init__(self) -> None:
        self._question: Question | None = None
        # A repeated question gets the same value again, and so the same placeholder.
        self._marks: dict[str, Mark] = {}

    def mark(self, line: Line) -> None:
        if not line.callee:
            self._question = read_question(line, self._question)
        elif self._question and line.size <= _LONGEST_ANSWER and not line.language:
            for start, end in list(_Reply(line, self._question).values()):
                self._mark_whole(line, start, end, self._question)

    def _mark_whole(self, line: Line, start: int, end: int, question: Question) -> None:
        inside = sorted((s for s in line.spans if start <= s[0] < end), key=lambda span: span[0])
        kind = question.kinds[0]
        mark = inside[0][2] if inside else self._marks.get(kind) or Mark(kind)
        self._marks[mark.kind] = mark
        if any(map(line.is_free, range(start, end))):
            line.spans = [span for span in line.spans if span not in inside]
            line.mark(start, end, mark)


class _Reply:
    def __init__(self, line: Line, question: Question) -> None:
        self._line = line
        self._question = question
        # Where the answer starts, after any "yeah, my name is".
        led = (i for i in range(1, min(line.size, _LONGEST_LEAD_IN + 1)) if _LEAD_IN(line, i))
        self._first = max(led, default=0)
        self._asked = {f"[{kind.lower()}]" for kind in question.kinds}
        if "NAME" in question.kinds:
            self._asked.add("[contact]")
        if question is ANY_CODE:
            self._asked.add("[zip]")
        # A name said whole is the one answer that has no letters or digits in it.
        self._whole_name = question.kinds == ("NAME",) and not question.spelled

    def values(self) -> Iterator[tuple[int, int]]:
        """Where each value starts and ends."""
        line = self._line
        in_value = [self._is_piece(i) for i in range(line.size)]
        pieces = in_value.copy()
        for is_piece, start, end in _runs(pieces):
            start = max(start, self._first)
            if not is_piece and start < end and self._is_misheard(start, end):
                in_value[start:end] = [True] * (end - start)
        for is_value, start, end in _runs(in_value):
            if is_value and self._is_sure(start, end, sum(pieces[start:end])):
                yield start, end

    def _is_piece(self, i: int) -> bool:
        word = self._line.words[i]
        if not self._line.is_free(i):
            return word in self._asked
        if word in _TELLING or word in _SOUNDS_SPELLED or word in _TOWNS or word[0] == "'":
            return False
        if is_number(word) or not word.replace("'", "").isalpha():
            return not self._whole_name
        if "DOB" in self._question.kinds and (word in MONTHS or ordinal(word)):
            return True
        lettered = len(word) == 1 or (len(word) == 2 and word not in EVERYDAY)
        return lettered or word in RADIO_ALPHABET or sort_of(word) != "word"

    def _is_misheard(self, start: int, end: int) -> bool:
        """Whether these everyday words, which have a piece of the value beside them, are more."""
        line = self._line
        said = line.words[start:end]
        leads, trails = start == self._first, end == line.size
        if (leads and trails) or not all(map(line.is_free, range(start, end))):
            return False
        if not all(line.joined(i) for i in range(start + leads, end + 1 - trails)):
            # Commas part the letters of a spelling, but also a value from a remark.
            return not (leads or trails or self._whole_name) and _SOUNDS_SPELLED.issuperset(said)
        if self._whole_name:
            return self._is_half_of_name(start, end)
        unlike_letters = [word for word in said if word not in _SOUNDS_SPELLED]
        if not _TELLING.isdisjoint(unlike_letters) or (leads and FILLERS.issuperset(said)):
            return False
        return len(said) < _SPEECH_WORDS or len(unlike_letters) < 2

    def _is_half_of_name(self, start: int, end: int) -> bool:
        """For "Edward leaves": one word beside a name of one word, and nothing more."""
        line = self._line
        word = line.words[start]
        if end - start > 1 or word in _TELLING or word in FILLERS or word[0] == "'":
            return False
        return start <= self._first + 1 or not line.joined(start - 1)

    def _is_sure(self, start: int, end: int, pieces: int) -> bool:
        line = self._line
        if not self._asked.isdisjoint(line.words[start:end]):
            return True
        letters = sum(len(word) == 1 and word.isalpha() for word in line.said[start:end])
        if self._question is ANY_CODE and (letters < 2 or pieces < _SURE_PIECES):
            return False
        timed = line.words[end - 2 : end] in (["a", "m"], ["p", "m"]) and end - start <= 5
        if has_unit(line, end) or (timed and any(map(is_number, line.words[start:end]))):
            return False
        opens = start == self._first or not line.joined(start) or line.words[start - 1] in FILLERS
        # Unknown words in the middle of speech are more likely slips of the recogniser.
        dictated = letters + sum(map(is_number, line.said[start:end])) >= _SURE_PIECES
        return dictated or (opens and not line.joined(end))


def _runs(flags: list[bool]) -> Iterator[tuple[bool, int, int]]:
    start = 0
    for flag, run in groupby(flags):
        end = start + len(list(run))
        yield flag, start, end
        start = end

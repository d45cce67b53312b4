"""Dates of birth and a card's expiry date. Every other date stays, since selling needs it."""

from dataclasses import dataclass

from agents.redaction.digits import Run, is_number, ordinal, read_group
from agents.redaction.lexicon import FILLERS, GRAMMAR, MONTHS, words
from agents.redaction.line import Line, Mark, Watch
from agents.redaction.number_forms import has_unit
from agents.redaction.numbers import Numbers
from agents.redaction.topics import Topics

_MONTHS = Watch(MONTHS.keys())
_LINKS = FILLERS | words("of the in de del mil slash dash")
# Nobody who takes a sales call was born later, and no appointment falls earlier.
_BIRTH_YEARS = range(1900, 2010)
_MOST_PARTS = 10


@dataclass(slots=True)
class _Date:
    start: int
    end: int
    month: int | None
    numbers: list[str]

    @property
    def birth_year(self) -> bool:
        """Whether this is a whole date, in a year when an adult could have been born."""
        numbers = self.numbers
        if len(numbers) < (2 if self.month else 3):
            return False
        years = [numbers[0], numbers[-1]]
        if len(numbers) > (2 if self.month else 3):
            years += ["".join(numbers[-2:]), "".join(numbers[-3:])]
        if self.month and len(numbers[-1]) == 2 and numbers[-1] >= "60":
            return True
        return any(len(year) == 4 and int(year) in _BIRTH_YEARS for year in years)

    @property
    def days(self) -> set[tuple[int, int]]:
        """The month and day, in every order that the words allow."""
        small = [int(number) for number in self.numbers if len(number) <= 2 and int(number)]
        if self.month:
            return {(self.month, day) for day in small[:1]}
        orders = {(small[0], small[1]), (small[1], small[0])} if len(small) > 1 else set()
        return {(month, day) for month, day in orders if month <= 12 and day <= 31}


class BirthDates:
    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        self._days: dict[tuple[int, int], Mark] = {}
        self._known_days: dict[tuple[int, int], Mark] = {}
        self._latest: Mark | None = None

    @property
    def known(self) -> bool:
        return bool(self._known_days)

    def know(self, value: str) -> None:
        line = Line(value.replace("T", " at ") if value[:4].isdigit() else value)
        if date := _read_date(line, 0):
            self._known_days |= dict.fromkeys(date.days, self._mark_for(date))
        if value.isascii() and value.isdigit():
            self._numbers.know("DOB", value)

    def mark(self, line: Line, topics: Topics, runs: list[Run]) -> None:
        if "DOB" not in topics.mentioned and not self._may_hold_date(line, topics, runs):
            return
        end = 0
        for i, word in enumerate(line.words):
            if i < end:
                continue
            opens = word in MONTHS or is_number(word) or word == "oh" or ordinal(word)
            if opens and (date := _read_date(line, i)):
                end = date.end
                if mark := self._identify(line, topics, date):
                    article = line.words[date.start - 1] == "the" and line.joined(date.start)
                    line.mark(date.start - article, date.end, mark)
                    topics.renew(mark.kind, date.start)
                elif len(date.numbers) > 3:  # a card's digits may run into the month of its expiry
                    end = next((j for j in range(i + 1, end) if line.words[j] in MONTHS), end)

    def _may_hold_date(self, line: Line, topics: Topics, runs: list[Run]) -> bool:
        if _MONTHS not in line.places:
            return any(len(run.groups) > 2 and len(run.digits) <= 8 for run in runs)
        years = (len(run.digits) >= 4 or run.digits[-2:-1] >= "6" for run in runs)
        return self.known or "CARD" in topics.mentioned or any(years)

    def _identify(self, line: Line, topics: Topics, date: _Date) -> Mark | None:
        about = topics.at(date.start)
        size = len("".join(date.numbers))
        if size > 8 or (has_unit(line, date.end) and not date.month):
            return None
        alone = date.end - date.start >= line.size - 1
        if topics.is_asked("DOB", date.start) or ("DOB" in about and alone):
            zip_code = size == 5 and "ZIP" in about
            last_four = size == 4 and ("SSN" in about or "ID" in about) and not date.month
            dated = size >= 3 or (date.month and size) or line.words[date.start - 1] == "in"
            if (dated or alone) and not (zip_code or last_four) and (size or date.month):
                return self._mark_for(date)
        if (
            topics.is_asked("CARD", date.start)
            and date.month
            and size in (2, 4, 7, 8)
            and not ordinal(line.words[date.end - 1])
        ):
            return self._numbers.card()
        written = date.month or line.gaps[date.start + 1] in ("/", "-", ".")
        if written and date.birth_year and "SALES" not in about:
            return self._mark_for(date)
        if (written or len(date.numbers) >= 3) and "SALES" not in about:
            # A birthday heard in the call may also be the day of an appointment.
            bare = not line.joined(date.start) or line.words[date.start - 1] in GRAMMAR
            days = self._days if "DOB" in about and topics.age < 2 and bare else self._known_days
            return next((days[day] for day in date.days if day in days), None)
        return None

    def _mark_for(self, date: _Date) -> Mark:
        days = date.days
        mark = next((self._days[day] for day in days if day in self._days), None)
        # A year or a month said alone is a piece of the date being given.
        self._latest = mark or (self._latest if not days else None) or Mark("DOB")
        self._days.update(dict.fromkeys(days, self._latest))
        return self._latest


def _read_date(line: Line, start: int) -> _Date | None:
    date = _Date(start, start, None, [])
    i = start
    while len(date.numbers) < _MOST_PARTS or is_number(line.words[i]):
        word = line.words[i]
        if word in MONTHS and date.month is None:
            date.month, i = MONTHS[word], i + 1
        elif day := ordinal(word):
            tens = (
                int(date.numbers.pop())
                if line.words[i - 1] in ("twenty", "thirty") and i > start
                else 0
            )
            date.numbers.append(str(tens + day))
            i += 1
        elif (is_number(word) or word in ("oh", "o")) and (group := read_group(line, i)):
            if word in ("oh", "o") and not is_number(line.words[i + 1]):
                break
            date.numbers += group[0]
            i = group[1]
        else:
            break
        date.end = i
        while line.words[i] in _LINKS and i < date.end + 3:
            i += 1
        if "?" in line.gaps[i] or (date.birth_year and line.pause(i) and date.month):
            break
    return date if date.end > start else None

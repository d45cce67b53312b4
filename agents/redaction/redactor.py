"""Runs the finders over a call's lines, and writes the placeholders."""

from collections import Counter
from operator import add, itemgetter

from agents.redaction.addresses import Addresses
from agents.redaction.answers import Answers
from agents.redaction.business import Business
from agents.redaction.dates import BirthDates
from agents.redaction.digits import Run, read_runs
from agents.redaction.emails import Emails
from agents.redaction.known import Known
from agents.redaction.languages import language_of
from agents.redaction.line import (
    BUSINESS,
    CONTACT,
    PLACEHOLDER,
    PLACEHOLDER_KINDS,
    Kind,
    Line,
    Mark,
)
from agents.redaction.names import mark_names
from agents.redaction.numbers import Numbers
from agents.redaction.people import People
from agents.redaction.spelling import mark_spelled
from agents.redaction.topics import Topics

_VALUES = {
    f"[{kind.lower()}]": kind
    for kind in PLACEHOLDER_KINDS
    if kind not in ("CONTACT", "BUSINESS", "NAME", "EMAIL")
}


def _heed_placeholders(line: Line, topics: Topics) -> None:
    """A quoted "[DOB_1]" answers the question before it, as the date did."""
    for i in line.find(_VALUES.keys()):
        topics.renew(_VALUES[line.words[i]], i)


class Redactor:
    """Redacts one call. What it learns from the turns carries over to the summary."""

    def __init__(self, known: Known) -> None:
        self._people = People(known.contact)
        self._business = Business(known.business, self._people) if known.business else None
        self._numbers = Numbers()
        self._birth_dates = BirthDates(self._numbers)
        self._addresses = Addresses(self._numbers)
        self._emails = Emails()
        self._placeholders = {CONTACT: "[CONTACT]", BUSINESS: "[BUSINESS]"}
        self._issued: Counter[str] = Counter()
        for name in known.others:
            self._people.know(name)
        for kind, value in known.values:
            self._know(kind, value)

    def _know(self, kind: Kind, value: str) -> None:
        if kind == "EMAIL":
            self._emails.know(value)
        elif kind == "DOB":
            self._birth_dates.know(value)
        elif kind == "ADDRESS":
            self._addresses.know(value)
        elif len(code := "".join(filter(str.isalnum, value.lower()))) >= 4:
            self._numbers.know(kind, code)

    def redact(self, lines: list[Line]) -> list[str]:
        greeting = next((line for line in lines if line.callee), None)
        if self._business:
            self._business.look_over(lines)
        read: list[tuple[Line, Topics, int]] = []
        topics = None
        for n, line in enumerate(lines):
            if line.odd:
                line.language = language_of(line)
            runs = read_runs(line)
            topics = Topics(line, topics, runs)
            if "[" in line.text:
                _heed_placeholders(line, topics)
            self._mark_values(line, topics, runs, lines[n + 1 : n + 3], greeting=line is greeting)
            mark_names(line, topics, self._people)
            read.append((line, topics, len(self._people.heard)))
        # A word shown to be a name late in the call was a name earlier too.
        heard = self._people.heard
        for line, topics, heard_by_then in read:
            if heard_by_then < len(heard) and not heard.isdisjoint(line.words):
                mark_names(line, topics, self._people)
        answers = Answers()
        for line in lines:
            answers.mark(line)
            if "[" in line.text:
                self._reserve_numbers(line)
        return [self._write(line) if line.spans else line.text for line in lines]

    def _mark_values(
        self, line: Line, topics: Topics, runs: list[Run], upcoming: list[Line], *, greeting: bool
    ) -> None:
        """The most distinctive forms go first: an email holds names, and an address numbers."""
        cued = topics.mentioned
        if "EMAIL" in cued or self._emails.may_be_in(line):
            self._emails.mark(line, topics, upcoming)
        if runs or "DOB" in cued or self._birth_dates.known:
            self._birth_dates.mark(line, topics, runs)
        if runs or line.places:
            self._addresses.mark(line, topics, runs)
        if self._business:
            self._business.mark(line, greeting=greeting)
        if line.places:
            self._addresses.mark_streets(line, topics)
        mark_spelled(line, topics, self._numbers, self._people)
        if runs:
            self._numbers.mark_runs(line, topics, runs, upcoming)
        if line.may_mix:
            self._numbers.mark_run_together(line)

    def _reserve_numbers(self, line: Line) -> None:
        """A note may quote "[NAME_1]", and a new name in it must not become the same person."""
        for kind, number in PLACEHOLDER.findall(line.text):
            self._issued[kind] = max(self._issued[kind], int(number or 0))

    def _write(self, line: Line) -> str:
        for start, end, mark in sorted(line.spans, key=itemgetter(0)):
            line.raw[start:end] = [self._placeholder(mark)] + [""] * (end - start - 1)
            line.gaps[start + 1 : end] = [""] * (end - start - 1)
        return "".join(map(add, line.gaps[: line.size + 1], line.raw))

    def _placeholder(self, mark: Mark) -> str:
        if mark not in self._placeholders:
            self._issued[mark.kind] += 1
            self._placeholders[mark] = f"[{mark.kind}_{self._issued[mark.kind]}]"
        return self._placeholders[mark]

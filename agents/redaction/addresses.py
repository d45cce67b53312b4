"""Street addresses: a house number, a street, and the flat, town and state that trail it."""

import re

from agents.redaction.digits import Run, is_number, ordinal, read_run, read_runs
from agents.redaction.lexicon import (
    FILLERS,
    GRAMMAR,
    MONTHS,
    PLACES,
    REGIONS,
    TRADES,
    sort_of,
    words,
)
from agents.redaction.line import Line, Mark, Watch
from agents.redaction.number_forms import has_unit
from agents.redaction.numbers import Numbers
from agents.redaction.topics import Topics

_STREETS = words(
    "street st avenue ave av road rd boulevard blvd lane ln parkway pkwy highway hwy terrace"
    " crescent expressway freeway turnpike broadway cir ct pl mews straat strasse"
)
# These end a street's name too, but more often mean something else: "a ten minute drive".
_MAYBE_STREETS = words(
    "drive dr way court place circle square plaza loop trail park row walk close gardens grove"
    " hill alley pike path run ridge crossing center centre point heights commons cove bend pass"
    " green quay wharf mall route landing view common parade marg"
)
STREET_TYPES = _STREETS | _MAYBE_STREETS
_FOREIGN_TYPES = words("calle avenida camino carretera paseo rue")
_LEADING_TYPES = _FOREIGN_TYPES | words("highway route pier rr")
_DIRECTIONS = words(
    "north south east west northeast northwest southeast southwest n s e w ne nw se sw"
)
_PARTICLES = words("de del la las los el")
_FLATS = words("apartment apt suite ste flat apartamento departamento")
_PARTS = _FLATS | words("unit floor building bldg room lot number no space")
_NAMED_PARTS = _PARTS - {"no"}
_OPENERS = Watch(_FLATS | _LEADING_TYPES | {"box", "unit"})
_TYPES = Watch(STREET_TYPES)
_LOCATIVES = words("at to on is 's of in be")
_NOT_A_TOWN = words("zip postal postcode post phone code area number cell email box")
_AFTER_STREET = _NOT_A_TOWN | _PARTS
_STATE_CODES = words(
    "AL AK AZ AR CA CO CT DC DE FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ"
    " NM NY NC ND OH OR PA RI SC SD TN TX UT VT VA WA WV WI WY AB BC MB NB NS ON QC SK"
)
_SMALL_FIRST_WORDS = words("the well great")
_NEVER_FIRST = (GRAMMAR | {""}) - _PARTICLES - _SMALL_FIRST_WORDS - words("a i o y")
_HOUSES = words("cottage house farm lodge barn manor hall boathouse rectory mill court tower")
_ABBREVIABLE = STREET_TYPES | _DIRECTIONS
_PLACE_OPENERS = frozenset(place.split()[0] for place in PLACES)
_DOOR = re.compile(r"[A-D]|[A-Za-z][0-9]{2,4}")
_LONGEST_NAME = 6


class Addresses:
    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        # By house number and the first word of the street; by that word alone for a read-back.
        self._houses: dict[tuple[str, str], Mark] = {}
        self._streets: dict[str, Mark] = {}
        self._latest: Mark | None = None

    def know(self, value: str) -> None:
        line = Line(value)
        house = next(iter(read_runs(line)), None)
        start = house.end if house and house.start == 0 else 0
        if street := _street_word(line, start):
            self._mark_for(house.digits if house else "", street)

    def mark(self, line: Line, topics: Topics, runs: list[Run]) -> None:
        for run in runs:
            if run.end < line.size and line.is_free(run.start) and line.is_free(run.end - 1):
                self._mark_numbered(line, topics, run)
        for i in line.places.get(_OPENERS, ()):
            if line.is_free(i):
                self._mark_led_by_type(line, topics, i)

    def mark_streets(self, line: Line, topics: Topics) -> None:
        """Streets with no house number. Call it once "Elm Street Cleaners" has been marked."""
        for i in line.places.get(_TYPES, ()):
            if line.is_free(i):
                self._mark_unnumbered(line, topics, i)

    def _mark_numbered(self, line: Line, topics: Topics, run: Run) -> None:
        start, first = run.start, line.past_fillers(run.end)
        if line.words[first] == "via" and _follows_via(line, first + 1):
            first += 1
        if line.words[first] in _NEVER_FIRST or (first == run.end and line.pause(first) == "."):
            return
        if has_unit(line, run.end):
            return
        if line.words[start - 1] in _FLATS or line.words[start - 1] in ("unit", "lot"):
            start -= 1
        if len(run.digits) > 9:  # a phone number, perhaps with the house number on its heels
            if not run.typed or len(run.groups) < 4:
                return
            start = run.end - 1
        if line.words[first] == "a" and run.digits != "1":
            named = not _STREETS.isdisjoint(line.words[first + 2 : first + 4])
            first += named or line.words[run.start - 1] == "at"  # "at twenty nine a"
        street = _street_word(line, first)
        if street in ("way", "lane") and len(run.digits) == 1:
            return
        asked = topics.is_asked("ADDRESS", start) or (run.digits, street) in self._houses
        end = _typed_street_end(line, run, first, asked) if _TYPES in line.places else None
        end = end or _bare_street_end(line, run, first, asked)
        if end:
            mark = self._mark_for(run.digits, street)
            self._numbers.heard_house(run.digits, mark)
            self._mark(line, topics, start, end, mark)

    def _mark_led_by_type(self, line: Line, topics: Topics, i: int) -> None:
        """ "P.O. Box 12", "apartment 4B", "calle Morelos 214"."""
        word, start = line.words[i], i
        asked = "ADDRESS" in topics.at(i)
        end = _past_label(line, i + 1)
        if word == "box":
            lead = {"po": 1, "o": 2, "office": 2}.get(line.words[i - 1], 0)
            start = i - lead if i >= lead and line.is_free(i - lead) else i
            asked |= lead > 0 or line.words[i - 1] == "[address]"
        elif word in _FOREIGN_TYPES:
            name_end = i + 1
            while name_end < i + _LONGEST_NAME and _may_name_street(line, name_end):
                name_end += 1
            end = _past_label(line, name_end) or (name_end if asked and name_end > i + 1 else 0)
            asked = True
        elif line.words[i - 1] == "rural" and word == "route":
            start, asked = i - 1, True
        if end and (asked or word == "rr" or word in _FLATS - {"flat"}) and not has_unit(line, end):
            mark = (
                self._latest
                if (word in _PARTS or line.words[i - 1] == "[address]") and self._latest
                else Mark("ADDRESS")
            )
            self._mark(line, topics, start, end, mark)

    def _mark_unnumbered(self, line: Line, topics: Topics, i: int) -> None:
        """A street given apart from its number, or read back without it."""
        start = i
        while start > i - 3 and line.joined(start) and _may_name_street(line, start - 1):
            uncapitalised = line.is_capitalised(i) and not line.is_title_case(start - 1)
            word = line.words[start - 1]
            if word in ("address", "located", "live", "lives") or (
                uncapitalised and word.isalpha()
            ):
                break
            start -= 1
        if start == i:
            return
        street = _street_word(line, start)
        plainly = line.words[i] in _STREETS or line.is_capitalised(i)
        named = line.is_capitalised(i) or line.words[start - 1] in ("on", "at", "off")
        named &= (
            line.words[i] in _STREETS and line.words[i] != "st" and line.words[i + 1] not in TRADES
        )
        if street in self._streets or named or (plainly and "ADDRESS" in topics.at(i)):
            mark = self._streets.setdefault(street, self._numbers.house() or Mark("ADDRESS"))
            self._mark(line, topics, start, i + 1, mark)

    def _mark(self, line: Line, topics: Topics, start: int, end: int, mark: Mark) -> None:
        line.mark(_house_name_start(line, start), _past_town(line, _past_flat(line, end)), mark)
        topics.renew("ADDRESS", start)
        self._latest = mark

    def _mark_for(self, house: str, street: str) -> Mark:
        mark = self._houses.setdefault((house, street), Mark("ADDRESS"))
        self._streets[street] = mark
        return mark


def _follows_via(line: Line, i: int) -> bool:
    """Tells "77 Via Del Mar" from "send 500 via wire"."""
    named = sort_of(line.words[i]) in ("name", "unknown")
    return named or line.words[i] in _PARTICLES or line.is_capitalised(i - 1)


def _house_name_start(line: Line, start: int) -> int:
    """Takes in the "Rose Cottage" of "Rose Cottage, 3 Mill Row"."""
    if line.words[start - 1] not in _HOUSES or not line.is_capitalised(start - 1):
        return start
    first = start - 1
    while first > start - 4 and line.joined(first) and line.is_title_case(first - 1):
        if not line.is_free(first - 1):
            break
        first -= 1
    return first


def _street_word(line: Line, i: int) -> str:
    return line.words[i + (line.words[i] in _DIRECTIONS and line.words[i + 1] not in STREET_TYPES)]


def _may_name_street(line: Line, i: int) -> bool:
    word = line.words[i]
    if word in GRAMMAR:
        lettered = len(word) == 1 and line.words[i + 1] in ("street", "st")
        return (
            word in _PARTICLES
            or (lettered and line.raw[i].isupper())
            or (line.is_capitalised(i) and word not in MONTHS)
        )
    return line.is_free(i) and not is_number(word)


def _typed_street_end(line: Line, run: Run, first: int, asked: bool) -> int | None:
    """The end of "... Maple Street", where the street's type is said."""
    end = None
    for i in range(first, first + _LONGEST_NAME + 1):
        word = line.words[i]
        hesitant = word in FILLERS or line.words[i - 1] in FILLERS
        abbreviated = len(line.words[i - 1]) == 1 or line.words[i - 1] in ("jr", "mt")
        if i > first and not (line.joined(i) or hesitant or (abbreviated and not end)):
            break
        if word in _STREETS and (i > first or word in ("broadway", "highway")):
            end = i + 1
            if line.words[end] not in _STREETS and (word != "st" or i > first + 1):
                break
        elif word == "route" and is_number(line.words[i + 1]):
            end = i + 1
            break
        elif word in _MAYBE_STREETS and i > first and _is_surely_street(line, run, i, asked):
            end = i + 1
        elif i == first and asked and word in _SMALL_FIRST_WORDS:
            continue
        elif not (_may_name_street(line, i) or hesitant or word == "'s" or _is_nth(line, i)):
            break
    if end and line.words[end - 1] in ("highway", "hwy", "route", "road"):
        return _past_label(line, end) or end
    return end


def _is_nth(line: Line, i: int) -> bool:
    return is_number(line.words[i]) and ordinal(line.words[i + 1]) is not None


def _is_surely_street(line: Line, run: Run, i: int, asked: bool) -> bool:
    if asked or (line.is_capitalised(i) and line.is_capitalised(i - 1)):
        return True
    placed = line.words[run.start - 1] in _LOCATIVES or not line.joined(run.start)
    named = sort_of(line.words[i - 1]) != "word"
    return len(run.digits) >= 3 or (run.digits != "1" and (placed or named)) or (placed and named)


def _bare_street_end(line: Line, run: Run, first: int, asked: bool) -> int | None:
    """The end of "3900 Geary" or "twelve north main", where no type is said."""
    word, before = line.words[first], line.words[run.start - 1]
    if word in MONTHS or word in _NOT_A_TOWN or not _may_name_street(line, first):
        return None
    if (not line.joined(first) and first == run.end) or len(run.digits) > 6:
        return None
    placed = before in _LOCATIVES or not line.joined(run.start)
    named = line.is_capitalised(first) or sort_of(word) in ("name", "unknown")
    named |= word == "main" and not line.joined(first + 1)
    directed = word in _DIRECTIONS and len(word) > 2 and _may_name_street(line, first + 1)
    if asked:
        announced = before in ("is", "'s", "be") and word not in ("second", "sec", "moment")
        plural = word.endswith("s") and not named  # "500 pillowcases"
        likely = named or len(run.digits) >= 3 or announced or (placed and run.digits != "1")
        likely &= not plural
    else:
        timed = len(run.groups) == 2 and run.groups[1] in ("15", "30", "45")
        likely = (
            directed
            or line.words[first - 1] == "via"
            or not _FOREIGN_TYPES.isdisjoint(line.words[first : first + 2])
            or (placed and named and (len(run.digits) >= 3 or word == "the") and not timed)
        )
    if not likely or line.words[run.start - 1] in ("zip", "code"):
        return None
    end = first + 1
    cased = line.is_capitalised(first)
    while end < first + (_LONGEST_NAME if cased else 2 + (word in _PARTICLES)) and line.joined(end):
        fits = line.is_capitalised(end) if cased else line.words[end] not in _AFTER_STREET
        if not (_may_name_street(line, end) and (fits or line.words[end] in _PARTICLES)):
            break
        end += 1
    return end


def _past_label(line: Line, i: int) -> int | None:
    """The end of "4B", "number two oh one" or "C", if one starts at word i."""
    i = line.past_fillers(i + (line.words[i] in ("number", "numero", "no")))
    word = line.words[i]
    if i >= line.size or "," in line.gaps[i]:
        return None
    lettered = len(word) == 1 and word.isalpha() and (word not in "ai" or line.raw[i] == "A")
    if run := read_run(line, i + lettered) if is_number(line.words[i + lettered]) else None:
        # A typed label is one group; the next is the ZIP code.
        end = run.ends[0] if run.typed or len(run.digits) > 5 else run.end
        letter = line.words[end]
        lone = letter not in ("a", "i") or not line.joined(end + 1)
        return end + (len(letter) == 1 and letter.isalpha() and line.joined(end) and lone)
    mixed = len(word) <= 5 and word.isalnum() and not word.isalpha() and not word.isdigit()
    return i + 1 if lettered or mixed else None


def _past_flat(line: Line, end: int) -> int:
    word = line.words[end]
    if line.joined(end) and (word in _DIRECTIONS or _DOOR.fullmatch(line.raw[end])):
        end += 1
    for _ in range(3):
        i = line.past_fillers(end)
        if "#" in line.gaps[end] and line.is_free(end):
            end += 1
        elif line.words[i] in _NAMED_PARTS and (label := _past_label(line, i + 1)):
            if label - i > 6:  # "number four one five ..." is a phone
                break
            end = label
        elif line.words[i + 1] == "floor" and ordinal(line.words[i]):
            end = i + 2
        else:
            break
    return end


def _region_size(line: Line, i: int, among: frozenset[str] = REGIONS) -> int:
    if line.raw[i] in _STATE_CODES and not line.all_upper:
        return 1
    if line.words[i] not in _PLACE_OPENERS:
        return 0
    return next((n for n in (3, 2, 1) if " ".join(line.words[i : i + n]) in among), 0)


def _past_town(line: Line, end: int) -> int:
    """Takes in ", Van Nuys, California", and leaves a closing ZIP code for its own placeholder."""
    for _ in range(4):
        if line.pause(end) == "." and line.words[end - 1] not in _ABBREVIABLE:
            break
        start = end + (line.words[end] == "in" or (line.words[end].isdigit() and end < line.size))
        start = line.past_fillers(start)
        if size := _region_size(line, start, PLACES if start == end else REGIONS):
            end = start + size
            continue
        if line.words[end].isdigit():
            break
        i = start
        while i < start + 4 and _may_name_street(line, i) and line.words[i] not in _NOT_A_TOWN:
            i += 1
            if _region_size(line, i) or not line.joined(i):
                break
        code = read_run(line, i) if is_number(line.words[i]) else None
        listed = line.pause(end) == "," and start == end and _is_town_name(line, start, i)
        if i == start or not (listed or _region_size(line, i) or (code and len(code.digits) == 5)):
            break
        end = i
    return end


def _is_town_name(line: Line, start: int, end: int) -> bool:
    return all(line.is_capitalised(i) and line.words[i] not in GRAMMAR for i in range(start, end))

"""Finds names by what a word is and where it stands, in text with or without capitals."""

import re
from collections.abc import Iterable

from agents.redaction.digits import is_number
from agents.redaction.languages import is_foreign_name
from agents.redaction.lexicon import (
    EVERYDAY,
    FOREIGN,
    GIVEN,
    GRAMMAR,
    MONTHS,
    NAMES,
    OFTEN_WORDS,
    PLACES,
    PLAIN,
    SURNAMES,
    TITLES,
    TRADES,
    Sort,
    is_slip,
    sort_of,
    words,
)
from agents.redaction.line import Line, Watch
from agents.redaction.name_cues import (
    FIRM_CUE,
    FIRM_LEAD_WORDS,
    LEAD_WORDS,
    PEOPLE,
    ROLES,
    STRONG_CUE,
    acts_as_person,
    can_follow_name,
    cue_at,
    expects_person,
    introduces_self,
    is_hailed,
    is_human_verb,
    is_introduced_as_thing,
    is_inverted,
    is_paired_with_name,
    is_place_or_firm,
    is_surely_name,
    stands_in_request,
)
from agents.redaction.people import PARTICLES, SUFFIXES, People
from agents.redaction.topics import Topics
from agents.redaction.word_names import (
    DETERMINERS,
    GREETINGS,
    OBJECTS,
    RARELY_SURNAMES,
    SUBJECTS,
    is_either_used_as_name,
)

# Names only where nobody but a person can stand, as in "ask for junior".
_PET_NAMES = words("buddy junior skip honey major promise happy sunshine doc")
_NEVER = (GRAMMAR | TITLES | SUFFIXES | ROLES | {"chatgpt"}) - NAMES - _PET_NAMES
_DEPARTMENTS = words("reception accounts billing dispatch maintenance support management")
_INTRODUCERS = Watch(words("name surname mr mrs ms mister dr llamo nombre apellido"))
_GREETINGS = Watch(GREETINGS)
_PETS = Watch(_PET_NAMES)
_SPANISH_GRAMMAR = words(
    """de el la que por favor es esta esto este mi mis su sus un una los las para ya usted del te
    se con eso muy mas pero porque aqui nunca ningun ninguna cuanto quiero"""
)
_OF_A_FAMILY = words("family residence household wedding party account file order")
_AFTER_ORDER = OBJECTS - {"you"} | words("calling ringing phoning bothering number")
_BEFORE_ANSWER = words("'s is be sure yeah yes uh um oh probably just for")
_AM_OR_IS = words("is 's 'm")
# An everyday word with no capital can start a name only after one of these.
_FRAMES = TITLES | FIRM_LEAD_WORDS | _AM_OR_IS
_COMPARATIVES = words("later earlier sooner quicker faster longer closer easier cheaper")
_PLURAL = re.compile(r"[^aiou]s$")
_BEFORE_SURNAME = GIVEN | PARTICLES
_MOST_WORDS = 5


def mark_names(line: Line, topics: Topics, people: People) -> None:
    for i in _candidates(line, topics, people):
        if line.is_free(i) and _starts_name(line, i, topics, people):
            end = _name_end(line, i, people)
            start = people.given_name_start(line, i)
            title = line.words[start - 1] if line.joined(start) else ""
            mark = people.identify(line.words[start:end], title)
            # "Dr." adds to a stranger's full name; before a surname it says who is asked for.
            titled = title == "dr" and end - start > 1 and mark.kind == "NAME"
            line.mark(start - titled, end, mark)


def _candidates(line: Line, topics: Topics, people: People) -> Iterable[int]:
    """The few words worth a closer look. Most turns have none, and this is their whole cost."""
    said, raw, odd, heard = line.words, line.raw, line.odd, people.heard
    # A dull word counts only once it has been someone's name.
    places: Iterable[int] = line.notable
    if _PETS in line.places or (heard and not heard.isdisjoint(line.said)):
        odd = odd.union(heard.intersection(line.said), _PET_NAMES.intersection(line.said))
        places = range(line.size)
    greets = _GREETINGS in line.places and "from" in line.said
    if greets or "NAME" in topics.asked or _INTRODUCERS in line.places:
        # Lazy, since a name early in the line adds to `heard`.
        return (
            i
            for i, word in enumerate(line.said)
            if word in odd
            or (word not in _NEVER and (word != raw[i] or word in heard or said[i - 1] in _FRAMES))
        )
    return [
        i
        for i in places
        if (word := said[i]) in odd
        or (
            word != raw[i]
            and word not in _NEVER
            and (said[i - 1] in LEAD_WORDS or said[i + 1] in odd)
        )
    ]


def _starts_name(line: Line, i: int, topics: Topics, people: People) -> bool:
    word = line.words[i]
    sort = sort_of(word)
    contact = (sort != "word" or word in people.heard) and people.is_contact_word(word)
    if line.language:
        return is_foreign_name(line, i, contact or word in people.heard)
    if stands_in_request(line, i):
        return False
    if contact and people.surname_end(line, i + 1):
        # "de la Cruz" is the contact, and "de la casa" is not.
        return not PARTICLES.issuperset(line.words[i : _name_end(line, i, people)])
    if len(word) == 1 and word.isalpha():  # "mrs e j thistlewood"
        surname = i + 1 + (len(line.words[i + 1]) == 1)
        return line.words[i - 1] in TITLES and sort_of(line.words[surname]) != "word"
    if word in GRAMMAR:
        return (contact or word in NAMES) and line.words[i - 1] in TITLES and line.is_capitalised(i)
    if not word[0].isalpha() or word in _NEVER:
        return False
    if word == "don" and line.words[i + 1] == "t":  # "don t", with the apostrophe lost
        return False
    if word in TITLES and _is_title_of(line, i + 1):
        return False
    known = contact or word in people.heard
    answer = i <= 4 and topics.at(i)[:1] == ("NAME",) and _is_whole_answer(line, i)
    answer &= topics.age <= 1 or word not in OFTEN_WORDS
    if sort == "word" and not known:
        return _is_word_used_as_name(line, i, answer)
    if sort in ("word", "either"):
        return is_either_used_as_name(line, i, known, answer)
    if known or (line.words[i - 1] == "the" and sort != "wordy" and _is_family(line, i)):
        return True
    if is_place_or_firm(line, i):
        return cue_at(line, i) is FIRM_CUE
    return sort == "name" or answer or _is_unknown_used_as_name(line, i, sort, people)


def _is_title_of(line: Line, i: int) -> bool:
    """Tells "don Ramon" and "don [CONTACT]" from a man called Don."""
    word = line.words[i]
    return line.joined(i) and (word in PEOPLE or (word in GIVEN and sort_of(word) == "name"))


def _is_family(line: Line, i: int) -> bool:
    """After "the": "the Okafor residence", "the Hendersons"."""
    word = line.words[i]
    return line.words[i + 1] in _OF_A_FAMILY or (word[-1] == "s" and word[:-1] in SURNAMES)


def _is_whole_answer(line: Line, i: int) -> bool:
    opens = not line.joined(i) or line.words[i - 1] in _BEFORE_ANSWER
    closes = line.size - i <= 3 or line.words[i + 1] == "last" or can_follow_name(line, i + 1)
    return opens and closes


def _is_unknown_used_as_name(line: Line, i: int, sort: Sort, people: People) -> bool:
    """For a word on no list: "Petrakis", or a rare word, a product or a slip of the recogniser."""
    word, following = line.words[i], line.words[i + 1]
    if line.raw[i].isupper() and not line.all_upper:
        return False
    cue = cue_at(line, i)
    if line.is_capitalised(i):
        return cue >= STRONG_CUE or not is_introduced_as_thing(line, i)
    if sort == "wordy":
        framed = cue is FIRM_CUE or (expects_person(line, i) and can_follow_name(line, i + 1))
        framed |= cue is STRONG_CUE and introduces_self(line, i + 1) and word[-3:] != "ing"
        return framed and not word.endswith("ed")
    if cue is FIRM_CUE or len(word) < 3:
        return cue is FIRM_CUE or expects_person(line, i)
    if cue < STRONG_CUE and following not in NAMES and _is_spanish(line, i):
        return acts_as_person(line, i + 1) or (line.is_title_case(i) and line.is_capitalised(i + 1))
    particle = following in PARTICLES and is_surely_name(line, i + 2)
    paired = particle or is_surely_name(line, i + 1)
    if paired:
        # An unknown word before the contact's own first name is a greeting: "namaste Anil".
        if people.is_contact_word(following) and people.is_given_name(following):
            return False
        if cue or following in SURNAMES or line.is_capitalised(i + 1) or following in people.heard:
            return True
    end = i + 1 + paired + particle
    if cue is STRONG_CUE:
        # Where a recogniser writes capitals, it writes them on names.
        return line.all_lower or line.all_upper or can_follow_name(line, end)
    if line.joined(i) and _stands_as_common_word(line, i, end):
        return False
    if acts_as_person(line, end) or (line.is_title_case(i) and line.is_capitalised(i + 1)):
        return True
    # With no cue at all, a word that nobody knows is still likelier a name than not.
    uncased = line.is_title_case(i) or (
        line.all_lower and len(word) >= 4 and not _PLURAL.search(word)
    )
    placed = can_follow_name(line, end) or (len(word) >= 6 and line.words[end] in GRAMMAR)
    likely = (uncased and placed) or is_paired_with_name(line, i) or is_hailed(line, i)
    likely |= uncased and is_inverted(line, i)
    return likely and not (_is_spanish(line, i) or is_slip(word))


def _stands_as_common_word(line: Line, i: int, end: int) -> bool:
    before = line.words[i - 1]
    if before in ("that", "her", "you") and is_human_verb(line, end):
        return False  # "tell her kimani called"
    if (before in ("at", "of") and line.words[end] == "'s") or is_inverted(line, i):
        return False
    governed = before in DETERMINERS or before in SUBJECTS or is_number(before)
    governed |= before in ("all", "of", "very")
    return governed or is_introduced_as_thing(line, i)


def _is_spanish(line: Line, i: int) -> bool:
    """Far fewer Spanish words are known, so an unknown one says little."""
    return not _SPANISH_GRAMMAR.isdisjoint(line.words[max(0, i - 4) : i + 4])


def _is_word_used_as_name(line: Line, i: int, answer: bool) -> bool:
    """For an everyday word on no list of names: "Mr. Cutting", "this is River"."""
    word = line.words[i]
    if word in _PET_NAMES and (expects_person(line, i) or line.words[i - 1] in ROLES):
        return line.joined(i) and can_follow_name(line, i + 1)
    if word in MONTHS or word in TRADES or word in _DEPARTMENTS or not word.isalpha():
        return False
    # A directory puts the surname first: "Cutting Linda P".
    initial = len(line.raw[i + 2]) == 1 and line.raw[i + 2].isupper() and line.raw[i + 2] != "I"
    if initial and line.is_title_case(i) and is_surely_name(line, i + 1) and line.joined(i + 2):
        return True
    if not line.is_capitalised(i):
        if _is_self_introduction(line, i):
            return True
        if line.words[i - 1] in ("mr", "mrs") and line.joined(i):
            # "mr, stop calling me" has lost its comma.
            return not word.endswith("ed") and line.words[i + 1] not in _AFTER_ORDER
        verb = word.endswith(("ed", "ly")) or (word.endswith("ing") and line.words[i - 3] != "last")
        if verb or line.words[i - 1] not in FIRM_LEAD_WORDS:
            return False
        return (
            _closes_clause(line, i + 1 + is_surely_name(line, i + 1))
            and cue_at(line, i) is FIRM_CUE
        )
    cue = cue_at(line, i)
    if line.words[i - 1] in TITLES and line.joined(i):
        return True
    if cue is STRONG_CUE and word not in EVERYDAY and not word.endswith("ing"):
        return can_follow_name(line, i + 1)  # only an ending made a word of it: "Stubbs"
    if cue is STRONG_CUE and (line.words[i - 1] in ROLES or line.words[i + 1] == "from"):
        return can_follow_name(line, i + 1)
    if cue is FIRM_CUE or line.is_capitalised(i + 1):
        return cue is FIRM_CUE or (cue is STRONG_CUE and sort_of(line.words[i + 1]) == "name")
    if cue is STRONG_CUE and not word.endswith(("ing", "ish", "an", "ese", "ch", "s")):
        return line.words[i - 1] != "'s" and line.joined(i) and can_follow_name(line, i + 1)
    return answer


def _is_self_introduction(line: Line, i: int) -> bool:
    """For "hi this is ember from the clinic", where nothing but the frame shows a name."""
    greeted = not GREETINGS.isdisjoint(line.words[max(0, i - 4) : i - 1])
    framed = line.words[i + 1] == "from" and line.words[i - 1] in _AM_OR_IS
    return greeted and framed and not line.words[i].endswith(("ed", "ing"))


def _closes_clause(line: Line, i: int) -> bool:
    return not line.joined(i) or line.words[i] in ("and", "speaking", "from")


def _name_end(line: Line, start: int, people: People) -> int:
    end = start + 1
    contact = people.is_contact_word(line.words[start])
    while end < start + _MOST_WORDS and line.is_free(end):
        if contact and (surname_end := people.surname_end(line, end)):
            end = surname_end
        elif _is_surname_after_initial(line, end) or _continues_name(line, start, end):
            end += 1
        else:
            break
    return end


def _is_surname_after_initial(line: Line, i: int) -> bool:
    initialled = len(line.words[i - 1]) == 1 and line.gaps[i] in (". ", ".")
    return initialled and sort_of(line.words[i]) != "word" and line.words[i] not in GRAMMAR


def _is_initial(line: Line, i: int) -> bool:
    word, following = line.words[i], line.words[i + 1]
    if word in "aiyo":
        dotted = line.gaps[i + 1].startswith(".") or not line.joined(i + 1)
        return line.raw[i].isupper() and (dotted or (word == "a" and not line.all_upper))
    spelled = len(following) == 1 and following.isalpha() and following not in "ai"
    return word.isalpha() and not spelled


def _looks_like_surname(word: str) -> bool:
    """On no list, and a word only by its ending: "scully", "hooper"."""
    doer = word.endswith("er") and word not in EVERYDAY and word not in _COMPARATIVES
    return doer or (sort_of(word) == "wordy" and not word.endswith(("ed", "tion", "ment")))


def _is_remark(line: Line, start: int, i: int) -> bool:
    """Tells the capitals of a heading ("Linda Front Desk", "Dana Hung Up") from a surname's."""
    previous, following = line.words[i - 1], line.words[i + 1]
    if sort_of(line.words[i]) != "word":
        return following in ("up", "off", "out") and line.is_capitalised(i + 1)
    complete = i > start + 1 and len(previous) > 1 and previous not in _BEFORE_SURNAME
    goes_on = line.is_capitalised(i + 1) and line.joined(i + 1) and following in PLAIN
    verb = line.words[i].endswith("ed") and line.words[i] not in EVERYDAY
    return complete or verb or (goes_on and following not in SUFFIXES and following not in TRADES)


def _continues_name(line: Line, start: int, i: int) -> bool:
    word, following = line.words[i], line.words[i + 1]
    sort = sort_of(word)
    if not line.joined(i) or f"{word} {following}" in PLACES:
        return False
    if line.language:
        return is_foreign_name(line, i, known=False) or (
            line.all_lower and i == start + 1 and word not in FOREIGN and not line.joined(i + 1)
        )
    if stands_in_request(line, i):
        return False
    if word in PARTICLES and (is_surely_name(line, i + 1) or following in PARTICLES):
        return following not in PLACES
    if len(word) == 1:
        return _is_initial(line, i)
    if line.gaps[i] == "-":
        return word.isalpha() and (
            sort != "word"
            or line.is_title_case(i)
            or len(word) <= 3
            or line.words[i - 1] in PARTICLES
        )
    if (
        word in _NEVER
        or word in GRAMMAR
        or word in TRADES
        or (word in MONTHS and word not in GIVEN)
    ):
        return False
    if line.is_capitalised(i) and _is_remark(line, start, i):
        return False
    if line.is_capitalised(i) or (word == line.words[start] and following in SURNAMES):
        return True
    if sort in ("name", "unknown"):
        # "hi dan ava here" is two people.
        greeted = line.words[start - 1] in ("hi", "hello", "hey") and word in GIVEN
        return not (greeted and introduces_self(line, i + 1))
    previous = line.words[i - 1]
    if line.is_title_case(start) or (i > start + 1 and len(previous) > 1 and previous not in GIVEN):
        return False
    if word in SURNAMES:
        return word not in RARELY_SURNAMES or can_follow_name(line, i + 1)
    if word in GIVEN and word not in ("will", "may"):
        return can_follow_name(line, i + 1)
    if _looks_like_surname(word) and previous in GIVEN and can_follow_name(line, i + 1):
        return True
    introduced = line.words[start - 1] not in TITLES and cue_at(line, start) is FIRM_CUE
    return introduced and _closes_clause(line, i + 1) and not word.endswith(("ed", "ly"))

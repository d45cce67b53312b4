"""Finds names by what a word is and where it stands, in text with or without capitals."""

import re
from enum import IntEnum

from agents.redaction.addresses import STREET_TYPES
from agents.redaction.lexicon import (
    EVERYDAY,
    GIVEN,
    GRAMMAR,
    MONTHS,
    NAMES,
    PLACES,
    SURNAMES,
    TITLES,
    TRADES,
    Sort,
    sort_of,
    words,
)
from agents.redaction.line import Line
from agents.redaction.people import PARTICLES, SUFFIXES, People
from agents.redaction.topics import Topics

_ROLES = words(
    """wife husband son daughter mother father mom dad mum brother sister aunt uncle cousin niece
    nephew grandson granddaughter grandma grandpa partner friend boss manager owner assistant
    accountant bookkeeper colleague coworker receptionist secretary supervisor lawyer attorney
    landlord neighbor girlfriend boyfriend fiance fiancee spouse rep representative specialist
    agent caller callee user customer contact director president founder controller chef nurse
    officer pastor professor coach technician guy lady gatekeeper prospect employee law
    esposa esposo hijo hija hermano hermana socio jefe"""
)
_NEVER = GRAMMAR | TITLES | SUFFIXES | _ROLES
_PLAIN = EVERYDAY - NAMES


def _ending(pattern: str) -> re.Pattern[str]:
    return re.compile(rf" (?:{' '.join(pattern.split()).replace('| ', '|')})$")


def _opening(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{' '.join(pattern.split()).replace('| ', '|')}) ")


# Patterns read a line's `before` and `after`, where "." and "," are words.
_FIRM = _ending(
    r"""mr|mrs|ms|mx|mister|dr|sra?|me llamo|se llama|(?:nombre|apellido)(?: es)?|go(?:es)? by|
    (?<!business )(?<!company )(?<!store )(?<!street )(?:sur)?name (?:is|'s|was)|
    (?:first|last|middle|maiden) name(?: ,)?|named"""
)
_STRONG = _ending(
    rf"""this is|it 's|it is|that 's|i 'm|im|i am|is this|is that|is it|are you|you 're|soy|habla|
    (?:speak|speaking|spoke|talk|talking|talked|meet|meeting|check) (?:to|with)|
    (?:ask|asked|asking|calling|looking|message) for|reach|reached|tell|ask|name(?: of| ,)?|
    (?:hi|hello|hey|thanks|thank you|bye|goodbye|morning|afternoon|evening|hola|gracias)(?: ,)?|
    miss|missus|doctor|senora?|senorita|don|dona|hablar con|busco a|se encuentra|call me|
    (?:put|transfer|connect) you (?:to|with|through to)|attention|attn|care of|
    (?:{"|".join(sorted(_ROLES))})(?: ,| is| 's)?"""
)
_WEAK = _ending(
    r"""to|with|for|from|by|and|or|is|was|be|'s|about|called|call|get|try|see|need|want|know|no|
    any|not|said|send|pay|email|text|let|have|con|a|de"""
)
_PERSONAL_VERBS = r"""said|says|told|asked|handles|handled|runs|owns|manages|works|worked|left|quit|
    retired|passed|died|moved|sold|called|mentioned|wants|thinks|knows|decides|deals|takes|does|
    doesn't|did|went|stepped|confirmed|agreed|requested|answered|signs|makes|used to|no longer"""
_ACTS = _opening(
    rf"""speaking|here|{_PERSONAL_VERBS}|(?:will|'ll|can|would) (?:call|be|get|know|help|have)|
    (?:is|'s|was|isn't) (?:not|out|in|here|away|off|busy|gone|on|at|with|my|our|the|his|her|who)|
    's (?:{"|".join(sorted(_ROLES))}|cell|number|phone|email|office|desk)"""
)
_ENDS_NAME = _opening(
    rf"""[.,]|and|from|with|at|over|of|here|there|speaking|calling|please|i|is|'s|was|in|he|she|
    they|we|but|so|about|available|around|again|today|how|what|who|this|my|on|for|or|that|
    {_PERSONAL_VERBS}"""
)
_ASKED_FOR = _opening(r"there|in|available|around|home|free|still|working")
_DETERMINERS = words(
    "the a an my your our their his her its this that these those every each some another per"
    " el la un una mi su"
)
_PRONOUNS = words("i you we they he she it that this there")
_SUBJECTS = words("i you we they he she it who 'll 'd can could would should don't just please")
_PLACE_LEADS = words("san santa los las st saint fort lake mount port new north south east west")
_LOCATIVES = words("in near from of downtown outside")
_LANDMARKS = words("street avenue road boulevard city county valley airport station university")
_NOT_A_PERSON = _ending(
    r"""in|at|near|the|an?|use|using|uses|through|via|on|visit|
    (?:assistant|ai|calling|call|'m|'re|am|are|\[name\]|\[contact\]|here|agent|bot)(?: ,)?
    (?:with|from)|(?:owner|behalf|city|town) of|(?:switch|switched|moved|fly|travel) to"""
)
_MOST_WORDS = 5


class Cue(IntEnum):
    NONE = 0
    WEAK = 1  # "with ...": a person could stand here
    STRONG = 2  # "this is ...": a person usually does
    FIRM = 3  # "my name is ...": nothing else does


def mark_names(line: Line, topics: Topics, people: People) -> None:
    heard = people.heard
    said, raw = line.words, line.raw
    introduces = not _INTRODUCERS.isdisjoint(line.vocabulary) or "NAME" in topics.asked
    candidates = [
        i
        for i in range(line.size)
        if said[i] not in _PLAIN
        or said[i] in heard
        or (said[i] not in _NEVER and (introduces or raw[i] != said[i]))
    ]
    for i in candidates:
        if line.is_free(i) and _starts_name(line, i, topics, people):
            _mark(line, i, people)


_INTRODUCERS = words("name surname named mr mrs ms mister dr llamo nombre apellido")


def _mark(line: Line, start: int, people: People) -> None:
    end = _name_end(line, start, people)
    start = people.given_name_start(line, start)
    title = line.words[start - 1] if line.joined(start) else ""
    mark = people.identify(line.words[start:end], title)
    # "Dr." with a full name narrows it down; before a surname it says who is being asked for.
    titled = title == "dr" and end - start > 1 and mark.kind == "NAME"
    line.mark(start - titled, end, mark)


def _cue(line: Line, i: int) -> Cue:
    before = line.before(i)
    if _FIRM.search(before):
        return Cue.FIRM
    if _STRONG.search(before):
        return Cue.STRONG
    if line.words[i - 1] in ("is", "'s") and _ASKED_FOR.match(line.after(i + 1)):
        return Cue.STRONG
    return Cue.WEAK if _WEAK.search(before) else Cue.NONE


def _starts_name(line: Line, i: int, topics: Topics, people: People) -> bool:
    word = line.words[i]
    sort = sort_of(word)
    known = word in people.heard or (sort is not Sort.WORD and people.is_contact_word(word))
    if known and people.is_contact_word(word) and people.surname_end(line, i + 1):
        return True
    if word in GRAMMAR:
        return word in NAMES and line.words[i - 1] in TITLES and line.is_capitalised(i)
    if not word[0].isalpha() or len(word) < 2 or (word in _NEVER and word not in NAMES):
        return False
    if word in TITLES and (word not in GIVEN or sort_of(line.words[i + 1]) is Sort.NAME):
        return False
    answer = topics.at(i)[:1] == ("NAME",) and _is_whole_answer(line, i)
    if sort in (Sort.WORD, Sort.EITHER):
        if sort is Sort.WORD and not known:
            return _is_word_used_as_name(line, i, people, answer)
        return _is_either_used_as_name(line, i, known, answer)
    if known:
        return True
    if _is_place_or_firm(line, i):
        return _cue(line, i) is Cue.FIRM
    return sort is Sort.NAME or answer or _is_unknown_used_as_name(line, i, sort, people)


def _is_whole_answer(line: Line, i: int) -> bool:
    opens = not line.joined(i) or line.words[i - 1] in ("'s", "is", "sure", "yeah", "uh", "um")
    return opens and i <= 4 and line.size - i <= 3


def _is_place_or_firm(line: Line, i: int) -> bool:
    word, before = line.words[i], line.words[i - 1] if line.joined(i) else ""
    if before in _PLACE_LEADS or word in ("san", "santa") and line.joined(i + 1):
        return True
    if word in PLACES or f"{word} {line.words[i + 1]}" in PLACES:
        placed = before in _LOCATIVES or line.words[i - 1] in PLACES
        return word not in NAMES or (placed and not _is_name(line, i + 1))
    if line.joined(i + 1) and line.words[i + 1] in _LANDMARKS:
        return True
    if word in GIVEN:
        return before == "in" and line.words[i - 2] not in ("fill", "bring", "loop", "put")
    for j in range(i + 1, i + 4):
        if not line.joined(j):
            break
        following = line.words[j]
        capitalised = line.is_capitalised(j)
        if following in TRADES or (following in STREET_TYPES and following not in SURNAMES):
            return capitalised or (j == i + 1 and following not in ("works", "books", "services"))
        if not capitalised:
            break
    return before in ("in", "near", "the") and not _is_name(line, i + 1)


def _is_name(line: Line, i: int) -> bool:
    """Whether word i carries on from the last word and can hardly be anything but a name."""
    return line.joined(i) and sort_of(line.words[i]) in (Sort.NAME, Sort.UNKNOWN)


def _is_unknown_used_as_name(line: Line, i: int, sort: Sort, people: People) -> bool:
    if line.raw[i].isupper() and not line.text.isupper():
        return False
    cue = _cue(line, i)
    if cue is Cue.FIRM:
        return sort is Sort.UNKNOWN or line.is_capitalised(i) or not line.words[i].endswith("ed")
    following = line.words[i + 1]
    if line.is_capitalised(i):
        return cue is Cue.STRONG or not _NOT_A_PERSON.search(line.before(_phrase_start(line, i)))
    if sort is Sort.WORDY or len(line.words[i]) < 3:
        return False
    if _is_name(line, i + 1):
        # An unknown word before the contact's own first name is a greeting: "namaste Anil".
        if people.is_contact_word(following) and people.is_given_name(following):
            return False
        if cue or following in SURNAMES or line.is_capitalised(i + 1) or following in people.heard:
            return True
    after = line.after(_past_unknown(line, i + 1))
    if cue is Cue.STRONG:
        # Where a recogniser writes capitals, it writes them on names.
        return line.text.islower() or line.text.isupper() or bool(_ENDS_NAME.match(after))
    called = line.is_title_case(i) and line.gaps[i + 1].startswith("?") and not line.callee
    return called or (bool(_ACTS.match(after)) and line.words[i - 1] not in _DETERMINERS)


def _phrase_start(line: Line, i: int) -> int:
    """Where a row of capitalised words starts: "Palo" for the "Alto" of "in Palo Alto"."""
    start = i
    while start > i - 4 and line.joined(start) and line.is_capitalised(start - 1):
        start -= 1
    return start


def _past_unknown(line: Line, i: int) -> int:
    return i + _is_name(line, i)


def _is_either_used_as_name(line: Line, i: int, known: bool, answer: bool) -> bool:
    """For a name that is also a word: "this is Grace", but "a grace period"."""
    word = line.words[i]
    before = line.words[i - 1] if line.joined(i) else ""
    cue = _cue(line, i)
    after = line.after(i + 1)
    if cue is Cue.FIRM:
        return True
    if word in ("may", "will") and line.joined(i + 1) and line.words[i + 1] in _PRONOUNS:
        return False
    if before in _DETERMINERS and cue is not Cue.STRONG:
        return False
    given = known or word in GIVEN
    surnamed = _is_name(line, i + 1) and (
        line.words[i + 1] not in GIVEN or line.words[i + 1] in SURNAMES
    )
    if word in MONTHS and not surnamed:
        greeted = cue is Cue.STRONG and before not in ("'s", "is") or line.words[i - 2] == "this"
        return (greeted or (known and bool(_ACTS.match(after)))) and bool(_ENDS_NAME.match(after))
    if line.is_capitalised(i):
        if known or surnamed:
            return known or not _is_place_or_firm(line, i)
        if _is_place_or_firm(line, i) or _NOT_A_PERSON.search(line.before(_phrase_start(line, i))):
            return False
        titled = line.is_capitalised(i + 1) and sort_of(line.words[i + 1]) is Sort.WORD
        return cue is Cue.STRONG or (
            not titled and (given or cue is Cue.WEAK or _is_name(line, i + 1))
        )
    if before in _SUBJECTS and cue is not Cue.STRONG:
        return False
    if line.is_title_case(i) and line.is_capitalised(i + 1) and line.words[i + 1] in NAMES:
        return word != "will" or line.words[i + 2] not in ("be", "call", "have")
    if given and line.is_title_case(i) and line.pause(i + 1) == ",":
        return True
    if given and surnamed:
        return line.words[i + 2] != "be" and not _is_place_or_firm(line, i + 1)
    ends = bool(_ENDS_NAME.match(after))
    full = word in GIVEN and line.joined(i + 1) and line.words[i + 1] in SURNAMES
    if answer or (full and cue and _ENDS_NAME.match(line.after(i + 2))):
        return ends or full
    if not given:
        return before in TITLES and ends
    if line.raw[i].islower() and not line.text.islower() and not known and cue < Cue.STRONG:
        return False
    if _ACTS.match(after) and (known or word not in ("will", "bill", "guy", "art", "hope")):
        return True
    if cue is Cue.STRONG:
        return ends and (known or word not in _ADJECTIVES or before not in ("'s", "'m", "is", "am"))
    alone = not line.joined(i) and not line.joined(i + 1)
    return known and (alone or (cue is Cue.WEAK and ends and before != "to" and after[:2] != "for"))


_ADJECTIVES = words("rich sandy rusty rocky misty summer autumn dawn christian sunny cliff")


def _is_word_used_as_name(line: Line, i: int, people: People, answer: bool) -> bool:
    """For a word on no list of names: "Mr. Cutting", "this is River"."""
    word = line.words[i]
    if word in MONTHS or word in TRADES or not word.isalpha():
        return False
    # A directory puts the surname first: "Cutting Linda P".
    initial = len(line.raw[i + 2]) == 1 and line.raw[i + 2].isupper() and line.raw[i + 2] != "I"
    if initial and line.is_title_case(i) and _is_name(line, i + 1) and line.joined(i + 2):
        return True
    if not line.is_capitalised(i):
        if word.endswith(("ed", "ing", "ly")) or line.words[i - 1] == "named":
            return False
        closes = not line.joined(i + 1) or _is_name(line, i + 1) or line.words[i + 1] == "and"
        return closes and line.words[i - 1] in _FIRM_LAST_WORDS and _cue(line, i) is Cue.FIRM
    if line.joined(i + 1) and line.is_capitalised(i + 1):
        return _cue(line, i) is Cue.FIRM
    cue = _cue(line, i)
    if cue is Cue.STRONG and not word.endswith(("ing", "ish", "an", "ese", "s")):
        return line.words[i - 1] not in ("'s", ",") and bool(_ENDS_NAME.match(line.after(i + 1)))
    return cue is Cue.FIRM or answer


_FIRM_LAST_WORDS = words("is 's mr mrs ms mister dr llamo es")


def _name_end(line: Line, start: int, people: People) -> int:
    end = start + 1
    contact = people.is_contact_word(line.words[start])
    while end < start + _MOST_WORDS and line.is_free(end):
        initialled = len(line.words[end - 1]) == 1 and line.gaps[end] in (". ", ".")
        if contact and (surname_end := people.surname_end(line, end)):
            end = surname_end
        elif (line.joined(end) or initialled) and _continues_name(line, start, end, initialled):
            end += 1
        else:
            break
    return end


def _continues_name(line: Line, start: int, i: int, initialled: bool) -> bool:
    word = line.words[i]
    sort = sort_of(word)
    if initialled:
        return sort is not Sort.WORD and word not in GRAMMAR
    if word in PARTICLES and (_is_name(line, i + 1) or line.words[i + 1] in PARTICLES):
        return word not in ("de", "la", "el", "del") or line.words[i + 1] not in PLACES
    if len(word) == 1:
        if word in "aiyo":
            dotted = line.gaps[i + 1].startswith(".") or not line.joined(i + 1)
            return line.raw[i].isupper() and (dotted or (word == "a" and not line.text.isupper()))
        spelling = len(line.words[i + 1]) == 1 and line.words[i + 1] not in "ai"
        return word.isalpha() and not spelling
    if line.gaps[i] == "-":
        return word.isalpha() and (sort is not Sort.WORD or _is_hyphenated_name(line, i))
    if word in _NEVER or word in TRADES or (word in MONTHS and word not in GIVEN):
        return False
    if line.is_capitalised(i):
        return True
    after = line.after(i + 1)
    if sort in (Sort.NAME, Sort.UNKNOWN):
        # "hi dan ava here" is two people.
        greeted = line.words[start - 1] in ("hi", "hello", "hey") and word in GIVEN
        return not (
            greeted and after.startswith(("here ", "speaking ", "calling ", "from ", "with "))
        )
    if i > start + 1 and len(line.words[i - 1]) > 1 or line.is_title_case(start):
        return False
    if word in SURNAMES:
        return word not in _RARELY_SURNAMES or bool(_ENDS_NAME.match(after))
    closes = not line.joined(i + 1) or line.words[i + 1] == "and"
    return (
        closes
        and not word.endswith("ed")
        and _cue(line, start) is Cue.FIRM
        and line.words[start - 1] not in TITLES
    )


_RARELY_SURNAMES = words(
    "price long little short small day weeks house love page banks marks parks cook gross english"
    " french best case hope may post"
)


def _is_hyphenated_name(line: Line, i: int) -> bool:
    return line.is_title_case(i) or len(line.words[i]) <= 3

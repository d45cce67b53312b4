"""Given names that are also words: "this is Grace", but "a grace period"."""

from agents.redaction.digits import is_number, ordinal
from agents.redaction.lexicon import (
    GIVEN,
    GRAMMAR,
    MONTHS,
    NAMES,
    OFTEN_WORDS,
    SURNAMES,
    TITLES,
    sort_of,
    words,
)
from agents.redaction.line import Line
from agents.redaction.name_cues import (
    FIRM_CUE,
    STRONG_CUE,
    WEAK_CUE,
    Cue,
    acts_as_person,
    can_follow_name,
    cue_at,
    expects_person,
    introduces_self,
    is_bidden,
    is_hailed,
    is_human_verb,
    is_introduced_as_thing,
    is_inverted,
    is_paired_with_name,
    is_place_or_firm,
    is_surely_name,
    leads_to_doer,
    opens_as_subject,
    opens_with_address,
)

GREETINGS = words("hi hello hey")
DETERMINERS = words(
    "the a an my your our their his her its this that these those every each some another per"
    " most many several el la un una mi su"
)
SUBJECTS = words("i you we they he she it who 'll 'd will can could would should don't just gonna")
OBJECTS = words("me you us them him her it the a that this my your")
RARELY_SURNAMES = words("price long little short small day weeks house love banks marks cook gross")
_PRONOUNS = words("i you we they he she it that this there")
_PREPOSITIONS = words("with from by for about")
_ADJECTIVES = words("rich sandy rusty rocky misty summer autumn dawn christian sunny cliff frank")
_BEFORE_ADJECTIVE = words("be being is 's 'm 're am are was get got too so quite really")
_VERBS = words("will may bill mark hope chase grant sue rob drew")
_OFTEN_SUBJECTS = words("will bill guy art hope")
# These need no article, so "for summer" shows no person as "for bill" does.
_UNCOUNTED = words(
    "summer autumn winter dawn charity hope patience faith mercy comfort art miles stone clay candy"
    " chance rain justice wisdom silver red blue joy grace harmony may cedar maple pepper will"
    " heaven"
)
_DATING = words("in on of by for from to until since last next this early late mid every")
_OF_A_MONTH = words("work suit sound look seem fit open free")


def is_either_used_as_name(line: Line, i: int, known: bool, answer: bool) -> bool:
    """`known` is true of a word that has named someone in this call, or in its variables."""
    word, following = line.words[i], line.words[i + 1]
    if word in GIVEN and line.words[i - 1] in GREETINGS and _announces_caller(line, i + 1):
        return True
    if word in ("may", "will") and following in _PRONOUNS and line.joined(i + 1):
        return cue_at(line, i) is FIRM_CUE or line.words[i - 2 : i] == ["this", "is"]
    before = line.words[i - 1] if line.joined(i) else ""
    cue = cue_at(line, i)
    if cue is FIRM_CUE:
        return True
    if before in DETERMINERS and cue is not STRONG_CUE:
        return False
    surnamed = is_surely_name(line, i + 1) and (following not in GIVEN or following in SURNAMES)
    if word in MONTHS and not surnamed:
        return _is_month_used_as_name(line, i, cue, known)
    if line.is_capitalised(i):
        return known or _is_capitalised_name(line, i, cue, surnamed)
    if before in SUBJECTS and cue is not STRONG_CUE and not is_inverted(line, i):
        return False
    given = known or word in GIVEN
    if line.is_title_case(i):
        if line.is_capitalised(i + 1) and (following in NAMES or surnamed):
            return word != "will" or line.words[i + 2] not in ("be", "call", "have")
        if given and line.pause(i + 1):
            return True
    if given and _has_initial_and_surname(line, i):
        return True
    if given and surnamed:
        return line.words[i + 2] != "be" and not is_place_or_firm(line, i + 1)
    full = word in GIVEN and following in SURNAMES and line.joined(i + 1)
    if word in GIVEN and following == word and line.words[i + 2] in SURNAMES:
        return True  # "penny, penny woods"
    if full and word not in OFTEN_WORDS and following not in RARELY_SURNAMES:
        answer |= can_follow_name(line, i + 2)
    if answer and following in ("last", "middle"):
        return True
    if answer or (full and cue and can_follow_name(line, i + 2)):
        return full or can_follow_name(line, i + 1)
    if not given:
        return before in TITLES and can_follow_name(line, i + 1)
    return _is_uncapitalised_name(line, i, cue, known)


def _announces_caller(line: Line, i: int) -> bool:
    """Tells "hi hope it's Sam" from "hi hope it's a good time"."""
    return line.words[i : i + 2] in (["it", "'s"], ["this", "is"]) and line.words[i + 2] in GIVEN


def _has_initial_and_surname(line: Line, i: int) -> bool:
    initial = line.words[i + 1]
    lettered = len(initial) == 1 and initial.isalpha() and initial not in "aiy"
    return lettered and line.joined(i + 1) and line.words[i + 2] in SURNAMES


def _is_month_used_as_name(line: Line, i: int, cue: Cue, known: bool) -> bool:
    dated = line.words[i - 1] in ("'s", "is") and line.words[i - 2] in ("it", "that")
    placed = (cue is STRONG_CUE and not dated) or (known and not line.joined(i))
    speaks = is_human_verb(line, i + 1) and (not line.joined(i) or line.words[i - 1] not in _DATING)
    speaks |= line.words[i - 1] in GREETINGS
    speaks |= is_bidden(line, i) or (leads_to_doer(line, i) and _is_errand(line, i + 1))
    speaks |= cue is STRONG_CUE and introduces_self(line, i + 1)
    placed |= expects_person(line, i) and line.words[i - 1] != "for"
    return line.words[i] in GIVEN and (speaks or (placed and can_follow_name(line, i + 1)))


def _is_errand(line: Line, i: int) -> bool:
    """Tells "have june drive" from "does june work"."""
    word = line.words[i]
    dated = word in _OF_A_MONTH or is_number(word) or ordinal(word)
    return line.joined(i) and word not in GRAMMAR and not dated


def _is_capitalised_name(line: Line, i: int, cue: Cue, surnamed: bool) -> bool:
    if is_place_or_firm(line, i):
        return False
    if surnamed or cue is STRONG_CUE:
        return True
    if is_introduced_as_thing(line, i):
        return False
    if line.is_capitalised(i + 1) and sort_of(line.words[i + 1]) == "word":
        return line.words[i] in GIVEN and line.words[i - 1] in ("with", "for", "to")
    if line.words[i - 1] == "'s" and line.is_capitalised(i - 2):  # "New Year's Eve"
        return False
    return line.words[i] in GIVEN or cue is WEAK_CUE or is_surely_name(line, i + 1)


def _is_uncapitalised_name(line: Line, i: int, cue: Cue, known: bool) -> bool:
    word, before = line.words[i], line.words[i - 1]
    if line.raw[i].islower() and not line.all_lower and cue < (WEAK_CUE if known else STRONG_CUE):
        return False
    # A bill "comes" and "is out", but only a person "said".
    acts = is_human_verb if word in _OFTEN_SUBJECTS and not known else acts_as_person
    if acts(line, i + 1):
        return True
    if is_bidden(line, i) or (word != "will" and _is_placed_as_person(line, i, cue)):
        return True
    if not can_follow_name(line, i + 1):
        return known and cue is STRONG_CUE and before not in ("'s", "'m", "thanks", "you")
    if cue is STRONG_CUE:
        described = word in _ADJECTIVES and before in ("'s", "'m", "am", "not")
        return known or not described or introduces_self(line, i + 1)
    alone = not line.joined(i) and not line.joined(i + 1)
    closes = not line.joined(i + 1) or line.words[i + 1] in ("'s", "here", "please")
    # "in good faith", "getting rich"
    modified = line.joined(i) and (before not in GRAMMAR or word in _ADJECTIVES) and not cue
    return known and (alone or (closes and not modified) or (cue is WEAK_CUE and before != "to"))


def _is_placed_as_person(line: Line, i: int, cue: Cue) -> bool:
    """Whether a given name stands with no article, where the thing of that name would need one."""
    word, before, following = line.words[i], line.words[i - 1], line.words[i + 1]
    if word not in GIVEN:
        return False
    if opens_as_subject(line, i):
        return True
    if is_hailed(line, i) and word not in _VERBS and before != "no":
        return True
    if opens_with_address(line, i) and word not in ("hope", "may"):
        return True
    if leads_to_doer(line, i) and line.joined(i + 1) and word not in ("hope", "may"):
        subject = line.words[i - 2] in SUBJECTS and line.words[i - 1] not in ("have", "get")
        return not subject and following not in OBJECTS and not following.endswith(("s", "ly"))
    ends = can_follow_name(line, i + 1)
    if (ends or word not in OFTEN_WORDS) and is_paired_with_name(line, i):
        return word not in _VERBS or not line.joined(i + 1) or following in ("and", "or")
    if word in OFTEN_WORDS:
        return ends and before in _PREPOSITIONS and line.joined(i) and word not in _UNCOUNTED
    if following == "up" or (word in _ADJECTIVES and before in _BEFORE_ADJECTIVE):
        return False  # "jack up the price", "to be frank"
    opens = bool(cue) or not line.joined(i) or before in GRAMMAR
    closes = ends or following in GRAMMAR or is_number(following)
    return opens and closes and before not in ("of", "in", "on", "at")

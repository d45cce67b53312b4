"""Finds the times in one turn, and whether the speaker wants a call at each.

"I can't do today, and I'm at the dentist at two, so Wednesday at one" has three, and wants one.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import Literal, cast

from agents.dialing.callbacks.days import DAY_RULES
from agents.dialing.callbacks.hours import HOUR_RULES
from agents.dialing.callbacks.when import Days, When
from agents.dialing.callbacks.words import PlainText, pattern
from agents.scripted import cached_by_text

Stance = Literal[
    "wanted",  # "call me at four", "Monday's fine"
    "bare",  # "Wednesday at one"
    "free",  # "she's back at three", which gives way to a time that is asked for
    "passing",  # "my daughter's wedding is on Thursday", which counts if no other time does
    "refused",  # "not tomorrow"
    "aside",  # "I get paid on Thursday"
]

_RULES = [(re.compile(form), read) for form, read in (*DAY_RULES, *HOUR_RULES)]
# All the rules as one, without their groups' names, to pass over the words where none fits.
_ANY_RULE = re.compile(
    re.sub(r"\?P<\w+>", "?:", rf"(?<!\S)(?=\S)(?={'|'.join(form.pattern for form, _ in _RULES)})")
)
_LINK = r"(?:at|on|in|the|of|around|about|say|like|maybe|sometime|just|right|early|for|ish)"
_LINKS = re.compile(rf"(?:{_LINK} )*")
_BOUND = re.compile(
    r"\b(?:(?P<bound>after|past|before|by|until|through|earlier than|later than) )"
    r"(?:(?:about|around|like|say|at least|maybe) )?$|\b(?:at|on|around|from) $"
)
_CALL = r"(?:call|ring|phone|try|reach|catch|contact|buzz|bell|shout|check (?:back|in)|follow up)"
_AROUND = r"(?:in|back|home|here|there|free|available|around|open|done|finished)"
_BUSY = (
    r"(?:busy|away|(?<!reach )out|gone|tied up|booked|swamped|slammed|working|at work|"
    r"travell?ing|closed|asleep|sleeping|unavailable|on (?:vacation|holiday|leave|shift|the road)|"
    r"off(?! at| work))"
)
# The last of these before a time says how it is meant.
_LEAD = pattern(
    rf"""\b(?:
    (?P<bare>not (?:right )?now|now|at the moment|not (?:yet|really|sure|a good time)|but|so|
        why (?:not|dont)|dont (?:know|mind)|if not|(?:i )?mean|sorry|actually|otherwise)
    |(?P<refused>(?:dont|doesnt|cant|wont|not|never|isnt|couldnt|no calls?|nothing)
        (?: (?:you|be|get|come|ever|really|able to|going to|gonna|want you to))*
        (?: (?:{_CALL}|{_AROUND}|do|make it)\b)*|{_BUSY}|(?:anything|day) but|except|bar|
        forget|scratch|
        instead of|rather than|i work|works (?=until))
    |(?P<wanted>{_CALL}|(?:how|what) about|let us|make (?:it|that)|prefer|rather|better|best|
        maybe|(?:can|could|we|you) do|get back to|give (?:me|it)|go with)
    |(?P<free>(?:am|is|be|are|get|gets) {_AROUND}|back|free|available|finish(?:es)?|ends|lands?|
        (?:get|gets|am|is|be) (?:off|out (?=at|of work|around))|returns?|comes in|break|we open|
        an? (?:opening|slot|gap|window))
    |(?P<aside>i (?:have|got|had|was|leave|start(?:ed)?|go|pick|drop|
        am (?:at|in|seeing|leaving|going))|
        appointment|meetings?|dentist|doctor|class|surgery|pickup|paid|payday|due|bill|delivery|
        been|was|were|had|called|said|told|sent|since|last(?!-)|every|we close|expires?|leaves|
        have a (?:good|nice|great|lovely|wonderful|blessed)|enjoy)
    )\b"""
)
_GOOD = r"(?:fine|good|better|best|okay|great|perfect|ideal|easier|easiest|grand|lovely|clear|open)"
_VERDICT = pattern(
    rf"""(?:(?:is|are|would|will|should|might|be|probably|really|just|usually|all|both|pretty|a bit|
        sounds|looks|much|actually|though) )*
    (?:(?P<refused>(?:no|not|isnt|arent|never) (?:\w+ )??(?:{_GOOD}|possible|work|happen)|
        (?<=is )not|(?:doesnt|wont|dont|wouldnt) (?:really )?(?:work|suit|do)|
        (?<!\d )(?:out|bad|full|booked|busy|packed|crazy|terrible|impossible|tough|hard|a mess)|
        too (?:early|late|soon)|a nightmare|(?<!, )dont call(?! me (?:before|after))|
        no (?=,|i cant|$))
    |(?P<wanted>{_GOOD}|works?|suits?|do\b(?! you)|i (?:am|will be) {_AROUND}|i can\b)
    |(?P<busy>i (?:am|will be) (?:{_BUSY}|not|in (?:a )?meetings?)|i (?:cant|have|work))
        (?! (?:\w+ ){{0,2}}(?:now|today|at the moment))
    )\b ?"""
)
_POINTS_BACK = re.compile(
    rf"{_CALL} (?:\w+ ){{0,3}}?(?:(?P<bound>after|before) (?:that|then|,|$)|then|that day)"
    r"|\b(?:sometime|so) (?P<also_bound>after|before) (?:that|then)|after that (?:is|would|works)"
)
_FREE_UNTIL = re.compile(rf"\b(?:{_AROUND}|{_CALL}(?: me)?|sometime|up|only)$")
_LEAD_WORDS = 12


@dataclass(slots=True, eq=False)
class Mention:
    when: When
    # Where it stands in the plain text.
    start: int
    end: int
    # "after", "before", "until" and the like, until the stance shows what they mean.
    bound: str | None = None
    stance: Stance = "bare"
    # The second of "Monday or Tuesday".
    is_alternative: bool = False
    quote: str = ""
    # The words for each part of `when`, for when only that part is kept.
    part_quotes: dict[str, str] = field(default_factory=dict)


def find_mentions(plain: PlainText, now: datetime) -> list[Mention]:
    """`now` is the end of the call, in the callee's zone."""
    text = plain.text
    if not _possible_starts(text):
        return []
    mentions = _grouped(text, _parts(plain, now.date()))
    judged_to = 0
    for n, mention in enumerate(mentions):
        previous = mentions[n - 1] if n else None
        following = mentions[n + 1].start if n + 1 < len(mentions) else len(text)
        judged_to = _judge(mention, previous, text[judged_to : mention.start], text, following)
        mention.quote = plain.quote(_quote_start(mention, previous, text), mention.end)
        _apply_bound(mention, now.date())
    return mentions


@cached_by_text
def _possible_starts(text: str) -> list[tuple[int, int]]:
    """Each place where a rule fits, with the number of the first that does."""
    return [
        (start, next(n for n, (form, _) in enumerate(_RULES) if form.match(text, start)))
        for start in map(re.Match.start, _ANY_RULE.finditer(text))
    ]


def _parts(plain: PlainText, today: date) -> list[Mention]:
    text = plain.text
    parts: list[Mention] = []
    for start, first_rule in _possible_starts(text):
        taken = parts[-1].end if parts else 0
        if start < taken:
            continue
        for form, read in _RULES[first_rule:]:
            if (said := form.match(text, start)) and (when := read(said, today)):
                led = _BOUND.search(text, max(taken, start - 30), start)
                parts.append(Mention(when, led.start() if led else start, said.end()))
                parts[-1].bound = led and led["bound"]
                parts[-1].part_quotes = dict.fromkeys(when.parts, plain.quote(start, said.end()))
                break
    return parts


def _grouped(text: str, parts: list[Mention]) -> list[Mention]:
    """Joins "Friday", "at two" and "Eastern" into one time."""
    mentions: list[Mention] = []
    for part in parts:
        last = mentions[-1] if mentions else None
        if last and _LINKS.fullmatch(text, last.end, part.start) and _adds_to(last, part):
            last.when, last.end = last.when.amended(part.when), part.end
            last.bound = part.bound or last.bound
            last.part_quotes |= part.part_quotes
        else:
            mentions.append(part)
    return mentions


def _adds_to(mention: Mention, part: Mention) -> bool:
    old, new = mention.when, part.when
    if old.delay or new.delay or (mention.bound and part.bound):
        return False
    merged = old.amended(new)
    if old.period and new.period and old.period.start.hour < 12 > new.period.start.hour:
        part.when = replace(new, period=old.period)  # "first thing in the morning"
        return True
    return all(getattr(merged, name) == getattr(old, name) for name in old.parts)


def _judge(mention: Mention, previous: Mention | None, lead: str, text: str, limit: int) -> int:
    """Sets the stance from the words around the time, and returns where those words end."""
    clause = " ".join(lead.rpartition(",")[2].split()[-_LEAD_WORDS:])
    # The time's own first word may be the cue's last: "give me | an hour", "off | at five".
    reach = f"{clause} {text[mention.start : mention.end]}"
    cues = [cue.lastgroup for cue in _LEAD.finditer(reach) if cue.start() <= len(clause) + 1]
    led = cues[-1] if cues else "passing" if clause.count(" ") >= 2 else "bare"
    if previous and lead.strip(", ") in ("or", "and", "nor", "or maybe", "or on", "or else"):
        led, mention.is_alternative = previous.stance, True
    elif previous and previous.stance == "aside" and lead == ", " and not mention.when.has_day:
        led = "aside"

    if text.startswith(("is over ", "is done ", "is finished "), mention.end):
        mention.bound = "after"  # "once the weekend's over"
    elif led == "aside" and text.startswith("same time ", mention.end):
        led = "bare"  # "no wait I've got the dentist Friday same time"

    verdict = _VERDICT.match(text, mention.end, limit)
    said = verdict.lastgroup if verdict else None
    if said == "busy":
        # "Call tomorrow I'm busy" has lost its comma. "Tomorrow I'm busy until two" goes on.
        said = None if led == "wanted" or text.startswith("until", limit) else "refused"
    elif said == "wanted" and led == "refused" and clause.endswith(("cant do", "dont call", "not")):
        said = None
    stance = said or led
    if stance in ("aside", "passing", "refused") and (
        back := _POINTS_BACK.search(text, mention.end, limit)
    ):
        bound = back["bound"] or back["also_bound"]
        if stance != "refused" or bound:
            stance, mention.bound = "wanted", _bound_pointed_to(mention, bound)
    if mention.bound in ("until", "through") and not _FREE_UNTIL.search(clause):
        stance = "refused"  # "I'm in a meeting until three", "leave it until Monday"
    if (
        text.startswith("for ", mention.start)
        and stance in ("refused", "aside")
        and "been" not in clause
    ):
        stance = "free"  # "I'm busy for another hour"
    mention.stance = cast(Stance, stance)
    return verdict.end() if verdict and said else mention.end


def _quote_start(mention: Mention, previous: Mention | None, text: str) -> int:
    """Without its first words, "don't call before ten" would say the opposite."""
    if not (mention.bound and mention.stance == "refused"):
        return mention.start
    since = max(previous.end if previous else 0, text.rfind(",", 0, mention.start))
    cues = [cue.start() for cue in _LEAD.finditer(text, since, mention.start)]
    return cues[-1] if cues else mention.start


def _bound_pointed_to(mention: Mention, bound: str | None) -> str | None:
    """In "I'm away until Monday, call after that", Monday is already the first free day."""
    return None if mention.bound == "until" else bound or mention.bound


def _apply_bound(mention: Mention, today: date) -> None:
    """Turns "not before two" into a start, and "by five" into a deadline."""
    bound, when, refused = mention.bound, mention.when, mention.stance == "refused"
    if not bound or when.delay or mention.stance == "aside":
        return
    mention.bound = None
    opens = bound in ("after", "past", "later than")
    opens |= bound == "by" and mention.stance == "free"  # "he'll be back by two"
    if refused:
        opens, mention.stance = not opens, "free"
    if when.clock:
        if not opens and not when.deadline:
            mention.when = replace(when, clock=None, deadline=when.clock)
    elif not when.has_hour and (days := when.dates(today)):
        if not opens:
            mention.when = When(days=Days(today, days.last - timedelta(days=bound == "before")))
        elif bound in ("after", "past", "later than", "through"):
            first = days.last + timedelta(days=1)
            mention.when = When(days=Days(first, first + timedelta(days=6)))

"""Follows a call's talk of times to the one that stands at its end."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from agents.dialing.callbacks.hours import OWN_ZONE
from agents.dialing.callbacks.mentions import Mention, find_mentions
from agents.dialing.callbacks.references import referred_to
from agents.dialing.callbacks.when import When
from agents.dialing.callbacks.words import PlainText
from agents.scripted import cached_by_text
from schemas.call import Turn

# Talk of a later call, by either side.
_LATER_CALL = re.compile(
    r"(?<!this )(?<!quick )(?<!courtesy )\b(?:call|ring|phone) (?!is |was |from |may |cent)|"
    r"\btry (?:me|you|her|him|us|them|again|back)\b|\b(?:callback|check back|check in|follow up|"
    r"get back to|reach (?:me|you|her|him|out)|catch (?:me|you|her|him)|a (?:bell|buzz|shout)|"
    r"(?:better|another|best) (?:time|day)|give me (?:\d+|an) (?:minute|hour))\b"
)
_MAY_BE_LATER_CALL = re.compile(
    r"\b(?:call(?:back)?|ring|phone|try|check|follow|back|reach|catch|bell|buzz|shout|better|"
    r"another|best|time|talk|speak|minutes?|momento?|now|when|gimme|"
    r"cu[a\u00e1]ndo|hablar|ll[a\u00e1]m\w+|m[a\u00e1]r[qc]\w+)\b",
    re.IGNORECASE,
)
# After one of these from the agent, a time alone is an answer about when to call.
_ASKS_FOR_TIME = re.compile(
    r"\b(?:when|what (?:time|day)|(?:good|bad|okay) time|a (?:minute|moment|2th|sec)|\d+ minute|"
    r"talk|now|momento|hablar|available|speak)\b"
)
_ASKS_TO_TALK = re.compile(
    r"\b(?:when (?:is|would be) (?:best|good|better)|when (?:suits|works|le viene)|when , $|"
    r"(?:can|could) (?:we|you) (?:talk|speak)|(?:good|bad) time|is now|puede hablar|"
    r"(?:have|got|tiene) a (?:minute|moment|momento|2th|sec))(?!\w)"
)
_PROPOSES = re.compile(
    r"\b(?:(?:how|what) about|works?|suits?|better|okay|good|fine|say|so|shall|should|"
    r"(?:can|could|will) (?:i|we|do)|(?:i|we) (?:can|could|will))\b"
)
_YES = re.compile(
    r"\b(?:yes|sure|okay|fine|works?|good|great|perfect|please|correct|right|lovely|grand|deal|"
    r"absolutely|definitely|of course|go (?:ahead|on)|do that|will do|would do|suits|guess|"
    r"suppose|why not|no (?:problem|worries)|if you (?:like|want|must)|better|aye|bueno|that is it|"
    r"talk (?:to you )?then|see you then|can do|a plan|cool|got it|exactly|by all means)\b"
)
_NO = re.compile(
    r"(?<!why )\b(?:no(?! problem| worries)|nope|nah|neither|not(?! now| a problem| right now)|"
    r"cant(?! talk)|wont|doesnt|dont(?! mind| see why)|isnt|too (?:early|late|soon))\b"
)
_CHOICE = re.compile(
    r"\b(?:(?P<first>the 1th|former|earlier 1)|the 2th|latter|later 1|last 1) (?!of)"
)
_WITHDRAWS = re.compile(
    r"\b(?:never ?mind|(?:scratch|forget|cancel) that|that (?:wont|doesnt) work|"
    r"(?:dont know|not sure|cant say|no idea) when|i will (?:call|ring) you)\b"
)
# The limits bound the work. The turns are those around the callback, or else the call's last.
_MOST_TURNS = 30
_LAST_CHARS = 1000
# How many turns a time alone still counts for, after talk of a later call.
_TOPIC_TURNS = 3
# In a longer turn, a time may have nothing to do with the call that is spoken of.
_PLAIN_REPLY_WORDS = 30


@dataclass(frozen=True, slots=True)
class Agreement:
    when: When = field(default_factory=When)
    # Where each part of `when` comes from, in the order spoken.
    sources: dict[str, Mention] = field(default_factory=dict)
    # Whether somebody spoke of a later call in so many words.
    explicit: bool = False

    @property
    def words(self) -> str | None:
        """The words that still stand. Of "Thursday at three", "make it four" leaves "Thursday"."""
        held = {part: source for part, source in self.sources.items() if part in self.when.parts}
        quotes = [
            source.quote
            if all(held.get(each) is source for each in source.when.parts)
            else source.part_quotes.get(part, source.quote)
            for part, source in held.items()
        ]
        return ", ".join(dict.fromkeys(quotes)) or None

    def amended(self, source: Mention, when: When | None = None) -> "Agreement":
        """With the time that was mentioned, or with just the parts `when` of it."""
        when = when or source.when
        sources = {part: old for part, old in self.sources.items() if part not in when.parts}
        sources |= dict.fromkeys(sorted(when.parts), source)
        return replace(self, when=self.when.amended(when), sources=sources)

    def only_day(self) -> "Agreement":
        return replace(self, when=self.when.only_day())


def find_agreement(turns: Sequence[Turn], now: datetime, evidence: Collection[int]) -> Agreement:
    """`evidence` holds the turns in which a reader heard a callback."""
    agreed = Agreement()
    offers: list[Agreement] = []
    last_on_topic = last_explicit = last_changed = -_MOST_TURNS
    end = min(len(turns), max(evidence, default=len(turns)) + _MOST_TURNS // 2)
    for n in range(max(0, end - _MOST_TURNS), end):
        plain, spoken_of = _read(turns[n].text[-_LAST_CHARS:])
        agent = turns[n].speaker != "user"
        if (spoken_of or n in evidence) and n - last_changed > _TOPIC_TURNS and not agreed.explicit:
            agreed = Agreement()  # That was the time of something else, such as a delivery.
        if spoken_of or (agent and _asks_to_talk(plain.text)):
            last_explicit = n
        asks = agent and _invites_a_time(plain.text)
        if spoken_of or asks or n in evidence or n + 1 in evidence:
            last_on_topic = n
        if n - last_on_topic > _TOPIC_TURNS:
            offers = []
            continue
        mentions = find_mentions(plain, now)
        if agent:
            offers = _offers(agreed, mentions, now)
            continue
        replied = _after_reply(agreed, offers, plain, mentions, now)
        if replied is not agreed and replied != agreed:
            explicit = agreed.explicit or (
                n - last_explicit <= 1 and plain.size <= _PLAIN_REPLY_WORDS
            )
            agreed = replace(replied, explicit=explicit)
            last_on_topic = last_changed = n
        offers = []
    return agreed


def may_set_later_call(turns: Sequence[Turn]) -> bool:
    """A quick test that spares most calls the search for a time.

    An agreement is `explicit` only if the callee speaks of a later call, or answers a turn that
    does, or answers the agent's asking to talk.
    """
    if not any(_MAY_BE_LATER_CALL.search(turn.text) for turn in turns):
        return False
    for turn, following in zip(turns, [*turns[1:], None], strict=True):
        agent = turn.speaker != "user"
        if not agent or (following and following.speaker == "user"):
            plain, spoken_of = _read(turn.text[-_LAST_CHARS:])
            if spoken_of or (agent and _asks_to_talk(plain.text)):
                return True
    return False


@cached_by_text
def _read(turn: str) -> tuple[PlainText, bool]:
    """The turn in plain spelling, and whether it speaks of a later call."""
    plain = PlainText(turn)
    return plain, _LATER_CALL.search(plain.text) is not None


@cached_by_text
def _asks_to_talk(text: str) -> bool:
    return _ASKS_TO_TALK.search(text) is not None


@cached_by_text
def _invites_a_time(text: str) -> bool:
    return bool(_ASKS_FOR_TIME.search(text) or _PROPOSES.search(text))


def _offers(agreed: Agreement, mentions: list[Mention], now: datetime) -> list[Agreement]:
    """What the agent proposes: one time, or several to choose from."""
    offers: list[Agreement] = []
    for mention in mentions:
        when = mention.when
        just_today = when.parts == {"days"} and when.days == (now.date(), now.date())
        # "I have Monday or Tuesday" is an offer when the agent says it.
        aside = mention.stance == "aside" and not any(m.is_alternative for m in mentions)
        if mention.stance == "refused" or aside or just_today:
            continue
        if not offers:
            offers.append(agreed.amended(mention))
        elif mention.is_alternative:
            shared = agreed if when.has_day else offers[-1].only_day()
            offers.append(shared.amended(mention))
        else:
            offers[-1] = offers[-1].amended(mention)
    return offers


def _after_reply(
    agreed: Agreement,
    offers: list[Agreement],
    plain: PlainText,
    mentions: list[Mention],
    now: datetime,
) -> Agreement:
    today = now.date()
    if len(offers) > 1 and (choice := _CHOICE.search(plain.text)):
        return offers[0 if choice["first"] else 1]
    offer = _chosen(offers, mentions, now)
    earlier = (offer or agreed).when
    chosen = _preferred(mentions)
    if offer:
        opening = plain.text[: mentions[0].start] if mentions else plain.text
        yes, no = _YES.search(opening), _NO.search(opening)
        if offer.when.zone and yes and not no and any(m.when.zone == OWN_ZONE for m in mentions):
            return offer  # "Yes, that's eleven for me."
        named = [m.when.dates(today) for m in chosen if m.when.has_day]
        same_day = all(days == offer.when.dates(today) for days in named)
        if chosen and same_day:
            agreed = offer.only_day() if no else offer
        elif not chosen and not no and yes:
            agreed = offer
    if not chosen and _WITHDRAWS.search(plain.text):
        return Agreement()

    for mention in mentions:
        when = mention.when
        if mention.stance == "refused":
            agreed = _without(agreed, mention, now, goes_on=bool(chosen))
        elif mention in chosen:
            if mention.is_alternative:
                taken = agreed.when.parts | ({"days", "weekday"} if agreed.when.has_day else set())
                when = When(**{part: getattr(when, part) for part in when.parts - taken})
            agreed = agreed.amended(mention, when)
    if reference := referred_to(plain, earlier, agreed.when, now):
        agreed = agreed.amended(reference)
    return agreed


def _preferred(mentions: list[Mention]) -> list[Mention]:
    """The times that the speaker wants, and any zone that they name."""
    asked = [m for m in mentions if m.stance in ("wanted", "bare")]
    weaker = ("free",) if any(m.stance == "wanted" for m in asked) else ("free", "passing")
    has_day = any(m.when.has_day or m.when.delay for m in asked)
    has_start = any(m.when.clock or m.when.delay for m in asked)

    def fills_gap(when: When) -> bool:
        return not (has_day and (when.has_day or when.delay)) and not (has_start and when.clock)

    return [
        m
        for m in mentions
        if m in asked or m.when.parts == {"zone"} or (m.stance in weaker and fills_gap(m.when))
    ]


def _chosen(offers: list[Agreement], mentions: list[Mention], now: datetime) -> Agreement | None:
    """The offer that a reply is about."""
    for mention in _preferred(mentions):
        said = mention.when
        for offer in offers:
            if said.has_day:
                fits = said.dates(now.date()) == offer.when.dates(now.date())
            elif said.clock and offer.when.clock:
                fits = said.clock.hour % 12 == offer.when.clock.hour % 12
            else:
                fits = offer.when.parts <= offer.when.amended(said).parts
            if fits:
                return offer
    return offers[0] if offers else None


def _without(agreed: Agreement, refused: Mention, now: datetime, *, goes_on: bool) -> Agreement:
    """What is left once a time is turned down."""
    said, held, today = refused.when, agreed.when, now.date()
    if said.has_day and said.has_hour and goes_on and not held.parts:
        # "Tomorrow at two is no good, make it four" is still about tomorrow.
        is_today = said.dates(today) == (today, today)
        return agreed if is_today else agreed.amended(refused, said.only_day())
    if said.has_day and said.dates(today) != held.dates(today):
        return agreed
    if not said.has_hour:
        return replace(agreed, when=replace(held, days=None, weekday=None) if goes_on else When())
    if (said.clock and said.clock == held.clock) or (said.period and said.period == held.period):
        return agreed.only_day() if goes_on else Agreement()
    return agreed

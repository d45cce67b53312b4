"""Decides whether the callee said so little that a reviewer would have nothing to read."""

from collections.abc import Set

from agents.extraction.dialogue.cues import Cue, Reply
from agents.extraction.dialogue.speech import BUSINESS, CONTACT, EDGE, NAME, PAUSE
from schemas.disposition import Finding

# Cues that say who is speaking, and nothing about what they want.
INTRODUCTIONS: tuple[Cue, ...] = ("is_contact", "thats_me", "confirms", "owns", "decides")
PLEASANTRIES: frozenset[Cue] = frozenset(
    {*INTRODUCTIONS, "yes", "no", "okay", "greeting", "small_talk", "correction"}
    | {"business_answers", "right_place", "other_name", "not_me"}
)
UNSPOKEN = frozenset({EDGE, PAUSE, BUSINESS, CONTACT, NAME})

# From a stranger, a few words that we do not know may be "wrong number" put another way.
STRAY_WORDS = 3
# The decision maker gets one brief remark, and as much again in which to say who they are.
REMARK_WORDS = 6


def said_little(replies: list[Reply], party: Finding | None, function_words: Set[str]) -> bool:
    # A brief objection may be an opt-out put another way, and must not be rung again unread.
    if any(reply.first("undecided", "objects") for reply in replies):
        return False
    if not party or party.value != "DECISION_MAKER":
        return _keeps_within(STRAY_WORDS, replies, UNSPOKEN)
    handed_over = [reply.turn for reply in replies if reply.first("fetches", "away", "screens")]
    came_on = max((turn for turn in handed_over if turn < party.evidence[0].turn), default=-1)
    own = [reply for reply in replies if reply.turn > came_on]
    return _keeps_within(REMARK_WORDS, own, UNSPOKEN | function_words)


def _keeps_within(allowance: int, replies: list[Reply], ignored: Set[str]) -> bool:
    """Counts words that no pleasantry explains. A turn that is an opening has its own allowance."""
    total = 0
    for reply in replies:
        words = list(reply.speech.words)
        for said in reply.said:
            if said.cue in PLEASANTRIES:
                words[said.start : said.end] = [EDGE] * (said.end - said.start)
        count = sum(word not in ignored for word in words)
        opening = not reply.prompted or reply.first(*INTRODUCTIONS)
        total += max(count - allowance, 0) if opening else count
        if total > allowance:
            return False
    return True

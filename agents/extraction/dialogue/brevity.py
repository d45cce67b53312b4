"""Decides whether the callee said so little that a reviewer would have nothing to read."""

from collections.abc import Container, Set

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

# Whoever picks up may give a name or a firm in about this many words that we do not know.
OPENING_WORDS = 3


def said_little(
    replies: list[Reply],
    party: Finding | None,
    function_words: Set[str],
    introductions: Container[int],
) -> bool:
    """A remark that we do not understand, however short, may be an opt-out put another way.

    The words of the turns in `introductions` count as understood. Their cues still count.
    """
    if any(reply.first("undecided", "objects") for reply in replies):
        return False
    if party and party.value == "DECISION_MAKER":
        handed_over = [reply.turn for reply in replies if reply.first("fetches", "away", "screens")]
        came_on = max((turn for turn in handed_over if turn < party.evidence[0].turn), default=-1)
        replies = [reply for reply in replies if reply.turn > came_on]
    return all(
        reply.turn in introductions or _unexplained(reply, function_words) <= _allowance(reply)
        for reply in replies
    )


def _allowance(reply: Reply) -> int:
    return OPENING_WORDS if not reply.prompted or reply.first(*INTRODUCTIONS) else 0


def _unexplained(reply: Reply, function_words: Set[str]) -> int:
    words = list(reply.speech.words)
    for said in reply.said:
        if said.cue in PLEASANTRIES:
            words[said.start : said.end] = [EDGE] * (said.end - said.start)
    return sum(word not in UNSPOKEN and word not in function_words for word in words)

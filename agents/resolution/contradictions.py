"""Finds a conversation in a call that the provider says reached nobody, or failed."""

from collections.abc import Mapping
from itertools import pairwise

from schemas.call import CallFacts
from schemas.disposition import RECORDINGS, WRONG_NUMBERS, Dimension, Entry, Value
from schemas.extraction import Heard

# Each of these asks something other than another try of the dialer.
_NEWS: frozenset[Value] = WRONG_NUMBERS | {
    "SUCCESS",
    "CALLBACK",
    "INTERESTED",
    "NOT_INTERESTED",
    "INVALID_NUMBER",
}
# A menu answers questions too, and a platform can fail in the middle of any conversation.
_NOBODY_ANSWERED: frozenset[Value] = frozenset(
    {"VOICEMAIL", "NO_ANSWER", "BUSY", "INVALID_NUMBER", "BLOCKED"}
)
# A greeting that the agent talks over can look like one answer.
_ANSWERS_IN_A_CONVERSATION = 2
# "Hello?" and "Who's this?" answer nothing.
_WORDS_IN_AN_ANSWER = 3


def words_contradict_provider(
    call: CallFacts, vector: Mapping[Dimension, Entry], decided_by: Dimension | None, heard: Heard
) -> bool:
    if decided_by not in ("d1Connection", "d6System") or vector[decided_by].evidence:
        return False
    claimed = vector[decided_by].value
    if claimed != "PLATFORM_ERROR" and any(f.value in RECORDINGS for f in heard.findings):
        return False

    # What is said before the agent has spoken may be a mailbox's "call me back".
    opened = next((n for n, turn in enumerate(call.turns) if turn.speaker == "agent"), -1)
    after = opened if claimed in ("VOICEMAIL", "IVR") else -1
    said = {
        entry.value
        for entry in vector.values()
        if any(quoted.turn > after for quoted in entry.evidence)
    }
    # An invalid number ends the lead, so any sign of a person is worth a look.
    if said & _NEWS or (said and claimed == "INVALID_NUMBER"):
        return True
    answers = sum(
        "?" in asked.text and len(reply.text.split()) >= _WORDS_IN_AN_ANSWER
        for asked, reply in pairwise(call.turns)
        if (asked.speaker, reply.speaker) == ("agent", "user")
    )
    return answers >= _ANSWERS_IN_A_CONVERSATION and claimed in _NOBODY_ANSWERED

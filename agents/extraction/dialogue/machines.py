"""Tells a recording from a person, and finds where one gave way to the other."""

from dataclasses import dataclass

from agents.extraction.dialogue.cues import IMPLIED, LIKELY, PLAIN, Cue, Reply, Said
from schemas.disposition import Finding, Value

MACHINES: dict[Cue, Value] = {"screening": "SCREENED", "voicemail": "VOICEMAIL", "ivr": "IVR"}

STOCK: tuple[Cue, ...] = ("scripted", "announces")
# A recogniser cuts a greeting into at most about this many turns.
GREETING_TURNS = 3

_RESPONDS: tuple[Cue, ...] = (
    *("live", "thats_me", "confirms", "decides", "stand_in", "staff", "screens"),
    *("wrong_number", "left", "gone", "passed_on"),
    *("opt_out", "no_calls", "refuses", "interested", "commits"),
)
# What shows that a stock phrase came from a person.
CONVERSES: tuple[Cue, ...] = (
    *_RESPONDS,
    "yes",
    "away",
    "fetches",
    "closed",
    "declines",
    "call_back",
)
# What shows that someone has picked up, once a recording has finished.
PICKS_UP: tuple[Cue, ...] = (*_RESPONDS, "greeting", "is_contact", "other_name", "owns")


@dataclass(frozen=True)
class Line:
    connection: Finding | None  # None where nothing sounded like a machine
    spoken: list[Reply]  # the turns that were a person's
    person_before_machine: bool = False


def read_line(replies: list[Reply]) -> Line:
    signs = {at: sign for at, reply in enumerate(replies) if (sign := reply.first(*MACHINES))}
    confidence = PLAIN
    if not signs:
        signs, confidence = _scripted_greeting(replies), LIKELY
    if not signs:
        return Line(None, replies)

    spoken: list[Reply] = []
    person: Said | None = None
    person_before_machine = False
    start = 0
    for stop in [*signs, len(replies)]:
        stretch = replies[start:stop]
        before_machine = stop < len(replies)
        sign = _puts_through(stretch) if before_machine else _picks_up(stretch)
        if sign:
            person, person_before_machine = sign, before_machine
            spoken += stretch
        start = stop + 1
    if person:
        return Line(person.finding("HUMAN", IMPLIED), spoken, person_before_machine)

    # A screening service ends by taking a message, and a menu may end in a mailbox.
    heard = [said for at in signs for said in replies[at].said]
    for cue, value in MACHINES.items():
        if sign := next((said for said in heard if said.cue == cue), None):
            return Line(sign.finding(value, confidence), [])
    return Line(next(iter(signs.values())).finding("VOICEMAIL", confidence), [])


def _scripted_greeting(replies: list[Reply]) -> dict[int, Said]:
    """A person may use a stock phrase. Two are a recording, and so is one that answers nothing."""
    signs: dict[int, Said] = {}
    phrases = 0
    for at, reply in enumerate(replies):
        responds = reply.prompted and reply.first(*_RESPONDS) and not reply.first(*STOCK)
        if responds or reply.first("live", "thats_me", "confirms"):
            break
        reached = 0
        for said in reply.said:
            # Only a recording makes excuses before anyone has asked for anything.
            stock = said.cue in STOCK or (said.cue in ("away", "busy") and not reply.prompted)
            if stock and said.start >= reached:
                signs[at] = said
                phrases += 1
                reached = said.end
    if phrases == 1 and len(replies) <= GREETING_TURNS and replies[-1].first("announces"):
        converses = any(reply.prompted and reply.first(*CONVERSES) for reply in replies)
        return {} if converses else signs
    return signs if phrases > 1 else {}


def _picks_up(replies: list[Reply]) -> Said | None:
    for reply in replies:
        if sign := reply.first("live") or (not reply.first(*STOCK) and reply.first(*PICKS_UP)):
            return sign
    return None


def _puts_through(replies: list[Reply]) -> Said | None:
    """Only an answer to the agent counts: a greeting cut in two starts like a person."""
    for reply in replies:
        sign = reply.first("fetches", "screens", "live", "wrong_number", "left", "refuses")
        if not sign and not reply.first(*STOCK) and reply is not replies[0]:
            sign = reply.first("away", "staff", "stand_in", "gone")
        if sign and reply.prompted:
            return sign
    return None

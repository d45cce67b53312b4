"""Tells a recording from a person, and finds where one gave way to the other."""

from dataclasses import dataclass

from agents.extraction.dialogue.cues import IMPLIED, LIKELY, PLAIN, Cue, Reply, Said
from agents.extraction.dialogue.speech import EDGE, PAUSE
from schemas.disposition import Finding, Value

MACHINES: dict[Cue, Value] = {"screening": "SCREENED", "voicemail": "VOICEMAIL", "ivr": "IVR"}

STOCK: tuple[Cue, ...] = ("scripted", "announces")
# A recogniser cuts a greeting into at most about this many turns.
GREETING_TURNS = 3
# Nobody answers the phone with this many words and no question.
SPEECH_WORDS = 16
# Nor says this many over again, word for word.
LOOP_WORDS = 6
# A greeting says whose it is within this many words and marks.
INTRODUCTION_WORDS = 12

_RESPONDS: tuple[Cue, ...] = (
    *("live", "thats_me", "confirms", "decides", "stand_in", "staff"),
    *("wrong_number", "left", "gone", "passed_on"),
    *("opt_out", "no_calls", "refuses", "interested", "commits"),
)
# What shows that a stock phrase came from a person.
CONVERSES: tuple[Cue, ...] = (
    *_RESPONDS,
    *("yes", "no", "okay", "away", "screens", "fetches", "third_person", "declines", "call_back"),
)
# What shows that someone has picked up, once a recording has finished.
PICKS_UP: tuple[Cue, ...] = (*_RESPONDS, "greeting", "is_contact", "other_name", "owns", "comes_on")


@dataclass(frozen=True)
class Line:
    connection: Finding | None  # None where nothing sounded like a machine
    spoken: list[Reply]  # the turns that were a person's
    person_before_machine: bool = False


def read_line(replies: list[Reply]) -> Line:
    signs = _plain_signs(replies)
    confidence = PLAIN
    if not signs:
        signs, confidence = _stock_phrases(replies), LIKELY
    if not signs:
        if sign := _monologue(replies):
            return Line(sign.finding("VOICEMAIL", LIKELY), [])
        return Line(None, replies)

    spoken: list[Reply] = []
    person: Said | None = None
    person_before_machine = False
    start = 0
    for stop in [*signs, len(replies)]:
        stretch = replies[start:stop]
        before_machine = stop < len(replies)
        sign = _puts_through(stretch) if before_machine else _picks_up(stretch)
        if sign and not (before_machine and replies[stop].first("joke")):
            person, person_before_machine = sign, before_machine
            spoken += stretch
        start = stop + 1
    if person:
        return Line(person.finding("HUMAN", IMPLIED), spoken, person_before_machine)

    if sign := _dead_number(replies):
        return Line(sign.finding("INVALID_NUMBER", PLAIN), [])

    # A screening service ends by taking a message, and a menu may end in a mailbox.
    heard = [said for at in signs for said in replies[at].said]
    for cue, value in MACHINES.items():
        if sign := next((said for said in heard if said.cue == cue), None):
            return Line(sign.finding(value, confidence), [])
    return Line(next(iter(signs.values())).finding("VOICEMAIL", confidence), [])


def _dead_number(replies: list[Reply]) -> Said | None:
    """A carrier's announcement opens the call. It ends a lead, so a later one does not count."""
    for reply in replies[:GREETING_TURNS]:
        if sign := reply.first("dead_number"):
            return sign
        if reply.first("greeting", *CONVERSES):
            break
    return None


def _plain_signs(replies: list[Reply]) -> dict[int, Said]:
    """Machines' words, except from someone who has answered to their name and is talking shop."""
    signs: dict[int, Said] = {}
    answered: int | None = None
    for at, reply in enumerate(replies):
        if sign := reply.first(*MACHINES, "dead_number"):
            # A greeting may play along for one turn, or for longer if it then owns up.
            mailbox = answered == at - 1 and reply.first("voicemail")
            if answered is None or mailbox or reply.first("joke"):
                signs[at] = sign
        elif reply.first("fetches", "screens"):
            answered = None
        elif answered is None and reply.prompted and reply.first("thats_me", "confirms"):
            answered = at
    return signs


def _stock_phrases(replies: list[Reply]) -> dict[int, Said]:
    """A person may use one stock phrase. Two, before any answer to the agent, are a recording."""
    signs: dict[int, Said] = {}
    phrases = 0
    for at, reply in enumerate(replies):
        responds = reply.prompted and reply.first(*_RESPONDS, "screens") and not reply.first(*STOCK)
        if responds or reply.first("live", "thats_me", "confirms") or _speaks_for_another(reply):
            break
        reached = 0
        for said in reply.said:
            # Only a recording makes excuses before anyone has asked for anything.
            stock = said.cue in STOCK or (said.cue in ("away", "busy") and not reply.prompted)
            if stock and said.start >= reached:
                signs[at] = said
                phrases += 1
                reached = said.end
    return signs if phrases > 1 else {}


def _monologue(replies: list[Reply]) -> Said | None:
    """A speaker who never responds to the agent is a recording on less evidence."""
    for reply in replies:
        if reply.first("live", "asks") or (reply.prompted and reply.first(*CONVERSES, "busy")):
            return None
    opening, *rest = replies
    introduction = opening.first("introduces", "is_contact", "other_name", "bare_name")
    if introduction and introduction.start > INTRODUCTION_WORDS:
        introduction = None
    for reply in replies[:GREETING_TURNS]:
        unanswering = reply is opening or reply.runs_on
        if (unanswering or introduction) and (sign := reply.first("announces")):
            return sign
        # "This is Dana" ... "I'm not around", with no question between for it to answer.
        if unanswering and introduction and (sign := _excuse(reply)):
            return sign
    length = _length(opening)
    unasked = not opening.prompted and not opening.speech.question_marks
    if unasked and length >= SPEECH_WORDS and all(reply.runs_on for reply in rest):
        return introduction
    if length >= LOOP_WORDS and any(reply.speech.words == opening.speech.words for reply in rest):
        return introduction
    return None


def _excuse(reply: Reply) -> Said | None:
    """A stock phrase other than the introduction itself, or a request to hold."""
    taken = {said.start for said in reply.said if said.cue in ("introduces", "hold_on")}
    return next((s for s in reply.said if s.cue == "scripted" and s.start not in taken), None)


def _length(reply: Reply) -> int:
    return sum(word not in (EDGE, PAUSE) for word in reply.speech.words)


def _speaks_for_another(reply: Reply) -> bool:
    return reply.prompted and reply.first("third_person") is not None


def _picks_up(replies: list[Reply]) -> Said | None:
    for reply in replies:
        if sign := reply.first("live") or (not reply.first(*STOCK) and reply.first(*PICKS_UP)):
            return sign
    return None


def _puts_through(replies: list[Reply]) -> Said | None:
    """Only an answer to the agent counts: a greeting cut in two starts like a person."""
    for reply in replies:
        sign = reply.first("fetches", "screens", "wrong_number", "left", "refuses")
        may_be_greeting = reply is replies[0] and not _speaks_for_another(reply)
        if not sign and not may_be_greeting and not reply.first(*STOCK):
            sign = reply.first("away", "staff", "stand_in", "gone", "live")
        if sign and reply.prompted:
            return sign
    return None

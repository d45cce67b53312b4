"""Finds where the callee stood at the end: committed, to be rung again, keen, unwilling or busy."""

from dataclasses import dataclass

from agents.extraction.dialogue.cues import IMPLIED, LIKELY, Cue, Reply, Said
from schemas.disposition import Callback, Finding, Value

INTEREST: dict[Cue, Value] = {
    "interested": "INTERESTED",
    "refuses": "NOT_INTERESTED",
    "declines": "NOT_INTERESTED",
    "busy": "UNAVAILABLE",
}


@dataclass(frozen=True)
class Stance:
    findings: list[Finding]
    callback: Callback | None


def read_stance(replies: list[Reply], party: Value | None) -> Stance:
    interest: Said | None = None
    outcome: Said | None = None
    when: Said | None = None
    other_number = False
    for reply in replies:
        for said in reply.said:
            match said.cue:
                case "refuses" | "declines" if party == "GATEKEEPER" and _speaks_for_self(said):
                    pass
                case "commits" if party != "GATEKEEPER":
                    outcome = interest = said
                case "call_back" | "back_at" if said.cue == "call_back" or party == "GATEKEEPER":
                    # "Book me in, and call me on the day" is still a booking.
                    if not outcome or outcome.cue != "commits" or outcome.turn < said.turn - 2:
                        outcome = said
                case "refuses":
                    interest, outcome = said, None
                case "declines" if not outcome and not (interest and interest.cue == "refuses"):
                    interest = said
                case "interested" if party != "GATEKEEPER" and reply.prompted:
                    interest = said
                case "busy" if not interest:
                    interest = said
                case "other_number":
                    other_number = True
        if outcome and outcome.cue != "commits":
            when = _time_named(reply, outcome) or when

    findings = []
    if interest and (value := INTEREST.get(interest.cue, "INTERESTED")):
        findings.append(interest.finding(value, IMPLIED if interest.cue == "refuses" else LIKELY))
    if not outcome:
        return Stance(findings, None)
    if outcome.cue == "commits":
        return Stance([*findings, outcome.finding("SUCCESS", LIKELY)], None)
    callback = Callback(when=when.evidence.quote if when else None, other_number=other_number)
    return Stance([*findings, outcome.finding("CALLBACK", IMPLIED)], callback)


def _time_named(reply: Reply, request: Said) -> Said | None:
    """The time that goes with the request: the first after it, or else the last before it."""
    times: list[Said] = []
    for said in reply.said:
        if said.cue == "when" and not (times and said.start < times[-1].end):
            times.append(said)
    start = request.start if request.turn == reply.turn else 0
    return next((said for said in times if said.end > start), times[-1] if times else None)


def _speaks_for_self(said: Said) -> bool:
    """As in "I'm not interested", as opposed to "we're not" or "she is not"."""
    return "i" in said.speech.words[max(said.start - 3, 0) : said.start + 1]

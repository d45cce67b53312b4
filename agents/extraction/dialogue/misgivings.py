"""Withdraws a verdict on who answered when the rest of the call does not fit it.

The cues that settle a party are narrow, so a correction in other words would pass unheard. The
cues weighed here are wide, and can afford to be: they never decide anything.
"""

from collections.abc import Iterator

from agents.extraction.dialogue.cues import Cue, Reply, Said
from schemas.disposition import Party

# Misgivings that hint at a wrong number. The others leave only the speaker in doubt.
LOST_LEAD: tuple[Cue, ...] = ("looks_back", "maybe_gone", "wrong_place", "mistaken")
SPEAKS_FOR_THEM: tuple[Cue, ...] = ("away", "fetches", "screens")


def find_misgiving(replies: list[Reply], party: Party, basis: Said) -> Said | None:
    """The first words, in the turn of `basis` or after it, that tell against `party`."""
    since = [reply for reply in replies if reply.turn >= basis.turn]
    if (order := since[0].first("dictates")) and order.start <= basis.start:
        return order
    against = {
        "DECISION_MAKER": _against_decision_maker,
        "GATEKEEPER": _against_gatekeeper,
        "WRONG_PERSON": _against_wrong_person,
        "REASSIGNED": _against_reassigned,
    }[party]
    return next(filter(None, against(since, basis)), None)


def _against_decision_maker(since: list[Reply], basis: Said) -> Iterator[Said | None]:
    own, *later = since
    loose = basis.cue in ("confirms", "bare_name", "greeting", "other_name", "comes_on")
    if basis.cue == "confirms":
        yield own.first("unheard")  # "Yes? Who did you say?"
    if basis.cue in ("confirms", "thats_me"):
        yield own.after(basis, "third_person")  # "You got me, he never says where he's going"
    elif basis.cue == "is_contact" and own.first("third_person"):
        yield own.after(basis, *SPEAKS_FOR_THEM, "defers")
    for reply in since:
        yield reply.after(basis, "mistaken")
        if reply.after(basis, "correction") and (loose or reply.first("no")):
            yield reply.after(basis, "other_name", "not_me", "third_person", *SPEAKS_FOR_THEM)
    for reply in later:
        if reply.about_business:
            yield reply.first("maybe_gone", "wrong_place")
    if loose and later:
        yield later[0].first("fetches", "screens")


def _against_gatekeeper(since: list[Reply], basis: Said) -> Iterator[Said | None]:
    due_back = any(reply.first("still_there", "back_at", "call_back") for reply in since)
    for reply in since:
        if not due_back:
            yield reply.first("mistaken") or reply.after(basis, "wrong_place")
            yield reply.first("looks_back", "maybe_gone")
        yield reply.after(basis, "may_decide")
    # "She's in the back, one sec." Whoever then speaks, and not of her, may be her.
    if since[0].first("hold_on", "fetches"):
        for reply in since[1:]:
            if not reply.first("third_person"):
                yield reply.first("comes_on", "greeting", "yes", "other_name")


def _against_wrong_person(since: list[Reply], basis: Said) -> Iterator[Said | None]:
    own, *later = since
    # "Wrong guy" is also what an employee says, or an owner who will not buy.
    if "number" not in basis.words and "wrong" in basis.words:
        yield own.first("staff", "defers", "declines", "refuses")
    for reply in since:
        yield reply.after(basis, *SPEAKS_FOR_THEM, "stand_in", "right_place", "for_now")
        yield reply.first("maybe_gone", "once_theirs")
    for reply in later:
        yield reply.first("thats_me", "is_contact", "recognises", "commits", "staff")


def _against_reassigned(since: list[Reply], basis: Said) -> Iterator[Said | None]:
    own, *later = since
    yield own.after(basis, "for_now")  # "She left us for the afternoon"
    if basis.cue == "retired":
        yield own.first("wrong_place", "mistaken")  # "I'm retired, I never had a shop"
    if basis.cue == "passed_on":
        yield own.first("away", "fetches", "stand_in")  # "I've got his phone, he's driving"
    if basis.words[0] not in ("i", "we"):
        for reply in later:
            yield reply.first("thats_me", "recognises", "commits")

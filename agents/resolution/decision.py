"""Every step's findings become one disposition."""

from collections import defaultdict
from collections.abc import Iterable

from agents.dialing.callbacks import schedule_callback
from agents.resolution.doubts import is_assumed, is_guess, review_reasons
from agents.resolution.inbound import caller_said_nothing, fitting_a_caller
from agents.resolution.policy import Policy
from agents.resolution.provider import provider_findings
from agents.resolution.waterfall import walk, with_default
from schemas.call import CallFacts
from schemas.disposition import Callback, Dimension, Disposition, Entry, Finding, Vector
from schemas.extraction import Heard, ModelAnswer

# With its transcript withheld, a call longer than this may have held anything.
_SILENT_CALL_S = 30
# These calls are rung again, so a time that was plainly set counts even if no reader saw it.
_MAY_HOLD_A_TIME = frozenset({"interested", "unavailable", "hung_up", "needs_review"})


def resolve(
    call: CallFacts, heard: Heard, answer: ModelAnswer, policy: Policy, *, schedule: bool = True
) -> Disposition:
    """Without `schedule` the callback is left out, which is the slowest part to work out."""
    by_provider = provider_findings(call, heard, policy)
    by_words = [*heard.findings, *answer.findings]
    if call.direction == "inbound":
        by_words = fitting_a_caller(call, by_words)
    vector = with_default(
        _ranked([*by_provider, *by_words]),
        said_little=said_little(call, heard),
        picked_up=call.ending == "answered",
    )

    # The words change the headline only where the provider left it open, or for an opt-out.
    headline, decided_by = walk({finding.dimension: finding for finding in by_provider})
    if decided_by is None or "d5Compliance" in vector:
        headline, decided_by = walk(vector)

    party, outcome = vector.get("d2Party"), vector.get("d4Outcome")
    return Disposition(
        headline=headline,
        decided_by=decided_by,
        vector=Vector(**vector),
        review_reasons=review_reasons(call, vector, headline, decided_by, heard, answer, policy),
        flags=heard.flags,
        callback=_callback(call, heard, answer, outcome, headline) if schedule else None,
        business_remains=party is not None
        and party.value == "REASSIGNED"
        and (answer.business_remains if party.source == "llm" else heard.business_remains),
    )


def said_little(call: CallFacts, heard: Heard) -> bool:
    if call.transcript_missing:
        return call.duration_s is not None and call.duration_s <= _SILENT_CALL_S
    if call.direction == "inbound" and not caller_said_nothing(call):
        return False
    return heard.said_little or not call.callee_spoke


def _ranked(findings: Iterable[Finding]) -> dict[Dimension, Entry]:
    """The first finding for a dimension holds it, unless it is only a guess or an assumption."""
    rivals: dict[Dimension, list[Finding]] = defaultdict(list)
    for finding in findings:
        rivals[finding.dimension].append(finding)
    vector = {}
    for dimension, ranked in rivals.items():
        ranked.sort(key=lambda finding: (is_assumed(finding), is_guess(finding)))
        vector[dimension] = Entry(**vars(ranked[0]), outranked=ranked[1:])
    return vector


def _callback(
    call: CallFacts, heard: Heard, answer: ModelAnswer, outcome: Entry | None, headline: str
) -> Callback | None:
    found, turns = heard.callback, []
    if outcome and outcome.value == "CALLBACK":
        agreeing = [each for each in (outcome, *outcome.outranked) if each.value == "CALLBACK"]
        found, turns = found or Callback(), [e.turn for each in agreeing for e in each.evidence]
    if found or answer.callback:
        return schedule_callback(call, found, answer.callback, turns)
    if headline not in _MAY_HOLD_A_TIME:
        return None
    planned = schedule_callback(call, evidence=heard.planning_turns)
    return planned if planned and planned.when else None

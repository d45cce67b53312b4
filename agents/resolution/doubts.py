"""Why a call goes to a reviewer. Reviewers are few, so only a doubt that matters counts."""

from collections.abc import Mapping

from agents.resolution.contradictions import words_contradict_provider
from agents.resolution.policy import Policy
from agents.resolution.waterfall import walk
from schemas.call import CallFacts
from schemas.disposition import (
    MACHINES,
    WRONG_NUMBERS,
    Dimension,
    Entry,
    Finding,
    Headline,
    ReviewReason,
    Value,
)
from schemas.extraction import Heard, ModelAnswer

MIN_CONFIDENCE = 0.7
# The local model alone must be surer than that before it ends a lead.
_MIN_CONFIDENCE_TO_STOP = 0.8
_STOPS: frozenset[Value] = frozenset({"NOT_INTERESTED", "INVALID_NUMBER"})
# A local reader's likely guess at one of these ends no lead and claims no win, so it is not queued.
_LEAD_GOES_ON: frozenset[Headline] = frozenset({"callback", "interested", "unavailable"})

# Two steps that name different members of one group tell the dialer the same thing.
_SAME_NEWS: tuple[frozenset[Value], ...] = (
    MACHINES | {"NO_ANSWER", "BUSY"},
    WRONG_NUMBERS,
    frozenset({"SUCCESS", "TRANSFERRED"}),
    frozenset({"UNAVAILABLE", "HUNG_UP"}),
)


def review_reasons(
    call: CallFacts,
    vector: Mapping[Dimension, Entry],
    headline: Headline,
    decided_by: Dimension | None,
    heard: Heard,
    answer: ModelAnswer,
    policy: Policy,
) -> list[ReviewReason]:
    """The reasons, most harmful first."""
    unsure = decided_by is not None and is_unsure(vector[decided_by])
    guessed = {n for n, turn in enumerate(call.turns) if turn.speaker_guessed}
    flagged = any(flag.name in policy.holding_flags for flag in heard.flags)
    doubts: dict[ReviewReason, bool]
    if headline == "do_not_call":
        # The number is suppressed whoever answered, so no other doubt changes anything.
        unattributed = any(quoted.turn in guessed for quoted in vector["d5Compliance"].evidence)
        doubts = {
            "flagged": flagged,
            "unknown_speaker": unattributed,
            "low_confidence": unsure and not unattributed,
        }
        return [reason for reason, holds in doubts.items() if holds]

    hinted = {hint.kind for hint in heard.hints}
    harmless = decided_by is not None and is_guess(vector[decided_by]) and headline in _LEAD_GOES_ON
    party_settled = any(finding.dimension == "d2Party" for finding in answer.findings)
    doubts = {
        "possible_opt_out": (
            ("opt_out" in hinted and not answer.no_opt_out) or call.opt_out_signal == "unclear_key"
        ),
        "flagged": flagged,
        "unreadable_language": heard.unreadable_language and not answer.no_opt_out,
        "steps_disagree": (
            _steps_disagree(vector, headline)
            or words_contradict_provider(call, vector, decided_by, heard)
        ),
        "possible_wrong_number": (
            "wrong_number" in hinted and headline != "wrong_number" and not party_settled
        ),
        "low_confidence": unsure and not harmless,
        "no_headline": decided_by is None,
        "unknown_speaker": bool(guessed),
    }
    return [reason for reason, holds in doubts.items() if holds]


def is_unsure(finding: Finding) -> bool:
    stops_alone = finding.source == "local_model" and finding.value in _STOPS
    return finding.confidence < (_MIN_CONFIDENCE_TO_STOP if stops_alone else MIN_CONFIDENCE)


def is_guess(finding: Finding) -> bool:
    """A local reader's unsure finding, which stands only until the hosted model gives one."""
    return finding.source in ("phrase_list", "local_model") and is_unsure(finding)


def is_assumed(finding: Finding) -> bool:
    """A hang-up does not prove that a person answered: the provider's HUMAN is only a default."""
    return finding.value == "HUMAN" and finding.source.endswith("_analysis")


def _steps_disagree(vector: Mapping[Dimension, Entry], headline: Headline) -> bool:
    values = {entry.value for entry in vector.values()}
    return (
        # The provider kept the headline, and the words would have given another.
        walk(vector)[0] != headline
        or (headline == "success" and "NOT_INTERESTED" in values)
        or any(_contradicts(entry, other) for entry in vector.values() for other in entry.outranked)
    )


def _contradicts(entry: Finding, other: Finding) -> bool:
    pair = {entry.value, other.value}
    if len(pair) == 1 or is_assumed(other) or is_guess(other):
        return False
    return not any(pair <= same for same in _SAME_NEWS)

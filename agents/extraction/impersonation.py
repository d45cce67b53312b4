"""The model's understudy in rehearsals: a reply made up from keywords, and read like a real one.

It shows that the path runs. Its answers say nothing of accuracy.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from agents.extraction.prompt import NO_OPT_OUT, QUESTIONS, Wanted
from agents.extraction.reply import read_reply
from agents.extraction.transcript import excerpt
from schemas.call import RedactedCall, Turn
from schemas.extraction import Heard, ModelAnswer
from schemas.markers import ConstraintType, MarkerVersion, StrategyType

MODEL_NAME = "impersonated"

_CONFIDENCE = 0.8
_CONSTRAINTS: dict[ConstraintType, str] = {
    "trust": r"scam|never heard|how do I know|legit|burned",
    "capability": r"does it|can it|work with|already (?:have|use)",
    "time": r"busy|no time|bad time|middle of",
    "authority": r"my (?:boss|partner)|not my (?:call|decision)|have to ask",
    "risk": r"cost|price|expensive|contract|locked",
    "clarity": r"what is this|what's this|understand|what do you mean",
}
_STRATEGIES: dict[StrategyType, str] = {
    "social_proof": r"other|customers|reviews",
    "reduce_risk": r"free|trial|cancel|guarantee",
    "transfer_authority": r"colleague|specialist|transfer",
    "defer_detail": r"send|email|later",
    "push_commitment": r"book|schedule|sign",
    "acknowledge_limitation": r"understand|fair|sorry",
}
_AGREEMENT = re.compile(r"\b(?:sounds good|that works|let's do|book it|sign me up)", re.IGNORECASE)
_SIGNALS = {
    "customer_constraint": "blocker_event",
    "agent_response_strategy": "resolution_attempt",
    "commitment_quality": "commitment_event",
}


def impersonate(call: RedactedCall, heard: Heard, markers: MarkerVersion) -> ModelAnswer:
    """Agrees with the phrase list, and takes a talkative callee for the decision maker."""
    reply: dict[str, Any] = {name: _answer("UNKNOWN") for name in QUESTIONS}
    if not heard.hints:
        reply["opt_out"] = _answer(NO_OPT_OUT)
        said = [turn.text for turn in call.turns if turn.speaker == "user"]
        if said and not heard.said_little:
            reply["party"] = _answer("DECISION_MAKER", said[-1])
    for finding in heard.findings:
        for name, values in QUESTIONS.items():
            if finding.value in values and finding.evidence:
                reply[name] = _answer(finding.value, finding.evidence[0].quote)
    reply |= {
        "business_remains": heard.business_remains,
        "reason": "A rehearsal: no model was asked.",
        "markers": [
            {"description": "Rehearsal", "confidence": _CONFIDENCE}
            | {"signalType": _SIGNALS[moment["type"]], **moment}
            for moment in _moments(call.turns)
        ],
    }
    answer = read_reply(reply, call, excerpt(call), Wanted(markers))
    return answer.model_copy(update={"model": MODEL_NAME})


def _answer(value: str, quote: str | None = None) -> dict[str, Any]:
    return {"quote": quote, "value": value, "confidence": _CONFIDENCE}


def _moments(turns: Sequence[Turn]) -> Iterator[dict[str, Any]]:
    raised = None
    for index, turn in enumerate(turns):
        if turn.speaker == "agent" and raised:
            yield {
                "type": "agent_response_strategy",
                "turn": index,
                "strategy": _cue(_STRATEGIES, turn.text) or "reframe_scope",
                "target_constraint": raised,
            }
            raised = None
        elif turn.speaker == "user" and _AGREEMENT.search(turn.text):
            yield {
                "type": "commitment_quality",
                "turn": index,
                "commitment_type": "followup",
                "initiated_by": "agent",
                "reversibility": "high",
            }
        elif turn.speaker == "user" and (raised := _cue(_CONSTRAINTS, turn.text)):
            yield {
                "type": "customer_constraint",
                "turn": index,
                "constraint_type": raised,
                "explicit": True,
                "severity": 0.5,
            }


def _cue(cues: dict[Any, str], text: str) -> str | None:
    heard = (name for name, cue in cues.items() if re.search(rf"\b(?:{cue})", text, re.IGNORECASE))
    return next(heard, None)

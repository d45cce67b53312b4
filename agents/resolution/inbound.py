"""What changes when they rang us. The readers take every call for one that we made."""

import re
from collections.abc import Iterable

from schemas.call import CallFacts
from schemas.disposition import Finding

_WORD = re.compile(r"[^\W\d_]+")
_GREETINGS = frozenset(
    {"hello", "hi", "hey", "hola", "yes", "yeah", "no", "oh", "uh", "um", "okay", "sorry", "bye"}
    | {"is", "anyone", "anybody", "there"}
)


def caller_said_nothing(call: CallFacts) -> bool:
    """Two words are a whole request from someone who rang: "billing, please"."""
    words = (w for t in call.turns if t.speaker == "user" for w in _WORD.findall(t.text.lower()))
    return _GREETINGS.issuperset(words)


def handed_over(call: CallFacts) -> bool:
    """Once one of our people has the caller, the call ends with an ordinary hang-up."""
    return any(turn.speaker == "transfer_target" and turn.text.strip() for turn in call.turns)


def fitting_a_caller(call: CallFacts, findings: Iterable[Finding]) -> list[Finding]:
    """A caller who asks to be put through, or fetches someone, keeps nobody from us. And one who
    has had their say has not hung up on us."""
    unfit = {"GATEKEEPER"} if caller_said_nothing(call) else {"GATEKEEPER", "HUNG_UP"}
    return [finding for finding in findings if finding.value not in unfit]

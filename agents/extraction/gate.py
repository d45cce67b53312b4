"""Whether a call waits for its analysis, and whether it is worth a request to the model."""

from collections.abc import Sequence

from agents.resolution.doubts import is_guess
from schemas.call import CallFacts
from schemas.disposition import RECORDINGS, WRONG_NUMBERS, Finding
from schemas.extraction import Heard


def needs_model(call: CallFacts, by_provider: Sequence[Finding], heard: Heard) -> bool:
    if not call.callee_spoke:
        return False
    found = {finding.value for finding in (*by_provider, *heard.findings) if not is_guess(finding)}
    if "DO_NOT_CALL" not in found and any(hint.kind == "opt_out" for hint in heard.hints):
        return True
    return not found & (RECORDINGS | WRONG_NUMBERS)


def awaits_analysis(call: CallFacts, heard: Heard) -> bool:
    """The analysis can turn an answered call into a success or a mailbox. No opt-out waits."""
    if call.final or any(finding.value == "DO_NOT_CALL" for finding in heard.findings):
        return False
    if call.opt_out_signal or any(hint.kind == "opt_out" for hint in heard.hints):
        return False
    if call.ending in ("unknown", "error"):
        return call.callee_spoke
    return call.ending in ("answered", "transferred", "callback")

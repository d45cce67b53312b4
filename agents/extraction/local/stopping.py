"""Weighs the two readers on what ends a lead for good: an opt-out, or a wrong number.

The phrase list's word multiplies the odds that the model gives. The figures here were chosen on
calls that the model was not trained on; docs/who-answered.md has what they achieve.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from agents.extraction.local.labels import Label
from agents.extraction.local.scored import Scored, length_odds, times_odds, with_confidence
from schemas.disposition import Finding
from schemas.extraction import Hint
from schemas.providers.opt_outs import is_stop_word


@dataclass(frozen=True, slots=True)
class Rule:
    kind: Literal["opt_out", "wrong_number"]
    labels: tuple[Label, ...]
    # What a finding of the phrase list in the same turn, or a hint, multiplies the odds by.
    finding_odds: float
    hint_odds: float
    # From this chance up to `_ACTS`, the result is a hint.
    hints: float


_ACTS = 0.9
# A missed opt-out breaks the law, so a slight chance of one is queued. A false wrong number throws
# a lead away, so its phrases need more from the model.
_OPT_OUT = Rule("opt_out", ("opt_out",), finding_odds=30, hint_odds=4, hints=0.04)
WRONG_NUMBER = Rule(
    "wrong_number", ("wrong_person", "reassigned"), finding_odds=15, hint_odds=4, hints=0.3
)


def weigh_opt_out(
    windows: Sequence[Scored], found: Finding | None, hint: Hint | None
) -> Finding | Hint | None:
    def context_odds(window: Scored) -> float:
        # An opt-out ends most calls, so the last windows count in full however long this one is.
        return 1.0 if window.turn >= windows[-2:][0].turn else length_odds(windows)

    return weigh(_OPT_OUT, windows, found, hint, context_odds)


def weigh(
    rule: Rule,
    windows: Sequence[Scored],
    found: Finding | None,
    hint: Hint | None,
    context_odds: Callable[[Scored], float],
) -> Finding | Hint | None:
    """`found` and `hint` are the phrase list's. `context_odds` is what the rest of the call says
    for or against a window."""
    quoted = found.evidence[0] if found else hint.evidence if hint else None
    phrase_odds = rule.finding_odds if found else rule.hint_odds

    def seconded(window: Scored) -> bool:
        return quoted is not None and window.turn == quoted.turn

    def chance(window: Scored) -> float:
        odds = context_odds(window) * (phrase_odds if seconded(window) else 1)
        return times_odds(window.chance(*rule.labels), odds)

    def acts(window: Scored) -> bool:
        return chance(window) >= _ACTS and not is_stop_word(window.window.quote)

    if hint and hint.taken_back:
        return hint
    best = max(windows, key=lambda window: (acts(window), chance(window)), default=None)
    if best is None or chance(best) < rule.hints:
        return None
    if not acts(best):
        evidence = quoted if quoted and seconded(best) else best.window.evidence
        return Hint(kind=rule.kind, evidence=evidence)
    if found and any(acts(window) for window in windows if seconded(window)):
        return with_confidence(found, chance(best))
    return best.finding(best.likeliest(rule.labels), chance(best))

"""A window with its scores, and the arithmetic by which other evidence moves a score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from agents.extraction.local.labels import VALUE_OF, Label, Scores
from agents.extraction.local.windows import Window
from schemas.disposition import Finding

SOURCE = "local_model"
# Scores are rounded to three places, and no score is a certainty.
_LEAST = 0.0005
_WINDOWS_IN_A_SHORT_CALL = 3


@dataclass(frozen=True, slots=True)
class Scored:
    window: Window
    scores: Scores

    @property
    def turn(self) -> int:
        return self.window.turn

    @property
    def words(self) -> int:
        return self.window.callee.count(" ") + 1

    def chance(self, *labels: Label) -> float:
        """Of any of these labels, which exclude each other."""
        return min(sum(self.scores[label] for label in labels), 1.0)

    def likeliest(self, labels: Iterable[Label]) -> Label:
        return max(labels, key=self.scores.__getitem__)

    def finding(self, label: Label, chance: float) -> Finding:
        return Finding(
            value=VALUE_OF[label],
            confidence=as_confidence(chance),
            source=SOURCE,
            evidence=[self.window.evidence],
        )


def as_confidence(chance: float) -> float:
    return min(round(chance, 2), 0.99)


def times_odds(chance: float, factor: float) -> float:
    """The chance after evidence that is `factor` times as likely if the label is true."""
    chance = min(max(chance, _LEAST), 1 - _LEAST)
    return chance * factor / (chance * factor + 1 - chance)


def length_odds(windows: Sequence[Scored]) -> float:
    """Each window of a long call is less likely to hold a label than one of a short call."""
    return min(1.0, _WINDOWS_IN_A_SHORT_CALL / len(windows))


def chance_at(windows: Sequence[Scored], turn: int, *labels: Label) -> float:
    return max((one.chance(*labels) for one in windows if one.turn == turn), default=0.0)


def mean_chance(windows: Sequence[Scored], *labels: Label) -> float:
    """Over all that the callee said, word for word."""
    words = sum(one.words for one in windows)
    return sum(one.chance(*labels) * one.words for one in windows) / words if words else 0.0


def with_confidence(finding: Finding, chance: float) -> Finding:
    return finding.model_copy(update={"confidence": as_confidence(chance)})

"""Won calls against lost calls, as `aftercall compare --json` prints them."""

from datetime import date
from typing import Literal

from pydantic import Field

from schemas.base import Contract
from schemas.markers import ConstraintType, StrategyType

# The fewest calls on each side of a difference that is put to a test.
MIN_CALLS = 10
# The chance allowed of one false finding, across all the tests of a comparison. It is not
# the customary 5%, because a team runs one for every campaign, agent and week.
ALPHA = 0.01

Support = Literal["clear", "could_be_chance", "too_few"]
LeftOut = Literal["rehearsal", "filtered", "neither_won_nor_lost", "no_markers", "other_version"]


class Filters(Contract):
    campaign: str | None = None
    agent: str | None = None
    since: date | None = Field(default=None, description="The first day, in UTC.")
    until: date | None = Field(default=None, description="The last day, in UTC.")
    schema_version: Literal[2, 3] | None = Field(
        default=None, description="By default 3, or 2 where no call has version 3."
    )


class Tested(Contract):
    support: Support = "too_few"
    p: float | None = Field(default=None, description="Null where there were too few calls.")
    p_adjusted: float | None = Field(default=None, description="By Holm's method, over all tests.")


class Group(Contract):
    calls: int = Field(description="Those to which the feature applies.")
    mean: float | None


class Profile(Contract):
    calls: int
    features: dict[str, Group]


class Differentiator(Tested):
    feature: str
    label: str
    won: Group
    lost: Group
    cohens_d: float = Field(description="Positive where won calls have more.")
    interval: tuple[float, float] = Field(description="95%, for this feature alone.")
    examples: list[str] = Field(description="The calls with most of it, on the side that has more.")


class WinRate(Contract):
    calls: int
    won: int
    rate: float | None
    interval: tuple[float, float] | None = Field(description="95%, by Wilson's method.")


class Contrast(Tested):
    """How often calls with some behaviour were won, beside like calls without it."""

    those: WinRate
    others: WinRate
    won_examples: list[str] = Field(description="Call ids of those with the behaviour.")
    lost_examples: list[str]

    @property
    def wins_more(self) -> bool:
        return self.those.won * self.others.calls > self.others.won * self.those.calls


class Matchup(Contrast):
    """One answer to one type of constraint, among the calls that raised it."""

    constraint: ConstraintType
    strategy: StrategyType | None = Field(description="Null: the constraint was left unresolved.")
    against: Literal["other_strategies", "all_others"]


class Habit(Contrast):
    name: Literal["control_recovery", "recovery_before_commitment", "red_flag"]


class Comparison(Contract):
    filters: Filters
    schema_version: Literal[2, 3]
    enough_calls: bool
    tests: int = Field(description="How many differences were tested, and corrected for.")
    won: Profile
    lost: Profile
    differentiators: list[Differentiator] = Field(
        description="Largest effect first; those with too few calls come last."
    )
    matchups: list[Matchup] = Field(description="By constraint, the surest winner first.")
    habits: list[Habit]
    left_out: dict[LeftOut, int]

    @property
    def found_something(self) -> bool:
        tested: list[Tested] = [*self.differentiators, *self.matchups, *self.habits]
        return any(each.support == "clear" for each in tested)

"""How groups of calls fared, as `aftercall report --json` prints it."""

from datetime import date

from pydantic import Field

from schemas.base import Contract

# The chance allowed of calling any two equal groups different, in one report.
ALPHA = 0.05
# A group is put to a test only with this many reached calls.
MIN_REACHED = 10

Interval = tuple[float, float]


class Difference(Contract):
    """A group's win rate against that of the report's leader."""

    p: float = Field(description="By Fisher's exact test.")
    p_adjusted: float = Field(description="Multiplied by the number of pairs of tested groups.")
    real: bool
    more_calls: int | None = Field(
        description="Dials, across the two groups, that would settle it. Null where it is real."
    )


class ReportGroup(Contract):
    """Every interval is a 95% Wilson interval. A rate of nothing is null."""

    group: str | None = Field(description="Null for the calls that have no value for the key.")
    calls: int
    reached: int
    reach_rate: float
    reach_interval: Interval
    won: int
    win_rate: float | None = Field(description="Won over reached.")
    win_interval: Interval | None
    opt_outs: int
    opt_out_rate: float | None = Field(description="Over reached.")
    opt_out_interval: Interval | None
    conduct_faults: int = Field(description="Calls with at least one.")
    conduct_rate: float = Field(description="Over calls.")
    conduct_interval: Interval
    conduct: dict[str, int] = Field(description="Calls with each fault.")
    cost_usd: float | None = Field(description="The provider's, where it gave one.")
    cost_per_win_usd: float | None = Field(description="Among the calls that have a cost.")
    cost_per_win_interval: Interval | None
    against_leader: Difference | None = None


class CallerIdDrop(Contract):
    """A caller id that far fewer people answer than they did, or than answer the others."""

    caller_id: str
    since: date
    calls: int
    answer_rate: float
    earlier_rate: float | None = Field(description="Null if it was low from the first day.")
    others_rate: float | None = Field(description="Of the other caller ids, over the same days.")
    sentence: str


class ReportRequest(Contract):
    by: str = "agent_version"
    campaign: str | None = None
    since: date | None = Field(default=None, description="The first day, in UTC.")
    until: date | None = Field(default=None, description="The last day, in UTC.")


class Report(ReportRequest):
    calls: int
    groups: list[ReportGroup]
    groups_left_out: int = Field(description="The smallest, where there are too many to list.")
    leader: str | None = Field(description="The group with the highest lower bound on its wins.")
    different: bool = Field(description="Whether the leader really wins more than any other group.")
    verdict: str
    warnings: list[str]
    caller_id_drops: list[CallerIdDrop]

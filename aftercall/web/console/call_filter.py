"""The filters of the call list, and the index that answers them best."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from math import inf, nextafter
from typing import Literal

from aftercall.web.console.browsing import IndexRange, has_red_flag
from aftercall.web.console.figures import all_calls, all_contacts
from aftercall.web.console.review_queue import scores_of
from schemas.base import Contract
from schemas.call import Mode
from schemas.disposition import UNRECORDED, Headline, Party, ReviewReason
from schemas.record import CallRecord
from schemas.state import CallState
from streams.state import indexes
from streams.state.tables import Tables

Source = Literal["provider", "phrase_list", "local_model", "llm", "default", "reviewer"]
Only = Literal[
    "reached",
    "queued",
    "random_sample",
    "reviewed",
    "timed_out",
    "after_opt_out",
    "red_flag",
    "model_failed",
]
# As the value of `flag` or `conduct`: a call that has at least one.
ANY = "any"

_DATES = frozenset({"recent", "since", "until"})
_FACETS: dict[Headline, indexes.Facet] = {"wrong_number": "wrong_number", "do_not_call": "opt_out"}


class CallFilter(Contract):
    mode: Mode | None = None
    headline: Headline | None = None
    # As in the gauge: among calls that reached a person.
    party: Party | Literal["UNRECORDED"] | None = None
    campaign: str | None = None
    source: Source | None = None
    only: Only | None = None
    # The first reason for which a call is queued.
    reason: ReviewReason | None = None
    flag: str | None = None
    conduct: str | None = None
    # The overview's window: the seven days up to this moment.
    recent: Literal["1"] | None = None
    # Days in UTC, both included.
    since: date | None = None
    until: date | None = None

    @property
    def given(self) -> dict[str, object]:
        return self.model_dump(exclude={"mode"}, exclude_none=True)

    def ends(self, now: datetime) -> tuple[float, float]:
        """The earliest and the latest end that a call may have, in epoch seconds."""
        low = datetime.combine(self.since, time.min, UTC).timestamp() if self.since else -inf
        high = datetime.combine(self.until, time.max, UTC).timestamp() if self.until else inf
        if self.recent:
            low = max(low, nextafter(indexes.window_start(now), inf))
            high = min(high, indexes.window_end(now))
        return low, high

    def matches(self, state: CallState, record: CallRecord, now: datetime) -> bool:
        assert state.current
        current, (low, high) = state.current, self.ends(now)
        party = (current.party or UNRECORDED) if current.reached_person else None
        source = "provider" if (record.source or "").endswith("_analysis") else record.source
        return (
            record.mode == self.mode
            and low <= record.ended_at.timestamp() <= high
            and self.headline in (None, record.headline)
            and self.party in (None, party)
            and self.campaign in (None, record.keys.get("campaign_id"))
            and self.source in (None, source)
            and (
                not self.reason
                or (_is("queued", state, record) and self.reason == current.doubts[0])
            )
            and (not self.only or _is(self.only, state, record))
            and _among(self.flag, [flag.name for flag in record.flags])
            and _among(self.conduct, [fault.name for fault in record.conduct])
        )


def _among(wanted: str | None, names: list[str]) -> bool:
    return wanted is None or wanted in names or (wanted == ANY and bool(names))


def _is(kind: Only, state: CallState, record: CallRecord) -> bool:
    match kind:
        case "reached":
            return bool(state.current and state.current.reached_person)
        case "queued":
            return indexes.QUEUE in indexes.places(state)
        case "random_sample":
            return indexes.SAMPLE in indexes.places(state)
        case "reviewed":
            return bool(state.applied_reviews)
        case "timed_out":
            return record.review_status == "timed_out"
        case "after_opt_out":
            return record.after_opt_out
        case "red_flag":
            return has_red_flag(record)
        case "model_failed":
            return record.extraction.status == "failed" and record.text == "kept"


@dataclass(frozen=True, slots=True)
class Plan:
    source: IndexRange
    # The number of calls that match; None where each must be read to know.
    total: int | None
    order: str = "Newest first"


async def plan_for(tables: Tables, wanted: CallFilter, now: datetime) -> Plan:
    # These indexes are not scored by the call's end. A cursor must stay in one kind of score, so
    # they are used whenever they apply, whatever their size.
    if wanted.mode == "real" and (other := _in_another_order(wanted)):
        source, answered, order = other
        exact = wanted.given.keys() <= answered
        return Plan(source, await source.count(tables) if exact else None, order)

    options = []
    for names, answered in _by_end(wanted):
        source = IndexRange(names, *wanted.ends(now))
        count = await source.count(tables)
        if wanted.given.keys() <= answered | _DATES:
            return Plan(source, count)
        options.append((count, source))
    return Plan(min(options, key=lambda option: option[0])[1], None)


def _in_another_order(wanted: CallFilter) -> tuple[IndexRange, set[str], str] | None:
    if wanted.reason:
        return IndexRange([indexes.QUEUE], *scores_of(wanted.reason)), {"reason"}, "Newest first"
    if wanted.only == "queued":
        return IndexRange([indexes.QUEUE]), {"only"}, "By reason, then newest first"
    if wanted.only == "reviewed":
        return IndexRange([indexes.REVIEWED]), {"only"}, "Latest review first"
    return None


def _by_end(wanted: CallFilter) -> Iterator[tuple[list[str], set[str]]]:
    """Indexes that hold every matching call, each with the filters that it answers in full."""
    mode = wanted.mode or "real"
    if campaign := wanted.campaign:
        yield [indexes.by_campaign(mode, campaign)], {"campaign"}
        if wanted.only == "reached":
            yield [indexes.by_campaign(mode, campaign, "contact")], {"campaign", "only"}
        if wanted.headline and (facet := _FACETS.get(wanted.headline)):
            yield [indexes.by_campaign(mode, campaign, facet)], {"campaign", "headline"}
    if wanted.headline:
        yield [indexes.by_headline(mode, wanted.headline)], {"headline"}
    if wanted.party:
        yield [indexes.by_party(mode, wanted.party)], {"party"}
    if wanted.only == "reached":
        yield all_contacts(mode), {"only"}
    if mode == "real" and wanted.only == "random_sample":
        yield [indexes.SAMPLE], {"only"}
    if mode == "real" and wanted.only == "model_failed":
        yield [indexes.MODEL_FAILED], {"only"}
    if mode == "real" and wanted.only == "red_flag":
        yield [indexes.WITH_MARKERS], set()
    yield all_calls(mode), set()

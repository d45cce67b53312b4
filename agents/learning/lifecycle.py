"""What may happen to a rule, and when. Each function returns the rule as it then stands."""

import hashlib
import re
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Literal

from agents.learning.rule_set import MAX_LIVE_RULES, rule_set
from schemas.review import Review
from schemas.rules import (
    MIN_GATE_CALLS,
    Bar,
    GateReport,
    Promotion,
    Rule,
    RuleEvent,
    RuleSet,
    Source,
)

# A source is lost to the gate, so later reviews that give the same rule are left to test it.
MAX_SOURCES = 10
# A candidate expires after this long with no new source and no evaluation.
CANDIDATE_LIFE = timedelta(days=30)
_EXPIRED = f"expired, untouched for {CANDIDATE_LIFE.days} days"


class NotAllowed(Exception):
    """The message says why, and what to do instead."""


def proposed(
    rules: Iterable[Rule], text: str, campaign: str | None, review: Review, now: datetime
) -> Rule | None:
    """A new candidate, or its twin with one more source. None where the review adds nothing."""
    rules = [rule for rule in rules if rule.campaign == campaign]
    if any(source.review_id == review.review_id for rule in rules for source in rule.sources):
        return None
    source = Source(
        review_id=review.review_id, call_id=review.call_id, reviewer=review.reviewer, at=review.at
    )
    words = _words(text)
    if twin := next((rule for rule in rules if _words(rule.text) == words), None):
        sources = [*twin.sources, source][:MAX_SOURCES]
        if _has_expired(twin):
            again = RuleEvent(at=now, what="proposed", detail="again, after it had expired")
            return _revised(twin, again, sources=sources, status="candidate")
        return None if sources == twin.sources else _revised(twin, sources=sources)
    return Rule(
        rule_id=hashlib.sha256(review.review_id.encode()).hexdigest()[:12],
        campaign=campaign,
        text=text,
        created_at=now,
        sources=[source],
        history=[RuleEvent(at=now, what="proposed")],
    )


def snapshots(rule: Rule, live: Sequence[Rule]) -> tuple[RuleSet, RuleSet]:
    """The campaign's prompt without the rule, and exactly as it would be with it."""
    if not rule.text:
        raise NotAllowed("its text was erased with the calls that it came from")
    others = [other for other in live if other.rule_id != rule.rule_id]
    without = rule_set(others, rule.campaign)
    if len(without.texts) >= MAX_LIVE_RULES:
        raise NotAllowed(f"its campaign has {MAX_LIVE_RULES} live rules; retire one first")
    return without, rule_set([*others, rule.model_copy(update={"status": "live"})], rule.campaign)


def bar_for(rule: Rule, wanted: Bar | None) -> Bar:
    """A bar that could move once the results were known would be no bar."""
    if rule.bar and wanted and wanted != rule.bar:
        raise NotAllowed(f"its first evaluation fixed the bar at {rule.bar}")
    return rule.bar or wanted or Bar()


def evaluated(rule: Rule, report: GateReport, bar: Bar, by: str) -> Rule:
    detail = f"{report.verdict} on {report.overall.calls} calls"
    event = RuleEvent(at=report.at, what="evaluated", by=by, detail=detail)
    return _revised(rule, event, gate=report, bar=bar_for(rule, bar))


def reactions_tested(rule: Rule, report: GateReport, bar: Bar) -> Rule:
    """This shows results on the same calls as the gate's, so it too fixes the bar."""
    return _revised(rule, reactions=report, bar=bar_for(rule, bar))


def promoted(rule: Rule, live: Sequence[Rule], by: str, now: datetime, *, by_bar: bool) -> Rule:
    """`by_bar`: the person takes it on themselves, should the gate have had too few calls."""
    if rule.status == "live":
        raise NotAllowed("it is already live")
    without, _ = snapshots(rule, live)
    report = rule.gate
    if report is None:
        raise NotAllowed("it has not been evaluated")
    if any(event.what == "retired" and event.at >= report.at for event in rule.history):
        raise NotAllowed("it was retired after its last evaluation; evaluate it again")
    if report.rules_version != without.version:
        raise NotAllowed("the live rules have changed since its evaluation; evaluate it again")
    if report.verdict == "refused":
        raise NotAllowed(f"the gate refused it. {report.reason}")

    how: Literal["gate", "bar"] = "gate"
    detail = f"passed the gate on {report.overall.calls} calls"
    if report.verdict == "inconclusive":
        bar = bar_for(rule, None)
        if shortfall := short_of_bar(report, bar):
            raise NotAllowed(f"the gate was inconclusive, and {shortfall}")
        if not by_bar:
            raise NotAllowed("the gate was inconclusive; to promote it by the bar, give --by NAME")
        how, tally = "bar", f"{len(report.sharper)} of {report.overall.calls} cases sharper"
        detail = f"by a person, with the gate inconclusive: {tally}, against a bar of {bar}"
    event = RuleEvent(at=now, what="promoted", by=by, detail=detail)
    return _revised(rule, event, status="live", promotion=Promotion(how=how, by=by, at=now))


def short_of_bar(report: GateReport, bar: Bar) -> str | None:
    """Why a person may not promote on this inconclusive report; None where they may."""
    calls, sharper = report.overall.calls, len(report.sharper)
    if calls + report.unscored >= MIN_GATE_CALLS:
        return "only failed requests kept it from a verdict; evaluate it again"
    if any(case.lost_opt_out for case in report.cases):
        return "it loses an opt-out"
    if calls < bar.of:
        return f"a bar of {bar} takes {bar.of} cases, not {calls}"
    if sharper * bar.of < bar.sharper * calls:
        return f"{sharper} of {calls} cases sharper is below the bar of {bar}"
    return None


def retired(rule: Rule, by: str, now: datetime, reason: str | None = None) -> Rule:
    if rule.status == "retired":
        raise NotAllowed("it is already retired")
    event = RuleEvent(at=now, what="retired", by=by, detail=reason)
    orphaned = rule.sources and all(source.erased for source in rule.sources)
    return _revised(rule, event, status="retired", text="" if orphaned else rule.text)


def expired(rule: Rule, now: datetime) -> Rule | None:
    """None unless it is a candidate that nothing has happened to for too long."""
    touched = [source.at for source in rule.sources] + [event.at for event in rule.history]
    touched += [rule.reactions.at] if rule.reactions else []
    if rule.status != "candidate" or now - max([rule.created_at, *touched]) < CANDIDATE_LIFE:
        return None
    return _revised(rule, RuleEvent(at=now, what="retired", detail=_EXPIRED), status="retired")


def _has_expired(rule: Rule) -> bool:
    """As against a rule that a person retired, which no later review brings back."""
    return any(event.by is None and event.detail == _EXPIRED for event in rule.history[-1:])


def forgetting(rule: Rule, call_ids: Collection[str], now: datetime) -> Rule | None:
    """None where no source is among these calls.

    A rule's wording can echo its source, so it goes with the last of them. A live rule stays: it
    has been shown to be true of other calls.
    """
    sources = [
        source.model_copy(update={"erased": True}) if source.call_id in call_ids else source
        for source in rule.sources
    ]
    if sources == rule.sources:
        return None
    if rule.status == "live" or not all(source.erased for source in sources):
        return _revised(rule, sources=sources)
    event = RuleEvent(at=now, what="retired", detail="its sources were erased")
    return _revised(rule, event, sources=sources, text="", status="retired")


def _revised(rule: Rule, *events: RuleEvent, **fields: object) -> Rule:
    history = [*rule.history, *events]
    return rule.model_copy(update={**fields, "version": rule.version + 1, "history": history})


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())

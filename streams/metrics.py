"""Every metric, in one place. No label takes a value that a call can choose.

Counters and histograms belong to the process that did the work: sum them. Gauges read from Redis
or Kafka are the same on every replica: take `max by`, never `sum`.
"""

from collections.abc import Iterable
from datetime import datetime
from itertools import product
from typing import Literal, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from agents.aggregation import Update
from agents.redaction import PLACEHOLDER_KINDS, count_placeholders
from schemas.call import Mode, Provider, RedactedCall
from schemas.conduct import BuiltInFault
from schemas.disposition import HEADLINES, PARTIES
from schemas.extraction import ModelFailure, Usage
from schemas.state import CallState

Stage = Literal["redaction", "extraction", "resolution", "aggregation"]
STAGES: tuple[Stage, ...] = get_args(Stage)
WebhookResult = Literal["accepted", "skipped", "unauthorised", "malformed", "unavailable"]
Skip = Literal["not_needed", "off", "reused", "rehearsal"]

_BUILT_IN_FAULTS = get_args(BuiltInFault)
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 150, 600, 3600)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        modes = get_args(Mode)

        # The same on every replica.
        self.d2_calls = self._gauge(
            "d2_calls",
            "Calls that reached a person and ended in the last seven days, by who answered.",
            party=PARTIES,
            mode=modes,
        )
        self.review_backlog = self._gauge(
            "review_backlog_calls",
            "Calls that wait for a reviewer.",
            queue=("possible_opt_out", "opt_out_without_number", "other_doubt", "sample"),
        )
        self.oldest_possible_opt_out = self._gauge(
            "oldest_possible_opt_out_seconds",
            "How long ago the oldest call ended that may hold an opt-out and awaits a reviewer.",
        )
        self.parked = self._gauge("parked_calls", "Calls that wait for the provider's analysis.")
        self.model_queue = self._gauge("model_queue_calls", "Calls that wait for the hosted model.")
        self.lag = self._gauge(
            "consumer_lag_messages", "Messages that a stage has yet to finish.", stage=STAGES
        )
        self.spent_today = self._gauge(
            "model_spent_today_usd", "What the model has cost since midnight UTC."
        )
        self.daily_cap = self._gauge(
            "model_daily_cap_usd", "The spend at which the model is no longer asked that day."
        )
        # These have series only for the webhook endpoints that are set.
        self.endpoint_served = self._gauge(
            "endpoint_served", "1 while some process delivers webhooks to it.", endpoint=()
        )
        self.endpoint_events = self._gauge(
            "endpoint_events",
            "Events that it has yet to accept: unread, waiting for a retry, or failed for good.",
            endpoint=(),
            state=(),
        )
        self.endpoint_behind = self._gauge(
            "endpoint_behind_seconds", "The age of its oldest unread or waiting event.", endpoint=()
        )
        self.endpoint_missed = self._gauge(
            "endpoint_missed", "1 if events left the outbox before it was sent them.", endpoint=()
        )

        # This process.
        self.store_up = self._gauge("store_up", "1 if Redis answered this scrape.")
        self.age = self._gauge(
            "consumer_age_seconds",
            "How long ago the oldest unfinished message in this process was sent to its stage.",
            stage=STAGES,
        )
        self.breaker_open = self._gauge(
            "model_breaker_open", "1 while calls go on without the model, because it keeps failing."
        )
        self.webhooks = self._counter(
            "webhooks",
            "Webhook requests.",
            provider=get_args(Provider),
            result=get_args(WebhookResult),
        )
        self.endpoint_requests = self._counter(
            "endpoint_requests", "Outgoing webhook requests.", endpoint=(), result=()
        )
        self.calls = self._counter(
            "calls",
            "Calls, by the headline of their first revision.",
            headline=HEADLINES,
            mode=modes,
        )
        self.d2_decisions = self._counter(
            "d2_decisions",
            "Calls that reached a person, by who answered and the step that said so.",
            party=PARTIES,
            source=("provider", "phrase_list", "local_model", "llm", "none"),
            mode=modes,
        )
        self.disagreements = self._counter(
            "disagreements", "Calls on which two steps disagreed.", mode=modes
        )
        self.after_opt_out = self._counter(
            "calls_after_opt_out", "Outbound calls to a number that had opted out.", mode=modes
        )
        self.conduct_faults = self._counter(
            "conduct_faults",
            "What our own agent did wrong. A team's own lines count together, as `own_rule`.",
            fault=(*_BUILT_IN_FAULTS, "own_rule"),
            mode=modes,
        )
        pulled = ("retell", "vapi", "elevenlabs", "bland")
        self.missed_webhooks = self._counter(
            "missed_webhooks", "Calls fetched because their webhook never came.", provider=pulled
        )
        self.reconcile_failures = self._counter(
            "reconcile_failures",
            "Rounds of reconciling, or calls in one, that failed.",
            provider=pulled,
        )
        self.reused_ids = self._counter(
            "reused_call_ids", "Calls that came under another call's id, and were given their own."
        )
        self.reviews = self._counter(
            "reviews", "Reviews, by what came of them.", result=("confirmed", "corrected", "stale")
        )
        self.dead_letters = self._counter(
            "dead_letters", "Messages set aside. `aftercall replay` lists them.", stage=STAGES
        )
        self.redactions = self._counter(
            "redactions", "Personal values removed.", type=PLACEHOLDER_KINDS
        )
        self.model_requests = self._counter(
            "model_requests",
            "Requests to the model, with those that the breaker or the cap held back.",
            result=("ok", *get_args(ModelFailure)),
        )
        self.local_model_missing = self._gauge(
            "local_model_missing",
            "1 while this worker cannot fetch the local model, and the phrase list reads alone.",
        )
        self.model_skips = self._counter(
            "model_skips", "Calls in extraction that made no request.", reason=get_args(Skip)
        )
        self.model_tokens = self._counter(
            "model_tokens",
            "Tokens. `cached` is part of `prompt`.",
            kind=("prompt", "cached", "completion"),
        )
        self.model_cost = self._counter("model_cost_usd", "What the model has cost.")
        self.model_seconds = self._histogram(
            "model_request_seconds", "Time for the model to reply."
        )
        self.stage_seconds = self._histogram(
            "stage_seconds", "Time for a stage to finish one batch of messages.", "stage"
        )
        self.end_to_end_seconds = self._histogram(
            "end_to_end_seconds", "From a call's arrival to its first event, any parking included."
        )

    def redacted(self, call: RedactedCall) -> None:
        if call.turns or call.summary:
            for kind, count in count_placeholders(call).items():
                self.redactions.labels(kind).inc(count)

    def model_replied(self, usage: Usage, seconds: float) -> None:
        self.model_requests.labels("ok").inc()
        self.model_seconds.observe(seconds)
        self.model_cost.inc(usage.cost_usd)
        self.model_tokens.labels("prompt").inc(usage.prompt_tokens)
        self.model_tokens.labels("cached").inc(usage.cached_tokens)
        self.model_tokens.labels("completion").inc(usage.completion_tokens)

    def model_failed(self, failure: ModelFailure) -> None:
        self.model_requests.labels(failure).inc()

    def stored(self, updates: Iterable[Update], now: datetime) -> None:
        for update in updates:
            before, after = update.before, update.after
            if not (update.changed and after and after.resolved and after.current):
                continue
            call = after.resolved.call
            # History would set off the alerts, which are about what the dialer does now.
            if not (call.backfilled or (before and before.current)):
                self._first_decided(after, now)
            newly_flagged = after.after_opt_out and not (before and before.after_opt_out)
            if newly_flagged and call.direction == "outbound" and not call.backfilled:
                self.after_opt_out.labels(call.mode).inc()
            if not call.backfilled:
                for name in _faults(after) - _faults(before):
                    label = name if name in _BUILT_IN_FAULTS else "own_rule"
                    self.conduct_faults.labels(label, call.mode).inc()
            for kept in after.reviews[len(before.reviews) if before else 0 :]:
                result = "corrected" if kept.review.corrections else "confirmed"
                self.reviews.labels(result if kept.applied else "stale").inc()

    def _first_decided(self, state: CallState, now: datetime) -> None:
        assert state.resolved and state.current and state.first_received_at
        mode, decided = state.resolved.call.mode, state.resolved.disposition
        self.calls.labels(state.current.headline, mode).inc()
        if state.resolved.call.provider_call_id:
            self.reused_ids.inc()
        self.end_to_end_seconds.observe((now - state.first_received_at).total_seconds())
        if "steps_disagree" in decided.review_reasons:
            self.disagreements.labels(mode).inc()
        if state.current.reached_person:
            party = decided.vector.d2Party
            value, source = (party.value, party.source) if party else ("UNRECORDED", "none")
            step = "provider" if source.endswith("_analysis") else source
            self.d2_decisions.labels(value, step, mode).inc()

    # Each series exists from the start, at zero, so that `increase` sees its first event.

    def _gauge(self, name: str, meaning: str, **labels: Iterable[str]) -> Gauge:
        gauge = Gauge(f"aftercall_{name}", meaning, list(labels), registry=self.registry)
        _start_at_zero(gauge, labels)
        return gauge

    def _counter(self, name: str, meaning: str, **labels: Iterable[str]) -> Counter:
        counter = Counter(f"aftercall_{name}", meaning, list(labels), registry=self.registry)
        _start_at_zero(counter, labels)
        return counter

    def _histogram(self, name: str, meaning: str, *labels: str) -> Histogram:
        return Histogram(
            f"aftercall_{name}", meaning, labels, buckets=_SECONDS, registry=self.registry
        )


def _faults(state: CallState | None) -> set[str]:
    """The faults of conduct that have been announced for a call."""
    announced = state.resolved if state and state.current else None
    return {fault.name for fault in announced.conduct} if announced else set()


def _start_at_zero(metric: Gauge | Counter, labels: dict[str, Iterable[str]]) -> None:
    if labels:
        for values in product(*labels.values()):
            metric.labels(*values)

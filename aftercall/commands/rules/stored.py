"""Finding stored rules and changing them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from agents.learning.lifecycle import NotAllowed, forgetting, promoted, retired
from agents.learning.rule_set import rule_set
from agents.markers.reading import clip
from schemas.rules import Rule
from schemas.state import CallState
from streams.backend import Backend
from streams.clock import utc_now
from streams.errors import Refusal
from streams.state.lock import locked
from streams.workers.learner import amend_rule, amend_rules

_SUMMARY_CHARS = 100


def find(rules: Sequence[Rule], rule_id: str) -> Rule:
    for rule in rules:
        if rule.rule_id == rule_id:
            return rule
    raise Refusal(f"no rule has the id {rule_id!r}; `aftercall rules list` shows them")


@contextmanager
def refusing(action: str, rule_id: str) -> Iterator[None]:
    try:
        yield
    except NotAllowed as reason:
        raise Refusal(f"cannot {action} {rule_id}: {reason}") from None


async def change(backend: Backend, rule_id: str, how: Callable[[Rule], Rule]) -> Rule:
    changed = await amend_rule(backend, lambda rules: how(find(rules, rule_id)))
    assert changed is not None
    return changed


async def promote(backend: Backend, rule_id: str, by: str, *, by_bar: bool = False) -> Rule:
    def make_live(rules: Sequence[Rule]) -> Rule:
        return promoted(find(rules, rule_id), rules, by, utc_now(), by_bar=by_bar)

    with refusing("promote", rule_id):
        # Two rules that were each tested without the other must not both go live.
        async with locked(backend.tables.store, "promotion"):
            await backend.catch_up()
            rule = await amend_rule(backend, make_live)
    assert rule is not None
    return rule


async def retire(backend: Backend, rule_id: str, by: str, reason: str | None = None) -> Rule:
    with refusing("retire", rule_id):
        return await change(backend, rule_id, partial(retired, by=by, now=utc_now(), reason=reason))


async def forget_calls(backend: Backend, call_ids: Collection[str]) -> None:
    """A rule whose every source call is erased loses its text."""
    erased, now = set(call_ids), utc_now()
    await amend_rules(backend, lambda rule: forgetting(rule, erased, now))


def next_untested(rules: Sequence[Rule], reactions: bool) -> Rule:
    """Of the candidates not yet tested, the one with most sources, and then the oldest."""
    waiting = [
        rule
        for rule in rules
        if rule.status == "candidate" and not (rule.reactions if reactions else rule.gate)
    ]
    if not waiting:
        raise Refusal("no candidate is waiting to be evaluated; name a rule")
    return max(waiting, key=lambda rule: len(rule.sources))


async def live_version(backend: Backend, campaign: str | None) -> str:
    return rule_set(await backend.tables.rules(live_only=True), campaign).version or "none"


async def call_summaries(backend: Backend, rule: Rule) -> dict[str, str]:
    """A few words on each call that the rule names, read now, so that erased text stays erased."""
    cases = [case for report in (rule.gate, rule.reactions) if report for case in report.cases]
    call_ids = [source.call_id for source in rule.sources] + [case.call_id for case in cases]
    return dict(zip(call_ids, map(_summary, await backend.tables.get(call_ids)), strict=True))


def _summary(state: CallState | None) -> str:
    if state is None or state.resolved is None or state.text != "kept":
        return "(erased)" if state and state.text == "erased" else "(expired)"
    call = state.resolved.call
    said = " / ".join(turn.text for turn in call.turns if turn.speaker == "user")
    return clip(call.summary or said, _SUMMARY_CHARS)

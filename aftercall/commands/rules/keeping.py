"""Finding stored rules and changing them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from agents.learning.lifecycle import NotAllowed, forgetting, promoted, retired
from schemas.rules import Rule
from streams.backend import Backend
from streams.clock import utc_now
from streams.errors import Refusal
from streams.model.learner import amend_rule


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
        rule = await amend_rule(backend, make_live)
    assert rule is not None
    return rule


async def retire(backend: Backend, rule_id: str, by: str, reason: str | None = None) -> Rule:
    with refusing("retire", rule_id):
        return await change(backend, rule_id, partial(retired, by=by, now=utc_now(), reason=reason))


async def forget_calls(backend: Backend, call_ids: Collection[str]) -> None:
    """Rules hold no call's words, but one written from erased calls alone loses its own."""
    erased, now = set(call_ids), utc_now()

    def next_affected(rules: Sequence[Rule]) -> Rule | None:
        return next(filter(None, (forgetting(rule, erased, now) for rule in rules)), None)

    while await amend_rule(backend, next_affected):
        pass

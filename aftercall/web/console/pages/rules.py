from collections import Counter

from fastapi import HTTPException, Response
from pydantic import Field

from aftercall.web.console.context import SignedIn, pages
from schemas.base import Contract
from schemas.rules import RuleStatus

router = pages()

_PAGE = 50
_ORDER: tuple[RuleStatus, ...] = ("live", "candidate", "retired")


class _Shown(Contract):
    status: RuleStatus | None = None
    page: int = Field(default=1, ge=1)


@router.get("/rules")
async def rules(context: SignedIn) -> Response:
    shown, stored = context.query(_Shown), await context.tables.rules()
    counts = Counter(rule.status for rule in stored)
    chosen = [rule for rule in reversed(stored) if shown.status in (None, rule.status)]
    chosen.sort(key=lambda rule: _ORDER.index(rule.status))
    return await context.page(
        "rules.html",
        shown=shown,
        counts={status: counts[status] for status in _ORDER},
        rules=chosen[(shown.page - 1) * _PAGE : shown.page * _PAGE],
        more=len(chosen) > shown.page * _PAGE,
    )


@router.get("/rule")
async def rule(context: SignedIn, id: str = "") -> Response:
    found = next((rule for rule in await context.tables.rules() if rule.rule_id == id), None)
    if found is None:
        raise HTTPException(404, "No rule has this id.")
    return await context.page("rule.html", rule=found)

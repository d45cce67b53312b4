from collections import Counter

from fastapi import HTTPException, Response
from pydantic import Field

from aftercall.commands.rules import stored
from aftercall.web.console.context import Context, SignedIn, redirect
from aftercall.web.console.navigation import Navigation
from aftercall.web.console.routing import pages
from agents.learning.lifecycle import NotAllowed, promoted
from agents.redaction import redact_text
from schemas.base import Contract
from schemas.rules import RuleStatus
from streams.errors import Refusal

router = pages()

_PAGE = 50
_MAX_REASON_CHARS = 500
_ORDER: tuple[RuleStatus, ...] = ("live", "candidate", "retired")


class _Shown(Contract):
    status: RuleStatus | None = None
    page: int = Field(default=1, ge=1)


@router.get("/rules")
async def rules(context: SignedIn) -> Response:
    shown, known = context.query(_Shown), await context.tables.rules()
    counts = Counter(rule.status for rule in known)
    chosen = [rule for rule in reversed(known) if shown.status in (None, rule.status)]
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
    return await _rule_page(context, id)


@router.post("/rule")
async def change_rule(context: SignedIn, id: str = "") -> Response:
    form, backend = await context.form(), context.service.backend
    try:
        if form.get("action") == "promote":
            await stored.promote(backend, id, context.reviewer, by_bar="by_bar" in form)
        elif form.get("action") == "retire":
            reason = redact_text(form.get("reason", "").strip()[:_MAX_REASON_CHARS])
            await stored.retire(backend, id, context.reviewer, reason or None)
    except Refusal as refusal:
        return await _rule_page(context, id, str(refusal))
    return redirect("/rule", id=id, back=context.query(Navigation).back)


async def _rule_page(context: Context, rule_id: str, refusal: str | None = None) -> Response:
    known = await context.tables.rules()
    found = next((rule for rule in known if rule.rule_id == rule_id), None)
    if found is None:
        raise HTTPException(404, "No rule has this id.")
    # The page tries the promotion without saving it, so it says what the command would.
    obstacle = None
    try:
        promoted(found, known, context.reviewer, context.service.clock(), by_bar=True)
    except NotAllowed as reason:
        obstacle = str(reason)
    return await context.page(
        "rule.html",
        409 if refusal else 200,
        rule=found,
        obstacle=obstacle,
        refusal=refusal,
        back=context.query(Navigation).back,
        max_reason=_MAX_REASON_CHARS,
    )

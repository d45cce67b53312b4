"""Each `aftercall rules` command: open the store, do the work, print the result."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict

import orjson
import typer

from aftercall.commands.rules import display, keeping
from aftercall.settings import Settings
from agents.learning.rule_set import rule_set
from agents.markers.reading import clip
from schemas.rules import Bar, Rule
from schemas.state import CallState
from streams.backend import Backend, open_backend
from streams.errors import Refusal
from streams.model.spending import metered
from streams.steps import Steps, open_model

_GIST_CHARS = 100


async def list_rules(
    settings: Settings, campaign: str | None, status: str | None, *, as_json: bool
) -> None:
    async with _store(settings) as backend:
        stored = await backend.tables.rules()
    rules = [r for r in stored if campaign in (None, r.campaign) and status in (None, r.status)]
    if not rules:
        hint = "" if stored else " They come from reviews, while `serve` runs with a model."
        typer.echo(f"No rules.{hint}", err=True)
    elif as_json:
        typer.echo("\n".join(rule.model_dump_json() for rule in rules))
    else:
        display.print_list(rules)


async def show(settings: Settings, rule_id: str, *, as_json: bool) -> None:
    async with _store(settings) as backend:
        rule = keeping.find(await backend.tables.rules(), rule_id)
        gists = await _gists(backend, rule)
    if as_json:
        typer.echo(rule.model_dump_json())
        return
    display.print_heading(rule)
    display.print_provenance(rule, gists)
    if rule.gate and rule.bar:
        display.print_gate(rule.gate, rule.bar, gists)
    if rule.reactions:
        display.print_reactions(rule.reactions, gists)


async def evaluate(
    settings: Settings,
    rule_id: str | None,
    bar: Bar | None,
    max_calls: int,
    *,
    reactions: bool,
    as_json: bool,
) -> None:
    # SciPy takes a second to import.
    from aftercall.commands.rules.evaluation import Evaluation

    async with open_model(settings) as model:
        if model is None:
            raise Refusal("the gate needs a model; set OPENAI_API_KEY")
        async with _store(settings) as backend:
            rules = await backend.tables.rules()
            rule = keeping.find(rules, rule_id) if rule_id else _next_in_line(rules, reactions)
            steps = Steps(settings, metered(model, backend.tables.store, settings))
            evaluation, drafts = Evaluation(backend, steps, rule, max_calls), None
            if reactions:
                rule, drafts = await evaluation.of_reactions(bar)
            else:
                rule = await evaluation.of_rule(_login(), bar)
            gists = await _gists(backend, rule)

    report = rule.reactions if reactions else rule.gate
    assert report is not None and rule.bar is not None
    if as_json:
        fields = {"rule_id": rule.rule_id, "bar": dict(rule.bar), **report.model_dump(mode="json")}
        typer.echo(orjson.dumps(fields | ({"drafts": asdict(drafts)} if drafts else {})))
        return
    display.print_heading(rule)
    if drafts:
        display.print_drafts(drafts.without_reactions, drafts.with_reactions)
        display.print_reactions(report, gists)
    else:
        display.print_gate(report, rule.bar, gists)


async def promote(settings: Settings, rule_id: str, by: str | None) -> None:
    async with _store(settings) as backend:
        rule = await keeping.promote(backend, rule_id, by or _login(), by_bar=bool(by))
        version = await _version(backend, rule)
    typer.echo(f"{rule_id} is live ({rule.history[-1].detail}). Rules version: {version}")


async def retire(settings: Settings, rule_id: str, by: str | None, reason: str | None) -> None:
    async with _store(settings) as backend:
        rule = await keeping.retire(backend, rule_id, by or _login(), reason)
        version = await _version(backend, rule)
    typer.echo(f"{rule_id} is retired. Rules version: {version}")


@asynccontextmanager
async def _store(settings: Settings) -> AsyncIterator[Backend]:
    async with open_backend(settings) as backend:
        await backend.catch_up()  # A Redis that is behind would show an old snapshot as live.
        yield backend


def _next_in_line(rules: Sequence[Rule], reactions: bool) -> Rule:
    """Of the candidates not yet tested, the one with most sources, and then the oldest."""
    waiting = [
        rule
        for rule in rules
        if rule.status == "candidate" and not (rule.reactions if reactions else rule.gate)
    ]
    if not waiting:
        raise Refusal("no candidate is waiting to be evaluated; name a rule")
    return max(waiting, key=lambda rule: len(rule.sources))


def _login() -> str:
    return os.environ.get("USER") or "unknown"


async def _version(backend: Backend, rule: Rule) -> str:
    return rule_set(await backend.tables.rules(live_only=True), rule.campaign).version or "none"


async def _gists(backend: Backend, rule: Rule) -> dict[str, str]:
    """A few words on each call that the rule names, read now, so that erased text stays erased."""
    cases = [case for report in (rule.gate, rule.reactions) if report for case in report.cases]
    call_ids = [source.call_id for source in rule.sources] + [case.call_id for case in cases]
    return dict(zip(call_ids, map(_gist, await backend.tables.get(call_ids)), strict=True))


def _gist(state: CallState | None) -> str:
    if state is None or state.resolved is None or state.text != "kept":
        return "(erased)" if state and state.text == "erased" else "(expired)"
    call = state.resolved.call
    said = " / ".join(turn.text for turn in call.turns if turn.speaker == "user")
    return clip(call.summary or said, _GIST_CHARS)

"""The `aftercall rules` commands."""

import os
import re
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aftercall.cli.common import Campaign, fail, with_store

if TYPE_CHECKING:
    from schemas.rules import Bar
    from streams.backend import Backend

commands = typer.Typer()
rules = typer.Typer(help="Rules learned from reviews, and their gate.", no_args_is_help=True)
commands.add_typer(rules, name="rules")

RuleId = Annotated[str, typer.Argument(metavar="RULE")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]


@rules.command("list")
def list_rules(
    campaign: Campaign = None,
    status: Annotated[Literal["candidate", "live", "retired"] | None, typer.Option()] = None,
    as_json: Json = False,
) -> None:
    """List the rules, oldest first."""
    from aftercall.cli.output.rules import print_list

    stored = with_store(lambda backend: backend.tables.rules())
    found = [r for r in stored if campaign in (None, r.campaign) and status in (None, r.status)]
    if not found:
        hint = "" if stored else " They come from reviews, while `serve` runs with a model."
        typer.echo(f"No rules.{hint}", err=True)
    elif as_json:
        typer.echo("\n".join(rule.model_dump_json() for rule in found))
    else:
        print_list(found)


@rules.command()
def show(rule_id: RuleId, as_json: Json = False) -> None:
    """Show a rule with its sources, history and gate report."""
    from aftercall.cli.output.rules import print_rule
    from aftercall.commands.rules import stored

    async def work(backend: "Backend") -> None:
        rule = stored.find(await backend.tables.rules(), rule_id)
        if as_json:
            typer.echo(rule.model_dump_json())
        else:
            print_rule(rule, await stored.call_summaries(backend, rule))

    with_store(work)


@rules.command()
def evaluate(
    rule_id: Annotated[
        str | None,
        typer.Argument(metavar="[RULE]", help="Default: the untested candidate with most sources."),
    ] = None,
    reactions: Annotated[
        bool, typer.Option("--reactions", help="Test the reactions behind the rule instead.")
    ] = False,
    bar: Annotated[
        str | None,
        typer.Option(
            metavar="3/5",
            help="The share of cases that must be sharper for a person to promote the rule on "
            "under 30 calls. The first evaluation fixes it.",
        ),
    ] = None,
    calls: Annotated[
        int, typer.Option(min=30, max=500, help="The most calls to try, at ten requests each.")
    ] = 200,
    as_json: Json = False,
) -> None:
    """Decide later reviewed calls with the rule and without it. Nothing goes live."""
    import orjson

    from aftercall.cli.output.rules import print_evaluation
    from aftercall.commands.rules import stored
    from aftercall.commands.rules.evaluation import Evaluation
    from aftercall.settings import load_settings
    from streams.model.spending import metered
    from streams.steps import Steps, open_model

    settings, asked_bar = load_settings(), _bar(bar)

    def announce(calls: int, requests: int) -> None:
        typer.echo(f"{calls} calls, {requests:,} requests", err=True)

    async def work(backend: "Backend") -> None:
        known = await backend.tables.rules()
        rule = stored.find(known, rule_id) if rule_id else stored.next_untested(known, reactions)
        async with open_model(settings) as model:
            assert model
            steps = Steps(settings, metered(model, backend.tables.store, settings))
            evaluation = Evaluation(backend, steps, rule, calls, on_start=announce)
            if reactions:
                rule, drafts = await evaluation.of_reactions(asked_bar)
            else:
                rule, drafts = await evaluation.of_rule(_login(), asked_bar), None
        if not as_json:
            print_evaluation(rule, drafts, await stored.call_summaries(backend, rule))
            return
        report = rule.reactions if reactions else rule.gate
        assert report and rule.bar
        fields = {"rule_id": rule.rule_id, "bar": dict(rule.bar), **report.model_dump(mode="json")}
        typer.echo(orjson.dumps(fields | ({"drafts": asdict(drafts)} if drafts else {})))

    if not settings.openai_api_key:
        fail("the gate needs a model; set OPENAI_API_KEY")
    with_store(work)


@rules.command()
def promote(
    rule_id: RuleId,
    by: Annotated[
        str | None, typer.Option(help="Your name. Required to promote by the bar. Default: $USER.")
    ] = None,
) -> None:
    """Put a rule that passed the gate, or met its bar, into the campaign's prompt."""
    from aftercall.commands.rules import stored

    async def work(backend: "Backend") -> None:
        rule = await stored.promote(backend, rule_id, by or _login(), by_bar=bool(by))
        version = await stored.live_version(backend, rule.campaign)
        typer.echo(f"{rule_id} is live ({rule.history[-1].detail}). Rules version: {version}")

    with_store(work)


@rules.command()
def retire(
    rule_id: RuleId,
    by: Annotated[str | None, typer.Option(help="Your name. Default: $USER.")] = None,
    reason: Annotated[str | None, typer.Option(help="Kept in the rule's history.")] = None,
) -> None:
    """Take a rule out of the prompt, or turn a candidate down."""
    from aftercall.commands.rules import stored

    async def work(backend: "Backend") -> None:
        rule = await stored.retire(backend, rule_id, by or _login(), reason)
        version = await stored.live_version(backend, rule.campaign)
        typer.echo(f"{rule_id} is retired. Rules version: {version}")

    with_store(work)


def _login() -> str:
    return os.environ.get("USER") or "unknown"


def _bar(text: str | None) -> "Bar | None":
    from schemas.rules import Bar

    if text is None:
        return None
    share = re.fullmatch(r"(\d{1,2})/(\d{1,2})", text)
    if not share or not 0 < int(share[1]) <= int(share[2]) < 30:
        fail("--bar takes a share of under 30 cases, such as 3/5")
    return Bar(sharper=int(share[1]), of=int(share[2]))

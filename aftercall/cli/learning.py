"""What comes of reviews: rules, and exports."""

import re
import sys
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aftercall.cli.common import fail

if TYPE_CHECKING:
    from schemas.rules import Bar

commands = typer.Typer()
rules = typer.Typer(help="Rules learned from reviews, and their gate.", no_args_is_help=True)
commands.add_typer(rules, name="rules")

RuleId = Annotated[str, typer.Argument(metavar="RULE")]
Campaign = Annotated[str | None, typer.Option(help="Only this campaign_id.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="A day (UTC), included.")]


@rules.command("list")
def list_rules(
    campaign: Campaign = None,
    status: Annotated[Literal["candidate", "live", "retired"] | None, typer.Option()] = None,
    as_json: Json = False,
) -> None:
    """List the rules, oldest first."""
    import asyncio

    from aftercall.commands.rules import commands as work
    from aftercall.settings import load_settings

    asyncio.run(work.list_rules(load_settings(), campaign, status, as_json=as_json))


@rules.command()
def show(rule_id: RuleId, as_json: Json = False) -> None:
    """Show a rule with its sources, history and gate report."""
    import asyncio

    from aftercall.commands.rules import commands as work
    from aftercall.settings import load_settings

    asyncio.run(work.show(load_settings(), rule_id, as_json=as_json))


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
    import asyncio

    from aftercall.commands.rules import commands as work
    from aftercall.settings import load_settings

    asyncio.run(
        work.evaluate(
            load_settings(), rule_id, _bar(bar), calls, reactions=reactions, as_json=as_json
        )
    )


@rules.command()
def promote(
    rule_id: RuleId,
    by: Annotated[
        str | None, typer.Option(help="Your name. Required to promote by the bar. Default: $USER.")
    ] = None,
) -> None:
    """Put a rule that passed the gate, or met its bar, into the campaign's prompt."""
    import asyncio

    from aftercall.commands.rules import commands as work
    from aftercall.settings import load_settings

    asyncio.run(work.promote(load_settings(), rule_id, by))


@rules.command()
def retire(
    rule_id: RuleId,
    by: Annotated[str | None, typer.Option(help="Your name. Default: $USER.")] = None,
    reason: Annotated[str | None, typer.Option(help="Kept in the rule's history.")] = None,
) -> None:
    """Take a rule out of the prompt, or turn a candidate down."""
    import asyncio

    from aftercall.commands.rules import commands as work
    from aftercall.settings import load_settings

    asyncio.run(work.retire(load_settings(), rule_id, by, reason))


@commands.command()
def export(
    form: Annotated[Literal["jsonl", "csv"], typer.Option("--format")] = "jsonl",
    campaign: Campaign = None,
    since: Day = None,
    until: Day = None,
    rehearsals: Annotated[bool, typer.Option("--rehearsals", help="Include them.")] = False,
    reviewed: Annotated[
        bool, typer.Option("--reviewed", help="Reviewed calls with labels, for `aftercall eval`.")
    ] = False,
    suppressions: Annotated[
        bool, typer.Option("--suppressions", help="Each number that has opted out, once.")
    ] = False,
) -> None:
    """Write the stored call records to standard output."""
    import asyncio

    from aftercall.commands import export as exporting
    from aftercall.settings import load_settings

    if reviewed + suppressions + rehearsals > 1:
        fail("choose one of --reviewed, --suppressions and --rehearsals")
    if reviewed and form == "csv":
        fail("--reviewed writes JSON Lines, for `aftercall eval`")
    if suppressions and campaign:
        fail("--suppressions takes no --campaign: an opt-out holds for every campaign")
    if since and until and since > until:
        fail("--since is later than --until")

    kind: exporting.Kind = "reviewed" if reviewed else "suppressions" if suppressions else "records"
    first, last = (day.date() if day else None for day in (since, until))
    selection = exporting.Selection(campaign, first, last, rehearsals)
    rows = asyncio.run(
        exporting.export(load_settings(), kind, selection, sys.stdout, as_csv=form == "csv")
    )
    typer.echo(f"{rows:,} exported", err=True)


def _bar(text: str | None) -> "Bar | None":
    from schemas.rules import Bar

    if text is None:
        return None
    share = re.fullmatch(r"(\d{1,2})/(\d{1,2})", text)
    if not share or not 0 < int(share[1]) <= int(share[2]) < 30:
        fail("--bar takes a share of under 30 cases, such as 3/5")
    return Bar(sharper=int(share[1]), of=int(share[2]))

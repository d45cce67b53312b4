from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aftercall.cli.common import Files, fail

if TYPE_CHECKING:
    from schemas.comparison import Filters

commands = typer.Typer()

Records = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[FILE]...",
        help="Records, events or marker lines; - is standard input. Default: the store.",
    ),
]
Campaign = Annotated[str | None, typer.Option(help="Only calls with this campaign_id.")]
Agent = Annotated[str | None, typer.Option(help="Only calls with this agent_id.")]
Since = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The first day (UTC).")]
Until = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The last day (UTC).")]
Version = Annotated[
    int | None,
    typer.Option(min=2, max=3, help="Of the markers. Default: 3, or 2 where no call has 3."),
]


@commands.command()
def markers(
    files: Files,
    store: Annotated[bool, typer.Option("--store", help="Import them into the store.")] = False,
) -> None:
    """Add the aggregate and the behaviour summary to markers made elsewhere."""
    from aftercall.commands.coaching.importing import import_markers

    raise typer.Exit(import_markers(files, store=store))


@commands.command()
def compare(
    files: Records = None,
    campaign: Campaign = None,
    agent: Agent = None,
    since: Since = None,
    until: Until = None,
    schema_version: Version = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show what sets won calls apart from lost ones."""
    from aftercall.commands.coaching.reports import show_comparison

    filters = _filters(campaign, agent, since, until, schema_version)
    raise typer.Exit(show_comparison(files or [], filters, as_json=as_json))


@commands.command()
def playbook(
    files: Records = None,
    campaign: Campaign = None,
    agent: Agent = None,
    since: Since = None,
    until: Until = None,
    schema_version: Version = None,
    model: Annotated[
        bool, typer.Option(help="With OPENAI_API_KEY set, let the model word the advice.")
    ] = True,
) -> None:
    """Write Markdown coaching from the comparison of won and lost calls."""
    from aftercall.commands.coaching.reports import show_playbook

    filters = _filters(campaign, agent, since, until, schema_version)
    raise typer.Exit(show_playbook(files or [], filters, use_model=model))


def _filters(
    campaign: str | None,
    agent: str | None,
    since: datetime | None,
    until: datetime | None,
    schema_version: int | None,
) -> "Filters":
    from schemas.comparison import Filters

    if since and until and since > until:
        fail("--since is later than --until")
    return Filters.model_validate(
        {
            "campaign": campaign,
            "agent": agent,
            "since": since and since.date(),
            "until": until and until.date(),
            "schema_version": schema_version,
        }
    )

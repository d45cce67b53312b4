"""Commands on markers: markers, compare and playbook."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aftercall.cli.common import Campaign, Files, Since, Until, days

if TYPE_CHECKING:
    from schemas.comparison import Comparison
    from schemas.markers import ImportedMarkers

commands = typer.Typer()

Records = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[FILE]...",
        help="Records, events or marker lines; - is standard input. Default: the store.",
    ),
]
Agent = Annotated[str | None, typer.Option(help="Only calls with this agent_id.")]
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
    import asyncio
    import json

    from aftercall.commands.coaching.importing import read_markers, store_markers
    from aftercall.files import JsonRecords
    from aftercall.settings import load_settings

    records = JsonRecords(files)

    def printed() -> "Iterator[ImportedMarkers]":
        for line, imported in read_markers(records):
            typer.echo(json.dumps(line, separators=(",", ":")))
            yield imported

    calls = printed()
    count = asyncio.run(store_markers(load_settings(), calls)) if store else sum(1 for _ in calls)
    typer.echo(f"Calls {'imported' if store else 'read'}: {count}", err=True)
    raise typer.Exit(bool(records.faults))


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
    from aftercall.cli.output.comparison import print_comparison

    comparison, faults = _compare(files, campaign, agent, since, until, schema_version)
    if as_json:
        typer.echo(comparison.model_dump_json())
    else:
        print_comparison(comparison)
    raise typer.Exit(bool(faults))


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
    import asyncio

    from aftercall.cli.output.playbook import render
    from aftercall.commands.coaching.loading import worded_by_model
    from aftercall.settings import load_settings
    from agents.markers.playbook import write_playbook

    comparison, faults = _compare(files, campaign, agent, since, until, schema_version)
    settings, book = load_settings(), write_playbook(comparison)
    if model and settings.openai_api_key and book.advised:
        book = asyncio.run(worded_by_model(book, settings))
        if not any(claim.coaching for claim in book.advised):
            typer.echo("The model gave no usable wording; the advice stands as it is.", err=True)
    typer.echo(render(book), nl=False)
    raise typer.Exit(bool(faults))


def _compare(
    files: list[Path] | None,
    campaign: str | None,
    agent: str | None,
    since: datetime | None,
    until: datetime | None,
    version: int | None,
) -> "tuple[Comparison, int]":
    """The comparison, and the number of faults in the files."""
    import asyncio

    from aftercall.commands.coaching.loading import compare_calls
    from aftercall.files import JsonRecords
    from aftercall.settings import load_settings
    from schemas.comparison import Filters

    first, last = days(since, until)
    filters = Filters.model_validate(
        {
            "campaign": campaign,
            "agent": agent,
            "since": first,
            "until": last,
            "schema_version": version,
        }
    )
    records = JsonRecords(files) if files else None
    comparison = asyncio.run(compare_calls(records, load_settings(), filters))
    return comparison, records.faults if records else 0

"""The export command."""

import sys
from typing import Annotated, Literal

import typer

from aftercall.cli.common import Campaign, Since, Until, days, fail, with_store

commands = typer.Typer()


@commands.command()
def export(
    form: Annotated[Literal["jsonl", "csv"], typer.Option("--format")] = "jsonl",
    campaign: Campaign = None,
    since: Since = None,
    until: Until = None,
    rehearsals: Annotated[bool, typer.Option("--rehearsals", help="Include them.")] = False,
    reviewed: Annotated[
        bool, typer.Option("--reviewed", help="Reviewed calls with labels, for `aftercall eval`.")
    ] = False,
    suppressions: Annotated[
        bool, typer.Option("--suppressions", help="Each number that has opted out, once.")
    ] = False,
) -> None:
    """Write the stored call records to standard output."""
    from aftercall.commands import export as exporting
    from aftercall.files.writing import write_rows
    from aftercall.settings import load_settings

    if reviewed + suppressions + rehearsals > 1:
        fail("choose one of --reviewed, --suppressions and --rehearsals")
    if reviewed and form == "csv":
        fail("--reviewed writes JSON Lines, for `aftercall eval`")
    if suppressions and campaign:
        fail("--suppressions takes no --campaign: an opt-out holds for every campaign")

    kind: exporting.Kind = "reviewed" if reviewed else "suppressions" if suppressions else "records"
    selection = exporting.Selection(campaign, *days(since, until), rehearsals)
    columns = exporting.csv_columns(kind, load_settings().keys) if form == "csv" else None
    count = with_store(
        lambda backend: write_rows(
            exporting.rows(backend.tables, kind, selection, flat=form == "csv"),
            sys.stdout,
            columns,
            dialled=exporting.dialled_columns(kind),
        )
    )
    typer.echo(f"{count:,} exported", err=True)

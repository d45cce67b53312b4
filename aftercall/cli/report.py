"""The report command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from aftercall.cli.common import Campaign, Since, Until, days, with_store

commands = typer.Typer()


@commands.command()
def report(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="Records or events; - is standard input. Default: the store."
        ),
    ] = None,
    by: Annotated[
        str,
        typer.Option(
            metavar="KEY",
            help="agent_version, campaign, caller_id, hour, weekday, attempt, day, a join key "
            "such as list_id, or one of your own fields.",
        ),
    ] = "agent_version",
    campaign: Campaign = None,
    since: Since = None,
    until: Until = None,
    form: Annotated[Literal["table", "csv", "json"], typer.Option("--format")] = "table",
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="The same as --format csv.")] = False,
) -> None:
    """Show how groups of calls fared, and whether the differences are real."""
    from aftercall.cli.output.report import print_csv, print_report
    from aftercall.commands.reports.loading import load_report, report_on_files
    from aftercall.files import JsonRecords
    from aftercall.settings import load_settings
    from schemas.report import ReportRequest

    first, last = days(since, until)
    request = ReportRequest(by=by, campaign=campaign, since=first, until=last)
    settings, records = load_settings(), JsonRecords(files) if files else None
    if records:
        found = report_on_files(records, settings, request)
    else:
        found = with_store(lambda backend: load_report(backend.tables, settings, request))

    if as_json or form == "json":
        typer.echo(found.model_dump_json())
    elif as_csv or form == "csv":
        print_csv(found)
    else:
        print_report(found)
    raise typer.Exit(bool(records and records.faults))

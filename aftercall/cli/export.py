"""The export command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aftercall.cli.common import Campaign, Since, Until, days, fail, with_store

if TYPE_CHECKING:
    from streams.backend import Backend

commands = typer.Typer()


@commands.command()
def export(
    form: Annotated[Literal["jsonl", "csv", "parquet"], typer.Option("--format")] = "jsonl",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Default: standard output."),
    ] = None,
    campaign: Campaign = None,
    since: Since = None,
    until: Until = None,
    changed_since: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Only calls that were added, corrected or erased from this day or ISO 8601 time "
            "on. UTC unless it names an offset.",
        ),
    ] = None,
    rehearsals: Annotated[bool, typer.Option("--rehearsals", help="Include them.")] = False,
    reviewed: Annotated[
        bool, typer.Option("--reviewed", help="Reviewed calls with labels, for `aftercall eval`.")
    ] = False,
    suppressions: Annotated[
        bool, typer.Option("--suppressions", help="Each number that has opted out, once.")
    ] = False,
) -> None:
    """Write the stored call records as JSON Lines, CSV or Parquet."""
    from aftercall.commands import export as exporting
    from aftercall.files.writing import write_rows
    from aftercall.settings import load_settings

    if reviewed + suppressions + rehearsals > 1:
        fail("choose one of --reviewed, --suppressions and --rehearsals")
    if reviewed and form != "jsonl":
        fail("--reviewed writes JSON Lines, for `aftercall eval`")
    if suppressions and campaign:
        fail("--suppressions takes no --campaign: an opt-out holds for every campaign")
    if suppressions and changed_since:
        fail("--suppressions takes no --changed-since; use --since")
    if form == "parquet" and not output:
        fail("--format parquet needs --output FILE")

    kind: exporting.Kind = "reviewed" if reviewed else "suppressions" if suppressions else "records"
    selection = exporting.Selection(campaign, *days(since, until), rehearsals, _time(changed_since))
    settings = load_settings()
    types = exporting.column_types(kind, settings)

    async def work(backend: "Backend") -> int:
        rows = exporting.rows(backend.tables, settings, kind, selection, flat=form != "jsonl")
        columns, dialled = list(types) if form == "csv" else None, exporting.dialled_columns(kind)
        if output is None:
            return await write_rows(rows, sys.stdout, columns, dialled=dialled)
        with _replacing(output) as draft:
            if form == "parquet":
                from aftercall.commands.export.parquet import write_parquet

                return await write_parquet(rows, draft, types)
            with draft.open("w", encoding="utf-8", newline="") as out:
                return await write_rows(rows, out, columns, dialled=dialled)

    typer.echo(f"{with_store(work):,} exported", err=True)


def _time(text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        at = datetime.fromisoformat(text)
    except ValueError:
        fail("--changed-since takes a day or an ISO 8601 time, such as 2026-12-01T02:00:00Z")
    return at if at.tzinfo else at.replace(tzinfo=UTC)


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    """Gives a path to write to, which becomes `target` once it is whole, so that a loader never
    reads half a file. A link, a device or a pipe is written directly."""
    special = target.is_symlink() or (target.exists() and not target.is_file())
    draft = target if special else target.with_name(f".{target.name}.part")
    try:
        draft.touch()
        yield draft
        if not special:
            draft.replace(target)
    except OSError as error:
        fail(f"cannot write {target}: {error.strerror or error}")
    finally:
        if not special and draft.exists():
            draft.unlink()

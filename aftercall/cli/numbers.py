"""The scrub command, and what it shares with the dnc commands."""

import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from aftercall.cli.common import counted, fail, with_store

if TYPE_CHECKING:
    from aftercall.commands.scrub import Totals
    from aftercall.files.sources import Fault
    from streams.backend import Backend

commands = typer.Typer()

NumberFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="CSV, text or .xlsx; - is standard input.")
]
Column = Annotated[str | None, typer.Option(help="The column of numbers, if it is not found.")]


def moment(text: str | None) -> datetime | None:
    from schemas.base import BadRecord
    from schemas.numbers import read_moment

    try:
        return read_moment(text) if text else None
    except BadRecord as error:
        fail(f"--at: {error}")


@contextmanager
def reading(path: Path) -> Iterator[tuple[BufferedReader, Callable[[], None]]]:
    """The file's content, and a way to move its progress bar."""
    from aftercall.files.sources import READ_ERRORS, open_source, progress_bar

    size = path.stat().st_size if path.is_file() else 0
    try:
        with open_source(path) as (stream, position), progress_bar(size, at_least=50_000) as show:
            yield stream, lambda: show(position())
    except BrokenPipeError:
        raise
    except READ_ERRORS as error:
        name = getattr(error, "filename", None) or path
        fail(f"{name}: {getattr(error, 'strerror', None) or 'the gzip is corrupt or cut short'}")


def print_fault(path: Path, line: int, sheet: str | None, cause: str) -> None:
    name = "<stdin>" if path == Path("-") else path
    print(f"{name}{f'[{sheet}]' if sheet else ''}:{line}: {cause}", file=sys.stderr)


@commands.command()
def scrub(
    file: NumberFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: standard output.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(help="When they will be rung, in ISO 8601. Default: now.")
    ] = None,
    column: Column = None,
    campaign: Annotated[str | None, typer.Option(help="For rows with no campaign_id.")] = None,
    timezone: Annotated[
        str | None, typer.Option(help="For rows with no timezone. Default: each number's own.")
    ] = None,
    only_allowed: Annotated[
        bool, typer.Option("--only-allowed", help="Leave out the rows that may not be rung.")
    ] = False,
) -> None:
    """Give a lead list back with the columns allowed, reasons and not_before."""
    from aftercall.commands import scrub as scrubbing
    from aftercall.commands.numbers import check_numbers, readable_number
    from aftercall.settings import load_settings
    from agents.dialing.zones import named_zone
    from schemas.numbers import Dial, NumberCheck

    if timezone and not named_zone(timezone):
        fail("--timezone takes a name such as America/Chicago")
    settings, when, faults = load_settings(), moment(at) or datetime.now(UTC), 0

    def report(fault: "Fault") -> None:
        nonlocal faults
        faults += not fault.is_note
        print_fault(file, fault.line, fault.sheet, fault.cause)

    async def run(backend: "Backend") -> "Totals":
        with reading(file) as (stream, progress), _writing(output, file) as out:

            async def check(dials: Sequence[Dial]) -> list[NumberCheck]:
                progress()
                return await check_numbers(backend, settings, dials, datetime.now(UTC), when)

            read_number = partial(readable_number, region=settings.region)
            options = (column, campaign, timezone, only_allowed)
            job = scrubbing.Scrub(check, read_number, report, *options)
            totals = await scrubbing.scrub(stream, out, job)
            if faults and not totals.rows:
                raise typer.Exit(1)
            return totals

    totals = with_store(run)
    typer.echo(f"{counted(totals.rows, 'row')}, {totals.allowed:,} allowed", err=True)
    for reason, count in totals.reasons.most_common():
        typer.echo(f"{count:>9,}  {reason}", err=True)
    raise typer.Exit(bool(faults))


@contextmanager
def _writing(path: Path | None, source: Path) -> Iterator[TextIO]:
    """A file appears only once it is whole, so that no dialer loads half a list."""
    with ExitStack() as stack:
        partial_file = path and path.with_name(f".{path.name}.part")
        if partial_file:
            stack.callback(partial_file.unlink, missing_ok=True)
        raw = stack.enter_context(partial_file.open("wb")) if partial_file else sys.stdout.buffer
        if source.is_file():
            with source.open("rb") as original:
                # Excel needs the byte-order mark to read the file as it did before.
                raw.write(BOM_UTF8 if original.read(3) == BOM_UTF8 else b"")
        out = TextIOWrapper(raw, encoding="utf-8", errors="surrogateescape", newline="")
        stack.callback(out.detach)
        yield out
        out.flush()
        if path and partial_file:
            partial_file.replace(path)

"""The dnc commands: import, add, lift, show and export."""

import getpass
import sys
from collections.abc import Awaitable, Callable, Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from aftercall.cli.common import counted, fail, with_store
from aftercall.cli.numbers import Column, NumberFile, moment, print_fault, reading

if TYPE_CHECKING:
    from aftercall.commands.list_import import Imported, Row
    from streams.backend import Backend

T = TypeVar("T")

commands = typer.Typer()
dnc = typer.Typer(help="The do-not-call list.", no_args_is_help=True)
commands.add_typer(dnc, name="dnc")

Number = Annotated[str, typer.Argument(metavar="NUMBER", help="In any spelling.")]
Author = Annotated[str | None, typer.Option(help="Default: the system's user.")]
Source = Annotated[str, typer.Option(help="Where the request came from, such as a ticket.")]
At = Annotated[str | None, typer.Option(help="Its date, in ISO 8601, if that is not now.")]


@dnc.command("import")
def import_file(
    file: NumberFile,
    list_name: Annotated[
        str | None, typer.Option("--list", help="The list to add to. Default: the file's name.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Take that list's earlier numbers off it.")
    ] = False,
    column: Column = None,
    source: Annotated[str | None, typer.Option(help="Default: the file's name.")] = None,
    author: Author = None,
    at: At = None,
) -> None:
    """List every number in a file's column."""
    from aftercall.commands.do_not_call import new_entry
    from aftercall.commands.list_import import import_rows, rows_of_file
    from aftercall.settings import load_settings

    if replace and not list_name:
        fail("--replace needs --list, to name the list that is replaced")
    name = "standard input" if str(file) == "-" else file.name
    details = {"source": source or name, "author": _author(author), "list_name": list_name or name}
    region, dated = load_settings().region, moment(at)

    with reading(file) as (stream, progress):

        def rows() -> Iterator["Row"]:
            for n, row in enumerate(rows_of_file(stream, region, column)):
                if n % 1000 == 0:
                    progress()
                yield row

        def run(backend: "Backend") -> Awaitable["Imported"]:
            entry = new_entry("listed", datetime.now(UTC), at=dated, **details)
            return import_rows(
                backend,
                entry,
                rows(),
                lambda bad: print_fault(file, bad.line, bad.sheet, bad.cause),
                replace=replace,
            )

        result = _with_list(run, create=True)
    replaced = f", in place of those on {list_name}" if result.replaced else ""
    unreadable = f"; {result.unreadable:,} unreadable" if result.unreadable else ""
    typer.echo(f"{counted(result.numbers, 'number')} listed{replaced}{unreadable}", err=True)
    if result.not_replaced:
        fail(f"the earlier numbers stay on {list_name}: {result.not_replaced}")
    raise typer.Exit(bool(result.unreadable))


@dnc.command()
def add(
    number: Number,
    reason: Annotated[str | None, typer.Option(help="Kept with the entry.")] = None,
    source: Source = "command line",
    author: Author = None,
    at: At = None,
) -> None:
    """List one number."""
    from aftercall.commands import do_not_call
    from aftercall.settings import load_settings

    by, dated, settings = _author(author), moment(at), load_settings()
    history = _with_list(
        lambda backend: do_not_call.add(
            backend, settings, number, _now(), author=by, source=source, reason=reason, at=dated
        ),
        create=True,
    )
    later = "" if history.suppressed else ", but a later lift has ended it"
    typer.echo(f"{history.phone} is listed{later}")


@dnc.command()
def lift(
    number: Number,
    reason: Annotated[str, typer.Option(help="Why it may be rung again, such as fresh consent.")],
    source: Source = "command line",
    author: Author = None,
    at: At = None,
) -> None:
    """End a number's opt-outs and listings so far. Its history stays."""
    from aftercall.commands import do_not_call
    from aftercall.settings import load_settings

    by, dated, settings = _author(author), moment(at), load_settings()
    history = _with_list(
        lambda backend: do_not_call.lift(
            backend, settings, number, _now(), author=by, source=source, reason=reason, at=dated
        )
    )
    later = ", but a later opt-out or listing still holds" if history.suppressed else ""
    typer.echo(f"{history.phone} is lifted{later}")


@dnc.command()
def show(
    number: Number, as_json: Annotated[bool, typer.Option("--json", help="For a program.")] = False
) -> None:
    """When they asked, in which words, when that was announced, and every call since."""
    from aftercall.cli.output.do_not_call import history_lines
    from aftercall.commands import do_not_call
    from aftercall.settings import load_settings

    history = _with_list(lambda backend: do_not_call.history(backend, load_settings(), number))
    typer.echo(history.model_dump_json() if as_json else "\n".join(history_lines(history)))


@dnc.command()
def export(form: Annotated[Literal["csv", "jsonl"], typer.Option("--format")] = "csv") -> None:
    """Write every number that has opted out or is listed, and has not been lifted."""
    from aftercall.commands import do_not_call
    from aftercall.files.writing import write_rows
    from aftercall.settings import load_settings

    columns = do_not_call.EXPORT_COLUMNS if form == "csv" else None
    count = with_store(
        lambda backend: write_rows(
            do_not_call.export(backend, load_settings()), sys.stdout, columns, dialled=["phone"]
        )
    )
    typer.echo(f"{count:,} exported", err=True)


def _with_list(work: "Callable[[Backend], Awaitable[T]]", *, create: bool = False) -> T:
    from schemas.base import BadRecord

    try:
        return with_store(work, create=create)
    except BadRecord as error:
        fail(str(error))


def _now() -> datetime:
    return datetime.now(UTC)


def _author(given: str | None) -> str:
    try:
        return given or getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        fail("this system's user has no name; pass --author")

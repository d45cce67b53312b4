"""What the commands share: their file arguments, and how they give up."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="Files or folders, gzipped or not; - is standard input."
    ),
]
Timezone = Annotated[
    str | None,
    typer.Option(help="The zone of times that name none, such as America/Chicago. Default: UTC."),
]
DateOrder = Annotated[
    str | None,
    typer.Option(metavar="mdy|dmy", help="How to read a date such as 01/02/2026."),
]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def fail(message: str) -> NoReturn:
    typer.echo(f"aftercall: {message}", err=True)
    raise typer.Exit(1)

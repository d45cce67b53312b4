"""What the commands share: common options, access to the store, and exiting on an error."""

from collections.abc import Awaitable, Callable
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, TypeVar

import typer

if TYPE_CHECKING:
    from aftercall.files import CallFiles
    from streams.backend import Backend

T = TypeVar("T")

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
Campaign = Annotated[str | None, typer.Option(help="Only this campaign_id.")]
Since = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The first day (UTC).")]
Until = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The last day (UTC).")]


def days(since: datetime | None, until: datetime | None) -> tuple[date | None, date | None]:
    if since and until and since > until:
        fail("--since is later than --until")
    return since.date() if since else None, until.date() if until else None


def with_store(
    work: "Callable[[Backend], Awaitable[T]]", *, catch_up: bool = True, create: bool = False
) -> T:
    """Runs `work` once Redis has caught up: behind Kafka, it could hide an opt-out or a rule."""
    import asyncio

    from aftercall.settings import load_settings
    from streams.modes import open_backend
    from streams.state.filling import fill_indexes

    async def run() -> T:
        async with open_backend(load_settings(), create=create) as backend:
            if catch_up:
                await backend.catch_up()
                await fill_indexes(backend.tables.store)
            return await work(backend)

    return asyncio.run(run())


def call_files(paths: list[Path], timezone: str | None, date_order: str | None) -> "CallFiles":
    from aftercall.files import CallFiles
    from aftercall.settings import load_settings

    options = load_settings().reader_options
    return CallFiles(paths, options, timezone=timezone, date_order=date_order)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def fail(message: str) -> NoReturn:
    typer.echo(f"aftercall: {message}", err=True)
    raise typer.Exit(1)

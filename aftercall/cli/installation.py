"""Looking after an installation: doctor, backup and restore."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aftercall.cli.common import counted, fail, with_store

if TYPE_CHECKING:
    from streams.backend import Backend

commands = typer.Typer()


@commands.command()
def doctor() -> None:
    """Check the settings, stores, secrets, models and webhooks, and say what to change."""
    import asyncio

    from aftercall.commands.doctor import examine
    from aftercall.settings import load_settings

    async def run() -> bool:
        failed = False
        async for name, found, problems in examine(load_settings()):
            fatal = any(problem.fatal for problem in problems)
            verdict = "FAIL" if fatal else "warn" if problems else "ok"
            typer.echo(f"{verdict:<6}{name}" + (f": {found}" if found else ""))
            for problem in problems:
                typer.echo(f"      - {problem.text}")
            failed |= fatal
        return failed

    raise typer.Exit(asyncio.run(run()))


@commands.command()
def backup(file: Annotated[Path, typer.Argument(help="Such as aftercall.tar.gz.")]) -> None:
    """Copy the embedded store into one file. It is safe while `serve` runs."""
    from streams.embedded.backup import back_up

    with _data_folder(file) as folder:
        back_up(folder, file)
    typer.echo(f"wrote {file}, {counted(file.stat().st_size, 'byte')}", err=True)


@commands.command()
def restore(file: Annotated[Path, typer.Argument(help="A file from `aftercall backup`.")]) -> None:
    """Make the data folder from a backup. A folder that already holds a store is refused."""
    from streams.embedded import backup as backups
    from streams.state.tables import CALLS

    async def count(backend: "Backend") -> int:
        store = backend.tables.store
        return int(await store.run("HLEN", store.key(CALLS)))

    with _data_folder(file) as folder:
        backups.restore(file, folder)
    typer.echo(
        f"restored {counted(with_store(count), 'call')} to {folder}. "
        "Opt-outs and erasures since the backup are not in it: enter them again",
        err=True,
    )


@contextmanager
def _data_folder(file: Path) -> Iterator[Path]:
    from aftercall.settings import load_settings

    settings = load_settings()
    if settings.kafka_brokers:
        fail("this is for the embedded store; on Kafka, `aftercall rebuild` restores Redis")
    try:
        yield settings.data_dir
    except OSError as error:
        fail(f"{file}: {error.strerror}")

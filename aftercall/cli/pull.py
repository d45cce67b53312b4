"""The command that fetches past calls from a provider."""

from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from aftercall.cli.common import counted, fail

commands = typer.Typer()


@commands.command()
def pull(
    provider: Literal["retell", "vapi", "elevenlabs", "bland"],
    since: Annotated[
        str, typer.Option(metavar="DATE", help="Such as 2026-11-01; UTC unless it names a zone.")
    ],
    model: Annotated[
        bool, typer.Option("--model", help="Have `serve` ask the hosted model about them too.")
    ] = False,
) -> None:
    """Fetch a provider's past calls as history. Run it again to resume or to catch up."""
    import asyncio

    from rich.console import Console
    from rich.live import Live

    from aftercall.commands import pull as pulling
    from aftercall.pulling.api import open_api
    from aftercall.pulling.missing import Tally
    from aftercall.settings import load_settings
    from streams.clock import utc_now
    from streams.modes import open_backend

    settings, start, tally = load_settings(), _moment(since), Tally()
    if start > utc_now():
        fail("--since is in the future")

    def progress() -> str:
        line = f"{counted(tally.listed, 'call')} listed: {tally.added:,} added, "
        line += f"{tally.already_stored:,} already stored"
        return line + (f", {tally.failed:,} failed" if tally.failed else "")

    def on_failure(call_id: str, cause: str) -> None:
        console.print(f"{call_id}: {cause}", markup=False, highlight=False, soft_wrap=True)

    async def log_progress() -> None:
        while not console.is_terminal:
            await asyncio.sleep(10)
            typer.echo(progress(), err=True)

    async def run() -> None:
        async with (
            open_api(settings, provider) as api,
            open_backend(settings, create=True) as backend,
        ):
            logging = asyncio.create_task(log_progress())
            try:
                with Live(get_renderable=progress, console=console, transient=True):
                    await pulling.pull(
                        api,
                        backend,
                        settings,
                        start,
                        ask_model=model,
                        tally=tally,
                        on_failure=on_failure,
                        clock=utc_now,
                    )
            finally:
                logging.cancel()
                typer.echo(progress(), err=True)

    console = Console(stderr=True)
    asyncio.run(run())
    raise typer.Exit(bool(tally.failed))


def _moment(written: str) -> datetime:
    try:
        at = datetime.fromisoformat(written)
    except ValueError:
        fail("--since takes a date such as 2026-11-01, or a time such as 2026-11-01T09:00-05:00")
    # No provider has anything earlier, and their APIs take no time before 1970.
    return max(at.replace(tzinfo=at.tzinfo or UTC), datetime(2000, 1, 1, tzinfo=UTC))

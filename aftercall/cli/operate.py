"""The operator's commands: replay, rebuild and erase."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from aftercall.cli.common import counted, fail, with_store

if TYPE_CHECKING:
    from streams.backend import Backend

commands = typer.Typer()


@commands.command()
def replay(
    dead_letters: Annotated[
        bool, typer.Option("--dead-letters", help="Send dead letters back to where they failed.")
    ] = False,
    failed: Annotated[
        bool, typer.Option("--failed", help="Ask the model about calls whose request failed.")
    ] = False,
    redecide: Annotated[
        bool,
        typer.Option(
            "--redecide", help="Decide stored calls with today's dictionary and settings."
        ),
    ] = False,
    rules: Annotated[
        bool,
        typer.Option("--rules", help="Also ask again where the answer predates the live rules."),
    ] = False,
    campaign: Annotated[str | None, typer.Option(help="Only this campaign's stored calls.")] = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Show what would change. Model requests are still made."),
    ] = False,
) -> None:
    """List the dead letters, or run calls again."""
    import asyncio

    from aftercall.commands import replay as replaying
    from aftercall.settings import load_settings

    if dead_letters + failed + (redecide or rules) > 1:
        fail("choose one of --dead-letters, --failed and --redecide")
    if not (failed or redecide or rules):
        rerun = dead_letters and not dry_run
        count = with_store(lambda backend: _print_dead_letters(backend, rerun), catch_up=False)
        typer.echo(counted(count, "dead letter") + (" sent again" if rerun else ""), err=True)
        return

    asking: replaying.Asking = "failed" if failed else "outdated" if rules else "nobody"
    tally = asyncio.run(
        replaying.redecide(load_settings(), asking, campaign, _print_change, dry_run=dry_run)
    )
    changed = "would change" if dry_run else "changed"
    typer.echo(f"{counted(tally.examined, 'call')} examined, {tally.changed:,} {changed}", err=True)
    if asking != "nobody":
        typer.echo(f"model: ${tally.cost_usd:.4f}, {tally.failed:,} requests failed", err=True)
    raise typer.Exit(bool(tally.failed))


@commands.command()
def rebuild(
    force: Annotated[
        bool, typer.Option("--force", help="Even if Redis holds calls that Kafka does not.")
    ] = False,
) -> None:
    """Restore Redis from Kafka, with revisions, reviews and rules. No event is sent."""
    entries = with_store(lambda backend: backend.rebuild(force=force), catch_up=False)
    typer.echo(f"Redis is level with Kafka; {entries:,} entries read", err=True)


@commands.command()
def erase(
    call_ids: Annotated[list[str] | None, typer.Argument(metavar="[CALL_ID]...")] = None,
    phone: Annotated[
        list[str] | None, typer.Option(help="Every stored call to or from this number.")
    ] = None,
) -> None:
    """Remove calls' text for good. An opt-out's number stays on the suppression list."""
    from aftercall.commands.erase import erase as forget
    from aftercall.settings import load_settings

    if not (call_ids or phone):
        fail("name a call id, or a number with --phone")

    async def run(backend: "Backend") -> dict[str, bool]:
        if phone and not backend.searches_backlog:
            note = "Calls still in a backlog are not found by number; repeat once it clears."
            typer.echo(note, err=True)
        return await forget(backend, call_ids or [], phone or [], load_settings().region)

    erased = with_store(run)
    for call_id, known in erased.items():
        typer.echo(f"{call_id}: " + ("erased" if known else "not stored; refused if it arrives"))
    if not erased:
        fail("no stored call has that number")


async def _print_dead_letters(backend: "Backend", rerun: bool) -> int:
    """A payload can hold a raw transcript, and is left out."""
    count = 0
    async for letter in backend.dead_letters(rerun=rerun):
        typer.echo(letter.model_dump_json(exclude={"payload", "format"}))
        count += 1
    return count


def _print_change(change: dict[str, object]) -> None:
    typer.echo(json.dumps(change, separators=(",", ":"), ensure_ascii=False))

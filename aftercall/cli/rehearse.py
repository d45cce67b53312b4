"""The rehearse command."""

import secrets
import sys
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from aftercall.cli.common import fail

commands = typer.Typer()


@commands.command()
def rehearse(
    count: Annotated[int, typer.Option("--count", "-n", min=0, help="How many calls.")] = 100,
    seed: Annotated[
        int | None, typer.Option(help="The same seed gives the same calls. Default: a new one.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here, not to standard output.")
    ] = None,
    send: Annotated[bool, typer.Option("--send", help="Send the calls to the pipeline.")] = False,
    rate: Annotated[
        float | None, typer.Option(min=0.001, help="Calls a second. Default: no limit.")
    ] = None,
) -> None:
    """Invent calls in a dialer's mix, for demos and load.

    They are Retell webhook bodies marked as rehearsals: they spend no tokens and reach no dialer.
    """
    import orjson

    from aftercall.commands.rehearsal import rehearsal_calls
    from aftercall.commands.rehearsal.pacing import paced

    if send and out:
        fail("choose one of --send and --out")
    seed = secrets.randbits(32) if seed is None else seed
    calls = rehearsal_calls(count, seed=seed, now=datetime.now(UTC))
    if rate:
        calls = paced(calls, rate)
    if send:
        from aftercall.commands.send import send_records

        typer.echo(f"Sent {send_records(calls):,} rehearsed calls (seed {seed}).", err=True)
        return
    try:
        with out.open("wb") if out and str(out) != "-" else nullcontext(sys.stdout.buffer) as file:
            for call in calls:
                file.write(orjson.dumps(call, option=orjson.OPT_APPEND_NEWLINE))
                file.flush()  # A paced run may be read through a pipe.
    except BrokenPipeError:
        raise  # As under `| head`; Typer ends quietly.
    except OSError as error:
        fail(f"{out or 'standard output'}: {error.strerror}")

"""The command line.

Each command imports what it needs when it runs: Pydantic, FastAPI, SciPy and the openai SDK
together take seconds to load, and `--help` should not wait for them.
"""

import sys
from typing import Annotated

import typer

from aftercall.cli import (
    accuracy,
    calls,
    do_not_call,
    export,
    installation,
    local_model,
    markers,
    numbers,
    operate,
    pull,
    rehearse,
    report,
    rules,
    webhooks,
)

app = typer.Typer(
    help="Dispositions for the finished calls of AI voice agents.",
    no_args_is_help=True,
    add_completion=False,
    # A pretty traceback prints local variables, and ours hold transcripts.
    pretty_exceptions_enable=False,
)
for module in (
    calls,
    numbers,
    do_not_call,
    pull,
    accuracy,
    local_model,
    markers,
    rules,
    report,
    export,
    rehearse,
    webhooks,
    operate,
    installation,
):
    app.add_typer(module.commands)


def main() -> None:
    try:
        app()
    except Exception as error:
        from streams.errors import Refusal, Unavailable

        if isinstance(error, Refusal | Unavailable):
            sys.exit(f"aftercall: {error}")
        raise


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"aftercall {version('aftercall')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    from streams.logs import configure_logs

    configure_logs("warning")

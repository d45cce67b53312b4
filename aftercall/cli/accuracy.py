"""Commands that check the verdicts: eval and explain."""

from pathlib import Path
from typing import Annotated

import typer

from aftercall.cli.common import DateOrder, Files, Timezone, call_files, fail

commands = typer.Typer()


@commands.command("eval")
def evaluate(
    files: Files,
    as_json: Annotated[bool, typer.Option("--json", help="The report as one object.")] = False,
    model: Annotated[
        bool, typer.Option(help="With OPENAI_API_KEY set, score the model step too.")
    ] = True,
    timezone: Timezone = None,
    date_order: DateOrder = None,
) -> None:
    """Score the verdicts on labelled calls, and list the misses."""
    import asyncio

    from aftercall.cli.output.evaluation import as_text
    from aftercall.commands.accuracy.evaluation import evaluate_files
    from aftercall.settings import load_settings

    rows = call_files(files, timezone, date_order)
    report = asyncio.run(evaluate_files(rows, load_settings(), ask_model=model))
    if not report.calls:
        fail('no labelled call to score: each needs "expected", such as {"d2": "GATEKEEPER"}')
    typer.echo(report.model_dump_json() if as_json else as_text(report))
    raise typer.Exit(bool(rows.faults))


@commands.command()
def explain(
    file: Annotated[Path, typer.Argument(help="A file or folder; - is standard input.")],
    call_id: str,
    timezone: Timezone = None,
    date_order: DateOrder = None,
) -> None:
    """Show how one call was decided: each step's candidates, the quotes and the waterfall."""
    import asyncio

    from aftercall.cli.output.explanation import as_text
    from aftercall.commands.accuracy.evaluation import decide_one
    from aftercall.settings import load_settings

    rows = call_files([file], timezone, date_order)
    events = [row.call for row in rows if row.call.call_id == call_id]
    if not events:
        fail(f"{file} has no finished call with the id {call_id}")
    settings = load_settings()
    typer.echo(as_text(asyncio.run(decide_one(events, settings)), settings.policy))
    raise typer.Exit(bool(rows.faults))

"""Commands that take calls in: run, serve, send and redact."""

from typing import Annotated

import typer

from aftercall.cli.common import DateOrder, Files, Timezone, call_files, counted

commands = typer.Typer()


@commands.command()
def run(
    files: Files,
    as_json: Annotated[bool, typer.Option("--json", help="One call record a line.")] = False,
    timezone: Timezone = None,
    date_order: DateOrder = None,
) -> None:
    """Decide the calls in files. Needs no broker, server or key."""
    import asyncio

    from aftercall.cli.output import run as report
    from aftercall.commands.run import decide_all
    from aftercall.settings import load_settings
    from streams.clock import utc_now
    from streams.errors import cause_of
    from streams.steps import Steps, open_model

    settings, totals = load_settings(), report.Totals()
    rows = call_files(files, timezone, date_order)
    failed: list[str] = []

    def on_failure(call_id: str, error: Exception) -> None:
        failed.append(call_id)
        typer.echo(f"{call_id!r}: {cause_of(error)}", err=True)

    async def print_records() -> None:
        async with open_model(settings) as model:
            calls = (row.call for row in rows)
            async for record in decide_all(calls, Steps(settings, model), utc_now, on_failure):
                if not (as_json or totals.headlines):
                    typer.echo(report.heading())
                typer.echo(record.model_dump_json() if as_json else report.row(record))
                totals.add(record)

    asyncio.run(print_records())
    typer.echo(totals if as_json else f"\n{totals}", err=as_json)
    raise typer.Exit(bool(rows.faults or failed))


@commands.command()
def serve(
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    only: Annotated[
        str | None,
        typer.Option(
            metavar="ROLE,...",
            help="On Kafka: web, redaction, extraction, resolution, aggregation, learning.",
        ),
    ] = None,
) -> None:
    """Take webhooks, process the calls, and serve the console and /metrics."""
    from aftercall.settings import load_settings
    from aftercall.web import serving
    from streams.pipeline import ROLES

    roles = [role.strip() for role in only.split(",")] if only else ROLES
    serving.serve_until_stopped(load_settings(), roles, host, port)


@commands.command()
def send(files: Files, timezone: Timezone = None, date_order: DateOrder = None) -> None:
    """Hand the calls in files to the pipeline: to calls.ended, or to the embedded store."""
    import asyncio

    from aftercall.commands import send as sending
    from aftercall.settings import load_settings

    rows = call_files(files, timezone, date_order)
    calls = ((row.record, row.call) for row in rows)
    sent = asyncio.run(sending.send(load_settings(), calls, rows.report))
    typer.echo(f"sent {counted(sent, 'call')}", err=True)
    raise typer.Exit(bool(rows.faults))


@commands.command()
def redact(files: Files, timezone: Timezone = None, date_order: DateOrder = None) -> None:
    """Print each call without its personal data, one a line, turn for turn."""
    import orjson

    from agents.redaction import redact_call
    from streams.clock import utc_now

    rows = call_files(files, timezone, date_order)
    for row in rows:
        call = redact_call(row.call, received_at=utc_now())
        turns = [{"speaker": turn.speaker, "text": turn.text} for turn in call.turns]
        typer.echo(orjson.dumps({"call_id": call.call_id, "turns": turns, "summary": call.summary}))
    raise typer.Exit(bool(rows.faults))

"""`aftercall webhooks`: the status of outgoing webhooks, a sample, and sending again."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from aftercall.cli.common import counted, fail, with_store

if TYPE_CHECKING:
    from streams.backend import Backend

commands = typer.Typer()
webhooks = typer.Typer(no_args_is_help=True, help="Look after outgoing webhooks.")
commands.add_typer(webhooks, name="webhooks")

Name = Annotated[
    str | None, typer.Argument(metavar="[ENDPOINT]", help="An endpoint's name. Default: all.")
]


@webhooks.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
) -> None:
    """Show each endpoint's backlog, last error and failed events."""
    from aftercall.cli.output.webhooks import SHOWN_FAILURES, print_statuses
    from aftercall.commands.webhooks import chosen_endpoints, endpoint_statuses
    from aftercall.settings import load_settings

    settings, now = load_settings(), datetime.now(UTC)
    names = chosen_endpoints(settings, None)

    async def run(backend: "Backend") -> None:
        statuses = await endpoint_statuses(backend, settings, now)
        failed = {n: await backend.deliveries.failed(n, now, SHOWN_FAILURES) for n in names}
        print_statuses(statuses, {n: [*failed[n].values()] for n in names}, as_json=as_json)

    with_store(run, catch_up=False)


@webhooks.command()
def test(name: Name = None) -> None:
    """Send a signed sample event, marked as one, and show the answer."""
    import asyncio

    from aftercall.commands.webhooks import chosen_endpoints, send_sample
    from aftercall.settings import load_settings

    settings, all_accepted = load_settings(), True
    for chosen, endpoint in chosen_endpoints(settings, name).items():
        reply = asyncio.run(send_sample(endpoint, settings.webhook_timeout_s))
        all_accepted &= reply.result == "delivered"
        verdict = "accepted" if reply.result == "delivered" else "not accepted"
        typer.echo(f"{chosen} ({endpoint.origin}): {verdict}: {reply.description}")
    raise typer.Exit(not all_accepted)


@webhooks.command()
def resend(
    name: Name = None,
    call: Annotated[
        list[str] | None, typer.Option(metavar="CALL_ID", help="This call's latest event instead.")
    ] = None,
    since: Annotated[
        datetime | None,
        typer.Option(help="The latest event of each call decided or revised since then (UTC)."),
    ] = None,
) -> None:
    """Queue again the events whose retries have ended. `serve` sends them."""
    from aftercall.commands import webhooks as sending
    from aftercall.settings import load_settings
    from streams.webhooks.status import UNSERVED

    if call and since:
        fail("choose one of --call and --since")
    endpoints, now = sending.chosen_endpoints(load_settings(), name), datetime.now(UTC)

    async def run(backend: "Backend") -> None:
        for chosen, endpoint in endpoints.items():
            if call:
                count = await sending.resend_calls(backend, chosen, endpoint, call, now)
            elif since:
                start = since.replace(tzinfo=UTC)
                count = await sending.resend_since(backend, chosen, endpoint, start, now)
            else:
                count = await sending.resend_failed(backend, chosen, endpoint, now)
            left_out = call and count < len(set(call))
            note = "; the rest are erased, or do not pass its filters" if left_out else ""
            typer.echo(f"{chosen}: {counted(count, 'event')} queued{note}")
            if count and not (await backend.deliveries.summary(chosen)).served:
                typer.echo(f"{chosen}: {UNSERVED}", err=True)

    with_store(run)


@webhooks.command()
def discard(name: Annotated[str, typer.Argument(metavar="ENDPOINT")]) -> None:
    """Give up on an endpoint's failed events. If it is no longer set, forget it altogether."""
    from aftercall.commands.webhooks import discard_failed, forget_endpoint
    from aftercall.settings import load_settings

    if name in load_settings().endpoints:
        count = with_store(lambda backend: discard_failed(backend, name, datetime.now(UTC)))
        typer.echo(f"{name}: {counted(count, 'failed event')} discarded")
    else:
        count = with_store(lambda backend: forget_endpoint(backend, name))
        typer.echo(f"{name}: forgotten, with {counted(count, 'undelivered event')}")

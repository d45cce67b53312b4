"""What `aftercall webhooks status` prints."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime

import orjson
import typer

from aftercall.cli.output.terminal import columns
from schemas.webhooks import Undelivered
from streams.webhooks.status import EndpointStatus

SHOWN_FAILURES = 10


def print_statuses(
    statuses: Sequence[EndpointStatus],
    failed: Mapping[str, Sequence[Undelivered]],
    *,
    as_json: bool,
) -> None:
    for status in statuses:
        if as_json:
            typer.echo(orjson.dumps(asdict(status) | {"problems": status.problems}))
        else:
            typer.echo("\n".join(_lines(status, failed[status.name])))


def _lines(status: EndpointStatus, failed: Sequence[Undelivered]) -> list[str]:
    rows = [
        ("unread", f"{status.unread:,}"),
        ("waiting for a retry", f"{status.waiting:,}"),
        ("failed", f"{status.failed:,}"),
    ]
    rows += [("", f"{f.call_id}, revision {f.revision}: {f.error}") for f in failed]
    if status.failed > len(failed):
        rows.append(("", f"and {status.failed - len(failed):,} more"))
    if status.behind_s:
        rows.append(("behind by", f"{status.behind_s:,.0f} s"))
    rows.append(("last delivery", _time(status.last_delivered_at)))
    if status.last_error:
        rows.append(("last error", f"{_time(status.last_error_at)}: {status.last_error}"))
    rows += [("problem", problem) for problem in status.problems]
    return [f"{status.name} ({status.origin})", *columns(rows)]


def _time(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC" if moment else "none"

"""A number's do-not-call history, as lines in order of time."""

from collections.abc import Iterator
from datetime import UTC, datetime

from schemas.numbers import DoNotCallHistory, LaterCall, ListEntry, OptOut


def history_lines(history: DoNotCallHistory) -> Iterator[str]:
    if not (history.opt_outs or history.entries):
        yield f"{history.phone} has no opt-out and is on no list"
        return
    yield f"{history.phone} " + ("must not be rung" if history.suppressed else "has been lifted")
    opt_outs = {opt_out.call_id for opt_out in history.opt_outs}
    events = [
        *((opt_out.asked_at, _opt_out(opt_out)) for opt_out in history.opt_outs),
        *((entry.at, _entry(entry)) for entry in history.entries),
        *((c.ended_at, _call(c)) for c in history.calls_since if c.call_id not in opt_outs),
    ]
    for at, (first, *rest) in sorted(events, key=lambda event: event[0]):
        yield _printable(f"{_time(at)}  {first}")
        yield from (_printable(f"{'':20}  {line}") for line in rest)
    if not history.calls_since:
        yield "No call since."


def _opt_out(opt_out: OptOut) -> list[str]:
    return [
        f"opted out on {opt_out.call_id} (found by {opt_out.source})",
        *([f'"{words}"' for words in opt_out.words] or ["no words are kept"]),
        f"announced {_time(opt_out.announced_at)}",
    ]


def _entry(entry: ListEntry) -> list[str]:
    on_list = f" on {entry.list_name}" if entry.list_name else ""
    lines = [f"{entry.kind}{on_list} by {entry.author} (source: {entry.source})"]
    if entry.reason:
        lines.append(f"reason: {entry.reason}")
    if entry.recorded_at != entry.at:
        lines.append(f"entered {_time(entry.recorded_at)}")
    return lines


def _call(call: LaterCall) -> list[str]:
    breach = (
        ", DIALLED WHILE SUPPRESSED" if call.suppressed and call.direction == "outbound" else ""
    )
    return [f"{call.direction} call {call.call_id}: {call.headline or 'not yet decided'}{breach}"]


def _time(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _printable(line: str) -> str:
    """A callee's words must not move the cursor, or start a line that looks like one of ours."""
    return "".join(char if char.isprintable() else " " for char in line)

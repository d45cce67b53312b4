"""Reading the outbox by cursor, as both modes offer it."""

from dataclasses import dataclass

# Two cursors that mean the same in both modes. Any other is one that a page gave.
OLDEST = ""
NOW = "now"


class BadCursor(ValueError):
    """No page of this outbox could have given this cursor."""

    def __init__(self) -> None:
        super().__init__("`after` must be empty, `now`, or the `next` of an earlier page")


@dataclass(frozen=True, slots=True)
class EventPage:
    # Each is a CloudEvent, byte for byte as it was stored. A call's revisions are in order.
    events: list[bytes]
    # The cursor that follows each of them.
    cursors: list[str]
    next: str
    # Retention has removed events that came after the cursor. The page starts at the oldest left.
    cursor_expired: bool = False
    # How many events follow `next`.
    remaining: int = 0


def embedded_cursor(after: str) -> int | None:
    """The embedded mode's cursor is a time in epoch microseconds. None for any other."""
    return int(after) if after.isascii() and after.isdigit() and len(after) <= 18 else None

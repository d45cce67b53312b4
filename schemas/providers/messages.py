"""Chat messages, `{role, content}`, as LiveKit and Pipecat keep a conversation."""

from datetime import datetime

from schemas.providers.fields import Json, between, mapping, moment, objects, text
from schemas.providers.limits import MAX_TURNS
from schemas.providers.transcript import Line, line


def message_line(start: datetime | None, message: Json) -> Line | None:
    content = message.get("content")
    if isinstance(content, list):
        # Parts are strings, or objects of which those for audio and images have no text.
        parts = (text(mapping(part).get("text", part)) for part in content)
        content = " ".join(filter(None, parts))
    if content in (None, ""):
        return None  # A call to a tool, or a turn that was cut off before its first word.
    return line(message.get("role"), content, between(start, _said_at(message)))


def started(messages: object) -> datetime | None:
    return next(filter(None, map(_said_at, objects(messages))), None)


def with_keys(messages: list[object], keypad: object) -> list[object]:
    """The messages with the envelope's key presses among them. A press with no time goes last."""
    presses = [{"digit": keypad}] if isinstance(keypad, str) else objects(keypad)[:MAX_TURNS]
    waiting = [
        press | {"role": "keypad", "content": text(press.get("digit"))} for press in presses[::-1]
    ]
    merged: list[object] = []
    for message in messages:
        while waiting and _before(_said_at(waiting[-1]), _said_at(mapping(message))):
            merged.append(waiting.pop())
        merged.append(message)
    return [*merged, *reversed(waiting)]


def _before(one: datetime | None, other: datetime | None) -> bool:
    return one is not None and other is not None and one < other


def _said_at(message: Json) -> datetime | None:
    spoke = mapping(message.get("metrics")).get("started_speaking_at")
    return moment(spoke or message.get("created_at") or message.get("timestamp") or None)

"""Records out of JSON in any layout: lines, one object, an array, or an API's list reply."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import partial
from io import BufferedReader
from itertools import chain
from typing import Any

import ijson
import orjson

from aftercall.files.sources import Fault, Found
from schemas.base import BadRecord
from schemas.providers import LIST_FIELDS
from schemas.providers.body import parse_body
from schemas.providers.limits import MAX_BODY_BYTES, MAX_NESTING, TOO_DEEP, TOO_LARGE

_PIECE_BYTES = 1 << 18
_NOT_AN_OBJECT = "a record should be a JSON object"
# Not the parser's own message, which quotes the input.
_BROKEN = "not valid JSON (a stray comma, a NaN, or text that is not UTF-8?)"
_ID_FIELDS = ("call_id", "conversation_id", "event")
_OPENS_ARRAY = re.compile(rb"\[\s*(?:$|[{\[])")

# A line's number and its bytes. A long line comes in several pieces.
Piece = tuple[int, bytes]


def read_json(stream: BufferedReader) -> Iterator[Found | Fault]:
    pieces = _pieces(stream)
    head: list[Piece] = []
    for piece in pieces:
        if head or piece[1].strip():
            head.append(piece)
            if not _is_undecided(head):
                break
    if not head:
        yield Fault(1, "the file is empty")
    elif _is_one_document(head):
        yield from _Document().read(chain(head, pieces))
    else:
        yield from _lines(chain(head, pieces))


def _pieces(stream: BufferedReader) -> Iterator[Piece]:
    line = 1
    for piece in iter(partial(stream.readline, _PIECE_BYTES), b""):
        yield line, piece
        line += piece.endswith(b"\n")


def _is_undecided(head: list[Piece]) -> bool:
    """An object left open on the first line is pretty-printed or cut short: the next line tells."""
    first, last = head[0][1], head[-1][1]
    if len(head) > 1:
        return not last.strip() and len(head) < 100
    return first.endswith(b"\n") and first.lstrip().startswith(b"{") and not _parses(first)


def _is_one_document(head: list[Piece]) -> bool:
    first, last = head[0][1].strip(), head[-1][1]
    if len(head) > 1:
        return first.endswith(b"[") or last.startswith((b" ", b"\t", b'"', b"}"))
    if len(head[0][1]) == _PIECE_BYTES and first.startswith(b"{"):
        return _opens_list_reply(first)
    return bool(_OPENS_ARRAY.match(first)) and not _parses(first)


def _parses(line: bytes) -> bool:
    try:
        parse_body(line)
    except BadRecord:
        return False
    return True


def _opens_list_reply(start: bytes) -> bool:
    try:
        return any(
            event == "start_array" and at in LIST_FIELDS for at, event, _ in ijson.parse(start)
        )
    except (ijson.JSONError, ValueError):
        return False


def _lines(pieces: Iterable[Piece]) -> Iterator[Found | Fault]:
    body, line = bytearray(), 0
    for line, piece in pieces:
        if len(body) <= MAX_BODY_BYTES:  # The rest of a line past the limit is not kept.
            body += piece
        if piece.endswith(b"\n"):
            yield from _line(line, bytes(body))
            body.clear()
    yield from _line(line, bytes(body))


def _line(line: int, body: bytes) -> Iterator[Found | Fault]:
    if not body or body.isspace():
        return
    try:
        value = parse_body(body)
    except BadRecord as error:
        yield Fault(line, str(error))
        return
    listed = _listed(value)
    many = value if listed is None else listed
    for nth, record in enumerate(many, 1) if isinstance(many, list) else [(None, value)]:
        if isinstance(record, dict):
            yield Found(line, record, in_list_reply=listed is not None, nth=nth)
        else:
            yield Fault(line, _NOT_AN_OBJECT)


def _listed(value: object) -> list[object] | None:
    if not isinstance(value, dict) or any(field in value for field in _ID_FIELDS):
        return None
    return next((value[field] for field in LIST_FIELDS if isinstance(value.get(field), list)), None)


class _Document:
    """Builds one record at a time from ijson's events, and knows the line on which it began."""

    def __init__(self) -> None:
        self._open: list[Any] = []  # The containers that have begun and not ended.
        self._key = ""
        self._list: list[Any] | None = None  # The array of records; it is never filled.
        self._is_reply = False
        self._line = 1
        self._bytes = 0
        self._nth = 0

    def read(self, pieces: Iterable[Piece]) -> Iterator[Found | Fault]:
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        line, cause = 1, None
        for line, piece in chain(pieces, [(0, b"")]):
            try:
                parser.send(piece) if piece else parser.close()
            except (ijson.JSONError, ValueError, ArithmeticError):
                cause = _BROKEN if piece else "the JSON is cut short"
            self._bytes += len(piece)
            for event, value in events:
                if found := self._take(event, value, line):
                    yield found
            events.clear()
            if len(self._open) > 2 * MAX_NESTING:
                cause = TOO_DEEP
            # Indentation is not part of a record's size, which is measured when it is whole.
            elif self._bytes > 4 * MAX_BODY_BYTES:
                cause = TOO_LARGE
            if cause:
                yield Fault(line or self._line, f"{cause}; the rest of the file was not read")
                return

    def _take(self, event: str, value: Any, line: int) -> Found | Fault | None:
        if event == "map_key":
            self._key = value
            return None
        if event in ("end_map", "end_array"):
            value = self._open.pop()
            if value is self._list or (self._is_reply and not self._open):
                self._list, self._is_reply = None, self._is_reply and bool(self._open)
                return None
            return self._finish(value) if self._between_records() else None

        opens = event in ("start_map", "start_array")
        if opens:
            value = {} if event == "start_map" else []
        elif isinstance(value, Decimal | int) and not (
            isinstance(value, int) and abs(value) < 2**63
        ):
            value = float(Decimal(value))
        if event == "start_array" and self._holds_records():
            self._list, self._is_reply, self._nth = value, bool(self._open), 0
        elif self._between_records():
            self._line, self._bytes, self._nth = line or self._line, 0, self._nth + 1
            if not opens:
                return Fault(self._line, _NOT_AN_OBJECT)
        elif isinstance(self._open[-1], dict):
            self._open[-1][self._key] = value
        else:
            self._open[-1].append(value)
        if opens:
            self._open.append(value)
        return None

    def _between_records(self) -> bool:
        return not self._open or self._open[-1] is self._list

    def _holds_records(self) -> bool:
        if len(self._open) != 1 or self._list is not None:
            return not self._open
        return self._key in LIST_FIELDS and not any(field in self._open[0] for field in _ID_FIELDS)

    def _finish(self, value: object) -> Found | Fault:
        if not isinstance(value, dict):
            return Fault(self._line, _NOT_AN_OBJECT)
        try:
            size = len(orjson.dumps(value))
        except orjson.JSONEncodeError:
            return Fault(self._line, TOO_DEEP)
        if size > MAX_BODY_BYTES:
            return Fault(self._line, TOO_LARGE)
        return Found(self._line, value, self._is_reply, self._nth if self._open else None)

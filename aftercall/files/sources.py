"""Paths into open byte streams: folders, gzip and standard input, with a progress bar."""

import gzip
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedReader, RawIOBase
from pathlib import Path
from typing import cast

from schemas.providers.fields import Json

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# An .xls cannot be read, and is here so that a folder does not pass one over in silence.
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls")
# Hidden files, what macOS adds to a zip, and the lock that Excel keeps beside an open workbook.
_NOT_DATA = (".", "__", "~$")
STDIN = Path("-")

# What a stream can raise half way through: a disk's fault, or a gzip that is cut short or corrupt.
READ_ERRORS = (OSError, EOFError, zlib.error)

_BAR_FROM_BYTES = 2_000_000  # Less is read before a bar could be seen.


@dataclass(frozen=True, slots=True)
class Found:
    line: int
    record: Json
    in_list_reply: bool = False
    nth: int | None = None  # Its place in an array, where many records may share a line.
    sheet: str | None = None


@dataclass(frozen=True, slots=True)
class Fault:
    line: int
    cause: str
    sheet: str | None = None
    is_note: bool = False  # Worth saying, though nothing is known to be lost.


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if suffix_of(path) in suffixes
        and path.is_file()
        and not any(part.startswith(_NOT_DATA) for part in path.relative_to(folder).parts)
    )


@contextmanager
def open_source(path: Path) -> Iterator[tuple[BufferedReader, Callable[[], int]]]:
    """The content, past any byte-order mark, and a way to ask how much of the file is read."""
    with ExitStack() as stack:
        raw = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
        stream = _buffered(raw)
        stack.callback(stream.detach)  # Standard input is not ours to close.
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream = stack.enter_context(_buffered(gzip.GzipFile(fileobj=stream)))
        if stream.peek(3).startswith(BOM_UTF8):
            stream.read(3)
        yield stream, raw.tell if raw.seekable() else int


def _buffered(source: object) -> BufferedReader:
    """With a buffer of our own, any source can be looked into before it is read."""
    return BufferedReader(cast("RawIOBase", source), 1 << 16)


@contextmanager
def progress_bar(
    total_bytes: int, at_least: int = _BAR_FROM_BYTES
) -> Iterator[Callable[[int], None]]:
    """Gives a function that takes the bytes read so far. Only a terminal is shown a bar."""
    if total_bytes < at_least or not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # Results that go to the same terminal are printed above the bar; others are left alone.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("Reading", total=total_bytes)
        yield lambda done: bar.update(task, completed=done)

"""Streams of records. A bad one is reported as `file:line: cause`, and the rest go on."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path

from aftercall.files.dates import Dates
from aftercall.files.json_forms import read_json
from aftercall.files.sources import (
    JSON_SUFFIXES,
    READ_ERRORS,
    STDIN,
    TABLE_SUFFIXES,
    Fault,
    Found,
    files_in,
    open_source,
    progress_bar,
    suffix_of,
)
from aftercall.files.table_forms import read_call_tables
from schemas.base import BadRecord
from schemas.call import Call
from schemas.providers import provider_of, read_call
from schemas.providers.fields import Json
from schemas.providers.options import DEFAULT_OPTIONS, ReaderOptions


@dataclass(frozen=True, slots=True)
class Row:
    where: str  # file:line
    record: Json  # `read_call` reads it to `call`, whatever form the file had.
    call: Call


class Files:
    _suffixes: tuple[str, ...] = JSON_SUFFIXES

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self.faults = 0

    def report(self, where: str, cause: object) -> None:
        self.faults += 1
        print(f"{where}: {cause}", file=sys.stderr)

    def _read(self, path: Path, stream: BufferedReader) -> Iterator[Found | Fault]:
        return read_json(stream)

    def _found(self) -> Iterator[tuple[str, Found]]:
        files = [(path, path.stat().st_size if path.is_file() else 0) for path in self._files()]
        done = 0
        with progress_bar(sum(size for _, size in files)) as show:
            for path, size in files:
                name = "<stdin>" if path == STDIN else str(path)
                try:
                    with open_source(path) as (stream, position):
                        for item in self._read(path, stream):
                            sheet = f"[{item.sheet}]" if item.sheet else ""
                            where = f"{name}{sheet}:{item.line}"
                            if isinstance(item, Found):
                                yield where, item
                            elif item.is_note:
                                print(f"{name}{sheet}: {item.cause}", file=sys.stderr)
                            else:
                                self.report(where, item.cause)
                            show(done + position())
                except READ_ERRORS as error:
                    cause = getattr(error, "strerror", None) or "the gzip is corrupt or cut short"
                    self.report(name, cause)
                done += size

    def _files(self) -> Iterator[Path]:
        for path in self._paths:
            if path == STDIN or not path.is_dir():
                yield path
            elif files := files_in(path, self._suffixes):
                yield from files
            else:
                self.report(str(path), f"the folder has no {', '.join(self._suffixes)} file")


class JsonRecords(Files):
    """The JSON objects in files that hold other things than calls, each with its `file:line`."""

    def __iter__(self) -> Iterator[tuple[str, Json]]:
        return ((where, found.record) for where, found in self._found())


class CallFiles(Files):
    """The finished calls in files. Other events are counted in `skipped`."""

    _suffixes = JSON_SUFFIXES + TABLE_SUFFIXES

    def __init__(
        self,
        paths: list[Path],
        options: ReaderOptions = DEFAULT_OPTIONS,
        *,
        timezone: str | None = None,
        date_order: str | None = None,
    ) -> None:
        super().__init__(paths)
        self._options = options
        self._timezone, self._date_order = timezone, date_order
        self.skipped = 0

    def __iter__(self) -> Iterator[Row]:
        try:
            dates = Dates.from_options(self._timezone, self._date_order)
        except BadRecord as error:
            self.report("aftercall", error)
            return
        self._dates = dates
        for where, found in self._found():
            try:
                call = self._call(found)
            except BadRecord as error:
                self.report(where, f"{error} (record {found.nth})" if found.nth else error)
                continue
            if call:
                yield Row(where, found.record, call)
            else:
                self.skipped += 1

    def _read(self, path: Path, stream: BufferedReader) -> Iterator[Found | Fault]:
        suffix, start = suffix_of(path), stream.peek().lstrip()
        if suffix in TABLE_SUFFIXES or (suffix not in JSON_SUFFIXES and start[:1] not in b"{["):
            return read_call_tables(stream, self._dates)
        return read_json(stream)

    def _call(self, found: Found) -> Call | None:
        record, provider = found.record, provider_of(found.record)
        if provider == "generic":
            # Our own shape is often written by hand, so its times are read as a CSV's are.
            for field in ("started_at", "ended_at"):
                if isinstance(written := record.get(field), str) and written.strip():
                    record[field] = self._dates.read(field, written).isoformat()
        call = read_call(record, provider, self._options)
        unheard = call and call.transcript_missing and call.ending in ("answered", "unknown")
        if unheard and found.in_list_reply:
            raise BadRecord(
                "the list reply has no transcript for this call; fetch each call by its id"
            )
        return call

"""Rows by column name, from tables that hold other things than calls, such as lists of numbers."""

from collections.abc import Callable, Iterator
from io import BufferedReader
from itertools import chain
from pathlib import Path

from aftercall.files.columns import plain_name
from aftercall.files.reading import Files
from aftercall.files.sources import TABLE_SUFFIXES, Fault, Found
from aftercall.files.tables import Table, read_tables


class RowFiles(Files):
    """Each row that is not blank, as `file:line` and its filled cells by `plain_name`.

    `is_header` is given a row's plain names. A table may also start with no header, at a row whose
    cells `is_first_row` accepts; its columns are then `column_1` and so on. `missing` is the cause
    to report where neither is found.
    """

    _suffixes = (*TABLE_SUFFIXES, ".txt")

    def __init__(
        self,
        paths: list[Path],
        is_header: Callable[[list[str]], bool],
        *,
        is_first_row: Callable[[list[str]], bool] = lambda cells: False,
        missing: str = "found no header",
    ) -> None:
        super().__init__(paths)
        self._is_header, self._is_first_row, self._missing = is_header, is_first_row, missing

    def __iter__(self) -> Iterator[tuple[str, dict[str, str]]]:
        return ((where, found.record) for where, found in self._found())

    def _read(self, path: Path, stream: BufferedReader) -> Iterator[Found | Fault]:
        for table in read_tables(stream, self._starts_table, self._missing):
            yield from [table] if isinstance(table, Fault) else self._rows(table)

    def _starts_table(self, cells: list[str]) -> bool:
        return self._is_header(list(map(plain_name, cells))) or self._is_first_row(cells)

    def _rows(self, table: Table) -> Iterator[Found | Fault]:
        header = table.first[1]
        names = list(map(plain_name, header))
        has_header = self._is_header(names)
        for row in table.rows if has_header else chain([table.first], table.rows):
            if isinstance(row, Fault):
                yield row
                continue
            line, cells = row
            if has_header and cells == header:
                continue  # Two exports were joined.
            record: dict[str, str] = {}
            for at, cell in enumerate(cells):
                name = names[at] if has_header and at < len(names) else ""
                if cell.strip():
                    record[name if name and name not in record else f"column_{at + 1}"] = (
                        cell.strip()
                    )
            if record:
                yield Found(line, record, sheet=table.sheet)

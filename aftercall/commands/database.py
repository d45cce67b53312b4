"""DuckDB as reports and Parquet exports use it: in bounded memory, and leaving no file behind."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

import duckdb

_SETTINGS = {
    "memory_limit": "220MB",
    "threads": "2",
    "preserve_insertion_order": "false",
    # All that we use is built in, so nothing is ever downloaded.
    "autoinstall_known_extensions": "false",
}


@contextmanager
def open_database() -> Iterator[duckdb.DuckDBPyConnection]:
    with (
        TemporaryDirectory(prefix="aftercall-") as spill,
        closing(duckdb.connect(config={**_SETTINGS, "temp_directory": spill})) as database,
    ):
        database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        yield database


def open_spool() -> IO[bytes]:
    """A file for DuckDB to read. It has no name, so its phone numbers go even if we are killed."""
    return TemporaryFile()


def path_of(spool: IO[bytes]) -> str:
    spool.seek(0)
    return f"/dev/fd/{spool.fileno()}"

"""Flat rows into a Parquet file."""

from collections.abc import AsyncIterable, Mapping
from pathlib import Path

import duckdb
import orjson

from aftercall.commands.database import open_database, open_spool, path_of

# Groups are small, because DuckDB holds a whole one in memory and a row may have a transcript.
_COPY = """
COPY (FROM read_ndjson($rows, columns = $columns))
TO $target (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE_BYTES '16MB', USE_TMP_FILE false)
"""


async def write_parquet(
    rows: AsyncIterable[Mapping[str, object]], target: Path, types: Mapping[str, str]
) -> int:
    """Returns the number of rows. Raises OSError if the file cannot be written."""
    written = 0
    with open_spool() as spool, open_database() as database:
        async for row in rows:
            spool.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
            written += 1
        parameters = {"rows": path_of(spool), "columns": types, "target": str(target.absolute())}
        try:
            database.execute(_COPY, parameters)
        except duckdb.IOException as error:
            raise OSError(str(error)) from None
    return written

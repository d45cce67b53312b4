"""The calling rules as tables that DuckDB can join to a million calls.

Numbers with the same zones and exceptions share a timetable: the periods in which their hours and
caps stay the same. So the rules are asked a few times a day for each, and never once a call.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import Any

import orjson
from duckdb import DuckDBPyConnection

from aftercall.commands.database import open_spool, path_of
from agents.dialing.rules import CallingRules
from agents.dialing.zones import likeliest_zone, possible_zones, zone_info

# A number at which someone was reached is surely a valid one, and so best stands for its area.
_AREAS = """
SELECT area, arg_max(phone, reached), any_value(timezone),
  list(DISTINCT DATE '1970-01-01' + floor(started / 86400)::INTEGER)
FROM loaded WHERE wanted GROUP BY area
"""
_AREA = {"area": "UBIGINT", "zone": "VARCHAR", "timetable": "INTEGER"}
_PERIOD = {
    "timetable": "INTEGER",
    "starts": "BIGINT",
    "stops": "BIGINT",
    "in_hours": "BOOLEAN",
    "caps": "BIGINT",
}
# With a row for each hour that a period touches, calls find theirs by a hash join, not by sorting.
_BY_HOUR = """
CREATE TABLE timetables AS
SELECT *, unnest(range(starts // 3600, (stops - 1) // 3600 + 1)) AS hour FROM periods
"""
_DAY = timedelta(days=1)


def add_calling_rules(database: DuckDBPyConnection, rules: CallingRules) -> None:
    """Makes the tables `areas` and `timetables` for the calls in `loaded`."""
    areas, periods = [], []
    timetables: dict[object, int] = {}
    done: set[tuple[int, date]] = set()
    for area, phone, timezone, days in database.execute(_AREAS).fetchall():
        zones = possible_zones(phone or "", timezone)
        timetable = timetables.setdefault((zones, rules.group(phone or "")), len(timetables))
        areas.append((area, likeliest_zone(phone, timezone), timetable))
        for day in filter(None, days) if phone else ():
            if (timetable, day) not in done:
                done.add((timetable, day))
                periods += [(timetable, *one) for one in _periods(rules, phone, zones, day)]
    _create(database, "areas", _AREA, areas)
    _create(database, "periods", _PERIOD, periods)
    database.execute(_BY_HOUR)


def _periods(
    rules: CallingRules, phone: str, zones: Sequence[str], day: date
) -> Iterator[tuple[int, int, bool, int]]:
    """The periods of one UTC day, with whether each is in hours, and a bit for each of its caps."""
    start = datetime.combine(day, time(), UTC)
    moments = {start, start + _DAY}
    for zone in zones:
        for local_day in {at.astimezone(zone_info(zone)).date() for at in (start, start + _DAY)}:
            moments |= {*rules.spans(phone, zone, local_day)}
            moments.add(datetime.combine(local_day, time(), zone_info(zone)).astimezone(UTC))
    for starts, stops in pairwise(sorted(at for at in moments if start <= at <= start + _DAY)):
        caps, in_hours = rules.caps_at(phone, zones, starts), rules.in_hours(phone, zones, starts)
        bits = sum(1 << n for n, cap in enumerate(rules.all_caps) if cap in caps)
        yield int(starts.timestamp()), int(stops.timestamp()), in_hours, bits


def _create(
    database: DuckDBPyConnection, table: str, columns: dict[str, str], rows: Sequence[Any]
) -> None:
    """Through a file, since DuckDB takes a millisecond for each row that Python inserts."""
    with open_spool() as spool:
        spool.writelines(orjson.dumps(dict(zip(columns, row, strict=True))) + b"\n" for row in rows)
        query = f"CREATE TABLE {table} AS FROM read_ndjson(?, columns = ?)"
        database.execute(query, [path_of(spool), columns])

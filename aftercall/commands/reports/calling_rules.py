"""The calling rules as tables that DuckDB can join to a million calls.

Numbers with the same zones and exceptions share a timetable: the moments at which their hours or
caps change. So the rules are asked a few times a day for each, and never once a call.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import orjson
from duckdb import DuckDBPyConnection

from aftercall.commands.database import open_spool, path_of
from agents.dialing.rules import CallingRules
from agents.dialing.zones import callee_zones, possible_zones

_PLACES = """
SELECT place, any_value(phone), any_value(timezone),
  list(DISTINCT DATE '1970-01-01' + floor(started / 86400)::INTEGER)
FROM loaded WHERE wanted GROUP BY place
"""
_PLACE = {"place": "UBIGINT", "zone": "VARCHAR", "timetable": "INTEGER"}
_CHANGE = {"timetable": "INTEGER", "starts": "DOUBLE", "in_hours": "BOOLEAN", "caps": "BIGINT"}
_DAY = timedelta(days=1)


def add_calling_rules(database: DuckDBPyConnection, rules: CallingRules) -> None:
    """Makes the tables `places` and `timetable` for the calls in `loaded`."""
    places, changes = [], []
    timetables: dict[object, int] = {}
    done: set[tuple[int, date]] = set()
    for place, phone, timezone, days in database.execute(_PLACES).fetchall():
        zones = possible_zones(phone or "", timezone)
        timetable = timetables.setdefault((zones, rules.group(phone or "")), len(timetables))
        places.append((place, next(iter(callee_zones(phone, timezone)), None), timetable))
        for day in filter(None, days) if phone else ():
            if (timetable, day) not in done:
                done.add((timetable, day))
                changes += [(timetable, *change) for change in _changes(rules, phone, zones, day)]
    _create(database, "places", _PLACE, places)
    _create(database, "timetable", _CHANGE, changes)


def _changes(
    rules: CallingRules, phone: str, zones: Sequence[str], day: date
) -> Iterator[tuple[float, bool, int]]:
    """For one UTC day: from when, whether it is within hours, and a bit for each cap that holds."""
    start = datetime.combine(day, time(), UTC)
    moments = {start}
    for zone in zones:
        for local_day in {at.astimezone(ZoneInfo(zone)).date() for at in (start, start + _DAY)}:
            moments |= {*rules.spans(phone, zone, local_day)}
            moments.add(datetime.combine(local_day, time(), ZoneInfo(zone)).astimezone(UTC))
    for moment in moments:
        if start <= moment < start + _DAY:
            caps = rules.caps_at(phone, zones, moment)
            bits = sum(1 << n for n, cap in enumerate(rules.all_caps) if cap in caps)
            yield moment.timestamp(), rules.in_hours(phone, zones, moment), bits


def _create(
    database: DuckDBPyConnection, table: str, columns: dict[str, str], rows: Sequence[Any]
) -> None:
    """Through a file, since DuckDB takes a millisecond for each row that Python inserts."""
    with open_spool() as spool:
        spool.writelines(orjson.dumps(dict(zip(columns, row, strict=True))) + b"\n" for row in rows)
        query = f"CREATE TABLE {table} AS FROM read_ndjson(?, columns = ?)"
        database.execute(query, [path_of(spool), columns])

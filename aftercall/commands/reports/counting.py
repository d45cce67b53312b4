"""Counts report rows with DuckDB. Values from users and calls reach it only as parameters."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from math import inf
from typing import Any

import orjson
from duckdb import DuckDBPyConnection

from aftercall.commands.reports.calling_rules import add_calling_rules
from agents.dialing.rules import CallingRules
from agents.reports.caller_ids import MIN_CALLS, Day
from agents.reports.differences import MAX_TESTED
from agents.reports.history import AFTER_OPT_OUT, OUTSIDE_HOURS, TOO_OFTEN
from agents.reports.report import Counts
from agents.reports.rows import COMMON_KEYS, Row
from agents.reports.tallies import Tally
from schemas.report import ReportRequest
from streams.state.report_rows import Span

MAX_GROUPS = 10_000

# Where each column stands in a row, as in `cells[3]`.
_AT = {name: f"cells[{n}]" for n, name in enumerate(Row._fields, 1)}

_STORED_KEYS = {"campaign": "campaign_id"} | {
    name: name for name in ("agent_version", "caller_id", *COMMON_KEYS)
}
_LOCAL_START = "timezone(zone, to_timestamp(started))"
_WORKED_OUT_KEYS = {
    "hour": f"hour({_LOCAL_START})",
    "weekday": f"dayname(coalesce({_LOCAL_START}, to_timestamp(ended)::TIMESTAMP))",
    "day": "day",
    "attempt": "coalesce(attempt, CASE WHEN outbound AND phone IS NOT NULL"
    " THEN coalesce(ordinal, 1) + coalesce(older, 0) END)",
}

_LOAD = """
CREATE TABLE loaded AS SELECT
  id,
  {ended}::DOUBLE AS ended,
  ended - {duration_s}::BIGINT AS started,
  ended >= $low AND ended < $high AND ($campaign IS NULL OR {campaign_id} = $campaign) AS wanted,
  list_contains($won, {headline}) AS won,
  {headline} = 'do_not_call' AS opted_out,
  {person} = '1' OR won OR opted_out AS reached,
  {outbound} = '1' AS outbound,
  hash(
    left({phone}, greatest({area_length}::INTEGER, $prefix_length)), length({phone}), {timezone}
  ) AS area,
  {phone} AS phone,
  {timezone} AS timezone,
  {caller_id} AS caller_id,
  {cost_usd}::DOUBLE AS cost,
  concat({campaign_id}, '/', {keys} ->> 'list_id') AS list,
  {conduct} AS conduct,
  outbound AND {after_opt_out} IS NOT NULL AS after_opt_out,
  {attempt}::INTEGER AS attempt,
  coalesce({key}, {fields} ->> $pointer, {keys} ->> $pointer) AS key
FROM (
  FROM read_ndjson($path, columns = {{id: 'VARCHAR', revision: 'BIGINT', cells: 'VARCHAR[]'}})
  {latest}
)
WHERE ended >= $first
"""
_LATEST = "QUALIFY row_number() OVER (PARTITION BY id ORDER BY revision DESC) = 1"

# Sorting is the dearest step, so it takes few columns, and only numbers rung often enough.
_ORDER = """
CREATE TABLE ordered AS
SELECT rowid AS place, row_number() OVER attempts AS ordinal, {full_caps} AS full_caps
FROM loaded WHERE outbound AND phone IN (
  SELECT phone FROM loaded WHERE outbound GROUP BY phone HAVING count(*) > $allowed
)
WINDOW attempts AS (PARTITION BY phone ORDER BY ended, id)
QUALIFY $every OR full_caps > 0
"""

# A record from a file that has its `attempt` has its faults of history too.
_JUDGE = """
CREATE TABLE calls AS SELECT
  DATE '1970-01-01' + floor(ended / 86400)::INTEGER AS day,
  ({key})::VARCHAR AS name,
  ended, won, opted_out, reached, outbound, caller_id, cost, list, conduct, after_opt_out,
  coalesce(outbound AND attempt IS NULL AND NOT in_hours, false) AS outside_hours,
  coalesce(attempt IS NULL AND full_caps & caps > 0, false) AS too_often,
  conduct IS NOT NULL OR after_opt_out OR outside_hours OR too_often AS faulty
FROM loaded
LEFT JOIN ordered ON ordered.place = loaded.rowid
LEFT JOIN older_attempts USING (phone)
JOIN areas USING (area)
LEFT JOIN timetables ON timetables.timetable = areas.timetable
  AND timetables.hour = floor(started / 3600)::BIGINT AND started >= starts AND started < stops
WHERE wanted
"""

_GROUPS = """
CREATE TABLE listed AS
SELECT name, count(*) AS size, count(*) FILTER (reached) AS answers, count(*) FILTER (won),
  count(*) FILTER (opted_out), count(*) FILTER (faulty), count(cost), count(cost) FILTER (won),
  round(fsum(cost), 6), min(ended), max(ended)
FROM calls GROUP BY name ORDER BY size DESC, name LIMIT $most
"""
_FAULTS = """
SELECT calls.name, conduct, after_opt_out, outside_hours, too_often, count(*)
FROM calls SEMI JOIN listed ON calls.name IS NOT DISTINCT FROM listed.name WHERE faulty GROUP BY ALL
"""
_LISTS = """
SELECT name, list, count(*) FROM calls
WHERE name IN (SELECT name FROM listed ORDER BY answers DESC LIMIT $most) GROUP BY ALL
"""
_CALLER_IDS = """
SELECT caller_id, day, count(*), count(*) FILTER (reached) FROM calls
WHERE outbound AND caller_id IS NOT NULL GROUP BY caller_id, day
QUALIFY sum(count(*)) OVER (PARTITION BY caller_id) >= $fewest ORDER BY day
"""


class Counting:
    """One report's work: `load`, then `add_older_attempts` if there are any, then `count`."""

    def __init__(
        self,
        database: DuckDBPyConnection,
        request: ReportRequest,
        rules: CallingRules,
        won: Collection[str],
    ) -> None:
        self._database = database
        self._request = request
        self._rules = rules
        self._won = won
        database.execute("CREATE TABLE older_attempts (phone VARCHAR, older INTEGER)")

    def load(self, path: str, first: float, *, repeats: bool = False) -> None:
        """Reads the lines that ended from `first` on. With `repeats`, a call may have several."""
        request, span = self._request, Span.of_days(self._request.since, self._request.until)
        key = _AT[_STORED_KEYS[request.by]] if request.by in _STORED_KEYS else "NULL"
        self._database.execute(
            _LOAD.format(**_AT, key=key, latest=_LATEST if repeats else ""),
            {
                "path": path,
                "first": first,
                "low": span.low,
                "high": span.high,
                "campaign": request.campaign,
                "won": list(self._won),
                "prefix_length": self._rules.longest_prefix,
                "pointer": "/" + request.by.replace("~", "~0").replace("/", "~1"),
            },
        )

    def phones(self, page: int) -> Iterator[list[str]]:
        found = self._database.execute("SELECT DISTINCT phone FROM loaded WHERE wanted")
        while rows := found.fetchmany(page):
            yield [phone for (phone,) in rows if phone]

    def add_older_attempts(self, path: str) -> None:
        """Each line has a number, and its attempts from before the rows that were loaded."""
        self._database.execute(
            "INSERT INTO older_attempts FROM read_ndjson(?, columns = ?)",
            [path, {"phone": "VARCHAR", "older": "INTEGER"}],
        )

    def count(self) -> Counts:
        add_calling_rules(self._database, self._rules)
        self._order_attempts()
        self._database.execute(_JUDGE.format(key=_WORKED_OUT_KEYS.get(self._request.by, "key")))
        self._database.execute("DROP TABLE loaded")
        [(calls, groups)] = self._rows(
            "SELECT count(*), count(DISTINCT name) + (count(*) > count(name))::INTEGER FROM calls"
        )
        days: dict[str, list[Day]] = defaultdict(list)
        for caller_id, *day in self._rows(_CALLER_IDS, fewest=MIN_CALLS):
            days[caller_id].append(Day(*day))
        return Counts(calls, groups, self._tallies(), days)

    def _order_attempts(self) -> None:
        caps, every = self._rules.all_caps, self._request.by == "attempt"
        # Each cap has a bit, which is set where the attempts before this one had filled it.
        bits = (
            f"coalesce(started - lag(ended, {cap.attempts}) OVER attempts"
            f" < {cap.period.total_seconds()}, false)::BIGINT * {1 << n}"
            for n, cap in enumerate(caps)
        )
        allowed = 1 if every else min((cap.attempts for cap in caps), default=inf)
        query = _ORDER.format(full_caps=" + ".join(["0", *bits]))
        self._database.execute(query, {"allowed": allowed, "every": every})

    def _tallies(self) -> list[Tally]:
        self._database.execute(_GROUPS, {"most": MAX_GROUPS})
        tallies = {}
        for *counts, first, last in self._rows("FROM listed"):
            tally = tallies[counts[0]] = Tally(*counts)
            tally.first, tally.last = (datetime.fromtimestamp(at, UTC) for at in (first, last))
        for name, spoken, *found, calls in self._rows(_FAULTS):
            of_history = zip((AFTER_OPT_OUT, OUTSIDE_HOURS, TOO_OFTEN), found, strict=True)
            faults = {*orjson.loads(spoken or "[]"), *(fault for fault, so in of_history if so)}
            tallies[name].faults.update(dict.fromkeys(sorted(faults), calls))
        for name, its_list, calls in self._rows(_LISTS, most=2 * MAX_TESTED):
            tallies[name].lists[its_list] = calls
        return list(tallies.values())

    def _rows(self, query: str, **parameters: object) -> list[Any]:
        return self._database.execute(query, parameters).fetchall()

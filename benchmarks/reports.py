"""Reports on a million calls, in an embedded store.

The store is filled with what a report reads: the rows, and the indexes by headline and by number.
The states are left out, since a report never opens one.
"""

import asyncio
import random
from collections import defaultdict
from datetime import UTC, datetime

import orjson

from agents.dialing.zones import area_length
from agents.reports.rows import Row
from benchmarks.growth import timed
from streams.modes import open_backend
from streams.state import indexes
from tests.support.calls import settings

CALLS = 1_000_000
START = datetime(2026, 11, 1, tzinfo=UTC).timestamp()
DAYS = 30
AREA_CODES = range(201, 990, 2)
HEADLINES = {"no_answer": 50, "voicemail": 20, "not_interested": 16, "hung_up": 9, "success": 5}
REPORTS = (
    "--by agent_version",
    "--by hour",
    "--by lead_id",
    "--by attempt --since 2026-11-10",
    "--by agent_version --since 2026-11-30",
)
RUN = """
for n, command in ipairs(cjson.decode(ARGV[1])) do
  redis.call(command[1], KEYS[n], unpack(command, 2))
end
"""


def rows(count):
    """Four calls to a number on average, over a month, from forty caller ids."""
    chance = random.Random(1)
    headlines = chance.choices(list(HEADLINES), list(HEADLINES.values()), k=count)
    for n, headline in enumerate(headlines):
        lead = chance.randrange(count // 4)
        code, person = AREA_CODES[lead % len(AREA_CODES)], list(HEADLINES).index(headline) > 1
        phone = f"+1{code}{2_000_000 + lead * 31 % 8_000_000}"
        row = Row(
            ended=round(START + n * DAYS * 86400 / count, 3),
            duration_s=60 if person else 0,
            headline=headline,
            person=int(person),
            outbound=1,
            phone=phone,
            area_length=area_length(phone),
            caller_id=f"+141555501{n % 40:02}",
            agent_version=str(n % 3),
            cost_usd=0.1234 if person else 0.0,
            campaign_id=f"campaign-{lead % 5}",
            agent_id="agent_3f1c9a7be2d04c58a6b1e09f7d",
            lead_id=f"L-{lead}",
            conduct=["no_ai_disclosure"] if person and n % 10 == 0 else None,
        )
        yield f"call_{chance.getrandbits(108):027x}", row


async def fill(store, count):
    pending = defaultdict(list)
    for n, (call_id, row) in enumerate(rows(count), 1):
        pending["HSET", indexes.report_rows(row.ended)] += call_id, row.encoded().decode()
        pending["ZADD", indexes.by_headline("real", row.headline)] += str(row.ended), call_id
        pending["ZADD", indexes.by_phone(row.phone)] += str(row.ended), call_id
        if n % 2000 == 0 or n == count:
            commands = [[verb, *arguments] for (verb, _), arguments in pending.items()]
            await store.script(RUN, [name for _, name in pending], orjson.dumps(commands))
            pending.clear()


def reports(bench):
    yield from asyncio.run(_time_reports(bench.folder))


async def _time_reports(folder):
    chosen = settings(data_dir=folder / "million")
    async with open_backend(chosen, create=True) as backend:
        await fill(backend.tables.store, CALLS)
        return [_time_report(arguments, folder, chosen.data_dir) for arguments in REPORTS]


def _time_report(arguments, folder, data_dir):
    command, printed = ["report", "--json", *arguments.split()], folder / "report.json"
    with printed.open("wb") as stdout:
        seconds, peak_mb = timed(*command, cwd=folder, stdout=stdout, data_dir=data_dir)
    counted = orjson.loads(printed.read_bytes())["calls"]
    return f"{arguments}: {counted:,} calls in {seconds:.1f} s, {peak_mb:.0f} MB"

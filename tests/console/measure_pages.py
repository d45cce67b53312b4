"""How long the first pages take as the store grows: `python -m tests.console.measure_pages`.

2,000 calls are whole. The rest are older entries in the headline, party and campaign indexes,
which are all that these pages read of them.
"""

import asyncio
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from aftercall.rehearsal import rehearsal_calls
from streams import indexes
from streams.store import Store
from tests.console.desk import Desk
from tests.support.calls import NOW
from tests.support.servers import RedisServer

WHOLE, BATCH = 2_000, 20_000
PATHS = ("/", "/calls", "/calls?only=timed_out")
FILL = """
for n = ARGV[1], ARGV[1] + ARGV[2] - 1 do
  for _, key in ipairs(KEYS) do redis.call('ZADD', key, ARGV[3] - n % 250000, 'filler_' .. n) end
end
"""


async def measure(store):
    desk = Desk(store)
    visitor = desk.visitor()
    await desk.add(*rehearsal_calls(WHOLE, seed=1, now=NOW, rehearsal=False))
    [campaign, *_] = await desk.backend.tables.campaigns("real")
    names = [
        indexes.by_headline("real", "hung_up"),
        indexes.by_party("real", "DECISION_MAKER"),
        indexes.by_campaign("real", campaign),
    ]
    stored = WHOLE
    for size in (22_000, 2_202_000):
        while stored < size:
            await store.script(FILL, names, stored, BATCH, NOW.timestamp() - 3.1 * 86400)
            stored += BATCH
        for path in PATHS:
            times = []
            for _ in range(31):
                started = perf_counter()
                (await visitor.http.get(path)).raise_for_status()
                times.append(perf_counter() - started)
            print(f"{stored:>9,} calls  {path:<24}{median(times) * 1000:5.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, RedisServer(folder) as server:
        asyncio.run(measure(Store(server.url)))

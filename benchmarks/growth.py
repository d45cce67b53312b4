"""What happens as there are more calls: time, a worker's memory, Redis' memory, and the pages."""

import asyncio
import subprocess
import sys
import time
from contextlib import suppress
from itertools import islice
from statistics import median

import psutil

from benchmarks.bench import answered, calls, unanswered
from schemas.providers import read_body
from streams.clock import utc_now
from streams.state.store import Store
from streams.state.tables import Tables
from streams.state.writer import CallStateWriter
from streams.steps import Steps
from tests.support.calls import settings
from tests.support.servers import environment

SMALL = 3_000
SEED_CALLS, CAMPAIGN = 22_000, 2_200_000

# Every call again under a new id, in each index that the gauge and the pages read.
COPY = """
local calls = KEYS[1]
for n = 2, #KEYS do
  local seeds = redis.call('ZRANGE', 'seed:' .. KEYS[n], 0, -1, 'WITHSCORES')
  for m = 1, #seeds, 2 do
    local copy = seeds[m] .. ARGV[1]
    redis.call('ZADD', KEYS[n], seeds[m + 1] - ARGV[1], copy)
    if string.find(KEYS[n], 'headline:') then
      redis.call('HSET', calls, copy, redis.call('HGET', calls, seeds[m]))
    end
  end
end
"""


def ten_times(bench):
    in_file = [_run_file(bench, count) for count in (SMALL, 10 * SMALL)]
    backlogs = [bench.through_aftercall(count) for count in (SMALL, 10 * SMALL)]
    as_backlog = [(run.seconds, run.peak_mb) for run in backlogs]
    for name, ((small_s, small_mb), (large_s, large_mb)) in (
        ("file", in_file),
        ("backlog", as_backlog),
    ):
        yield (
            f"{name}, {SMALL:,} then {10 * SMALL:,} calls: {small_s:.1f} s, {large_s:.1f} s "
            f"({large_s / small_s:.1f}x); {small_mb:.0f} MB, {large_mb:.0f} MB"
        )


def _run_file(bench, count):
    path = bench.folder / "calls.jsonl"
    with path.open("wb") as file:
        file.writelines(body + b"\n" for _, body in calls(count))
    return timed("run", "--json", path, cwd=bench.folder)


def timed(*arguments, cwd, stdout=subprocess.DEVNULL, **values):
    """Seconds, and peak memory in MB."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "aftercall", *arguments],
        cwd=cwd,
        env=environment(**values),
        stdout=stdout,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    assert process.returncode == 0
    return time.perf_counter() - began, peak / 1e6


def start_up(bench):
    yield f"--help: {median(timed('--help', cwd=bench.folder)[0] for _ in range(9)):.2f} s"


def redis_memory(bench):
    client = bench.redis.client()
    for kind in (unanswered, answered):
        before = client.info("memory")["used_memory"]
        asyncio.run(store_calls(bench, "", calls(10_000, kind)))
        grown = client.info("memory")["used_memory"] - before
        yield f"{kind.__name__}: {grown / 10_000:,.0f} bytes a call"
        client.flushall()


async def store_calls(bench, prefix, messages):
    steps, store = Steps(settings()), Store(bench.redis.url, prefix)
    writer = CallStateWriter(Tables(store), steps.policy)
    while batch := list(islice(messages, 200)):
        changes = [
            await steps.decide(steps.redact(read_body(body), utc_now())) for _, body in batch
        ]
        # No position moves, so that Redis is not ahead of an empty Kafka.
        assert await writer.write(await writer.plan(changes, utc_now()), {})
    await store.close()


def pages(bench):
    with bench.fresh_prefix() as prefix:
        yield from _pages(bench, prefix)


def _pages(bench, prefix):
    client = bench.redis.client()
    asyncio.run(store_calls(bench, prefix, calls(SEED_CALLS)))
    key = f"{prefix}aftercall:v1:".__add__
    patterns = ("headline:*", "party:*", "campaign:*", "queue", "sample")
    indexes = [name for pattern in patterns for name in client.keys(key(pattern))]
    with bench.worker(prefix, "--only", "web") as web:
        small, reached = _page_ms(web), web.metric("aftercall_d2_calls")
        for name in indexes:
            client.copy(name, b"seed:" + name)
        for copy in range(1, CAMPAIGN // SEED_CALLS):
            client.eval(COPY, len(indexes) + 1, key("calls"), *indexes, copy)
        assert client.hlen(key("calls")) == CAMPAIGN
        assert web.metric("aftercall_d2_calls") == reached * CAMPAIGN // SEED_CALLS
        for path, large in _page_ms(web).items():
            yield (
                f"{path}: {small[path]:.1f} ms with {SEED_CALLS:,} calls, "
                f"{large:.1f} ms with {CAMPAIGN:,} ({large / small[path]:.2f}x)"
            )


def _page_ms(web):
    def once(path):
        began = time.perf_counter()
        web.http.get(path).raise_for_status()
        return 1000 * (time.perf_counter() - began)

    return {path: median(once(path) for _ in range(51)) for path in ("/metrics", "/", "/calls")}

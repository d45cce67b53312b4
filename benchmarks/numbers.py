"""The check and `scrub`, with a million calls and a million listed numbers stored."""

import asyncio
import time
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from statistics import median

import orjson

from benchmarks.bench import calls
from benchmarks.growth import store_calls, timed
from tests.support.servers import RedisServer

MILLION = 1_000_000
CALLS_A_NUMBER = 4
# These numbers' calls go through the stages. The rest of the million are copies of them.
ASKED = 250

# KEYS: the calls, then one index by phone for each argument after the first.
COPY = """
local seeds = cjson.decode(ARGV[1])
for n = 2, #KEYS do
  for _, seed in ipairs(seeds[n - 1]) do
    local copy = seed .. ARGV[n]
    redis.call('HSET', KEYS[1], copy, redis.call('HGET', KEYS[1], seed))
    redis.call('ZADD', KEYS[n], 0, copy)
  end
end
"""


def numbers(bench):
    with bench.fresh_prefix() as prefix, RedisServer(bench.folder / "empty") as other:
        seeds = _fill_calls(bench, prefix)
        full = bench.worker(prefix, "--only", "web")
        yield _import_list(bench, full)
        empty = bench.worker(f"{prefix}empty.", "--only", "web")
        empty.settings["redis_url"] = other.url
        with full, empty:
            yield from _latencies(full, empty, seeds)
        yield from _scrub(bench, full)


def _phone(n):
    return f"+1{(212, 312, 415, 602)[n % 4]}{2_000_000 + n}"


def _fill_calls(bench, prefix):
    seeds, bodies = {}, []
    for n, (call_id, body) in enumerate(calls(ASKED * CALLS_A_NUMBER)):
        phone, parsed = _phone(n // CALLS_A_NUMBER), orjson.loads(body)
        ended = datetime.now(UTC) - timedelta(hours=10 * (n % CALLS_A_NUMBER))
        parsed["call"] |= {"to_number": phone, "end_timestamp": int(ended.timestamp() * 1000)}
        seeds.setdefault(phone, []).append(call_id)
        bodies.append((call_id, orjson.dumps(parsed)))
    asyncio.run(store_calls(bench, prefix, iter(bodies)))

    client, key = bench.redis.client(), f"{prefix}aftercall:v1:".__add__
    originals = orjson.dumps(list(seeds.values()))
    for first in range(ASKED, MILLION // CALLS_A_NUMBER, ASKED):
        phones = [_phone(n) for n in range(first, first + ASKED)]
        keys = [key("calls"), *(key(f"phone:{phone}") for phone in phones)]
        client.eval(COPY, len(keys), *keys, originals, *phones)
    assert client.hlen(key("calls")) == MILLION
    return seeds


def _import_list(bench, worker):
    path, client = bench.folder / "registry.csv", bench.redis.client()
    path.write_text("".join(f"{_phone(2 * n)[2:]}\n" for n in range(MILLION)))
    before = client.info("memory")["used_memory"]
    seconds, peak_mb = timed("dnc", "import", path, cwd=bench.folder, **worker.settings)
    each = (client.info("memory")["used_memory"] - before) / MILLION
    return f"import of {MILLION:,}: {seconds:.0f} s, {peak_mb:.0f} MB; {each:.0f} bytes a number"


def _latencies(full, empty, seeds):
    """The requests take turns, so that whatever else the machine does falls on all alike."""
    connections = {server: HTTPConnection("127.0.0.1", server.port) for server in (full, empty)}
    times = {}
    for n, (phone, call_ids) in enumerate(list(seeds.items()) * 6):
        for name, server, path in (
            ("check", full, f"/api/numbers/{phone}"),
            ("empty", empty, f"/api/numbers/{phone}"),
            ("call", full, f"/api/calls/{call_ids[n % CALLS_A_NUMBER]}"),
        ):
            began = time.perf_counter()
            connections[server].request("GET", path)
            reply = connections[server].getresponse()
            assert reply.read() and reply.status == 200
            times.setdefault(name, []).append(1000 * (time.perf_counter() - began))
    check, on_empty, call = (median(times[name]) for name in ("check", "empty", "call"))
    yield f"one check, of a number with {CALLS_A_NUMBER} calls: {check:.2f} ms"
    yield f"on an empty store: {on_empty:.2f} ms ({check / on_empty:.2f}x)"
    yield f"GET /api/calls/{{id}}: {call:.2f} ms ({check / call:.2f}x)"


def _scrub(bench, worker):
    path = bench.folder / "leads.csv"
    for rows in (10_000, 100_000):
        leads = (f"L-{n},Dana,{_phone(n * 10)[2:]}\n" for n in range(rows))
        path.write_text("lead_id,name,phone\n" + "".join(leads))
        seconds, peak_mb = timed("scrub", path, cwd=bench.folder, **worker.settings)
        yield f"scrub of {rows:,} rows: {seconds:.1f} s, {peak_mb:.0f} MB"

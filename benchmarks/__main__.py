"""`python -m benchmarks [PART...]`: every figure in docs/performance.md."""

import argparse
import gc
import os
import platform
import shutil
import tempfile
from pathlib import Path

from benchmarks import (
    growth,
    latency,
    local_model,
    model_client,
    numbers,
    opt_outs,
    redaction,
    reports,
    throughput,
)
from benchmarks.bench import Bench
from tests.support.kafka import ApacheKafka
from tests.support.servers import RedisServer

PARTS = {
    part.__name__: part
    for part in (
        throughput.throughput,
        local_model.local_model,
        throughput.slow_model,
        model_client.model_client,
        throughput.second_worker,
        latency.latency,
        opt_outs.opt_outs,
        numbers.numbers,
        reports.reports,
        growth.ten_times,
        growth.pages,
        growth.redis_memory,
        growth.start_up,
    )
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"default: {', '.join(PARTS)}")
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument(
    "--presidio", type=Path, metavar="FILE", help="also redact FILE beside Presidio"
)
options = parser.parse_args()
if unknown := set(options.parts) - PARTS.keys():
    parser.error(f"no such part: {', '.join(unknown)}")

# The load and the stand-in model run in this process, whose pauses would count against the worker.
gc.disable()

with (
    tempfile.TemporaryDirectory() as scratch,
    ApacheKafka(Path(scratch, "kafka"), brief=False) as kafka,
    RedisServer(Path(scratch, "redis"), binary=shutil.which("redis-server")) as redis,
):
    server = redis.client().info("server")["redis_version"]
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, Redis {server}")
    bench = Bench(kafka, redis, Path(scratch), options.rounds)
    for name in options.parts or PARTS:
        print(name)
        for line in PARTS[name](bench):
            print(" ", line, flush=True)

if options.presidio:
    print("redaction")
    for name, value in redaction.measure(options.presidio, rounds=options.rounds).items():
        print(f"  {name}: {value:,}")

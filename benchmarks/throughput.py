"""Calls a second: beside the baselines, with a slow model, and with a second worker."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.baselines import HOPS
from benchmarks.bench import calls, median_and_each
from schemas.providers import read_call
from streams.steps import Steps
from tests.support.calls import NOW, settings
from tests.support.openai_server import OpenAIServer
from tests.support.servers import environment, wait_for

CALLS = 9_000


def throughput(bench):
    runs = {"aftercall": [], "faust": [], "aiokafka": []}
    for _ in range(bench.rounds):  # In turn, so that a noisy minute falls on all alike.
        runs["aftercall"].append(bench.through_aftercall(CALLS))
        for engine in ("faust", "aiokafka"):
            runs[engine].append(baseline(bench, engine))
    rate = {name: median(run.calls_a_second for run in its) for name, its in runs.items()}
    for name, its in runs.items():
        speed = median_and_each([run.calls_a_second for run in its], "calls/s")
        cpu_ms = median(run.cpu_ms_a_call for run in its)
        yield f"{name}: {speed}, {cpu_ms:.2f} ms of CPU a call"
    yield f"aftercall / stock Faust: {rate['aftercall'] / rate['faust']:.2f}x"
    yield f"aftercall / aiokafka alone: {rate['aftercall'] / rate['aiokafka']:.0%}"


def baseline(bench, engine):
    with bench.fresh_prefix(HOPS) as prefix:
        process = subprocess.Popen(
            [sys.executable, "-m", "benchmarks.baselines", engine, bench.kafka.address, prefix],
            cwd=bench.folder,
            env=environment() | {"PYTHONPATH": str(Path(__file__).parents[1])},
            stderr=subprocess.DEVNULL,
        )
        try:
            return bench.time(prefix, calls(CALLS), [process])
        finally:
            process.kill()
            process.wait()


def slow_model(bench):
    """Every call here needs the model. The stand-in shares the machine, as the broker does."""
    steps = Steps(settings())

    def asks(call):
        redacted = steps.redact(read_call(call), NOW)
        heard = steps.listen(redacted)
        # An opt-out is announced before its answer too, which would stop the clock early.
        opts_out = any(finding.value == "DO_NOT_CALL" for finding in heard.findings)
        return not opts_out and steps.without_asking(redacted, heard).status == "off"

    for in_flight, count in ((64, 6400), (512, 3072)):
        with OpenAIServer(delay_s=1) as server:
            model = {"openai_api_key": "k", "openai_base_url": server.base_url}
            run = bench.through_aftercall(count, asks, model_concurrency=in_flight, **model)
            assert len(server.requests) == count
        yield (
            f"{in_flight} in flight: {run.calls_a_second:.1f} calls/s "
            f"({run.calls_a_second / in_flight:.0%}), "
            f"{run.cpu_ms_a_call:.1f} ms of CPU a call, {run.peak_mb:.0f} MB"
        )


def second_worker(bench):
    rounds = [[_with_workers(bench, size) for size in (1, 2)] for _ in range(bench.rounds)]
    for size, results in enumerate(zip(*rounds, strict=True), 1):
        runs, held = zip(*results, strict=True)
        cpu = median_and_each([run.cpu_ms_a_call for run in runs], "ms of CPU a call", ".2f")
        yield (
            f"{size} worker(s): {cpu}, "
            f"{median(run.calls_a_second for run in runs):,.0f} calls/s, "
            f"partitions of calls.ended {held[0]}"
        )


def _with_workers(bench, size):
    admin = bench.kafka.admin()

    def shares():
        group = f"{prefix}aftercall-redaction"
        members = admin.describe_consumer_groups([group])[group].result().members
        held = [len(member.assignment.topic_partitions) for member in members]
        return len(held) == size and all(held) and held

    with bench.fresh_prefix() as prefix, ExitStack() as stack:
        workers = [stack.enter_context(bench.worker(prefix)) for _ in range(size)]
        held = wait_for(shares)
        wait_for(lambda: all(worker.ready() for worker in workers))
        return bench.time(prefix, calls(CALLS), [worker.process for worker in workers]), held

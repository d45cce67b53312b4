"""Calls a second and memory with the local model on, beside stock Faust."""

from random import Random
from statistics import median

import orjson

from benchmarks.bench import calls, median_and_each
from benchmarks.throughput import baseline
from streams.model.local import files

CALLS = 3_000
_WORDS = ("anyway", "honestly", "really", "maybe", "still", "then", "listen", "look", "well", "so")


def local_model(bench):
    runs, stock = [], []
    for _ in range(bench.rounds):
        with (
            bench.fresh_prefix() as prefix,
            bench.worker(prefix, local_model=files.cache_folder()) as worker,
        ):
            runs.append(bench.time(prefix, unrepeated(calls(CALLS)), [worker.process]))
        stock.append(baseline(bench, "faust").calls_a_second)
    rates = [run.calls_a_second for run in runs]
    yield (
        f"aftercall: {median_and_each(rates, 'calls/s')}, "
        f"{median(run.cpu_ms_a_call for run in runs):.1f} ms of CPU a call, "
        f"{max(run.peak_mb for run in runs):.0f} MB"
    )
    yield f"stock Faust: {median_and_each(stock, 'calls/s')}"
    yield f"aftercall / stock Faust: {median(rates) / median(stock):.2f}x"


def unrepeated(messages):
    """Words are added to each of the callee's turns until it is like no other, since the model
    remembers what it has scored."""
    random, seen = Random(1), set()
    for call_id, body in messages:
        record = orjson.loads(body)
        for name in ("transcript_object", "transcript_with_tool_calls"):
            for turn in record["call"].get(name) or ():
                if turn["role"] == "user":
                    words = turn["content"].split()
                    while " ".join(words) in seen:
                        words.insert(random.randint(0, len(words)), random.choice(_WORDS))
                    turn["content"] = " ".join(words)
                    seen.add(turn["content"])
        yield call_id, orjson.dumps(record)

"""Calls redacted per CPU second, beside Presidio with spaCy's en_core_web_lg.

    python -m benchmarks.redaction FILE [--calls N] [--rounds N]

Both sides get the same calls, turn by turn, on one thread, and neither is charged for starting
up. Presidio only finds spans, whereas aftercall also writes the redacted call. The first run needs
micromamba, and installs Presidio under ~/.cache/aftercall.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import time
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from agents.redaction import redact_call
from schemas.call import Call
from schemas.providers import read_body

ENVIRONMENT = Path.home() / ".cache" / "aftercall" / "presidio"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def measure(labelled_file: Path, *, calls: int = 400, rounds: int = 3) -> dict[str, float]:
    """Median rates over `rounds` passes through the file's first `calls` calls."""
    with labelled_file.open("rb") as lines:
        read = (read_body(line) for line in lines if line.strip())
        sample = list(islice(filter(None, read), calls))
    if not any(call.turns for call in sample):
        raise SystemExit(f"{labelled_file}: no call with a transcript")
    theirs = _time_presidio(sample, rounds)
    ours = [_time_aftercall(sample) for _ in range(rounds)]
    return {
        "calls": len(sample),
        "aftercall_calls_per_cpu_s": round(len(sample) / statistics.median(ours), 1),
        # Later rounds find their words in a cache, as a worker does once it has run a while.
        "aftercall_first_round_calls_per_cpu_s": round(len(sample) / ours[0], 1),
        "presidio_calls_per_cpu_s": round(len(sample) / statistics.median(theirs), 1),
        "ratio": round(statistics.median(theirs) / statistics.median(ours), 1),
    }


def _time_aftercall(calls: list[Call]) -> float:
    now = datetime.now(UTC)
    started = time.process_time()
    for call in calls:
        redact_call(call, received_at=now)
    return time.process_time() - started


def _time_presidio(calls: list[Call], rounds: int) -> list[float]:
    job = {"rounds": rounds, "calls": [[turn.text for turn in call.turns] for call in calls]}
    # -I keeps this folder's modules from hiding Presidio's own imports.
    done = subprocess.run(
        [_presidio_python(), "-I", Path(__file__).with_name("presidio_timer.py")],
        input=json.dumps(job).encode(),
        stdout=subprocess.PIPE,
        env=os.environ | ONE_THREAD,
        check=True,
    )
    seconds: list[float] = json.loads(done.stdout)
    return seconds


def _presidio_python() -> Path:
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        if not shutil.which("micromamba"):
            raise SystemExit("micromamba is needed to install Presidio's language model")
        packages = ["python=3.12", "pip", "spacy-model-en_core_web_lg"]
        create = ["micromamba", "create", "-y", "-q", "-p", str(ENVIRONMENT), "-c", "conda-forge"]
        subprocess.run([*create, *packages], check=True)
    if not any(ENVIRONMENT.glob("lib/python*/site-packages/presidio_analyzer")):
        subprocess.run([python, "-m", "pip", "install", "-q", "presidio-analyzer"], check=True)
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description="Redaction speed beside Presidio.")
    parser.add_argument("file", type=Path, help="calls, one JSON body a line")
    parser.add_argument("--calls", type=int, default=400)
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=3)
    args = parser.parse_args()
    print(json.dumps(measure(args.file, calls=args.calls, rounds=args.rounds), indent=2))


if __name__ == "__main__":
    main()

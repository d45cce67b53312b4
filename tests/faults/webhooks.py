"""The webhook drill: a receiver that is down and then flaky, while the server is killed.

`python -m tests.faults.webhooks [embedded] [kafka]` gives the figures in docs/webhooks.md.
"""

import random
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from tests.faults.drill import EmbeddedDrill, KafkaDrill
from tests.support.kafka import ApacheKafka
from tests.support.servers import wait_for

CALLS = 3000


@dataclass
class Delivery:
    calls: int
    requests: int
    failed_requests: int
    repeats: int
    # These must be zero.
    bad_signatures: int
    last_revisions_missing: int


def run(folder, count, kafka=None):
    """The pipeline's own audit, and the receiver's."""
    dice = random.Random(7)
    answers = [200, 500, (503, {"retry-after": "1"}), None]
    with KafkaDrill(kafka, folder, count) if kafka else EmbeddedDrill(folder, count) as drill:
        receiver = drill.receiver
        receiver.respond = lambda event: dice.choices(answers, [14, 2, 2, 2])[0]

        def fault(drill):
            drill.pause(0.3)
            _kill_all(drill)
            receiver.start()
            wait_for(lambda: len(receiver.calls) > count / 4, 120)
            if kafka:
                drill.redis.client().flushall()
                wait_for(lambda: len(receiver.calls) > count / 2, 120)
                rebuilt = drill.workers[0].command("rebuild")
                assert rebuilt.returncode == 0, rebuilt.stderr
            _kill_all(drill)

        audit = drill.start().run(fault, receiver_is_up=False)

    accepted = [event["id"] for event in receiver.accepted]
    return audit, Delivery(
        calls=count,
        requests=len(receiver.requests),
        failed_requests=sum(request.status != 200 for request in receiver.requests),
        repeats=len(accepted) - len(set(accepted)),
        bad_signatures=sum(not request.signed for request in receiver.requests),
        last_revisions_missing=audit.undelivered,
    )


def _kill_all(drill):
    for worker in drill.workers:
        drill.kill(worker)
    for worker in [worker.spawn() for worker in drill.workers]:
        wait_for(worker.ready, 120, 0.2)


def main(modes):
    failed = False
    for mode in modes or ["embedded", "kafka"]:
        with ExitStack() as stack:
            scratch, began = Path(stack.enter_context(tempfile.TemporaryDirectory())), time.time()
            kafka = stack.enter_context(ApacheKafka(scratch / "kafka")) if mode == "kafka" else None
            audit, delivery = run(scratch / mode, CALLS, kafka)
        print(f"{mode}, {time.time() - began:.0f} s: {asdict(delivery)} {audit.broken or ''}")
        failed |= bool(audit.broken or delivery.bad_signatures or delivery.last_revisions_missing)
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

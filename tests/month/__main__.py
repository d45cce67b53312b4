"""A simulated month of dialling, audited: `python -m tests.month`. docs/numbers.md describes it."""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.month.audit import audit
from tests.month.floor import Floor
from tests.month.services import Always, Served
from tests.support.kafka import ApacheKafka
from tests.support.servers import RedisServer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leads", type=int, default=5000)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--kills", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--kafka", action="store_true", help="on Kafka and Redis; default: embedded"
    )
    given = parser.parse_args()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = _start_kafka(stack, folder) if given.kafka else {}
        service = Served(folder / "served", **settings)
        stack.enter_context(service.server)
        floor = Floor(service, given.leads, given.days, given.kills, given.seed)
        journal = floor.run()
    print(f"{len(journal.dials):,} dials:", dict(floor.counts))
    print("faults:", faults := audit(journal), flush=True)

    for name, allowed in (("allows everything", True), ("refuses everything", False)):
        control = Floor(Always(allowed=allowed), given.leads, given.days, seed=given.seed)
        print(f"control, a check that {name}:", audit(control.run()))
    sys.exit(any(faults.values()))


def _start_kafka(stack, folder):
    for name in ("kafka", "redis"):
        (folder / name).mkdir()
    kafka = stack.enter_context(ApacheKafka(folder / "kafka"))
    redis = stack.enter_context(RedisServer(folder / "redis"))
    brokers = {"kafka_brokers": kafka.address, "partitions": 4, "kafka_session_timeout_s": 6}
    return brokers | {"redis_url": redis.url}


main()

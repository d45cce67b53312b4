"""Records what a release stores of a few numbers, in both modes, for test_upgrade.py.

python -m tests.stored.record_release PYTHON_OF_THAT_RELEASE NAME
"""

import base64
import json
import sys
import tarfile
import tempfile
from datetime import timedelta
from pathlib import Path

from tests.support.calls import NOW, OPT_OUT, REFUSAL, WRONG_NUMBER, retell
from tests.support.kafka import ApacheKafka
from tests.support.servers import Aftercall, RedisServer

PARTITIONS = 2
CALLS = [
    ("+14155550101", OPT_OUT),
    ("+14155550101", ()),
    ("+14155550102", WRONG_NUMBER),
    ("+14155550103", REFUSAL),
    *[("+14155550104", ())] * 3,
    ("+14155550105", ()),
    ("020 7946 0123", OPT_OUT),
]


def make_calls(served):
    for n, (phone, lines) in enumerate(CALLS):
        body = retell(
            *lines,
            call_id=f"old_{n}",
            to_number=phone,
            ended=NOW - timedelta(minutes=60 - n),
            disconnection_reason="user_hangup" if lines else "dial_no_answer",
            metadata={"lead_id": f"lead-{phone[-1]}", "campaign_id": "fees"},
        )
        served.post(body).raise_for_status()
        served.record(f"old_{n}")


def redis_contents(client):
    def of(key):
        if client.type(key) == b"zset":
            return {"ZADD": {m.decode(): s for m, s in client.zrange(key, 0, -1, withscores=True)}}
        fields = client.hgetall(key).items()
        return {"HSET": {name.decode(): base64.b64encode(v).decode() for name, v in fields}}

    return {key.decode(): of(key) for key in sorted(client.keys())}


def main():
    sys.executable, name = sys.argv[1:]
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with Aftercall(folder / "embedded") as served:
            make_calls(served)
        with tarfile.open(here / f"{name}.data.tar.gz", "w:gz") as archive:
            data = folder / "embedded/data"
            for path in data.rglob("*.aof*"):
                archive.add(path, path.relative_to(data.parent))
            for path in data.rglob("*.rdb"):
                if ".aof" not in path.name:
                    archive.add(path, path.relative_to(data.parent))

        with ApacheKafka(folder / "kafka") as kafka, RedisServer(folder / "redis") as redis:
            stores = {"kafka_brokers": kafka.address, "redis_url": redis.url}
            with Aftercall(folder / "on-kafka", partitions=PARTITIONS, **stores) as served:
                make_calls(served)
            states = [
                [m.partition(), m.key().decode(), m.value().decode()]
                for m in kafka.read("calls.state")
            ]
            stored = {"calls.state": states, "redis": redis_contents(redis.client())}
    (here / f"{name}.kafka.json").write_text(json.dumps(stored, indent=1) + "\n")


if __name__ == "__main__":
    main()

"""What a release has stored opens whole in every later one. The files here are never edited."""

import base64
import json
import uuid
from datetime import timedelta
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from aftercall.commands.reports.loading import load_report
from schemas.messages import Change, Extraction, Redacted
from schemas.report import ReportRequest
from schemas.review import Review
from schemas.rules import Rule
from schemas.state import CallState
from streams.embedded.backend import EmbeddedBackend
from streams.errors import Refusal
from streams.metrics import Metrics
from streams.state import indexes
from streams.state.filling import fill_indexes
from streams.state.packing import unpack
from streams.state.store import Store
from tests.support.calls import NOW, REFUSAL, decide, retell, settings

HERE = Path(__file__).parent
READERS = {
    "calls.redacted": Redacted,
    "calls.extracted": Extraction,
    "calls.resolved": Change,
    "calls.reviewed": Review,
    "calls.state": CallState,
    "rules.state": Rule,
}


def holds(now, then):
    """Fields may have been added; none may be lost or changed."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_format_1_in_kafka():
    messages = [
        json.loads(line) for line in (HERE / "format-1.kafka.jsonl").read_text().splitlines()
    ]
    assert {message["topic"] for message in messages} == READERS.keys()
    for message in messages:
        read = TypeAdapter(READERS[message["topic"]]).validate_json(json.dumps(message["value"]))
        assert holds(read.model_dump(mode="json"), message["value"]), message["topic"]


async def test_format_1_in_redis_and_the_data_folder(redis_server):
    prefix, client = f"f{uuid.uuid4().hex[:8]}.", redis_server.client()
    frozen = json.loads((HERE / "format-1.redis.json").read_text())
    for key, stored in frozen.items():
        if "ZADD" in stored:
            client.zadd(prefix + key, stored["ZADD"])
        else:
            decode = base64.b64decode if key.endswith(":calls") else str
            client.hset(prefix + key, mapping={f: decode(v) for f, v in stored["HSET"].items()})
    backend = EmbeddedBackend(Store(redis_server.url, prefix), settings(), Metrics(), lambda: NOW)
    tables = backend.tables

    asked = (await tables.state("asked")).record()
    assert (asked.revision, asked.source, asked.aggregate.constraints_per_call) == (
        2,
        "reviewer",
        1,
    )
    assert (await tables.gauge(NOW))["real", "GATEKEEPER"] == 1
    assert [rule.rule_id for rule in await tables.rules(live_only=True)] == ["r1"]
    assert [entry.read().call_id async for entry in backend.backlog.entries()] == ["waiting"]
    assert len((await backend.events("", "real", 100)).events) == 5
    await fill_indexes(tables.store)
    async for state in tables.states():
        for index, score in indexes.places(state).items():
            assert client.zscore(f"{prefix}aftercall:v1:{index}", state.call_id) == score
    report = await load_report(tables, settings(), ReportRequest(by="attempt"))
    assert report.calls == sum([s.current is not None async for s in tables.states()]) > 0

    later = retell(*REFUSAL, to_number="+14155550102", ended=NOW + timedelta(days=1))
    await backend.submit([await decide(later)])
    assert (await tables.state("call_1")).record().next_action == "suppress"
    await tables.store.close()


def test_a_later_format_is_refused_not_misread():
    with pytest.raises(Refusal, match="later release"):
        unpack(b"\x02")

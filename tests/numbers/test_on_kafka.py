"""The check and the list where Redis is only a copy of the topics."""

import json
from datetime import UTC, datetime

from tests.support.calls import OPT_OUT, retell
from tests.support.servers import Aftercall, RedisServer, wait_for

OPTED_OUT, STAYS, LEAVES, LIFTED, FREE = (f"+1212555010{n}" for n in range(5))
ALWAYS = {"calling_hours": "00:00-24:00"}


def reasons(served, phone):
    reply = served.http.get(f"/api/numbers/{phone}")
    return reply.json()["reasons"] if reply.status_code == 200 else reply.status_code


def test_after_a_flush_every_answer_is_503_or_right_and_the_list_comes_back(
    kafka, on_kafka, tmp_path
):
    redis = RedisServer(tmp_path / "redis")
    with redis, Aftercall(tmp_path, **on_kafka | ALWAYS | {"redis_url": redis.url}) as served:
        for phone in (OPTED_OUT, LIFTED):
            served.post(retell(*OPT_OUT, call_id=phone, to_number=phone))
            served.record(phone)
        served.http.post(f"/api/dnc/{LIFTED}/lift", json={"reason": "Consent."})
        assert served.record(LIFTED, revision=2)["next_action"] == "retry"
        others = [f"+1415555{n:04}" for n in range(2500)]
        for phones in ([LEAVES, *others, STAYS], [STAYS]):
            options = {"list": "registry", "replace": True}
            served.http.post("/api/dnc/import", params=options, json={"phones": phones})
        right = {OPTED_OUT: ["opted_out"], STAYS: ["listed"], LEAVES: [], LIFTED: []}
        assert {phone: reasons(served, phone) for phone in right} == right

        redis.client().flushall()
        paths = (f"/api/numbers/{OPTED_OUT}", f"/api/calls/{OPTED_OUT}", "/readyz")
        statuses = []

        def restored():
            for phone, expected in right.items():
                assert reasons(served, phone) in (503, expected)
            statuses.extend(served.http.get(path).status_code for path in paths)
            return statuses[-3:] == [200] * 3

        wait_for(restored, every_s=0)
        assert set(statuses) == {503, 200}
        assert {phone: reasons(served, phone) for phone in right} == right

    # What compaction will leave: the lift and the new list.
    last = {m.key(): m.value() for m in kafka.read(on_kafka["prefix"] + "do-not-call.state")}
    assert [json.loads(batch)["phones"] for batch in last.values() if batch] == [[LIFTED], [STAYS]]


def test_a_process_with_only_the_web_role_knows_when_live_calls_are_waiting(on_kafka, tmp_path):
    settings = on_kafka | ALWAYS | {"behind_after_s": 1}
    with Aftercall(tmp_path, "--only", "web", **settings) as web:
        web.post(retell(call_id="rehearsed", metadata={"rehearsal": True}))
        posted = datetime.now(UTC)
        while (datetime.now(UTC) - posted).total_seconds() < 3:
            assert reasons(web, FREE) == []

        web.post(retell(*OPT_OUT, to_number=OPTED_OUT))
        wait_for(lambda: reasons(web, FREE) == ["behind"], 15)
        with Aftercall(
            tmp_path, "--only", "redaction,extraction,resolution,aggregation", **settings
        ):
            wait_for(lambda: reasons(web, FREE) == [], 30)
            assert reasons(web, OPTED_OUT) == ["opted_out"]

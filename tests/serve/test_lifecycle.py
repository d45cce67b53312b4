"""Starting, stopping, and what `serve` does when something is wrong."""

import json
import os
import signal
import subprocess
import sys

import pytest
import redis

from tests.support.calls import REFUSAL, UNCLEAR, WRONG_NUMBER, retell
from tests.support.openai_server import OpenAIServer
from tests.support.servers import Aftercall, environment, run_aftercall, wait_for


def with_model(server):
    return {"openai_api_key": "k", "openai_base_url": server.base_url}


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["--host", "0.0.0.0"], {}, "AFTERCALL_API_TOKEN"),
        (["--host", "0.0.0.0"], {"api_token": "t", "allow_unsigned_webhooks": 1}, "UNSIGNED"),
        (["--only", "web"], {}, "needs Kafka"),
        (["--only", "webb"], {}, "no such role: webb"),
        ([], {"kafka_brokers": "127.0.0.1:1"}, "AFTERCALL_REDIS_URL"),
        ([], {"analysis_wait_s": "soon"}, "AFTERCALL_ANALYSIS_WAIT_S"),
        ([], {"reviewers": "ana=a-password,kim"}, "AFTERCALL_REVIEWERS"),
        ([], {"next_actions": "do_not_call=retry"}, "do_not_call"),
    ],
)
def test_serve_refuses_to_start_and_says_why(tmp_path, arguments, settings, cause):
    done = run_aftercall("serve", *arguments, cwd=tmp_path, **settings)
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr


def test_with_no_credentials_it_answers_only_to_this_machines_own_name(tmp_path):
    deep = tmp_path / ("a folder too deep for a socket " * 4)
    with Aftercall(tmp_path, data_dir=deep, retell_secret="", allow_unsigned_webhooks=1) as served:
        assert served.http.post("/webhooks/retell", json=retell(*REFUSAL)).status_code == 200
        assert served.record("call_1")["headline"] == "not_interested"
        tunnelled = served.http.get("/api/calls/call_1", headers={"host": "tunnel.example"})
        from_a_page = served.http.post("/api/calls/call_1/review", headers={"origin": "null"})
        assert (tunnelled.status_code, from_a_page.status_code) == (403, 403)

        second = served.command("serve", "--port", "0")
        assert (second.returncode, "another `aftercall serve`" in second.stderr) == (1, True)


def test_calls_sent_before_serve_starts_are_waiting_for_it(tmp_path):
    served = Aftercall(tmp_path)
    sent = served.command("send", "-", stdin=json.dumps(retell(*WRONG_NUMBER)))
    assert (sent.returncode, sent.stderr) == (0, "sent 1 call\n")
    with served:
        assert served.record("call_1")["headline"] == "wrong_number"
    assert not (tmp_path / "data" / "valkey.sock").exists()


def test_shutdown_finishes_the_request_in_flight_and_keeps_the_rest(tmp_path):
    with OpenAIServer(delay_s=1) as model:
        served = Aftercall(tmp_path, model_concurrency=1, **with_model(model)).start()
        for n in range(3):
            served.post(retell(*UNCLEAR, call_id=f"call_{n}"))
        wait_for(lambda: model.requests)
        assert served.stop() == 0
        assert len(model.requests) < 3
        with served:
            assert [served.record(f"call_{n}")["extraction"]["status"] for n in range(3)] == [
                "ok"
            ] * 3
        assert len(model.requests) == 3


def test_a_silent_model_holds_up_no_call_that_does_not_need_it(tmp_path):
    with OpenAIServer(delay_s=600) as model:
        served = Aftercall(tmp_path, model_concurrency=2, model_timeout_s=600, **with_model(model))
        with served:
            for n in range(5):
                served.post(retell(*UNCLEAR, call_id=f"waiting_{n}"))
            served.post(retell(*WRONG_NUMBER))
            assert served.record("call_1")["extraction"]["status"] == "not_needed"
            assert served.http.get("/api/calls/waiting_0").status_code == 404
            model.__exit__()


def test_with_the_store_away_webhooks_get_503_and_readyz_says_so(tmp_path):
    with Aftercall(tmp_path) as served:
        store = redis.Redis(unix_socket_path=str(tmp_path / "data" / "valkey.sock"))
        store_id = store.info("server")["process_id"]
        os.kill(store_id, signal.SIGSTOP)
        try:
            assert served.post(retell(*REFUSAL)).status_code == 503
            assert served.http.get("/readyz").status_code == 503
            assert served.http.get("/healthz").status_code == 200
        finally:
            os.kill(store_id, signal.SIGCONT)
        wait_for(served.ready)
        assert served.post(retell(*REFUSAL)).status_code == 200


def test_a_stuck_worker_exits(tmp_path):
    with OpenAIServer(delay_s=600) as model:
        served = Aftercall(tmp_path, stuck_after_s=1, model_timeout_s=600, **with_model(model))
        served.start().post(retell(*UNCLEAR))
        assert served.process.wait(60) == 1
    assert "no progress in 1 s" in served.logs


def test_no_traceback_or_library_log_quotes_what_it_choked_on(tmp_path):
    program = """
import asyncio, logging, sys
from streams.logs import configure_logs
configure_logs("info")
said = sys.argv[1]
logging.getLogger("faust").error("cannot decode %r", said, exc_info=ValueError(said))
async def fail():
    raise KeyError(said)
async def main():
    asyncio.create_task(fail())
    await asyncio.sleep(0.01)
asyncio.run(main())
raise RuntimeError(said) from OSError(said)
"""
    command = [sys.executable, "-c", program, "my number is 4155550177"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment())
    logged = [json.loads(line) for line in done.stderr.splitlines()]
    assert [[link["type"] for link in line["error"]] for line in logged] == [
        ["ValueError"], ["KeyError"], ["RuntimeError", "OSError"],
    ]  # fmt: skip
    assert "4155550177" not in done.stderr

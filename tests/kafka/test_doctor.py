"""`aftercall doctor`, and the same checks at start, against real servers that are set up badly."""

import pytest

from aftercall.commands.doctor import configuration, endpoints, models
from streams.errors import Refusal
from streams.model.local import files
from streams.state.server_checks import problems_in, redis_problems
from streams.state.store import Store
from tests.kafka.managed_broker import make_topic
from tests.support import openai_server
from tests.support.calls import settings
from tests.support.openai_server import OpenAIServer
from tests.support.receiver import Receiver
from tests.support.servers import Aftercall, RedisServer, free_port, run_aftercall

GOOD = {"retell_secret": "a-webhook-secret", "api_token": "a-token-that-is-long-enough"}


def doctor(folder, **given):
    done = run_aftercall("doctor", cwd=folder, **GOOD | given)
    assert not any(secret in done.stdout + done.stderr for secret in GOOD.values())
    return done.returncode, done.stdout


def test_a_sound_set_up_passes_and_nothing_is_made(managed, on_managed, tmp_path):
    with OpenAIServer() as server:
        model = {"openai_api_key": "k", "openai_base_url": server.base_url}
        status, said = doctor(tmp_path, **on_managed, **model)
    assert status == 0 and len(server.requests) == 1, said
    assert "ok    Kafka: the first start will make" in said and "ok    Redis" in said
    admin = managed.admin()
    assert not any(t.startswith(on_managed["prefix"]) for t in admin.list_topics().topics)

    status, said = doctor(tmp_path)
    assert (status, "ok    Data folder" in said, list(tmp_path.iterdir())) == (0, True, [])


def test_it_goes_on_past_a_failure_and_says_what_to_change(managed, on_managed, tmp_path):
    make_topic(managed, on_managed["prefix"] + "calls.state")
    (tmp_path / ".env").write_text("AFTERCALL_RETEL_SECRET=x\nAFTERCALL_SERVICE_HOST=10.0.0.1\n")
    status, said = doctor(
        tmp_path, **on_managed | {"redis_url": f"redis://127.0.0.1:{free_port()}"}
    )
    assert status == 1
    assert "did you mean AFTERCALL_RETELL_SECRET?" in said and "SERVICE_HOST" not in said
    assert "FAIL  Kafka" in said and "set cleanup.policy=compact" in said
    assert "FAIL  Redis\n      - no answer" in said and "ok    Hosted model" in said


def test_serve_refuses_a_redis_that_would_drop_opt_outs(on_managed, tmp_path):
    with RedisServer(tmp_path / "redis", "--maxmemory-policy", "allkeys-lru") as redis:
        served = Aftercall(tmp_path, **on_managed | {"redis_url": redis.url}).spawn()
        try:
            assert served.process.wait(60) == 1
        finally:
            served.process.kill()
    assert "would drop opt-outs when it is full; set it to noeviction" in served.logs


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ((), []),
        (("--maxmemory-policy", "volatile-lru"), [("noeviction", False)]),
        (("--cluster-enabled", "yes", "--cluster-port", "{port}"), [("cluster mode", True)]),
        (("--user", "default", "on", "nopass", "~*", "+@all", "-info"), [("+info", False)]),
    ],
)
async def test_what_is_found_in_a_real_redis(options, found, tmp_path):
    with RedisServer(tmp_path, *(option.format(port=free_port()) for option in options)) as redis:
        store = Store(redis.url)
        problems = await redis_problems(store)
        await store.close()
    for problem, (advice, fatal) in zip(problems, found, strict=True):
        assert (advice in problem.text, problem.fatal) == (True, fatal)


@pytest.mark.parametrize(("version", "refused"), [("6.0.20", 1), ("6.2.0", 0), ("10.0.1", 0)])
def test_the_oldest_redis(version, refused):
    assert sum(problem.fatal for problem in problems_in({"redis_version": version})) == refused


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"retell_secret": None}, "set your provider's secret"),
        ({"retell_secret": "pasted\n"}, "white space"),
        ({"allow_unsigned_webhooks": True}, "unset AFTERCALL_ALLOW_UNSIGNED_WEBHOOKS"),
        ({"api_token": None}, "only on loopback"),
        ({"api_token": "abc"}, "AFTERCALL_API_TOKEN is short"),
        ({"reviewers": "ana=a-long-password"}, "set AFTERCALL_SESSION_SECRET"),
        ({"reviewers": "ana=abc", "session_secret": "x" * 32}, "ana's password"),
    ],
)
async def test_each_weak_secret_is_named(given, advice):
    _, [problem] = await configuration.secrets(settings(**GOOD | given))
    assert advice in problem.text


async def test_a_model_that_the_server_does_not_know_fails():
    with OpenAIServer(lambda body: openai_server.unknown_model()) as server:
        chosen = settings(OPENAI_API_KEY="k", OPENAI_BASE_URL=server.base_url)
        _, [problem] = await models.hosted(chosen)
    assert problem.fatal and "OPENAI_MODEL" in problem.text


async def test_a_local_model_that_is_not_there_is_named_and_not_downloaded(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "cache_folder", lambda: tmp_path)
    _, [problem] = await models.local(settings(local_model=None))
    assert "aftercall model fetch" in problem.text and not any(tmp_path.iterdir())
    with pytest.raises(Refusal, match="AFTERCALL_LOCAL_MODEL"):
        await models.local(settings(local_model=tmp_path))


async def test_an_endpoint_is_reached_and_sent_nothing(tmp_path, monkeypatch):
    with Receiver() as receiver:
        for name, value in receiver.settings.items():
            monkeypatch.setenv(f"AFTERCALL_{name.upper()}", value)
        chosen = settings(data_dir=tmp_path)
        assert (await configuration.names(chosen))[1] == []
        assert ((await endpoints.webhooks(chosen))[1], receiver.requests) == ([], [])
    _, [problem] = await endpoints.webhooks(chosen)
    assert problem.fatal and problem.text.startswith("default: cannot reach http://127.0.0.1")

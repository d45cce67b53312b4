"""The real SDK, over HTTP, against the stand-in."""

import asyncio
import logging
import threading
import traceback

import pytest

from agents.extraction.prompt import Wanted
from agents.extraction.question import ask_model
from agents.model import ModelUnavailable, Prompt
from streams.model.client import OpenAIModel
from tests.support import openai_server as stand_in
from tests.support.model_calls import SALE, call
from tests.support.openai_server import Completion, HttpReply, OpenAIServer, answer, failure

EMPTY = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
PROMPT = Prompt("test", "Be brief.", "Hello", EMPTY, max_tokens=50)
# Put together here, so that no line of source in a traceback holds it.
PRIVATE = "".join(["marma", "lade"])


@pytest.fixture
def server():
    with OpenAIServer() as server:
        yield server


@pytest.fixture
async def connect(server):
    models = []

    def connect(name="gpt-6-luna", **options):
        models.append(OpenAIModel(api_key="test", base_url=server.base_url, name=name, **options))
        return models[-1]

    yield connect
    for model in models:
        await model.close()


async def failure_of(model, prompt=PROMPT):
    with pytest.raises(ModelUnavailable) as caught:
        await model.ask(prompt)
    return caught.value


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("gpt-4o-mini", {"temperature": 0, "max_completion_tokens": 50}),
        ("gpt-6-luna", {"temperature": 0, "max_completion_tokens": 50, "reasoning_effort": "none"}),
        ("llama-4-scout", {"temperature": 0, "max_tokens": 50}),
    ],
)
async def test_each_model_gets_its_own_parameters_and_nothing_is_stored(
    server, connect, name, parameters
):
    await connect(name).ask(PROMPT)
    [body] = server.requests
    assert body.pop("response_format")["json_schema"]["strict"] is True
    assert [message["role"] for message in body.pop("messages")] == ["system", "user"]
    assert body == {"model": name, "store": False, **parameters}


@pytest.mark.parametrize("markers", ["v3", "v2", "off"])
async def test_strict_mode_takes_the_schema_of_every_marker_version(server, connect, markers):
    server.respond = lambda body: answer(party="DECISION_MAKER", quote="speaking")
    result = await ask_model(call(*SALE), connect(), wanted=Wanted(markers))
    assert [finding.value for finding in result.findings] == ["DECISION_MAKER"]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"additionalProperties": True},
        {"properties": {"optional": {"type": "string"}}},
        {"properties": {"a": {"oneOf": [EMPTY]}}, "required": ["a"]},
        {"type": "array", "items": EMPTY},
    ],
)
async def test_the_stand_in_refuses_a_schema_that_strict_mode_would(connect, change):
    loose = Prompt("test", "", "", EMPTY | change, max_tokens=50)
    assert (await failure_of(connect(), loose)).failure == "rejected"


async def test_a_parameter_refused_by_name_is_not_sent_again(server, connect):
    model = connect("o3")
    await asyncio.gather(model.ask(PROMPT), model.ask(PROMPT))
    server.requests.clear()
    await model.ask(PROMPT)
    assert ["temperature" in body for body in server.requests] == [False]


async def test_a_server_that_refuses_one_name_for_the_limit_gets_the_other(server, connect):
    server.respond = lambda body: failure(400, param="max_tokens") if "max_tokens" in body else "{}"
    await connect("my-deployment").ask(PROMPT)
    assert server.requests[-1]["max_completion_tokens"] == 50


@pytest.mark.parametrize(
    ("reply", "kind", "requests"),
    [
        (stand_in.rate_limit(), "rate_limited", 3),
        (stand_in.rate_limit(retry_after_s=60), "rate_limited", 1),
        (stand_in.out_of_quota(), "out_of_quota", 1),
        (stand_in.unknown_model(), "rejected", 1),
        (stand_in.server_error(), "unreachable", 3),
        (failure(401), "rejected", 1),
        (failure(400, param="store"), "rejected", 1),
        (failure(400, param="temperature"), "rejected", 2),
        (failure(400, code="content_filter"), "refused", 1),
        (failure(408), "timeout", 1),
        (failure(504), "timeout", 1),
        (HttpReply(200, b"<html>Sign in</html>"), "unreadable", 1),
        (HttpReply(200, {"choices": []}), "unreadable", 1),
    ],
)
async def test_a_failure_is_named_and_retried_only_where_that_can_help(
    server, connect, reply, kind, requests
):
    server.respond = lambda body: reply
    assert (await failure_of(connect())).failure == kind
    assert len(server.requests) == requests


async def test_a_passing_rate_limit_is_waited_out(server, connect):
    replies = iter([stand_in.rate_limit(), "{}"])
    server.respond = lambda body: next(replies)
    assert (await connect().ask(PROMPT)).text == "{}"


async def test_a_request_that_times_out_is_not_sent_again(server, connect):
    model = connect(timeout_s=1.5)
    server.delay_s = 60
    assert (await failure_of(model)).failure == "timeout"
    assert len(server.requests) == 1


async def test_the_deadline_covers_the_waits_between_retries(server, connect):
    server.respond = lambda body: failure(503, headers={"retry-after": "100"})
    assert (await failure_of(connect(timeout_s=0.5))).failure == "timeout"


async def test_a_server_that_has_gone_is_unreachable():
    with OpenAIServer() as server:
        model = OpenAIModel(api_key="", base_url=server.base_url, name="local")
        await model.ask(PROMPT)
    assert (await failure_of(model)).failure == "unreachable"
    await model.close()


@pytest.mark.parametrize(
    "reply", [failure(400, PRIVATE), HttpReply(200, {"choices": PRIVATE})], ids=["400", "200"]
)
async def test_no_server_text_travels_with_the_exception(server, connect, reply):
    server.respond = lambda body: reply
    error = await failure_of(connect())
    assert (error.__cause__, error.__context__) == (None, None)
    assert PRIVATE not in "".join(traceback.format_exception(error))


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (stand_in.refusal(PRIVATE), "refused"),
        (Completion(None, finish_reason="content_filter"), "refused"),
        (Completion(None, finish_reason="length"), "unreadable"),
        (stand_in.cut_off(answer(opt_out="DO_NOT_CALL", quote=PRIVATE), '"value"'), "unreadable"),
        ({"party": PRIVATE}, "unreadable"),
    ],
)
async def test_a_useless_reply_is_paid_for_and_reaches_no_log(
    server, connect, reply, kind, caplog, capfd
):
    caplog.set_level(logging.DEBUG)
    server.respond = lambda body: reply
    result = await ask_model(call(f"U: {PRIVATE}"), connect())
    assert (result.status, result.failure) == ("failed", kind)
    assert result.usage.cost_usd > 0
    assert PRIVATE not in caplog.text + "".join(capfd.readouterr()) + result.model_dump_json()


@pytest.mark.parametrize(
    ("name", "prices", "cost"),
    [
        ("gpt-4o-mini-2024-07-18", None, (600 * 0.15 + 400 * 0.075 + 100 * 0.60) / 1e6),
        ("gpt-6-luna", None, (400 * 0.10 + 200 * 0.125 + 400 * 0.01 + 100 * 0.50) / 1e6),
        ("gpt-6-luna", (1, 2, 3), (600 * 1 + 400 * 2 + 100 * 3) / 1e6),
        ("unlisted", None, 0),
    ],
)
async def test_tokens_are_priced(server, connect, name, prices, cost):
    cache = {"cached_tokens": 400, "cache_write_tokens": 200}
    tokens = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": cache}
    server.respond = lambda body: Completion("{}", usage=tokens)
    usage = (await connect(name, prices=prices).ask(PROMPT)).usage
    assert (usage.prompt_tokens, usage.cached_tokens, usage.completion_tokens) == (1000, 400, 100)
    assert usage.cost_usd == pytest.approx(cost)


async def test_128_requests_are_in_flight_at_once(server, connect):
    everyone = threading.Barrier(128, timeout=25)
    server.respond = lambda body: str(everyone.wait())
    model = connect()
    replies = await asyncio.gather(*(model.ask(PROMPT) for _ in range(128)))
    assert len({reply.text for reply in replies}) == 128

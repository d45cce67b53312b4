import time
from datetime import timedelta

import pytest

from aftercall.commands.pull import pull
from aftercall.pulling.api import open_api
from aftercall.pulling.missing import Tally
from schemas.messages import Order
from streams.clock import utc_now
from streams.errors import Refusal, Unavailable
from streams.state import indexes
from tests.pulling.provider_server import PROVIDERS, ProviderServer, webhook
from tests.support.calls import UNCLEAR, decide, settings
from tests.support.servers import run_aftercall

DAY, MINUTE = timedelta(days=1), timedelta(minutes=1)
every_provider = pytest.mark.parametrize("provider", PROVIDERS)


async def pulled(server, backend, days=5, *, ask_model=False, failures=None, **values):
    configured, tally = settings(**server.settings | values), Tally()
    failures = {} if failures is None else failures
    async with open_api(configured, server.provider) as api:
        await pull(
            *(api, backend, configured, utc_now() - days * DAY),
            ask_model=ask_model,
            tally=tally,
            on_failure=failures.__setitem__,
            clock=utc_now,
        )
    return tally


async def records(backend):
    return {state.call_id: state.record() async for state in backend.tables.states()}


def fill(server, count):
    """Every third dial is not answered, and calls start in pairs."""
    first = utc_now() - 3 * DAY
    for n in range(count):
        server.add(f"c{n}", first + n // 2 * MINUTE, *([None] if n % 3 == 0 else []))


@every_provider
async def test_every_page_is_stored_as_history_and_a_repeat_changes_nothing(backend, provider):
    with ProviderServer(provider) as server:
        fill(server, 24)
        server.add("too-early", utc_now() - 5 * DAY - 5 * MINUTE)
        assert await pulled(server, backend) == Tally(listed=24, added=24)
        first = await records(backend)
        assert {i: (r.headline, r.backfilled) for i, r in first.items()} == {
            f"c{n}": ("wrong_number" if n % 3 else "no_answer", True) for n in range(24)
        }
        assert len({record.phone for record in first.values()}) == 24

        server.fetches.clear()
        # So long after, only the tables can say what is stored.
        assert await pulled(server, backend, raw_retention_hours=1e-9) == Tally(24, 24)
        assert (await records(backend), server.fetches) == (first, {})


@pytest.mark.parametrize("oldest_first", [False, True])
async def test_vapis_calls_that_share_a_time_are_all_found_in_either_order(backend, oldest_first):
    with ProviderServer("vapi", page=1000) as server:
        server.vapi_oldest_first, start = oldest_first, utc_now() - DAY
        for n in range(130):
            server.add(f"c{n}", start + (0 if n < 5 else 1 if n < 125 else 2) * MINUTE, None)
        assert await pulled(server, backend) == Tally(listed=130, added=130)


async def test_vapis_limit_is_named_and_what_is_left_is_pulled(backend):
    with ProviderServer("vapi") as server:
        fill(server, 3)
        with pytest.raises(Refusal, match="only 14 days"):
            await pulled(server, backend, days=30)
        assert len(await records(backend)) == 3


async def test_after_an_interruption_no_transcript_is_fetched_twice(backend):
    with ProviderServer("bland") as server:
        fill(server, 20)
        server.interfere = lambda path: len(server.fetches) >= 10 and (429, {})
        with pytest.raises(Unavailable, match="rate limit"):
            await pulled(server, backend)
        assert 10 <= len(await records(backend)) < 20
        server.interfere = lambda path: None
        await pulled(server, backend)
        assert (len(await records(backend)), set(server.fetches.values())) == (20, {1})


async def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(backend):
    with ProviderServer("retell") as server:
        fill(server, 2)
        answers, asked_at = iter([(429, {"retry-after": "0.3"}), (503, {})]), []
        server.interfere = lambda path: asked_at.append(time.monotonic()) or next(answers, None)
        assert (await pulled(server, backend)).added == 2
        assert asked_at[1] - asked_at[0] >= 0.3


@pytest.mark.parametrize("status", [302, 404, 500])
async def test_a_call_that_cannot_be_fetched_costs_no_other_and_is_tried_again(backend, status):
    with ProviderServer("elevenlabs") as server:
        fill(server, 5)
        server.interfere = lambda path: path.endswith("/c2") and (status, {"location": "c1"})
        assert await pulled(server, backend, failures=(failures := {})) == Tally(5, 0, 4, 1)
        assert failures == {"c2": f"ElevenLabs answered {status}"}
        server.interfere = lambda path: None
        assert await pulled(server, backend) == Tally(5, 4, 1, 0)


async def test_calls_under_way_wait_and_a_dial_that_never_began_is_stored(backend):
    with ProviderServer("elevenlabs") as server:
        for status in ("initiated", "in-progress", "processing"):
            server.add(status, utc_now() - 5 * MINUTE)["status"] = status
        server.add("never-began", utc_now() - DAY, None)["status"] = "initiated"
        await pulled(server, backend)
        assert list(await records(backend)) == ["never-began"]


async def test_history_fills_the_opt_outs_and_queues_only_what_may_be_one(backend):
    with ProviderServer("retell") as server:
        start = utc_now() - DAY
        server.add("opt-out", start, "Take me off your list.", "+14155550122")
        server.add("later", start + 60 * MINUTE, None, "+14155550122")
        server.add("unclear", start, UNCLEAR[1][3:])
        server.add("masked-key", start, "Hm.")["transcript_with_tool_calls"] = [
            {"role": "agent", "content": "Press 9 to be removed."},
            {"role": "user", "content": "Hm."},
            {"role": "dtmf", "digit": "[PII INFO]"},
        ]
        await pulled(server, backend, openai_api_key="unused")
    found = await records(backend)
    assert [found[i].next_action for i in ("opt-out", "later")] == ["suppress"] * 2
    assert (found["unclear"].review_status, found["unclear"].next_action) == ("none", "retry")
    assert [i for i, _ in await backend.tables.members(indexes.QUEUE)] == ["masked-key"]
    assert await backend.tables.counts([indexes.AWAITING_MODEL, indexes.SAMPLE]) == [0, 0]


async def test_the_hosted_model_is_asked_only_on_request(backend):
    with ProviderServer("retell") as server:
        server.add("unclear", utc_now() - DAY, UNCLEAR[1][3:])
        server.add("settled", utc_now() - DAY)
        await pulled(server, backend, ask_model=True)
    assert [i for i, _ in await backend.tables.members(indexes.AWAITING_MODEL)] == ["unclear"]


async def test_a_live_or_erased_call_is_left_alone_but_a_lost_analysis_is_fetched(backend):
    with ProviderServer("retell") as server:
        start = utc_now() - DAY
        live, _, half = (server.add(i, start) for i in ("live", "erased", "half"))
        ended = {"event": "call_ended", "call": half | {"call_analysis": None}}
        half["call_analysis"]["custom_analysis_data"] = {"do_not_call": True}
        await backend.submit([await decide(webhook("retell", live)), await decide(ended)])
        await backend.submit([Order(kind="erase", call_id="erased")])
        await pulled(server, backend)
    found = await records(backend)
    assert (list(server.fetches), found["erased"]) == (["half"], None)
    assert (found["half"].next_action, found["half"].backfilled) == ("suppress", False)


def test_the_command_needs_no_server_and_names_a_bad_key(tmp_path):
    with ProviderServer("retell") as server:
        fill(server, 3)
        command = ("pull", "retell", "--since", "2026-01-01")
        done = run_aftercall(*command, cwd=tmp_path, **server.settings)
        assert (done.returncode, done.stderr.strip()) == (
            0,
            "3 calls listed: 3 added, 0 already stored",
        )
        wrong = run_aftercall(*command, cwd=tmp_path, **server.settings | {"retell_api_key": "x"})
    assert wrong.returncode == 1 and "refused the key in AFTERCALL_RETELL_API_KEY" in wrong.stderr

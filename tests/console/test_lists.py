from datetime import timedelta

import pytest
from scipy.stats import binomtest

from aftercall.commands.rehearsal import rehearsal_calls
from aftercall.web.console import browsing
from aftercall.web.console.figures import Accuracy
from schemas.messages import Order
from streams.metrics import Metrics
from streams.model.local.status import load_and_report
from tests.console.client import MAILBOX, Console
from tests.support.calls import NOW, OPT_OUT, REFUSAL, UNCLEAR, WRONG_NUMBER, retell

SPRING = {"campaign_id": "spring"}


async def every_page(visitor, **query):
    pages = [await visitor.open("/calls", **query)]
    while pages[-1].older:
        pages.append(await visitor.open(pages[-1].older))
    return [page.listed for page in pages]


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("/", "aftercall rehearse"),
        ("/", "AFTERCALL_RETELL_SECRET"),
        ("/compare", "aftercall replay --rules"),
        ("/calls", "aftercall send"),
        ("/reports", "aftercall send"),
        ("/deliveries", "AFTERCALL_WEBHOOK_SECRET"),
        ("/queue", "Nothing to review"),
        ("/compare", "aftercall markers --store"),
        ("/playbook", "OPENAI_API_KEY"),
        ("/rules", "aftercall rules evaluate"),
    ],
)
async def test_an_empty_page_says_what_to_do_next(local, path, advice):
    page = await local.open(path)
    assert page.status == 200 and advice in page.text


async def test_rehearsals_are_shown_until_a_real_call_comes(console, local):
    await console.add_call("rehearsed", WRONG_NUMBER, metadata={"rehearsal": True})
    overview = await local.open("/")
    assert "Wrong person 1" in overview.text and "Accuracy by source" not in overview.text
    assert (await local.open("/calls")).listed == ["rehearsed"]
    await console.add_call("real", REFUSAL)
    assert "Wrong person 0" in (await local.open("/")).text
    assert (await local.open("/calls")).listed == ["real"]
    assert (await local.open("/calls", mode="rehearsal")).listed == ["rehearsed"]


async def test_the_overview_counts_the_last_seven_days(console, local):
    for n, lines in enumerate((WRONG_NUMBER, OPT_OUT, REFUSAL, MAILBOX)):
        await console.add_call(f"c{n}", lines, metadata=SPRING, ended=NOW.replace(hour=0))
    await console.add_call("old", WRONG_NUMBER, metadata=SPRING, ended=NOW - timedelta(days=8))
    await console.add_call("misdated", OPT_OUT, metadata=SPRING, ended=NOW + timedelta(days=300))
    page = await local.open("/")
    assert "Calls 4 6 stored in all Reached a person 3 75.0% of calls" in page.text
    assert "spring 4 75.0% 3 calls 25.0% 1 call 25.0% 1 call" in page.text
    assert any("Mon 30 0; Tue 01 4;" in svg.get("aria-label", "") for svg in page.tags["svg"])


async def test_accuracy_keeps_the_sample_apart_from_picked_calls(store, console, local):
    await Console(store, review_sample=1).add(
        *(retell(*WRONG_NUMBER, call_id=f"sample-{n}") for n in range(4))
    )
    await console.add_call("picked", WRONG_NUMBER)
    for call_id in ("sample-0", "sample-1", "sample-2"):
        await local.review(await local.open("/call", id=call_id))
    for call_id in ("sample-3", "picked"):
        await local.review(await local.open("/call", id=call_id), d2Party="GATEKEEPER")
    expected = "Phrase list 75.0% 3 of 4 30.1% to 95.4% 0.0% 0 of 1 0.0% to 79.3%"
    assert expected in (await local.open("/")).text


def test_the_interval_is_the_one_that_scipy_gives():
    for right, calls in ((0, 1), (81, 263), (40, 40)):
        assert Accuracy(right, calls - right).interval == pytest.approx(
            binomtest(right, calls).proportion_ci(method="wilson"), abs=1e-12
        )


async def test_paging_meets_each_call_once_however_many_end_together(console, local):
    tied = [f"{stem}{n}" for n in range(20) for stem in ("a", "B", "é", "a b&", "🙂", "\uffee")]
    endings = ("dial_busy", "dial_no_answer")
    await console.add(
        *(retell(call_id=c, disconnection_reason=endings[n % 7 % 2]) for n, c in enumerate(tied))
    )
    await console.add_call("oldest", REFUSAL, ended=NOW - timedelta(days=30))
    pages = await every_page(local)
    assert [len(page) for page in pages] == [50, 50, 21]
    assert [call for page in pages for call in page] == [*sorted(tied, reverse=True), "oldest"]


async def test_new_and_removed_calls_do_not_shift_the_next_page(console, local):
    await console.add(*(retell(call_id=f"c{n:02}") for n in range(52)))
    first = await local.open("/calls")
    await console.add_call("d")
    await console.backend.submit([Order(kind="expire_record", call_id=first.listed[-1])])
    assert (await local.open(first.older)).listed == ["c01", "c00"]


async def test_filters_combine(console, local):
    await console.add_call("wrong", WRONG_NUMBER, metadata=SPRING)
    await console.add_call("wrong-elsewhere", WRONG_NUMBER)
    await console.add_call("refused", REFUSAL, metadata=SPRING)
    await console.add_call("late", UNCLEAR)
    await console.add_call("busy", disconnection_reason="dial_busy")
    await console.backend.submit([Order(kind="time_out", call_id="late")])
    await local.review(await local.open("/call", id="refused"))
    for query, expected in [
        ({"headline": "wrong_number", "campaign": "spring", "party": ""}, ["wrong"]),
        ({"party": "UNRECORDED"}, ["late"]),
        ({"source": "provider"}, ["busy"]),
        ({"only": "timed_out"}, ["late"]),
        ({"only": "reviewed"}, ["refused"]),
        ({"only": "reviewed", "mode": "rehearsal"}, []),
        ({"campaign": "autumn"}, []),
    ]:
        assert await every_page(local, **query) == [expected], query


async def test_a_filter_without_an_index_stops_and_offers_to_go_on(console, local, monkeypatch):
    monkeypatch.setattr(browsing, "MAX_EXAMINED", 60)
    await console.add(*(retell(call_id=f"c{n}") for n in range(130)))
    await console.add_call("far-back", WRONG_NUMBER, ended=NOW - timedelta(days=1))
    assert "None among these 60 calls" in (await local.open("/calls", source="phrase_list")).text
    assert await every_page(local, source="phrase_list") == [[], [], ["far-back"]]


@pytest.mark.parametrize(
    "address",
    [
        "/calls?headline=x",
        "/calls?before=nan",
        "/?mode=x",
        "/compare?since=x",
        "/deliveries?resent=x",
        "/reports?by=x",
    ],
)
async def test_a_bad_address_names_its_fault(local, address):
    page = await local.open(address)
    assert page.status == 400 and address.partition("?")[2].partition("=")[0] in page.text


async def test_more_calls_do_not_make_the_first_pages_ask_for_more(
    store, console, local, monkeypatch
):
    asked, run_all = [], store.run_all

    def noting(commands):
        commands = list(commands)
        asked.extend((command[0], len(command)) for command in commands)
        return run_all(commands)

    monkeypatch.setattr(store, "run_all", noting)
    costs = []
    for seed, count in enumerate((60, 240)):
        await console.add(*rehearsal_calls(count, seed=seed, now=NOW, rehearsal=False))
        asked.clear()
        assert [(await local.open(path)).status for path in ("/", "/calls")] == [200, 200]
        costs.append(list(asked))
    assert costs[0] == costs[1]
    assert {name for name, _ in asked} == {
        "ZCOUNT",
        "ZREVRANGEBYSCORE",
        "GET",
        "MGET",
        "EVAL",
        "HMGET",
    }


async def test_every_page_says_when_the_local_model_is_missing(store, local):
    class Unfetchable:
        try_every_s = 30

        def __init__(self, cause):
            self.keep_loading = lambda on_missing: on_missing(cause)

    for cause in ("the hub did not answer", None):
        await load_and_report(Unfetchable(cause), store, Metrics())
        for path in ("/", "/queue"):
            text = (await local.open(path)).text
            assert ("local model is missing" in text and "did not answer" in text) == bool(cause)

from datetime import timedelta

from schemas.messages import Order
from streams.state.scrape import scrape
from tests.support.calls import NOW, OPT_OUT, UNCLEAR, decide, retell
from tests.support.changes import review


async def backlog(backend, metrics):
    await scrape(metrics, backend.tables, NOW + timedelta(days=30))
    return [
        metrics.registry.get_sample_value("aftercall_review_backlog_calls", {"queue": queue})
        for queue in ("opt_out_without_number", "other_doubt")
    ]


async def test_it_is_counted_and_never_times_out_until_a_reviewer_confirms(backend, metrics):
    await backend.submit([await decide(retell(*OPT_OUT, to_number="anonymous"))])
    await backend.submit([await decide(retell(*UNCLEAR, call_id="other"))])
    await backend.submit([Order(kind="time_out", call_id="call_1")])
    assert await backlog(backend, metrics) == [1, 1]

    await backend.submit([review()])
    record = (await backend.tables.state("call_1")).record()
    assert (record.next_action, record.review_status) == ("suppress", "confirmed")
    assert await backlog(backend, metrics) == [0, 1]


async def test_a_later_event_with_the_number_settles_it(backend, metrics):
    await backend.submit([await decide(retell(*OPT_OUT, event="call_ended", to_number=None))])
    await backend.submit([await decide(retell(*OPT_OUT, to_number="+14155550122"))])
    assert await backlog(backend, metrics) == [0, 0]

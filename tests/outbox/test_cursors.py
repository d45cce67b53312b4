import json
from datetime import timedelta

import pytest

from streams.clock import utc_now
from streams.embedded.outbox import microseconds
from streams.outbox import BadCursor


def calls_in(page):
    return [json.loads(event)["subject"] for event in page.events]


async def test_pages_give_each_event_once_and_can_be_read_again(outbox):
    events, call_ids = outbox.backend.events, [f"call_{n}" for n in range(23)]
    await outbox.announce(*call_ids)
    read, cursor = [], ""
    while (page := await events(cursor, "real", 5)).events:
        assert await events(cursor, "real", 5) == page
        read, cursor = read + calls_in(page), page.next
        assert (page.remaining, page.cursor_expired) == (23 - len(read), False)
        assert len(page.events) == 5 or not page.remaining
    assert (sorted(read), page.next) == (sorted(call_ids), cursor)
    assert (await events("", "rehearsal", 5)).events == []

    now = await events("now", "real", 5)
    await outbox.announce("later")
    assert (now.events, calls_in(await events(now.next, "real", 5))) == ([], ["later"])

    for cursor in ("-1", "1.5", "k", "k1..2", "9" * 19, "٣", "1\n"):
        with pytest.raises(BadCursor):
            await events(cursor, "real", 5)


async def test_a_cursor_says_once_that_retention_took_events_that_it_had_not_read(outbox):
    events = outbox.backend.events
    await outbox.announce("read")
    behind = (await events("", "real", 9)).next
    await outbox.announce("missed")
    level = (await events(behind, "real", 9)).next
    await outbox.expire_all()

    page = await events(behind, "real", 9)
    assert (page.events, page.cursor_expired) == ([], True)
    await outbox.announce("new")
    for cursor, expired in ((behind, True), (page.next, False), (level, False), ("", False)):
        page = await events(cursor, "real", 9)
        assert (calls_in(page), page.cursor_expired) == (["new"], expired)


async def test_a_cursor_from_before_trims_were_recorded_expires_by_its_age(embedded):
    def days_ago(days):
        return str(microseconds(utc_now() - timedelta(days=days)))

    await embedded.backend.outbox.trim(utc_now() - timedelta(days=7), "real")
    pages = [await embedded.backend.events(days_ago(days), "real", 9) for days in (6, 8)]
    assert [page.cursor_expired for page in pages] == [False, True]


async def test_a_poller_takes_its_embedded_cursor_to_kafka(kafka_outbox):
    events = kafka_outbox.backend.events
    await kafka_outbox.announce("first")
    for cursor, expired in (
        (microseconds(utc_now()), False),
        (microseconds(utc_now() - timedelta(days=8)), True),
        ("k50.50.50.50", True),  # The topic was deleted and made again.
    ):
        page = await events(str(cursor), "real", 9)
        assert (calls_in(page), page.cursor_expired) == (["first"], expired)

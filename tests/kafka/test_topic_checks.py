from pathlib import Path

import pytest

from schemas.base import BadRecord
from schemas.providers import read_body, read_call
from schemas.providers.options import DEFAULT_OPTIONS
from streams.kafka import raw_calls, topics
from streams.kafka.size_limit import SizeLimit
from streams.kafka.topic_checks import TopicFacts, size_limit, topic_problems
from tests.support.calls import long_call, settings

ROOT = Path(__file__).parents[2]
OURS = {"max.message.bytes": "8000000", "min.insync.replicas": "2", "compression.type": "producer"}


def cluster(topic=None, config=()):
    """Topics as aftercall makes them, with one changed."""
    return {
        name: TopicFacts(
            layout.partitions,
            3,
            OURS
            | {key: str(value) for key, value in layout.config.items()}
            | dict(config if name == topic else ()),
        )
        for name, layout in topics.layouts(settings()).items()
    }


def test_our_own_topics_have_no_problem():
    assert topic_problems(cluster(), settings()) == []


@pytest.mark.parametrize(
    ("topic", "config", "fatal", "advice"),
    [
        (topics.STATE, {"cleanup.policy": "delete"}, True, "cleanup.policy=compact"),
        (topics.RULES, {"cleanup.policy": "compact,delete"}, True, "cleanup.policy=compact"),
        (
            topics.STATE,
            {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"},
            True,
            "erased call",
        ),
        (topics.RESOLVED, {"cleanup.policy": "compact"}, True, "cleanup.policy=delete"),
        (topics.ENDED, {"max.message.bytes": "5000"}, True, "max.message.bytes"),
        (topics.OUTBOX, {"cleanup.policy": "compact"}, False, "cleanup.policy=delete"),
        (topics.ENDED, {"retention.ms": "-1"}, False, "unredacted"),
        (topics.REDACTED, {"retention.ms": "3600000"}, False, "after 1 h"),
        (topics.ENDED, {"retention.bytes": "1000000"}, False, "retention.bytes=-1"),
        (topics.STATE, {"min.insync.replicas": "1"}, False, "min.insync.replicas=2"),
        (topics.STATE, {"unclean.leader.election.enable": "true"}, False, "failover"),
    ],
)
def test_a_setting_that_could_lose_data_is_named(topic, config, fatal, advice):
    [problem] = topic_problems(cluster(topic, config), settings())
    assert problem.text.startswith(f"{topic}: ") and advice in problem.text
    assert problem.fatal == fatal


def test_hidden_settings_are_one_warning_and_the_smallest_limit_until_it_is_stated():
    hidden = {name: TopicFacts(12, 3, None) for name in cluster()}
    [problem] = topic_problems(hidden, settings())
    assert not problem.fatal
    assert size_limit(hidden, settings()).max_bytes == 1_000_000
    assert size_limit(hidden, settings(kafka_max_message_bytes=2_000_000)).max_bytes == 2_000_000


def test_compression_does_not_count_where_a_topic_undoes_it():
    assert size_limit(cluster(), settings()) == SizeLimit(8_000_000, "snappy")
    undone = cluster(topics.STATE, {"compression.type": "uncompressed"})
    assert size_limit(undone, settings()) == SizeLimit(8_000_000, "none")


def test_a_call_comes_back_whole_from_its_own_form_which_no_webhook_can_use():
    bodies = [path.read_bytes() for path in (ROOT / "examples/calls").rglob("*.json")]
    calls = [*filter(None, map(read_body, bodies)), read_call(long_call("long"))]
    assert len(calls) > 10
    for call in calls:
        assert raw_calls.decode(raw_calls.encode(call), call.provider, DEFAULT_OPTIONS) == call
        for provider in (None, call.provider):
            with pytest.raises(BadRecord):
                read_body(raw_calls.encode(call), provider)

"""What is wrong with topics as a broker describes them, and how large a message they take."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from streams.kafka import topics
from streams.kafka.size_limit import LEAST_BYTES, SizeLimit
from streams.problems import Problem
from streams.settings import PipelineSettings

_RAW = (topics.ENDED, topics.DEAD_LETTER)
_OUTBOXES = (topics.OUTBOX, topics.REHEARSAL_OUTBOX)
_UNLIMITED = "-1"
# Below this, even the state of an ordinary call may not fit.
_SMALLEST_USABLE_BYTES = 100_000


@dataclass(frozen=True, slots=True)
class TopicFacts:
    partitions: int
    replicas: int
    # None where the broker does not show it to us.
    config: Mapping[str, str] | None


def size_limit(facts: Mapping[str, TopicFacts], settings: PipelineSettings) -> SizeLimit:
    """One limit for all the topics, so that what one stage takes, the next can pass on."""
    configs = [topic.config or {} for topic in facts.values()] or [{}]
    stated = settings.kafka_max_message_bytes
    sizes = [int(config.get("max.message.bytes", stated or LEAST_BYTES)) for config in configs]
    ours = settings.kafka_compression
    # A topic with a compression of its own measures the message again, in that one.
    kept = all(config.get("compression.type", ours) in ("producer", ours) for config in configs)
    return SizeLimit(min(*sizes, stated or sizes[0]), ours if kept else "none")


def topic_problems(facts: Mapping[str, TopicFacts], settings: PipelineSettings) -> list[Problem]:
    """Each problem once, with all the topics that have it."""
    affected: dict[Problem, list[str]] = defaultdict(list)
    for name, layout in topics.layouts(settings).items():
        if name in facts:
            for problem in _problems_of(name, facts[name], layout):
                affected[problem].append(settings.prefix + name)
    state, resolved = facts.get(topics.STATE), facts.get(topics.RESOLVED)
    if state and resolved and state.partitions != resolved.partitions:
        unequal = Problem("these need as many partitions as each other", fatal=True)
        affected[unequal] = [settings.prefix + name for name in (topics.STATE, topics.RESOLVED)]
    return [Problem(f"{', '.join(names)}: {p.text}", p.fatal) for p, names in affected.items()]


def _problems_of(name: str, topic: TopicFacts, layout: topics.Layout) -> Iterator[Problem]:
    config = topic.config
    if config is None:
        yield Problem(
            "the settings cannot be read, so they are unchecked; grant DescribeConfigs, or check "
            "them by hand and set AFTERCALL_KAFKA_MAX_MESSAGE_BYTES"
        )
        return
    if layout.compacted:
        yield from _state_problems(config)
    else:
        yield from _log_problems(name, config, int(str(layout.config["retention.ms"])))
    if int(config.get("max.message.bytes", LEAST_BYTES)) < _SMALLEST_USABLE_BYTES:
        yield Problem(f"calls would not fit; raise max.message.bytes to {LEAST_BYTES}", fatal=True)
    if topic.replicas > 2 and config.get("min.insync.replicas") == "1":
        yield Problem("a write can be confirmed by one broker alone; set min.insync.replicas=2")
    if topic.replicas > 1 and config.get("unclean.leader.election.enable") == "true":
        yield Problem(
            "a failover can drop confirmed writes; set unclean.leader.election.enable=false"
        )


def _state_problems(config: Mapping[str, str]) -> Iterator[Problem]:
    policy = config.get("cleanup.policy", "compact")
    expires = any(config.get(key) != _UNLIMITED for key in ("retention.ms", "retention.bytes"))
    if "delete" in policy and expires:
        yield Problem(
            f"with cleanup.policy={policy} Kafka would delete stored state, opt-outs included; "
            "set cleanup.policy=compact",
            fatal=True,
        )
    elif "compact" not in policy:
        yield Problem("an erased call would stay for ever; set cleanup.policy=compact", fatal=True)


def _log_problems(name: str, config: Mapping[str, str], wanted_ms: int) -> Iterator[Problem]:
    if "compact" in config.get("cleanup.policy", ""):
        # A consumer of the outbox may well want only each call's last revision.
        yield Problem(
            "compaction drops all but a call's last message, read or not; "
            "set cleanup.policy=delete",
            fatal=name not in _OUTBOXES,
        )
    kept_ms = int(config.get("retention.ms", wanted_ms))
    if name in _RAW and not 0 <= kept_ms <= wanted_ms:
        yield Problem(
            "unredacted text is kept for longer than AFTERCALL_RAW_RETENTION_HOURS; "
            f"set retention.ms={wanted_ms}"
        )
    elif 0 <= kept_ms < wanted_ms:
        yield Problem(
            f"a message that is unread after {kept_ms / 3_600_000:g} h is lost; "
            f"set retention.ms={wanted_ms}"
        )
    if config.get("retention.bytes", _UNLIMITED) != _UNLIMITED:
        yield Problem("a long backlog would lose its oldest calls; set retention.bytes=-1")

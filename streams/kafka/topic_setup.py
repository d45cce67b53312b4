"""Creating the topics with the settings that the service allows, and reading what they have."""

import asyncio
from contextlib import suppress

import structlog
from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from streams.errors import Refusal, Unavailable
from streams.kafka.connection import broker_faults
from streams.kafka.size_limit import MOST_BYTES
from streams.kafka.topic_checks import TopicFacts
from streams.kafka.topics import STATE, Layout, layouts
from streams.settings import PipelineSettings

log = structlog.get_logger()

# Without these a topic would lose states, or keep unredacted text for longer than was asked.
_REQUIRED = ("cleanup.policy", "retention.ms")
_SIZE = "max.message.bytes"
# The managed services' limits, largest first.
_SMALLER_SIZES = [mebibytes * 1024 * 1024 for mebibytes in (20, 8, 2, 1)]
_SETTING_REFUSED = (errors.PolicyViolationError.errno, errors.InvalidConfigurationError.errno)
_CREATED = (0, errors.TopicAlreadyExistsError.errno)
_DESCRIBE_TRIES = 50


async def create_missing(
    admin: AIOKafkaAdminClient,
    settings: PipelineSettings,
    *,
    first_use: bool = True,
    dry_run: bool = False,
) -> None:
    """Without `first_use`, only the topics that a later release has added are made. A `dry_run`
    is refused in the same way, and makes nothing."""
    with broker_faults():
        existing = set(await admin.list_topics())
        if not (first_use or settings.prefix + STATE in existing):
            raise Refusal(
                f"no store is there: the broker has no topic {settings.prefix + STATE}. "
                "Check AFTERCALL_KAFKA_BROKERS and AFTERCALL_PREFIX"
            )
        missing = {
            settings.prefix + name: layout
            for name, layout in layouts(settings).items()
            if settings.prefix + name not in existing
        }
        if missing and (brokers := await _brokers(admin)):
            replicas = settings.replication_factor or min(3, brokers)
            size = settings.kafka_max_message_bytes or MOST_BYTES
            shared = {_SIZE: size, "min.insync.replicas": max(1, replicas - 1)}
            wanted = {n: Layout(one.partitions, shared | one.config) for n, one in missing.items()}
            await _create(admin, wanted, replicas, dry_run)


async def describe(admin: AIOKafkaAdminClient, settings: PipelineSettings) -> dict[str, TopicFacts]:
    """Those of our topics that exist, by their names without the prefix."""
    with broker_faults():
        # Asking for a missing topic by name could make the broker create it with its defaults.
        ours = {settings.prefix + name for name in layouts(settings)}
        found = {t["topic"]: t["partitions"] for t in await admin.describe_topics()}
        configs = await _configs(admin, sorted(ours & found.keys()))
    return {
        name.removeprefix(settings.prefix): TopicFacts(
            partitions=len(found[name]),
            replicas=min((len(partition["replicas"]) for partition in found[name]), default=0),
            config=configs.get(name),
        )
        for name in ours & found.keys()
    }


async def describe_when_known(
    admin: AIOKafkaAdminClient, settings: PipelineSettings
) -> dict[str, TopicFacts]:
    """`describe`, waiting for every topic: a new one takes a moment to reach all the brokers."""
    with broker_faults():
        if not await _brokers(admin):
            return {}
    for _ in range(_DESCRIBE_TRIES):
        with suppress(Unavailable):
            facts = await describe(admin, settings)
            if facts.keys() == layouts(settings).keys():
                return facts
        await asyncio.sleep(0.1)
    raise Unavailable("Kafka: the topics are not ready")


async def _brokers(admin: AIOKafkaAdminClient) -> int:
    """0 for a cluster with no admin API, which makes each topic when it is first used."""
    cluster = await admin.describe_cluster()
    brokers = [broker["node_id"] for broker in cluster["brokers"]]
    return len(brokers) if cluster["controller_id"] in brokers else 0


async def _configs(admin: AIOKafkaAdminClient, names: list[str]) -> dict[str, dict[str, str]]:
    """A topic whose settings the broker will not show is left out."""
    asked = [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
    try:
        replies = await admin.describe_configs(asked)
    except errors.IncompatibleBrokerVersion:
        return {}
    configs = {}
    for code, _, _, name, entries in (one for reply in replies for one in reply.resources):
        if errors.for_code(code).retriable:
            raise errors.for_code(code)
        if not code:
            configs[name] = {key: value for key, value, *_ in entries if value is not None}
    return configs


async def _create(
    admin: AIOKafkaAdminClient, wanted: dict[str, Layout], replicas: int, dry_run: bool
) -> None:
    refused = await _request(admin, wanted, replicas, dry_run)
    retried = {
        name: await _allowed(admin, name, wanted[name], replicas)
        for name, (code, _) in refused.items()
        if code in _SETTING_REFUSED
    }
    if retried:
        refused = {name: why for name, why in refused.items() if name not in retried}
        refused |= await _request(admin, retried, replicas, dry_run)
    for name, (code, message) in refused.items():
        raise Refusal(
            f"cannot create the topic {name}: {errors.for_code(code).__name__}: {message}. "
            "Change the setting that it names, or make the topics as docs/managed-services.md says"
        )
    changed = {
        key
        for name, layout in retried.items()
        for key, value in wanted[name].config.items()
        if layout.config.get(key) != value
    }
    if changed and not dry_run:
        log.warning("the broker refused some topic settings; going on", settings=sorted(changed))


async def _allowed(admin: AIOKafkaAdminClient, name: str, wanted: Layout, replicas: int) -> Layout:
    """As much of `wanted` as the service takes. Services word their refusals differently, so each
    setting is tried in a request that creates nothing."""
    config = {key: value for key, value in wanted.config.items() if key in _REQUIRED}
    for key, value in wanted.config.items():
        if key in _REQUIRED:
            continue
        smaller = [size for size in _SMALLER_SIZES if key == _SIZE and size < int(str(value))]
        for candidate in (value, *smaller):
            trial = Layout(wanted.partitions, config | {key: candidate})
            if not await _request(admin, {name: trial}, replicas, dry_run=True):
                config = trial.config
                break
    return Layout(wanted.partitions, config)


async def _request(
    admin: AIOKafkaAdminClient, wanted: dict[str, Layout], replicas: int, dry_run: bool
) -> dict[str, tuple[int, str]]:
    """The error code and message of each topic that the broker refused."""
    topics = [
        NewTopic(
            name,
            layout.partitions,
            replicas,
            topic_configs={key: str(value) for key, value in layout.config.items()},
        )
        for name, layout in wanted.items()
    ]
    reply = await admin.create_topics(topics, validate_only=dry_run)
    return {
        name: (code, "".join(filter(None, message)))
        for name, code, *message in reply.topic_errors
        if code not in _CREATED
    }

"""The checks that `serve` makes of Kafka and Redis, and one of the embedded data folder."""

import os

from aftercall.settings import Settings
from streams.embedded import disk
from streams.embedded.append_log import LOG_FOLDER
from streams.embedded.valkey import open_store
from streams.kafka import topic_setup, topics
from streams.kafka.connection import open_admin
from streams.kafka.topic_checks import size_limit, topic_problems
from streams.problems import Problem
from streams.state.server_checks import redis_problems
from streams.state.store import Store
from streams.state.tables import CALLS


async def kafka(settings: Settings) -> tuple[str, list[Problem]]:
    async with open_admin(settings) as admin:
        await topic_setup.create_missing(admin, settings, dry_run=True)
        facts = await topic_setup.describe(admin, settings)
    problems = topic_problems(facts, settings)
    if any(topic.replicas == 1 for topic in facts.values()):
        problems.append(Problem("one broker's disk is the only copy; production needs three"))
    if missing := len(topics.layouts(settings)) - len(facts):
        return f"the first start will make {missing} of the topics", problems
    limit = size_limit(facts, settings)
    return f"messages of up to {limit.max_bytes:,} bytes, compression {limit.compression}", problems


async def redis(settings: Settings) -> tuple[str, list[Problem]]:
    assert settings.redis_url
    store = Store(settings.redis_url.get_secret_value(), settings.prefix)
    try:
        problems = await redis_problems(store)
        if any(problem.fatal for problem in problems):
            return "", problems
        # By a script, since a user can be allowed commands and not scripts.
        calls = await store.script("return redis.call('HLEN', KEYS[1])", [CALLS])
    finally:
        await store.close()
    return f"calls stored: {calls:,}", problems


async def data_folder(settings: Settings) -> tuple[str, list[Problem]]:
    folder = settings.data_dir.absolute()
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))  # noqa: PTH110
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return "", [Problem(f"cannot write in {nearest}; change AFTERCALL_DATA_DIR", fatal=True)]
    full = disk.shortage(nearest)
    problems = [Problem(f"{full}; make room", fatal=True)] if full else []
    if not (folder / LOG_FOLDER).is_dir():
        return f"the first start will make {folder}", problems
    async with open_store(folder, settings.prefix, create=False) as store:
        calls = await store.run("HLEN", store.key(CALLS))
    return f"{folder}, {disk.free_space(folder)} free, calls stored: {calls:,}", problems

import os
import uuid

import pytest

from streams.state.store import Store
from tests.support.kafka import ApacheKafka, NoKafka
from tests.support.servers import RedisServer


@pytest.fixture(autouse=True, scope="session")
def _none_of_the_users_settings():
    """A developer's own key must never be spent, nor their store written to, by a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AFTERCALL_", "OPENAI_"))]:
            patch.delenv(name)
        # It takes seconds to load. The tests in tests/local_model turn it on.
        patch.setenv("AFTERCALL_LOCAL_MODEL", "off")
        yield


_ONLY_DECLARED_KEYS = """
local server, declared = redis, {}
for _, key in ipairs(KEYS) do declared[key] = true end
local function call(command, key, ...)
  if key == nil then return server.call(command) end
  assert(declared[key], 'a key is not declared')
  return server.call(command, key, ...)
end
local redis = setmetatable({call = call}, {__index = server})
"""


@pytest.fixture(autouse=True, scope="session")
def _scripts_declare_their_keys():
    """Proxies and some managed services fail a script that touches a key outside KEYS. Redis itself
    does not, so in this process every script is run behind that check."""
    run_all = Store.run_all

    def checked(store, commands):
        return run_all(
            store,
            [
                ("EVAL", _ONLY_DECLARED_KEYS + c[1], *c[2:]) if c[0] == "EVAL" else c
                for c in commands
            ],
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "run_all", checked)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """With TESTS_MUST_RUN set, as in CI, a test that would skip for want of a tool fails."""
    report = yield
    if report.skipped and os.environ.get("TESTS_MUST_RUN"):
        report.outcome, report.longrepr = "failed", f"must not skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    try:
        broker = ApacheKafka(tmp_path_factory.mktemp("kafka"))
    except NoKafka as reason:
        pytest.skip(str(reason))
    with broker:
        yield broker


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def on_kafka(kafka, redis_server):
    """Settings for topics, groups and keys of this test's own."""
    return {
        "kafka_brokers": kafka.address,
        "redis_url": redis_server.url,
        "prefix": f"t{uuid.uuid4().hex[:8]}.",
        "partitions": 4,
        "kafka_session_timeout_s": 6,
    }

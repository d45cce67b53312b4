import json
import re
import shutil
import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from aftercall.web.serving import check_start
from streams.kafka import topics
from streams.pipeline import ROLES
from tests.shipping.programs import (
    CHECKOUT,
    ROOT,
    Container,
    option,
    run,
    setting_names,
    settings_from,
)
from tests.shipping.prometheus import CONFIG, DASHBOARD, MONITORING, QUERIES, Prometheus
from tests.shipping.published import check_event
from tests.support.calls import UNCLEAR, retell
from tests.support.openai_server import OpenAIServer
from tests.support.receiver import Receiver
from tests.support.servers import SECRET, RedisServer, wait_for

EXAMPLE = (ROOT / ".env.example").read_text()


def compose(folder, dot_env=None):
    """The services as compose resolves them, in a folder with no .env but the one given."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    if dot_env:
        (folder / ".env").write_text(dot_env)
    resolved = run("docker-compose", "--profile", "*", "config", "--format", "json", cwd=folder)
    return json.loads(resolved)["services"]


def make_credentials(services, volume):
    volume.mkdir(exist_ok=True)
    _python, *arguments = services["credentials"]["entrypoint"] + services["credentials"]["command"]
    run(sys.executable, *arguments, cwd=volume)
    return volume / ".env"


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return compose(tmp_path_factory.mktemp("compose"))


def test_images_are_pinned_ports_are_on_loopback_and_servers_are_checked(services):
    for name, service in services.items():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+", service["image"]), name
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ())), name
        assert service["restart"] == "no" or service["healthcheck"]["test"], name
        assert any(volume["type"] == "volume" for volume in service["volumes"]), name
    assert [name for name, service in services.items() if "profiles" in service] == ["rehearsal"]


def test_the_services_find_each_other_and_their_files(services):
    ours, kafka = services["aftercall"], services["kafka"]["environment"]
    brokers = ours["environment"]["AFTERCALL_KAFKA_BROKERS"]
    assert f"://{brokers}," in kafka["KAFKA_ADVERTISED_LISTENERS"]
    assert kafka["KAFKA_LOG_DIRS"] == services["kafka"]["volumes"][0]["target"]
    [targets] = CONFIG["scrape_configs"][0]["static_configs"]
    assert targets["targets"] == [f"aftercall:{option(ours['command'], '--port')}"]

    mounted = {
        volume["target"]: ROOT / re.search("monitoring/.*", volume["source"])[0]
        for service in services.values()
        for volume in service["volumes"]
        if volume["type"] == "bind"
    }
    assert all(file.is_file() for file in mounted.values())
    home = services["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert mounted[home] == MONITORING / "dashboard.json"
    [provider] = yaml.safe_load((MONITORING / "grafana/dashboards.yml").read_text())["providers"]
    assert Path(provider["options"]["path"]) == Path(home).parent


def test_with_no_editing_it_starts_with_credentials_that_nobody_else_has(services, tmp_path):
    file = make_credentials(services, tmp_path / "ours")
    made = file.read_text()
    assert make_credentials(services, tmp_path / "ours").read_text() == made
    another = make_credentials(services, tmp_path / "theirs").read_text()
    assert not set(made.split()) & set(another.split())
    assert file.stat().st_mode & 0o077 == 0

    ours = services["aftercall"]
    read = settings_from(ours["environment"], file)
    assert read.api_token and read.reviewers and read.session_secret
    check_start(read, ROLES, option(ours["command"], "--host"))


def test_a_dot_env_outranks_the_made_credentials_but_not_the_addresses(tmp_path):
    mine = "AFTERCALL_API_TOKEN=mine\nAFTERCALL_KAFKA_BROKERS=127.0.0.1:9092\n"
    services = compose(tmp_path, f"{EXAMPLE}{mine}AFTERCALL_ALLOW_UNSIGNED_WEBHOOKS=true\n")
    file = make_credentials(services, tmp_path / "volume")
    read = settings_from(services["aftercall"]["environment"], file)
    assert read.api_token.get_secret_value() == "mine" and read.reviewers
    assert read.kafka_brokers == ("kafka:19092",)
    check_start(read, ROLES, "0.0.0.0")


def test_the_example_settings_exist_and_change_nothing_until_edited():
    assert set(re.findall(r"^(?:# )?([A-Z_]+)=", EXAMPLE, re.MULTILINE)) <= setting_names()
    assert settings_from({}, ROOT / ".env.example") == settings_from({})


def test_the_stack_runs_and_every_panel_of_the_dashboard_has_data(on_kafka, kafka, tmp_path):
    with ExitStack() as stack:
        model = stack.enter_context(OpenAIServer())
        crm = stack.enter_context(Receiver())
        services = compose(
            tmp_path,
            f"AFTERCALL_RETELL_SECRET={SECRET}\nAFTERCALL_PREFIX={on_kafka['prefix']}\n"
            f"AFTERCALL_WEBHOOK_URL={crm.url}\nAFTERCALL_WEBHOOK_SECRET={crm.secret}\n"
            f"OPENAI_API_KEY=a-key\nOPENAI_BASE_URL={model.base_url}\n",
        )
        _server, *options = services["valkey"]["command"]
        valkey = stack.enter_context(RedisServer(tmp_path / "valkey", *options))
        addresses = {"AFTERCALL_KAFKA_BROKERS": kafka.address, "AFTERCALL_REDIS_URL": valkey.url}

        volume, ours = tmp_path / "volume", services["aftercall"]
        token = settings_from({}, make_credentials(services, volume)).api_token.get_secret_value()
        server = Container(volume, ours["command"], ours["environment"] | addresses, token)
        prometheus = Prometheus(tmp_path / "prometheus", f"127.0.0.1:{server.port}")
        stack.enter_context(prometheus)
        stack.enter_context(server)
        _cmd, _python, flag, check = ours["healthcheck"]["test"]
        run(sys.executable, flag, check.replace(":8000/", f":{server.port}/"))
        prometheus.wait_for_a_scrape()

        def modes_offered():
            [variable] = [v for v in DASHBOARD["templating"]["list"] if v["name"] == "mode"]
            found = prometheus.query(variable["query"].removeprefix("query_result"))
            return sorted(series["metric"]["mode"] for series in found)

        def rehearse():
            """The profile's command, cut short."""
            command = [*services["rehearsal"]["command"], "--count", "100", "--rate", "50"]
            run(*CHECKOUT, *command, cwd=volume, env=server.environment)

        assert modes_offered() == ["real"]
        assert services["rehearsal"]["environment"] == ours["environment"]
        rehearse()
        wait_for(lambda: modes_offered() == ["rehearsal"], every_s=0.3)

        # A rate needs two scrapes with a call between them.
        for number in (1, 2):
            denial = ("U: Are you a robot?", "A: No, I'm a real person.")
            lines = ("A: Is that 415 555 0142?", *denial, *UNCLEAR)
            body = retell(*lines, call_id=f"call_{number}", ended=datetime.now(UTC))
            server.post(body).raise_for_status()
            assert server.record(f"call_{number}")["extraction"]["status"] == "ok"
            seen = f'sum(aftercall_calls_total{{mode="real"}}) == {number}'
            wait_for(lambda seen=seen: prometheus.query(seen), every_s=0.3)
        wait_for(lambda: prometheus.query("sum(aftercall_calls_total) == 102"), every_s=0.3)

        assert modes_offered() == ["real", "rehearsal"]
        for mode in ("real", "rehearsal"):
            assert [query for query in QUERIES if not prometheus.query(query, mode)] == []
        # Lag that stayed above zero on an idle pipeline would read as a stall.
        wait_for(lambda: prometheus.query("max(aftercall_consumer_lag_messages) == 0"), every_s=0.3)
        groups = prometheus.http.get("/api/v1/rules").json()["data"]["groups"]
        assert {rule["health"] for group in groups for rule in group["rules"]} == {"ok"}
        assert prometheus.query('ALERTS{alertstate="firing"}') == []

    rehearsed = kafka.read(on_kafka["prefix"] + topics.REHEARSAL_OUTBOX)
    assert len({check_event(message.value())["subject"] for message in rehearsed}) == 100

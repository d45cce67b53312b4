import importlib
import json
import pkgutil
import signal
import tomllib
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
import yaml

from aftercall.settings import Settings
from aftercall.web.serving import check_start
from streams.kafka import topics
from streams.kafka.faust_runtime.app import StageApp
from streams.kafka.handlers import Handlers
from streams.metrics import STAGES, Metrics
from streams.pipeline import ROLES
from streams.topology import add_agents
from tests.shipping.programs import (
    ROOT,
    Container,
    attempt,
    option,
    run,
    setting_names,
    settings_from,
)
from tests.shipping.published import check_event
from tests.support.calls import UNCLEAR, retell
from tests.support.openai_server import OpenAIServer, answer
from tests.support.servers import SECRET, wait_for

CHART = ROOT / "helm"

EVERYTHING = {
    "image": {"repository": "registry.example/aftercall", "tag": "1.0", "pullSecrets": ["pull"]},
    "kafka": {
        "brokers": ["a.example:9093", "b.example:9093"],
        "securityProtocol": "SASL_SSL",
        "saslMechanism": "SCRAM-SHA-512",
        "caSecret": "kafka-ca",
        "clientCertSecret": "kafka-client",
    },
    "prefix": "staging.",
    "settings": {
        "AFTERCALL_MODEL_CONCURRENCY": 2_000_000,
        "AFTERCALL_MODEL_TIMEOUT_S": 90.5,
        "AFTERCALL_TRUST_PROVIDER_SUCCESS": False,
        "AFTERCALL_ANALYSIS_WAIT_S": 0,
    },
    "dictionary": '[cues.wrong_number]\nsay = ["you want the other branch"]\n',
    "fields": "# Fields\n",
    "callingExceptions": "# Exceptions\n",
    "roles": {"extraction": {"resources": {"limits": {"memory": "2Gi"}}}},
    "serviceAccountName": "aftercall",
    "podAnnotations": {"team": "voice"},
    "podLabels": {"team": "voice"},
    "nodeSelector": {"pool": "calls"},
    "tolerations": [{"key": "calls", "operator": "Exists"}],
    "ingress": {
        "enabled": True,
        "host": "calls.example",
        "className": "public",
        "tlsSecret": "tls",
        "annotations": {"team": "voice"},
        "expose": {"api": True, "console": True},
    },
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
    "prometheusRule": {"enabled": True, "runbookUrl": "https://wiki.example/runbook"},
    "dashboard": {"enabled": True},
    "keda": {"enabled": True, "prometheusUrl": "http://prometheus.example:9090"},
}

SECRETS = {
    "AFTERCALL_REDIS_URL": "redis://127.0.0.1:6379/0",
    "AFTERCALL_SESSION_SECRET": "a-session-secret",
    "AFTERCALL_API_TOKEN": "a-token",
    "AFTERCALL_RETELL_SECRET": SECRET,
    "AFTERCALL_KAFKA_USERNAME": "aftercall",
    "AFTERCALL_KAFKA_PASSWORD": "a-password",
    "OPENAI_API_KEY": "a-key",
}

SECRET_NAMES = [
    field.validation_alias or f"AFTERCALL_{name.upper()}"
    for name, field in Settings.model_fields.items()
    if "SecretStr" in str(field.annotation) or name == "webhook_endpoints"
]


class Release:
    def __init__(self, values=None, name="aftercall"):
        self.text = run("helm", "template", name, CHART, "-f", "-", input=json.dumps(values or {}))
        self.objects = [item for item in yaml.safe_load_all(self.text) if item]

    def all(self, kind):
        return {item["metadata"]["name"]: item for item in self.objects if item["kind"] == kind}

    def pod(self, role):
        return self.all("Deployment")[f"aftercall-{role}"]["spec"]["template"]

    def container(self, role):
        [container] = self.pod(role)["spec"]["containers"]
        return container

    def variables(self, role, secrets=SECRETS):
        """The environment that the kubelet would give this role."""
        container, found = self.container(role), {}
        for source in container["envFrom"]:
            found |= self.all("ConfigMap")[source["configMapRef"]["name"]]["data"]
        for variable in container["env"]:
            wanted = variable["valueFrom"]["secretKeyRef"]
            if wanted["key"] in secrets or not wanted["optional"]:
                found[variable["name"]] = secrets[wanted["key"]]
        return found

    def selected(self, labels):
        return [r for r in ROLES if labels.items() <= self.pod(r)["metadata"]["labels"].items()]

    def routes(self, path):
        [rule] = self.all("Ingress")["aftercall"]["spec"]["rules"]
        return any(
            path == entry["path"]
            or (entry["pathType"] == "Prefix" and path.startswith(entry["path"].rstrip("/") + "/"))
            for entry in rule["http"]["paths"]
        )


@pytest.fixture(scope="module")
def plain():
    return Release()


@pytest.fixture(scope="module")
def full():
    return Release(EVERYTHING)


def test_the_chart_lints_and_has_the_packages_version():
    run("helm", "lint", "--strict", CHART, "-f", "-", input=json.dumps(EVERYTHING))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == project["version"]


@pytest.mark.parametrize("version", ["1.27", "1.37"])
def test_kubernetes_would_accept_every_object_of_its_own_kinds(plain, full, version, tmp_path):
    objects = plain.objects + full.objects
    own = [o for o in objects if not o["apiVersion"].startswith(("keda.sh", "monitoring.coreos"))]
    (tmp_path / "all.yaml").write_text(yaml.safe_dump_all(own))
    report = run("kubernetes-validate", "--strict", "-k", version, tmp_path / "all.yaml")
    assert report.count(" passed for resource ") == len(own)


def test_the_longest_release_name_still_gives_distinct_legal_names():
    release = Release(EVERYTHING, name="r" * 53)
    names = [(item["kind"], item["metadata"]["name"]) for item in release.objects]
    assert len(set(names)) == len(names) and max(len(name) for _, name in names) <= 63


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"kafka": {"broker": ["a:1"]}}, "'broker' not allowed"),
        ({"kafka": {"brokers": []}}, "/kafka/brokers"),
        ({"roles": {"web": {"maxReplicas": 4}}}, "'maxReplicas' not allowed"),
        ({"ingress": {"enabled": True}}, "ingress.host"),
        ({"settings": {"OPENAI_API_KEY": "x"}}, "put it in existingSecret"),
        ({"kafka": {"saslMechanism": "OAUTHBEARER"}}, "OAUTH_TOKEN_URL"),
        ({"settings": {"AFTERCALL_LOCAL_MODEL": False}}, "in quotes"),
        ({"settings": {"AFTERCALL_PREFIX": "x"}}, "a value of its own"),
    ],
)
def test_a_slip_in_the_values_is_refused_by_name(values, cause):
    done = attempt("helm", "template", CHART, "-f", "-", input=json.dumps(values))
    assert done.returncode and cause in done.stderr


@pytest.mark.parametrize("role", ROLES)
def test_each_role_is_locked_down_and_would_be_let_start(plain, role):
    pod, container = plain.pod(role)["spec"], plain.container(role)
    assert pod["securityContext"]["runAsNonRoot"] and not pod["automountServiceAccountToken"]
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
    assert pod["enableServiceLinks"] is False
    budget = plain.all("PodDisruptionBudget")[f"aftercall-{role}"]
    assert plain.selected(budget["spec"]["selector"]["matchLabels"]) == [role]

    arguments = container["args"]
    assert option(arguments, "--only") == role
    assert option(arguments, "--port") == str(container["ports"][0]["containerPort"])
    check_start(settings_from(plain.variables(role)), [role], option(arguments, "--host"))


def test_every_secret_reaches_the_roles_that_need_it_and_no_other(full):
    def holders(name):
        return [r for r in ROLES if name in [entry["name"] for entry in full.container(r)["env"]]]

    def wanted(name):
        if name == "OPENAI_API_KEY":
            return ["extraction", "learning"]
        if name.startswith("AFTERCALL_WEBHOOK_"):
            return ["web", "aggregation"]
        return list(ROLES) if name.startswith(("AFTERCALL_KAFKA_", "AFTERCALL_REDIS_")) else ["web"]

    assert {name: holders(name) for name in SECRET_NAMES} == {n: wanted(n) for n in SECRET_NAMES}


@pytest.mark.parametrize("name", SECRET_NAMES)
def test_no_secret_is_let_into_the_config_map(name):
    done = attempt("helm", "template", CHART, "--set", f"settings.{name}=x")
    assert done.returncode and "put it in existingSecret" in done.stderr


def test_values_arrive_as_the_settings_that_they_stand_for(full, tmp_path):
    variables, container = full.variables("extraction"), full.container("extraction")
    assert variables.keys() <= setting_names()
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    assert mounts.keys() == {volume["name"] for volume in full.pod("extraction")["spec"]["volumes"]}
    files = full.all("ConfigMap")["aftercall-files"]["data"]
    mounted = {f"{mounts['files']}/{name}": text for name, text in files.items()}
    assert mounted[variables.pop("AFTERCALL_DICTIONARY")] == EVERYTHING["dictionary"]
    assert mounted[variables.pop("AFTERCALL_FIELDS")] == EVERYTHING["fields"]
    assert mounted[variables.pop("AFTERCALL_CALLING_EXCEPTIONS")] == EVERYTHING["callingExceptions"]
    assert variables.pop("AFTERCALL_KAFKA_CA_FILE") == f"{mounts['kafka-ca']}/ca.crt"
    assert variables.pop("AFTERCALL_KAFKA_CERT_FILE") == f"{mounts['kafka-client']}/tls.crt"
    assert variables.pop("AFTERCALL_KAFKA_KEY_FILE") == f"{mounts['kafka-client']}/tls.key"

    read = settings_from(variables)
    assert read.kafka_brokers == ("a.example:9093", "b.example:9093")
    assert (read.kafka_sasl_mechanism, read.prefix) == ("SCRAM-SHA-512", "staging.")
    assert (read.model_concurrency, read.analysis_wait_s) == (2_000_000, 0)
    assert read.trust_provider_success is False
    assert full.pod("extraction")["spec"]["terminationGracePeriodSeconds"] > 90.5 + 30
    assert container["resources"]["limits"] == {"memory": "2Gi"}
    assert full.container("web")["resources"]["limits"] == {"memory": "1Gi"}


def test_changing_a_setting_restarts_the_pods(plain):
    changed = Release({"settings": {"OPENAI_MODEL": "another"}})
    assert changed.pod("web")["metadata"] != plain.pod("web")["metadata"]


def test_the_ingress_routes_what_it_is_told_to_and_never_the_metrics(full):
    pages = importlib.import_module("aftercall.web.console.pages")
    console = ["/static/console.css"] + [
        route.path
        for page in pkgutil.iter_modules(pages.__path__, f"{pages.__name__}.")
        for route in importlib.import_module(page.name).router.routes
    ]
    assert [path for path in [*console, "/api/calls/1"] if not full.routes(path)] == []
    assert not any(map(full.routes, ["/metrics", "/healthz", "/readyz"]))

    by_default = Release({"ingress": {"enabled": True, "host": "calls.example"}})
    assert by_default.routes("/webhooks/retell")
    assert not any(map(by_default.routes, [*console, "/api/calls/1"]))


def test_traffic_goes_to_the_web_role_and_prometheus_to_every_role(full):
    services = full.all("Service")
    assert full.selected(services["aftercall"]["spec"]["selector"]) == ["web"]
    wanted = full.all("ServiceMonitor")["aftercall"]["spec"]["selector"]["matchLabels"]
    [scraped] = [s for s in services.values() if wanted.items() <= s["metadata"]["labels"].items()]
    assert full.selected(scraped["spec"]["selector"]) == list(ROLES)


def test_the_chart_ships_the_same_rules_and_dashboard_as_compose(full):
    rules = (ROOT / "monitoring/alerts.yml").read_text()
    linked = rules.replace("docs/runbook.md#", "https://wiki.example/runbook#")
    assert full.all("PrometheusRule")["aftercall"]["spec"] == yaml.safe_load(linked)
    shipped = full.all("ConfigMap")["aftercall-dashboard"]["data"]["aftercall.json"]
    assert json.loads(shipped) == json.loads((ROOT / "monitoring/dashboard.json").read_text())


def test_keda_watches_the_group_and_topic_that_each_stage_reads(full):
    read, scaled = (
        settings_from(
            {
                "AFTERCALL_PREFIX": "staging.",
                "AFTERCALL_KAFKA_BROKERS": "a.example:9093",
                "AFTERCALL_REDIS_URL": "redis://a.example",
            }
        ),
        full.all("ScaledObject"),
    )
    apps = {stage: StageApp(stage, read, Metrics()) for stage in STAGES}
    add_agents(apps, Handlers)
    for stage, app in apps.items():
        spec = scaled.pop(f"aftercall-{stage}")["spec"]
        trigger, *more = spec["triggers"]
        queue = 'max(aftercall_model_queue_calls{namespace="default"})'
        assert [t["metadata"]["query"] for t in more] == ([queue] if stage == "extraction" else [])
        watched = trigger["metadata"]
        assert watched["consumerGroup"] == app.group
        assert watched["topic"] == read.prefix + app.sources[0]
        assert (watched["tls"], watched["sasl"]) == ("enable", "scram_sha512")
        assert trigger["authenticationRef"]["name"] in full.all("TriggerAuthentication")
        # Or every upgrade would undo the scaling.
        assert "replicas" not in full.all("Deployment")[spec["scaleTargetRef"]["name"]]["spec"]
    assert scaled == {}


def test_with_oauth_keda_and_the_pods_ask_the_same_token_server():
    url = "https://login.example/token"
    kafka = {"securityProtocol": "SASL_SSL", "saslMechanism": "OAUTHBEARER"}
    settings = {"AFTERCALL_KAFKA_OAUTH_TOKEN_URL": url}
    release = Release({"kafka": kafka, "settings": settings, "keda": {"enabled": True}})
    assert str(settings_from(release.variables("redaction")).kafka_oauth_token_url) == url
    [source] = release.all("TriggerAuthentication")["aftercall"]["spec"]["configMapTargetRef"]
    assert release.all("ConfigMap")[source["name"]]["data"][source["key"]] == url


def test_the_six_roles_as_rendered_take_a_call_from_webhook_to_outbox(on_kafka, kafka, tmp_path):
    with ExitStack() as stack:
        gatekeeper = answer(party="GATEKEEPER", quote="the deliveries keep turning up")
        model = stack.enter_context(OpenAIServer(lambda body: gatekeeper))
        release = Release(
            {
                "kafka": {"brokers": [kafka.address]},
                "prefix": on_kafka["prefix"],
                "settings": {"OPENAI_BASE_URL": model.base_url},
            }
        )
        secrets = SECRETS | {"AFTERCALL_REDIS_URL": on_kafka["redis_url"]}
        pods = {}
        for role in ROLES:
            arguments, variables = release.container(role)["args"], release.variables(role, secrets)
            pods[role] = Container(tmp_path / role, arguments, variables, "a-token").spawn()
            stack.callback(pods[role].process.kill)
        for role, pod in pods.items():
            wait_for(pod.ready, 180, 0.2)
            for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
                path = release.container(role)[probe]["httpGet"]["path"]
                assert pod.http.get(path).status_code == 200

        pods["web"].post(retell(*UNCLEAR, ended=datetime.now(UTC))).raise_for_status()
        [sent, *_] = wait_for(lambda: kafka.read(on_kafka["prefix"] + topics.OUTBOX), every_s=0.3)
        party = check_event(sent.value())["data"]["disposition_vector"]["d2Party"]
        assert (party["value"], party["source"]) == ("GATEKEEPER", "llm")
        assert sent.key() == b"call_1"
        assert sent.headers() == [("content-type", b"application/cloudevents+json")]
        assert pods["web"].record("call_1")["revision"] == 1

        for pod in pods.values():
            pod.process.send_signal(signal.SIGTERM)
        for role, pod in pods.items():
            grace_s = release.pod(role)["spec"]["terminationGracePeriodSeconds"]
            assert pod.process.wait(grace_s) == 0, pod.logs

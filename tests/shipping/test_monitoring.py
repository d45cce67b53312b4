import re

import pytest
import yaml

from streams.metrics import Metrics
from tests.shipping.programs import ROOT, run
from tests.shipping.prometheus import DASHBOARD, MONITORING, QUERIES

RULES = [
    rule
    for group in yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}
EXPRESSIONS = QUERIES + [rule["expr"] for rule in RULES]
MANUAL = (ROOT / "docs/monitoring.md").read_text()
METRICS = Metrics()
# These have series only where a webhook endpoint is set.
for metric in (METRICS.endpoint_served, METRICS.endpoint_behind, METRICS.endpoint_missed):
    metric.labels("crm")
METRICS.endpoint_events.labels("crm", "failed")
METRICS.endpoint_requests.labels("crm", "delivered")
FAMILIES = [family for family in METRICS.registry.collect() if "aftercall" in family.name]


def test_prometheus_accepts_the_configuration_and_the_rules_pass_their_tests():
    run("promtool", "check", "config", MONITORING / "prometheus.yml")
    run("promtool", "test", "rules", MONITORING / "alerts.test.yml")


@pytest.mark.parametrize("name", ALERTS)
def test_each_alert_is_tested_and_described(name):
    assert f'alertname="{name}"' in (MONITORING / "alerts.test.yml").read_text()
    assert f"| `{name}` | {ALERTS[name]['labels']['severity']} |" in MANUAL


def test_each_alert_links_to_a_heading_of_the_runbook():
    headings = re.findall(r"^#+ (.*)", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    anchors = {f"docs/runbook.md#{heading.lower().replace(' ', '-')}" for heading in headings}
    assert {rule["annotations"]["runbook_url"] for rule in ALERTS.values()} - anchors == set()


def test_every_selector_names_a_series_that_is_exported():
    """An alert on a misspelt name or label would pass its unit test, and never fire."""
    exported = [sample for family in FAMILIES for sample in family.samples]
    # These have no series until their first event.
    late = ("aftercall_stage_seconds_", "aftercall_redactions_total")
    for name, matchers in re.findall(r"\b(aftercall_\w+)\b(?!:)(\{.*?\})?", " ".join(EXPRESSIONS)):
        series = [sample.labels for sample in exported if sample.name == name]
        assert series or name.startswith(late), name
        for label, values in re.findall(r'(\w+)[=!~]+"([^$"]+)"', matchers):
            assert set(values.split("|")) <= {labels[label] for labels in series}, (name, label)


def test_a_gauge_that_every_replica_exports_is_never_summed():
    shared = "d2_calls|review_backlog_calls|parked_calls|consumer_lag_messages|model_\\w+_usd"
    shared += "|endpoint_(?:served|events|behind_seconds|missed)"
    uses = re.findall(rf"(\w+)(?: by \([^)]*\) )?\(aftercall_(?:{shared})\b", " ".join(EXPRESSIONS))
    assert set(uses) == {"max"}


@pytest.mark.parametrize("name", [family.name for family in FAMILIES])
def test_each_metric_is_on_the_dashboard_and_in_the_manual(name):
    named = rf"{name}(_total|_bucket)?\b"
    assert re.search(named, " ".join(QUERIES)) and re.search(f"`{named}`", MANUAL)


def test_the_dashboard_opens_on_the_seven_day_gauge():
    first = min(DASHBOARD["panels"], key=lambda p: (p["gridPos"]["y"], p["gridPos"]["x"]))
    assert first["targets"][0]["expr"].startswith("max by (party) (aftercall_d2_calls{")

"""A real Prometheus on loopback, with monitoring/prometheus.yml and its rules."""

import json
import subprocess

import httpx
import yaml

from tests.shipping.programs import ROOT, program
from tests.support.servers import accepts_connections, free_port, wait_for

MONITORING = ROOT / "monitoring"
CONFIG = yaml.safe_load((MONITORING / "prometheus.yml").read_text())
DASHBOARD = json.loads((MONITORING / "dashboard.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]


class Prometheus:
    def __init__(self, folder, target):
        self.port = free_port()
        [job] = CONFIG["scrape_configs"]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(MONITORING / name) for name in CONFIG["rule_files"]],
            "scrape_configs": [job | {"static_configs": [{"targets": [target]}]}],
        }
        folder.mkdir()
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        self._command = [
            program("prometheus"),
            f"--config.file={folder / 'prometheus.yml'}",
            f"--storage.tsdb.path={folder / 'data'}",
            f"--web.listen-address=127.0.0.1:{self.port}",
        ]
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", trust_env=False)

    def __enter__(self):
        self.process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def wait_for_a_scrape(self):
        wait_for(lambda: accepts_connections(self.port) and self.http.get("/-/ready").is_success)
        wait_for(lambda: self.query("aftercall_store_up"), every_s=0.2)

    def query(self, expression, mode="real"):
        """Series with a number in them. Variables are filled in as Grafana would fill them."""
        filled = {"$namespace": "", "$mode": mode, "$__rate_interval": "5m", "$__range": "1h"}
        for name, value in filled.items():
            expression = expression.replace(name, value)
        reply = self.http.get("/api/v1/query", params={"query": expression})
        assert reply.is_success, reply.text
        return [found for found in reply.json()["data"]["result"] if found["value"][1] != "NaN"]

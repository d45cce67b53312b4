import base64
import json
import shutil
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from aftercall.commands.rehearsal import rehearsal_calls
from tests.console.browser.steps import DESKTOP, sign_in
from tests.console.client import REVIEWERS
from tests.support.marked_calls import campaign, proof_beats_distrust
from tests.support.servers import Aftercall

OFF_THE_NETWORK = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Accepting(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(204)
        self.end_headers()


@pytest.fixture(scope="package")
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Accepting) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/a-secret-path"
        server.shutdown()


@pytest.fixture(scope="package")
def served(tmp_path_factory, receiver):
    folder = tmp_path_factory.mktemp("console")
    settings = {"reviewers": REVIEWERS, "api_token": "a-token", "review_sample": 0}
    secret = "whsec_" + base64.b64encode(b"s" * 32).decode()
    crm = {"url": receiver, "secret": secret, "campaigns": ["sent-on"], "opt_outs": False}
    settings["webhook_endpoints"] = json.dumps({"crm": crm})
    with Aftercall(folder, **settings) as server:
        yield server


@pytest.fixture(scope="package")
def stocked(served):
    """A few days of calls, and imported markers with an effect planted in them."""
    calls = list(rehearsal_calls(120, seed=1, now=datetime.now(UTC), rehearsal=False))
    for call in calls:
        served.post(call).raise_for_status()
    lines = "\n".join(map(json.dumps, campaign(400, proof_beats_distrust)))
    assert served.command("markers", "--store", "-", stdin=lines).returncode == 0
    for call in calls:
        served.record(call["call"]["call_id"])
    return served


@pytest.fixture(scope="package")
def chromium():
    if not (binary := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=binary, args=OFF_THE_NETWORK)


@pytest.fixture(scope="package")
def danas_tab(chromium, served):
    trouble = []

    def note(message):
        # The browser logs each error status too. The tests check those that matter.
        if "Failed to load resource" not in message.text:
            trouble.append(message.text)

    with chromium.new_context(base_url=served.url) as context:
        context.on("console", note)
        context.on("weberror", lambda error: trouble.append(error.error))
        context.on("request", lambda r: r.url.startswith(served.url) or trouble.append(r.url))
        page = context.new_page()
        page.goto("/")
        sign_in(page)
        yield page, trouble


@pytest.fixture
def page(danas_tab):
    """Any script error, breach of the policy or request to elsewhere fails the test."""
    page, trouble = danas_tab
    trouble.clear()
    page.set_viewport_size(DESKTOP)
    page.emulate_media(color_scheme="light")
    yield page
    page.evaluate("localStorage.clear()")
    assert trouble == []


@pytest.fixture
def lees_page(chromium, served):
    """Another reviewer, in a session that the test may end."""
    with chromium.new_context(base_url=served.url) as context:
        page = context.new_page()
        page.goto("/rules")
        sign_in(page, "lee", "second-password")
        yield page

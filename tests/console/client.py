"""The console in this process, on a real store, and a visitor who reads its HTML."""

import html
import re
from collections import defaultdict
from datetime import timedelta
from html.parser import HTMLParser
from types import SimpleNamespace

import httpx

from aftercall.web.app import create_app
from aftercall.web.service import Service
from schemas.providers import read_call
from streams.embedded.backend import EmbeddedBackend
from streams.metrics import Metrics
from streams.steps import Steps
from tests.support.calls import NOW, retell, settings

HINTED = ("A: Hello, about your fees.", "U: You people keep calling me, it's the third time.")
MAILBOX = ("A: Hello?", "U: Please leave a message after the tone.")
REVIEWERS = "dana=first-password,lee=second-password"


class Page(HTMLParser):
    """A reply's tags, its text, and what its forms would send if nobody touched them."""

    def __init__(self, reply):
        super().__init__()
        self.reply, self.status, self.url = reply, reply.status_code, reply.url
        self.tags, self.fields, self._words = defaultdict(list), {}, []
        self.feed(reply.text)
        self.text = " ".join("".join(self._words).split())
        if note := re.search(r"<textarea[^>]*>\n(.*?)</textarea>", reply.text, re.DOTALL):
            self.fields["note"] = html.unescape(note[1])

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags[tag].append(attributes)
        self._words.append(" " if tag in ("td", "th", "dd", "dt", "li", "p") else "")
        if tag == "input" and (attributes.get("type") == "hidden" or "checked" in attributes):
            self.fields[attributes.get("name")] = attributes.get("value", "on")
            self.fields.pop(None, None)

    def handle_data(self, data):
        self._words.append(data)

    @property
    def call_id(self):
        return self.url.params.get("id")

    @property
    def listed(self):
        return [a["title"] for a in self.tags["a"] if a.get("class") == "id"]

    @property
    def older(self):
        return next((a["href"] for a in self.tags["a"] if a.get("rel") == "next"), None)


class Client:
    def __init__(self, app, address="127.0.0.1"):
        transport = httpx.ASGITransport(app, client=(address, 1))
        self.http = httpx.AsyncClient(
            transport=transport, base_url="http://127.0.0.1", follow_redirects=True
        )

    async def open(self, path, **query):
        return Page(await self.http.get(path, params=query or None))

    async def submit(self, page, action, **fields):
        return Page(await self.http.post(action, data=page.fields | fields))

    async def sign_in(self, name="dana", password="first-password", **fields):
        page = await self.open("/sign-in")
        return await self.submit(page, "/sign-in", name=name, password=password, **fields)

    async def review(self, page, **fields):
        [form] = [form for form in page.tags["form"] if form.get("id") == "review"]
        return await self.submit(page, form["action"], **fields)

    async def skip(self, page):
        [action] = [b["formaction"] for b in page.tags["button"] if "formaction" in b]
        return await self.submit(page, action)

    async def start(self):
        return await self.submit(await self.open("/queue"), "/queue")


class Console:
    """Keywords are settings."""

    def __init__(self, store, **values):
        self.now = NOW + timedelta(minutes=1)
        self.settings = settings(**{"review_sample": 0} | values)
        self.backend = EmbeddedBackend(store, self.settings, Metrics(), lambda: self.now)
        pipeline = SimpleNamespace(backend=self.backend, working=True)
        self.app = create_app(Service(self.settings, pipeline, Metrics(), lambda: self.now))
        self.steps = Steps(self.settings)

    def client(self, address="127.0.0.1"):
        return Client(self.app, address)

    async def add(self, *bodies):
        calls = [self.steps.redact(read_call(body), NOW) for body in bodies]
        await self.backend.submit([await self.steps.decide(call) for call in calls])

    async def add_call(self, call_id, lines=(), **fields):
        await self.add(retell(*lines, call_id=call_id, **fields))

    async def state(self, call_id):
        return await self.backend.tables.state(call_id)

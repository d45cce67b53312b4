"""A webhook receiver on loopback that checks each request with the `standardwebhooks` library."""

import base64
import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.servers import free_port

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


@dataclass
class Request:
    at: float
    path: str
    headers: dict
    body: bytes
    event: dict
    signed: bool
    status: int | None = None


class Receiver:
    """`respond(event)` gives a status, or a status and headers. None hangs up with no answer."""

    def __init__(self, respond=lambda event: 200, secret=SECRET):
        self.respond, self.secret, self.port = respond, secret, free_port()
        self.url = f"http://127.0.0.1:{self.port}/hook"
        self.requests = []
        self._server = None

    @property
    def settings(self):
        return {"webhook_url": self.url, "webhook_secret": self.secret}

    @property
    def accepted(self):
        return [r.event for r in [*self.requests] if r.signed and r.status == 200]

    @property
    def calls(self):
        return sorted({event["subject"] for event in self.accepted})

    def start(self):
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.receiver = self
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    __enter__ = start

    def __exit__(self, *_):
        if self._server:
            self._server.shutdown()
            self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """A sender that is killed, or tires of waiting, hangs up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, headers = self.server.receiver, {k.lower(): v for k, v in self.headers.items()}
        body = self.rfile.read(int(headers["content-length"]))
        event = json.loads(body)
        try:
            signed = Webhook(receiver.secret).verify(body, headers)["id"] == headers["webhook-id"]
        except WebhookVerificationError:
            signed = False
        request = Request(time.monotonic(), self.path, headers, body, event, signed)
        receiver.requests.append(request)
        if answer := receiver.respond(event):
            request.status, extra = answer if isinstance(answer, tuple) else (answer, {})
            self.send_response(request.status)
            for name, value in {"content-length": "0", **extra}.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *_):
        pass

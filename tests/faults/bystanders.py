"""What else goes on during every drill: a CRM takes webhooks, and numbers are put on the list."""

import json
import threading
from base64 import b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.support.servers import wait_for


class Receiver(ThreadingHTTPServer):
    """An endpoint that keeps each call's highest revision."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.revisions, self.lock = {}, threading.Lock()
        self.settings = {
            "webhook_url": f"http://127.0.0.1:{self.server_port}/events",
            "webhook_secret": f"whsec_{b64encode(bytes(range(32))).decode()}",
        }

    def handle_error(self, *_):
        """A killed worker leaves its requests unfinished."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call_id, revisions = event["subject"], self.server.revisions
        with self.server.lock:
            revisions[call_id] = max(event["data"]["revision"], revisions.get(call_id, 0))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


class DoNotCallList:
    """Numbers that no call is made to. Each act is repeated until a worker confirms it."""

    def __init__(self, workers):
        self._workers = workers
        self.listed, self.lifted = set(), set()

    def change(self, step):
        """Import twenty numbers, and lift the first of them."""
        first, *rest = (f"+1212{2_000_000 + step * 20 + n}" for n in range(20))
        self._ask("/api/dnc/import", {"phones": [first, *rest]})
        self.listed.update(rest)
        # 409: an earlier try was stored, and its answer was lost.
        self._ask(f"/api/dnc/{first}/lift", {"reason": "fresh consent"}, also=409)
        self.lifted.add(first)

    def wrong_answers(self, opted_out):
        """Numbers whose check disagrees with the list, or with the calls that opted out."""
        phones = [*self.listed, *self.lifted, *opted_out]
        results = self._ask("/api/numbers/check", {"phones": phones}).json()["results"]
        reasons = dict(zip(phones, (result["reasons"] for result in results), strict=True))
        return (
            sum("listed" not in reasons[phone] for phone in self.listed)
            + sum("listed" in reasons[phone] for phone in self.lifted)
            + sum("opted_out" not in reasons[phone] for phone in opted_out)
        )

    def _ask(self, path, body, also=200):
        def confirmed():
            for worker in self._workers:
                with suppress(httpx.TransportError):
                    reply = worker.http.post(path, json=body, timeout=5)
                    if reply.status_code in (200, also):
                        return reply
                    assert reply.status_code == 503, reply.text
            return None

        return wait_for(confirmed, 180, 0.3)

"""What the floor talks to: a real `aftercall serve`, or a wrong check as a control."""

import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.servers import SECRET, Aftercall, wait_for

EXCEPTIONS = Path(__file__).parents[2] / "examples/calling-exceptions.toml"


class Served:
    def __init__(self, folder, **settings):
        settings |= {"generic_secret": SECRET, "calling_exceptions": EXCEPTIONS}
        self.server = Aftercall(folder, **settings)
        self._http = self.server.http
        self._posting, self._posts = ThreadPoolExecutor(8), []
        self._cursor, self._announced = "", {}
        # Calls that were delivered and whose event has yet to be seen, with the headline awaited.
        self.unsettled = {}

    def check(self, leads, at):
        if not leads:
            return []
        dials = [{"phone": x.phone, "lead_id": x.lead_id, "campaign_id": x.campaign} for x in leads]
        return self._post("/api/numbers/check", {"phones": dials, "at": at.isoformat()})["results"]

    def deliver(self, call, headline=None):
        self._posts.append(self._posting.submit(self.server.post, call, "generic"))
        self.unsettled[call["call_id"]] = headline or self.unsettled.get(call["call_id"])

    def review(self, call_id, review):
        self._post(f"/api/calls/{call_id}/review", review)

    def lift(self, phone, at):
        self.settle()
        self._post(f"/api/dnc/{phone}/lift", {"reason": "Signed up again.", "at": at.isoformat()})

    def replace_list(self, phones, at):
        options = {"list": "registry", "replace": True, "at": at.isoformat()}
        self._post("/api/dnc/import", {"phones": phones}, params=options)

    def kill(self):
        self._await_posts()
        self.server.stop(signal.SIGKILL)
        self.server.start()

    def settle(self):
        """A simulated hour passes in milliseconds, so the pipeline is given time to finish."""
        self._await_posts()
        if self.unsettled:
            wait_for(self._read_events, 120, 0.01)

    def _await_posts(self):
        while self._posts:
            self._posts.pop().result().raise_for_status()

    def _read_events(self):
        page = self._http.get("/api/dispositions", params={"after": self._cursor, "limit": 1000})
        page = page.raise_for_status().json()
        self._cursor = page["next"]
        self._announced |= {e["subject"]: e["data"]["headline"] for e in page["events"]}
        self.unsettled = {
            call_id: headline
            for call_id, headline in self.unsettled.items()
            if call_id not in self._announced or headline not in (None, self._announced[call_id])
        }
        return not self.unsettled

    def _post(self, path, body, **options):
        reply = self._http.post(path, json=body, **options)
        assert reply.status_code == 200, (path, reply.text)
        return reply.json()


class Always:
    """Gives every number the same answer."""

    unsettled = ()

    def __init__(self, *, allowed):
        self._answer = {"allowed": allowed, "reasons": [], "not_before": None}

    def check(self, leads, at):
        return [self._answer] * len(leads)

    def _ignore(self, *_):
        pass

    deliver = review = lift = replace_list = settle = _ignore

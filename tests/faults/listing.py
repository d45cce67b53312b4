"""The do-not-call list, changed all through every drill and checked at its end."""

from contextlib import suppress
from datetime import UTC, datetime

import httpx

from tests.support.servers import wait_for


class DoNotCallList:
    """Numbers that no call is made to. Each act is repeated until a worker confirms it."""

    def __init__(self, workers):
        self._workers = workers
        self.listed, self.lifted = set(), set()

    def change(self, step):
        """Import twenty numbers, and lift the first of them."""
        first, *rest = (f"+1212{2_000_000 + step * 20 + n}" for n in range(20))
        # Dated, since a frozen worker carries out a try that timed out when it wakes, and that
        # would otherwise be a new listing, later than the lift.
        at = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        self._ask(f"/api/dnc/import?at={at}", {"phones": [first, *rest]})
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

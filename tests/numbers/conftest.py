import uuid
from datetime import timedelta

import pytest

from aftercall.commands import do_not_call
from aftercall.commands.numbers import check_number
from schemas.disposition import Flag
from schemas.numbers import Dial
from streams.embedded.backend import EmbeddedBackend
from streams.metrics import Metrics
from streams.state.store import Store
from streams.steps import Steps
from streams.workers.upkeep import Upkeep
from tests.support.calls import NOW, redacted, retell, settings
from tests.support.changes import review

PHONE = "+14155550122"


class OneNumber:
    """Calls to one number in San Francisco, on real tables. `NOW` is 09:00 there, on a Tuesday."""

    def __init__(self, store):
        self.now, self.settings, self._calls = NOW, settings(), 0
        self.backend = EmbeddedBackend(store, self.settings, Metrics(), lambda: self.now)

    def body(self, *lines, hours=-1, lead=None, campaign=None, phone=PHONE, **fields):
        """A call that ended this many hours after `NOW`. With no lines, nobody answered."""
        self._calls += 1
        keys = {"lead_id": lead, "campaign_id": campaign} | fields.pop("metadata", {})
        end = "from_number" if fields.get("direction") == "inbound" else "to_number"
        reason = "user_hangup" if lines else "dial_no_answer"
        usual = {"call_id": f"call_{self._calls}", "disconnection_reason": reason, end: phone}
        return retell(*lines, ended=NOW + timedelta(hours=hours), metadata=keys, **usual | fields)

    async def decided(self, *lines, flags=(), **fields):
        steps = Steps(self.settings)
        resolved = await steps.decide(redacted(self.body(*lines, **fields)))
        found = [Flag(name=name, source="local_model", confidence=0.9) for name in flags]
        heard = resolved.heard.model_copy(update={"flags": found})
        return steps.resolve(resolved.model_copy(update={"heard": heard})) if flags else resolved

    async def call(self, *lines, **fields):
        await self.backend.submit([resolved := await self.decided(*lines, **fields)])
        return resolved.call_id

    async def review(self, call_id, flags=None, **corrections):
        given = review(call_id, **corrections).model_copy(update={"flags": flags or {}})
        await self.backend.submit([given])

    async def record(self, call_id):
        return (await self.backend.tables.state(call_id)).record()

    async def check(self, hours=0, phone=PHONE, using=None, **dial):
        at = NOW + timedelta(hours=hours)
        chosen = settings(**using) if using else self.settings
        return await check_number(self.backend, chosen, Dial(phone=phone, **dial), self.now, at)

    async def reasons(self, hours=0, **options):
        return (await self.check(hours, **options)).reasons

    async def lift(self, **options):
        details = {"author": "ana", "source": "web form", "reason": "Signed up again."} | options
        return await do_not_call.lift(self.backend, self.settings, PHONE, self.now, **details)

    async def history(self):
        return await do_not_call.history(self.backend, self.settings, PHONE)

    async def wait(self, days, **values):
        self.now += timedelta(days=days)
        await Upkeep(self.backend, settings(**values), lambda: self.now).sweep()


@pytest.fixture
async def number(redis_server):
    store = Store(redis_server.url, f"t{uuid.uuid4().hex[:8]}.")
    yield OneNumber(store)
    await store.close()

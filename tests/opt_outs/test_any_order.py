"""A number is suppressed exactly when a real opt-out that nobody has lifted names it."""

import random
from dataclasses import dataclass
from datetime import timedelta
from itertools import product

import pytest

from schemas.messages import Order
from tests.support.calls import NOW, OPT_OUT, REFUSAL, decide, retell
from tests.support.changes import review

NUMBERS = ["+14155550101", "+14155550102", "+14155550103"]


@dataclass(frozen=True)
class Told:
    call_id: str
    phone: str
    mode: str
    opts_out: bool
    minute: int

    @property
    def ended(self):
        return NOW + timedelta(minutes=self.minute)

    async def resolved(self):
        return await decide(
            retell(
                *(OPT_OUT if self.opts_out else REFUSAL),
                call_id=self.call_id,
                to_number=self.phone,
                ended=self.ended,
                metadata={"rehearsal": self.mode == "rehearsal"},
            )
        )


async def stored_as(backend, call):
    """The call's state, under whichever id it was given."""
    async for state in backend.tables.states():
        if state.resolved and state.resolved.call.ended_at == call.ended:
            return state
    return None


@pytest.mark.parametrize("seed", range(40))
async def test_reused_ids_rehearsals_reviews_replays_and_erasures_in_any_order(backend, seed):
    dice = random.Random(seed)
    kinds = list(product(["1", "2"], NUMBERS, ["real", "rehearsal"]))
    dice.shuffle(kinds)
    calls = [Told(*kind, dice.random() < 0.5, minute) for minute, kind in enumerate(kinds[:8])]
    readings = {call: await call.resolved() for call in calls}
    standing = {}

    for _ in range(30):
        call = dice.choice(calls)
        action = dice.choices(["tell", "lift", "mark", "replay", "erase"], [6, 2, 1, 1, 2])[0]
        state = await stored_as(backend, call)
        if action == "tell":
            together = [call, *dice.sample(calls, dice.randrange(3))]
            await backend.submit([readings[one] for one in together])
            for one in together:
                standing.setdefault(one, one.opts_out)
        elif state is None or state.text != "kept":
            continue
        elif action == "erase":
            await backend.submit([Order(kind="erase", call_id=state.call_id)])
        elif action == "replay":
            again = state.resolved.model_copy(update={"attempt": state.resolved.attempt + 1})
            await backend.submit([again])
        else:
            standing[call] = action == "mark"
            value = "DO_NOT_CALL" if standing[call] else None
            await backend.submit([review(state.call_id, d5Compliance=value)])

        expected = {c.phone for c, stands in standing.items() if stands and c.mode == "real"}
        records = [state.record() async for state in backend.tables.states()]
        real = [r for r in records if r and r.mode == "real" and r.phone]
        assert {r.phone for r in real if r.headline == "do_not_call"} == expected
        assert all((r.next_action == "suppress") == (r.phone in expected) for r in real)

    for phone in NUMBERS:
        probe = Told(f"probe{phone}", phone, "real", False, 99)
        await backend.submit([await probe.resolved()])
        record = (await backend.tables.state(probe.call_id)).record()
        assert record.after_opt_out == (phone in expected)

"""Asking the model once a call, however often the call is delivered and to whichever worker."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from time import monotonic

from schemas.extraction import ModelAnswer
from schemas.state import CallState
from streams.errors import retry_while_unavailable
from streams.settings import PipelineSettings
from streams.state.packing import unpack
from streams.state.store import Store
from streams.state.tables import CALLS, POSITIONS, Tables, read_positions

Ask = Callable[[], Awaitable[ModelAnswer]]

# An answer waits here only until aggregation has put it in the call's state.
_KEPT_S = 24 * 3600
_POLL_S = 0.5
# This process's own answers, for when Redis loses its last writes. Short, since they quote calls.
_RECENT_S = 120

# An empty value says that somebody is asking.
_LOOK_OR_CLAIM = """
local answer = redis.call('GET', KEYS[3])
if not answer then redis.call('SET', KEYS[3], '', 'EX', ARGV[2]) end
return {redis.call('HGETALL', KEYS[1]), redis.call('HGET', KEYS[2], ARGV[1]), answer}
"""


def answer_key(call_id: str) -> str:
    return f"answer:{call_id}"


@dataclass(frozen=True, slots=True)
class _Recent:
    at: float
    answer_json: str  # Far smaller than the objects, and there may be thousands.


class Answers:
    def __init__(
        self, store: Store, settings: PipelineSettings, whole: Callable[[dict[str, int]], bool]
    ) -> None:
        """`whole` tells from Redis' positions whether it still knows every earlier answer."""
        self._store = store
        self._whole = whole
        self._slot = asyncio.Semaphore(settings.model_concurrency)
        # A claim outlasts its request, and lapses soon after its worker is killed.
        self._claim_s = int(settings.model_timeout_s) + 5
        self._recent: OrderedDict[str, _Recent] = OrderedDict()
        self._asking: dict[str, asyncio.Future[ModelAnswer | None]] = {}
        self._in_flight: set[str] = set()
        self._draining = False

    async def once(self, call_id: str, ask: Ask) -> ModelAnswer | None:
        """The call's one answer, a failure included. None where its text may not be kept."""
        if self._draining:
            raise asyncio.CancelledError
        if call_id not in self._asking:
            self._asking[call_id] = asyncio.ensure_future(self._get(call_id, ask))
            self._asking[call_id].add_done_callback(partial(self._done, call_id))
        return await asyncio.shield(self._asking[call_id])

    def forget_old(self) -> None:
        while self._recent and next(iter(self._recent.values())).at < monotonic() - _RECENT_S:
            self._recent.popitem(last=False)

    async def drain(self) -> None:
        """Let the requests in flight finish, since they are paid for, and start no others."""
        for call_id, request in self._asking.items():
            if call_id not in self._in_flight:
                request.cancel()
        self._draining = True
        await asyncio.gather(*self._asking.values(), return_exceptions=True)

    def _done(self, call_id: str, _: object) -> None:
        del self._asking[call_id]
        self._in_flight.discard(call_id)

    async def _get(self, call_id: str, ask: Ask) -> ModelAnswer | None:
        if recent := self._recent.get(call_id):
            return ModelAnswer.model_validate_json(recent.answer_json)
        key = self._store.key(answer_key(call_id))
        while True:
            async with self._slot:
                self._in_flight.add(call_id)
                positions, state, stored = await retry_while_unavailable(
                    partial(self._look, call_id)
                )
                if state and state.text != "kept":
                    return None
                if state and state.resolved and state.resolved.answer.status in ("ok", "failed"):
                    return state.resolved.answer
                if stored:
                    return ModelAnswer.model_validate_json(stored)
                if stored is None and self._whole(positions):
                    answer = await ask()
                    break
                if stored is None:
                    await retry_while_unavailable(partial(self._store.run, "DEL", key))
            self._in_flight.discard(call_id)
            if self._draining:
                raise asyncio.CancelledError
            await asyncio.sleep(_POLL_S)

        answer_json = answer.model_dump_json()
        self._recent[call_id] = _Recent(monotonic(), answer_json)
        await retry_while_unavailable(partial(self._keep, call_id, answer_json))
        return answer

    async def _keep(self, call_id: str, answer_json: str) -> None:
        keep = ("SET", self._store.key(answer_key(call_id)), answer_json, "EX", _KEPT_S)
        if await self._store.run(*keep, "XX"):
            return
        # The claim has gone: it lapsed, or the call was erased while the model thought.
        state = await Tables(self._store).state(call_id)
        if state is None or state.text == "kept":
            await self._store.run(*keep)
        else:
            self._recent.pop(call_id, None)

    async def _look(self, call_id: str) -> tuple[dict[str, int], CallState | None, bytes | None]:
        keys = [POSITIONS, CALLS, answer_key(call_id)]
        flat, packed, stored = await self._store.script(
            _LOOK_OR_CLAIM, keys, call_id, self._claim_s
        )
        return read_positions(flat), unpack(packed) if packed else None, stored

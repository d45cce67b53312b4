"""A circuit breaker, so that a model outage costs each call nothing instead of a timeout."""

import time
from collections.abc import Callable

import structlog

from agents.model import Model, ModelUnavailable, Prompt, Reply

log = structlog.get_logger()

FAILURES_TO_OPEN = 5
# Short at first: one hiccup fails every request in flight, and should not cost half a minute.
FIRST_COOL_DOWN_S = 1.0
LONGEST_COOL_DOWN_S = 30.0


class Breaker:
    """Opens after several failures in a row, then lets one request through each cool-down."""

    def __init__(self, model: Model, clock: Callable[[], float] = time.monotonic) -> None:
        self._model = model
        self._clock = clock
        self._failures = 0
        self._cool_down_s = FIRST_COOL_DOWN_S
        self._next_probe = 0.0
        self._probing = False

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def is_open(self) -> bool:
        return self._failures >= FAILURES_TO_OPEN

    async def ask(self, prompt: Prompt) -> Reply:
        probe = self.is_open
        if probe:
            if self._probing or self._clock() < self._next_probe:
                raise ModelUnavailable("breaker_open")
            self._probing = True
            self._cool_down_s = min(2 * self._cool_down_s, LONGEST_COOL_DOWN_S)
        try:
            reply = await self._model.ask(prompt)
        except ModelUnavailable as outage:
            self._failures += 1
            self._next_probe = self._clock() + self._cool_down_s
            if self._failures == FAILURES_TO_OPEN:
                log.error("the model keeps failing; calls go on without it", cause=outage.failure)
            raise
        finally:
            if probe:
                self._probing = False
        self._failures, self._cool_down_s = 0, FIRST_COOL_DOWN_S
        return reply

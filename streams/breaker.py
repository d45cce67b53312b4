"""A circuit breaker, so that a model outage costs each call nothing instead of a timeout."""

import time
from collections.abc import Callable

import structlog

from agents.model import Model, ModelUnavailable, Prompt, Reply

log = structlog.get_logger()

FAILURES_TO_OPEN = 5
COOL_DOWN_S = 30.0


class Breaker:
    """Opens after several failures in a row, then lets one request through each cool-down."""

    def __init__(self, model: Model, clock: Callable[[], float] = time.monotonic) -> None:
        self._model = model
        self._clock = clock
        self._failures = 0
        self._next_probe = 0.0

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def is_open(self) -> bool:
        return self._failures >= FAILURES_TO_OPEN

    async def ask(self, prompt: Prompt) -> Reply:
        if self.is_open:
            if self._clock() < self._next_probe:
                raise ModelUnavailable("breaker_open")
            self._next_probe = self._clock() + COOL_DOWN_S
        try:
            reply = await self._model.ask(prompt)
        except ModelUnavailable as outage:
            self._failures += 1
            self._next_probe = self._clock() + COOL_DOWN_S
            if self._failures == FAILURES_TO_OPEN:
                log.error("the model keeps failing; calls go on without it", cause=outage.failure)
            raise
        self._failures = 0
        return reply

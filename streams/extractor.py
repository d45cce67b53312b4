"""The extraction stage: park a call, pass it on, or put it to the model."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from time import monotonic

import structlog

from agents.extraction.gate import awaits_analysis
from agents.learning.rule_set import rule_set
from schemas.call import RedactedCall
from schemas.extraction import Heard, ModelAnswer
from schemas.messages import Extracted, Parked, Redacted
from schemas.rules import Rule
from streams.errors import retry_while_unavailable
from streams.metrics import Metrics
from streams.model.answers import Answers
from streams.state.tables import Tables
from streams.steps import NOT_NEEDED, Steps

log = structlog.get_logger()

# The calls that a process holds for the model. Later ones wait in their topic or table.
MAX_IN_EXTRACTION = 2048
# How long a promoted or retired rule may take to reach the prompt.
_RULES_FRESH_S = 1.0


@dataclass(frozen=True, slots=True)
class Question:
    """A call that needs the model."""

    call: RedactedCall
    heard: Heard


class Extractor:
    def __init__(
        self,
        steps: Steps,
        tables: Tables,
        metrics: Metrics,
        whole: Callable[[dict[str, int]], bool] = lambda positions: True,
    ) -> None:
        self._steps = steps
        self._tables = tables
        self._metrics = metrics
        self._wait = timedelta(seconds=steps.settings.analysis_wait_s)
        self._rules: list[Rule] = []
        self._rules_fresh_until = 0.0
        self.answers = Answers(tables.store, steps.settings, whole)

    def read(self, message: Redacted) -> Extracted | Parked | Question:
        """All that can be done at once, so that no call queues behind one that needs the model."""
        call = message.call
        heard = self._steps.listen(call)
        if self._wait and not message.released and awaits_analysis(call, heard):
            return Parked(call=call, until=call.received_at + self._wait)
        answer = self._steps.without_asking(call, heard)
        if answer is None:
            return Question(call, heard)
        self._metrics.model_skips.labels(
            "rehearsal" if answer.status == "ok" else answer.status
        ).inc()
        return Extracted(call=call, heard=heard, answer=answer)

    async def answer(self, question: Question) -> Extracted:
        call, asked = question.call, False

        async def ask() -> ModelAnswer:
            nonlocal asked
            asked = True
            answer = await self._steps.ask(call, rule_set(await self._live_rules(), call.campaign))
            if answer.failure not in (None, "breaker_open", "cap_reached"):
                log.warning(
                    "going on without the model", call_id=call.call_id, cause=answer.failure
                )
            return answer

        answer = await self.answers.once(call.call_id, ask)
        if not asked:
            self._metrics.model_skips.labels("reused").inc()
        # An erased call is not put to the model. It goes on all the same, as it may be an opt-out.
        return Extracted(call=call, heard=question.heard, answer=answer or NOT_NEEDED)

    async def _live_rules(self) -> list[Rule]:
        if monotonic() > self._rules_fresh_until:
            self._rules = await retry_while_unavailable(partial(self._tables.rules, live_only=True))
            self._rules_fresh_until = monotonic() + _RULES_FRESH_S
        return self._rules

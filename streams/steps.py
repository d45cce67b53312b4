"""The agents' functions with the settings bound in. Every way to run goes through these."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from functools import partial
from itertools import chain

import structlog

from agents.aggregation import limited_to_what_was_read
from agents.conduct import check_conduct
from agents.extraction.dialogue import listen, load_dictionary
from agents.extraction.gate import needs_model
from agents.extraction.impersonation import impersonate
from agents.extraction.local.scored import Scored
from agents.extraction.open_questions import is_settled, open_questions
from agents.extraction.prompt import Wanted
from agents.extraction.question import ask_model
from agents.extraction.two_readers import read_together, windows_of
from agents.fields import CustomFields, load_fields
from agents.model import Model
from agents.redaction import redact_call
from agents.resolution import provider_findings, resolve, said_little
from schemas.call import Call, RedactedCall
from schemas.extraction import Heard, ModelAnswer
from schemas.messages import Extracted, Resolved
from schemas.rules import RuleSet
from streams.errors import Refusal
from streams.large_calls import in_thread, is_large
from streams.model.local.reader import LocalModel
from streams.settings import PipelineSettings

log = structlog.get_logger()

NO_RULES = RuleSet()
NOT_NEEDED = ModelAnswer(status="not_needed")
PENDING = ModelAnswer(status="pending")
_OFF = ModelAnswer(status="off")


class Steps:
    def __init__(self, settings: PipelineSettings, model: Model | None = None) -> None:
        self.settings = settings
        self.policy = settings.policy
        self.model = model
        try:
            self._dictionary = load_dictionary(settings.dictionary)
        except ValueError as error:
            raise Refusal(f"AFTERCALL_DICTIONARY: {error}") from None
        self.local_model = LocalModel(settings)
        self._fields = custom_fields(settings)

    def redact(self, call: Call, received_at: datetime) -> RedactedCall:
        return redact_call(
            call, received_at=received_at, key_names=self.settings.keys, fields=self._fields
        )

    def listen(self, call: RedactedCall) -> Heard:
        return listen(call.turns, self._dictionary)

    async def read(self, calls: Sequence[RedactedCall]) -> list[Heard]:
        """All that can be learned from the words without the hosted model."""
        heard = []
        for call, windows in zip(calls, await self.score(calls), strict=True):
            read = partial(self._read_one, windows=windows)
            heard.append(await in_thread(read, call) if is_large(call) else read(call))
        return heard

    async def score(self, calls: Sequence[RedactedCall]) -> list[list[Scored]]:
        """Each call's windows with the local model's scores; none where it did not read them."""
        if not any(call.callee_spoke for call in calls) or not await self.local_model.is_ready():
            return [[] for _ in calls]
        cut = [windows_of(call.turns, self._dictionary) for call in calls]
        scores = iter(await self.local_model.score(list(chain.from_iterable(cut))))
        return [[Scored(window, next(scores)) for window in windows] for windows in cut]

    def _read_one(self, call: RedactedCall, windows: Sequence[Scored]) -> Heard:
        if windows and (version := self.local_model.version):
            return read_together(call.turns, self._dictionary, windows, version)
        return self.listen(call)

    def without_asking(self, call: RedactedCall, heard: Heard) -> ModelAnswer | None:
        """The model step's result where it takes no request; None where it does."""
        if not call.callee_spoke:
            return NOT_NEEDED
        if not needs_model(call, provider_findings(call, heard, self.policy), heard):
            return NOT_NEEDED
        if self.settings.markers == "off" and not self._open_fields(call):
            decided = resolve(call, heard, NOT_NEEDED, self.policy, schedule=False)
            if is_settled(decided, said_little=said_little(call, heard)):
                return NOT_NEEDED
        if call.mode == "rehearsal":
            return impersonate(call, heard, self.settings.markers)
        return None if self.model else _OFF

    async def ask(self, call: RedactedCall, heard: Heard, rules: RuleSet = NO_RULES) -> ModelAnswer:
        assert self.model is not None
        questions = open_questions(resolve(call, heard, NOT_NEEDED, self.policy, schedule=False))
        wanted = Wanted(self.settings.markers, questions, self._open_fields(call))
        return await ask_model(call, self.model, rules=rules, wanted=wanted)

    def _open_fields(self, call: RedactedCall) -> CustomFields:
        return {n: one for n, one in self._fields.items() if one.question and n not in call.fields}

    def resolve(self, extracted: Extracted) -> Resolved:
        call, heard, answer = extracted.call, extracted.heard, extracted.answer
        disposition = resolve(call, heard, answer, self.policy)
        return Resolved(
            call=call,
            heard=heard,
            answer=answer,
            attempt=extracted.attempt,
            disposition=disposition,
            conduct=check_conduct(
                call.turns, disposition.vector, self.settings.conduct_checks, self._dictionary
            ),
        )

    async def answer(self, pending: Resolved, rules: RuleSet = NO_RULES) -> Resolved:
        """Decide a call again with the hosted model's answer."""
        call, heard = pending.call, pending.heard
        answer = self.without_asking(call, heard) or await self.ask(call, heard, rules)
        answer = limited_to_what_was_read(answer, call, heard)
        attempt = pending.attempt + 1
        return self.resolve(Extracted(call=call, heard=heard, answer=answer, attempt=attempt))

    async def decide_unasked(self, call: RedactedCall) -> Resolved:
        """For a call that is kept only if it holds an opt-out, and is not worth a request."""
        [heard] = await self.read([call])
        return self.resolve(Extracted(call=call, heard=heard, answer=NOT_NEEDED))

    async def decide(self, call: RedactedCall, rules: RuleSet = NO_RULES) -> Resolved:
        """Extraction and resolution in one go, with nothing stored."""
        [heard] = await self.read([call])
        answer = self.without_asking(call, heard) or await self.ask(call, heard, rules)
        return self.resolve(Extracted(call=call, heard=heard, answer=answer))


def custom_fields(settings: PipelineSettings) -> CustomFields:
    try:
        return load_fields(settings.fields)
    except ValueError as error:
        raise Refusal(f"AFTERCALL_FIELDS: {error}") from None


@asynccontextmanager
async def open_model(settings: PipelineSettings) -> AsyncIterator[Model | None]:
    """The model behind its circuit breaker, or None where there is no key."""
    if settings.openai_api_key is None:
        yield None
        return

    # The SDK takes over a second to import.
    from streams.model.breaker import Breaker
    from streams.model.client import OpenAIModel

    model = OpenAIModel(
        api_key=settings.openai_api_key.get_secret_value(),
        base_url=settings.openai_base_url,
        name=settings.openai_model,
        timeout_s=settings.model_timeout_s,
        prices=settings.model_prices,
    )
    if model.prices is None:
        log.warning("the model's cost is unknown and uncapped until AFTERCALL_MODEL_PRICES is set")
    try:
        yield Breaker(model)
    finally:
        await model.close()

"""Calls in files through the same steps as any other: `aftercall eval` and `explain`."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from pydantic import ValidationError

from aftercall.commands.accuracy.labels import Expected, Labels
from aftercall.commands.accuracy.scores import Judged, Scores, score
from aftercall.files import CallFiles
from agents.aggregation import merge_calls
from agents.extraction.local.scored import Scored
from schemas.base import BadRecord, Contract
from schemas.call import Call, RedactedCall
from schemas.extraction import Heard
from schemas.messages import Resolved
from streams.clock import utc_now
from streams.settings import PipelineSettings
from streams.steps import Steps, open_model


class ModelUse(Contract):
    name: str
    requests: int
    failures: dict[str, int]  # by cause; such a call is scored without the hosted model
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float


class Report(Contract):
    calls: int
    left_out: int  # calls with no label, and rehearsals
    dictionary_version: str | None
    local_model_version: str | None = None
    # Without the hosted model: the phrase list and the local model, unless that is off.
    without_model: Scores
    phrase_list_alone: Scores | None = None
    with_model: Scores | None = None
    model: ModelUse | None = None


@dataclass(frozen=True, slots=True)
class Explanation:
    resolved: Resolved
    # What each of the two readers found, before they were weighed together.
    by_phrase_list: Heard
    by_local_model: list[Scored]


async def evaluate_files(rows: CallFiles, settings: PipelineSettings, *, ask_model: bool) -> Report:
    steps = Steps(settings)
    calls, labels = _read(rows, steps)
    scored = [call for call in calls if call.call_id in labels and call.mode != "rehearsal"]

    def scores(verdicts: Sequence[Resolved]) -> Scores:
        return score(
            [
                Judged(one.call_id, labels[one.call_id], one.disposition, one.call.callee_spoke)
                for one in verdicts
            ]
        )

    verdicts = [await steps.decide(call) for call in scored]
    alone = with_model = use = None
    if steps.local_model.version:
        phrase_list = Steps(settings.model_copy(update={"local_model": "off"}))
        alone = scores([await phrase_list.decide(call) for call in scored])
    if ask_model and settings.openai_api_key:
        asked = await _decide_with_model(scored, settings)
        with_model, use = scores(asked), _model_use(asked, settings.openai_model)
    return Report(
        calls=len(scored),
        left_out=len(calls) - len(scored),
        dictionary_version=verdicts[0].heard.dictionary_version if verdicts else None,
        local_model_version=steps.local_model.version,
        without_model=scores(verdicts),
        phrase_list_alone=alone,
        with_model=with_model,
        model=use,
    )


async def decide_one(events: Sequence[Call], settings: PipelineSettings) -> Explanation:
    """`events` are one call's, in any order."""
    async with open_model(settings) as model:
        steps = Steps(settings, model)
        call = reduce(merge_calls, (steps.redact(event, utc_now()) for event in events))
        [windows] = await steps.score([call])
        return Explanation(await steps.decide(call), steps.listen(call), windows)


def _read(rows: CallFiles, steps: Steps) -> tuple[list[RedactedCall], dict[str, Labels]]:
    """The events of one call are merged, and any of them may carry its labels."""
    calls: dict[str, RedactedCall] = {}
    labels: dict[str, Labels] = {}
    for row in rows:
        try:
            found = Labels.model_validate({k: v for k, v in row.record.items() if v is not None})
        except ValidationError as error:
            rows.report(row.where, BadRecord.from_validation(error))
            continue
        call = steps.redact(row.call, utc_now())
        known = calls.get(call.call_id)
        calls[call.call_id] = merge_calls(known, call) if known else call
        if found.expected != Expected():
            labels[call.call_id] = found
    return list(calls.values()), labels


async def _decide_with_model(
    calls: Sequence[RedactedCall], settings: PipelineSettings
) -> list[Resolved]:
    async with open_model(settings) as model:
        steps, slots = Steps(settings, model), asyncio.Semaphore(settings.model_concurrency)

        async def decide(call: RedactedCall) -> Resolved:
            async with slots:
                return await steps.decide(call)

        return await asyncio.gather(*map(decide, calls))


def _model_use(verdicts: Sequence[Resolved], name: str) -> ModelUse:
    answers = [one.answer for one in verdicts if one.answer.status in ("ok", "failed")]
    return ModelUse(
        name=name,
        requests=len(answers),
        failures=Counter(answer.failure for answer in answers if answer.failure),
        prompt_tokens=sum(answer.usage.prompt_tokens for answer in answers),
        completion_tokens=sum(answer.usage.completion_tokens for answer in answers),
        cost_usd=sum(answer.usage.cost_usd for answer in answers),
    )

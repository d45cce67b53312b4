"""Running the gate: choose the calls, decide them afresh, and store the report with the rule."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from aftercall.commands.rules.stored import change, refusing
from agents.learning.gate import RUNS, Bill, Trial, decision_of, is_fair_test, judge, trial_of
from agents.learning.lifecycle import bar_for, evaluated, reactions_tested, snapshots
from agents.learning.notes import Lesson, lesson_of, write_note
from agents.model import ModelUnavailable
from schemas.rules import Bar, Decision, GateReport, NoteTest, Rule, RuleSet, Tally
from schemas.state import CallState
from streams.backend import Backend
from streams.clock import utc_now
from streams.errors import Refusal
from streams.steps import Steps
from streams.workers.learner import earlier_lessons, reviewed_calls

# Each source whose reactions are tested costs as much as a whole evaluation.
MAX_TESTED_SOURCES = 3


@dataclass(frozen=True, slots=True)
class Drafts:
    """The rule from each writing of the notes; None where it gave none. They are never stored."""

    without_reactions: list[str | None]
    with_reactions: list[str | None]


class Evaluation:
    """One run of the gate on one rule. `steps` must have a model.

    `on_start` is told the numbers of calls and of requests before those requests are made.
    """

    def __init__(
        self,
        backend: Backend,
        steps: Steps,
        rule: Rule,
        max_calls: int,
        on_start: Callable[[int, int], None] = lambda calls, requests: None,
    ) -> None:
        assert steps.model is not None
        self._backend = backend
        self._steps = steps
        self._model = steps.model
        self._rule = rule
        self._max_calls = max_calls
        self._on_start = on_start
        self._bill = Bill()
        self._slots = asyncio.Semaphore(steps.settings.model_concurrency)

    async def of_rule(self, by: str, bar: Bar | None = None) -> Rule:
        rule = self._rule
        with refusing("evaluate", rule.rule_id):
            fixed = bar_for(rule, bar)
            without, with_rule = snapshots(rule, await self._backend.tables.rules(live_only=True))
            calls = await self._later_calls(rule.sources[0].at if rule.sources else rule.created_at)
            report = await self._compare(calls, without, [(without, with_rule)] * RUNS)
            return await change(
                self._backend, rule.rule_id, lambda rule: evaluated(rule, report, fixed, by)
            )

    async def of_reactions(self, bar: Bar | None = None) -> tuple[Rule, Drafts]:
        """Write the rule's notes again, with and without the reactions; each draft gets one run."""
        rule = self._rule
        with refusing("evaluate", rule.rule_id):
            fixed = bar_for(rule, bar)
            base, _ = snapshots(rule, await self._backend.tables.rules(live_only=True))
            lessons = await self._lessons()
            calls = await self._later_calls(max(lesson.review.at for lesson in lessons))
            drafts = Drafts(
                await self._draft(lessons, reactions=False),
                await self._draft(lessons, reactions=True),
            )
            notes = await self._of_notes(lessons, calls, base)
            runs = _runs(base, drafts.without_reactions, drafts.with_reactions)
            report = await self._compare(calls, base, runs)
            report = report.model_copy(update={"interesting": notes})
            stored = await change(
                self._backend, rule.rule_id, lambda rule: reactions_tested(rule, report, fixed)
            )
        return stored, drafts

    async def _of_notes(
        self, lessons: Sequence[Lesson], calls: Sequence[CallState], base: RuleSet
    ) -> NoteTest:
        """Whether a note adds anything to a bare `interesting`."""
        learned = [
            (bool(kept.review.note), bool(kept.learned.prediction_rule))
            async for state in reviewed_calls(self._backend.tables, self._rule.campaign)
            for kept in state.applied_reviews
            if kept.review.reaction == "interesting" and kept.learned
        ]
        tallies = {
            has_note: Tally(
                reviews=sum(noted == has_note for noted, _ in learned),
                rules=learned.count((has_note, True)),
            )
            for has_note in (True, False)
        }
        effect = None
        if noted := [x for x in lessons if x.review.reaction == "interesting" and x.review.note]:
            bare = [replace(x, review=x.review.model_copy(update={"note": None})) for x in noted]
            sides = [await self._draft(side, reactions=True) for side in (bare, noted)]
            effect = (await self._compare(calls, base, _runs(base, *sides))).overall
        return NoteTest(with_note=tallies[True], without_note=tallies[False], effect=effect)

    async def _later_calls(self, written_after: datetime) -> list[CallState]:
        """The newest that are a fair test. No rule can touch a call that the model never sees."""
        rule, steps = self._rule, self._steps
        calls: list[CallState] = []
        low = written_after.timestamp()
        async for state in reviewed_calls(self._backend.tables, rule.campaign, low=low):
            assert state.resolved is not None
            call = state.resolved.call
            fair = is_fair_test(state, rule, written_after)
            if fair and steps.without_asking(call, steps.listen(call)) is None:
                calls.append(state)
            if len(calls) == self._max_calls:
                break
        if not calls:
            raise Refusal(
                f"nothing to test {rule.rule_id} on: no call in its campaign that needs the model "
                "has been reviewed since the rule's source"
            )
        return calls

    async def _lessons(self) -> list[Lesson]:
        sources = self._rule.sources
        states = await self._backend.tables.get([source.call_id for source in sources])
        lessons = [
            lesson_of(state, kept)
            for source, state in zip(sources, states, strict=True)
            if state and state.text == "kept"
            for kept in state.applied_reviews
            if kept.review.review_id == source.review_id
            and (kept.review.reaction or kept.review.note)
        ]
        if not lessons:
            raise Refusal(f"no source of {self._rule.rule_id} has a reaction or a note to test")
        return lessons[:MAX_TESTED_SOURCES]

    async def _draft(self, lessons: Sequence[Lesson], *, reactions: bool) -> list[str | None]:
        drafts = []
        for lesson in lessons:
            earlier = await earlier_lessons(self._backend.tables, lesson)
            for _ in range(RUNS):
                try:
                    note = await write_note(
                        lesson, earlier, self._model, reactions=reactions, temperature=1
                    )
                except ModelUnavailable as outage:
                    # Taken for "no rule", a failure would count against its side on every call.
                    raise Refusal(
                        f"the model wrote no note ({outage.failure}); try again"
                    ) from None
                self._bill.add(note.usage)
                drafts.append(note.prediction_rule)
        return drafts

    async def _compare(
        self, calls: Sequence[CallState], snapshot: RuleSet, runs: Sequence[tuple[RuleSet, RuleSet]]
    ) -> GateReport:
        """`runs` holds the rules of each run: without the change, and with it."""
        self._on_start(len(calls), 2 * len(calls) * len(runs))
        trials = await asyncio.gather(*(self._try(state, runs) for state in calls))
        if not any(trial.answered for trial in trials):
            causes = ", ".join(self._bill.failures)
            raise Refusal(f"too many requests failed to score any call ({causes}); try again")
        return judge(
            trials, self._bill, model=self._model.name, rules_version=snapshot.version, at=utc_now()
        )

    async def _try(self, state: CallState, runs: Sequence[tuple[RuleSet, RuleSet]]) -> Trial:
        # The two sides take turns, so that an outage or a drift in the model meets both alike.
        made = await asyncio.gather(*(self._decide(state, rules) for run in runs for rules in run))
        return trial_of(state, list(filter(None, made[::2])), list(filter(None, made[1::2])))

    async def _decide(self, state: CallState, rules: RuleSet) -> Decision | None:
        assert state.resolved is not None
        async with self._slots:
            resolved = await self._steps.decide(state.resolved.call, rules)
        self._bill.add(resolved.answer.usage, resolved.answer.failure)
        return decision_of(resolved.disposition) if resolved.answer.status == "ok" else None


def _runs(
    base: RuleSet, drafts: Sequence[str | None], rivals: Sequence[str | None]
) -> list[tuple[RuleSet, RuleSet]]:
    def adding(draft: str | None) -> RuleSet:
        return RuleSet(texts=(*base.texts, draft)) if draft else base

    return [(adding(one), adding(other)) for one, other in zip(drafts, rivals, strict=True)]

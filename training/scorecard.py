"""Scores whole verdicts, as a dialer would get them, against labelled calls."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from rich.console import Console
from rich.progress import track
from rich.table import Table

from agents.extraction.local.labels import MACHINE_LABELS, VALUE_OF
from agents.resolution import next_action
from schemas.disposition import FLAG_NAMES, RECORDINGS, VALUES, WRONG_NUMBERS, Disposition
from streams.settings import PipelineSettings
from streams.steps import Steps
from training.calls import Labelled

Model = Path | Literal["off"] | None


@dataclass
class Tally:
    """For each measure, how many cases counted and how many there were."""

    counts: dict[str, tuple[int, int]] = field(default_factory=dict)

    def add(self, measure: str, counts: bool) -> None:
        hits, cases = self.counts.get(measure, (0, 0))
        self.counts[measure] = hits + counts, cases + 1

    def cell(self, measure: str) -> str:
        hits, cases = self.counts.get(measure, (0, 0))
        return f"{hits / cases:.1%} ({hits}/{cases})" if cases else ""


async def print_scorecard(
    sets: Mapping[str, Sequence[Labelled]], models: Mapping[str, Model]
) -> None:
    """A table for each set of calls, with a column for each model."""
    readers = {name: await open_steps(model) for name, model in models.items()}
    for title, calls in sets.items():
        tallies = [await _tally(calls, steps) for steps in readers.values()]
        table = Table("Measure", *readers, title=f"{title}: {len(calls)} calls", box=None)
        for measure in sorted({measure for tally in tallies for measure in tally.counts}):
            table.add_row(measure, *(tally.cell(measure) for tally in tallies))
        Console(width=120).print(table, "")


async def open_steps(model: Model) -> Steps:
    """With the default settings, whatever the environment says."""
    steps = Steps(PipelineSettings.model_construct(local_model=model))
    if model != "off":
        await steps.local_model.load()
    return steps


async def _tally(calls: Sequence[Labelled], steps: Steps) -> Tally:
    tally = Tally()
    for labelled in track(calls, "Scoring", transient=True, console=Console(stderr=True)):
        verdict = (await steps.decide_unasked(labelled.call)).disposition
        action = next_action(verdict, steps.policy, queued=bool(verdict.review_reasons))
        for measure, counts in measures(truth_of(labelled), verdict, action):
            tally.add(measure, counts)
    return tally


def truth_of(labelled: Labelled) -> Mapping[str, Any]:
    """The labels of the whole call, under the names that `expected` gives them."""
    if labelled.tags is None:
        party = labelled.expected.get("d2")
        known = party not in (None, "UNKNOWN")
        return ({"wrong_number": party in WRONG_NUMBERS} if known else {}) | labelled.expected
    said = [label for tags in labelled.tags.values() for label in sorted(tags)]
    parties = [VALUE_OF[label] for label in said if VALUE_OF.get(label) in VALUES["d2Party"]]
    answers = [label for label in said if label in ("agreed", "not_interested")]
    machine = not parties and any(label in MACHINE_LABELS for label in said)
    truth = {
        "d2": parties[-1] if parties else "UNKNOWN",
        "wrong_number": bool(parties) and parties[-1] in WRONG_NUMBERS,
        "do_not_call": "opt_out" in said,
        "machine": machine,
        "dead_number": "dead_number" in said,
        "callback": "callback" in said,
        "flags": [name for name in FLAG_NAMES if name in said],
    }
    if answers and "opt_out" not in said:
        truth["answer"] = "agreed" if answers[-1] == "agreed" else "refused"
    return truth


def measures(
    truth: Mapping[str, Any], verdict: Disposition, action: str
) -> Iterator[tuple[str, bool]]:
    """Each measure that this call's labels allow, and whether the call counts towards it."""
    party, reasons = verdict.vector.value("d2Party"), verdict.review_reasons
    suppressed, wrong = action == "suppress", party in WRONG_NUMBERS
    recording = verdict.vector.value("d1Connection") in RECORDINGS
    if truth.get("do_not_call"):
        yield "Opt-outs suppressed", suppressed
        yield "Opt-outs suppressed or queued as one", suppressed or "possible_opt_out" in reasons
    elif truth.get("do_not_call") is False:
        yield "Opt-outs invented", suppressed
    if truth.get("wrong_number"):
        yield "Wrong numbers found", wrong
    elif truth.get("wrong_number") is False:
        yield "Wrong numbers invented", wrong
    if truth.get("do_not_call") is False and truth.get("wrong_number") is False:
        yield "Neither, taken for one", suppressed or wrong
        yield (
            "Neither, queued as one",
            bool({"possible_opt_out", "possible_wrong_number"} & {*reasons}),
        )
    if truth.get("callback") is False:
        yield "Callbacks invented", verdict.vector.value("d4Outcome") == "CALLBACK"

    if "d2" in truth and party:
        yield "Who answered, precision", party == truth["d2"]
    if truth.get("d2", "UNKNOWN") != "UNKNOWN":
        yield "Who answered, recall", party == truth["d2"]
    if truth.get("machine"):
        yield "Machines recognised", recording
    elif truth.get("machine") is False:
        yield "Machines invented", recording
        if "d2" in truth:
            yield "Answered calls queued", bool(reasons)
    if truth.get("dead_number"):
        yield "Dead numbers retried", action == "retry"

    if truth.get("answer") == "refused":
        yield "Refusals found", verdict.headline == "not_interested"
        yield "Refusals read as interest", verdict.headline in ("interested", "success")
    elif truth.get("answer") == "agreed":
        yield "Agreements stopped", action in ("stop", "suppress")
    if (flags := truth.get("flags")) is not None:
        raised = {flag.name for flag in verdict.flags}
        yield from (("Flags, precision", name in flags) for name in raised)
        yield from (("Flags, recall", name in raised) for name in flags)
        if not flags:
            yield "Flags invented, calls", bool(raised)

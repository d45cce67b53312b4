"""One decision, laid out step by step: `aftercall explain`."""

from collections.abc import Iterator, Sequence

from aftercall.cli.output.terminal import columns
from agents.resolution import WATERFALL, Policy, headline_of, next_action, provider_findings
from schemas.disposition import Dimension, Disposition, Evidence, Finding
from schemas.extraction import Heard, ModelAnswer
from schemas.messages import Resolved

Rows = list[tuple[str, ...]]

_NOT_ASKED = {
    "off": "not asked: OPENAI_API_KEY is not set",
    "not_needed": "not asked: nobody spoke, or a machine or a wrong number was found",
}


def as_text(resolved: Resolved, policy: Policy) -> str:
    return "\n\n".join("\n".join([title, *lines]) for title, lines in _blocks(resolved, policy))


def _blocks(resolved: Resolved, policy: Policy) -> Iterator[tuple[str, list[str]]]:
    call, heard, disposition = resolved.call, resolved.heard, resolved.disposition
    facts: Rows = [
        ("id", call.call_id),
        ("provider", call.provider),
        ("ended", call.end_reason or call.ending),
    ]
    yield "Call", columns(facts + [("summary", call.summary or "")] * bool(call.summary))
    turns = [(str(index), turn.speaker, turn.text) for index, turn in enumerate(call.turns)]
    yield "Turns, redacted", columns(turns or [("none",)])
    yield "Step 1: the provider", _candidates(provider_findings(call, heard, policy))
    yield f"Step 2: the phrase list, version {heard.dictionary_version}", _phrase_list(heard)
    yield "Step 3: the model", _model(resolved.answer)
    yield "Waterfall", columns([_waterfall_row(dimension, disposition) for dimension in WATERFALL])
    yield "Verdict", columns(_verdict(disposition, policy))


def _quoted(evidence: Sequence[Evidence]) -> str:
    return "; ".join(f'turn {one.turn}: "{one.quote}"' for one in evidence)


def _candidates(findings: Sequence[Finding]) -> list[str]:
    rows = [
        (one.dimension, one.value, f"{one.confidence:.2f}", one.source, _quoted(one.evidence))
        for one in findings
    ]
    return columns(rows or [("no candidate",)])


def _phrase_list(heard: Heard) -> list[str]:
    hints = [(f"hint: {hint.kind}", _quoted([hint.evidence])) for hint in heard.hints]
    return _candidates(heard.findings) + columns(hints)


def _model(answer: ModelAnswer) -> list[str]:
    if answer.status != "ok":
        return columns([(_NOT_ASKED.get(answer.status, f"failed: {answer.failure}"),)])
    notes: Rows = [("model", f"{answer.model}, cost ${answer.usage.cost_usd:.5f}")]
    if answer.reasoning:
        notes.append(("reasoning", answer.reasoning))
    return _candidates(answer.findings) + columns(notes)


def _waterfall_row(dimension: Dimension, disposition: Disposition) -> tuple[str, ...]:
    entry = disposition.vector.entries().get(dimension)
    if entry is None:
        return dimension, "empty", "", ""
    headline, decided_by = headline_of(entry.value), disposition.decided_by
    if dimension == decided_by:
        result = f"-> {headline}"
    elif headline is None:
        result = "gives no headline"
    elif decided_by and WATERFALL.index(dimension) < WATERFALL.index(decided_by):
        result = f"would give {headline}, but the provider's headline stands"
    else:
        result = "not reached"
    if entry.outranked:
        result += "; outranks " + ", ".join(f"{f.value} ({f.source})" for f in entry.outranked)
    return dimension, entry.value, entry.source, result


def _verdict(disposition: Disposition, policy: Policy) -> Rows:
    reasons = disposition.review_reasons
    rows: Rows = [
        ("headline", disposition.headline),
        ("next action", next_action(disposition, policy, queued=bool(reasons))),
        ("review", ", ".join(reasons) or "not needed"),
    ]
    if callback := disposition.callback:
        when = f'"{callback.when}"' if callback.when else "no time given"
        rows.append(("callback", when + ", on another number" * callback.other_number))
    return rows

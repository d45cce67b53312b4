"""One decision, laid out step by step: `aftercall explain`."""

from collections.abc import Iterator, Sequence

from aftercall.cli.output.terminal import columns
from aftercall.commands.accuracy.evaluation import Explanation
from agents.extraction.local.scored import Scored
from agents.resolution import WATERFALL, Policy, headline_of, next_action, provider_findings
from schemas.disposition import Dimension, Disposition, Evidence, Finding
from schemas.extraction import Heard, ModelAnswer

Rows = list[tuple[str, ...]]

_SHOWN_FROM = 0.05
_NOT_READ = "did not read it: it is off or missing, nobody spoke, or the call is too long"
_NOT_ASKED = {
    "off": "not asked: OPENAI_API_KEY is not set",
    "not_needed": "not asked: nobody spoke, or a machine or a wrong number was found",
}


def as_text(explanation: Explanation, policy: Policy) -> str:
    return "\n\n".join("\n".join([title, *lines]) for title, lines in _blocks(explanation, policy))


def _blocks(explanation: Explanation, policy: Policy) -> Iterator[tuple[str, list[str]]]:
    resolved = explanation.resolved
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
    title = f"Step 2: the phrase list, version {heard.dictionary_version}"
    yield title, _reading(explanation.by_phrase_list)
    if version := heard.local_model_version:
        yield f"Step 3: the local model, version {version}", _scores(explanation.by_local_model)
        yield "Steps 2 and 3, weighed together", _reading(heard)
    else:
        yield "Step 3: the local model", columns([(_NOT_READ,)])
    yield "Step 4: the hosted model", _model(resolved.answer)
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


def _reading(heard: Heard) -> list[str]:
    hints = [(f"hint: {hint.kind}", _quoted([hint.evidence])) for hint in heard.hints]
    flags = [(f"flag: {flag.name}", _quoted(flag.evidence)) for flag in heard.flags]
    return _candidates(heard.findings) + columns(hints + flags)


def _scores(windows: Sequence[Scored]) -> list[str]:
    rows = [
        (label, f"{chance:.2f}", _quoted([one.window.evidence]))
        for one in windows
        for label, chance in sorted(one.scores.items(), key=lambda score: -score[1])
        if chance >= _SHOWN_FROM
    ]
    return columns(rows or [(f"no score of {_SHOWN_FROM} or more",)])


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
        if callback.not_before:
            when += f", from {callback.not_before.isoformat(' ', 'minutes')}"
        rows.append(("callback", when + ", on another number" * callback.other_number))
    return rows

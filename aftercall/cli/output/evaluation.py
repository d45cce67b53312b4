"""An evaluation as text for people."""

from collections.abc import Iterator, Mapping

from aftercall.cli.output.terminal import columns
from aftercall.commands.accuracy.evaluation import ModelUse, Report
from aftercall.commands.accuracy.scores import WHO, Accuracy, Miss, Rate, Scores


def as_text(report: Report) -> str:
    left_out = f" ({report.left_out:,} left out: no label, or a rehearsal)" * bool(report.left_out)
    readers = (
        f"dictionary {report.dictionary_version}, local model {report.local_model_version or 'off'}"
    )
    lines = [
        f"{report.calls:,} labelled calls{left_out}, {readers}.",
        "In brackets: 95% Wilson intervals.",
        *_section("Without the hosted model", report.without_model),
    ]
    if report.phrase_list_alone:
        lines += _measures("The phrase list alone", report.phrase_list_alone)
    if report.with_model and report.model:
        lines += [*_section("With the hosted model", report.with_model), "", _cost(report.model)]
    return "\n".join(lines)


def _measures(title: str, scores: Scores) -> Iterator[str]:
    measures = {
        "D2 precision": scores.d2.precision,
        "D2 recall": scores.d2.recall,
        "Live leads read as a wrong number": scores.live_leads_lost,
        "Opt-outs found": scores.opt_outs_found,
        "Opt-outs invented": scores.opt_outs_invented,
        "Machines recognised": scores.machines_found,
        "Machines invented": scores.machines_invented,
        "Headlines right": scores.headlines_right,
        "Answered calls queued for review": scores.queued,
    }
    yield from ("", title)
    yield from columns([(name, _rate(rate)) for name, rate in measures.items() if rate.of])


def _section(title: str, scores: Scores) -> Iterator[str]:
    yield from _measures(title, scores)
    if scores.d2.precision.of or scores.d2.recall.of:
        yield from ("", "Confusion matrix: labels down, verdicts across")
        counts = [(label, *map(str, row.values())) for label, row in scores.confusion.items()]
        yield from columns([("", *WHO), *counts])
        yield from _breakdown("party", scores.by_party)
        yield from _breakdown("source", scores.by_source)
        yield from _breakdown("tag", scores.by_tag)
    yield from ("", f"Misses: {len(scores.misses):,}")
    yield from columns([_miss(miss) for miss in scores.misses])


def _breakdown(by: str, groups: Mapping[str, Accuracy]) -> list[str]:
    rows = [(name, _rate(group.precision), _rate(group.recall)) for name, group in groups.items()]
    return ["", f"D2 by {by}", *columns([("", "precision", "recall"), *rows])] if rows else []


def _rate(rate: Rate) -> str:
    if not rate.of:
        return "-"
    return f"{rate.rate:6.1%} [{rate.low:.1%}, {rate.high:.1%}] {rate.count:,}/{rate.of:,}"


def _miss(miss: Miss) -> tuple[str, ...]:
    why = f'{miss.source}: "{miss.quote}"' if miss.quote else miss.source or ""
    return miss.call_id, miss.label, f"expected {miss.expected}", f"got {miss.got}", why


def _cost(use: ModelUse) -> str:
    tokens = use.prompt_tokens + use.completion_tokens
    line = f"{use.name}: {use.requests:,} requests, {tokens:,} tokens, cost ${use.cost_usd:.4f}"
    if use.failures:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in use.failures.items())
        line += f"\nFailed, and so scored without the model: {causes}"
    return line

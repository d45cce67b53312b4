"""Rules and gate reports for the terminal."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from rich import box
from rich.console import Console
from rich.table import Column, Table

from aftercall.commands.coaching.wording import printable
from agents.learning.lifecycle import short_of_bar
from schemas.rules import Bar, Decision, Effect, GateReport, Rule, Side

_PIPED_WIDTH = 200
_GAP: dict[bool | None, str] = {
    True: "Rules alone leave a gap: even so, the strata marked fare worse than the other calls.",
    False: "Rules alone leave no gap that these calls can show, by constraint type or strategy.",
    None: "Too few calls with markers to say whether rules alone leave a gap in any stratum.",
}


def print_list(rules: Sequence[Rule]) -> None:
    table = _table(Column("Rule", no_wrap=True), "Campaign", "Status", "Sources", "Gate", "Text")
    for rule in rules:
        table.add_row(
            rule.rule_id,
            printable(rule.campaign or "-"),
            _status(rule),
            str(len(rule.sources)),
            f"{rule.gate.verdict} ({rule.gate.overall.calls} calls)" if rule.gate else "-",
            _text(rule),
        )
    _print(table)


def print_heading(rule: Rule) -> None:
    campaign = printable(rule.campaign or "(none)")
    _print(f"Rule {rule.rule_id}, campaign {campaign}: {_status(rule)}", _text(rule))


def print_provenance(rule: Rule, gists: Mapping[str, str]) -> None:
    sources = _table("Source call", "Review", "Reviewer", "When", "About")
    for source in rule.sources:
        cells = source.call_id, source.review_id, source.reviewer, _when(source.at)
        sources.add_row(*map(printable, (*cells, gists[source.call_id])))
    history = _table("When", "What", "By", "Detail")
    for event in rule.history:
        history.add_row(
            *map(printable, (_when(event.at), event.what, event.by or "", event.detail or ""))
        )
    _print("", sources, "", history)


def print_gate(report: GateReport, bar: Bar, gists: Mapping[str, str]) -> None:
    _print("", f"Gate: {report.verdict}. {report.reason}")
    _print_findings(report, "rule", gists)
    if report.verdict == "inconclusive":
        shortfall = short_of_bar(report, bar)
        met = f"It meets the bar of {bar} sharper, by which a person may promote a rule."
        _print(f"It does not meet the bar: {shortfall}." if shortfall else met)


def print_reactions(report: GateReport, gists: Mapping[str, str]) -> None:
    _print("", f"The reactions as a signal: {report.verdict}. {report.reason}")
    _print_findings(report, "reactions", gists)


def print_drafts(without: Sequence[str | None], with_reactions: Sequence[str | None]) -> None:
    table = _table("Written", "Times", "Rule")
    for side, drafts in (("without reactions", without), ("with reactions", with_reactions)):
        for draft, times in Counter(drafts).most_common():
            table.add_row(side, str(times), draft or "(none)")
    _print("", table)


def _print_findings(report: GateReport, subject: str, gists: Mapping[str, str]) -> None:
    sides = f"Without {subject}", f"With {subject}"
    effects = _table("Right", "Calls", *sides, "Change", "95% interval", "")
    effects.add_row("overall", *_figures(report.overall), style="bold")
    effects.add_row("headline", *_figures(report.headline))
    effects.add_row("D2", *_figures(report.party))
    for stratum in report.strata:
        name = f"{stratum.kind} {stratum.name}"
        effects.add_row(name, *_figures(stratum.effect), "gap" if stratum.gap else "")
    _print("", effects, "", _GAP[report.gap])
    _print(f"{len(report.sharper)} calls sharper, {len(report.broken)} broken.")

    if shown := report.cases if report.verdict == "inconclusive" else report.broken:
        cases = _table("Call", "About", "Reviewed", *sides, "Effect")
        for case in shown:
            about = map(printable, (case.call_id, gists[case.call_id]))
            runs = _runs(case.without), _runs(case.with_rule)
            cases.add_row(*about, _decision(case.reviewed), *runs, case.effect)
        _print("", cases)

    snapshot = f"rules version {report.rules_version}" if report.rules_version else "no live rules"
    bill = f"{report.requests:,} requests, ${report.cost_usd:.4f}"
    _print("", f"{_when(report.at)}, {printable(report.model)}, against {snapshot}: {bill}.")
    if report.failures:
        failed = ", ".join(f"{n} {failure}" for failure, n in report.failures.items())
        _print(f"Failed requests were not scored: {failed}. {report.unscored} calls were left out.")


def _figures(effect: Effect) -> tuple[str, ...]:
    return (
        str(effect.calls),
        f"{effect.without:.0%}",
        f"{effect.with_rule:.0%}",
        f"{effect.change:+.1%}",
        "{:+.1%} to {:+.1%}".format(*effect.interval),
    )


def _decision(decision: Decision) -> str:
    return f"{decision.headline}\n{decision.party or 'no D2'}"


def _runs(side: Side) -> str:
    right = f"right: headline {side.headline_right}/{side.runs}, D2 {side.party_right}/{side.runs}"
    return f"{_decision(side.usual)}\n{right}"


def _status(rule: Rule) -> str:
    by_hand = rule.status == "live" and rule.promotion and rule.promotion.how == "bar"
    return "live, by the bar" if by_hand else rule.status


def _text(rule: Rule) -> str:
    return printable(rule.text) or "(erased)"


def _when(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _table(*columns: str | Column) -> Table:
    folding = (Column(c, overflow="fold") if isinstance(c, str) else c for c in columns)
    return Table(*folding, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)


def _print(*parts: str | Table) -> None:
    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, str))

"""Rules and gate reports for the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from rich.table import Column

from aftercall.cli.output.terminal import new_table, printable, show
from agents.learning.lifecycle import short_of_bar
from schemas.rules import Bar, Decision, Effect, GateReport, NoteTest, Rule, Side

if TYPE_CHECKING:  # It imports SciPy, which listing rules does not need.
    from aftercall.commands.rules.evaluation import Drafts

_GAP: dict[bool | None, str] = {
    True: "Rules alone leave a gap: even so, the strata marked fare worse than the other calls.",
    False: "Rules alone leave no gap that these calls can show, by constraint type or strategy.",
    None: "Too few calls with markers to say whether rules alone leave a gap in any stratum.",
}


def print_list(rules: Sequence[Rule]) -> None:
    table = new_table(Column("Rule", no_wrap=True), "Campaign", "Status", "Sources", "Gate", "Text")
    for rule in rules:
        table.add_row(
            rule.rule_id,
            printable(rule.campaign or "-"),
            _status(rule),
            str(len(rule.sources)),
            f"{rule.gate.verdict} ({rule.gate.overall.calls} calls)" if rule.gate else "-",
            _text(rule),
        )
    show(table)


def print_rule(rule: Rule, summaries: Mapping[str, str]) -> None:
    _print_heading(rule)
    _print_provenance(rule, summaries)
    if rule.gate and rule.bar:
        _print_gate(rule.gate, rule.bar, summaries)
    if rule.reactions:
        _print_reactions(rule.reactions, summaries)


def print_evaluation(rule: Rule, drafts: "Drafts | None", summaries: Mapping[str, str]) -> None:
    """The test of the reactions if there are drafts; otherwise the test of the rule."""
    _print_heading(rule)
    if drafts and rule.reactions:
        _print_drafts(drafts.without_reactions, drafts.with_reactions)
        _print_reactions(rule.reactions, summaries)
    elif rule.gate and rule.bar:
        _print_gate(rule.gate, rule.bar, summaries)


def _print_heading(rule: Rule) -> None:
    campaign = printable(rule.campaign or "(none)")
    show(f"Rule {rule.rule_id}, campaign {campaign}: {_status(rule)}", _text(rule))


def _print_provenance(rule: Rule, summaries: Mapping[str, str]) -> None:
    sources = new_table("Source call", "Review", "Reviewer", "When", "About")
    for source in rule.sources:
        cells = source.call_id, source.review_id, source.reviewer, _when(source.at)
        sources.add_row(*map(printable, (*cells, summaries[source.call_id])))
    history = new_table("When", "What", "By", "Detail")
    for event in rule.history:
        history.add_row(
            *map(printable, (_when(event.at), event.what, event.by or "", event.detail or ""))
        )
    show("", sources, "", history)


def _print_gate(report: GateReport, bar: Bar, summaries: Mapping[str, str]) -> None:
    show("", f"Gate: {report.verdict}. {report.reason}")
    _print_findings(report, "rule", summaries)
    if report.verdict == "inconclusive":
        shortfall = short_of_bar(report, bar)
        met = f"It meets the bar of {bar} sharper, by which a person may promote a rule."
        show(f"It does not meet the bar: {shortfall}." if shortfall else met)


def _print_reactions(report: GateReport, summaries: Mapping[str, str]) -> None:
    show("", f"The reactions as a signal: {report.verdict}. {report.reason}")
    _print_findings(report, "reactions", summaries)
    if report.interesting:
        _print_notes(report.interesting)


def _print_notes(test: NoteTest) -> None:
    tallies = new_table("`interesting`", "Reviews", "Gave a rule")
    for name, tally in (("with a note", test.with_note), ("without a note", test.without_note)):
        tallies.add_row(name, str(tally.reviews), str(tally.rules))
    show("", tallies, "")
    if test.effect is None:
        show("No source of this rule is `interesting` with a note, so no note was put to the test.")
        return
    effects = new_table("Right", "Calls", "Without the note", "With it", "Change", "95% interval")
    effects.add_row("overall", *_figures(test.effect))
    show(effects)


def _print_drafts(without: Sequence[str | None], with_reactions: Sequence[str | None]) -> None:
    table = new_table("Written", "Times", "Rule")
    for side, drafts in (("without reactions", without), ("with reactions", with_reactions)):
        for draft, times in Counter(drafts).most_common():
            table.add_row(side, str(times), draft or "(none)")
    show("", table)


def _print_findings(report: GateReport, subject: str, summaries: Mapping[str, str]) -> None:
    sides = f"Without {subject}", f"With {subject}"
    effects = new_table("Right", "Calls", *sides, "Change", "95% interval", "")
    effects.add_row("overall", *_figures(report.overall), style="bold")
    effects.add_row("headline", *_figures(report.headline))
    effects.add_row("D2", *_figures(report.party))
    for stratum in report.strata:
        name = f"{stratum.kind} {stratum.name}"
        effects.add_row(name, *_figures(stratum.effect), "gap" if stratum.gap else "")
    show("", effects, "", _GAP[report.gap])
    show(f"{len(report.sharper)} calls sharper, {len(report.broken)} broken.")

    if shown := report.cases if report.verdict == "inconclusive" else report.broken:
        cases = new_table("Call", "About", "Reviewed", *sides, "Effect")
        for case in shown:
            about = map(printable, (case.call_id, summaries[case.call_id]))
            runs = _runs(case.without), _runs(case.with_rule)
            cases.add_row(*about, _decision(case.reviewed), *runs, case.effect)
        show("", cases)

    snapshot = f"rules version {report.rules_version}" if report.rules_version else "no live rules"
    bill = f"{report.requests:,} requests, ${report.cost_usd:.4f}"
    show("", f"{_when(report.at)}, {printable(report.model)}, against {snapshot}: {bill}.")
    if report.failures:
        failed = ", ".join(f"{n} {failure}" for failure, n in report.failures.items())
        show(f"Failed requests were not scored: {failed}. {report.unscored} calls were left out.")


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

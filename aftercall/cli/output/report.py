"""A report for the terminal, and as CSV."""

import csv
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator

from rich.table import Column

from aftercall.cli.output.terminal import new_table, printable, show
from aftercall.files.writing import csv_cell
from schemas.report import Interval, Report, ReportGroup

_MOST_ROWS = 100
_TEXT_WIDTH = 100
_CSV_FIELDS = [n for n in ReportGroup.model_fields if n not in ("conduct", "against_leader")]


def print_report(report: Report) -> None:
    if not report.calls:
        show("No call matches. Rehearsals are left out of reports.")
        return
    headings = ("Calls", "Reached", "Won", "Opt-outs", "Conduct faults", "Cost a win")
    table = new_table(printable(report.by), *(Column(h, justify="right") for h in headings))
    largest = {g.group for g in sorted(report.groups, key=lambda g: -g.calls)[:_MOST_ROWS]}
    for group in report.groups:
        if group.group in largest:
            table.add_row(
                "(none)" if group.group is None else printable(group.group),
                f"{group.calls:,}",
                _rate(group.reached, group.reach_rate, group.reach_interval),
                _rate(group.won, group.win_rate, group.win_interval),
                _rate(group.opt_outs, group.opt_out_rate, group.opt_out_interval),
                _rate(group.conduct_faults, group.conduct_rate, group.conduct_interval),
                _cost(group),
                style="bold" if report.different and group.group == report.leader else None,
            )
    show(table, "Wins and opt-outs are shares of reached calls. Ranges are 95% intervals.")
    if hidden := len(report.groups) - len(largest):
        show(f"{hidden:,} smaller groups are shown only with --csv or --json.")
    faults = sum((Counter(group.conduct) for group in report.groups), Counter[str]())
    counted = ", ".join(f"{name} {calls:,}" for name, calls in faults.most_common())
    for note in (*_notes(report), *([f"Conduct faults: {counted}."] if faults else [])):
        show("", textwrap.fill(printable(note), _TEXT_WIDTH))


def print_csv(report: Report) -> None:
    """The sentences go to standard error, so that the output is one table."""
    table = csv.writer(sys.stdout)
    table.writerow([*(c for name in _CSV_FIELDS for c in _columns(name)), "p_adjusted", "real"])
    for group in report.groups:
        cells: list[object] = []
        for name in _CSV_FIELDS:
            value = getattr(group, name)
            cells += (value or (None, None)) if name.endswith("_interval") else [value]
        against = group.against_leader
        cells += (against.p_adjusted, against.real) if against else (None, None)
        table.writerow(map(csv_cell, cells))
    for note in _notes(report):
        print(printable(note), file=sys.stderr)


def _columns(name: str) -> list[str]:
    stem = name.removesuffix("_interval")
    return [name] if stem == name else [f"{stem}_low", f"{stem}_high"]


def _notes(report: Report) -> Iterator[str]:
    yield report.verdict
    yield from (f"Warning: {warning}" for warning in report.warnings)
    yield from (drop.sentence for drop in report.caller_id_drops)
    if report.groups_left_out:
        yield f"The {report.groups_left_out:,} smallest groups are left out."


def _rate(count: int, rate: float | None, interval: Interval | None) -> str:
    if rate is None or interval is None:
        return "-"
    return f"{count:,} {rate:5.1%}\n{100 * interval[0]:.1f}-{interval[1]:.1%}"


def _cost(group: ReportGroup) -> str:
    if group.cost_per_win_usd is None or group.cost_per_win_interval is None:
        return "-"
    return "${:,.2f}\n${:,.2f}-{:,.2f}".format(group.cost_per_win_usd, *group.cost_per_win_interval)

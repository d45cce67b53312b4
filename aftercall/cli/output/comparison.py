"""A comparison for the terminal."""

from rich.table import Column, Table

from aftercall.cli.output.terminal import new_table, printable, show
from aftercall.commands.coaching.wording import scope, verdict
from agents.markers.features import LABELS
from schemas.comparison import Comparison, Group, Support, WinRate

_SUPPORT: dict[Support, str] = {
    "clear": "clear",
    "could_be_chance": "could be chance",
    "too_few": "too few calls",
}


def print_comparison(comparison: Comparison) -> None:
    show(scope(comparison, printable), verdict(comparison))
    for title, table in (
        ("Won against lost, by Cohen's d", _features(comparison)),
        ("Which strategy wins against which constraint", _matchups(comparison)),
    ):
        if table.rows:
            show("", title, table)


def _features(comparison: Comparison) -> Table:
    table = _table(["Feature"], ["Won (n)", "Lost (n)", "d", "95% interval"])
    for each in comparison.differentiators:
        table.add_row(
            printable(each.label),
            _mean(each.won),
            _mean(each.lost),
            f"{each.cohens_d:+.2f}",
            "{:+.2f} to {:+.2f}".format(*each.interval),
            _SUPPORT[each.support],
            style="bold" if each.support == "clear" else None,
        )
    # The rest of the two profiles: what has no effect size, unless it is zero throughout.
    won, lost = comparison.won.features, comparison.lost.features
    ranked = {each.feature for each in comparison.differentiators}
    for feature in sorted((won.keys() | lost.keys()) - ranked):
        groups = won.get(feature), lost.get(feature)
        if any(group and group.mean for group in groups):
            label = printable(LABELS.get(feature, feature))
            table.add_row(label, *map(_mean, groups), style="dim")
    return table


def _matchups(comparison: Comparison) -> Table:
    table = _table(["Constraint", "Answer"], ["Won", "95% interval", "Others won"])
    for each in comparison.matchups:
        clear = each.support == "clear"
        direction = ": wins more" if each.wins_more else ": wins less"
        table.add_row(
            each.constraint,
            each.strategy or "(unresolved)",
            _rate(each.those),
            "{:.0%} to {:.0%}".format(*each.those.interval or (0, 1)),
            _rate(each.others),
            _SUPPORT[each.support] + (direction if clear else ""),
            style="bold" if clear else None,
        )
    return table


def _table(names: list[str], figures: list[str]) -> Table:
    right_aligned = (Column(name, justify="right", no_wrap=True) for name in figures)
    return new_table(*names, *right_aligned, "Difference")


def _mean(group: Group | None) -> str:
    return f"{group.mean:.2f} ({group.calls})" if group and group.mean is not None else "-"


def _rate(wins: WinRate) -> str:
    return "-" if wins.rate is None else f"{wins.rate:.0%} ({wins.won}/{wins.calls})"

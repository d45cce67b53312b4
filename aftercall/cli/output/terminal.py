"""Columns and tables. Text from a call is made printable, so it cannot control the terminal."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

_PIPED_WIDTH = 200


def printable(text: str) -> str:
    """The text on one line, with a space for each control character."""
    return "".join(char if char.isprintable() else " " for char in text)


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines with aligned cells. The last cell may be any length."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)][:-1]
    return ["  ".join(["", *map(str.ljust, row, widths), row[-1]]).rstrip() for row in cells]


def new_table(*headings: str | Column) -> Table:
    folding = (Column(h, overflow="fold") if isinstance(h, str) else h for h in headings)
    return Table(
        *folding, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )


def show(*parts: str | Table) -> None:
    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, str))

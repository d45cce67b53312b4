"""Plain text in columns."""

from collections.abc import Sequence


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    # A call's own text must not be able to drive the terminal.
    cells = [["".join(c if c.isprintable() else " " for c in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)][:-1]
    return [
        "  ".join(
            ["", *map(str.ljust, row, widths), row[-1]]
        ).rstrip()  # the last may be any length
        for row in cells
    ]

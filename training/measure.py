"""`python -m training.measure PATH...`: the phrase list alone, beside both readers."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from training.calls import read_labelled
from training.scorecard import print_scorecard


def measure(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders; each gets a table.")],
    model: Annotated[Path | None, typer.Option(help="A folder; else the shipped model.")] = None,
) -> None:
    """Score labelled calls with the phrase list alone, and with the local model beside it."""
    sets = {str(path): read_labelled(path) for path in paths}
    asyncio.run(print_scorecard(sets, {"Phrase list alone": "off", "Both readers": model}))


if __name__ == "__main__":
    typer.run(measure)

"""What a check of the set-up can find. `serve` heeds these at start, and `doctor` prints them."""

from collections.abc import Iterable
from dataclasses import dataclass

import structlog

from streams.errors import Refusal

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Problem:
    # What is wrong, and what to change.
    text: str
    # Going on would lose data, or cannot work.
    fatal: bool = False


def refuse_if_fatal(problems: Iterable[Problem]) -> None:
    if fatal := [problem.text for problem in problems if problem.fatal]:
        raise Refusal("; ".join(fatal))


def heed(problems: list[Problem]) -> None:
    refuse_if_fatal(problems)
    for problem in problems:
        log.warning(problem.text)

"""A playbook as Markdown."""

import re
from collections.abc import Iterator, Sequence

from aftercall.cli.output.terminal import printable
from aftercall.commands.coaching.wording import scope, verdict
from agents.markers.features import LABELS
from agents.markers.playbook import Claim, Playbook
from schemas.comparison import Differentiator


def render(playbook: Playbook) -> str:
    return "\n\n".join(_blocks(playbook)) + "\n"


def _blocks(playbook: Playbook) -> Iterator[str]:
    yield "# Playbook"
    yield scope(playbook.comparison, _code)
    yield verdict(playbook.comparison)
    for section in playbook.sections:
        yield f"## {section.title}"
        for claim in section.claims:
            yield from _claim(claim)
    if playbook.other_signs:
        yield "## What else goes with winning or losing"
        yield "\n".join(map(_sign, playbook.other_signs))


def _claim(claim: Claim) -> Iterator[str]:
    if claim.advice:
        yield f"**{claim.advice}** {claim.coaching or ''}".rstrip()
    yield claim.evidence + _examples(claim.examples)


def _examples(call_ids: Sequence[str]) -> str:
    return f" Example calls: {', '.join(map(_code, call_ids))}." if call_ids else ""


def _sign(sign: Differentiator) -> str:
    low, high = sign.interval
    return (
        f"- {LABELS.get(sign.feature) or _code(sign.feature)}: "
        f"{sign.won.mean:.2f} on average in {sign.won.calls} won calls, "
        f"{sign.lost.mean:.2f} in {sign.lost.calls} lost "
        f"(d {sign.cohens_d:+.2f}; 95% interval {low:+.2f} to {high:+.2f})."
        f"{_examples(sign.examples)}"
    )


def _code(text: str) -> str:
    """A code span, inside which nothing is markup. Its fence is longer than any in the text."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, space = "`" * (longest + 1), " " if longest else ""
    return f"{fence}{space}{printable(text) or ' '}{space}{fence}"

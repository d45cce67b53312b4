"""The table and totals that `aftercall run` prints for people."""

import shutil
from collections import Counter
from dataclasses import dataclass, field

import typer

from aftercall.cli.common import counted
from aftercall.cli.output.terminal import printable
from agents.resolution import headline_of
from schemas.record import CallRecord

_WIDTHS = (18, 15, 15, 10)
_COLOURS = {"suppress": "red", "stop": "yellow", "follow_up": "green", "review": "magenta"}


def heading() -> str:
    return typer.style(_line("CALL", "WHO ANSWERED", "HEADLINE", "NEXT", "WHY"), bold=True)


def row(record: CallRecord) -> str:
    """One line a call, so that any number of them can be printed as they come."""
    vector = record.disposition_vector
    who = vector.value("d2Party") or vector.value("d1Connection") or "-"
    nobody = who in ("NO_ANSWER", "BUSY", "INVALID_NUMBER", "BLOCKED")
    line = _line(
        record.call_id, "-" if nobody else who, record.headline, record.next_action, _why(record)
    )
    return typer.style(line, fg=_COLOURS.get(record.next_action))


def _why(record: CallRecord) -> str:
    entries = record.disposition_vector.entries()
    behind = [e for e in entries.values() if headline_of(e.value) == record.headline]
    for entry in (*behind, entries.get("d2Party")):
        for finding in (entry, *entry.outranked) if entry else ():
            if entry and finding.evidence and finding.value == entry.value:
                return f'"{finding.evidence[0].quote}"'
    if record.review_reasons:
        return ", ".join(record.review_reasons)
    return f"({record.end_reason or record.source})"


def _line(*cells: str) -> str:
    *fixed, last = map(printable, cells)
    start = "".join(f"{cell:<{width}} " for cell, width in zip(fixed, _WIDTHS, strict=True))
    room = max(40, shutil.get_terminal_size((160, 24)).columns - len(start))
    return start + (last if len(last) <= room else last[: room - 1] + "\u2026")


@dataclass
class Totals:
    headlines: Counter[str] = field(default_factory=Counter)
    answered: int = 0
    queued: int = 0
    opt_outs_without_number: int = 0
    reused_ids: int = 0
    model_failed: int = 0
    cost_usd: float = 0

    def add(self, record: CallRecord) -> None:
        self.headlines[record.headline] += 1
        self.answered += record.disposition_vector.value("d1Connection") == "HUMAN"
        self.queued += record.needs_review
        self.opt_outs_without_number += "opt_out_without_number" in record.review_reasons
        self.reused_ids += record.call_id != record.provider_call_id
        self.model_failed += record.extraction.status == "failed"
        self.cost_usd += record.extraction.cost_usd

    def __str__(self) -> str:
        calls = self.headlines.total()
        if not calls:
            return "0 calls"
        lines = [
            f"{counted(calls, 'call')}, {self.answered:,} reached a person, "
            f"{self.queued:,} for review ({self.queued / calls:.1%})",
            ", ".join(f"{name} {count:,}" for name, count in self.headlines.most_common()),
        ]
        if self.opt_outs_without_number:
            lines.append(
                f"warning: {counted(self.opt_outs_without_number, 'opt-out')} with no readable "
                "number cannot be suppressed; check the phone field and AFTERCALL_REGION"
            )
        if self.reused_ids:
            lines.append(
                f"{counted(self.reused_ids, 'call')} came under another call's id, "
                "and got a derived one"
            )
        if self.cost_usd or self.model_failed:
            lines.append(f"model: ${self.cost_usd:.4f}, {self.model_failed:,} requests failed")
        return "\n".join(lines)

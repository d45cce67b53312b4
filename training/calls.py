"""Reads labelled calls: the turn-tagged text of training/calls, and what `aftercall eval` takes."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aftercall.files import CallFiles
from agents.extraction.local.labels import LABELS, Label
from agents.redaction import redact_call
from schemas.call import Call, RedactedCall, Turn
from streams.clock import utc_now
from streams.errors import Refusal

READABLE_LANGUAGES = ("en", "es")

_HEADER = re.compile(r"= ([a-z]{2}) (outbound|inbound)")
_TURN = re.compile(r"([AC]): ([^{}]+?)(?: \{([a-z_ ]+)\})?")


class BadCalls(Refusal):
    """A file that cannot be trained on. The message names the file and the line."""


@dataclass(frozen=True)
class Labelled:
    """A redacted call with the labels of each turn, or else those of the call as a whole."""

    call: RedactedCall
    source: str
    language: str | None = None
    tags: dict[int, frozenset[Label]] | None = None
    expected: dict[str, Any] = field(default_factory=dict)

    @property
    def draw(self) -> float:
        """A number from 0 to 1 that depends only on the words, so a split survives new files."""
        words = re.findall(r"\w+", " ".join(turn.text for turn in self.call.turns).lower())
        digest = hashlib.blake2b(" ".join(words).encode(), digest_size=4).digest()
        return int.from_bytes(digest) / 2**32


def read_labelled(path: Path) -> list[Labelled]:
    """The calls in a file, or in the `.txt` and `.jsonl` files of a folder."""
    if not path.exists():
        raise BadCalls(f"{path}: no such file or folder")
    files = sorted([*path.glob("*.txt"), *path.glob("*.jsonl")]) if path.is_dir() else [path]
    return [
        call
        for file in files
        for call in (_read_tagged(file) if file.suffix == ".txt" else _read_records(file))
    ]


def _read_records(path: Path) -> Iterator[Labelled]:
    rows = CallFiles([path])
    for row in rows:
        if isinstance(expected := row.record.get("expected"), dict):
            yield Labelled(_redacted(row.call), path.stem, expected=expected)
    if rows.faults:
        raise BadCalls(f"{path}: {rows.faults} records could not be read")


def _read_tagged(path: Path) -> Iterator[Labelled]:
    calls: list[tuple[int, re.Match[str], list[Turn], dict[int, frozenset[Label]]]] = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if header := _HEADER.fullmatch(line.strip()):
            calls.append((number, header, [], {}))
        elif calls and (turn := _TURN.fullmatch(line.strip())):
            _, _, turns, tags = calls[-1]
            speaker, text, named = turn[1], turn[2], (turn[3] or "").split()
            if unknown := set(named).difference(LABELS if speaker == "C" else ()):
                raise BadCalls(f"{path}:{number}: this turn cannot have the tag {min(unknown)}")
            tags[len(turns)] = frozenset(label for label in LABELS if label in named)
            turns.append(Turn(speaker="user" if speaker == "C" else "agent", text=text))
        elif line.strip():
            raise BadCalls(f"{path}:{number}: expected a header or a turn that starts A: or C:")
    for number, header, turns, tags in calls:
        facts = {"call_id": f"{path.stem}:{number}", "direction": header[2], "turns": turns}
        call = Call.model_validate(facts | {"provider": "generic", "ending": "answered"})
        yield Labelled(_redacted(call), path.stem, language=header[1], tags=tags)


def _redacted(call: Call) -> RedactedCall:
    return redact_call(call, received_at=utc_now())

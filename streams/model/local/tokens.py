"""Turns a window into the encoder's input, in the same way for training and for reading."""

from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

_START, _SEPARATOR = 101, 102
# English fits well within these. They bound the work on text that splits into single letters.
_AGENT_TOKENS = 32
_CALLEE_TOKENS = 126


@dataclass(frozen=True, slots=True)
class Tokens:
    ids: tuple[int, ...]
    callee_start: int  # the position of the callee's first token


class WindowTokenizer:
    def __init__(self, path: Path) -> None:
        tokenizer = Tokenizer.from_file(path)
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()

    def encode(self, agent: str, callee: str) -> Tokens:
        question = (_START, *self._ids(agent)[-_AGENT_TOKENS:], _SEPARATOR)
        return Tokens((*question, *self._ids(callee)[:_CALLEE_TOKENS], _SEPARATOR), len(question))

    def _ids(self, text: str) -> list[int]:
        # A "[SEP]" in the text is ordinary text, not the separator.
        return self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True
        ).ids

"""The language model as the agents see it. The client behind it is passed in."""

from dataclasses import dataclass
from typing import Any, Protocol

from schemas.extraction import ModelFailure, Usage


@dataclass(frozen=True, slots=True)
class Prompt:
    """One structured-output request. `system` comes first on the wire, so that it is cached."""

    name: str
    system: str
    user: str
    schema: dict[str, Any]
    max_tokens: int
    temperature: float = 0


@dataclass(frozen=True, slots=True)
class Reply:
    """`text` is unchecked: it may be cut off or off-schema, and is None for a refusal."""

    text: str | None
    usage: Usage


class ModelUnavailable(Exception):
    """No reply came. It carries only the kind of failure, since a server's text can quote ours."""

    def __init__(self, failure: ModelFailure) -> None:
        super().__init__(failure)
        self.failure: ModelFailure = failure


class Model(Protocol):
    @property
    def name(self) -> str: ...

    async def ask(self, prompt: Prompt) -> Reply:
        """Make one request, or raise ModelUnavailable."""
        ...

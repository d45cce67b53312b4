"""What a stretch of the callee's speech can mean. The dictionary says which words mean it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from agents.extraction.dialogue.speech import CONTACT, Speech
from schemas.disposition import Evidence, Finding, Value

# Each is described where its phrases are, in the files under phrases/.
Cue = Literal[
    # answers.toml
    "yes",
    "no",
    "i_do",
    "correction",
    "greeting",
    "small_talk",
    # machines.toml
    "voicemail",
    "ivr",
    "screening",
    "scripted",
    "announces",
    "live",
    # decision_makers.toml
    "is_contact",
    "thats_me",
    "confirms",
    "owns",
    "decides",
    "bare_name",
    "not_me",
    "other_name",
    # gatekeepers.toml
    "stand_in",
    "staff",
    "disowns",
    "defers",
    "away",
    "screens",
    "fetches",
    "right_place",
    "business_answers",
    # wrong_numbers.toml
    "wrong_number",
    "wrong_place",
    # departures.toml
    "left",
    "gone",
    "retired",
    "closed",
    "passed_on",
    "maybe_gone",
    "vague",
    "looks_back",
    "still_there",
    # opt_outs.toml
    "opt_out",
    "no_calls",
    "maybe_opt_out",
    "redirects",
    "keep_calling",
    # outcomes.toml
    "commits",
    "call_back",
    "back_at",
    "when",
    "other_number",
    "interested",
    "refuses",
    "declines",
    "busy",
    "undecided",
]

# Cues that take their meaning from the agent's question.
SHORT_ANSWERS: tuple[Cue, ...] = ("yes", "no", "i_do", "bare_name")

PLAIN = 0.95  # the words say it outright
IMPLIED = 0.9  # they say it given the question, or what came before
LIKELY = 0.85  # it follows from several signs


@dataclass(frozen=True, slots=True)
class Said:
    """A cue, and where the callee gave it."""

    cue: Cue
    turn: int
    speech: Speech
    start: int
    end: int

    @property
    def words(self) -> list[str]:
        return self.speech.words[self.start : self.end]

    @property
    def names_contact(self) -> bool:
        return CONTACT in self.words

    @property
    def evidence(self) -> Evidence:
        return Evidence(turn=self.turn, quote=self.speech.quote(self.start, self.end))

    def finding(self, value: Value, confidence: float) -> Finding:
        return Finding(
            value=value, confidence=confidence, source="phrase_list", evidence=[self.evidence]
        )


@dataclass(frozen=True)
class Reply:
    """One of the callee's turns, with its cues in the order spoken."""

    turn: int
    speech: Speech
    said: list[Said]
    prompted: bool  # the agent had spoken by then
    about_business: bool  # the agent had just named the business

    @cached_property
    def _places(self) -> dict[Cue, int]:
        return {said.cue: place for place, said in reversed(list(enumerate(self.said)))}

    def first(self, *cues: Cue) -> Said | None:
        heard = self._places.keys() & cues
        return self.said[min(self._places[cue] for cue in heard)] if heard else None

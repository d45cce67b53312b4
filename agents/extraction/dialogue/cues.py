"""What a stretch of the callee's speech can mean. The dictionary says which words mean it."""

from dataclasses import dataclass, field
from typing import Literal

from agents.extraction.dialogue.speech import CONTACT, Speech
from schemas.disposition import Evidence, Finding, Value

# Each is described where its phrases are, in the files under phrases/.
Cue = Literal[
    # answers.toml
    "yes",
    "no",
    "i_do",
    "okay",
    "thanks",
    "never",
    "latter",
    "correction",
    "greeting",
    "small_talk",
    # machines.toml
    "voicemail",
    "ivr",
    "screening",
    "dead_number",
    "scripted",
    "announces",
    "introduces",
    "joke",
    "live",
    "asks",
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
    "comes_on",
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
    "still_there",
    # misgivings.toml
    "looks_back",
    "once_theirs",
    "for_now",
    "mistaken",
    "recognises",
    "may_decide",
    "third_person",
    "hold_on",
    "unheard",
    "dictates",
    # opt_outs.toml
    "opt_out",
    "no_calls",
    "our_contact",
    "end_it",
    # near_opt_outs.toml
    "reports",
    "means_us",
    "contact_talk",
    "objects",
    "maybe_opt_out",
    "redirects",
    "keep_calling",
    # outcomes.toml
    "commits",
    "call_back",
    "suits",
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
SHORT_ANSWERS: tuple[Cue, ...] = ("yes", "no", "i_do", "okay", "thanks", "never", "bare_name")

PLAIN = 0.95  # the words say it outright
IMPLIED = 0.9  # they say it given the question, or what came before
LIKELY = 0.85  # it follows from several signs


@dataclass(slots=True)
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

    def meaning(self, cue: Cue) -> "Said":
        """The same words, taken for another cue."""
        return Said(cue, self.turn, self.speech, self.start, self.end)

    def finding(self, value: Value, confidence: float) -> Finding:
        return Finding(
            value=value, confidence=confidence, source="phrase_list", evidence=[self.evidence]
        )


@dataclass(slots=True)
class Reply:
    """One of the callee's turns, with its cues in the order spoken."""

    turn: int
    speech: Speech
    said: list[Said]
    prompted: bool  # the agent had spoken by then
    about_business: bool  # the agent had just spoken of the business, and the turn refers back
    runs_on: bool  # the agent had said little since the last turn, or was cut off
    _firsts: dict[Cue, Said] = field(init=False)  # in the order spoken

    def __post_init__(self) -> None:
        self._firsts = {}
        for said in self.said:
            self._firsts.setdefault(said.cue, said)

    def first(self, *cues: Cue) -> Said | None:
        for cue in self._firsts:
            if cue in cues:
                return self._firsts[cue]
        return None

    def after(self, earlier: Said, *cues: Cue) -> Said | None:
        """The first of these cues to start once `earlier` has."""
        if not self.first(*cues):
            return None
        start = earlier.start if earlier.turn == self.turn else -1
        return next((said for said in self.said if said.cue in cues and said.start > start), None)

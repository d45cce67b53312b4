"""Conduct: what our own agent did wrong, from the words of one call."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from agents.conduct.identity import denials, discloses
from agents.conduct.pitching import pitches
from agents.conduct.repetition import repeats
from agents.conduct.sentences import Sentence, Speaking, pattern, read_dialogue
from agents.extraction.dialogue import Dictionary
from schemas.call import Turn
from schemas.conduct import BuiltInFault, ConductFault
from schemas.disposition import Evidence, Vector

__all__ = ["check_conduct"]

# A disclosure or a notice is due within this many of the agent's turns.
_OPENING_TURNS = 3
# In a shorter call the agent had its chance if it got out this many words, or if it introduced
# itself and spoke again.
_FEWEST_WORDS = 15
_INTRODUCTION = pattern(
    r"this is|it is|i am|my name|soy|habla|\[name (?:here|from|at|with|calling)"
)
_MOST_EVIDENCE = 3
_RECORDING_NOTICE = pattern(
    r"""(?<!not )(?:be|being|is|are|am|gets?) (?:\w+ (?:and|or|and or) )?(?:recorded|taped)|
    (?:recorded|monitored) (?:line|call)|(?:we|i) (?:(?!not|dont)\w+ ){0,2}record(?:ing)?
    (?= (?:this|our|all|calls|the call|these|every))|grabada|grabando|grabar\w*"""
)


def check_conduct(
    turns: Sequence[Turn], vector: Vector, checks: Collection[BuiltInFault], dictionary: Dictionary
) -> list[ConductFault]:
    """The faults among `checks`, and those that the dictionary's own `[conduct]` tables name."""
    if not turns:
        return []
    dialogue = read_dialogue(turns)
    agent = [speaking for speaking in dialogue if speaking.agent]
    if not agent:
        return []
    faults: dict[str, list[Evidence]] = {}
    # A menu or a carrier's recording is owed no disclosure. A mailbox is, since a person hears it.
    heard = vector.value("d1Connection") in ("HUMAN", "VOICEMAIL", None)
    opening = _opening(agent, _OPENING_TURNS) if heard else []
    if opening and "no_ai_disclosure" in checks and not any(discloses(s.text) for s in opening):
        faults["no_ai_disclosure"] = _quoted(opening)
    if "denied_being_ai" in checks:
        faults["denied_being_ai"] = _quoted(denials(dialogue))
    if "pitched_after_opt_out" in checks and (turn := _opt_out_turn(vector)) is not None:
        faults["pitched_after_opt_out"] = _quoted(pitches(dialogue, turn))
    if "repeated_itself" in checks:
        faults["repeated_itself"] = _quoted(repeats(dialogue))
    if "no_recording_notice" in checks and not any(
        _RECORDING_NOTICE.search(s.text) for s in opening
    ):
        faults["no_recording_notice"] = _quoted(opening)

    if dictionary.conduct_rules:
        _apply_own_rules(faults, turns, agent, dictionary, heard=heard)
    return [ConductFault(name=name, evidence=found) for name, found in faults.items() if found]


def _apply_own_rules(
    faults: dict[str, list[Evidence]],
    turns: Sequence[Turn],
    agent: list[Speaking],
    dictionary: Dictionary,
    *,
    heard: bool,
) -> None:
    said: dict[str, list[Evidence]] = {}
    for n, turn in enumerate(turns):
        if turn.speaker == "agent":
            speech = dictionary.spelling.read(turn.text)
            for start, end, name in dictionary.conduct.find(speech):
                said.setdefault(name, []).append(Evidence(turn=n, quote=speech.quote(start, end)))

    for name, rule in dictionary.conduct_rules.items():
        found = said.get(name, [])
        if rule.never_say:
            faults[name] = [*faults.get(name, []), *found][:_MOST_EVIDENCE]
            continue
        # Under a built-in name, a team's lines are more ways to give that disclosure or notice.
        built_in = name in ("no_ai_disclosure", "no_recording_notice")
        due = _opening(agent, _OPENING_TURNS if built_in else rule.within_turns) if heard else []
        if due and any(each.turn <= due[-1].turn for each in found):
            faults.pop(name, None)
        elif not built_in:
            faults[name] = _quoted(due)


def _opening(agent: list[Speaking], turns: int | None) -> list[Sentence]:
    """The agent's first turns; nothing if the call ended before it had its chance."""
    sentences = [sentence for speaking in agent[:turns] for sentence in speaking.sentences]
    had_chance = (
        len(agent) >= _OPENING_TURNS
        or sum(len(sentence.quote.split()) for sentence in sentences) >= _FEWEST_WORDS
        or (len(agent) > 1 and _INTRODUCTION.search(agent[0].text))
    )
    return sentences if had_chance else []


def _opt_out_turn(vector: Vector) -> int | None:
    entry = vector.d5Compliance
    findings = (entry, *entry.outranked) if entry else ()
    return min((each.turn for finding in findings for each in finding.evidence), default=None)


def _quoted(sentences: Iterable[Sentence]) -> list[Evidence]:
    return [sentence.evidence for sentence in islice(sentences, _MOST_EVIDENCE)]

"""Pairs each of the callee's turns with the agent's question, and finds the cues in it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from agents.extraction.dialogue.cues import SHORT_ANSWERS, Cue, Reply, Said
from agents.extraction.dialogue.dictionary import Dictionary
from agents.extraction.dialogue.speech import EDGE, NAME, PAUSE, Speech
from schemas.call import Turn

# An agent says whom it wants within this many of its turns.
OPENING_TURNS = 3

# Claims that are no claims when asked: "Sold the shop?", "Wrong number?"
STATEMENTS: frozenset[Cue] = frozenset(
    {"no", "bare_name", "gone", "retired", "closed", "commits", "declines"}
)
ECHOES: frozenset[Cue] = frozenset({"wrong_number", "refuses"})
ECHO_WORDS = 3


def find_contact(turns: Sequence[Turn], dictionary: Dictionary) -> str | None:
    """The placeholder of the person called for, or None if the agent asked only for a role."""
    if any("[CONTACT]" in turn.text for turn in turns):
        return "[CONTACT]"
    for turn in [turn for turn in turns if turn.speaker == "agent"][:OPENING_TURNS]:
        if "[NAME" in turn.text:
            speech = dictionary.spelling.read(turn.text)
            for name, start, end in dictionary.questions.find(speech):
                if name == "asks_for" and NAME in speech.words[start:end]:
                    at = speech.words.index(NAME, start, end)
                    return speech.quote(at, at + 1).partition("]")[0] + "]"
    return None


def read_replies(turns: Sequence[Turn], dictionary: Dictionary, contact: str | None) -> list[Reply]:
    replies = []
    prompt: str | None = None  # the agent's turn, until the callee has answered it
    prompted = False
    for index, turn in enumerate(turns):
        if turn.speaker != "user":
            prompt = turn.text if turn.speaker == "agent" else None
            prompted = True
        elif turn.text.strip():
            speech = dictionary.spelling.read(turn.text, contact)
            found = [Said(cue, index, speech, *span) for cue, *span in dictionary.cues.find(speech)]
            said = [one for one in found if not _is_asked(one)]
            if prompt and (answers := _opening_answers(said, speech)):
                question = _last_question(dictionary.spelling.read(prompt, contact), dictionary)
                for answer in answers:
                    if meaning := dictionary.answers.get((question, answer.cue)):
                        said.insert(0, replace(answer, cue=meaning))
                        break
            replies.append(Reply(index, speech, said, prompted, "[BUSINESS]" in (prompt or "")))
            prompt = None
    return replies


def _is_asked(said: Said) -> bool:
    """Whether a question mark straight after the cue takes the claim out of it."""
    marks = said.speech.question_marks
    following = bisect_left(marks, said.end)
    if following == len(marks) or marks[following] > said.end + 1:
        return False
    if said.cue in ECHOES:
        # Inside a sentence it is a statement with a rising tone: "You have the wrong number?"
        before = said.speech.words[max(said.start - 2, 0) : said.start]
        return said.end - said.start <= ECHO_WORDS and before in ([EDGE], [PAUSE, EDGE])
    return said.cue in STATEMENTS


def _opening_answers(said: list[Said], speech: Speech) -> list[Said]:
    """The short answers with which the turn opens, after any greeting. "Yeah, no" is a no."""
    yes_or_no: list[Said] = []
    others: dict[Cue, Said] = {}
    reached = 0
    for one in said:
        if any(word not in (EDGE, PAUSE) for word in speech.words[reached : one.start]):
            break
        if one.cue in ("yes", "no"):
            yes_or_no = [one] if one.start >= reached or not yes_or_no else yes_or_no
        elif one.cue in SHORT_ANSWERS:
            others.setdefault(one.cue, one)
        if one.cue in ("yes", "no", "greeting", "correction"):
            reached = max(reached, one.end)
        else:
            reached = max(reached, one.start)
    return [*yes_or_no, *others.values()]


def _last_question(speech: Speech, dictionary: Dictionary) -> str:
    """Of several questions in a row, a yes or no answers the last, known to us or not."""
    earlier = speech.question_marks[-2] if len(speech.question_marks) > 1 else 0
    asked = [
        (end, -start, name)
        for name, start, end in dictionary.questions.find(speech)
        if start >= earlier
        and name != "asks_for"
        and (name != "by_name" or end + 1 in speech.question_marks[-1:])
    ]
    return max(asked)[2] if asked else ""

"""Pairs each of the callee's turns with the agent's question, and finds the cues in it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from agents.extraction.dialogue.cues import SHORT_ANSWERS, Cue, Reply, Said
from agents.extraction.dialogue.dictionary import Dictionary
from agents.extraction.dialogue.speech import BREAKS, EDGE, NAME, PAUSE, Speech
from schemas.call import Turn

# An agent says whom it wants within this many of its turns.
OPENING_TURNS = 3

# Claims that are no claims when asked: "Sold the shop?", "Wrong number?"
STATEMENTS: frozenset[Cue] = frozenset(
    {"no", "bare_name", "gone", "retired", "closed", "commits", "declines"}
)
ECHOES: frozenset[Cue] = frozenset({"wrong_number", "refuses"})
ECHO_WORDS = 3
DEMURS: frozenset[Cue] = frozenset({"no", "unheard", "declines", "correction"})

# What the agent may mention, as opposed to ask.
TOPICS = ("asks_for", "meeting", "business")
# Cues whose weight depends on whether the agent has just spoken of the business.
REFERS_BACK: frozenset[Cue] = frozenset({"vague", "maybe_gone", "wrong_place"})
# An agent's turn of up to this many words is a greeting, and no pitch.
GREETING_WORDS = 4


def find_contact(turns: Sequence[Turn], dictionary: Dictionary) -> str | None:
    """The placeholder of the person called for, or None if the agent asked only for a role."""
    if any("[CONTACT]" in turn.text for turn in turns):
        return "[CONTACT]"
    for turn in [turn for turn in turns if turn.speaker == "agent"][:OPENING_TURNS]:
        if "[NAME" in turn.text:
            speech = dictionary.spelling.read(turn.text)
            for start, end, name in dictionary.questions.find(speech):
                if name == "asks_for" and NAME in speech.words[start:end]:
                    at = speech.words.index(NAME, start, end)
                    return speech.quote(at, at + 1).partition("]")[0] + "]"
    return None


def read_replies(turns: Sequence[Turn], dictionary: Dictionary, contact: str | None) -> list[Reply]:
    replies = []
    prompt = ""  # the agent's turn, until the callee has answered it
    earlier = ""  # the agent's turn before that
    last = ""
    prompted = False
    for index, turn in enumerate(turns):
        if turn.speaker != "user":
            prompt = turn.text if turn.speaker == "agent" else ""
            earlier, last, prompted = last, prompt, True
        elif turn.text.strip():
            speech = dictionary.spelling.read(turn.text, contact)
            said = _find_cues(index, speech, dictionary)
            if prompt and (answer := _answer_to(prompt, said, dictionary, contact)):
                said.insert(0, answer)
            cues = {one.cue for one in said}
            if "suits" in cues:
                agreed = _what_suits((prompt, earlier) if prompt else (), dictionary)
                said = [one.meaning(agreed) if one.cue == "suits" else one for one in said]
            about_business = bool(cues & REFERS_BACK) and "business" in _topics(prompt, dictionary)
            replies.append(Reply(index, speech, said, prompted, about_business, _runs_on(prompt)))
            prompt = ""
    return replies


def _find_cues(turn: int, speech: Speech, dictionary: Dictionary) -> list[Said]:
    said = [Said(cue, turn, speech, start, end) for start, end, cue in dictionary.cues.find(speech)]
    return [one for one in said if not _is_asked(one)] if speech.question_marks else said


def _answer_to(
    prompt: str, said: list[Said], dictionary: Dictionary, contact: str | None
) -> Said | None:
    """What the turn's opening yes or no means, given the question."""
    if answers := _opening_answers(said):
        question = _last_question(dictionary.spelling.read(prompt, contact), dictionary)
        for answer in answers:
            if meaning := dictionary.answers.get((question, answer.cue)):
                return answer.meaning(meaning)
    return None


def _runs_on(prompt: str) -> bool:
    """Whether the agent was cut off, or said too little for the callee to be answering it."""
    ending = prompt.rstrip()[-1:]
    return ending not in (".", "?", "!") or prompt.count(" ") < GREETING_WORDS


def _topics(prompt: str, dictionary: Dictionary) -> set[str]:
    return {name for _, _, name in dictionary.questions.find(dictionary.spelling.read(prompt))}


def _what_suits(offers: Iterable[str], dictionary: Dictionary) -> Cue:
    """A time that "works" books a meeting if one is on offer, and otherwise another call."""
    for offer in offers:
        topics = _topics(offer, dictionary)
        if topics & {"meeting", "booking"}:
            return "commits"
        if "call_back" in topics:
            break
    return "call_back"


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


def _opening_answers(said: list[Said]) -> list[Said]:
    """The short answers with which the turn opens, after any greeting. "Yeah, no" is a no."""
    yes_or_no: list[Said] = []
    others: dict[Cue, Said] = {}
    reached = 0
    for one in said:
        if not BREAKS.issuperset(one.speech.words[reached : one.start]):
            break
        if one.cue in ("yes", "no"):
            yes_or_no = [one] if one.start >= reached or not yes_or_no else yes_or_no
        elif one.cue in SHORT_ANSWERS:
            others.setdefault(one.cue, one)
        if one.cue in ("yes", "no", "okay", "greeting", "correction"):
            reached = max(reached, one.end)
        else:
            reached = max(reached, one.start)
    if "okay" in others and any(one.cue in DEMURS for one in said):
        del others["okay"]  # "No, it's fine" and "Okay, wait" agree to nothing
    return [*yes_or_no, *others.values()]


def _last_question(speech: Speech, dictionary: Dictionary) -> str:
    """Of several questions in a row, a yes or no answers the last, known to us or not."""
    earlier = speech.question_marks[-2] if len(speech.question_marks) > 1 else 0
    asked = [
        (end, -start, name)
        for start, end, name in dictionary.questions.find(speech)
        if start >= earlier
        and name not in TOPICS
        and (name != "by_name" or end + 1 in speech.question_marks[-1:])
    ]
    return max(asked)[2] if asked else ""

"""A call's turns as sentences, in one plain spelling that the checks' patterns are written for."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from agents.scripted import cached_by_text
from schemas.call import Turn
from schemas.disposition import Evidence

# A full stop after a title, an initial or a letter of "A.I." ends no sentence.
_SENTENCE = re.compile(r"(?:\b(?:[A-Z]|Mrs?|Ms|Dr)\.|\.(?=\w)|[^.?!A-Z]+|[A-Z])+[.?!]*")
_TOKEN = re.compile(r"\[[a-z]+|[a-z0-9]+(?:'[a-z]+)*|[,;:?$%]")
_SPELLED_OUT = {
    "i'm": "i am",
    "im": "i am",
    "it's": "it is",
    "that's": "that is",
    "you're": "you are",
    "we're": "we are",
    "you've": "you have",
    "i've": "i have",
    "i'll": "i will",
    "we'll": "we will",
    "you'll": "you will",
    "isn't": "is not",
    "aren't": "are not",
    "ain't": "am not",
    ";": ",",
    ":": ",",
    **dict.fromkeys(("uh", "um", "er", "ha", "haha"), ""),
}
# The checks are about how a call opens and how it goes on, so the limit only bounds their work.
_MOST_CHARS = 4000


@dataclass(slots=True)
class Sentence:
    turn: int
    quote: str
    # Lower case with no accents or apostrophes, and "," for any pause. "[NAME_1]" is "[name".
    text: str

    @property
    def evidence(self) -> Evidence:
        return Evidence(turn=self.turn, quote=self.quote)


@dataclass(slots=True)
class Speaking:
    """All that one side says before the other speaks."""

    agent: bool
    sentences: list[Sentence]

    @property
    def turn(self) -> int:
        return self.sentences[0].turn

    @property
    def text(self) -> str:
        return " , ".join([sentence.text for sentence in self.sentences])


def pattern(lines: str) -> re.Pattern[str]:
    """A regular expression for whole words. Spaces count, but line breaks and indents do not."""
    return re.compile(r"(?<![a-z0-9])(?:" + re.sub(r"\n *", "", lines) + r")(?![a-z0-9])")


def read_dialogue(turns: Sequence[Turn]) -> list[Speaking]:
    """Whoever our agent hands a call to is neither side, and is left out."""
    dialogue: list[Speaking] = []
    for n, turn in enumerate(turns):
        if turn.speaker == "transfer_target":
            continue
        sentences = [Sentence(n, quote, text) for quote, text in _split(turn.text[:_MOST_CHARS])]
        agent = turn.speaker == "agent"
        if dialogue and dialogue[-1].agent == agent:
            dialogue[-1].sentences.extend(sentences)
        elif sentences:
            dialogue.append(Speaking(agent, sentences))
    return dialogue


@cached_by_text
def _split(turn: str) -> list[tuple[str, str]]:
    """Each sentence as it was said, and in plain spelling."""
    return [(said.strip(), text) for said in _SENTENCE.findall(turn) if (text := _plain(said))]


def _plain(said: str) -> str:
    said = said.lower()
    if not said.isascii():
        said = said.replace("\u2019", "'").replace("\u2014", ",")
        said = unicodedata.normalize("NFKD", said).encode("ascii", "ignore").decode()
    said = re.sub(r"_\d+\]|\]", "", said) if "[" in said else said
    words = _TOKEN.findall(said)
    text = " ".join(filter(None, map(_SPELLED_OUT.get, words, words))).replace("'", "").strip(", ")
    return re.sub(r"\ba i\b(?! (?:am|will|have))", "ai", text) if "a i" in text else text

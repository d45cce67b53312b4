"""Whether our agent is stuck, and says nearly the same sentence again and again."""

from collections import deque

from agents.conduct.sentences import Sentence, Speaking, pattern
from agents.scripted import cached_by_text

_TIMES = 3
# A shorter sentence is a stock phrase, such as "Got it, thanks", that anyone repeats.
_FEWEST_WORDS = 4
# The share of their words that two sentences have in common.
_ALIKE = 0.7
# A sentence is compared with this many before it, which keeps a long call's cost linear.
_REMEMBERED = 40
_PADDING = frozenset(
    """, ? please just sure okay ok so well again now and but sorry thanks great alright yes
    understood really actually still [contact [name sir maam""".split()  # noqa: SIM905
)
_SMALL_WORDS = frozenset(
    """a an the i we you your our me us it this that is are am be do does did can could would will
    to of for on in at with have has like may what""".split()  # noqa: SIM905
)
_COURTESY = pattern(r"^(?:\w+ , )?(?:thank you|thanks|i understand|i appreciate|that makes sense)")
_ASKS_FOR_REPEAT = pattern(
    r"""(?:say|read|tell me|give me|go over|run) (?:\w+ ){0,4}again|(?<!not )(?<!dont )repeat|
    one more time|once more|come again|pardon|what was (?:that|the)|slower|speak up|louder|
    (?:didnt|cant|couldnt|did not) (?:quite )?(?:catch|hear|get)|missed that|(?:cut|cutting) out|
    (?:broke|breaking) up|repit\w+|repetir\w*|otra vez"""
)


def repeats(dialogue: list[Speaking]) -> list[Sentence]:
    """The first sentence that is said three times. A repeat that was asked for does not count."""
    if sum(len(speaking.sentences) for speaking in dialogue if speaking.agent) < _TIMES:
        return []
    earlier: deque[tuple[frozenset[str], Sentence]] = deque(maxlen=_REMEMBERED)
    callee = None
    for speaking in dialogue:
        if not speaking.agent:
            callee = speaking
            continue
        for sentence in speaking.sentences:
            if not (words := _words_to_compare(sentence.text)):
                continue
            alike = [
                (theirs, other)
                for theirs, other in earlier
                if 2 * len(words & theirs) / (len(words) + len(theirs)) >= _ALIKE
            ]
            if alike and callee and _ASKS_FOR_REPEAT.search(callee.text):
                continue
            said = [*alike, (words, sentence)]
            if len(said) >= _TIMES and not _is_series([each for each, _ in said]):
                return [each for _, each in said]
            earlier.append((words, sentence))
    return []


@cached_by_text
def _words_to_compare(text: str) -> frozenset[str] | None:
    """None for a stock phrase or a courtesy."""
    words = frozenset(text.split()) - _PADDING
    if len(words) < _FEWEST_WORDS - ("?" in text) or (len(words) <= 6 and _COURTESY.match(text)):
        return None
    return words


def _is_series(sentences: list[frozenset[str]]) -> bool:
    """Each of "rate the food", "rate the service" and "rate the price" has a word of its own."""
    own = sum(
        bool(words.difference(_SMALL_WORDS, *sentences[:n], *sentences[n + 1 :]))
        for n, words in enumerate(sentences)
    )
    return own == len(sentences) or len(sentences) - own == 2 < own

"""Whether our agent is stuck, and says nearly the same sentence again and again."""

from collections import deque

from agents.conduct.sentences import Sentence, Speaking, pattern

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
    earlier: deque[tuple[frozenset[str], Sentence]] = deque(maxlen=_REMEMBERED)
    asked_for = False
    for speaking in dialogue:
        if not speaking.agent:
            asked_for = _ASKS_FOR_REPEAT.search(speaking.text) is not None
            continue
        for sentence in speaking.sentences:
            words = frozenset(sentence.text.split()) - _PADDING
            if len(words) < _FEWEST_WORDS - ("?" in sentence.text) or _is_courtesy(sentence, words):
                continue
            alike = [each for each in earlier if _likeness(words, each[0]) >= _ALIKE]
            if alike and asked_for:
                continue
            said = [*alike, (words, sentence)]
            if len(said) >= _TIMES and not _is_series([each for each, _ in said]):
                return [each for _, each in said]
            earlier.append((words, sentence))
    return []


def _is_courtesy(sentence: Sentence, words: frozenset[str]) -> bool:
    return len(words) <= 6 and _COURTESY.search(sentence.text) is not None


def _likeness(ours: frozenset[str], theirs: frozenset[str]) -> float:
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def _is_series(sentences: list[frozenset[str]]) -> bool:
    """Each of "rate the food", "rate the service" and "rate the price" has a word of its own."""
    own = sum(
        bool(words.difference(_SMALL_WORDS, *sentences[:n], *sentences[n + 1 :]))
        for n, words in enumerate(sentences)
    )
    return own == len(sentences) or len(sentences) - own == 2 < own

"""Opt-outs that nobody spoke: a key, a one-word text, or a field of the provider's analysis."""

import re
from collections.abc import Iterator, Sequence

from schemas.call import OptOutSignal
from schemas.providers.fields import text
from schemas.providers.keypad import keypad_opt_out
from schemas.providers.transcript import Line

# In reply to a text, each of these revokes consent by itself: 47 CFR 64.1200(a)(10).
_STOP_WORDS = frozenset(
    ("stop", "stopall", "quit", "end", "revoke", "optout", "cancel", "unsubscribe")
)

_WHO = "(?:user|customer|lead|callee|caller|contact|prospect)?"
_OPT_OUT_NAME = re.compile(
    rf"(?:is|has|did)?{_WHO}(?:has)?(?:request(?:s|ed)?|wants?|asked|add(?:ed)?|mark(?:ed|as)?)?"
    r"(?:to|for)?"
    r"(?:do(?:no|n)t(?:call|contact)(?:again|me|list)?|dnc(?:list)?|opt(?:ed|s)?out(?:ofcalls)?"
    r"|unsubscribed?|stopcall(?:s|ing)|removed?(?:me)?from(?:call(?:ing)?)?list)"
    r"(?:request(?:ed)?|flag|detected|status)?"
)
# Fields that hold one of a list of results, of which an opt-out may be one.
_RESULT_NAME = re.compile(
    r"(?:call|lead|final)?(?:outcome|disposition(?:tag)?|result|status|intent)"
)
_YES = frozenset(("true", "yes", "y", "t", "1", "requested", "si"))
# {"do_not_call": {"value": true, "reason": "..."}}
_VALUE_NAMES = frozenset(("value", "result", "requested", "detected"))
_NOT_A_LETTER_OR_DIGIT = re.compile(r"[\W_]+")
_LONGEST_WORD = 100


def opt_out_signal(
    lines: Sequence[Line], analysis: object, own_fields: Sequence[str]
) -> OptOutSignal | None:
    """`own_fields` are as in `ReaderOptions.opt_out_fields`."""
    unspoken = [line for line in lines if line["medium"] != "speech" and line["speaker"] == "user"]
    by_key = keypad_opt_out(lines) if any(line["medium"] == "keypad" for line in unspoken) else None
    if by_key == "keypad":
        return by_key
    if any(line["medium"] == "text" and is_stop_word(line["text"]) for line in unspoken):
        return "text_reply"
    if analysis and _analysis_opts_out(analysis, own_fields):
        return "analysis"
    return by_key


def _analysis_opts_out(analysis: object, own_fields: Sequence[str]) -> bool:
    own = {(_plain(name), _plain(to)) for name, _, to in (f.partition("=") for f in own_fields)}
    for name, value in _fields(analysis):
        named = _OPT_OUT_NAME.fullmatch(name) or (name, "") in own
        if (named and value in _YES) or (value and (name, value) in own):
            return True
        if (named or _RESULT_NAME.fullmatch(name)) and _OPT_OUT_NAME.fullmatch(value):
            return True
    return False


def _fields(analysis: object) -> Iterator[tuple[str, str]]:
    """Every value at any depth, with its name, both without case or punctuation."""
    waiting = [("", analysis)]
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [
                (name if name and key in _VALUE_NAMES else _plain(text(key)), inner)
                for key, inner in value.items()
            ]
        elif isinstance(value, list):
            waiting += [(name, inner) for inner in value]
        else:
            written = str(value) if isinstance(value, bool) else text(value)
            yield name, "" if written.startswith("-") else _plain(written)


def _plain(written: str) -> str:
    return _NOT_A_LETTER_OR_DIGIT.sub("", written.lower()) if len(written) <= _LONGEST_WORD else ""


def is_stop_word(text: str) -> bool:
    """Nothing but STOP or its like. That is an opt-out in a text, and only a hint in speech."""
    return _plain(text) in _STOP_WORDS

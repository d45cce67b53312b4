"""Reads one call from end to end."""

from collections.abc import Container, Sequence

from agents.extraction.dialogue.brevity import said_little
from agents.extraction.dialogue.dictionary import Dictionary, load_dictionary
from agents.extraction.dialogue.machines import Line, read_line
from agents.extraction.dialogue.opt_outs import read_opt_out
from agents.extraction.dialogue.outcome import read_stance
from agents.extraction.dialogue.party import read_party
from agents.extraction.dialogue.replies import find_contact, read_replies
from schemas.call import Turn
from schemas.disposition import Dimension
from schemas.extraction import Heard, Hint


def listen(
    turns: Sequence[Turn],
    dictionary: Dictionary,
    *,
    a_person_answered: bool = False,
    introductions: Container[int] = (),
) -> Heard:
    """What the callee's own words settle, in redacted turns. It abstains on the rest.

    With `a_person_answered`, no phrase is taken for a recording's. `introductions` are turns that
    are known to say only who is speaking.
    """
    if not any(turn.speaker == "user" and turn.text.strip() for turn in turns):
        return Heard(dictionary_version=dictionary.version, said_little=True)

    contact = find_contact(turns, dictionary)
    replies = read_replies(turns, dictionary, contact)
    line = Line(None, replies) if a_person_answered else read_line(replies)
    answerer = read_party(line.spoken, contact_named=contact is not None)
    stance = read_stance(line.spoken, answerer.party.value if answerer.party else None)
    # A greeting can opt out too: "If you are selling something, take us off your list."
    opt_out, opt_out_hint = read_opt_out(replies, recorded=not line.spoken)

    hints = []
    if opt_out_hint and line.spoken:
        hints.append(opt_out_hint)
    if answerer.doubt:
        hints.append(Hint(kind="wrong_number", evidence=answerer.doubt.evidence))
    findings = [line.connection, answerer.party, *stance.findings, opt_out]
    return Heard(
        dictionary_version=dictionary.version,
        findings=[finding for finding in findings if finding],
        hints=hints,
        callback=stance.callback,
        business_remains=answerer.business_remains,
        person_before_machine=line.person_before_machine,
        said_little=said_little(
            line.spoken or replies, answerer.party, dictionary.function_words, introductions
        ),
    )


def settled_by_own_entries(
    turns: Sequence[Turn], dictionary: Dictionary, heard: Heard
) -> set[Dimension]:
    """The dimensions in which a user's own entries gave the finding, or took one away."""
    if dictionary.own_cues is None:
        return set()
    without = listen(turns, load_dictionary()).findings
    changed = {one.value: one.dimension for one in (*heard.findings, *without)}
    for value in {one.value for one in heard.findings} & {one.value for one in without}:
        del changed[value]
    # An entry may also repeat a built-in pattern, so as to make it decide.
    repeated = {
        one.dimension
        for one in heard.findings
        if dictionary.own_cues.find(dictionary.spelling.read(one.evidence[0].quote))
    }
    return repeated.union(changed.values())

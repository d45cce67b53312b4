"""Reads one call from end to end."""

from collections.abc import Sequence

from agents.extraction.dialogue.brevity import said_little
from agents.extraction.dialogue.dictionary import Dictionary
from agents.extraction.dialogue.machines import read_line
from agents.extraction.dialogue.opt_outs import read_opt_out
from agents.extraction.dialogue.outcome import read_stance
from agents.extraction.dialogue.party import read_party
from agents.extraction.dialogue.replies import find_contact, read_replies
from schemas.call import Turn
from schemas.extraction import Heard, Hint


def listen(turns: Sequence[Turn], dictionary: Dictionary) -> Heard:
    """What the callee's own words settle, in redacted turns. It abstains on the rest."""
    if not any(turn.speaker == "user" and turn.text.strip() for turn in turns):
        return Heard(dictionary_version=dictionary.version, said_little=True)

    contact = find_contact(turns, dictionary)
    replies = read_replies(turns, dictionary, contact)
    line = read_line(replies)
    answerer = read_party(line.spoken, contact_named=contact is not None)
    stance = read_stance(line.spoken, answerer.party.value if answerer.party else None)
    # A greeting can opt out too: "If you are selling something, take us off your list."
    opt_out, opt_out_hint = read_opt_out(replies)

    hints = []
    if opt_out_hint and line.spoken:
        hints.append(Hint(kind="opt_out", evidence=opt_out_hint.evidence))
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
        said_little=said_little(line.spoken or replies, answerer.party, dictionary.function_words),
    )

"""Decides whether the callee asked not to be called. Anything short of that is a hint."""

from agents.extraction.dialogue.cues import IMPLIED, PLAIN, Cue, Reply, Said
from agents.extraction.dialogue.speech import PAUSE
from schemas.disposition import Finding
from schemas.extraction import Hint
from schemas.providers.opt_outs import is_stop_word

INVITATIONS: frozenset[Cue] = frozenset({"redirects", "call_back", "commits"})

# Reported words start within this many words and clause edges of "my customers say".
REPORT_REACH = 7
SENTENCE_ENDS = frozenset(".!?")


def read_opt_out(replies: list[Reply], *, recorded: bool) -> tuple[Finding | None, Hint | None]:
    """The opt-out, or else the words that hint at one. A recording must say it outright."""
    demand: Said | None = None
    hint: Said | None = None
    withdrawn: Said | None = None
    for reply in replies:
        invites = _invites(reply)
        report: Said | None = None
        for said in reply.said:
            if said.cue == "reports" and not reply.first("means_us"):
                report = said
            elif said.cue == "keep_calling":
                # Words alone never undo an opt-out: one that was taken back goes to a reviewer.
                demand, hint, withdrawn = None, None, demand or withdrawn
            elif (invites or recorded) and said.cue != "opt_out":
                continue
            elif _demands(said, reply):
                if is_stop_word(reply.speech.text) or (report and _is_reported(said, report)):
                    hint = hint or said
                elif not demand or (said.cue == "opt_out" and demand.cue != "opt_out"):
                    demand = said
            elif said.cue == "maybe_opt_out" or (
                said.cue == "objects" and reply.first("contact_talk")
            ):
                hint = hint or said
    if demand:
        return demand.finding("DO_NOT_CALL", PLAIN if demand.cue == "opt_out" else IMPLIED), None
    if doubt := withdrawn or hint:
        return None, Hint(kind="opt_out", evidence=doubt.evidence, taken_back=bool(withdrawn))
    return None, None


def _invites(reply: Reply) -> bool:
    """As in "Don't call this line, call my cell", but not "Try me on Friday. No, don't"."""
    invitations = [said for said in reply.said if said.cue in INVITATIONS]
    return bool(invitations) and not reply.after(invitations[-1], "never")


def _demands(said: Said, reply: Reply) -> bool:
    if said.cue == "end_it":
        return reply.first("our_contact") is not None
    if said.cue == "latter":
        # The hint comes from the question: "Shall I try in May, or take you off our list?"
        answer = reply.said[0]
        return answer.cue == "maybe_opt_out" and answer.start == said.start
    return said.cue in ("opt_out", "no_calls")


def _is_reported(said: Said, report: Said) -> bool:
    """Whether the words follow closely on the report, and in the same sentence."""
    if said.start - report.end > REPORT_REACH:
        return False
    # A comma may open the quotation. A later one closes it: "They tell me lies, take me off".
    if PAUSE in said.speech.words[report.end + 2 : said.start]:
        return False
    return SENTENCE_ENDS.isdisjoint(said.speech.quote(report.start, said.start + 1))

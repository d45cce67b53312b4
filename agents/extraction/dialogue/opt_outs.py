"""Decides whether the callee asked not to be called. Anything short of that is a hint."""

from agents.extraction.dialogue.cues import IMPLIED, PLAIN, Reply, Said
from schemas.disposition import Finding


def read_opt_out(replies: list[Reply]) -> tuple[Finding | None, Said | None]:
    """The opt-out, or else the words that hint at one."""
    demand: Said | None = None
    hint: Said | None = None
    withdrawn: Said | None = None
    for reply in replies:
        # "Don't call this line, call my cell" and "Don't call me, I'm driving. Try at six".
        invites = reply.first("redirects", "call_back", "commits")
        for said in reply.said:
            if said.cue == "opt_out" and not (demand and demand.cue == "opt_out"):
                demand = said
            elif said.cue == "keep_calling":
                # Words alone never undo an opt-out: one that was taken back goes to a reviewer.
                demand, hint, withdrawn = None, None, demand or withdrawn
            elif invites:
                continue
            elif said.cue == "no_calls" or (said.cue == "end_it" and reply.first("our_contact")):
                demand = demand or said
            elif said.cue == "maybe_opt_out":
                hint = hint or said
    if demand:
        return demand.finding("DO_NOT_CALL", PLAIN if demand.cue == "opt_out" else IMPLIED), None
    return None, withdrawn or hint

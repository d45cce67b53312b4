"""Aggregation: a call's state, its revisions, and the events that announce them."""

from agents.aggregation.changes import apply_changes
from agents.aggregation.forgetting import opt_out_words
from agents.aggregation.identity import call_of, derived_id, is_another_call, separate, with_own_ids
from agents.aggregation.merge import fingerprint, limited_to_what_was_read, merge, merge_calls
from agents.aggregation.record import ended_at, final_disposition
from agents.aggregation.standing import may_mark_number, number_of, past_call
from agents.aggregation.update import Update, conclude

__all__ = [
    "Update",
    "apply_changes",
    "call_of",
    "conclude",
    "derived_id",
    "ended_at",
    "final_disposition",
    "fingerprint",
    "is_another_call",
    "limited_to_what_was_read",
    "may_mark_number",
    "merge",
    "merge_calls",
    "number_of",
    "opt_out_words",
    "past_call",
    "separate",
    "with_own_ids",
]

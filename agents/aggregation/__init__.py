"""Aggregation: a call's state, its revisions, and the events that announce them."""

from agents.aggregation.changes import apply_changes
from agents.aggregation.identity import derived_id, is_another_call, separate, with_own_ids
from agents.aggregation.merge import fingerprint, limited_to_what_was_read, merge, merge_calls
from agents.aggregation.record import ended_at, final_disposition
from agents.aggregation.update import (
    Number,
    Update,
    conclude,
    follows_opt_out,
    number_of,
    opts_out,
    with_opt_outs,
)

__all__ = [
    "Number",
    "Update",
    "apply_changes",
    "conclude",
    "derived_id",
    "ended_at",
    "final_disposition",
    "fingerprint",
    "follows_opt_out",
    "is_another_call",
    "limited_to_what_was_read",
    "merge",
    "merge_calls",
    "number_of",
    "opts_out",
    "separate",
    "with_opt_outs",
    "with_own_ids",
]

"""Resolution: the vector, the headline, and whether a person should look."""

from agents.resolution.decision import resolve, said_little
from agents.resolution.policy import Policy, holding_flags, next_action
from agents.resolution.provider import provider_findings
from agents.resolution.reviews import is_corrected, with_reviews
from agents.resolution.waterfall import WATERFALL, headline_of, walk

__all__ = [
    "WATERFALL",
    "Policy",
    "headline_of",
    "holding_flags",
    "is_corrected",
    "next_action",
    "provider_findings",
    "resolve",
    "said_little",
    "walk",
    "with_reviews",
]

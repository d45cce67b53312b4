"""Changes to a stored call, for tests."""

import uuid

from schemas.review import Review
from tests.support.calls import NOW


def review(call_id="call_1", *, base_revision=None, note=None, **corrections):
    return Review(
        review_id=uuid.uuid4().hex,
        call_id=call_id,
        reviewer="ana",
        at=NOW,
        corrections=corrections,
        base_revision=base_revision,
        note=note,
    )

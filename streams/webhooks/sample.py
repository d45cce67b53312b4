"""The event that `aftercall webhooks test` sends. It has a real event's fields, to map them by."""

import uuid
from datetime import datetime

from schemas.disposition import Entry, Evidence, Vector
from schemas.record import DispositionData, DispositionEvent, ExtractionReport


class SampleEvent(DispositionEvent):
    # A CloudEvents extension attribute, which no other event has.
    sample: bool = True


def sample_event(now: datetime) -> SampleEvent:
    """It is also a rehearsal, to a number reserved for fiction."""
    event_id = uuid.uuid4().hex
    call_id = f"sample-{event_id[:8]}"
    evidence = [Evidence(turn=1, quote="wrong number")]
    data = DispositionData(
        call_id=call_id,
        revision=1,
        provider="generic",
        mode="rehearsal",
        direction="outbound",
        ended_at=now,
        duration_s=14,
        end_reason="user_hangup",
        phone="+14155550100",
        keys={"lead_id": "sample-lead", "campaign_id": "sample-campaign"},
        headline="wrong_number",
        previous_headline=None,
        source="phrase_list",
        next_action="stop",
        needs_review=False,
        review_reasons=[],
        review_status="none",
        after_opt_out=False,
        disposition_vector=Vector(
            d1Connection=Entry(value="HUMAN", confidence=0.95, source="phrase_list"),
            d2Party=Entry(
                value="WRONG_PERSON", confidence=0.95, source="phrase_list", evidence=evidence
            ),
        ),
        summary="A sample from `aftercall webhooks test`. No call was made.",
        callback=None,
        extraction=ExtractionReport(status="not_needed", dictionary_version="sample"),
    )
    return SampleEvent(id=event_id, subject=call_id, time=now, data=data)

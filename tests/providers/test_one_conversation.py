"""One conversation, in every provider's shape and every file form."""

import re
from pathlib import Path
from typing import get_args

import pytest

from aftercall.files import CallFiles
from schemas.base import BadRecord
from schemas.call import Provider
from schemas.providers import read_call
from streams.steps import Steps
from tests.support.calls import NOW, settings

EXAMPLES = Path(__file__).parents[2] / "examples"
FORMS = sorted(path.name for path in (EXAMPLES / "providers").iterdir())
PLANTED = "Marisol Quintero, 212-555-0147, m.quintero@example.com"
PERSONAL = re.compile(r"marisol|quintero|555.?01(47|87|63|00)|example\.com|94110", re.IGNORECASE)
# Where each provider keeps personal data, beyond the fields of its example.
ELSEWHERE = {
    "retell": """collected_dynamic_variables contact_dynamic_variables custom_sip_headers tool_calls
        pre_session_transcript_with_tool_calls transfer_destination public_log_url access_token""",
    "vapi": "summary transcript messages destination monitor phoneNumber assistant metadata",
    "elevenlabs": "user_id agent_name version_id",
    "bland": """analysis citations pathway_logs corrected_transcript disposition_tag batch_id
        pathway_version""",
    "livekit": "agent_version end_reason",
    "pipecat": "agent_version end_reason",
    "generic": "variables end_reason direction",
}


@pytest.fixture(scope="module")
def steps():
    return Steps(settings())


def last_call(path):
    files = CallFiles([path])
    *_, row = files
    assert files.faults == 0
    return row.call


def past_redaction(resolved):
    """Everything that moves on, but for the fields that are meant to."""
    return resolved.model_dump_json(exclude={"call": {"phone", "own_number", "keys"}})


@pytest.mark.parametrize("form", FORMS)
async def test_every_form_gives_the_same_disposition_and_times(steps, form):
    resolved = await steps.decide(steps.redact(last_call(EXAMPLES / "providers" / form), NOW))
    reference = await steps.decide(steps.redact(last_call(EXAMPLES / "providers/retell.json"), NOW))
    call, disposition = resolved.call, resolved.disposition

    assert (disposition.headline, disposition.review_reasons) == ("callback", [])
    values = {key: entry and entry.value for key, entry in disposition.vector}
    assert values == {key: entry and entry.value for key, entry in reference.disposition.vector}
    assert "DECISION_MAKER" in values.values()

    assert (call.phone, call.ended_at.isoformat()) == ("+14155550163", "2026-12-15T17:02:30+00:00")
    assert [turn.speaker for turn in call.turns] == ["agent", "user", "agent", "user", "agent"]
    if form != "plain.csv":
        assert ([turn.time for turn in call.turns], call.duration_s) == ([1, 7, 10, 17, 26], 30)
    if form != "retell-dashboard.csv":
        assert [turn.text for turn in call.turns] == [turn.text for turn in reference.call.turns]
        assert (call.keys["lead_id"], call.keys["campaign_id"]) == ("L-204", "winter-outreach")
    assert not PERSONAL.search(past_redaction(resolved))


def fields_of(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from fields_of(inner[:1] if key == "words" else inner)


@pytest.mark.parametrize("provider", get_args(Provider))
async def test_a_personal_value_planted_in_any_field_stops_at_redaction(steps, example, provider):
    record = example(provider)
    call = record.get("call") or record.get("message") or record.get("data") or record
    call |= {field: {"note": ""} for field in ELSEWHERE.get(provider, "").split()}
    # The call's id is the provider's own, and is how a dialer finds the call again.
    call_id = read_call(record).call_id
    fields = [(within, key) for within, key in fields_of(record) if within[key] != call_id]
    checked = 0
    for within, key in fields:
        kept, within[key] = within[key], PLANTED
        try:
            if read := read_call(record, provider):
                resolved = await steps.decide(steps.redact(read, NOW))
                assert not PERSONAL.search(past_redaction(resolved)), key
                checked += 1
        except BadRecord as error:
            assert not PERSONAL.search(str(error)), key
        within[key] = kept
    assert checked > len(fields) / 2


async def test_the_readmes_examples_show_the_range_of_headlines(steps):
    headlines = {}
    for path in sorted((EXAMPLES / "calls").rglob("*.json")):
        resolved = await steps.decide(steps.redact(last_call(path), NOW))
        headlines[path.stem[3:]] = resolved.disposition.headline
        assert bool(resolved.disposition.review_reasons) == path.stem.endswith("unclear"), path.name
    assert headlines == {
        "booked": "success",
        "wrong-number": "wrong_number",
        "business-sold": "wrong_number",
        "opt-out": "do_not_call",
        "gatekeeper": "unavailable",
        "callback": "callback",
        "not-interested": "not_interested",
        "transferred": "transferred",
        "voicemail": "voicemail",
        "no-answer": "no_answer",
        "invalid-number": "invalid_number",
        "unclear": "needs_review",
    }

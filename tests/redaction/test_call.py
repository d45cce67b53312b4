from datetime import UTC, datetime

import pytest

from agents.redaction import PLACEHOLDER_KINDS, count_placeholders, redact_call, redact_text
from schemas.call import Call, CallFacts, Turn

NOW = datetime(2026, 12, 1, 17, 0, tzinfo=UTC)


def test_only_the_allow_list_and_the_join_keys_leave():
    call = Call(
        call_id="c1",
        provider="retell",
        phone="+14155550122",
        ending="answered",
        turns=[
            Turn(speaker="user", text="This is Dana.", time=1.5),
            Turn(speaker="agent", text=""),
        ],
        variables={"leadId": "L-77", "CAMPAIGN_ID": "spring", "notes": "gate code 4471"},
    )
    redacted = redact_call(call, received_at=NOW)
    assert redacted.model_dump() == call.model_dump(include=set(CallFacts.model_fields)) | {
        "turns": [
            {"speaker": "user", "text": "This is [NAME_1].", "time": 1.5},
            {"speaker": "agent", "text": "", "time": None},
        ],
        "received_at": NOW,
        "keys": {"lead_id": "L-77", "campaign_id": "spring"},
    }
    assert redact_call(call, received_at=NOW, key_names=["Lead-ID"]).keys == {"Lead-ID": "L-77"}


def test_a_late_summary_shares_the_turns_placeholders_and_changes_no_turn(redact):
    lines = ("it was summer", "This is Priya.")
    late = redact(*lines, summary="Summer Okafor was out. Priya gave 415 555 0122.")
    assert late.turns == redact(*lines).turns
    assert late.summary == "[NAME_2] was out. [NAME_1] gave [PHONE_1]."
    assert count_placeholders(late) == {"NAME": 3, "PHONE": 1}
    assert set(count_placeholders(late)) < set(PLACEHOLDER_KINDS)


def test_a_summary_is_redacted_when_there_are_no_turns(redact):
    assert (
        redact(summary="Left a message for Dana Krull.").summary == "Left a message for [NAME_1]."
    )


@pytest.mark.parametrize(
    "variables",
    [
        {"customerName": "Dana Krull", "company": "Fernbank Dogs"},
        {"first_name": "Dana", "LastName": "Krull", "dba": "Fernbank Dogs, Inc."},
        {"name": "KRULL, DANA", "business_name": "Fernbank Dogs", "contact_name": "{{name}}"},
        {"contact_name_1": "Dana Krull", "contact_name_2": "Al Vo", "dba_1": "Fernbank Dogs"},
        {"name": "unknown", "dynamic_name": "Dana Krull", "business_name": "Fernbank Dogs"},
        {"name": "Dana Krull", "owner_name": "Al Vo", "business_name": "Fernbank Dogs"},
        {"name": "Fernbank Dogs", "owner_name": "Dana Krull", "business_name": "Fernbank Dogs"},
    ],
)
def test_the_contact_and_business_are_read_from_their_usual_aliases(check, variables):
    check("<CONTACT dana krull> at <BUSINESS fernbank>", **variables)


@pytest.mark.parametrize("stand_in", ["there", "Business Owner", "N/A", "unknown"])
def test_a_stand_in_for_a_missing_name_is_nobodys_name(check, stand_in):
    check("hi there this is the business owner", contact_name=stand_in, business_name=stand_in)


@pytest.mark.parametrize(
    ("variables", "dialogue"),
    [
        ({"phone": "+14155550122"}, "the one that goes <PHONE_1 oh one twenty two>"),
        ({"zip": "94100"}, "still <ZIP_1 94100>"),
        ({"accountNumber": "448190"}, "you mean <BANK_1 forty four eighty one ninety>"),
        ({"dob": "1985-03-14"}, "yes <DOB_1 march fourteenth>"),
        ({"street_address": "742 Meadow View"}, "still <ADDRESS_1 seven forty two meadow>"),
        ({"email": ":"}, "b "),
        ({"spouse_name": "Ilkay"}, "and <NAME_1 ilkay> too"),
        ({"name": "Al Vo", "dynamic_name": "Ilkay"}, "the <NAME_1 ilkay> one"),
        ({"name": "Al Vo", "owner_name": "Ilkay"}, "the <NAME_1 ilkay> one"),
        ({"names_1": "Al Vo", "names_2": "Ilkay"}, "the <NAME_1 ilkay> one"),
        ({"zips_1": "94100", "zips_2": "94200"}, "still <ZIP_1 94200>"),
        ({"addresses_2": "742 Meadow View"}, "still <ADDRESS_1 seven forty two meadow>"),
        ({"account_balance": "4481", "campaign_name": "Spring Promo"}, "the spring promo, 4481"),
    ],
)
def test_personal_values_in_the_variables_go_without_any_cue(check, variables, dialogue):
    check(dialogue, **variables)


def test_a_note_keeps_the_placeholders_that_it_quotes_apart_from_new_names():
    note = "[NAME_1] is the gatekeeper, ask for Maria on 415-555-0122."
    assert redact_text(note) == "[NAME_1] is the gatekeeper, ask for [NAME_2] on [PHONE_1]."


@pytest.mark.parametrize(
    "note",
    [
        "d2Party should be GATEKEEPER, not wrong_number. See d1Connection and d6System.",
        "The member id is fine. It's d2Party that is wrong, on tier2 leads.",
        "This is Gatekeeper behaviour. Mark as do_not_call, whatever Retell or Vapi says.",
        "don [CONTACT] no está",
    ],
)
def test_a_note_keeps_the_products_own_words(note):
    assert redact_text(note) == note


@pytest.mark.parametrize(
    "lines",
    [
        ("A: Date of birth?", "June 2, 1970", "A: You're down for January 19th."),
        ("A: Card number?", "4242 4242 4242 4242", "A: You're booked June 12 to June 15."),
        ("don Ramon no está",),
    ],
)
def test_redacting_a_call_again_removes_nothing_more(redact, lines):
    once = redact(*lines).turns
    again = redact(*(f"A: {t.text}" if t.speaker == "agent" else t.text for t in once)).turns
    assert again == once

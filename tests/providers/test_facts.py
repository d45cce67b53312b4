"""The fields that reports and joins need, from each provider and from a table."""

import pytest

from aftercall.files import CallFiles
from agents.aggregation import fingerprint
from schemas.providers import ReaderOptions, read_call
from tests.support.calls import redacted, retell

OURS, LINK = "+14155550100", "https://recordings.test/a.wav"
KEEPING = ReaderOptions(keep_recording_links=True)


def facts(call):
    return call.agent_version, call.own_number, call.provider_cost_usd, call.recording_url


def with_facts(example, provider):
    body = example(provider)
    match provider:
        case "retell":
            cost = {"combined_cost": 12.5}
            body["call"] |= {"agent_version": 3, "call_cost": cost, "recording_url": LINK}
        case "vapi":
            body["message"] |= {"cost": 0.125, "phoneNumber": {"number": OURS}}
            body["message"]["call"]["assistantVersion"] = "3"
            body["message"]["artifact"]["recordingUrl"] = LINK
        case "elevenlabs":
            body["data"]["version_id"] = "3"
            body["data"]["metadata"] |= {"cost": 900, "cost_fiat": 0.125}
        case "bland":
            body |= {"pathway_version": 3, "price": 0.125, "recording_url": LINK}
        case "generic":
            body |= {"agent_version": "3", "own_number": OURS[2:], "provider_cost_usd": 0.125}
            body["recording_url"] = LINK
    return body


@pytest.mark.parametrize("provider", ["retell", "vapi", "elevenlabs", "bland", "generic"])
def test_each_provider_gives_the_facts_and_a_link_only_if_asked(example, provider):
    body, link = with_facts(example, provider), None if provider == "elevenlabs" else LINK
    assert facts(read_call(body, options=KEEPING)) == ("3", OURS, 0.125, link)
    assert read_call(body).recording_url is None


def table(tmp_path, text, options=KEEPING):
    (tmp_path / "calls.csv").write_text(text)
    files = CallFiles([tmp_path / "calls.csv"], options)
    calls = [row.call for row in files]
    assert files.faults == 0
    return calls


@pytest.mark.parametrize("reason", ["Disconnection Reason", "Ended Reason"])
def test_a_table_gives_the_facts_and_its_own_opt_out_column(tmp_path, reason):
    [call] = table(
        tmp_path,
        f"Call ID,{reason},From,To,Agent Version,Cost,Recording URL,Do Not Call\n"
        f"c,user_hangup,{OURS},415-555-0122 (cell),3,$0.125,{LINK},Yes\n",
    )
    assert facts(call) == ("3", OURS, 0.125, LINK)
    assert (call.phone, call.opt_out_signal) == ("+14155550122", "analysis")
    assert call.analysis["do_not_call"] == "Yes"


@pytest.mark.parametrize("column", ["Mobile", "Cell Phone", "Customer Number", "Tel.", "Phone 2"])
def test_a_number_is_found_under_any_usual_heading(tmp_path, column):
    text = f"id,Phone,{column},Phone Type,transcript\nc,,020 7946 0958,work,User: Hi\n"
    assert table(tmp_path, text, ReaderOptions("GB"))[0].phone == "+442079460958"


@pytest.mark.parametrize(
    ("reason", "ending"),
    [
        ("customer-did-not-answer", "no_answer"),
        ("Customer Busy", "busy"),
        ("Voicemail", "voicemail"),
        ("twilio-failed-to-connect-call", "error"),
        ("dial_no_answer", "no_answer"),
        ("went fine", "unknown"),
    ],
)
def test_the_ended_reason_column_gives_the_ending(tmp_path, reason, ending):
    assert table(tmp_path, f"ID,Ended Reason\nc,{reason}\n")[0].ending == ending


def test_the_providers_own_batch_and_campaign_ids_are_join_keys(example):
    body = example("elevenlabs")
    del body["data"]["conversation_initiation_client_data"]
    campaign = {"campaign_id": "spring", "campaign_lead_id": "L-9"}
    body["data"]["metadata"]["batch_call"] = {"batch_call_id": "b-1", "campaign": campaign}
    keys = {"batch_id": "b-1", "campaign_id": "spring", "lead_id": "L-9"}
    assert keys.items() <= redacted(body).keys.items()
    assert redacted(example("bland") | {"batch_id": "b-2"}).keys["batch_id"] == "b-2"


@pytest.mark.parametrize(
    "reason",
    ["twilio-failed-to-connect-call", "call.in-progress.error-sip-outbound-call-failed-to-connect"],
)
def test_vapis_status_of_a_failed_dial_is_a_call_that_its_report_replaces(example, reason):
    status = {"type": "status-update", "status": "ended", "endedReason": reason}
    call = read_call({"message": status | {"call": example("vapi")["message"]["call"]}})
    assert (call.ending, call.phone, call.final) == ("error", "+14155550163", False)


def test_retells_marks_are_placeholders_that_no_other_name_shares():
    body = retell(
        "A: Is this [person name 1]?",
        "U: No, I'm Marisol. The card is [credit card 1].",
        retell_llm_dynamic_variables={"contact_name": "[person name 1]"},
    )
    assert [turn.text for turn in redacted(body).turns] == [
        "Is this [NAME_1]?",
        "No, I'm [NAME_2]. The card is [CARD_1].",
    ]


def test_the_analysis_stops_at_redaction():
    body = retell(analysis={"custom_analysis_data": {"budget": 500, "notes": "ask Marisol"}})
    assert read_call(body).analysis == {"budget": "500", "notes": "ask Marisol"}
    assert "Marisol" not in redacted(body).model_dump_json()


def test_a_call_with_none_of_the_new_facts_has_the_fingerprint_that_0_1_0_stored():
    assert (
        fingerprint(redacted(retell("A: Hello?", "U: Yes.", to_number=OURS))) == "65a84d1a15fd1bdf"
    )

import json
import re
import sys

import pytest
from jsonschema import Draft7Validator, Draft202012Validator

from aftercall import contract
from schemas.providers import ReaderOptions, read_call
from schemas.record import DispositionEvent
from streams.kafka import topics
from tests.shipping.programs import ROOT, run
from tests.shipping.published import CONTRACT, check_event, sample, validator
from tests.support.calls import settings

SAMPLES = sorted((CONTRACT / "samples").glob("*.json"))
ASYNCAPI = json.loads((CONTRACT / "asyncapi.json").read_text())
MANUAL = (ROOT / "docs/events.md").read_text()


def test_the_published_files_are_what_the_models_give(tmp_path):
    run(sys.executable, "-m", "aftercall.contract", cwd=tmp_path)

    def files(folder):
        return {file.name: file.read_text() for file in folder.glob("*.json")}

    assert files(CONTRACT) == files(tmp_path / "contract"), "run: python -m aftercall.contract"


@pytest.mark.parametrize("name", contract.SCHEMAS)
def test_each_schema_is_valid_json_schema(name):
    Draft202012Validator.check_schema(validator(name).schema)


def holds(whole, part):
    """Whether `whole` says all that `part` does. It may say more."""
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(
            name in whole and holds(whole[name], value) for name, value in part.items()
        )
    if isinstance(part, list):
        return isinstance(whole, list) and len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("file", SAMPLES, ids=lambda file: file.stem)
def test_a_frozen_event_is_still_read_and_loses_no_field(file):
    """If this fails, consumers break. Mend the models; never edit the sample."""
    frozen = check_event(file.read_bytes())
    assert holds(DispositionEvent.model_validate(frozen).model_dump(mode="json"), frozen)


def test_the_samples_show_every_action():
    actions = {sample(file.stem)["data"]["next_action"] for file in SAMPLES}
    verdict = validator("disposition-event").schema["$defs"]["DispositionData"]
    assert actions == set(verdict["properties"]["next_action"]["enum"])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda event: event.pop("type"),
        lambda event: event["data"].pop("revision"),
        lambda event: event["data"].update(headline="sold"),
        lambda event: event["data"]["disposition_vector"]["d2Party"].update(confidence=7),
    ],
)
def test_the_schema_refuses_a_spoilt_event(spoil):
    event = sample("wrong-number")
    spoil(event)
    assert not validator("disposition-event").is_valid(event)


def test_a_field_added_later_passes_todays_schema():
    event = sample("wrong-number")
    event["data"]["added_later"] = 1
    validator("disposition-event").validate(event)


def test_the_reader_honours_every_field_of_the_published_call_shape():
    given = {
        "call_id": "c1",
        "ending": "voicemail",
        "turns": [{"speaker": "user", "text": "Leave a message.", "time": 1.5}],
        "direction": "inbound",
        "mode": "rehearsal",
        "phone": "+14155550122",
        "ended_at": "2026-12-01T17:02:11Z",
        "duration_s": 12.5,
        "sent_at": "2026-12-01T17:03:00Z",
        "end_reason": "sip_486",
        "successful": False,
        "in_voicemail": True,
        "summary": "A mailbox.",
        "metadata": {"lead_id": "L-77"},
        "channel": "voice",
        "agent_version": "v3",
        "own_number": "+14155550100",
        "provider_cost_usd": 0.07,
        "recording_url": "https://recordings.test/a.wav",
        "analysis": {"budget": "500"},
    }
    validator("generic-call").validate(given)
    assert given.keys() == validator("generic-call").schema["properties"].keys()
    read = read_call(given, None, ReaderOptions(keep_recording_links=True)).model_dump(mode="json")
    assert holds(read | {"metadata": read["variables"], "channel": "voice"}, given)


def test_the_example_call_and_the_least_call_fit_the_published_shape():
    example = json.loads((ROOT / "examples/providers/generic.json").read_text())
    for given in (example, {"call_id": "c1", "ending": "busy"}):
        validator("generic-call").validate(given)
        assert read_call(given).provider == "generic"


def test_the_asyncapi_document_names_real_topics_and_describes_their_events():
    addresses = {c["address"].removeprefix("{prefix}") for c in ASYNCAPI["channels"].values()}
    assert topics.OUTBOX in addresses and addresses < topics.layouts(settings()).keys()

    for pointer in re.findall(r'"\$ref": "#/(.*?)"', json.dumps(ASYNCAPI)):
        target = ASYNCAPI
        for step in pointer.split("/"):
            target = target[step]

    payload = ASYNCAPI["components"]["messages"]["DispositionEvent"]["payload"]
    events = Draft7Validator(payload | {"components": ASYNCAPI["components"]})
    events.validate(sample("success"))
    assert not events.is_valid(sample("success") | {"data": {}})


def test_the_manual_names_every_field_and_topic():
    event = validator("disposition-event").schema
    names = [*event["properties"], *event["$defs"]["DispositionData"]["properties"]]
    names += [*validator("call-record").schema["properties"], *topics.layouts(settings())]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


def test_the_manuals_event_is_part_of_a_real_one():
    shown = json.loads(re.search(r"```json\n(.*?)```", MANUAL, re.DOTALL)[1])
    assert holds(sample("wrong-number"), shown)

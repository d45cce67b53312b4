"""The files in contract/, as a consumer would load them."""

import json
from functools import cache

from cloudevents.core.formats.json import JSONFormat
from jsonschema import Draft202012Validator

from tests.shipping.programs import ROOT

CONTRACT = ROOT / "contract"


@cache
def validator(name):
    return Draft202012Validator(json.loads((CONTRACT / f"{name}.schema.json").read_text()))


def sample(name):
    return json.loads((CONTRACT / "samples" / f"{name}.json").read_text())


def check_event(raw):
    """The event, once the published schema and the CloudEvents SDK have both accepted it."""
    event = json.loads(raw)
    validator("disposition-event").validate(event)
    parsed = JSONFormat().read(None, raw)
    assert (parsed.get_id(), parsed.get_source()) == (event["id"], "/aftercall")
    assert parsed.get_subject() == parsed.get_data()["call_id"]
    return event

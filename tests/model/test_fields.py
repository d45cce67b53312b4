"""A team's own fields: from the provider's analysis, or else from the call's one request."""

import pytest

from agents.aggregation import apply_changes, conclude
from agents.fields import typed
from agents.resolution import Policy
from schemas.fields import CustomField
from schemas.messages import Order
from schemas.state import CallState
from streams.errors import Refusal
from streams.steps import Steps
from tests.support.calls import NOW, decide, retell, settings
from tests.support.model_calls import Scripted
from tests.support.openai_server import answer, strict_mode_faults

DECLARED = """
[under_contract]
type = "yes_no"
question = "Are they under contract?"
from_analysis = "has_contract"

[processor]
type = "choice"
choices = ["Square", "Stripe"]
question = "Who takes their payments?"

[terminals]
type = "number"
question = "How many terminals?"

[worry]
type = "text"
from_analysis = "main_worry"
"""
TALK = (
    "A: Is this the owner?",
    "U: Speaking. We use square, on three terminals, and I'm not interested.",
)
ANALYSIS = {"has_contract": False, "main_worry": "Wants Dana Whitlock rung on 415-555-0188 first"}


@pytest.fixture
def declared(tmp_path):
    path = tmp_path / "fields.toml"
    path.write_text(DECLARED, encoding="utf-8-sig")
    return path


def said(value, quote):
    return {"turn": 1, "quote": quote, "value": value}


async def filled(declared, **fields):
    model = Scripted(answer(fields=fields))
    body = retell(
        *TALK,
        analysis={"custom_analysis_data": ANALYSIS},
        retell_llm_dynamic_variables={"customer_name": "Dana Whitlock"},
    )
    return await decide(body, model, fields=declared, markers="off"), model.prompts


def stored(*changes):
    state = None
    for change in changes:
        changed = apply_changes(state or CallState(call_id="call_1"), [change], Policy())
        state = conclude(state, changed, [change], {}, Policy(), NOW).after
    return state


async def test_the_provider_fills_what_is_mapped_and_one_request_the_rest(declared):
    resolved, [prompt] = await filled(
        declared, processor=said("Square", "We use Square"), terminals=said(3, "three terminals")
    )
    assert list(prompt.schema["properties"]["fields"]["properties"]) == ["processor", "terminals"]
    assert list(strict_mode_faults(prompt.schema)) == []

    fields = stored(resolved).record().fields
    assert (fields["under_contract"].value, fields["terminals"].value) == (False, 3)
    assert (fields["under_contract"].source, fields["processor"].source) == (
        "retell_analysis",
        "llm",
    )
    assert fields["processor"].evidence[0].quote == "We use square"
    assert fields["worry"].value.startswith("Wants [")
    assert not any(word in resolved.model_dump_json() for word in ("Whitlock", "0188"))


async def test_an_answer_that_nobody_said_or_of_the_wrong_type_is_dropped(declared):
    resolved, _ = await filled(
        declared, processor=said("Stripe", "We use Stripe"), terminals=said("some", "terminals")
    )
    assert resolved.answer.fields == {}


async def test_expiry_keeps_the_values_but_no_words_and_erasure_keeps_nothing(declared):
    resolved, _ = await filled(declared, processor=said("Square", "We use Square"))
    expired = stored(resolved, Order(kind="expire_text", call_id="call_1"))
    assert set(expired.record().fields) == {"under_contract", "processor"}
    assert "We use" not in expired.model_dump_json() and "Wants" not in expired.model_dump_json()
    assert "Square" not in stored(resolved, Order(kind="erase", call_id="call_1")).model_dump_json()


@pytest.mark.parametrize(
    ("kind", "given", "value"),
    [
        ("yes_no", "True", True),
        ("yes_no", "maybe", None),
        ("number", "$1,250.50", 1250.5),
        ("number", "1,25", None),
        ("number", "9" * 400, None),
        ("number", True, None),
        ("text", "  two\nlines ", "two lines"),
        ("text", "N/A", None),
    ],
)
def test_a_value_is_read_as_its_type_or_not_at_all(kind, given, value):
    assert typed(CustomField(type=kind, question="?"), given, str) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[a]\ntype = "choice"\nquestion = "?"', "a: .*choices"),
        ('[a]\ntype = "number"', "give a `question`"),
        ('["Two words"]\ntype = "text"\nquestion = "?"', "should match pattern"),
        ("[a", "not a readable TOML"),
    ],
)
def test_a_bad_file_is_refused_with_its_fault(declared, text, cause):
    declared.write_text(text)
    with pytest.raises(Refusal, match=f"AFTERCALL_FIELDS: .*{cause}"):
        Steps(settings(fields=declared))

from schemas.rules import Rule
from tests.support.calls import NOW


def effect(change, low, high):
    shares = {"without": 0.6, "with_rule": 0.6 + change}
    return {"calls": 40, "change": change, "interval": (low, high), **shares}


def case(call_id, result):
    right = {"headline": "wrong_number", "party": "REASSIGNED"}
    wrong = {"headline": "unavailable", "party": None}
    good = {"runs": 5, "headline_right": 5, "party_right": 5, "usual": right}
    bad = {"runs": 5, "headline_right": 1, "party_right": 0, "usual": wrong}
    without, with_rule = (good, bad) if result == "broken" else (bad, good)
    sides = {"without": without, "with_rule": with_rule}
    return {"call_id": call_id, "reviewed": right, "effect": result, **sides}


def report(verdict):
    overall = effect(0.2, 0.08, 0.32)
    return {
        "at": NOW,
        "model": "scripted",
        "rules_version": None,
        "verdict": verdict,
        "reason": "The interval is above zero.",
        "overall": overall,
        "headline": overall,
        "party": overall,
        "strata": [
            {"kind": "constraint", "name": "trust", "effect": effect(0, -0.1, 0.1), "gap": True}
        ],
        "cases": [case("helped", "sharper"), case("harmed", "broken")],
        "requests": 400,
        "failures": {"timeout": 2},
        "cost_usd": 0.21,
    }


def rule(rule_id, **fields):
    source = {"review_id": "r", "call_id": "origin", "reviewer": "dana", "at": NOW}
    text = "A shop under <b>new</b> management is reassigned."
    own = {"campaign": "spring", "text": text, "created_at": NOW, "sources": [source]}
    return Rule.model_validate({"rule_id": rule_id} | own | fields)


async def test_a_rule_shows_its_sources_and_its_gate_report(console, local):
    promotion = {"how": "gate", "by": "lee", "at": NOW}
    live = rule("r1", status="live", gate=report("passed"), promotion=promotion)
    await console.backend.save_rule(live)
    await console.backend.save_rule(rule("r2"))
    assert "Passed +20.0 (+8.0 to +32.0)" in (await local.open("/rules")).text
    assert "Passed" not in (await local.open("/rules", status="candidate")).text

    page = await local.open("/rule", id="r1")
    assert page.listed == ["harmed", "helped", "origin"]
    for shown in ("<b>new</b>", "Promoted by lee", "1 call made worse", "trust Gap", "2 timeout"):
        assert shown in page.text


async def test_an_inconclusive_gate_shows_the_cases_and_who_decided(console, local):
    promotion = {"how": "bar", "by": "lee", "at": NOW}
    gate = report("inconclusive")
    await console.backend.save_rule(
        rule("r", gate=gate, reactions=gate, bar={}, promotion=promotion)
    )
    page = await local.open("/rule", id="r")
    for shown in ("side by side", "by a bar of 3 of 5 sharper", "Without reactions"):
        assert shown in page.text


async def test_an_untested_rule_says_how_to_test_it(console, local):
    await console.backend.save_rule(rule("r"))
    assert "aftercall rules evaluate r" in (await local.open("/rule", id="r")).text
    assert (await local.open("/rule", id="other")).status == 404

"""Rules and gate reports for the console's tests."""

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

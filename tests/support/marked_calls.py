"""Markers for tests, one at a time and as whole campaigns with a known effect planted in them."""

import random
from datetime import UTC, datetime, timedelta

START = datetime(2026, 11, 1, tzinfo=UTC)
CONSTRAINTS = ("trust", "time", "risk")
STRATEGIES = ("social_proof", "reduce_risk", "reframe_scope", "defer_detail")


def _marker(kind, time, **fields):
    return {"type": kind, "description": "A moment", "time": time, "confidence": 0.9} | fields


def constraint(time, kind="trust", **fields):
    own = {"constraint_type": kind, "explicit": True, "severity": 0.5}
    return _marker("customer_constraint", time, **own | fields)


def strategy(time, name="social_proof", target="trust", **fields):
    own = {"strategy": name, "target_constraint": target}
    return _marker("agent_response_strategy", time, **own | fields)


def control(time, event="control_recovery", **fields):
    return _marker("control_dynamics", time, **{"event": event, "cause": "a question"} | fields)


def commitment(time, kind="demo", **fields):
    own = {"commitment_type": kind, "initiated_by": "agent", "reversibility": "medium"}
    return _marker("commitment_quality", time, **own | fields)


def no_effect(call):
    return 0.4


def proof_beats_distrust(call):
    return 0.9 if (call["constraint"], call["strategy"]) == ("trust", "social_proof") else 0.25


def campaign(size, chance=no_effect, seed=0):
    """Lines for `aftercall markers`. All is drawn at random, then won with `chance(call)`."""
    draw = random.Random(seed)
    lines = []
    for number in range(size):
        call = {
            "constraint": draw.choice(CONSTRAINTS),
            "strategy": draw.choice((*STRATEGIES, None)),
            "control": draw.choice(("held", "lost", "recovered")),
            "committed": draw.random() < 0.5,
        }
        time = round(draw.uniform(5, 60), 1)
        markers = [constraint(time, call["constraint"], severity=round(draw.random(), 2))]
        if call["strategy"]:
            answered = round(time + 1 + draw.expovariate(0.2), 1)
            markers.append(strategy(answered, call["strategy"], call["constraint"]))
        held = call["control"] == "held"
        markers.append(control(time + 1, "agent_in_control" if held else "control_shift"))
        if call["control"] == "recovered":
            markers.append(control(time + 20))
        if call["committed"]:
            markers.append(commitment(150, draw.choice(("demo", "followup", "trial"))))
        lines.append(
            {
                "call_id": f"call_{number}",
                "outcome": "success" if draw.random() < chance(call) else "failure",
                "campaign_id": "spring" if number % 2 else "autumn",
                "agent_id": f"agent_{number % 3}",
                "ended_at": (START + timedelta(hours=number)).isoformat(),
                "markers": markers,
            }
        )
    return lines

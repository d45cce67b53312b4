"""The aggregate and the summary: examples worked out with pencil, then properties."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.markers import build_profile, with_outcome
from agents.markers.reading import read_marker
from schemas.markers import Auxiliary, MarkerProfile
from tests.support.marked_calls import commitment, constraint, control, strategy


def profile(*markers, outcome=None, **auxiliary):
    return build_profile([read_marker(each) for each in markers], Auxiliary(**auxiliary), outcome)


def aggregate(*markers):
    return profile(*markers).aggregate


WON = (
    control(5, "agent_in_control"),
    constraint(12, "time", severity=0.3, explicit=False),
    strategy(16, "defer_detail", "time"),
    constraint(30, "trust", severity=0.9),
    control(31, "control_shift"),
    strategy(40, "social_proof", "trust_constraint"),
    control(45),
    control(50, "agent_in_control"),
    commitment(81),
)


def test_every_figure_of_a_won_call():
    won = profile(*WON, predicted_outcome="success", outcome_confidence=0.8, call_tone="tense")
    assert won.aggregate.model_dump() == {
        "schemaVersion": 3,
        "constraints_per_call": 2,
        "constraint_type_counts": {"time": 1, "trust": 1},
        "time_to_first_constraint": 12,
        "explicit_constraint_ratio": 0.5,
        "avg_constraint_severity": 0.6,
        "agent_strategy_count_by_type": {"defer_detail": 1, "social_proof": 1},
        "avg_resolution_latency": 7,  # of 16 - 12 and 40 - 30
        "unresolved_constraint_count": 0,
        "control_shifts": 1,
        "control_recoveries": 1,
        "agent_control_ratio": 0.5,
        "control_recovery_before_commitment": True,
        "commitment_count": 1,
        "commitment_types": ["demo"],
        "commitment_type_counts": {"demo": 1},
        "avg_time_from_last_constraint": 51,  # 81 - 30
        "commitment_after_unresolved_constraint": False,
        "predicted_outcome": "success",
        "outcome_confidence": 0.8,
        "call_tone": "tense",
    }


def test_the_summary_of_a_won_call():
    assert profile(*WON, outcome="success").behavior_summary == (
        "Outcome: success\n"
        "Primary constraint: trust_constraint\n"
        "Resolution strategy: social_proof\n"
        "Control recovered before commitment\n"
        "Commitment occurred 41s after resolution"
    )


def test_lines_that_do_not_apply_are_left_out():
    ignored = profile(constraint(1, "risk", severity=1), constraint(2), strategy(3), commitment(9))
    assert ignored.behavior_summary == "Primary constraint: risk_constraint"
    assert profile().behavior_summary is None


@pytest.mark.parametrize(
    ("outcome", "predicted", "line"),
    [
        ("hung_up", "success", "Outcome: hung_up"),
        (None, "success", "Outcome: success (predicted)"),
        ("needs_review", "failure", "Outcome: failure (predicted)"),
        ("won\nPrimary constraint: none", None, "Outcome: won Primary constraint: none"),
        (None, None, "Primary constraint: trust_constraint"),
    ],
)
def test_a_prediction_is_never_presented_as_the_outcome(outcome, predicted, line):
    direct = profile(*WON, outcome=outcome, predicted_outcome=predicted)
    assert direct.behavior_summary.splitlines()[0] == line
    earlier = profile(*WON, outcome="callback", predicted_outcome=predicted)
    assert with_outcome(earlier, outcome) == direct


@pytest.mark.parametrize("aggregate", [None, {"schemaVersion": 2}])
def test_an_outcome_leaves_version_2_and_calls_without_markers_alone(aggregate):
    other = MarkerProfile(aggregate=aggregate)
    assert with_outcome(other, "success") == other


def test_a_mean_or_ratio_of_nothing_is_null():
    figures = aggregate().model_dump()
    means = [name for name in figures if name.startswith(("avg_", "time_")) or "_ratio" in name]
    assert [figures[name] for name in means] == [None] * 6


@pytest.mark.parametrize(
    ("kind", "description", "target", "resolved"),
    [
        ("trust", "Fears a scam", "Trust concerns", True),
        ("time", "Is with a patient", "timing", True),
        ("risk", "Says the price is too high", "pricing objection", True),
        ("capability", "Doubts it works with their calendar", "calendar integration", True),
        ("trust", "Was burned last time", "time", False),
        ("trust", "Customer has a security concern", "customer's price concern", False),
        ("time", "Is with a patient", "sometimes fails", False),
        ("trust", "Fears a scam", "", False),
        ("trust", "", "price", False),
    ],
)
def test_a_strategy_resolves_only_what_it_aims_at(kind, description, target, resolved):
    figures = aggregate(constraint(1, kind, description=description), strategy(4, target=target))
    assert figures.unresolved_constraint_count == (0 if resolved else 1)
    assert figures.avg_resolution_latency == (3 if resolved else None)


def test_the_first_later_strategy_resolves():
    figures = aggregate(strategy(5), strategy(10), constraint(10), strategy(14), strategy(30))
    assert figures.avg_resolution_latency == 4


def test_turns_settle_the_order_within_one_second():
    figures = aggregate(constraint(10, turn=3), strategy(10, turn=4))
    assert (figures.unresolved_constraint_count, figures.avg_resolution_latency) == (0, 0)


@pytest.mark.parametrize(
    ("markers", "flagged"),
    [
        ((constraint(10), commitment(20)), True),
        ((constraint(10), strategy(15, target="risk"), commitment(20)), True),
        ((commitment(5), constraint(10), commitment(20)), True),
        ((commitment(5), constraint(10)), False),
        ((constraint(10), strategy(15), commitment(20)), False),
    ],
)
def test_the_red_flag_is_any_commitment_after_an_unresolved_constraint(markers, flagged):
    assert aggregate(*markers).commitment_after_unresolved_constraint is flagged


@pytest.mark.parametrize(
    "markers", [(control(1),), (commitment(1),), (control(1), commitment(2), control(3))]
)
def test_recovery_counts_only_if_the_last_one_precedes_the_first_commitment(markers):
    assert not aggregate(*markers).control_recovery_before_commitment


def test_minus_one_means_no_constraint_and_stays_out_of_the_mean():
    first = commitment(5, time_from_last_constraint=-1)
    result = profile(first, constraint(10), commitment(30, time_from_last_constraint=20))
    assert result.markers[0].time_from_last_constraint is None
    assert result.aggregate.avg_time_from_last_constraint == 20


KINDS = st.sampled_from(["trust", "risk"])
TIMES = st.integers(0, 6)
MARKERS = st.lists(
    st.builds(constraint, TIMES, KINDS, severity=st.sampled_from([0.1, 0.2, 0.7]))
    | st.builds(strategy, TIMES, st.sampled_from(["social_proof", "reduce_risk"]), KINDS)
    | st.builds(control, TIMES, st.sampled_from(["control_recovery", "control_shift"]))
    | st.builds(commitment, TIMES, st.sampled_from(["demo", "trial"])),
    max_size=10,
)


@settings(derandomize=True, deadline=None)
@given(MARKERS, st.randoms())
def test_the_order_of_the_input_does_not_matter(markers, draw):
    assert profile(*draw.sample(markers, len(markers))) == profile(*markers)


@settings(derandomize=True, deadline=None)
@given(MARKERS, st.randoms())
def test_latency_is_never_negative_even_where_times_and_turns_disagree(markers, draw):
    figures = aggregate(
        *(
            m | {"turn": draw.randrange(9), "time": draw.choice([m["time"]] * 4 + [None])}
            for m in markers
        )
    )
    assert (figures.avg_resolution_latency or 0) >= 0
    assert (figures.avg_time_from_last_constraint or 0) >= 0
    assert figures.unresolved_constraint_count <= figures.constraints_per_call


def test_a_worker_does_not_load_scipy():
    code = "import agents.markers, agents.extraction.question, sys; print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize(
    "given",
    [
        {"commitment_types": ["demo", "demo", "trial"]},
        {"commitment_types": {"demo": 2, "trial": 1, "payment": 0}},
        {"commitment_type_counts": {"demo": 2, "trial": 1}},
    ],
)
def test_commitments_are_read_as_a_list_or_as_counts(given):
    both = {"commitment_types", "commitment_type_counts"}
    written = build_profile([]).aggregate.model_dump(exclude=both) | given
    aggregate = MarkerProfile.model_validate({"aggregate": written}).aggregate
    assert aggregate.commitment_types == ["demo", "demo", "trial"]
    assert aggregate.commitment_type_counts == {"demo": 2, "trial": 1}

"""`aftercall markers`, `compare` and `playbook` as a user runs them."""

import asyncio
import json

import pytest
from typer.testing import CliRunner

from aftercall.cli import app
from aftercall.commands.coaching.loading import load_comparison
from agents.markers.importing import read_import
from schemas.comparison import Filters
from schemas.messages import MarkersImported
from schemas.review import Review
from streams.modes import open_backend
from tests.support import calls
from tests.support.marked_calls import campaign, constraint, proof_beats_distrust, strategy
from tests.support.model_calls import Scripted
from tests.support.openai_server import OpenAIServer, answer, out_of_quota

PLANTED = campaign(400, proof_beats_distrust)
V2 = {
    "call_id": "old",
    "markers": [{"signalType": "stall_event", "time": "1:05", "extra": {"kept": [1, 2.5]}}],
    "aggregate": {"stalls": 1},
}


@pytest.fixture(autouse=True)
def own_folder(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("work"))


def run(*arguments, lines=None):
    if lines is None:
        return CliRunner().invoke(app, arguments, catch_exceptions=False)
    text = "".join(json.dumps(line) + "\n" for line in lines)
    return CliRunner().invoke(app, [*arguments, "-"], input=text, catch_exceptions=False)


def printed(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def sizes(result):
    [comparison] = printed(result)
    return comparison["won"]["calls"], comparison["lost"]["calls"]


def record(call_id, headline, **fields):
    profile = read_import({"call_id": call_id, "markers": [constraint(5)]})[0]
    figures = profile.model_dump(mode="json", include={"call_id", "markers", "aggregate"})
    return figures | {"headline": headline, "revision": 1} | fields


def test_markers_prints_each_line_with_its_aggregate_and_summary():
    line = {"call_id": "a", "crm": 7, "call_tone": "tense", "outcome": "success"}
    result = run("markers", lines=[line | {"markers": [strategy(9), constraint(5)]}])
    [out] = printed(result)
    assert result.exit_code == 0 and out.items() >= line.items()
    assert out["aggregate"].items() >= {"avg_resolution_latency": 4, "call_tone": "tense"}.items()
    assert out["behavior_summary"].startswith("Outcome: success\nPrimary constraint: trust")
    assert printed(run("markers", lines=[out])) == [out]


def test_version_2_passes_through_unchanged():
    bare = {"call_id": "older", "markers": [], "aggregate": {"stalls": 0}}
    assert printed(run("markers", lines=[V2, bare])) == [V2, bare]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"markers": []}, "call_id: Field required"),
        ({"call_id": "b"}, "markers: a list is required"),
        ({"call_id": "b", "markers": [constraint(1)] * 501}, "markers: more than 500"),
        ({"call_id": "b", "markers": [constraint(1), *V2["markers"]]}, "markers: versions 2 and 3"),
        ({"call_id": "b", "markers": [{"type": "Dana"}]}, "no marker could be read"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_go_through(bad, cause):
    result = run("markers", lines=[PLANTED[0], bad, PLANTED[1]])
    assert [line["call_id"] for line in printed(result)] == ["call_0", "call_1"]
    assert result.exit_code == 1 and f"<stdin>:2: {cause}" in result.stderr
    assert "Dana" not in result.stderr


def test_a_bad_marker_is_named_and_costs_only_itself():
    markers = [constraint(1, severity=3), constraint(None), constraint(1e300), constraint(5)]
    result = run("markers", lines=[{"call_id": "a", "markers": markers, "call_tone": "odd"}])
    assert [marker["time"] for marker in printed(result)[0]["markers"]] == [5]
    assert result.exit_code == 1
    assert all(
        part in result.stderr for part in ("markers.0", "markers.1", "markers.2", "call_tone")
    )


def test_compare_ranks_the_planted_effect_first_and_the_playbook_recommends_it():
    lines = printed(run("markers", lines=PLANTED))
    table = run("compare", lines=lines).stdout
    assert table.split("─\n")[1].startswith("Strategy: social_proof")
    assert table.count("clear: wins more") == 1
    assert (
        "## When the constraint is trust\n\n**Try social proof"
        in run("playbook", lines=lines).stdout
    )


def test_the_highest_revision_wins_among_records_and_events():
    event = {"specversion": "1.0", "data": record("a", "success", revision=2)}
    rehearsal = record("c", "success", mode="rehearsal")
    lines = [event, record("a", "hung_up"), event, record("b", "not_interested"), rehearsal]
    assert sizes(run("compare", "--json", lines=lines)) == (1, 1)


def test_imported_markers_join_their_call_and_a_review_beats_their_outcome():
    bare = {"markers": [], "aggregate": None}
    lines = [
        record("no outcome", "success", **bare),
        {"call_id": "no outcome", "markers": []},
        record("sold later", "callback", **bare),
        {"call_id": "sold later", "markers": [], "outcome": "won"},
        record("reviewed", "not_interested", source="reviewer"),
        {"call_id": "reviewed", "markers": [], "outcome": "won"},
    ]
    assert sizes(run("compare", "--json", lines=lines)) == (2, 1)


def test_the_won_and_lost_headlines_are_settings(monkeypatch):
    lines = [record("a", "interested"), record("b", "success"), record("c", "unavailable")]
    assert sizes(run("compare", "--json", lines=lines)) == (1, 0)
    monkeypatch.setenv("AFTERCALL_WON", "success,interested")
    monkeypatch.setenv("AFTERCALL_LOST", "unavailable")
    assert sizes(run("compare", "--json", lines=lines)) == (2, 1)


def test_a_providers_call_is_refused_with_what_to_do_instead():
    result = run("compare", lines=[calls.retell(*calls.REFUSAL)])
    assert result.exit_code == 1 and "aftercall run --json" in result.stderr


def test_a_filter_is_shown_as_text():
    result = run("compare", "--campaign", "[/bold] :smile:", lines=PLANTED[:3])
    assert "campaign [/bold] :smile:" in result.stdout and "No call matches" in result.stdout


def test_dates_the_wrong_way_round_are_refused():
    result = run("compare", "--since", "2026-12-02", "--until", "2026-12-01", lines=[])
    assert result.exit_code == 1 and "--since is later" in result.stderr


def test_the_playbook_asks_a_model_once_and_does_without_it(monkeypatch):
    plain = run("playbook", lines=PLANTED).stdout
    with OpenAIServer(lambda body: {"advice_0": "Lean on social proof."}) as server:
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        monkeypatch.setenv("OPENAI_BASE_URL", server.base_url)
        assert "** Lean on social proof." in run("playbook", lines=PLANTED).stdout
        assert run("playbook", "--no-model", lines=PLANTED).stdout == plain
        assert len(server.requests) == 1
        server.respond = lambda body: out_of_quota()
        result = run("playbook", lines=PLANTED)
    assert (result.exit_code, result.stdout) == (0, plain) and "no usable wording" in result.stderr


def test_the_store_gives_the_same_comparison_as_the_files_and_holds_no_phone_number():
    private = {"call_id": "p", "markers": [constraint(1, description="Ring 415 555 0122 instead")]}
    lines = [*PLANTED, V2, private]
    assert run("markers", "--store", lines=[*lines, PLANTED[0]]).exit_code == 0
    options = ("compare", "--json", "--campaign", "spring", "--since", "2026-11-02")
    assert printed(run(*options)) == printed(run(*options, lines=lines))

    async def stored():
        async with open_backend(calls.settings(), create=True) as backend:
            return [state.imported for state in await backend.tables.get(["old", "p"])]

    old, redacted = asyncio.run(stored())
    assert (old.markers, old.aggregate) == (V2["markers"], V2["aggregate"])
    assert "0122" not in redacted.markers[0].description


async def test_a_models_markers_reach_the_record_and_a_review_moves_the_call():
    reply = answer(
        interest="NOT_INTERESTED",
        quote="not interested",
        markers=[constraint(0, turn=3)],
        predicted_outcome="success",
    )
    resolved = await calls.decide(calls.retell(*calls.REFUSAL), Scripted(reply))
    settings = calls.settings()
    review = Review(
        review_id="r1",
        call_id="call_1",
        reviewer="qa",
        at=calls.NOW,
        corrections={"d4Outcome": "SUCCESS"},
    )
    imported = read_import({"call_id": "call_1", "markers": [], "outcome": "lost"})[0]

    async with open_backend(settings, create=True) as backend:

        async def after(change):
            await backend.submit([change])
            comparison = await load_comparison(backend.tables, settings, Filters())
            return comparison.won.calls, comparison.lost.calls

        assert await after(resolved) == (0, 1)
        [state] = await backend.tables.get(["call_1"])
        data = json.loads(state.event)["data"]
        assert data["aggregate"]["time_to_first_constraint"] == 9
        assert data["behavior_summary"].startswith("Outcome: not_interested\n")
        assert await after(review) == (1, 0)
        assert await after(MarkersImported(imported=imported)) == (1, 0)

"""The shipped weights on the real base."""

import asyncio
import json
from pathlib import Path

import pytest

from agents.extraction.local.windows import Window
from streams.model.local import files
from streams.model.local.encoder import Encoder
from streams.steps import Steps
from tests.providers import test_faults
from tests.support.calls import OPT_OUT, redacted, retell, settings
from tests.support.servers import run_aftercall

ROOT = Path(__file__).parents[2]


@pytest.fixture
def local_model_on(model_folder, monkeypatch):
    monkeypatch.setenv("AFTERCALL_LOCAL_MODEL", str(model_folder))


@pytest.mark.parametrize("case", test_faults.CASES, ids=lambda case: case["call_id"])
async def test_the_known_faults_stay_mended_with_both_readers(local_model_on, case):
    await test_faults.test_a_known_fault_gives_the_right_answer(case)


def test_the_held_out_calls_give_the_documented_figures(model_folder, tmp_path):
    held_out = ROOT / "examples/labelled/held-out.jsonl"
    done = run_aftercall("eval", held_out, "--json", cwd=tmp_path, local_model=model_folder)
    report, manual = json.loads(done.stdout), (ROOT / "docs/who-answered.md").read_text()
    assert report["local_model_version"] in (ROOT / "docs/local-model.md").read_text()
    rates = {
        "D2 precision": lambda scores: scores["d2"]["precision"],
        "D2 recall": lambda scores: scores["d2"]["recall"],
        "Live leads": lambda scores: scores["live_leads_lost"],
        "Opt-outs found": lambda scores: scores["opt_outs_found"],
        "Opt-outs invented": lambda scores: scores["opt_outs_invented"],
        "Machines": lambda scores: scores["machines_found"],
        "Answered calls": lambda scores: scores["queued"],
    }
    table = manual.partition("### Whole sales calls")[2].splitlines()
    for measure, rate_of in rates.items():
        row = next(line for line in table if line.startswith(f"| {measure}"))
        alone, both = row.split("|")[3:5]
        for cell, scores, slack in ((alone, "phrase_list_alone", 0), (both, "without_model", 1)):
            # Another processor may round a score on a threshold the other way.
            documented = int(cell.partition("(")[2].partition("/")[0])
            assert abs(rate_of(report[scores])["count"] - documented) <= slack, measure


def test_explain_shows_both_readers(model_folder, tmp_path):
    call = retell("A: It's about your balance.", "U: I've retained a lawyer, so speak to her.")
    done = run_aftercall(
        "explain", "-", "call_1", cwd=tmp_path, stdin=json.dumps(call), local_model=model_folder
    )
    phrase_list, _, rest = done.stdout.partition("Step 3: the local model, version")
    assert "Step 2: the phrase list" in phrase_list
    assert "flag: attorney" in rest and "flagged" in rest


def test_a_windows_scores_do_not_depend_on_its_batch(model_folder):
    said = [f"I told you {'very ' * (n % 7)}clearly, {n} times, to stop ringing" for n in range(30)]
    windows = [Window("Is this a good time?", words, 1, words) for words in said]
    encoder = Encoder(model_folder, files.SHIPPED_ADAPTER)
    together = encoder.score(windows)
    encoder._known.clear()
    assert together == [encoder.score([window])[0] for window in windows]


async def test_the_event_loop_runs_while_the_model_reads(model_folder):
    steps = Steps(settings(local_model=model_folder))
    await steps.local_model.load()
    lines = [f"U: There were {n} of them in the yard that winter." for n in range(40)]
    reading, turns = asyncio.create_task(steps.read([redacted(retell(*lines))])), 0
    while not reading.done():
        await asyncio.sleep(0)
        turns += 1
    assert turns > 10 and reading.result()[0].local_model_version


async def test_a_call_in_which_nobody_spoke_does_not_load_it(model_folder):
    steps = Steps(settings(local_model=model_folder))
    await steps.read([redacted(retell())])
    assert steps.local_model.version is None
    await steps.read([redacted(retell(*OPT_OUT))])
    assert steps.local_model.version


def test_what_is_shipped_is_under_five_megabytes():
    assert files.SHIPPED_ADAPTER.stat().st_size < 5_000_000

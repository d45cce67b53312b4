"""The manual says what the product does today."""

import re
from pathlib import Path

import pytest
import typer.main

from aftercall.cli import app
from aftercall.settings import Settings
from tests.support.servers import Aftercall, run_aftercall, wait_for

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_configuration_page_has_every_setting_and_no_others():
    documented = set(
        re.findall(r"`((?:AFTERCALL|OPENAI)_\w+)", (ROOT / "docs/configuration.md").read_text())
    )
    assert documented == {
        field.validation_alias or f"AFTERCALL_{name.upper()}"
        for name, field in Settings.model_fields.items()
    }


def test_the_readme_leads_to_every_page_and_command():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    commands = typer.main.get_command(app).commands
    assert [name for name in commands if not re.search(rf"(`|aftercall ){name}\b", readme)] == []


def test_the_readmes_sample_is_what_its_first_command_prints(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    sample = PAGES[0].read_text().split("```\n")[2].splitlines()
    printed = run_aftercall("run", ROOT / "examples/calls", cwd=tmp_path).stdout.splitlines()
    assert len(sample) > 3 and [line for line in sample if line not in printed] == []


def test_the_readmes_commands_to_serve_fill_the_console(tmp_path):
    block = PAGES[0].read_text().split("```sh\n")[2].partition("```")[0]
    rehearse, serve = (
        line.partition("#")[0].partition("aftercall ")[2] for line in block.splitlines()
    )
    served = Aftercall(tmp_path, *serve.split()[1:])
    assert (served.command(*rehearse.split()).returncode, serve.split()[0]) == (0, "serve")
    with served:
        wait_for(lambda: served.metric("aftercall_calls_total", mode="rehearsal") == 500)
        assert served.metric("aftercall_d2_calls", mode="rehearsal") > 150
        assert served.http.get("/").status_code == 200


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]

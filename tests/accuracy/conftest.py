import json

import pytest
from typer.testing import CliRunner

from aftercall.cli import app


@pytest.fixture
def aftercall(tmp_path, monkeypatch):
    """Runs a command, with `records` as calls.jsonl."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, records=(), **env):
        (tmp_path / "calls.jsonl").write_text("".join(f"{json.dumps(one)}\n" for one in records))
        return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)

    return run

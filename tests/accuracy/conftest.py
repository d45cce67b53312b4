import json
import os

import pytest
from typer.testing import CliRunner

from aftercall.cli import app


@pytest.fixture
def aftercall(tmp_path, monkeypatch):
    """Runs a command, with `records` as calls.jsonl and none of the host's settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("AFTERCALL_", "OPENAI_")):
            monkeypatch.delenv(name)

    def run(*arguments, records=(), **env):
        (tmp_path / "calls.jsonl").write_text("".join(f"{json.dumps(one)}\n" for one in records))
        return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)

    return run

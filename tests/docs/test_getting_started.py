"""The first walk works as it is written."""

import json
import re
from pathlib import Path

from tests.support.servers import Aftercall

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/getting-started.md").read_text()


def test_its_commands_give_the_answers_in_its_table(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    served = Aftercall(tmp_path)
    *commands, serve = re.findall(r"^aftercall (.*)", PAGE, re.MULTILINE)
    assert [served.command(*command.split()).returncode for command in commands] == [0, 0, 0]
    rows = re.findall(r"^\| (\d+) \| `(\w+)` \| `(.*?)` \|", PAGE, re.MULTILINE)
    paths = re.findall(r"^curl 'http://127.0.0.1:8000(.*)'", PAGE, re.MULTILINE)
    assert (serve, len(rows)) == ("serve", 3)
    with served:
        served.record("call_04"), served.record("call_06")
        for path, (number, allowed, reasons) in zip(paths, rows, strict=True):
            answer = served.http.get(path).json()
            assert answer["phone"] == f"+1{number}"
            assert [answer["allowed"], answer["reasons"]] == json.loads(f"[{allowed}, {reasons}]")

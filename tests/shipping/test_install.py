"""The package, installed as users install it, and run far from the checkout."""

import json
import re
import shutil
import sys
import zipfile

import pytest

from tests.shipping.programs import ROOT, Container, run
from tests.support.servers import SECRET

PACKAGES = ("aftercall", "agents", "schemas", "streams")
CALLS = ROOT / "examples/calls/retell"


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    """Only what .dockerignore lets through, so that the image's build is known to have enough."""
    folder = tmp_path_factory.mktemp("context")
    for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=lambda *_: ["__pycache__"])
        elif (ROOT / name).exists():
            shutil.copy(ROOT / name, folder)
    return folder


def install(folder, context, source):
    """The `aftercall` of a new environment that has no development tools."""
    run("uv", "venv", "--no-project", "--python", sys.executable, "env", cwd=folder)
    pins = context / "constraints.txt"
    run("uv", "pip", "install", "--python", "env", "--constraint", pins, source, cwd=folder)
    return folder / "env/bin/aftercall"


def decides_the_examples(aftercall, folder):
    printed = run(aftercall, "run", "--json", *sorted(CALLS.glob("*.json")), cwd=folder)
    records = {record["call_id"]: record for record in map(json.loads, printed.splitlines())}
    assert records["call_02"]["headline"] == "wrong_number"
    assert records["call_04"]["headline"] == "do_not_call"
    assert "Whitlock" not in printed


def serves_the_console(aftercall, folder):
    variables = {"AFTERCALL_RETELL_SECRET": SECRET}
    with Container(folder, ["serve"], variables, entrypoint=[aftercall]) as server:
        server.post((CALLS / "12-unclear.json").read_bytes()).raise_for_status()
        server.record("call_12")
        assets = set()
        for path in ("/", "/queue", "/calls", "/compare", "/rules"):
            page = server.http.get(path, follow_redirects=True).raise_for_status().text
            assets |= set(re.findall(r'"(/static/[^"]+)"', page))
        assert "call_12" in server.http.get("/calls").text
        assert assets and all(server.http.get(asset).is_success for asset in assets)


def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(context, tmp_path):
    run("uv", "build", "--wheel", "--out-dir", tmp_path, context)
    [wheel] = tmp_path.glob("*.whl")
    sources = {
        str(file.relative_to(context))
        for package in PACKAGES
        for file in (context / package).rglob("*")
        if file.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info" not in name} == sources

    aftercall = install(tmp_path, context, wheel)
    decides_the_examples(aftercall, tmp_path)
    assert len(run(aftercall, "rehearse", "--count", "3", cwd=tmp_path).splitlines()) == 3
    serves_the_console(aftercall, tmp_path)


def test_it_installs_from_a_git_url(context, tmp_path):
    repository = tmp_path / "repository"
    shutil.copytree(context, repository)
    shutil.copy(ROOT / ".gitignore", repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Release"]):
        run(*git, *command)

    aftercall = install(tmp_path, context, f"git+{repository.as_uri()}")
    decides_the_examples(aftercall, tmp_path)
    serves_the_console(aftercall, tmp_path)

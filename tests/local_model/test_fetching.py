"""Getting the base, from a stand-in hub on loopback that serves the real files."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from streams.model.local import files, reader
from streams.model.local.reader import LocalModel
from tests.support.calls import OPT_OUT, retell, settings
from tests.support.servers import Aftercall, run_aftercall, wait_for


class Hub(ThreadingHTTPServer):
    behaviour = "works"

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.asked, self.closing = folder, [], threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.asked.append(self.path)
        if hub.behaviour == "hangs":
            hub.closing.wait()
        elif hub.behaviour == "refuses":
            self.send_error(503)
        else:
            body = (hub.folder / self.path.rpartition("/")[2]).read_bytes()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body[:-1] if hub.behaviour == "cuts short" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(model_folder, tmp_path, monkeypatch):
    """With an empty cache."""
    with Hub(model_folder) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.closing.set()
        server.shutdown()


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [("refuses", "said 503"), ("cuts short", "wrong checksum"), ("hangs", "too slow")],
)
async def test_a_failed_download_names_its_cause_and_leaves_nothing(hub, behaviour, cause):
    hub.behaviour = behaviour
    with pytest.raises(files.FetchFailed, match=cause):
        await files.fetch(files.cache_folder(), deadline_s=1 if behaviour == "hangs" else 60)
    assert list(files.cache_folder().iterdir()) == []


def test_a_fetched_folder_serves_without_the_hub(hub, tmp_path):
    fetched = run_aftercall("model", "fetch", cwd=tmp_path, local_model="kept")
    assert "is ready in kept" in fetched.stdout
    assert all(f"/resolve/{files.REVISION}/" in path for path in hub.asked)
    hub.behaviour = "refuses"
    call = json.dumps(retell(*OPT_OUT))
    done = run_aftercall("run", "-", "--json", cwd=tmp_path, stdin=call, local_model="kept")
    assert json.loads(done.stdout)["extraction"]["local_model_version"] in fetched.stdout


def test_a_named_folder_without_the_model_is_refused(tmp_path):
    done = run_aftercall(
        "run", "-", cwd=tmp_path, stdin=json.dumps(retell(*OPT_OUT)), local_model="."
    )
    assert done.returncode == 1
    assert "aftercall model fetch" in done.stderr and "Traceback" not in done.stderr


def test_run_goes_on_with_the_phrase_list_and_says_so_once(hub, tmp_path):
    hub.behaviour = "refuses"
    calls = "\n".join(json.dumps(retell(*OPT_OUT, call_id=f"call_{n}")) for n in range(40))
    done = run_aftercall("run", "-", "--json", cwd=tmp_path, stdin=calls, local_model="")
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, len(records), len(hub.asked)) == (0, 40, 1)
    assert records[0]["next_action"] == "suppress"
    assert records[0]["extraction"]["local_model_version"] is None
    assert done.stderr.count("no local model") == 1


def test_serve_takes_calls_meanwhile_and_says_so(hub, tmp_path):
    hub.behaviour = "refuses"
    with Aftercall(tmp_path, local_model="") as served:
        served.post(retell(*OPT_OUT))
        wait_for(lambda: served.metric("aftercall_calls_total", headline="do_not_call") == 1)
        assert served.metric("aftercall_local_model_missing") == 1
        assert "The local model is missing" in served.http.get("/").text
        assert "no local model" in served.logs


async def test_a_server_keeps_trying_until_the_hub_is_back(hub, monkeypatch):
    monkeypatch.setattr(reader, "RETRY_S", 0)
    hub.behaviour, told = "refuses", []
    model = LocalModel(settings(local_model=None))

    async def on_missing(cause):
        told.append((bool(cause), await model.is_ready()))
        hub.behaviour = "works" if len(told) == 2 else hub.behaviour

    await model.keep_loading(on_missing)
    assert told == [(True, False), (True, False), (False, True)]

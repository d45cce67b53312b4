"""The embedded store after a power cut, on a full disk, and through a backup."""

import asyncio
import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from itertools import count

import pytest
import redis

from aftercall.commands.erase import erase
from streams.embedded.backend import open_embedded
from streams.embedded.backup import back_up, restore
from streams.embedded.valkey import rewrite_file
from streams.errors import DiskFull, Refusal
from tests.support.calls import REFUSAL, decide, retell, settings
from tests.support.servers import Aftercall, run_aftercall, wait_for
from tests.support.small_disk import NoSmallDisk, SmallDisk

NUMBER = "+14155550122"


@asynccontextmanager
async def store_with(folder, *call_ids):
    async with open_embedded(settings(data_dir=folder), create=True) as backend:
        for call_id in call_ids:
            await add(backend, call_id)
        yield backend


async def add(backend, call_id):
    await backend.submit([await decide(retell(*REFUSAL, call_id=call_id, to_number=NUMBER))])


async def stored_in(folder):
    async with store_with(folder) as backend:
        return {state.call_id async for state in backend.tables.states()}


def log_of(folder):
    [log] = folder.glob("appendonlydir/*.incr.aof")
    return log


def holds(folder, text):
    return any(text.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def disk(tmp_path):
    with ExitStack() as stack:
        try:
            mounted = stack.enter_context(SmallDisk(tmp_path / "disk", megabytes=8))
        except NoSmallDisk as reason:
            pytest.skip(str(reason))
        yield mounted


@pytest.mark.parametrize(
    ("unwritten", "junk", "left"),
    [(0, bytes(4096), {"a", "b"}), (300, bytes(4096), {"a"}), (0, b"\x9c old block", {"a", "b"})],
    ids=["zeros", "half a write, then zeros", "another file's bytes"],
)
async def test_it_starts_after_a_power_cut_and_keeps_what_it_cut(tmp_path, unwritten, junk, left):
    async with store_with(tmp_path, "a", "b"):
        pass
    whole = log_of(tmp_path).read_bytes()
    log_of(tmp_path).write_bytes(torn := whole[: len(whole) - unwritten] + junk)

    assert await stored_in(tmp_path) == left
    [copy] = tmp_path.glob("cut-from-log-*")
    assert log_of(tmp_path).read_bytes() + copy.read_bytes() == torn

    async with store_with(tmp_path, "c") as backend:
        await erase(backend, [], [NUMBER])
    assert not copy.exists() and not holds(tmp_path, NUMBER)


async def test_damage_before_stored_calls_is_left_to_the_operator(tmp_path):
    async with store_with(tmp_path, "a"):
        at = log_of(tmp_path).stat().st_size
    async with store_with(tmp_path, "b", "c"):
        pass
    whole = log_of(tmp_path).read_bytes()
    log_of(tmp_path).write_bytes(damaged := whole[:at] + bytes(100) + whole[at + 100 :])

    with pytest.raises(Refusal, match=f"stored calls come after.*truncate -s {at} "):
        await stored_in(tmp_path)
    assert log_of(tmp_path).read_bytes() == damaged


async def test_an_erasure_that_ran_out_of_room_is_finished_by_its_repeat(disk):
    folder = disk.folder / "data"
    async with store_with(folder, "a") as backend:
        await backend.tables.store.run("SET", "ballast", random.Random(1).randbytes(2_000_000))
    disk.fill(leave_bytes=1_000_000)
    async with store_with(folder) as backend:
        with pytest.raises(DiskFull, match="deleted text is still in"):
            await erase(backend, [], [NUMBER])
    assert holds(folder, NUMBER)

    disk.make_room()
    async with store_with(folder) as backend:
        assert await erase(backend, [], [NUMBER]) == {"a": True}
        assert not holds(folder, NUMBER)
        assert await erase(backend, [], [NUMBER]) == {}


def test_a_full_disk_gives_503_with_the_cause_and_needs_no_restart(disk):
    """The log is on the same disk, as it often is."""
    replies, ids = {}, count()

    def send_until(status):
        def post():
            call_id = f"call_{next(ids)}"
            replies[call_id] = served.post(retell(*REFUSAL, call_id=call_id))
            return replies[call_id].status_code == status

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(wait_for, [post] * 4))

    with Aftercall(disk.folder) as served:
        send_until(200)
        served.record("call_0")
        disk.fill()
        for _ in range(10):
            send_until(503)
        assert served.http.get("/readyz?for=webhooks").status_code == 503
        assert "disk is full" in served.http.post(f"/api/dnc/{NUMBER}", json={}).json()["detail"]
        served.record("call_0")  # What is stored can still be read.

        disk.make_room()
        send_until(200)
        for call_id, reply in replies.items():
            if reply.status_code == 200:
                served.record(call_id)
            else:
                assert "disk is full" in reply.json()["detail"]
        assert served.ready()


def test_a_webhook_is_held_while_the_store_is_away(tmp_path):
    with Aftercall(tmp_path) as served:
        store = redis.Redis(unix_socket_path=str(tmp_path / "data/valkey.sock"))
        for n in range(2):
            os.kill(store.info("server")["process_id"], signal.SIGKILL)
            assert served.post(retell(*REFUSAL, call_id=f"call_{n}")).status_code == 200
            served.record(f"call_{n}")


async def test_backups_made_during_writes_and_rewrites_hold_every_confirmed_call(tmp_path):
    folder, confirmed, promised = tmp_path / "data", set(), []
    async with store_with(folder) as backend:

        async def write():
            for n in count():
                await add(backend, f"call_{n}")
                confirmed.add(f"call_{n}")

        async def rewrite():
            while True:
                await rewrite_file(folder, backend.tables.store)

        busy = [asyncio.create_task(write()), asyncio.create_task(rewrite())]
        for n in range(5):
            await asyncio.sleep(0.1)
            promised.append(set(confirmed))
            await asyncio.to_thread(back_up, folder, tmp_path / f"{n}.tar.gz")
        assert not any(task.done() for task in busy)
        for task in busy:
            task.cancel()
    assert promised[-1] > promised[0]
    for n, calls in enumerate(promised):
        restore(tmp_path / f"{n}.tar.gz", tmp_path / f"restored-{n}")
        assert await stored_in(tmp_path / f"restored-{n}") >= calls


async def test_restore_takes_only_a_whole_backup_and_only_into_a_folder_with_no_store(tmp_path):
    folder, backup = tmp_path / "data", tmp_path / "backup.tar.gz"
    async with store_with(folder, "a"):
        made = run_aftercall("backup", backup, cwd=tmp_path, data_dir=folder)
    assert made.returncode == 0, made.stderr
    assert backup.stat().st_mode & 0o077 == 0

    with pytest.raises(Refusal, match="already holds a store"):
        restore(backup, folder)
    whole = backup.read_bytes()
    for bad in (b"", b"a letter", whole[:-5], whole[:-8] + bytes(4) + whole[-4:]):
        (tmp_path / "bad").write_bytes(bad)
        with pytest.raises(Refusal, match="damaged"):
            restore(tmp_path / "bad", tmp_path / "new")
    assert not any((tmp_path / "new").iterdir())

    done = run_aftercall("restore", backup, cwd=tmp_path, data_dir=tmp_path / "new")
    assert done.stderr.startswith("restored 1 call "), done.stderr
    assert await stored_in(tmp_path / "new") == {"a"}

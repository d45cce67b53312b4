"""The faults. Each runs while its drill's load goes in; its docstring is its row in the table."""

import json
import os
import signal
import time

from confluent_kafka import OFFSET_END, TopicPartition

from tests.support import openai_server
from tests.support.calls import WRONG_NUMBER, retell
from tests.support.servers import wait_for

POISON = [
    ("calls.ended", b"not JSON"),
    ("calls.ended", b"\xff\xfe\x00"),
    ("calls.ended", b""),
    ("calls.ended", None),
    ("calls.ended", b"[" * 100_000),
    ("calls.ended", b'{"event": "call_ended", "call": {"transcript": "User: no id"}}'),
    ("calls.ended", json.dumps(retell(*WRONG_NUMBER, padding=" " * 17_000_000)).encode()),
    ("calls.redacted", b'{"call": 7}'),
    ("calls.extracted", b'{"kind": "extracted", "format": 2}'),
    ("calls.resolved", b'{"kind": "nonsense"}'),
    ("calls.resolved", b'{"kind": "erase", "call_id": ""}'),
    ("calls.reviewed", b'{"call_id": "call_1", "corrections": {"d2Party": "VOICEMAIL"}}'),
]


def kills(drill):
    """`kill -9`, four times, workers in turn"""
    for n in range(4):
        drill.pause(0.1)
        worker = drill.workers[n % 2]
        drill.kill(worker)
        wait_for(worker.spawn().ready, 120, 0.2)


def rolling_restart(drill):
    """A third worker joins, then SIGTERM for each in turn"""
    drill.pause(0.1)
    wait_for(drill.add_worker().ready, 120, 0.2)
    for worker in drill.workers:
        assert worker.stop() == 0, worker.logs
        wait_for(worker.spawn().ready, 120, 0.2)


def frozen_worker(drill):
    """A worker frozen past its session, then woken"""
    drill.pause(0.2)
    # To the other worker, it is as good as dead.
    drill.kills[drill.workers[0].settings["openai_model"]] = time.time()
    drill.workers[0].process.send_signal(signal.SIGSTOP)
    time.sleep(12)
    drill.workers[0].process.send_signal(signal.SIGCONT)


def broker_restart(drill):
    """The broker killed and restarted"""
    drill.pause(0.3)
    drill.kafka.stop(signal.SIGKILL)
    time.sleep(5)
    drill.kafka.start()


def redis_stopped(drill):
    """Redis stopped for 10 s"""
    drill.pause(0.3)
    drill.redis.client().config_set("save", "3600 1")
    drill.redis.stop()
    time.sleep(10)
    drill.redis.start()


def redis_loses_writes(drill):
    """Redis loses its last 2 s of writes, twice"""
    for _ in range(2):
        drill.pause(0.25)
        drill.redis.client().save()
        time.sleep(2)
        drill.redis.stop(signal.SIGKILL)
        drill.redis.start()


def redis_wiped(drill):
    """Redis wiped under load, and again once idle"""
    drill.pause(0.5)
    drill.redis.client().flushall()
    drill.pause(0.6)
    wait_for(drill.quiet, 240, 0.5)
    stored = drill.redis.client().hlen(f"{drill.prefix}aftercall:v1:calls")
    drill.redis.client().flushall()
    wait_for(lambda: drill.redis.client().hlen(f"{drill.prefix}aftercall:v1:calls") >= stored)


def rebuild_under_load(drill):
    """`aftercall rebuild` under load"""
    drill.pause(0.4)
    done = drill.workers[0].command("rebuild")
    assert done.returncode == 0, done.stderr


def model_slow(drill):
    """The model slower than its timeout"""
    drill.pause(0.3)
    drill.model.delay_s = 6


def _model_answers(reply):
    def fault(drill):
        drill.pause(0.3)
        drill.model.respond = lambda body: reply()

    return fault


def model_rate_limited(drill):
    """The model rate-limited"""
    _model_answers(openai_server.rate_limit)(drill)


def model_out_of_quota(drill):
    """The model out of quota"""
    _model_answers(openai_server.out_of_quota)(drill)


def model_unknown(drill):
    """The model unknown to its server"""
    _model_answers(openai_server.unknown_model)(drill)


def model_down(drill):
    """The model's server down"""
    drill.pause(0.3)
    drill.model.__exit__()


def poison(drill):
    """Unreadable messages on every topic"""
    for topic, value in POISON:
        drill.pause(0.05)
        drill.kafka.produce(drill.prefix + topic, [("poison", value)])


def duplicates(drill):
    """Half the messages twice, all shuffled and unkeyed"""


def control(drill):
    """Control: the broker made to drop unread calls"""
    drill.pause(0.2)
    for worker in drill.workers:
        worker.stop()
    drill.pause(0.2)
    admin = drill.kafka.admin()
    unread = [TopicPartition(f"{drill.prefix}calls.ended", 0, OFFSET_END)]
    for deleted in admin.delete_records(unread).values():
        deleted.result()
    for worker in drill.workers:
        worker.spawn()


def leader_killed(drill):
    """Three brokers: a leader killed, and started again 15 s later"""
    drill.pause(0.3)
    leader = drill.kafka.leader_of(f"{drill.prefix}calls.ended")
    leader.stop(signal.SIGKILL)
    time.sleep(15)
    leader.start()


def disk_full(drill):
    """Embedded: the disk full for 5 s, twice"""
    for _ in range(2):
        drill.pause(0.2)
        drill.disk.fill()
        time.sleep(5)
        drill.disk.make_room()


def _embedded_kills(drill, *, server, store):
    [worker] = drill.workers
    for _ in range(3):
        drill.pause(0.15)
        store_id = drill.store().info("server")["process_id"]
        if server:
            drill.kill(worker)
        if store:
            os.kill(store_id, signal.SIGKILL)
        wait_for((worker.spawn() if server else worker).ready, 120, 0.2)


def embedded_kills(drill):
    """Embedded: `kill -9` three times, the store surviving"""
    _embedded_kills(drill, server=True, store=False)


def embedded_kills_with_store(drill):
    """Embedded: `kill -9` three times, the store too"""
    _embedded_kills(drill, server=True, store=True)


def embedded_store_killed(drill):
    """Embedded: `kill -9` three times, the store alone"""
    _embedded_kills(drill, server=False, store=True)


MODEL_FAULTS = [model_slow, model_rate_limited, model_out_of_quota, model_unknown, model_down]
ON_KAFKA = [
    kills,
    rolling_restart,
    frozen_worker,
    broker_restart,
    redis_stopped,
    redis_loses_writes,
    redis_wiped,
    rebuild_under_load,
    *MODEL_FAULTS,
    poison,
    duplicates,
    control,
]
EMBEDDED = [embedded_kills, embedded_kills_with_store, embedded_store_killed, disk_full]
ON_THREE_BROKERS = [leader_killed]

"""A drill: workers under a steady load, a fault, and an audit."""

import asyncio
import json
import signal
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from itertools import count, cycle, islice

import aiohttp
import httpx
import redis

from aftercall.web.signatures import sign
from schemas.disposition import PARTIES
from streams.state.packing import unpack
from tests.faults.audit import audit
from tests.faults.listing import DoNotCallList
from tests.faults.workload import CountingModel, Workload
from tests.support.receiver import Receiver
from tests.support.servers import SECRET, Aftercall, RedisServer, wait_for
from tests.support.small_disk import SmallDisk

CALLS_A_SECOND = 120


def _own_name():
    return f"gpt-6-luna-{uuid.uuid4().hex[:8]}"


class Drill(ExitStack):
    """What both kinds share. `fault` runs while the load goes in."""

    def __init__(self, folder, calls):
        super().__init__()
        self.folder, self.workload = folder, Workload(calls)
        self.load_s = calls / CALLS_A_SECOND
        self.model = CountingModel()
        self.workers = []
        self.receiver, self.list = Receiver(), DoNotCallList(self.workers)
        # The status of each reply to a webhook.
        self.statuses = []
        # When each killed process died, by the model name that marks its requests.
        self.kills = {}
        # Workers that ended themselves, and were started again as a supervisor would.
        self.restarts = 0
        self.settings = {
            "openai_api_key": "test",
            "openai_base_url": self.model.base_url,
            "model_timeout_s": 4,
            "analysis_wait_s": 2,
            "kafka_session_timeout_s": 6,
            **self.receiver.settings,
        }

    def run(self, fault, *, receiver_is_up=True):
        if receiver_is_up:
            self.receiver.start()
        with ThreadPoolExecutor(2) as pool:
            load = pool.submit(self.send_load)
            listing = pool.submit(self.change_list_until, load.done)
            fault(self)
            load.result(), listing.result()
        # Quiet twice in a row: between two stages, a message can be in no one's lag.
        wait_for(lambda: self.quiet() and not time.sleep(1) and self.quiet(), 240, 0.5)
        with suppress(TimeoutError):  # The audit counts what never came.
            wait_for(lambda: self.undelivered() < len(self.workload.call_ids) / 20, 120, 0.5)
            # An event that a flaky receiver fails ten times by chance would wait for minutes.
            self.receiver.respond = lambda event: 200
            wait_for(lambda: not self.undelivered(), 120, 0.5)
        return self.audit()

    def change_list_until(self, done):
        for step in count():
            self.list.change(step)
            if done():
                return
            time.sleep(1)

    def undelivered(self):
        accepted = {event["id"] for event in self.receiver.accepted}
        return sum(event["id"] not in accepted for event in self.stored_events().values())

    def paced(self):
        """The workload's messages, a tenth of a second's worth at a time."""
        messages, began = iter(self.workload.messages), time.monotonic()
        size = max(1, round(len(self.workload.messages) / self.load_s / 10))
        for n, chunk in enumerate(iter(lambda: list(islice(messages, size)), [])):
            time.sleep(max(0, began + n / 10 - time.monotonic()))
            yield chunk

    def pause(self, share):
        """Let this share of the load go by."""
        time.sleep(self.load_s * share)

    def add_worker(self):
        worker = Aftercall(self.folder, **self.settings, openai_model=_own_name()).spawn()
        self.workers.append(worker)
        self.callback(lambda: worker.stop(self.final_signal))
        return worker

    def kill(self, worker):
        self.kills[worker.settings["openai_model"]] = time.time()
        worker.stop(signal.SIGKILL)
        worker.settings["openai_model"] = _own_name()

    def supervise(self):
        for worker in self.workers:
            if worker.process.poll() is not None:
                self.restarts += 1
                worker.spawn()

    def stored_events(self):
        packed = self.store().hgetall(f"{self.prefix}aftercall:v1:calls")
        states = {call_id.decode(): unpack(state) for call_id, state in packed.items()}
        return {call_id: json.loads(s.event) for call_id, s in states.items() if s.event}

    def _audit(self, events, dead_letters):
        return audit(
            accepted=self.workload.call_ids,
            reviewed=self.workload.reviewed,
            events=events,
            dead_letters=dead_letters,
            gauge={
                party: int(self.workers[0].metric("aftercall_d2_calls", party=party, mode="real"))
                for party in PARTIES
            },
            stored=self.stored_events(),
            refused=self.statuses.count(503),
            undelivered=self.undelivered(),
            wrong_answers=self.list.wrong_answers,
            answered=self.model.answered,
            kills=self.kills,
        )


class KafkaDrill(Drill):
    final_signal = signal.SIGKILL

    def __init__(self, kafka, folder, calls):
        super().__init__(folder, calls)
        self.kafka, self.prefix = kafka, f"d{uuid.uuid4().hex[:8]}."
        self.redis = RedisServer(folder / "redis")
        self.settings |= {
            "kafka_brokers": kafka.address,
            "redis_url": self.redis.url,
            "prefix": self.prefix,
            "partitions": 6,
        }

    def start(self):
        self.enter_context(self.model)
        self.push(self.receiver)
        self.enter_context(self.redis)
        for worker in [self.add_worker(), self.add_worker()]:
            wait_for(worker.ready, 120, 0.2)
        return self

    def store(self):
        return self.redis.client()

    def send_load(self):
        with self.kafka.producer() as produce:
            for chunk in self.paced():
                for topic, key, value in chunk:
                    produce(self.prefix + topic, key, value)

    def quiet(self):
        self.supervise()
        with suppress(AssertionError, httpx.TransportError):
            return (
                all(worker.ready() for worker in self.workers)
                and not self.kafka.backlog(self.prefix)
                and self.workers[0].metric("aftercall_parked_calls") == 0
                and self.workers[0].metric("aftercall_model_queue_calls") == 0
            )
        return False

    def audit(self):
        events = [
            message.value() for message in self.kafka.read(f"{self.prefix}dispositions.outbox")
        ]
        letters = {
            (letter["topic"], letter["position"])
            for message in self.kafka.read(f"{self.prefix}calls.dead-letter")
            if (letter := json.loads(message.value()))
        }
        return self._audit(events, len(letters))


class ClusterDrill(KafkaDrill):
    """Each call comes by webhook, once, whatever the answer: most providers never send again."""

    def send_load(self):
        asyncio.run(self._post_all())

    async def _post_all(self):
        async def post(worker, body):
            headers = sign("retell", SECRET, body, datetime.now(UTC))
            url = f"{worker.url}/webhooks/retell"
            async with session.post(url, data=body, headers=headers) as reply:
                self.statuses.append(reply.status)

        chunks, workers = self.paced(), cycle(self.workers)
        unlimited = aiohttp.TCPConnector(limit=0, keepalive_timeout=1)
        with self.kafka.producer() as produce:
            async with (
                aiohttp.ClientSession(connector=unlimited) as session,
                asyncio.TaskGroup() as posts,
            ):
                while chunk := await asyncio.to_thread(next, chunks, None):
                    for topic, key, value in chunk:
                        if topic == "calls.ended":
                            posts.create_task(post(next(workers), value.encode()))
                        else:
                            produce(self.prefix + topic, key, value)


class EmbeddedDrill(Drill):
    """The load goes in by webhook, and is sent again until it gets a 2xx, but never after."""

    final_signal = signal.SIGTERM
    prefix = ""

    def start(self):
        self.enter_context(self.model)
        self.push(self.receiver)
        wait_for(self.add_worker().ready, 120, 0.2)
        return self

    def store(self):
        return redis.Redis(unix_socket_path=str(self.folder / "data" / "valkey.sock"))

    def send_load(self):
        with ThreadPoolExecutor(8) as pool:
            sent = [pool.submit(self._deliver, *m) for chunk in self.paced() for m in chunk]
        for delivery in sent:
            delivery.result()

    def _deliver(self, topic, call_id, value):
        [worker] = self.workers

        def accepted():
            with suppress(httpx.TransportError):
                if topic == "calls.ended":
                    self.statuses.append(status := worker.post(value.encode()).status_code)
                    return status == 200
                review = {"corrections": json.loads(value)["corrections"]}
                return worker.http.post(f"/api/calls/{call_id}/review", json=review).is_success
            return False

        wait_for(accepted, 120, 0.1)

    def quiet(self):
        self.supervise()
        with suppress(redis.RedisError):
            unfinished = (f"aftercall:v1:{n}" for n in ("waiting", "due:parked", "due:model"))
            return self.workers[0].ready() and not self.store().exists(*unfinished)
        return False

    def audit(self):
        events, cursor = [], ""
        while True:
            asked = {"after": cursor, "limit": 1000}
            page = self.workers[0].http.get("/api/dispositions", params=asked).json()
            if not page["events"]:
                letters = self.store().hlen("aftercall:v1:dead-letters")
                return self._audit(events, letters)
            events += map(json.dumps, page["events"])
            cursor = page["next"]


class SmallDiskDrill(EmbeddedDrill):
    """The data folder is a file system of its own, which the fault can fill."""

    def start(self):
        self.disk = self.enter_context(SmallDisk(self.folder / "data", megabytes=128))
        return super().start()

"""Apache Kafka from Maven Central, on loopback: one KRaft node, or a cluster of three."""

import hashlib
import os
import shutil
import signal
import subprocess
import uuid
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from tests.support.servers import accepts_connections, free_port, wait_for

POM = Path(__file__).with_name("kafka-pom.xml")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "aftercall"
QUIET = {"log_level": 0}
SOURCES = {
    "redaction": ["calls.ended"],
    "extraction": ["calls.redacted"],
    "resolution": ["calls.extracted"],
    "aggregation": ["calls.reviewed", "calls.resolved"],
}


class NoKafka(Exception):
    pass


def class_path():
    """Fetched once, and kept in the user's cache."""
    jars = CACHE / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    if (
        not shutil.which("java")
        or subprocess.run(["java", "-version"], capture_output=True).returncode
    ):
        raise NoKafka("Apache Kafka needs Java 17 or later")
    if not jars.exists():
        if not shutil.which("mvn"):
            raise NoKafka("Apache Kafka is fetched with Maven, which is not installed")
        partial = jars.with_name(f"partial-{uuid.uuid4().hex}")
        fetch = ["mvn", "-q", "-B", "-f", POM, "dependency:copy-dependencies"]
        if subprocess.run([*fetch, f"-DoutputDirectory={partial}"], capture_output=True).returncode:
            raise NoKafka("Apache Kafka could not be fetched from Maven Central")
        partial.rename(jars)
    return f"{jars}/*"


def spans(consumer, topic):
    """The first offset and the end of each partition."""
    numbers = consumer.list_topics(topic, timeout=30).topics[topic].partitions

    def ask():
        with suppress(KafkaException):  # A new or restarted partition has no leader yet.
            return {
                n: consumer.get_watermark_offsets(TopicPartition(topic, n), 30) for n in numbers
            }

    return wait_for(ask)


class Broker:
    """What tests do with any broker, through librdkafka: a client that is not the product's."""

    address: str

    def admin(self):
        return AdminClient({"bootstrap.servers": self.address, **QUIET})

    @contextmanager
    def producer(self):
        """A function of topic, key and value. On leaving, the broker has confirmed everything."""
        producer = Producer(
            {
                "bootstrap.servers": self.address,
                "message.max.bytes": 30_000_000,
                "compression.type": "lz4",
                "enable.idempotence": True,
                "partitioner": "murmur2_random",
                **QUIET,
            }
        )
        failures = []

        def produce(topic, key, value):
            while len(producer) > 10_000:
                producer.poll(0.05)
            producer.produce(topic, value, key, on_delivery=lambda e, _: e and failures.append(e))
            producer.poll(0)

        yield produce
        assert producer.flush(180) == 0 and not failures, failures

    def produce(self, topic, messages):
        """`messages` are pairs of key and value."""
        with self.producer() as produce:
            for key, value in messages:
                produce(topic, key, value)

    def reader(self, group="tests", wait_ms=20):
        options = {"group.id": group, "enable.auto.commit": False, "fetch.wait.max.ms": wait_ms}
        return Consumer({"bootstrap.servers": self.address, **options, **QUIET})

    def backlog(self, prefix):
        """Messages that aftercall's groups have yet to commit."""
        total = 0
        for stage, topics in SOURCES.items():
            with closing(self.reader(f"{prefix}aftercall-{stage}")) as consumer:
                for topic in topics:
                    held = spans(consumer, prefix + topic)
                    asked = [TopicPartition(prefix + topic, n) for n in held]
                    for done in consumer.committed(asked, 30):
                        low, high = held[done.partition]
                        total += high - max(low, done.offset)
        return total

    def read(self, topic):
        """Every message in the topic now."""
        consumer, messages = self.reader(), []
        try:
            held = spans(consumer, topic)
            left = {n: high for n, (low, high) in held.items() if low < high}
            consumer.assign([TopicPartition(topic, n, held[n][0]) for n in left])
            while left:
                for message in consumer.consume(1000, 0.05):
                    if message.error():
                        raise KafkaException(message.error())
                    messages.append(message)
                    if message.offset() + 1 == left.get(message.partition()):
                        del left[message.partition()]
        finally:
            consumer.close()
        return messages


class MockKafka(Broker):
    """librdkafka's mock cluster: the wire protocol with no Java. Good for one worker only."""

    def __init__(self):
        self._host = Producer({"test.mock.num.brokers": 1, **QUIET})
        [broker] = self._host.list_topics(timeout=10).brokers.values()
        self.address = f"{broker.host}:{broker.port}"


class ApacheKafka(Broker):
    def __init__(
        self,
        folder,
        *,
        listeners=None,
        properties=None,
        format_options=(),
        java_options=(),
        plugin=None,
        controller_port=None,
        brief=True,
    ):
        """`listeners` maps the names of more listeners to their security protocols. `plugin` is a
        Java source file, to be compiled onto the broker's class path.

        A `brief` broker does without Java's optimising compiler, which would take a core from
        what is tested for longer than it lives.
        """
        self._options = [*java_options, *(["-XX:TieredStopAtLevel=1"] if brief else [])]
        self.folder = Path(folder)
        self._class_path = class_path()
        if plugin:
            if not shutil.which("javac"):
                raise NoKafka("the broker's policy is compiled with javac, which is not installed")
            classes = self.folder / "classes"
            compiler = ["javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-d", classes]
            subprocess.run([*compiler, "-cp", self._class_path, plugin], check=True)
            self._class_path += f":{classes}"
        protocols = {"PLAINTEXT": "PLAINTEXT", **(listeners or {}), "CONTROLLER": "PLAINTEXT"}
        self.ports = {name: free_port() for name in protocols}
        self.ports["CONTROLLER"] = controller_port or self.ports["CONTROLLER"]
        self.address = f"127.0.0.1:{self.ports['PLAINTEXT']}"
        urls = [f"{name}://127.0.0.1:{port}" for name, port in self.ports.items()]
        config = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{self.ports['CONTROLLER']}",
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(urls),
            "advertised.listeners": ",".join(urls[:-1]),
            "listener.security.protocol.map": ",".join(f"{n}:{p}" for n, p in protocols.items()),
            "log.dirs": self.folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.index.size.max.bytes": 256 * 1024,
            "log.cleaner.dedupe.buffer.size": 8 * 1024 * 1024,
            **(properties or {}),
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        self._config = self.folder / "server.properties"
        self._config.write_text("".join(f"{name}={value}\n" for name, value in config.items()))
        cluster = ["-t", "YWZ0ZXJjYWxsLXRlc3RzIQ", "-c", self._config]
        self.tool("kafka.tools.StorageTool", "format", *cluster, *format_options)

    def _java(self, *arguments):
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        return ["java", "-Xmx1g", "-XX:+UseSerialGC", quiet, "-cp", self._class_path, *arguments]

    def tool(self, main_class, *arguments):
        command = self._java("-XX:TieredStopAtLevel=1", main_class, *map(str, arguments))
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self):
        return self.spawn().wait_until_up()

    def spawn(self):
        with (self.folder / "kafka.log").open("a") as log:
            command = self._java(*self._options, "kafka.Kafka", self._config)
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        return self

    def wait_until_up(self):
        def up():
            assert self.process.poll() is None, (self.folder / "kafka.log").read_text()
            return accepts_connections(self.ports["PLAINTEXT"])

        wait_for(up, 120, 0.2)
        self.admin().list_topics(timeout=60)
        return self

    def stop(self, stop_signal=signal.SIGTERM):
        self.process.send_signal(stop_signal)
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)


class KafkaCluster(Broker):
    """Three brokers, each also a controller, with Kafka's own timeouts."""

    def __init__(self, folder):
        ports = {node: free_port() for node in (1, 2, 3)}
        shared = {
            "controller.quorum.voters": ",".join(f"{n}@127.0.0.1:{p}" for n, p in ports.items()),
            "offsets.topic.replication.factor": 3,
        }
        self.nodes = {
            node: ApacheKafka(
                Path(folder, str(node)), controller_port=port, properties=shared | {"node.id": node}
            )
            for node, port in ports.items()
        }
        self.address = ",".join(node.address for node in self.nodes.values())

    def leader_of(self, topic):
        """The broker that leads the topic's first partition."""
        admin = self.admin()
        return self.nodes[admin.list_topics(topic, timeout=30).topics[topic].partitions[0].leader]

    def __enter__(self):
        with ExitStack() as stack:
            for node in self.nodes.values():
                stack.push(node.spawn())  # None of them is up until two are.
            for node in self.nodes.values():
                node.wait_until_up()
            wait_for(lambda: len(self.admin().list_topics(timeout=30).brokers) == 3)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._running.close()

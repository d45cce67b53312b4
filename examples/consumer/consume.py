"""Keep a SQLite lead table from aftercall's dispositions, read from Kafka or over HTTP."""

import argparse
import json
import os
import sqlite3
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from leads import apply, open_leads

_POLL_S = 1


def from_http(db: sqlite3.Connection, url: str, *, once: bool) -> None:
    """The cursor is stored in the same transaction as the events that it follows."""
    token = os.environ.get("AFTERCALL_API_TOKEN")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    [cursor] = db.execute("SELECT cursor FROM cursors WHERE url = ?", (url,)).fetchone() or [""]
    while True:
        request = Request(f"{url}/api/dispositions?limit=500&after={cursor}", headers=headers)
        try:
            with urlopen(request, timeout=30) as reply:
                page = json.load(reply)
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code < 500:
                sys.exit(f"{url}: {error.code} {error.read().decode()}")
            if once:
                sys.exit(f"{url}: {error}")
            print(f"{url}: {error}; trying again", file=sys.stderr)
            time.sleep(_POLL_S)
            continue
        cursor = page["next"]
        with db:
            for event in page["events"]:
                apply(db, event)
            db.execute("REPLACE INTO cursors VALUES (?, ?)", (url, cursor))
        if not page["events"]:
            if once:
                return
            time.sleep(_POLL_S)


def from_kafka(db: sqlite3.Connection, brokers: str, topic: str, group: str, *, once: bool) -> None:
    """Offsets are committed after the table is. A crash between the two only repeats events."""
    from confluent_kafka import Consumer, KafkaError, KafkaException

    options = {
        "bootstrap.servers": brokers,
        "group.id": group,
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
        "enable.partition.eof": once,
    }
    finished = set()
    with closing(Consumer(options)) as consumer:
        consumer.subscribe([topic])
        while not (finished and len(finished) == len(consumer.assignment())):
            messages = consumer.consume(500, _POLL_S)
            with db:
                for message in messages:
                    if not (error := message.error()):
                        apply(db, json.loads(message.value()))
                    elif error.code() == KafkaError._PARTITION_EOF:
                        finished.add(message.partition())
                    else:
                        sys.exit(error.str())
            if any(not message.error() for message in messages):
                # A rebalance can refuse the commit. The events then come again, and do no harm.
                with suppress(KafkaException):
                    consumer.commit(asynchronous=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", help="the SQLite file; it is made if it is missing")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--url", help="an embedded aftercall, as http://127.0.0.1:8000")
    source.add_argument("--kafka", metavar="BROKERS", help="as 127.0.0.1:9092")
    parser.add_argument("--topic", default="dispositions.outbox")
    parser.add_argument("--group", default="dialer-leads")
    parser.add_argument("--once", action="store_true", help="stop on catching up")
    given = parser.parse_args()
    with closing(open_leads(given.database)) as db, suppress(KeyboardInterrupt):
        if given.url:
            from_http(db, given.url.rstrip("/"), once=given.once)
        else:
            from_kafka(db, given.kafka, given.topic, given.group, once=given.once)


if __name__ == "__main__":
    main()

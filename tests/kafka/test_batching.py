"""streams/kafka/batching.py overrides Faust's internals. This fails when they change."""

import hashlib
import inspect

import faust
from faust.transport import consumer

LEANED_ON = [
    faust.App._new_transport,
    faust.App._on_partitions_revoked,
    consumer.Consumer.getmany,
    consumer.Consumer.ack,
    consumer.Consumer._add_gap,
    consumer.Consumer._new_offset,
    consumer.Consumer._drain_messages,
    consumer.Consumer._filter_committable_offsets,
    consumer.ThreadDelegateConsumer._getmany,
]


def test_faust_is_as_it_was_when_the_overrides_were_written():
    source = "".join(map(inspect.getsource, LEANED_ON))
    digest = hashlib.sha256(source.encode()).hexdigest()[:16]
    assert digest == "4e83720033a72395", (
        "read the changes, run the long fault drills, then update this"
    )

"""What may be committed, whatever order the batches finish in."""

from collections import Counter
from types import SimpleNamespace

from faust.types import TP
from hypothesis import given, settings
from hypothesis import strategies as st

from streams.kafka.faust_runtime.offsets import Generation

PARTITIONS = [TP(topic, n) for topic in ("calls.resolved", "calls.reviewed") for n in range(2)]


def records(partition, offsets):
    return [SimpleNamespace(tp=partition, offset=offset) for offset in offsets]


# A step is a poll (how many records from each partition), or the number of a batch that finishes.
polls = st.dictionaries(st.sampled_from(PARTITIONS), st.integers(1, 3), min_size=1)


@settings(derandomize=True, max_examples=200)
@given(st.lists(polls | st.integers(0, 9), max_size=25))
def test_the_committed_offset_is_always_the_first_unfinished_record(steps):
    generation, fetched, committed, finished, in_hand = Generation(), Counter(), {}, set(), []
    for step in steps:
        if isinstance(step, dict):
            generation.admit(
                {p: records(p, range(fetched[p], fetched[p] + n)) for p, n in step.items()}
            )
            fetched.update(step)
            in_hand += [(batch, batch.take()) for batch in list(generation.untaken())]
        elif in_hand:
            batch, its_records = in_hand.pop(step % len(in_hand))
            assert len({record.tp.topic for record in its_records}) == 1
            batch.finish()
            finished |= {(record.tp, record.offset) for record in its_records}
        committed |= generation.take_offsets()
        assert committed == {
            p: next(n for n in range(end + 1) if (p, n) not in finished)
            for p, end in fetched.items()
        }
    assert generation.take_offsets() == {}


def test_a_batch_is_handed_out_once_and_not_after_a_rebalance():
    generation, [partition, *_] = Generation(), PARTITIONS
    for offset in (7, 8):
        generation.admit({partition: records(partition, [offset])})
    first, second = generation.untaken()
    assert [record.offset for record in first.take()] == [7]
    assert first.take() == []
    generation.over = True
    assert second.take() == []

"""Two workers that both believe a partition is theirs."""

import json

from streams.kafka.backend import open_kafka
from tests.support.calls import NOW, UNCLEAR, decide, retell, settings
from tests.support.changes import review

PLACES = {"call_1": 0, "call_2": 1}


async def test_a_stale_writer_undoes_nothing_and_is_not_what_compaction_would_keep(kafka, on_kafka):
    shared = settings(**on_kafka)
    async with open_kafka(shared, create=True) as owner, open_kafka(shared) as stale:

        async def plan(worker, change):
            return await worker.states.writer.plan([change], NOW)

        assert await owner.states.commit(await plan(owner, await decide(retell(*UNCLEAR))), PLACES)
        analysed = await decide(retell(*UNCLEAR, analysis={"call_summary": "Small talk."}))
        analysed = analysed.model_copy(
            update={"call": analysed.call.model_copy(update={"sent_at": NOW.replace(year=2027)})}
        )
        outdated = await plan(stale, analysed)
        assert await owner.states.commit(await plan(owner, review(d2Party="GATEKEEPER")), PLACES)

        assert not await stale.states.commit(outdated, PLACES)
        log = [json.loads(m.value()) for m in kafka.read(on_kafka["prefix"] + "calls.state")]
        assert [(s["version"], len(s["reviews"])) for s in log] == [(1, 0), (2, 1), (2, 0), (2, 1)]

        assert await stale.states.commit(await plan(stale, analysed), PLACES)
        await owner.states.writer.wipe()
        await owner.states.catch_up()
        record = (await owner.tables.state("call_1")).record()
        assert (record.revision, record.source, record.summary) == (3, "reviewer", "Small talk.")


async def test_one_stale_partition_refuses_a_whole_write_and_the_other_loses_nothing(on_kafka):
    shared = settings(**on_kafka | {"partitions": 2})
    first, second = [await decide(retell(*UNCLEAR, call_id=call_id)) for call_id in PLACES]
    async with open_kafka(shared, create=True) as owner, open_kafka(shared) as stale:
        outdated = await stale.states.writer.plan([first, second], NOW)
        plan = await owner.states.writer.plan([first, review(d2Party="GATEKEEPER")], NOW)
        assert await owner.states.commit(plan, PLACES)

        assert not await stale.states.commit(outdated, PLACES)
        again = await stale.states.writer.plan([first, second], NOW)
        assert await stale.states.commit(again, PLACES)
        assert [update.announce for update in again.updates] == [True, True]
        reviewed, other = await stale.tables.get(list(PLACES))
        assert (reviewed.record().source, other.record().revision) == ("reviewer", 1)

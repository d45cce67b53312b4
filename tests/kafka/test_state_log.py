"""Two workers that both believe a partition is theirs."""

import json

from streams.kafka.backend import open_kafka
from tests.support.calls import NOW, UNCLEAR, decide, retell, settings
from tests.support.changes import review


async def test_a_stale_writer_undoes_nothing_and_is_not_what_compaction_would_keep(kafka, on_kafka):
    shared = settings(**on_kafka)
    async with open_kafka(shared) as owner, open_kafka(shared) as stale:

        async def plan(worker, change):
            return await worker.states.ledger.plan([change], NOW)

        assert await owner.states.commit(0, await plan(owner, await decide(retell(*UNCLEAR))))
        analysed = await decide(retell(*UNCLEAR, analysis={"call_summary": "Small talk."}))
        analysed = analysed.model_copy(
            update={"call": analysed.call.model_copy(update={"sent_at": NOW.replace(year=2027)})}
        )
        outdated = await plan(stale, analysed)
        assert await owner.states.commit(0, await plan(owner, review(d2Party="GATEKEEPER")))

        assert not await stale.states.commit(0, outdated)
        log = [json.loads(m.value()) for m in kafka.read(on_kafka["prefix"] + "calls.state")]
        assert [(s["version"], len(s["reviews"])) for s in log] == [(1, 0), (2, 1), (2, 0), (2, 1)]

        assert await stale.states.commit(0, await plan(stale, analysed))
        await owner.states.ledger.wipe()
        await owner.states.catch_up()
        record = (await owner.tables.state("call_1")).record()
        assert (record.revision, record.source, record.summary) == (3, "reviewer", "Small talk.")

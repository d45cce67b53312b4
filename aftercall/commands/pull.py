"""`aftercall pull`: a provider's past calls, stored as history.

They are decided in this process and handed straight to aggregation. So they need no running
server, and a live call never queues behind them.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from aftercall.pulling.api import Api
from aftercall.pulling.listings import VAPI_RETENTION, BeyondRetention
from aftercall.pulling.missing import Fetcher, Tally
from aftercall.settings import Settings
from schemas.call import RedactedCall
from schemas.extraction import Heard, ModelAnswer
from schemas.messages import Extracted, Resolved
from streams.backend import Arrival, Backend
from streams.clock import Clock
from streams.errors import Refusal, cause_of
from streams.steps import PENDING, Steps

# Vapi's limit moves on while its pages are read.
_RETENTION_MARGIN = timedelta(hours=1)


async def pull(
    api: Api,
    backend: Backend,
    settings: Settings,
    since: datetime,
    *,
    ask_model: bool,
    tally: Tally,
    on_failure: Callable[[str, str], None],
    clock: Clock,
) -> None:
    """`tally` counts as it goes. With `ask_model`, open calls wait for `serve` to ask it."""
    steps = Steps(settings)

    def decided(call: RedactedCall, heard: Heard) -> Resolved:
        # These steps have no model, so a call that needs one is `off`.
        answer = steps.without_asking(call, heard) or ModelAnswer(status="off")
        answer = PENDING if ask_model and answer.status == "off" else answer
        return steps.resolve(Extracted(call=call, heard=heard, answer=answer))

    async def store(arrivals: list[Arrival]) -> dict[str, str]:
        changes, failures = [], {}
        for arrival in arrivals:
            try:
                backend.check_size(arrival.call)
                call = steps.redact(arrival.call.model_copy(update={"backfilled": True}), clock())
                [heard] = await steps.read([call])
                changes.append(decided(call, heard))
            except Refusal:
                raise
            except Exception as error:
                failures[arrival.call.call_id] = cause_of(error)
        await backend.submit(changes)
        return failures

    await backend.catch_up()
    fetcher, now = Fetcher(api, backend.tables, settings, store, on_failure, tally), clock()
    try:
        await fetcher.add_missing(since, now, now)
    except BeyondRetention as limit:
        since = now - VAPI_RETENTION + _RETENTION_MARGIN
        await fetcher.add_missing(since, now, now)
        raise Refusal(f"{limit}, so only those since {since:%Y-%m-%d} were pulled") from None

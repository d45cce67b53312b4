"""Handing calls to a pipeline, running or not."""

import asyncio
import queue
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator

import orjson

from aftercall.settings import Settings, load_settings
from schemas.call import Call
from schemas.providers import read_call
from streams.backend import Arrival, accept_those_that_fit
from streams.errors import Refusal, Unavailable
from streams.modes import open_backend

_BATCH = 200
_CONFIRM_S = 60


def _refuse(call_id: str, cause: str) -> None:
    raise Refusal(f"{call_id}: {cause}")


def send_records(records: Iterable[dict[str, object]]) -> int:
    settings = load_settings()
    read = ((record, read_call(record, None, settings.reader_options)) for record in records)
    return asyncio.run(send(settings, ((r, call) for r, call in read if call)))


async def send(
    settings: Settings,
    calls: Iterable[tuple[dict[str, object], Call]],
    too_large: Callable[[str, str], None] = _refuse,
) -> int:
    """Returns how many calls were made durable. `too_large` is told of any that cannot be."""
    sent = 0
    source = (Arrival(orjson.dumps(record), call) for record, call in calls)
    async with open_backend(settings, create=True) as backend:
        async for batch in _as_they_come(source):
            try:
                async with asyncio.timeout(_CONFIRM_S):
                    refused = await accept_those_that_fit(backend, batch)
            except TimeoutError:
                raise Unavailable(
                    f"no confirmation after {sent} calls; send again, repeats do no harm"
                ) from None
            sent += len(batch) - len(refused)
            for call_id, cause in refused:
                too_large(call_id, cause)
    return sent


async def _as_they_come(source: Iterator[Arrival]) -> AsyncIterator[list[Arrival]]:
    """Full batches from a file, and single calls from a slow pipe, with none left waiting."""
    ready: queue.Queue[Arrival | BaseException | None] = queue.Queue(_BATCH)

    def read() -> None:
        try:
            for arrival in source:
                ready.put(arrival)
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        while ready.empty():
            await asyncio.sleep(0.005)
        taken = [ready.get() for _ in range(ready.qsize())]
        if batch := [item for item in taken if isinstance(item, Arrival)]:
            yield batch
        if isinstance(taken[-1], BaseException):
            raise taken[-1]
        if taken[-1] is None:
            return

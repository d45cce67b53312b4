"""Tells operators that a server is running without its local model.

The console may run in another process than the model, so the cause is kept in Redis.
"""

from contextlib import suppress

from streams.errors import Unavailable
from streams.metrics import Metrics
from streams.model.local.reader import LocalModel
from streams.state.store import Store

_KEY = "local-model:missing"


async def load_and_report(model: LocalModel, store: Store, metrics: Metrics) -> None:
    async def report(cause: str | None) -> None:
        metrics.local_model_missing.set(cause is not None)
        with suppress(Unavailable):
            if cause is None:
                await store.run("DEL", store.key(_KEY))
            else:
                # It lapses if this process stops, and is renewed while the failures go on.
                await store.run("SET", store.key(_KEY), cause, "EX", round(2 * model.try_every_s))

    await model.keep_loading(report)


async def why_missing(store: Store) -> str | None:
    cause: bytes | None = await store.run("GET", store.key(_KEY))
    return cause.decode() if cause else None

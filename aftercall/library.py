"""`aftercall run` for Python callers."""

from collections.abc import Iterable, Mapping

from aftercall.commands.run import decide_all
from aftercall.settings import load_settings
from schemas.base import BadRecord
from schemas.providers import read_call
from schemas.record import CallRecord, DispositionEvent
from streams.clock import utc_now
from streams.steps import Steps, open_model

__all__ = ["BadRecord", "CallRecord", "DispositionEvent", "decide"]


async def decide(payloads: Iterable[Mapping[str, object]]) -> list[CallRecord]:
    """One record for each call among these webhook bodies or call objects, from any provider.

    Settings come from the environment, and nothing is stored. Events that are not finished calls
    are skipped. Raises `BadRecord`, naming the cause, before any model request is made.
    """
    settings = load_settings()
    if isinstance(payloads, Mapping | str | bytes) or not isinstance(payloads, Iterable):
        raise BadRecord("decide takes a list of calls; put a single call in a list")
    bodies = (dict(p) if isinstance(p, Mapping) else p for p in payloads)
    calls = filter(None, (read_call(body, None, settings.reader_options) for body in bodies))
    async with open_model(settings) as model:
        records = decide_all(calls, Steps(settings, model), utc_now, _raise)
        return [record async for record in records]


def _raise(_call_id: str, error: Exception) -> None:
    raise error

"""Looking after outgoing webhooks: their status, a sample, and sending again."""

from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import get_args

from schemas.call import Mode
from schemas.state import CallState
from schemas.webhooks import Endpoint, Undelivered
from streams.backend import Backend
from streams.clock import utc_now
from streams.errors import Refusal
from streams.settings import PipelineSettings
from streams.state.deliveries import GAP, event_name, position_name
from streams.webhooks.request import open_session, post
from streams.webhooks.sample import sample_event
from streams.webhooks.schedule import Reply
from streams.webhooks.selection import retry_body
from streams.webhooks.status import EndpointStatus, endpoint_status

_BATCH = 500


def chosen_endpoints(settings: PipelineSettings, name: str | None) -> dict[str, Endpoint]:
    """The endpoint with this name, or all of them."""
    endpoints = settings.endpoints
    if not endpoints:
        raise Refusal("no endpoint is set: set AFTERCALL_WEBHOOK_URL and AFTERCALL_WEBHOOK_SECRET")
    if name is None:
        return endpoints
    if name not in endpoints:
        raise Refusal(f"no endpoint is named {name!r}. There are: {', '.join(endpoints)}")
    return {name: endpoints[name]}


async def endpoint_statuses(
    backend: Backend, settings: PipelineSettings, now: datetime
) -> list[EndpointStatus]:
    """Empty if no endpoint is set. It sends nothing."""
    return [
        await endpoint_status(backend, name, endpoint, now)
        for name, endpoint in settings.endpoints.items()
    ]


async def send_sample(endpoint: Endpoint, timeout_s: float) -> Reply:
    """One request, straight from this process, whatever the endpoint's filters."""
    event = sample_event(utc_now())
    async with open_session(timeout_s) as session:
        return await post(session, endpoint, event.id, event.model_dump_json().encode(), event.time)


async def resend_failed(backend: Backend, name: str, endpoint: Endpoint, now: datetime) -> int:
    """Queue the events whose retries have ended, and any that expired unsent. Returns how many."""
    deliveries, count = backend.deliveries, 0
    await deliveries.catch_up()
    while failed := await deliveries.failed(name, now, _BATCH):
        await deliveries.save(
            name, {n: _due(f.call_id, f.revision, now) for n, f in failed.items()}
        )
        count += len(failed)
    if gap := (await deliveries.summary(name)).gap:
        count += await resend_since(backend, name, endpoint, gap.since, now)
        await deliveries.save(name, {GAP: None})
    return count


async def resend_since(
    backend: Backend, name: str, endpoint: Endpoint, since: datetime, now: datetime
) -> int:
    """Queue the latest event of each call that has been decided or revised since then."""
    count = 0
    async for states in _revised_since(backend, since):
        count += await _queue(backend, name, endpoint, states, since, now)
    return count


async def resend_calls(
    backend: Backend, name: str, endpoint: Endpoint, call_ids: Sequence[str], now: datetime
) -> int:
    states = await backend.tables.get(call_ids)
    for call_id, state in zip(call_ids, states, strict=True):
        if not (state and state.current):
            raise Refusal(f"no such call, or it has not been decided yet: {call_id}")
    return await _queue(backend, name, endpoint, list(filter(None, states)), now, now)


async def discard_failed(backend: Backend, name: str, now: datetime) -> int:
    """Give up for good on what `resend_failed` would send. Returns how many events had failed."""
    deliveries, count = backend.deliveries, 0
    await deliveries.catch_up()
    while failed := await deliveries.failed(name, now, _BATCH):
        await deliveries.save(name, dict.fromkeys(failed))
        count += len(failed)
    await deliveries.save(name, {GAP: None})
    return count


async def forget_endpoint(backend: Backend, name: str) -> int:
    """Remove all that is stored for an endpoint. Returns how many events it had yet to accept."""
    deliveries, count, cursor = backend.deliveries, 0, None
    if not await deliveries.positions(name, get_args(Mode)):
        raise Refusal(f"no endpoint is named {name!r}, and nothing is stored under that name")
    if (await deliveries.summary(name)).served:
        raise Refusal(f"a process is still delivering to {name!r}; change its settings first")
    while cursor != 0:
        records, cursor = await deliveries.scan(name, cursor or 0)
        events = [n for n, record in records.items() if isinstance(record, Undelivered)]
        await deliveries.save(name, dict.fromkeys(events))
        count += len(events)
    await deliveries.save(name, dict.fromkeys([GAP, *map(position_name, get_args(Mode))]))
    return count


async def _revised_since(backend: Backend, since: datetime) -> AsyncIterator[list[CallState]]:
    batch: list[CallState] = []
    async for state in backend.tables.states():
        if state.current and state.current.at >= since:
            batch.append(state)
        if len(batch) == _BATCH:
            yield batch
            batch = []
    yield batch


async def _queue(
    backend: Backend,
    name: str,
    endpoint: Endpoint,
    states: Sequence[CallState],
    since: datetime,
    now: datetime,
) -> int:
    records = {}
    for state in states:
        # The last revision that is due to this endpoint, which can be a lift before the latest.
        numbers = [r.number for r in state.history if r.at >= since or r is state.current]
        if due := [number for number in numbers if retry_body(endpoint, number, state)]:
            records[event_name(state.call_id, due[-1])] = _due(state.call_id, due[-1], now)
    await backend.deliveries.save(name, records)
    return len(records)


def _due(call_id: str, revision: int, now: datetime) -> Undelivered:
    return Undelivered(call_id=call_id, revision=revision, since=now, due_at=now)

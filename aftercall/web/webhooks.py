"""Providers' webhooks. A 2xx means that the call is durable, since most never send it again."""

import asyncio
from functools import partial
from typing import cast, get_args

import structlog
from fastapi import HTTPException, Request, Response

from aftercall.web.numbers import answer_predial
from aftercall.web.service import Service, read_limited
from aftercall.web.signatures import verify
from schemas.base import BadRecord
from schemas.call import Provider
from schemas.providers import read_body
from schemas.providers.limits import MAX_BODY_BYTES
from streams.backend import Arrival
from streams.errors import DiskFull, Refusal, TooLarge, Unavailable
from streams.metrics import WebhookResult

log = structlog.get_logger()

_RETRY_S = 0.25
_LARGE_BODY_BYTES = 512 * 1024
_RESULTS: dict[int, WebhookResult] = {401: "unauthorised", 503: "unavailable"}


async def webhook(request: Request) -> Response:
    name, service = request.path_params["name"], request.app.state.service
    if name not in get_args(Provider):
        raise HTTPException(404, f"the providers are {', '.join(get_args(Provider))}")
    try:
        result = await _receive(cast(Provider, name), request, service)
    except HTTPException as refused:
        service.metrics.webhooks.labels(name, _RESULTS.get(refused.status_code, "malformed")).inc()
        log.warning(
            "webhook refused", provider=name, status=refused.status_code, cause=refused.detail
        )
        raise
    if isinstance(result, Response):
        return result
    service.metrics.webhooks.labels(name, result).inc()
    # ElevenLabs counts only 200 as delivered.
    return Response(f'{{"status":"{result}"}}', media_type="application/json")


async def _receive(
    provider: Provider, request: Request, service: Service
) -> WebhookResult | Response:
    secret = service.settings.webhook_secret(provider)
    if secret is None and not service.settings.allow_unsigned_webhooks:
        raise HTTPException(
            401, f"this provider is off until AFTERCALL_{provider.upper()}_SECRET is set"
        )
    body = await read_limited(request, MAX_BODY_BYTES)
    if secret and not verify(
        provider, secret.get_secret_value(), request.headers, body, service.clock()
    ):
        raise HTTPException(401, "the signature is missing, wrong or stale")
    if provider == "vapi" and (eligible := await answer_predial(body, service)):
        return eligible
    read = partial(read_body, body, provider, service.settings.reader_options)
    try:
        call = await asyncio.to_thread(read) if len(body) > _LARGE_BODY_BYTES else read()
    except BadRecord as error:
        raise HTTPException(400, str(error)) from None
    if call is None:
        return "skipped"
    await _store(Arrival(body, call), service)
    log.debug("accepted", call_id=call.call_id, provider=provider)
    return "accepted"


async def _store(arrival: Arrival, service: Service) -> None:
    """Keep trying through a failover, even once the provider has stopped waiting for an answer."""
    cause = "the broker or the store did not answer"
    try:
        async with asyncio.timeout(service.settings.webhook_hold_s):
            while True:
                try:
                    return await service.backend.accept([arrival])
                except DiskFull:
                    raise
                except Unavailable as outage:
                    cause = str(outage)
                await asyncio.sleep(_RETRY_S)
    except TooLarge as error:
        raise HTTPException(413, str(error)) from None
    except (DiskFull, Refusal) as error:
        cause = str(error)
    except TimeoutError:
        pass
    log.error("could not confirm a call", call_id=arrival.call.call_id, cause=cause)
    # A write that was not confirmed may have been made, or may yet be.
    detail = f"the call could not be confirmed as stored ({cause}); send it again, a repeat is safe"
    raise HTTPException(503, detail, {"Retry-After": "5"})

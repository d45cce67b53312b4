"""Providers' webhooks. A 2xx means that the call is durable, since most never send it again."""

import asyncio
from typing import cast, get_args

import structlog
from fastapi import HTTPException, Request, Response

from aftercall.web.service import Service, read_limited
from aftercall.web.signatures import verify
from schemas.base import BadRecord
from schemas.call import Provider
from schemas.providers import read_body
from schemas.providers.limits import MAX_BODY_BYTES
from streams.backend import Arrival
from streams.errors import Refusal, Unavailable
from streams.metrics import WebhookResult

log = structlog.get_logger()

# Retell, the least patient, waits ten seconds.
_ACCEPT_S = 5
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
    service.metrics.webhooks.labels(name, result).inc()
    # ElevenLabs counts only 200 as delivered.
    return Response(f'{{"status":"{result}"}}', media_type="application/json")


async def _receive(provider: Provider, request: Request, service: Service) -> WebhookResult:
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
    try:
        call = read_body(body, provider, service.settings.reader_options)
    except BadRecord as error:
        raise HTTPException(400, str(error)) from None
    if call is None:
        return "skipped"
    try:
        async with asyncio.timeout(_ACCEPT_S):
            await service.backend.accept([Arrival(body, call)])
    except (Unavailable, Refusal, TimeoutError):
        log.error("could not store a call", call_id=call.call_id)
        raise HTTPException(
            503, "the call was not stored; send it again", {"Retry-After": "5"}
        ) from None
    log.debug("accepted", call_id=call.call_id, provider=provider)
    return "accepted"

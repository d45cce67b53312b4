"""What every process serves, whatever its roles."""

import asyncio
from collections.abc import Awaitable
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from aftercall.web.service import Served
from streams.errors import Refusal, Unavailable
from streams.state.scrape import scrape

router = APIRouter()

_CHECK_S = 2


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
async def readyz(
    service: Served, purpose: Annotated[Literal["all", "webhooks"], Query(alias="for")] = "all"
) -> Response:
    """`?for=webhooks` is for a load balancer: on Kafka, calls can be accepted without Redis."""
    intake, tables = await asyncio.gather(
        _passes(service.backend.check()), _passes(service.backend.tables.check())
    )
    checks = {"intake": intake, "tables": tables, "agents": service.pipeline.driver.working}
    ready = intake if purpose == "webhooks" else all(checks.values())
    return JSONResponse({"ready": ready, **checks}, 200 if ready else 503)


@router.get("/metrics")
async def metrics(service: Served) -> Response:
    page = await scrape(service.metrics, service.backend.tables, service.clock())
    return Response(page, media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _passes(check: Awaitable[object]) -> bool:
    try:
        async with asyncio.timeout(_CHECK_S):
            await check
    except (Unavailable, Refusal, TimeoutError):
        return False
    return True

"""What a request can reach, and how its body is read."""

from dataclasses import dataclass
from ipaddress import ip_address
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request
from pydantic import BaseModel, ValidationError

from aftercall.settings import Settings
from schemas.base import BadRecord
from streams.backend import Backend
from streams.clock import Clock
from streams.metrics import Metrics
from streams.pipeline import Pipeline

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Service:
    settings: Settings
    pipeline: Pipeline
    metrics: Metrics
    clock: Clock

    @property
    def backend(self) -> Backend:
        return self.pipeline.backend


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def require_local(request: Request) -> None:
    """For what is open because no credential is set. A tunnel for webhooks, or a web page that
    points its own name at this machine, arrives on loopback but under another name."""
    forwarded = "x-forwarded-for" in request.headers or "forwarded" in request.headers
    if forwarded or not is_loopback(request.url.hostname or ""):
        raise HTTPException(
            403, "set AFTERCALL_API_TOKEN or AFTERCALL_REVIEWERS to use this remotely"
        )


async def read_model(request: Request, model: type[M], limit: int) -> M:
    """The JSON body as this model, or a 422 that names the cause. No body counts as `{}`."""
    try:
        return model.model_validate_json(await read_limited(request, limit) or b"{}")
    except ValidationError as error:
        raise HTTPException(422, str(BadRecord.from_validation(error))) from None


async def read_limited(request: Request, limit: int) -> bytes:
    """The raw body. One past the limit is refused without being read."""
    too_large = HTTPException(413, f"the body is over the limit of {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)

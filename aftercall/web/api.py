"""The JSON API: call records, reviews, and the outbox."""

import hmac
from hashlib import sha256
from typing import Annotated

import orjson
from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request, Response

from aftercall.commands.review import give_review
from aftercall.web import do_not_call, numbers
from aftercall.web.service import Served, read_model, require_local
from schemas.call import Mode
from schemas.review import ReviewRequest
from schemas.state import CallState
from streams.outbox import BadCursor
from streams.state.attempts import read_records

_MAX_REVIEW_BYTES = 64 * 1024
_NO_SUCH_CALL = "no such call, or it has not been decided yet"


async def _authorised(request: Request, service: Served) -> None:
    if not service.settings.protected:
        require_local(request)
        if request.method != "GET" and "origin" in request.headers:
            raise HTTPException(403, "a browser needs AFTERCALL_API_TOKEN to write")
        return
    token = service.settings.api_token
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if not (token and scheme.lower() == "bearer" and _same(given, token.get_secret_value())):
        raise HTTPException(
            401, "send AFTERCALL_API_TOKEN as a bearer token", {"WWW-Authenticate": "Bearer"}
        )


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(sha256(given.encode()).digest(), sha256(secret.encode()).digest())


router = APIRouter(prefix="/api", dependencies=[Depends(_authorised)])
router.include_router(numbers.router)
router.include_router(do_not_call.router)


@router.get("/calls/{call_id:path}")
async def call_record(call_id: str, service: Served) -> Response:
    return await _record(service, await service.backend.tables.state(call_id))


@router.post("/calls/{call_id:path}/review")
async def review(
    call_id: str,
    request: Request,
    service: Served,
    x_reviewer: Annotated[str, Header(max_length=64)] = "",
) -> Response:
    given = await read_model(request, ReviewRequest, _MAX_REVIEW_BYTES)
    reviewer = f"api:{x_reviewer}" if x_reviewer else "api"
    result = await give_review(service.backend, call_id, given, reviewer, service.clock())
    if result.status == "stale":
        assert result.state and result.state.current
        raise HTTPException(409, f"the call is now at revision {result.state.current.number}")
    if result.status == "erased":
        raise HTTPException(410, "the call has been erased")
    return await _record(service, result.state, 202 if result.status == "pending" else 200)


@router.get("/dispositions")
async def dispositions(
    service: Served,
    after: str = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    mode: Mode = "real",
) -> Response:
    try:
        page = await service.backend.events(after, mode, limit)
    except BadCursor as error:
        raise HTTPException(422, str(error)) from None
    # The stored bytes go out as they are, so that an event is the same whenever it is read.
    events = list(map(orjson.Fragment, page.events))
    reply = {"events": events, "next": page.next, "cursor_expired": page.cursor_expired}
    return Response(orjson.dumps(reply), media_type="application/json")


async def _record(service: Served, state: CallState | None, status: int = 200) -> Response:
    store, rules = service.backend.tables.store, service.settings.calling_rules
    records = await read_records(store, [state], rules) if state else []
    if not records:
        raise HTTPException(404, _NO_SUCH_CALL)
    return Response(records[0].model_dump_json(), status, media_type="application/json")

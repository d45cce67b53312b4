"""May this number be rung? The API's two routes, and Vapi's question before each dial."""

import asyncio
from datetime import datetime
from typing import Annotated

import orjson
from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BeforeValidator, Field

from aftercall.commands.numbers import check_number, check_numbers
from aftercall.web.service import Served, Service, read_model
from agents.dialing.zones import named_zone
from schemas.base import BadRecord, Contract
from schemas.numbers import Dial, Moment, NumberCheck, read_moment
from schemas.providers.fields import mapping

_MAX_NUMBERS = 10_000
_MAX_BYTES = 8 * 1024 * 1024
# A dialer must get its 503 before it gives up waiting.
_ONE_S = 5
_BAD_ZONE = "give a zone such as America/Chicago"

router = APIRouter()


def _as_dial(entry: object) -> object:
    """One entry with no number must not fail the other thousands."""
    given = entry if isinstance(entry, dict) else {"phone": entry}
    return given if isinstance(given.get("phone"), str | int) else given | {"phone": ""}


class _Batch(Contract, extra="forbid"):
    phones: list[Annotated[Dial, BeforeValidator(_as_dial)]] = Field(max_length=_MAX_NUMBERS)
    at: Moment | None = None


class _Results(Contract):
    results: list[NumberCheck]


@router.post("/numbers/check")
async def check_many(request: Request, service: Served) -> Response:
    batch = await read_model(request, _Batch, _MAX_BYTES)
    for place, dial in enumerate(batch.phones):
        if dial.timezone and not named_zone(dial.timezone):
            raise HTTPException(422, f"phones.{place}.timezone: {_BAD_ZONE}")
    backend, settings = service.backend, service.settings
    answers = await check_numbers(backend, settings, batch.phones, service.clock(), batch.at)
    without_calls = {"results": {"__all__": {"calls"}}}
    return _fresh(_Results(results=answers).model_dump_json(exclude=without_calls))


@router.get("/numbers/{phone:path}")
async def check_one(phone: str, request: Request, service: Served) -> Response:
    # Read by hand: FastAPI's handling of four parameters would take as long as the check.
    query = request.query_params
    lead_id, campaign_id, zone = map(query.get, ("lead_id", "campaign_id", "timezone"))
    if zone and not named_zone(zone):
        raise HTTPException(422, f"timezone: {_BAD_ZONE}")
    try:
        at = read_moment(query["at"]) if query.get("at") else None
    except BadRecord as error:
        raise HTTPException(422, f"at: {error}") from None
    dial = Dial(phone=phone, lead_id=lead_id, campaign_id=campaign_id, timezone=zone)
    return _fresh((await _check(service, dial, at)).model_dump_json())


async def answer_predial(body: bytes, service: Service) -> Response | None:
    """None unless this is Vapi's `campaign.predial`. Vapi skips the contact on any error too."""
    if b"campaign.predial" not in body:
        return None
    try:
        message = mapping(mapping(orjson.loads(body)).get("message"))
    except orjson.JSONDecodeError:
        return None
    if message.get("type") != "campaign.predial":
        return None
    # The contact's id is Vapi's own, and no lead id. With none, any lead's wrong number holds.
    number, campaign = mapping(message.get("contact")).get("number"), message.get("campaignId")
    dial = Dial(phone=str(number or ""), campaign_id=str(campaign or ""))
    return _fresh(orjson.dumps({"eligible": (await _check(service, dial)).allowed}))


async def _check(service: Service, dial: Dial, at: datetime | None = None) -> NumberCheck:
    async with asyncio.timeout(_ONE_S):
        return await check_number(service.backend, service.settings, dial, service.clock(), at)


def _fresh(body: str | bytes) -> Response:
    """No proxy may keep an answer: the next call can change it."""
    return Response(body, media_type="application/json", headers={"Cache-Control": "no-store"})

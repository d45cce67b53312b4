"""How each provider lists its calls, page by page, and gives one of them whole."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from aftercall.pulling.api import Api, Rejected
from aftercall.settings import PulledProvider
from schemas.providers.fields import Json, mapping, moment, objects, text, word
from streams.errors import Refusal

VAPI_RETENTION = timedelta(days=14)
# A row of Vapi's is a whole call, often over 100 kB.
_VAPI_PAGE = 100
_LARGEST_PAGE = 1000
# An ElevenLabs conversation that has not begun after this long never will.
_GIVEN_UP_AFTER = timedelta(hours=1)


class BeyondRetention(Refusal):
    """The provider no longer has calls from as early as was asked."""


@dataclass(frozen=True, slots=True)
class Listing:
    # Takes the API, the earliest start and the time now. It may give some earlier rows too.
    pages: Callable[[Api, datetime, datetime], AsyncIterator[list[Json]]]
    # Where a call is fetched by its id, unless `is_whole` says that its row has everything.
    call_path: str
    is_whole: Callable[[Json], bool] = lambda row: False

    async def whole_call(self, api: Api, call_id: str, row: Json) -> object:
        if self.is_whole(row):
            return row
        return await api.request(self.call_path + quote(call_id, safe=""))


async def _retell(api: Api, since: datetime, now: datetime) -> AsyncIterator[list[Json]]:
    start = {"type": "number", "op": "ge", "value": int(since.timestamp() * 1000)}
    asked: Json = {"filter_criteria": {"start_timestamp": start}, "sort_order": "ascending"}
    asked["limit"] = _LARGEST_PAGE
    while True:
        reply = await api.request("/v3/list-calls", body=asked)
        yield _rows(api, reply, "items")
        if not mapping(reply).get("has_more"):
            return
        asked["pagination_key"] = _next(api, reply, "pagination_key", asked.get("pagination_key"))


async def _elevenlabs(api: Api, since: datetime, now: datetime) -> AsyncIterator[list[Json]]:
    asked: Json = {"call_start_after_unix": int(since.timestamp()) - 1, "page_size": 100}
    while True:
        reply = await api.request("/v1/convai/conversations", asked)
        rows = _rows(api, reply, "conversations")
        # One that is still being analysed is left for the next time.
        yield [settled(row, now) for row in rows if word(row.get("status")) != "processing"]
        if not mapping(reply).get("has_more"):
            return
        asked["cursor"] = _next(api, reply, "next_cursor", asked.get("cursor"))


def settled(conversation: Json, now: datetime) -> Json:
    """An ElevenLabs dial that never connected may stay `initiated`, which reads as under way."""
    started = moment(
        (mapping(conversation.get("metadata")) or conversation).get("start_time_unix_secs")
    )
    stale = (
        word(conversation.get("status")) == "initiated"
        and started
        and started < now - _GIVEN_UP_AFTER
    )
    return conversation | {"status": "failed"} if stale else conversation


async def _bland(api: Api, since: datetime, now: datetime) -> AsyncIterator[list[Json]]:
    # The date's zone is not documented. Oldest first, new calls cannot shift the offsets.
    first_day = (since - timedelta(days=1)).astimezone(UTC).date().isoformat()
    asked: Json = {"start_date": first_day, "ascending": "true", "limit": _LARGEST_PAGE}
    offset, earlier = 0, None
    while True:
        reply = await api.request(
            "/v1/calls", asked | {"from": offset, "to": offset + _LARGEST_PAGE}
        )
        rows = _rows(api, reply, "calls")
        if not rows:
            return
        if rows == earlier:
            raise Refusal(f"{api.name} gave the same page twice")
        yield rows
        offset, earlier = offset + len(rows), rows


async def _vapi(api: Api, since: datetime, now: datetime) -> AsyncIterator[list[Json]]:
    """Vapi has no cursor and promises no order, so the bound that a page ends on is moved.

    Calls can share a time of creation. A bound therefore includes its own time, until a page shows
    nothing new.
    """
    bounds = {"createdAtGe": _iso(since), "createdAtLe": _iso(now)}
    limit, side, seen = _VAPI_PAGE, "L", set[str]()
    while rows := await _vapi_page(api, bounds | {"limit": limit}, since < now - VAPI_RETENTION):
        first, last = moment(rows[0].get("createdAt")), moment(rows[-1].get("createdAt"))
        if not first or not last:
            raise Refusal("Vapi listed a call with no createdAt")
        if first != last:
            side = "G" if first < last else "L"
        fresh = [row for row in rows if text(row.get("id")) not in seen]
        if fresh:
            yield fresh
            seen = {text(row.get("id")) for row in rows} | (seen if first == last else set())
        elif len(rows) == limit < _LARGEST_PAGE:
            limit = _LARGEST_PAGE
            continue
        elif f"createdAt{side}t" in bounds:
            raise Refusal("Vapi gave the same page twice")
        bounds = {
            name: at for name, at in bounds.items() if not name.startswith(f"createdAt{side}")
        }
        bounds[f"createdAt{side}{'e' if fresh else 't'}"] = _iso(last)
        limit = _VAPI_PAGE


async def _vapi_page(api: Api, asked: Json, beyond_retention: bool) -> list[Json]:
    try:
        return _rows(api, {"calls": await api.request("/call", asked)}, "calls")
    except Rejected as error:
        if error.status == 400 and beyond_retention:
            raise BeyondRetention("Vapi keeps calls for only 14 days on this plan") from None
        raise


def _rows(api: Api, reply: object, field: str) -> list[Json]:
    rows = mapping(reply).get(field)
    if not isinstance(rows, list):
        raise Refusal(f"{api.name}'s reply has no list of calls")
    return objects(rows)


def _next(api: Api, reply: object, field: str, current: object) -> str:
    cursor = text(mapping(reply).get(field))
    if cursor in ("", current):
        raise Refusal(f"{api.name} has more calls, and gave no way to the next page")
    return cursor


def _iso(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


LISTINGS: dict[PulledProvider, Listing] = {
    "retell": Listing(
        _retell, "/v2/get-call/", lambda row: row.get("call_status") == "not_connected"
    ),
    "vapi": Listing(_vapi, "/call/", lambda row: "artifact" in row or not row.get("startedAt")),
    "elevenlabs": Listing(_elevenlabs, "/v1/convai/conversations/"),
    "bland": Listing(_bland, "/v1/calls/"),
}

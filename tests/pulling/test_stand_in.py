"""The stand-in and our requests, against the makers' own SDKs. Bland has none."""

from datetime import datetime, timedelta

from pydantic import TypeAdapter

from aftercall.pulling.api import open_api
from aftercall.pulling.listings import LISTINGS
from streams.clock import utc_now
from tests.pulling.provider_server import KEY, ProviderServer
from tests.support.calls import settings

NOW = utc_now().replace(microsecond=0)
SINCE = NOW - timedelta(days=1)


async def our_requests(server):
    """Those for the first two pages and for one call."""
    for n in range(9):
        server.add(f"c{n}", SINCE + timedelta(minutes=n + 1), *([None] if n == 3 else []))
    listing = LISTINGS[server.provider]
    async with open_api(settings(**server.settings), server.provider) as api:
        async for _ in listing.pages(api, SINCE, NOW):
            pass
        await api.request(listing.call_path + "c1")
    ours, server.requests = server.requests, []
    return [*ours[:2], ours[-1]]


async def test_retell():
    from retell import Retell
    from retell.types import CallListParams

    with ProviderServer("retell") as server:
        ours = await our_requests(server)
        sdk = Retell(api_key=KEY, base_url=server.url, _strict_response_validation=True).call
        start = {"type": "number", "op": "ge", "value": int(SINCE.timestamp() * 1000)}
        asked = {"filter_criteria": {"start_timestamp": start}, "sort_order": "ascending"}
        page = sdk.list(**asked, limit=1000)
        sdk.list(**asked, limit=1000, pagination_key=page.pagination_key)
        assert sdk.retrieve("c1").transcript_object and page.has_more
        assert server.requests == ours
        assert TypeAdapter(CallListParams).validate_python(ours[1][2]) == ours[1][2]


async def test_vapi():
    from vapi import Vapi
    from vapi.core.pydantic_utilities import parse_obj_as
    from vapi.types import Call

    def instants(requests):
        return [
            (
                method,
                path,
                {k: v if k == "limit" else datetime.fromisoformat(v) for k, v in q.items()},
            )
            for method, path, q in requests
        ]

    with ProviderServer("vapi") as server:
        ours = await our_requests(server)
        sdk = Vapi(token=KEY, base_url=server.url).calls
        page = sdk.list(created_at_ge=SINCE, created_at_le=NOW, limit=100)
        sdk.list(created_at_ge=SINCE, created_at_le=page[-1].created_at, limit=100)
        assert sdk.get("c1").artifact.messages
        assert instants(server.requests) == instants(ours)
        for _, call in server.calls.values():
            parse_obj_as(Call, call)


async def test_elevenlabs():
    from elevenlabs import ElevenLabs
    from elevenlabs.types import GetConversationResponseModel, GetConversationsPageResponseModel

    with ProviderServer("elevenlabs") as server:
        ours = await our_requests(server)
        sdk = ElevenLabs(api_key=KEY, base_url=server.url).conversational_ai.conversations
        asked = {"call_start_after_unix": int(SINCE.timestamp()) - 1, "page_size": 100}
        page = sdk.list(**asked)
        sdk.list(**asked, cursor=page.next_cursor)
        call = sdk.get("c1")
        assert server.requests == ours
        # The client builds its replies without checking them.
        GetConversationsPageResponseModel.model_validate(page.model_dump(exclude_unset=True))
        GetConversationResponseModel.model_validate(call.model_dump(exclude_unset=True))

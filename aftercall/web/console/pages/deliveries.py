"""Outgoing webhooks. The page is not under /webhooks, since that path is public."""

from fastapi import Response

from aftercall.commands.webhooks import chosen_endpoints, endpoint_statuses, resend_failed
from aftercall.web.console.context import SignedIn, redirect
from aftercall.web.console.routing import pages
from schemas.base import Contract

router = pages()

_FAILURES_SHOWN = 20


class _Done(Contract):
    resent: int | None = None


@router.get("/deliveries")
async def deliveries(context: SignedIn) -> Response:
    backend, now = context.service.backend, context.service.clock()
    statuses = await endpoint_statuses(backend, context.settings, now)
    failed = {
        s.name: await backend.deliveries.failed(s.name, now, _FAILURES_SHOWN) for s in statuses
    }
    return await context.page(
        "deliveries.html", statuses=statuses, failed=failed, resent=context.query(_Done).resent
    )


@router.post("/deliveries")
async def resend(context: SignedIn) -> Response:
    name = (await context.form()).get("endpoint", "")
    endpoint = chosen_endpoints(context.settings, name)[name]
    count = await resend_failed(context.service.backend, name, endpoint, context.service.clock())
    return redirect("/deliveries", resent=count)

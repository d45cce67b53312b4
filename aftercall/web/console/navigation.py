"""Where a reviewer came from, and where they go next. It travels in the query."""

import re
from typing import Annotated

from fastapi import Response
from pydantic import AfterValidator

from aftercall.web.console.context import Context, redirect
from schemas.base import Contract
from schemas.record import CallRecord

# No second slash, backslash or control character: a browser could read any of them as a host.
_OWN_PAGE = re.compile(r"/[a-z]*(\?[!-~]*)?")


def own_page(address: str | None) -> str | None:
    return address if address and _OWN_PAGE.fullmatch(address) else None


class Navigation(Contract):
    # They are working through the queue, so a review leads on to the next call.
    queue: bool = False
    # The list that they came from, with its filters and its place.
    back: Annotated[str | None, AfterValidator(own_page)] = None
    # The call that they have just reviewed, and whether the tables have yet to show it.
    saved: str | None = None
    pending: bool = False
    # There was no next call for them.
    finished: bool = False

    async def saved_call(self, context: Context) -> CallRecord | None:
        state = await context.tables.state(self.saved) if self.saved else None
        return state.record() if state else None


async def go_to_next_call(context: Context, **navigation: object) -> Response:
    if call_id := await context.queue.take_next():
        return redirect("/call", id=call_id, queue=1, **navigation)
    return redirect("/queue", finished=1, **navigation)

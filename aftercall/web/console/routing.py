"""What wraps every console route: the security headers, and errors as pages."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any

import structlog
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.exceptions import HTTPException as RoutingError

from aftercall.web.console.context import Context, SignInFirst, context_of, redirect
from aftercall.web.console.rendering import render
from schemas.base import BadRecord
from streams.errors import Refusal, Unavailable

log = structlog.get_logger()

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    # Pages hold transcripts and phone numbers.
    "cache-control": "no-store",
}


def pages() -> APIRouter:
    return APIRouter(route_class=_Page)


class _Page(APIRoute):
    """Does for the console's routes alone what middleware would do for every route."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return partial(_respond, super().get_route_handler())


async def no_such_page(request: Request, error: Exception) -> Response:
    """For an address that no route takes. A browser gets a page, and a program gets JSON."""
    assert isinstance(error, RoutingError)
    is_browser = "text/html" in request.headers.get("accept", "")
    if not is_browser or request.url.path.startswith(("/api/", "/webhooks/")):
        return await http_exception_handler(request, error)

    async def refuse(request: Request) -> Response:
        await context_of(request, request.app.state.service)
        raise HTTPException(error.status_code, "There is no page at this address.")

    return await _respond(refuse, request)


async def _respond(handle: Callable[[Request], Awaitable[Response]], request: Request) -> Response:
    try:
        response = await handle(request)
    except SignInFirst:
        asked = request.state.context.address if request.method == "GET" else None
        response = redirect("/sign-in", to=asked)
    except HTTPException as error:
        response = _problem(request, error.status_code, error.detail)
    except ValidationError as error:
        response = _problem(request, 400, str(BadRecord.from_validation(error)))
    except (BadRecord, Refusal) as error:
        response = _problem(request, 409, f"Nothing was changed: {error}.")
    except (Unavailable, TimeoutError) as error:
        cause = f" The cause: {error}." if str(error) else ""
        response = _problem(
            request, 503, f"The broker or the store is away. Try again soon.{cause}"
        )
    except Exception as error:
        log.error("a console page failed", path=request.url.path, error=error)
        response = _problem(request, 500, "The server's log has the cause.")
    response.headers.update(_HEADERS)
    return response


def _problem(request: Request, status: int, detail: str) -> Response:
    context: Context | None = getattr(request.state, "context", None)
    if context:
        return context.page_without_store("problem.html", status, code=status, detail=detail)
    # In an outage the session cannot be checked. The links reveal nothing, so they stay.
    return render("problem.html", status, reviewer=None, code=status, detail=detail)

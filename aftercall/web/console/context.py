"""What every console request goes through: sign-in, the checks on a form, and error pages."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from aftercall.web.console.rendering import link, render
from aftercall.web.console.sessions import COOKIE, LIFETIME_S, Session, Sessions
from aftercall.web.service import Served, Service, read_limited, require_local
from schemas.base import BadRecord
from streams.errors import Unavailable
from streams.state import indexes
from streams.state.tables import Tables

M = TypeVar("M", bound=BaseModel)

LOCAL_REVIEWER = "local"

# The longest note, in a script whose every character takes twelve bytes once encoded, with room.
_MAX_FORM_BYTES = 32 * 1024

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


@dataclass(slots=True)
class Context:
    request: Request
    service: Service
    sessions: Sessions
    session: Session
    # The browser does not hold this session's cookie yet.
    is_new: bool

    @property
    def tables(self) -> Tables:
        return self.service.backend.tables

    @property
    def reviewer(self) -> str | None:
        return self.session.reviewer if self.service.settings.protected else LOCAL_REVIEWER

    def query(self, model: type[M]) -> M:
        """A form sends the fields that were left blank too; they mean nothing."""
        return model.model_validate({k: v for k, v in self.request.query_params.items() if v})

    async def form(self) -> dict[str, str]:
        """The only way to a form's fields, so that no route can forget the CSRF check."""
        body = await read_limited(self.request, _MAX_FORM_BYTES)
        fields = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
        # Another port of this host shares our cookies, and could have planted one that it knows.
        foreign = self.request.headers.get("sec-fetch-site") in ("same-site", "cross-site")
        if foreign or not self.sessions.accepts_token(self.session, fields.pop("csrf", "")):
            raise HTTPException(403, "This form has expired. Go back, reload it and try again.")
        return fields

    async def page(self, template: str, status: int = 200, /, **values: object) -> Response:
        response = render(
            template,
            status,
            reviewer=self.reviewer,
            can_sign_out=self.service.settings.protected,
            csrf=self.sessions.csrf_token(self.session),
            now=self.service.clock(),
            queued=(await self.tables.counts([indexes.QUEUE]))[0] if self.reviewer else 0,
            **values,
        )
        return self.with_cookie(response, self.session) if self.is_new else response

    def with_cookie(self, response: Response, session: Session) -> Response:
        scheme = self.request.headers.get("x-forwarded-proto", self.request.url.scheme)
        response.set_cookie(
            COOKIE,
            self.sessions.cookie(session),
            max_age=LIFETIME_S,
            httponly=True,
            samesite="lax",
            secure=scheme.startswith("https"),
        )
        return response


def redirect(path: str, /, **query: object) -> Response:
    return RedirectResponse(link(path, **query), 303)


class _SignInFirst(Exception):
    pass


async def _anyone(request: Request, service: Served) -> Context:
    sessions: Sessions = request.app.state.sessions
    if not service.settings.protected:
        require_local(request)
    elif not sessions.has_reviewers:
        raise HTTPException(
            403,
            "The console is closed, because no reviewer is named. Set "
            "AFTERCALL_REVIEWERS=name=password,name=password and start aftercall serve again.",
        )
    session = await sessions.resume(request.cookies.get(COOKIE, ""))
    return Context(request, service, sessions, session or Session.begin(), is_new=session is None)


Anyone = Annotated[Context, Depends(_anyone)]


async def _signed_in(context: Anyone) -> Context:
    if context.reviewer is None:
        raise _SignInFirst
    return context


SignedIn = Annotated[Context, Depends(_signed_in)]


class _Page(APIRoute):
    """Does for the console's routes alone what middleware would do for every route."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            try:
                response = await handle(request)
            except _SignInFirst:
                here = f"{request.url.path}?{request.url.query}".removesuffix("?")
                response = redirect("/sign-in", to=here)
            except HTTPException as error:
                response = _problem(error.status_code, error.detail)
            except ValidationError as error:
                response = _problem(400, str(BadRecord.from_validation(error)))
            except (Unavailable, TimeoutError):
                response = _problem(503, "The broker or the store is away. Try again in a moment.")
            response.headers.update(_HEADERS)
            return response

        return guarded


def _problem(status: int, detail: str) -> Response:
    return render("problem.html", status, reviewer=None, code=status, detail=detail)


def pages() -> APIRouter:
    return APIRouter(route_class=_Page)

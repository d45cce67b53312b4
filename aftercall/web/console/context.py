"""What a console request has to hand: its session, its form, and a way to render a page."""

from dataclasses import dataclass
from typing import Annotated, TypeVar
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from aftercall.settings import Settings
from aftercall.web.console.analyses import Analyses
from aftercall.web.console.rendering import link, render
from aftercall.web.console.review_queue import ReviewQueue
from aftercall.web.console.sessions import COOKIE, LIFETIME_S, Session, Sessions
from aftercall.web.service import Served, Service, read_limited, require_local
from streams.model.local.status import why_missing
from streams.state import indexes
from streams.state.tables import Tables

M = TypeVar("M", bound=BaseModel)

LOCAL_REVIEWER = "local"

# The longest note, in a script whose every character takes twelve bytes once encoded, with room.
_MAX_FORM_BYTES = 32 * 1024
_FORM_EXPIRED = "This form has expired. Go back, reload it and try again."


class SignInFirst(Exception):
    pass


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
    def settings(self) -> Settings:
        return self.service.settings

    @property
    def is_signed_in(self) -> bool:
        return self.session.reviewer is not None or not self.settings.protected

    @property
    def reviewer(self) -> str:
        if not self.is_signed_in:
            raise SignInFirst
        return self.session.reviewer or LOCAL_REVIEWER

    @property
    def queue(self) -> ReviewQueue:
        return ReviewQueue(self.tables, self.session.id, self.reviewer)

    @property
    def analyses(self) -> Analyses:
        analyses: Analyses = self.request.app.state.analyses
        return analyses

    @property
    def address(self) -> str:
        """The path and query of this request."""
        return f"{self.request.url.path}?{self.request.url.query}".removesuffix("?")

    def query(self, model: type[M]) -> M:
        """A form also sends the fields that were left blank, so those are dropped."""
        return model.model_validate({k: v for k, v in self.request.query_params.items() if v})

    async def form(self) -> dict[str, str]:
        """The fields of a form that this session was given. Use it before any change."""
        fields, has_token = await self.form_of_any_session()
        if not has_token:
            raise HTTPException(403, _FORM_EXPIRED)
        return fields

    async def form_of_any_session(self) -> tuple[dict[str, str], bool]:
        """The fields, and whether the CSRF token is this session's. If not, only show them."""
        # Another port of this host shares our cookies, and could have planted one that it knows.
        if self.request.headers.get("sec-fetch-site") in ("same-site", "cross-site"):
            raise HTTPException(403, _FORM_EXPIRED)
        body = await read_limited(self.request, _MAX_FORM_BYTES)
        fields = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
        return fields, self.sessions.accepts_token(self.session, fields.pop("csrf", ""))

    async def page(self, template: str, status: int = 200, /, **values: object) -> Response:
        if self.is_signed_in:
            [values["queued"]] = await self.tables.counts([indexes.QUEUE])
            values["local_model_missing"] = await why_missing(self.tables.store)
        return self.page_without_store(template, status, **values)

    def page_without_store(self, template: str, status: int, /, **values: object) -> Response:
        response = render(
            template,
            status,
            reviewer=self.reviewer if self.is_signed_in else None,
            can_sign_out=self.settings.protected,
            csrf=self.sessions.csrf_token(self.session),
            now=self.service.clock(),
            here=self.address,
            **values,
        )
        return self.with_cookie(response) if self.is_new else response

    def with_cookie(self, response: Response) -> Response:
        scheme = self.request.headers.get("x-forwarded-proto", self.request.url.scheme)
        response.set_cookie(
            COOKIE,
            self.sessions.cookie(self.session),
            max_age=LIFETIME_S,
            httponly=True,
            samesite="lax",
            secure=scheme.startswith("https"),
        )
        return response


def redirect(path: str, /, **query: object) -> Response:
    return RedirectResponse(link(path, **query), 303)


async def context_of(request: Request, service: Served) -> Context:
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
    context = Context(request, service, sessions, session or Session.begin(), session is None)
    request.state.context = context  # for the error page
    return context


Anyone = Annotated[Context, Depends(context_of)]


async def _signed_in(context: Anyone) -> Context:
    if not context.is_signed_in:
        raise SignInFirst
    return context


SignedIn = Annotated[Context, Depends(_signed_in)]

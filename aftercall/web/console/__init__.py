"""The review console: server-rendered pages over the tables."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from aftercall.web.console.analyses import Analyses
from aftercall.web.console.pages import (
    calls,
    coaching,
    numbers,
    overview,
    queue,
    reports,
    review,
    rules,
    search,
    sign_in,
)
from aftercall.web.console.rendering import STATIC
from aftercall.web.console.routing import no_such_page
from aftercall.web.console.sessions import Sessions
from aftercall.web.service import Service


def install_console(app: FastAPI, service: Service) -> None:
    """Add the console's pages. It adds no middleware, since every webhook would pay for it."""
    app.state.sessions = Sessions(service.settings, service.backend.tables.store, service.clock)
    app.state.analyses = Analyses()
    for page in (
        overview,
        calls,
        review,
        queue,
        search,
        numbers,
        reports,
        coaching,
        rules,
        sign_in,
    ):
        app.include_router(page.router)
    for status in (404, 405):
        app.add_exception_handler(status, no_such_page)
    app.mount("/static", StaticFiles(directory=STATIC))

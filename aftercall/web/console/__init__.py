"""The review console: server-rendered pages over the tables."""

import pkgutil
from importlib import import_module

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from aftercall.web.console import pages
from aftercall.web.console.analyses import Analyses
from aftercall.web.console.rendering import STATIC
from aftercall.web.console.routing import no_such_page
from aftercall.web.console.sessions import Sessions
from aftercall.web.service import Service


def install_console(app: FastAPI, service: Service) -> None:
    """Add the console's pages. It adds no middleware, since every webhook would pay for it."""
    app.state.sessions = Sessions(service.settings, service.backend.tables.store, service.clock)
    app.state.analyses = Analyses()
    for module in pkgutil.iter_modules(pages.__path__, f"{pages.__name__}."):
        app.include_router(import_module(module.name).router)
    for status in (404, 405):
        app.add_exception_handler(status, no_such_page)
    app.mount("/static", StaticFiles(directory=STATIC))

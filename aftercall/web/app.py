"""The HTTP application."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from aftercall.web import api, probes, webhooks
from aftercall.web.console import install_console
from aftercall.web.service import Service
from streams.errors import DiskFull, Unavailable


def create_app(service: Service, *, web: bool = True) -> FastAPI:
    """Without the `web` role there are only probes and metrics."""
    # The interactive docs would load scripts from elsewhere.
    app = FastAPI(title="aftercall", openapi_url=None)
    app.state.service = service
    app.add_exception_handler(Unavailable, _unavailable)
    app.add_exception_handler(TimeoutError, _unavailable)
    if web:
        # First, and a plain route: this is the hot path, and needs none of FastAPI's injection.
        app.add_route("/webhooks/{name}", webhooks.webhook, methods=["POST"])
        app.include_router(api.router)
        install_console(app, service)
    app.include_router(probes.router)
    return app


async def _unavailable(_request: Request, error: Exception) -> JSONResponse:
    detail = str(error) if isinstance(error, DiskFull) else "the broker or the store is away"
    return JSONResponse({"detail": detail}, 503, {"Retry-After": "5"})

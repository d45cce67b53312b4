"""`aftercall serve`: start the chosen roles, watch over them, and drain on a signal."""

import asyncio
import faulthandler
import gc
import os
import signal
import socket
import sys
from collections.abc import Collection, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import NoReturn

import structlog
import uvicorn
import uvloop

from aftercall.pulling.reconciling import Reconciler
from aftercall.settings import Settings
from aftercall.web.app import create_app
from aftercall.web.service import Service, is_loopback
from streams.clock import utc_now
from streams.errors import Refusal, Unavailable, retry_while_unavailable
from streams.logs import configure_logs
from streams.metrics import Metrics
from streams.modes import check_roles, open_pipeline
from streams.pipeline import Pipeline
from streams.steps import open_model

log = structlog.get_logger()

_CONNECT_S = 30
# On top of the time that a model request in flight may still take.
_DRAIN_S = 20
_CANCEL_S = 10


def check_start(settings: Settings, roles: Collection[str], host: str) -> None:
    check_roles(settings, roles)
    if "web" in roles and not is_loopback(host):
        if not settings.protected:
            raise Refusal(f"to listen on {host}, set AFTERCALL_API_TOKEN or AFTERCALL_REVIEWERS")
        if settings.allow_unsigned_webhooks:
            raise Refusal("AFTERCALL_ALLOW_UNSIGNED_WEBHOOKS works only on loopback")


def serve_until_stopped(
    settings: Settings, roles: Collection[str], host: str, port: int
) -> NoReturn:
    check_start(settings, roles, host)
    configure_logs(settings.log_level)
    status = 1
    try:
        uvloop.new_event_loop().run_until_complete(_serve(settings, roles, host, port))
        status = 0
    except (Refusal, Unavailable) as error:
        log.critical(str(error))
    except Exception as error:
        log.critical("crashed", error=error)
    # With the broker away, Faust's consumer threads never end, and would keep the process up.
    sys.stderr.flush()
    os._exit(status)


async def _serve(settings: Settings, roles: Collection[str], host: str, port: int) -> None:
    stopping = asyncio.Event()
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(_bind(host, port))
        metrics = Metrics()
        asks = bool({"extraction", "learning"} & set(roles))
        model = await stack.enter_async_context(open_model(settings)) if asks else None
        try:
            async with asyncio.timeout(_CONNECT_S):
                pipeline = await retry_while_unavailable(
                    lambda: stack.enter_async_context(
                        open_pipeline(settings, roles, model, metrics)
                    )
                )
        except TimeoutError:
            raise Unavailable(f"no broker or store let us in within {_CONNECT_S} s") from None

        app = create_app(Service(settings, pipeline, metrics, utc_now), web="web" in roles)
        server = _Server(
            uvicorn.Config(
                app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=8
            )
        )
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop_signal, stopping.set)
        _tune_garbage_collection()

        http = asyncio.create_task(server.serve([listener]))
        reconciler = Reconciler(pipeline.backend, settings, metrics, utc_now)
        work = asyncio.create_task(
            _work(pipeline, settings, reconciler if "web" in roles else None)
        )
        bound = listener.getsockname()[1]
        log.info(
            "serving", url=f"http://{host}:{bound}", roles=list(roles), model=model and model.name
        )
        signalled = asyncio.create_task(stopping.wait())
        await asyncio.wait([http, work, signalled], return_when=asyncio.FIRST_COMPLETED)

        if work.done():
            work.result()  # It failed. What it left unfinished will be delivered again.

        log.info("draining")
        server.should_exit = True
        with suppress(TimeoutError):
            async with asyncio.timeout(settings.model_timeout_s + _DRAIN_S):
                await http
                await pipeline.drain()
        work.cancel()
        await asyncio.wait([work], timeout=_CANCEL_S)


async def _work(pipeline: Pipeline, settings: Settings, reconciler: Reconciler | None) -> None:
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(pipeline.run())
            tasks.create_task(_watchdog(pipeline, settings.stuck_after_s))
            if reconciler:
                tasks.create_task(reconciler.run())
    except* Refusal as refusals:
        first: BaseException = refusals
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        raise first from None


async def _watchdog(pipeline: Pipeline, limit_s: float) -> None:
    """A stuck worker holds partitions that a healthy one could take, so it ends itself."""
    try:
        while pipeline.stuck_for_s < limit_s:
            # This timer runs outside the event loop, for when the loop itself is what hangs.
            faulthandler.dump_traceback_later(max(limit_s, 60), exit=True)
            await asyncio.sleep(1)
    finally:
        faulthandler.cancel_dump_traceback_later()
    raise Refusal(f"no progress in {limit_s:g} s; exiting, so as to be started afresh")


def _tune_garbage_collection() -> None:
    """Calls make many short-lived objects and few cycles; start-up's objects live for ever."""
    gc.freeze()
    # More objects than the batches in hand hold, so that only garbage sets off a collection.
    gc.set_threshold(400_000, 10, 10)


def _bind(host: str, port: int) -> socket.socket:
    """Bound at once, so that a taken port fails first. It listens once it can serve."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        raise Refusal(f"cannot listen on {host}:{port}: {error.strerror}") from None
    return listener


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The signals are ours: the agents drain after HTTP has."""
        yield

"""Logs: one JSON object a line on standard error, holding no transcript, phone or secret.

The text of an exception can quote whatever it choked on, and so can a library's log arguments.
So a traceback is logged as types and places only, and a library's line without its arguments.
"""

import logging
import sys
import traceback
from contextlib import suppress
from types import TracebackType

import structlog
from structlog.typing import EventDict, WrappedLogger

# These log only about connections and groups, and their arguments say what is wrong.
_SAFE_ARGUMENTS = ("aiokafka", "uvicorn")

log = structlog.get_logger()


def configure_logs(level: str) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", utc=True),
            _bare_traceback,
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _StandardError(),
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryLogs()], force=True)
    logging.captureWarnings(True)
    # Under load it reports each of Faust's timers for running a little late.
    logging.getLogger("mode.timers").setLevel(logging.ERROR)
    sys.excepthook = _log_crash


class _StandardError:
    def msg(self, line: str) -> None:
        # A log on a full disk loses its line, and must not fail the work that it reports on.
        with suppress(OSError):
            sys.stderr.write(f"{line}\n")
            sys.stderr.flush()

    debug = info = warning = error = critical = msg


class _LibraryLogs(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage() if record.name.startswith(_SAFE_ARGUMENTS) else str(record.msg)
        if "GroupCoordinatorNotAvailableError" in text:
            return  # A new broker's answer until it has made its offsets topic; it is retried.
        # asyncio puts the failed task, with its exception's text, on the following lines.
        log.log(
            min(record.levelno, logging.CRITICAL),
            text.strip().partition("\n")[0],
            logger=record.name,
            error=record.exc_info[1] if record.exc_info else None,
        )


def _bare_traceback(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    """Callers pass an exception as `error`."""
    error = event.pop("error", None)
    chain: list[dict[str, object]] = []
    while isinstance(error, BaseException) and len(chain) < 5:
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        chain.append({"type": type(error).__name__, "at": places})
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
    return {**event, "error": chain} if chain else event


def _log_crash(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
    log.critical("crashed", error=error)

"""Loads the local model when it is first needed, and runs it off the event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import structlog

from agents.extraction.local.labels import Scores
from agents.extraction.local.windows import Window
from streams.errors import Refusal
from streams.model.local import files
from streams.settings import PipelineSettings

if TYPE_CHECKING:
    from streams.model.local.encoder import Encoder

log = structlog.get_logger()

T = TypeVar("T")

RETRY_S = 30
# How long a server that is starting holds calls back for the first download.
_FIRST_FETCH_WAIT_S = 20
# A very long call gives way to others after this many windows.
_WINDOWS_A_JOB = 256
# One thread, since an encoder takes one job at a time.
_THREAD = ThreadPoolExecutor(1, "local-model")


class LocalModel:
    def __init__(self, settings: PipelineSettings) -> None:
        self.is_on = settings.local_model != "off"
        self._named = settings.local_model if isinstance(settings.local_model, Path) else None
        self._deadline_s = settings.local_model_deadline_s
        self._encoder: Encoder | None = None
        self._first_try: asyncio.Task[object] | None = None

    @property
    def version(self) -> str | None:
        """None until it is loaded."""
        return self._encoder.version if self._encoder else None

    @property
    def try_every_s(self) -> float:
        """At most this long passes between the failures of `keep_loading`."""
        return self._deadline_s + RETRY_S

    async def load(self) -> None:
        """Raises `FetchFailed`, or `Refusal` if the folder that the user named will not do."""
        if self._named is None:
            await files.fetch(files.cache_folder(), self._deadline_s)
        self._encoder = await _in_thread(_open_encoder, self._named)

    async def is_ready(self) -> bool:
        """The first use tries to load it. If that fails, the phrase list goes on alone."""
        if self.is_on and self._encoder is None:
            self._first_try = self._first_try or asyncio.create_task(self._try_to_load())
            await asyncio.shield(self._first_try)
        return self._encoder is not None

    async def keep_loading(self, on_missing: Callable[[str | None], Awaitable[None]]) -> None:
        """For a server. `on_missing` is told why after each failure, and None after success."""
        settled = asyncio.Event()
        self._first_try = asyncio.create_task(_wait(settled, _FIRST_FETCH_WAIT_S))
        while self._encoder is None:
            cause = await self._try_to_load()
            settled.set()
            await on_missing(cause)
            if cause:
                await asyncio.sleep(RETRY_S)
        log.info("the local model is loaded", version=self.version)

    async def score(self, windows: Sequence[Window]) -> list[Scores]:
        assert self._encoder is not None
        scores = []
        for start in range(0, len(windows), _WINDOWS_A_JOB):
            scores += await _in_thread(self._encoder.score, windows[start : start + _WINDOWS_A_JOB])
        return scores

    async def _try_to_load(self) -> str | None:
        try:
            await self.load()
        except files.FetchFailed as error:
            log.warning("no local model, so the phrase list reads alone", cause=str(error))
            return str(error)
        return None


async def _wait(event: asyncio.Event, at_most_s: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(at_most_s):
            await event.wait()


async def _in_thread(job: Callable[..., T], *arguments: object) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREAD, job, *arguments)


@cache
def _open_encoder(named: Path | None) -> "Encoder":
    """One encoder for the process, since building it takes a second."""
    from safetensors import SafetensorError

    from streams.model.local.encoder import Encoder

    if named and (missing := files.missing_from(named)):
        raise Refusal(
            f"AFTERCALL_LOCAL_MODEL: {named} lacks the {missing[0].name} of {files.BASE}, or it is "
            "damaged. `aftercall model fetch` puts it there"
        )
    folder = named or files.cache_folder()
    try:
        return Encoder(folder, files.adapter_in(folder))
    except (SafetensorError, KeyError, ValueError, OSError) as error:
        cause = f"{files.adapter_in(folder)} is not an adapter that training wrote ({error})"
        raise Refusal(f"AFTERCALL_LOCAL_MODEL: {cause}") from None

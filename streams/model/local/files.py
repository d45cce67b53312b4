"""Finds the local model's files, and fetches the pretrained base from its hub."""

import asyncio
import hashlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from streams.errors import Refusal

BASE = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
# What the project trained. A file of this name in a user's folder takes its place.
SHIPPED_ADAPTER = Path(__file__).with_name("adapter.safetensors")

# A hub that sends nothing for this long is given up on before the deadline.
_SILENCE_S = 15


@dataclass(frozen=True, slots=True)
class BaseFile:
    name: str
    size: int
    sha256: str

    def is_in(self, folder: Path) -> bool:
        try:
            with (folder / self.name).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256
        except OSError:
            return False


WEIGHTS = BaseFile(
    "model.safetensors",
    90_868_376,
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
)
VOCABULARY = BaseFile(
    "tokenizer.json", 466_247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"
)
BASE_FILES = (VOCABULARY, WEIGHTS)


class FetchFailed(Refusal):
    """The base could not be fetched. A later try may work."""


def cache_folder() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(cache, "aftercall", f"all-MiniLM-L6-v2-{REVISION[:7]}")


def adapter_in(folder: Path) -> Path:
    own = folder / SHIPPED_ADAPTER.name
    return own if own.exists() else SHIPPED_ADAPTER


def missing_from(folder: Path) -> list[BaseFile]:
    """The files that are absent, or whose checksum is wrong."""
    return [file for file in BASE_FILES if not file.is_in(folder)]


async def fetch(folder: Path, deadline_s: float) -> None:
    """Download what `folder` lacks. A file appears there only once its checksum is right."""
    missing = await asyncio.to_thread(missing_from, folder)
    if not missing:
        return
    import aiohttp
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    bar = Progress(
        *Progress.get_default_columns(),
        DownloadColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    task = bar.add_task("Fetching the local model", total=sum(file.size for file in missing))
    try:
        async with asyncio.timeout(deadline_s):
            with bar:
                for file in missing:
                    await _download(file, folder, lambda size: bar.advance(task, size))
    except TimeoutError:
        raise FetchFailed(f"{BASE} could not be fetched: the hub was too slow") from None
    except aiohttp.ClientResponseError as error:
        raise FetchFailed(f"{BASE} could not be fetched: the hub said {error.status}") from None
    except (aiohttp.ClientError, OSError) as error:
        raise FetchFailed(f"{BASE} could not be fetched: {error}") from None


async def _download(file: BaseFile, folder: Path, advance: Callable[[int], None]) -> None:
    import aiohttp

    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        raise FetchFailed(f"{BASE} could not be fetched: HF_HUB_OFFLINE is set")
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    timeout = aiohttp.ClientTimeout(connect=_SILENCE_S, sock_read=_SILENCE_S)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        async with (
            aiohttp.ClientSession(timeout=timeout, trust_env=True, raise_for_status=True) as http,
            http.get(f"{hub}/{BASE}/resolve/{REVISION}/{file.name}") as response,
        ):
            with Path(scratch, file.name).open("wb") as part:
                async for chunk in response.content.iter_any():
                    advance(part.write(chunk))
                    if part.tell() > file.size:
                        break
        if not await asyncio.to_thread(file.is_in, Path(scratch)):
            raise FetchFailed(f"{BASE} could not be fetched: {file.name} has the wrong checksum")
        Path(scratch, file.name).replace(folder / file.name)

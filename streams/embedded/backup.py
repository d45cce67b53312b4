"""A copy of the embedded store in one file, and a data folder made from such a copy."""

import gzip
import io
import os
import shutil
import tarfile
import zlib
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import IO

from streams.embedded.append_log import LOG_FOLDER, MANIFEST, files_named_in
from streams.errors import Refusal

_TRIES = 5


def back_up(folder: Path, target: Path) -> None:
    """Safe while the store is written to: its files only grow, or are replaced by a rewrite, and a
    file that is open stays readable. The copy has every write confirmed before it began."""
    logs = folder / LOG_FOLDER
    if not (logs / MANIFEST).is_file():
        raise Refusal(f"no store is there: {folder.absolute()}. Set AFTERCALL_DATA_DIR")
    if target.resolve().is_relative_to(folder.resolve()):
        raise Refusal("put the backup outside the data folder")
    with ExitStack() as stack:
        files = _open_together(logs, stack)
        # Only its owner can read a temporary file, and the backup keeps that mode.
        partial = stack.enter_context(NamedTemporaryFile(dir=target.parent, delete=False))
        stack.callback(Path(partial.name).unlink, missing_ok=True)
        with tarfile.open(fileobj=partial, mode="w:gz", compresslevel=1) as archive:
            for name, file in files.items():
                entry = tarfile.TarInfo(f"{LOG_FOLDER}/{name}")
                entry.size, entry.mode = file.seek(0, os.SEEK_END), 0o600
                file.seek(0)
                archive.addfile(entry, file)
        partial.flush()
        os.fsync(partial.fileno())
        Path(partial.name).replace(target)


def restore(source: Path, folder: Path) -> None:
    """The folder gets the whole backup or nothing, and never loses a store that it has."""
    if (folder / LOG_FOLDER).exists():
        raise Refusal(
            f"{folder.absolute()} already holds a store. Stop `aftercall serve` and move that "
            "folder away, or set AFTERCALL_DATA_DIR to a new one"
        )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        logs = Path(scratch, LOG_FOLDER)
        logs.mkdir()
        try:
            _unpack(source, logs)
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError):
            raise Refusal(f"{source} is damaged, or is not a backup of aftercall") from None
        manifest = (logs / MANIFEST).read_text() if (logs / MANIFEST).is_file() else ""
        names = files_named_in(manifest)
        if not (names and all((logs / name).is_file() for name in names)):
            raise Refusal(f"{source} is not a whole backup of aftercall")
        logs.rename(folder / LOG_FOLDER)


def _open_together(logs: Path, stack: ExitStack) -> dict[str, IO[bytes]]:
    """A manifest and the files that it names. A rewrite that changes it meanwhile means a retry."""
    for _ in range(_TRIES):
        manifest = (logs / MANIFEST).read_bytes()
        with suppress(FileNotFoundError):
            files: dict[str, IO[bytes]] = {
                name: stack.enter_context((logs / name).open("rb"))
                for name in files_named_in(manifest.decode())
            }
            if (logs / MANIFEST).read_bytes() == manifest:
                return files | {MANIFEST: io.BytesIO(manifest)}
    raise Refusal(f"a file that {logs / MANIFEST} names is missing")


def _unpack(source: Path, logs: Path) -> None:
    with gzip.open(source) as unzipped, tarfile.open(fileobj=unzipped, mode="r|") as archive:
        for entry in archive:
            path = Path(entry.name)
            if entry.isfile() and path.parent.name == LOG_FOLDER and path.name != "..":
                content = archive.extractfile(entry)
                assert content
                with (logs / path.name).open("wb") as file:
                    shutil.copyfileobj(content, file)
                    file.flush()
                    os.fsync(file.fileno())
        # gzip checks its sum only at the very end.
        while unzipped.read(1 << 20):
            pass

"""Whether the data folder's disk has room."""

import shutil
from pathlib import Path

from streams.errors import DiskFull

# Writes stop with this much left, or a twentieth of a small disk: the space is looked at only once
# a second, and a write that fails ends Valkey.
_RESERVE_BYTES = 32 * 1024 * 1024


def shortage(folder: Path) -> DiskFull | None:
    usage = shutil.disk_usage(folder)
    if usage.free >= min(_RESERVE_BYTES, usage.total // 20):
        return None
    return DiskFull(f"the data folder's disk is full, with {free_space(folder)} free")


def free_space(folder: Path) -> str:
    return f"{shutil.disk_usage(folder).free / 1e6:,.1f} MB"

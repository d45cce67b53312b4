"""A real file system of a few megabytes, to fill up."""

import errno
import shutil
import subprocess
from pathlib import Path


class NoSmallDisk(Exception):
    pass


class SmallDisk:
    """A tmpfs that is mounted on `folder` while the block runs."""

    def __init__(self, folder, megabytes):
        self.folder, self._size = Path(folder), f"size={megabytes}m"
        self._filler = self.folder / "filler"

    def __enter__(self):
        self.folder.mkdir(parents=True)
        mount = ["mount", "-t", "tmpfs", "-o", self._size, "tmpfs", self.folder]
        if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
            raise NoSmallDisk("this user cannot mount a tmpfs")
        return self

    def __exit__(self, *_):
        # Lazily, so that it goes even if a failed test has left a file open.
        subprocess.run(["umount", "--lazy", self.folder], check=True)

    def fill(self, leave_bytes=0):
        with self._filler.open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(1 << 16))
            except OSError as error:
                assert error.errno == errno.ENOSPC
            filler.truncate(filler.tell() - leave_bytes)

    def make_room(self):
        self._filler.unlink()

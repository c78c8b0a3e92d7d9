"""Processes take turns at writing to an SQLite file.

SQLite's own lock keeps the data safe, but is let go before the checkpoint that follows a commit. If another process
writes meanwhile, the log cannot start over, and so every later commit makes a checkpoint and waits for the disk.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


class LockFile:
    """For one thread at a time. Where it cannot be had, as on a full disk, writing goes on without it."""

    def __init__(self, path: Path) -> None:
        self._file: int | None = None
        with suppress(OSError):
            self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._set(held=True)
        try:
            yield
        finally:
            self._set(held=False)

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _set(self, held: bool) -> None:
        if sys.platform != "win32" and self._file is not None:
            with suppress(OSError):
                fcntl.flock(self._file, fcntl.LOCK_EX if held else fcntl.LOCK_UN)

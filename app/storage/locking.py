"""Processes take turns at writing to an SQLite file.

SQLite's own lock keeps the data safe, but is let go before the checkpoint that follows a commit. If another process
writes meanwhile, the log cannot start over, and so every later commit makes a checkpoint and waits for the disk.
"""

import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

FIRST_PAUSE, LONGEST_PAUSE = 0.0001, 0.002  # seconds; flock itself has no time limit


class LockFile:
    """For one thread at a time. Where it cannot be had, as on a full disk, writing goes on without it."""

    def __init__(self, path: Path, patience: float) -> None:
        self._patience = patience
        self._file: int | None = None
        with suppress(OSError):
            self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)

    @contextmanager
    def turn(self) -> Iterator[None]:
        pause, deadline = FIRST_PAUSE, time.monotonic() + self._patience
        while not self._set(held=True):
            if time.monotonic() > deadline:
                raise sqlite3.OperationalError("database is locked")
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)
        try:
            yield
        finally:
            self._set(held=False)

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _set(self, held: bool) -> bool:
        """False if another process holds it."""
        if sys.platform != "win32" and self._file is not None:
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN)
            except OSError as error:
                return not isinstance(error, BlockingIOError)
        return True

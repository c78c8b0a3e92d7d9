"""The room that an SQLite file has on its disk.

A commit goes to the write-ahead log, and a checkpoint later copies it into the file. If the file then cannot grow, the
log cannot be emptied, and nothing more can be written, not even a deletion. So a commit is allowed only what the disk
can hold twice. In case something else fills the disk, a reserve file holds room for deleting.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 5_000_000  # more than the log holds between checkpoints


class Disk:
    def __init__(self, database: Path) -> None:
        self._database = database
        self._reserve = database.with_name(f"{database.name}-reserve")

    @property
    def free(self) -> int:
        return shutil.disk_usage(self._database.parent).free

    @property
    def is_nearly_full(self) -> bool:
        return self.free < 2 * RESERVE_BYTES

    @property
    def is_tight(self) -> bool:
        """Whether overwriting all of the database, which goes through the log, might not fit."""
        return self.free < size_of(self._database) + 2 * RESERVE_BYTES

    def allowance(self) -> int:
        """The size that the database may reach in one commit. The reserve comes first."""
        return size_of(self._database) + (self.free // 2 if self.keep_reserve() else 0)

    def keep_reserve(self) -> bool:
        """Put it back if there is room. Returns whether it is whole."""
        if size_of(self._reserve) < RESERVE_BYTES <= self.free:
            with suppress(OSError):
                self._reserve.write_bytes(os.urandom(RESERVE_BYTES))  # a file system may compress zeros away
        return size_of(self._reserve) == RESERVE_BYTES

    def draw_on_reserve(self) -> None:
        if self.free < RESERVE_BYTES:
            self._reserve.unlink(missing_ok=True)


def size_of(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0

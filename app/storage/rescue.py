"""Rebuilds an SQLite file that has filled its disk so that even deleting fails, by way of the temporary folder.

At every moment the database's name leads to a whole copy: to the old file, then by a link to the rebuilt one in the
temporary folder, then to the new file.
"""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from app.storage.disk import Disk, size_of

PREFIX = "treestep-rescue-"


def rescue(database: Path) -> None:
    """Changes nothing if another process has the file open, or the temporary folder has no room either."""
    folder = Path(tempfile.mkdtemp(prefix=PREFIX))
    copy, link = folder / database.name, _beside(database, "new")
    try:
        with closing(sqlite3.connect(database, timeout=0)) as old:
            old.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            _rebuild(old, copy)
            if size_of(copy) > size_of(database) + size_of(_beside(database, "wal")) + Disk(database).free:
                raise OSError("the rebuilt database would not fit")
            shutil.copymode(database, copy)
            link.unlink(missing_ok=True)
            link.symlink_to(copy)
            link.replace(database)
    finally:
        if not database.is_symlink():
            shutil.rmtree(folder)
    finish_rescue(database)


def finish_rescue(database: Path) -> None:
    """Bring a rebuilt copy home, if there is one: a rescue may have been interrupted."""
    if not (database.is_symlink() and (copy := database.readlink()).parent.name.startswith(PREFIX)):
        return
    for stale in "wal", "shm":
        _beside(database, stale).unlink(missing_ok=True)
    new = shutil.copy(copy, _beside(database, "new"))
    with Path(new).open("rb+") as file:
        os.fsync(file)
    Path(new).replace(database)
    shutil.rmtree(copy.parent)


def _rebuild(old: sqlite3.Connection, copy: Path) -> None:
    with closing(sqlite3.connect(copy)) as new:
        old.backup(new)
        new.executescript("""
            PRAGMA foreign_keys = ON;
            DELETE FROM datasets WHERE state = 'writing';  -- no other process is there to finish these uploads
            PRAGMA auto_vacuum = INCREMENTAL;
            VACUUM;
        """)


def _beside(database: Path, suffix: str) -> Path:
    return database.with_name(f"{database.name}-{suffix}")

"""An SQLite file: opening it, keeping it within its disk, and leaving nothing deleted in it."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, exc

from app.errors import Unavailable
from app.storage.disk import Disk
from app.storage.locking import LockFile
from app.storage.rescue import finish_rescue, rescue

log = logging.getLogger("treestep")

OLDEST = 3, 35, 0  # the first with RETURNING
INCREMENTAL = 2  # as PRAGMA auto_vacuum reports it
PAGES_AT_ONCE = 500  # given back in one transaction, so that other people's steps get their turn
SMALL_BYTES = 20_000_000  # such a file is rewritten in a moment
MOST_PAGES = 2**32 - 2
WAIT_SECONDS, RETRY_SECONDS = 2, 2  # for readers to leave the log, and until the next try if one stays


class SqliteFile:
    def __init__(self, address: URL, patience: float) -> None:
        _check(address)
        path = Path(str(address.database))
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        finish_rescue(path)
        self._path, self._patience = path.resolve(), patience
        self._disk = Disk(self._path)
        self._retry: threading.Timer | None = None
        # SQLite's writers poll for their turn with ever longer sleeps. Threads queue on this lock instead.
        self._turn = threading.Lock()
        self._processes = LockFile(self._path.with_name(f"{self._path.name}-lock"), patience)
        self.engine = create_engine(
            address, isolation_level="AUTOCOMMIT", hide_parameters=True, pool_size=0, connect_args={"timeout": patience}
        )
        event.listen(self.engine, "connect", self._prepare)
        self._repair()

    @contextmanager
    def transaction(self, deleting: bool, durable: bool = False) -> Iterator[Connection]:
        """One that fails rather than fill the disk, and then gives back the room that it took in the log."""
        with self._turn, self._processes.turn(), self.engine.connect() as connection:
            driver: Any = connection.connection.driver_connection
            try:
                self._begin(driver, deleting, durable)
                connection.begin()
                yield connection
            except (exc.OperationalError, sqlite3.OperationalError):
                with suppress(sqlite3.OperationalError):
                    driver.rollback()
                    self._checkpoint(driver)
                raise

    def reclaim(self) -> None:
        """Shrink the file by its free pages, and empty the log, which still holds what was in them."""
        while True:
            with self.transaction(deleting=True) as connection:
                driver: Any = connection.connection.driver_connection
                free = _pragma(driver, "freelist_count") if _can_shrink(driver) else 0
                for _ in range(min(free, PAGES_AT_ONCE)):  # Python runs only the first step of a longer one
                    driver.execute("PRAGMA incremental_vacuum(1)").close()
                size = _live_bytes(driver)
                connection.commit()
            if free <= PAGES_AT_ONCE:
                break
        if size <= SMALL_BYTES and not self._disk.is_tight:
            # A row that SQLite moved between pages can leave a copy in their unused bytes, which only this clears.
            with suppress(sqlite3.OperationalError), self._turn, closing(self.engine.raw_connection()) as raw:
                _rewrite(raw)
        self._empty_log(WAIT_SECONDS)

    def close(self) -> None:
        with self._turn:
            if self._retry:
                self._retry.cancel()
            self._processes.close()

    def _begin(self, connection: Any, deleting: bool, durable: bool) -> None:
        if deleting and self._disk.is_nearly_full:
            self._disk.draw_on_reserve()
            self._checkpoint(connection)
        # With NORMAL a commit outlives the process, but a power cut can undo the last ones.
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        connection.execute("BEGIN IMMEDIATE")
        pages = MOST_PAGES if deleting else self._disk.allowance() // _pragma(connection, "page_size")
        _pragma(connection, f"max_page_count = {max(pages, 1)}")
        # FAST does not overwrite whole free pages, which would take as much room again. `reclaim` cuts them off.
        fast = deleting and self._disk.is_tight and _can_shrink(connection)
        _pragma(connection, f"secure_delete = {'FAST' if fast else 'ON'}")

    def _empty_log(self, seconds: float) -> None:
        """A long reader, such as a backup, keeps the log in use. It is then emptied as soon as that one ends."""
        with self._turn, closing(self.engine.raw_connection()) as connection:
            if self._retry:
                self._retry.cancel()
            if not self._checkpoint(connection, seconds):
                self._retry = threading.Timer(RETRY_SECONDS, self._empty_log, [0])
                self._retry.daemon = True
                self._retry.start()
            self._disk.keep_reserve()

    def _checkpoint(self, connection: Any, seconds: float = WAIT_SECONDS) -> bool:
        """Whether the log could be emptied in that time."""
        deadline = time.monotonic() + seconds
        _pragma(connection, "busy_timeout = 20")
        try:
            while busy := _pragma(connection, "wal_checkpoint(TRUNCATE)"):
                if time.monotonic() > deadline:
                    break
                time.sleep(0.005)  # another process's checkpoint fails this one at once
            return not busy
        finally:
            _pragma(connection, f"busy_timeout = {self._patience * 1000:.0f}")

    def _repair(self) -> None:
        """Make the file one that can shrink, which takes a rewrite, and get it out of a jam on a full disk."""
        self._disk.draw_on_reserve()
        try:
            with closing(self.engine.raw_connection()) as connection:
                try:
                    if not _can_shrink(connection) and (size := _live_bytes(connection)) < self._disk.free:
                        if size > SMALL_BYTES:
                            log.info("Rewriting the database, once, so that deleting will shrink it.")
                        _rewrite(connection)
                finally:
                    self._checkpoint(connection)
                if _can_shrink(connection):
                    return
        except sqlite3.OperationalError as error:
            if not is_disk_error(error):
                raise
        self.engine.dispose()
        self._rescue()

    def _rescue(self) -> None:
        if not self._disk.is_nearly_full:
            log.warning("Deleting will not shrink the database until a start finds room to rewrite it once.")
            return
        log.warning("The database has filled its disk. Rebuilding it by way of the temporary folder.")
        try:
            rescue(self._path)
        except (OSError, sqlite3.OperationalError) as error:
            log.error("That failed: %s. Free some space on the disk, or set TMPDIR to another one.", error)

    def _prepare(self, connection: sqlite3.Connection, _: object) -> None:
        # When two processes switch a new file to WAL together, SQLite fails one at once rather than make it wait.
        deadline = time.monotonic() + self._patience
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.executescript("""
            PRAGMA fullfsync = ON;  -- on macOS, a plain fsync leaves the data in the drive's cache
            PRAGMA foreign_keys = ON;
            PRAGMA journal_size_limit = 67108864;
        """)


def is_disk_error(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def _check(address: URL) -> None:
    if sqlite3.sqlite_version_info < OLDEST:
        raise Unavailable(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Treestep needs {OLDEST[0]}.{OLDEST[1]} or later. "
            "Install Treestep with a Python that brings its own, such as uv's or conda's "
            "(make run PYTHON=/path/to/python), or use the Docker image or PostgreSQL."
        )
    if not address.database or address.database == ":memory:":
        raise Unavailable("An SQLite database needs a file, as in sqlite:////var/lib/treestep/treestep.db.")


def _rewrite(connection: Any) -> None:
    """Needs room for a copy in the temporary folder, and for another in the log."""
    connection.executescript(f"PRAGMA max_page_count = {MOST_PAGES}; PRAGMA auto_vacuum = INCREMENTAL; VACUUM")


def _live_bytes(connection: Any) -> int:
    pages = _pragma(connection, "page_count") - _pragma(connection, "freelist_count")
    return pages * _pragma(connection, "page_size")


def _can_shrink(connection: Any) -> bool:
    return _pragma(connection, "auto_vacuum") == INCREMENTAL


def _pragma(connection: Any, text: str) -> int:
    return int(connection.execute(f"PRAGMA {text}").fetchall()[0][0])

"""Connections, transactions and migrations: all that differs between SQLite and PostgreSQL."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import alembic.command
import alembic.config
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, func, make_url, select

from app.errors import Unavailable

log = logging.getLogger("treestep")

PATIENCE = 30  # seconds to wait for another writer, or for a free connection
MIGRATION_LOCK = 0x7472656573746570  # "treestep", as a PostgreSQL advisory lock
POSTGRES_DISK_FULL = "53100"


class Database:
    def __init__(self, url: str) -> None:
        address = make_url(url)
        self._is_sqlite = address.get_backend_name() == "sqlite"
        self._engine = _sqlite_engine(address) if self._is_sqlite else _postgres_engine(address)
        # SQLite's writers poll for their turn with ever longer sleeps. Threads queue on this lock instead.
        self._turn = threading.Lock() if self._is_sqlite else nullcontext()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection outside any transaction: each statement sees one consistent state."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            raise _unavailable(getattr(error, "orig", error)) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction, committed when the block ends without an exception."""
        with self._turn, self.read() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self._is_sqlite else "BEGIN")
            yield connection
            connection.commit()

    def migrate(self) -> None:
        """Upgrade the schema under a lock, so that processes may start together."""
        with self.write() as connection:
            if not self._is_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            config = alembic.config.Config(attributes={"connection": connection})
            config.set_main_option("script_location", "app.storage:migrations")
            alembic.command.upgrade(config, "head")

    def ping(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("SELECT 1")

    def close(self) -> None:
        self._engine.dispose()


def _sqlite_engine(address: URL) -> Engine:
    if not address.database or address.database == ":memory:":
        raise Unavailable("An SQLite database needs a file, as in sqlite:////var/lib/treestep/treestep.db.")
    Path(address.database).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    engine = create_engine(
        address, isolation_level="AUTOCOMMIT", hide_parameters=True, pool_size=0, connect_args={"timeout": PATIENCE}
    )
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # When two processes switch a new file to WAL together, SQLite fails one at once rather than make it wait.
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    connection.executescript("""
        PRAGMA synchronous = NORMAL;  -- a commit outlives the process; a power cut can undo the last ones
        PRAGMA foreign_keys = ON;
        PRAGMA secure_delete = ON;
        PRAGMA journal_size_limit = 67108864;
    """)


def _postgres_engine(address: URL) -> Engine:
    # A server that vanishes must give an error within seconds, not hang a request. The URL may say otherwise.
    timeouts = {"connect_timeout": "5", "tcp_user_timeout": "15000", "keepalives_idle": "15"}
    return create_engine(
        address.set(query={**timeouts, **address.query}),
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        pool_pre_ping=True,
        pool_size=10,
        max_overflow=5,
        pool_timeout=PATIENCE,
    )


def _unavailable(cause: BaseException) -> Unavailable:
    log.error("Database: %s", str(cause).partition("\n")[0])  # later lines can quote rows
    sqlite_code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
    if sqlite_code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) or (
        getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL
    ):
        return Unavailable(
            "The server's disk is full or failing, so this was not saved. Earlier work is safe. "
            "Ask whoever runs the server to free some space, then try again."
        )
    return Unavailable("The database cannot be reached just now. Earlier work is safe. Try again in a moment.")

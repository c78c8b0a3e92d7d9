"""Connections, transactions and migrations, alike on SQLite and PostgreSQL."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import alembic.command
import alembic.config
import alembic.util
from sqlalchemy import URL, Connection, Engine, create_engine, exc, func, make_url, select

from app.errors import Unavailable
from app.storage.sqlite import SqliteFile, is_disk_error

log = logging.getLogger("treestep")

PATIENCE = 30  # seconds to wait for another writer, or for a free connection
MIGRATION_LOCK = 0x7472656573746570  # "treestep", as a PostgreSQL advisory lock
POSTGRES_DISK_FULL = "53100"
# Every value but "off" waits for the disk, and some wait for standbys too.
POSTGRES_DURABLE = """
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'
"""


class Database:
    def __init__(self, url: str) -> None:
        address = make_url(url)
        with _refusing():
            self._sqlite = SqliteFile(address, PATIENCE) if address.get_backend_name() == "sqlite" else None
        self._engine = self._sqlite.engine if self._sqlite else _postgres_engine(address)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection outside any transaction: each statement sees one consistent state."""
        with _refusing(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self, deleting: bool = False, durable: bool = False) -> Iterator[Connection]:
        """A transaction, committed when the block ends without an exception.

        One that is only `deleting` works on a full disk too. Call `reclaim` after the last of them.
        A `durable` one waits for the disk, and so outlasts a power cut as well as the process.
        """
        transaction = self._sqlite.transaction(deleting, durable) if self._sqlite else self._transaction(durable)
        with _refusing(), transaction as connection:
            yield connection
            connection.commit()

    def reclaim(self) -> None:
        """Erase what was deleted, and give its room back to the disk. PostgreSQL's autovacuum takes its own time."""
        if self._sqlite:
            with _refusing():
                self._sqlite.reclaim()

    def migrate(self) -> None:
        """Upgrade the schema under a lock, so that processes may start together."""
        with self.write(deleting=True) as connection:  # on a full disk, it stands between the users and deleting
            if not self._sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            config = alembic.config.Config(attributes={"connection": connection})
            config.set_main_option("script_location", "app.storage:migrations")
            try:
                alembic.command.upgrade(config, "head")
            except alembic.util.CommandError as error:  # its revision is not among the migrations
                raise Unavailable("A newer Treestep has upgraded it. Run that one, or restore a backup.") from error

    def ping(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("SELECT 1")

    def close(self) -> None:
        if self._sqlite:
            self._sqlite.close()
        self._engine.dispose()

    @contextmanager
    def _transaction(self, durable: bool) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            if durable:
                connection.exec_driver_sql(POSTGRES_DURABLE)
            yield connection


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


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, sqlite3.OperationalError) as error:
        raise _unavailable(getattr(error, "orig", error)) from error


def _unavailable(cause: BaseException) -> Unavailable:
    log.error("Database: %s", str(cause).partition("\n")[0])  # later lines can quote rows
    if is_disk_error(cause) or getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL:
        return Unavailable(
            "The server's disk is full or failing, so this was not saved. Earlier work is safe. "
            "Delete data sets or runs that you no longer need, or ask whoever runs the server to free some space."
        )
    return Unavailable("The database cannot be reached just now. Earlier work is safe. Try again in a moment.")

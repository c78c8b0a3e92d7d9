"""Other programs that run what is exported: databases, and the reference evaluator of PMML."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import duckdb
import psycopg
import pymysql

from app.exports import FORMATS
from app.exports.sql_dialects import DIALECTS, Spelling
from engine.jobs import Job

RUNNABLE = ["sqlite", "postgresql", "duckdb", "mysql"]


def in_dialect(model, dialect, name="sql"):
    return FORMATS[name].in_dialect(model, "A tree", Job(), dialect)


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.cursor = dialect, connection.cursor()

    def load(self, definition, rows):
        """`rows` have a cell for each column. The table is rebuilt."""
        self.cursor.execute("DROP TABLE IF EXISTS data")
        self.cursor.execute(definition)
        marks = f"({', '.join(['?' if self.dialect in ('sqlite', 'duckdb') else '%s'] * len(rows[0]))})"
        cells = [cell for row in rows for cell in row]
        self.cursor.execute(f"INSERT INTO data VALUES {', '.join([marks] * len(rows))}", cells)

    def declare(self, types, rows):
        quoted = Spelling(DIALECTS[self.dialect]).identifier
        self.load(f"CREATE TABLE data ({', '.join(f'{quoted(name)} {kind}' for name, kind in types.items())})", rows)

    def select(self, query):
        self.cursor.execute(query)
        names = [column[0] for column in self.cursor.description]
        return [dict(zip(names, row, strict=True)) for row in self.cursor.fetchall()]


def embedded(dialect):
    return closing(sqlite3.connect(":memory:") if dialect == "sqlite" else duckdb.connect(config={"threads": 1}))


def postgresql(url):
    return psycopg.connect(url, autocommit=True, prepare_threshold=None)


def find_mariadb():
    return shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")


@contextmanager
def mariadb():
    """A server on a socket in a temporary folder. Its collation ignores case, accents and closing spaces."""
    with tempfile.TemporaryDirectory(prefix="treestep-mariadb-") as folder:
        socket = Path(folder, "socket")
        options = [f"--datadir={folder}", f"--socket={socket}", "--skip-networking", "--skip-grant-tables"]
        options += ["--skip-innodb", "--default-storage-engine=MyISAM", "--character-set-server=utf8mb4"]
        options += ["--user=root"] * (os.geteuid() == 0)
        with subprocess.Popen([find_mariadb(), "--no-defaults", *options], stderr=subprocess.DEVNULL) as server:
            try:
                with closing(_connected(server, socket)) as connection:
                    connection.cursor().execute("CREATE DATABASE test")
                    connection.select_db("test")
                    yield connection
            finally:
                server.kill()


def _connected(server, socket):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(pymysql.OperationalError):
            if socket.exists():
                return pymysql.connect(unix_socket=str(socket), user="root", autocommit=True)
        time.sleep(0.05)
    raise RuntimeError("MariaDB did not start")


@contextmanager
def jpmml():
    """Gives `score(document, rows)`. It refuses markup that is invalid, or that it does not support."""
    from jpmml_evaluator import PythonEvaluatorUtil, _classpath, make_evaluator
    from jpmml_evaluator.py4j import Py4JBackend
    from py4j.java_gateway import JavaGateway

    quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    gateway = JavaGateway.launch_gateway(classpath=os.pathsep.join(_classpath([])), javaopts=quick, die_on_exit=True)
    backend = Py4JBackend(gateway)

    def score(document, rows):
        evaluator = make_evaluator(document.encode(), backend=backend).verify()
        names = [field.name for field in evaluator.getInputFields()] or ["none"]
        table = {"columns": names, "data": [[row.get(name) for row in rows] for name in names]}
        found = PythonEvaluatorUtil.evaluateAll(backend, evaluator.javaEvaluator, table, None, 1)
        assert not found["errors"], set(found["errors"])
        return [dict(zip(found["columns"], row, strict=True)) for row in zip(*found["data"], strict=True)]

    try:
        yield score
    finally:
        gateway.shutdown()
        gateway.java_process.stdin.close()
        gateway.java_process.wait()

"""Real server processes for tests: Treestep, and a PostgreSQL cluster in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import httpx
import psycopg

from tests.files import ROOT

START_SECONDS = 400  # the first start compiles the kernels
TLS = httpx.create_ssl_context(trust_env=False)  # shared, or each client would read all the certificates


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """The `treestep` command. Keyword arguments are settings: `workers=2` sets TREESTEP_WORKERS."""

    def __init__(self, folder, module="app.cli", **settings):
        defaults = {"port": free_port(), "database_url": f"sqlite:///{folder / 'treestep.db'}", "debug": True}
        defaults["preload"] = True  # or a test's times and memory would include the loading
        self.settings = defaults | {"workers": 1} | settings  # a second would only slow the tests
        self.database_url = self.settings["database_url"]
        self.url = f"http://127.0.0.1:{self.settings['port']}"
        self.module = module
        self.log_file = folder / "server.log"

    def start(self, wait=True):
        """Start it, or start it again on the same port and database."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("TREESTEP_")}
        env |= {f"TREESTEP_{name.upper()}": str(value) for name, value in self.settings.items()}
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", self.module], cwd=ROOT, env=env, stdout=log, stderr=log, process_group=0
            )
        return self.wait() if wait else self

    def wait(self):
        deadline = time.monotonic() + START_SECONDS
        with self.client() as client:
            while self.process.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    if client.get("/healthz").status_code == 200:
                        return self
                time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"The server did not start:\n{self.log}")

    def client(self, key=None, **options):
        """An httpx client, with this owner key if one is given."""
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=TLS, **options)

    def stop(self):
        """Ask it to shut down, and wait until it has."""
        self.process.terminate()
        self.process.wait(30)

    def kill(self):
        """SIGKILL it. Its workers then stop by themselves."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    @property
    def log(self):
        return self.log_file.read_text()


class Postgres:
    @staticmethod
    def find():
        """The folder of PostgreSQL's programs, which Debian keeps off the PATH."""
        initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        return initdb and Path(initdb).resolve().parent

    def __init__(self):
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        self.folder = Path(tempfile.mkdtemp(prefix="treestep-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self.address = f"postgresql://treestep@127.0.0.1:{self.port}"
        self._run("initdb", "--username=treestep", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{self.address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.address}/{name}"

    def _run(self, program, *arguments):
        command = [self.find() / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

"""A server of the benchmark's own on 127.0.0.1, and timing requests to it."""

import os
import re
import secrets
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from app.config import default_workers
from tests.servers import Server


@contextmanager
def served(**settings):
    """A server on a temporary SQLite database, and a client that has a key."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), debug=False, **{"workers": default_workers()} | settings)
        try:
            with server.start().client(secrets.token_urlsafe(32)) as client:
                client.timeout = 600
                time.sleep(2 * (server.settings["workers"] > 1))  # the others are ready a moment after the first
                yield server, client
        finally:
            server.kill()


def timed(work, *arguments, **options):
    """Seconds, and the result."""
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def upload(client, content):
    return client.post("/api/datasets", files={"file": ("table.csv", content)}).raise_for_status().json()["id"]


def new_run(client, dataset, **settings):
    """Its page's path. The API's is the same under /api."""
    return "/runs/" + client.post("/api/runs", json={"dataset": dataset} | settings).raise_for_status().json()["id"]


def processes(server):
    """The /proc folders of the server and its workers. Linux only, as are the two below."""
    own = Path(f"/proc/{server.process.pid}")
    children = [pid for thread in own.glob("task/*") for pid in (thread / "children").read_text().split()]
    return [own, *(Path(f"/proc/{pid}") for pid in children)]


def megabytes(server, field):
    """Of its largest process: VmRSS is the memory that it holds, and VmHWM the most that it has held."""
    found = (re.search(rf"{field}:\s+(\d+)", (process / "status").read_text()) for process in processes(server))
    return max(int(each[1]) for each in found) / 1000


def processor_seconds(server):
    """What all its processes have used so far."""
    stats = ((process / "stat").read_text().rpartition(")")[2].split() for process in processes(server))
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")

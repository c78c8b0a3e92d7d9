"""The command with two processes."""

import os
import signal
import socket
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from app.config import Config

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, uvicorn supervises the workers")


def until(holds):
    deadline = time.monotonic() + 120
    while not (found := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def sockets(server, state):
    """The inodes of the server's end of its connections (state 1), or of its listeners (state 10)."""
    lines = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    own = [line for line in lines if int(line[1][-4:], 16) == server.settings["port"] and int(line[3], 16) == state]
    return {f"socket:[{line[9]}]" for line in own}


def held_by(pid):
    with suppress(FileNotFoundError):  # one was closed meanwhile
        return {str(file.readlink()) for file in Path(f"/proc/{pid}/fd").iterdir()}
    return set()


def worker_of(server):
    """Once both serve."""
    until(lambda: len(sockets(server, 10)) == 2)
    [pid] = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text().split()
    return int(pid)


def test_two_processes_share_the_connections_and_stop_together(start_server):
    server = start_server(workers=2)
    worker = worker_of(server)
    with ExitStack() as stack:
        for _ in range(60):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.settings["port"])))
        for pid in (server.process.pid, worker):
            until(lambda pid=pid: len(held_by(pid) & sockets(server, 1)) >= 10)
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) == 0
    assert not Path(f"/proc/{worker}").exists()
    assert server.log.count("\n") == server.log.count("Treestep is ready") == 1


def test_a_killed_worker_is_replaced_and_none_outlives_the_command(start_server):
    server = start_server(workers=2)
    first = worker_of(server)
    os.kill(first, signal.SIGKILL)
    until(lambda: "Starting another" in server.log)
    assert worker_of(server) != first
    server.kill()
    until(lambda: not sockets(server, 10))
    assert "ERROR" not in server.log


@pytest.mark.parametrize(("cores", "workers"), [(1, 1), (2, 2), (64, 2)])
def test_the_default_is_a_process_for_each_core_up_to_two(monkeypatch, cores, workers):
    monkeypatch.delenv("TREESTEP_WORKERS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)))
    assert Config().workers == workers

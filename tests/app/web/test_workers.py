"""The command with two processes."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from app import workers
from app.cli import claim_port
from app.config import Config
from tests.servers import free_port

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


def test_a_port_is_taken_even_before_its_server_listens(start_server):
    config = Config(port=free_port())
    with claim_port(config):
        late = start_server(wait=False, workers=2, port=config.port, host="localhost")
        assert late.process.wait(60) > 0
        assert "Cannot listen" in late.log
    claim_port(config).close()


@pytest.mark.parametrize(("code", "said"), [(3, "status 3"), (0, "status 0"), (-9, "signal 9")])
def test_a_worker_that_keeps_ending_is_replaced_ever_more_slowly(monkeypatch, code, said):
    now, started, log = 0, [], Mock()
    monkeypatch.setattr(workers, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(workers, "log", log)
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: started.append(now) or Mock(poll=lambda: code))
    worker = workers.Worker()
    for now in range(1, 200):  # noqa: B007 (the clock reads it)
        worker = worker.kept_running()
    assert started == [0, 1, 3, 6, 11, 20, 37, 70, 131, 192]
    assert [call.args[1] for call in log.warning.call_args_list] == [said] * len(started)


@pytest.mark.parametrize(("cores", "expected"), [(1, 1), (2, 2), (64, 2)])
def test_the_default_is_a_process_for_each_core_up_to_two(monkeypatch, cores, expected):
    monkeypatch.delenv("TREESTEP_WORKERS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)))
    assert Config().workers == expected

"""The server's processes. Python runs one thread at a time, so it takes a second process to use a second core.

On Linux the command's own process serves too, and each process has its own socket on the port, among which the kernel
spreads connections evenly. Elsewhere that is not to be had, and uvicorn's supervisor shares one socket among workers.
"""

import gc
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn

from app.config import Config

log = logging.getLogger("treestep")

GRACE_SECONDS = 5  # for requests in progress at a shutdown; container runtimes kill after 10
KEEP_ALIVE_SECONDS = 130  # longer than proxies keep an idle connection, so that it never closes under a request
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s", "datefmt": "%Y-%m-%d %H:%M:%S"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # The form parser's warnings quote the body.
    "loggers": {"treestep": {"level": "INFO"}, "python_multipart": {"level": "CRITICAL"}},
}
LONGEST_PAUSE = 60  # seconds, before a worker is replaced that keeps ending as soon as it starts
APP = "app.main:create_app"


class Worker:
    """A further process. It ends when its input does: with this one."""

    def __init__(self, pause: float = 0) -> None:
        self._pause, self._started = pause, time.monotonic()
        self._replace_at: float | None = None
        env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-P", "-m", __name__]
        # Outside the terminal's process group, so that Ctrl+C reaches only this process, which then stops it.
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, env=env, process_group=0)

    def kept_running(self) -> "Worker":
        """Itself or, once it has ended and its pause is over, its successor. Each short life doubles the pause."""
        if (code := self.process.poll()) is None:
            return self
        now = time.monotonic()
        if self._replace_at is None:
            self._pause *= now - self._started < LONGEST_PAUSE
            self._replace_at = now + self._pause
            how = f"signal {-code}" if code < 0 else f"status {code}"
            log.warning("A server process ended with %s. Starting another in %d s.", how, self._pause)
        if now < self._replace_at:
            return self
        return Worker(min(2 * self._pause or 1, LONGEST_PAUSE))


def serve(config: Config) -> None:
    workers = [Worker() for _ in range(config.workers - 1 if sys.platform == "linux" else 0)]
    if not workers:
        uvicorn.run(APP, workers=config.workers, timeout_worker_healthcheck=60, **_options(config))
        return
    _Supervisor(uvicorn.Config(APP, **_options(config)), workers).run([_bound(config)])


def _bound(config: Config) -> socket.socket:
    """It gets connections only once it listens, which is when its process is ready."""
    own = socket.socket(socket.AF_INET6 if ":" in config.host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    if own.family == socket.AF_INET6:
        own.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
    own.bind((config.host, config.port))
    return own


class _Supervisor(uvicorn.Server):
    """Serves, replaces a worker that ends, as for want of memory, and stops them all when it stops."""

    def __init__(self, config: uvicorn.Config, workers: list[Worker]) -> None:
        super().__init__(config)
        self._workers = workers

    async def on_tick(self, counter: int) -> bool:
        if not self.should_exit:
            self._workers = [worker.kept_running() for worker in self._workers]
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for worker in self._workers:
            worker.process.terminate()
        await super().shutdown(sockets)
        for worker in self._workers:
            with suppress(subprocess.TimeoutExpired):
                worker.process.wait(GRACE_SECONDS)


def _options(config: Config) -> dict[str, Any]:
    return {
        "factory": True,
        "host": config.host,
        "port": config.port,
        "forwarded_allow_ips": config.trusted_proxies,
        "log_config": LOGGING,
        "access_log": False,
        "server_header": False,
        "ws": "none",
        "timeout_keep_alive": KEEP_ALIVE_SECONDS,
        "timeout_graceful_shutdown": GRACE_SECONDS,
    }


def _work() -> None:
    """What a Worker runs."""
    gc.disable()  # until the app is ready
    from app.main import create_app

    def end_with_input() -> None:
        os.read(0, 1)
        os._exit(1)  # the command was killed, and its port must be free for the next

    threading.Thread(target=end_with_input, daemon=True).start()
    config = Config()
    app = partial(create_app, config, quiet=True)
    uvicorn.Server(uvicorn.Config(app, **_options(config))).run([_bound(config)])


if __name__ == "__main__":
    _work()

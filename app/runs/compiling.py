"""On a first start, a compiler of low priority makes the kernels, and the server interprets them meanwhile.

`python -m app.runs.compiling` is that compiler. Run it to compile ahead, as the image does.
"""

import gc
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from app.errors import Unavailable
from app.runs.warming import warm_up
from app.web.jobs import current_job, kernels_ready
from engine import THREADS, interpreting_kernels, kernels_are_missing, note_kernels_compiled, share_compiling

log = logging.getLogger("treestep")

FLAG = "TREESTEP_COMPILING"  # tells the workers of a folder that exists for as long as the compiler runs
COMMAND = [sys.executable, "-P", "-m", "app.runs.compiling"]
POLL_SECONDS = 0.2


def compile_kernels(wait: bool) -> None:
    """Start the compiler, if there is work for it. Call this before starting any worker."""
    if not kernels_are_missing():
        return
    log.info("Compiling the numeric kernels, on the first start only. Large tables wait about a minute for them.")
    os.environ[FLAG] = flag = tempfile.mkdtemp(prefix="treestep-compiling-")
    env = _environment()
    # Out of reach of Ctrl+C. It ends when nobody reads its output any more.
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        compiler = subprocess.Popen(COMMAND, stdout=subprocess.PIPE, env=env, creationflags=flags)
    else:
        compiler = subprocess.Popen(COMMAND, stdout=subprocess.PIPE, env=env, process_group=0)
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, compiler.pid, 10)

    def follow() -> None:
        compiler.communicate()
        if compiler.returncode:
            log.warning("The compiler ended with status %d. The server compiles the rest itself.", compiler.returncode)
        shutil.rmtree(flag, ignore_errors=True)

    if wait:
        follow()
    else:
        threading.Thread(target=follow, name="compiler", daemon=True).start()


@contextmanager
def kernels_in_any_form(then: Callable[[], None], is_stopping: Callable[[], bool]) -> Iterator[threading.Thread]:
    """Surrounds a worker's life. The thread that it gives goes over to compiled kernels, and calls `then`."""
    closed, interpreting = threading.Event(), ExitStack()

    def wait() -> None:
        current_job().wait_for_kernels()
        if closed.is_set():
            raise Unavailable("The server is stopping. Try again when it is back.")

    def close() -> None:
        closed.set()
        kernels_ready.set()  # or those who wait for them would keep the process from ending

    def go_over() -> None:
        while _is_compiling():
            if closed.wait(POLL_SECONDS) or is_stopping():
                close()
                return
        interpreting.close()
        kernels_ready.set()
        then()

    if _is_compiling():
        kernels_ready.clear()
        interpreting.enter_context(interpreting_kernels(wait))
    thread = threading.Thread(target=go_over, name="warming", daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        close()


def _is_compiling() -> bool:
    return FLAG in os.environ and Path(os.environ[FLAG]).exists()


def _end_with_server() -> None:
    """By writing, since on Windows a thread that waits to read can keep libraries from loading."""
    with suppress(OSError):
        while os.write(1, b"."):
            time.sleep(POLL_SECONDS)
    shutil.rmtree(os.environ[FLAG], ignore_errors=True)
    os._exit(1)


def _environment() -> dict[str, str]:
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}


def _compile_a_share(claims: str) -> None:
    share_compiling(Path(claims))
    warm_up()


def _compile_all() -> None:
    """With a partner, if there is a core for one."""
    with tempfile.TemporaryDirectory(dir=os.environ.get(FLAG)) as claims:
        partner = subprocess.Popen([*COMMAND, claims], env=_environment()) if THREADS > 1 else None
        _compile_a_share(claims)
        if partner and partner.wait():
            sys.exit(partner.returncode)
    note_kernels_compiled()


if __name__ == "__main__":
    gc.set_threshold(300_000, 3, 3)  # as quick as never collecting, in half the memory
    if FLAG in os.environ:
        threading.Thread(target=_end_with_server, daemon=True).start()
    if sys.argv[1:]:
        _compile_a_share(sys.argv[1])
    else:
        _compile_all()

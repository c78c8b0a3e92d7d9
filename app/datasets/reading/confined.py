"""Run a converter in a process of its own, with bounded memory and time.

A small workbook or Parquet file can ask for gigabytes, and running out must end that process and not the server.
The process starts in this file. Neither it nor a converter imports anything of the app, so that it starts quickly.
"""

import json
import os
import re
import runpy
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

MOST_SECONDS = 300
TOO_MUCH_TEXT = 3  # a converter's exit status
OUT_OF_MEMORY = re.compile(rb"Cell limit|memory allocation|MemoryError|capacity overflow")  # on its standard error
LEAN = {"POLARS_MAX_THREADS": "2", "MALLOC_ARENA_MAX": "1"}  # threads and arenas reserve memory


def run(converter: str, arguments: list[object], content: bytes) -> subprocess.CompletedProcess[bytes]:
    """Call `main(confine, *arguments)` of a file beside this one, with the content on its standard input."""
    command = [sys.executable, "-P", __file__, json.dumps([converter, arguments])]
    environment = os.environ | LEAN
    return subprocess.run(
        command, input=content, capture_output=True, timeout=MOST_SECONDS, check=False, env=environment
    )


def confine(memory: int) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # not every system allows it
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (memory, resource.getrlimit(resource.RLIMIT_AS)[1]))


if __name__ == "__main__":
    name, given = json.loads(sys.argv[1])
    runpy.run_path(str(Path(__file__).with_name(name)))["main"](confine, *given)

"""SVG to PNG, in a process of its own (resvg.py)."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from app.web.jobs import Level, current_job
from app.web.static import FOLDER
from engine import Job

FONTS = FOLDER / "vendor" / "inter-ttf"  # a server may have none of its own
REPORT_SECONDS = 0.2


def rasterised(svg: str, zoom: float, job: Job) -> bytes:
    command = [sys.executable, "-P", str(Path(__file__).with_name("resvg.py")), str(zoom), str(FONTS)]
    with (
        current_job().turn_at(Level.PICTURE, len(svg)),
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        try:
            assert process.stdin
            process.stdin.write(svg.encode())  # `communicate` would send no more of it once it had timed out
            return _output(process, job)
        finally:
            process.kill()  # if the job was stopped


def _output(process: "subprocess.Popen[bytes]", job: Job) -> bytes:
    while True:
        job.report("Drawing")
        with suppress(subprocess.TimeoutExpired):
            picture, _ = process.communicate(timeout=REPORT_SECONDS)
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, process.args)
            return picture

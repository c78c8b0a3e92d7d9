"""LaTeX as pdflatex sets it."""

import re
import shutil
import subprocess

from tests.conftest import require

LEEWAY = 2  # points by which something may stick out


def typeset(source, folder):
    """The text of each page. It must compile, keep within the margins, and need no letter that its fonts lack."""
    require(shutil.which("pdflatex") and shutil.which("pdftotext"), "LaTeX")
    (folder / "file.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=batchmode", "file.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    log = (folder / "file.log").read_text(errors="replace")
    assert done.returncode == 0, log[-1500:]
    assert [line for line, by in re.findall(r"(Overfull \\.box \(([\d.]+)pt.*)", log) if float(by) > LEEWAY] == []
    assert "Missing character" not in log
    return subprocess.check_output(["pdftotext", "-layout", "file.pdf", "-"], cwd=folder).decode().split("\f")[:-1]

"""Machines with few open files allowed, or with an old Python."""

import resource
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from app.main import allow_open_files
from tests.conftest import require
from tests.files import ROOT

OLD_PYTHON = """#!/bin/sh
[ "$1" = --version ] && echo Python 3.9.2
"""


def test_a_class_gets_in_where_256_files_may_be_open(start_server):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        server = start_server(wait=False)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    with server.wait().client() as lecturer, ExitStack() as phones:
        for _ in range(400):
            phones.enter_context(socket.create_connection(("127.0.0.1", server.settings["port"])))
        assert lecturer.get("/").status_code == 200


@pytest.mark.parametrize(
    ("soft", "hard", "expected"),
    [(256, resource.RLIM_INFINITY, [10_240]), (1024, 4096, [4096]), (1_000_000, 1_000_000, [])],
)
def test_the_limit_on_open_files_rises_as_far_as_it_may(monkeypatch, soft, hard, expected):
    granted = []

    def like_macos(_, limits):
        if limits[0] > 10_240:
            raise ValueError
        granted.append(limits[0])

    monkeypatch.setattr(resource, "getrlimit", lambda _: (soft, hard))
    monkeypatch.setattr(resource, "setrlimit", like_macos)
    allow_open_files()
    assert granted == expected


def test_make_finds_a_python_that_will_do_or_says_what_to_install(tmp_path):
    make, programs, venv = require(shutil.which("make"), "make"), tmp_path / "bin", tmp_path / ".venv"
    for folder in programs, venv / "bin":  # as a failed install left it
        folder.mkdir(parents=True)
        for name in "python", "python3", "pip":
            (folder / name).write_text(OLD_PYTHON)
            (folder / name).chmod(0o755)

    def run(*arguments):
        command = [make, "-f", ROOT / "Makefile", *arguments, ".venv/bin/pip"]
        return subprocess.run(
            command, cwd=tmp_path, env={"PATH": programs}, capture_output=True, text=True, check=False
        )

    refused = run()
    assert refused.returncode
    assert "needs Python 3.11 or later, and python3 is Python 3.9.2." in refused.stderr
    (programs / "python3.12").symlink_to(Path(sys.executable).resolve())
    assert "python3.12 -m venv --clear .venv" in run("--dry-run").stdout
    (venv / "bin/python").unlink()
    (venv / "bin/python").symlink_to(programs / "python3.12")
    assert "venv --clear" not in run("--dry-run").stdout

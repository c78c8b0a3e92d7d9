"""Machines with few open files allowed, or with an old Python."""

import resource
import socket
from contextlib import ExitStack

import pytest

from app.main import allow_open_files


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

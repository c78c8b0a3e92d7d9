"""Here the live server is the probe, with small limits."""

import pytest

from tests.servers import Server

PROBE = "tests.app.web.probe"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    limits = {"max_upload_bytes": "1MB", "max_request_bytes": "10KB", "upload_bytes_per_hour": "5MB"}
    server = Server(tmp_path_factory.mktemp("probe"), PROBE, debug=False, access_log=True, **limits).start()
    yield server
    server.kill()


@pytest.fixture
def start_probe(start_server):
    return lambda **settings: start_server(module=PROBE, **settings)

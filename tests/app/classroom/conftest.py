import pytest

from tests.app.classroom.room import shared_run


@pytest.fixture
def run(client):
    """A shared PlayTennis run at step 0."""
    return shared_run(client)


@pytest.fixture
def api(run):
    return f"/api/runs/{run['id']}"

from contextlib import ExitStack, closing

import pytest

from app.storage import Store


@pytest.fixture
def open_store():
    with ExitStack() as stack:
        yield lambda url, **limits: stack.enter_context(closing(Store(url, **limits)))


@pytest.fixture
def store(open_store, database_url):
    return open_store(database_url)

"""Fixtures for tests against real servers, databases and browsers."""

import gc
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.clients import new_key
from tests.servers import Postgres, Server

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def pytest_configure():
    gc.set_threshold(50_000)  # at Python's own 700, the collector takes a tenth of the time


def pytest_collection_finish():
    gc.freeze()  # the libraries and the tests live to the end


def require(found, what):
    """A developer may lack a program. CI may not."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One live server for the whole session, on a temporary SQLite database."""
    server = Server(tmp_path_factory.mktemp("server")).start()
    yield server
    server.kill()


@pytest.fixture
def live(server):
    """The session's server. What it logs during the test appears in a failure's report."""
    before = len(server.log)
    yield server
    print(server.log[before:], end="")


@pytest.fixture
def key():
    """An owner key that owns nothing yet."""
    return new_key()


@pytest.fixture
def client(live, key):
    with live.client(key) as client:
        yield client


@pytest.fixture
def stranger(live):
    """A client without credentials. Like a browser, it keeps the cookie that it gets by creating something."""
    with live.client() as client:
        yield client


@pytest.fixture
def start_server(tmp_path_factory):
    """`start_server(**settings)` starts a further Server, which lives until the test ends."""
    servers = []

    def start(wait=True, **settings):
        servers.append(Server(tmp_path_factory.mktemp("server"), **settings))
        return servers[-1].start(wait)

    yield start
    for server in servers:
        server.kill()
        print(server.log, end="")


@pytest.fixture(scope="session")
def postgres():
    require(Postgres.find(), "PostgreSQL")
    cluster = Postgres()
    cluster.start()
    yield cluster
    cluster.stop()
    shutil.rmtree(cluster.folder)


@pytest.fixture
def postgres_url(postgres):
    """The URL of an empty PostgreSQL database."""
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """Runs the test on an empty database of each kind."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path / 'treestep.db'}"


@pytest.fixture(scope="module")
def browser():
    # Not for the session: while Playwright runs, its event loop keeps other tests from calling asyncio.run.
    chromium = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    shell = shutil.which("chromium-headless-shell")  # with no window to build, a page opens in a third of the time
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shell or chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def new_page(browser, live):
    """`new_page(**context_options)` opens a page with cookies of its own, at 1280x720, on the live server.

    A console error or an uncaught exception fails the test. Chromium's note of a 4xx reply to htmx or to a navigation
    does not, since that is how a refusal arrives.
    """
    contexts, errors = [], []

    def open_page(**options):
        context = browser.new_context(**{"base_url": live.url, "viewport": {"width": 1280, "height": 720}} | options)
        contexts.append(context)
        context.set_default_timeout(15_000)
        context.on("weberror", lambda event: errors.append(str(event.error)))
        context.on("console", note_error)
        return context.new_page()

    def note_error(message):
        url = message.location["url"]
        is_refusal = "the server responded with a status of 4" in message.text and "/static/" not in url
        if message.type == "error" and not is_refusal:
            errors.append(f"{message.text} ({url})")

    yield open_page
    for context in contexts:
        context.close()
    assert not errors, f"Errors in the browser's console: {errors}"


@pytest.fixture
def page(new_page):
    return new_page()

import re
import signal

import psycopg
import pytest
from playwright.sync_api import expect

from app.cli import check_database
from app.config import Config
from app.web.static import fingerprint
from tests.files import ROOT


def test_replies_carry_a_strict_policy_unless_the_route_has_its_own(client):
    headers = client.get("/api/nothing").headers
    assert headers["content-security-policy"].startswith("default-src 'self';")
    assert headers["content-security-policy"].endswith("frame-ancestors 'none'")
    assert "unsafe" not in headers["content-security-policy"]
    assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")
    [policy] = client.get("/probe/embed").headers.get_list("content-security-policy")
    assert policy.endswith("frame-ancestors https://courses.example.edu")


def test_large_replies_are_compressed_but_streams_are_not(client):
    plain = client.get("/probe/embed", headers={"accept-encoding": "identity"})
    for taken, used in ("gzip, br", "gzip"), ("gzip, br, zstd", "zstd"):
        reply = client.get("/probe/embed", headers={"accept-encoding": taken})
        assert (reply.headers["content-encoding"], reply.content) == (used, plain.content)
    for path in "/healthz", "/api/probe/lines", "/api/probe/events":
        with client.stream("GET", path) as response:
            assert (response.status_code, response.headers.get("content-encoding")) == (200, None)


def test_static_links_change_with_the_files(client, tmp_path):
    link = re.search(r'src="(/static/\w{12}/api-docs.js)"', client.get("/docs").text)[1]
    assert "immutable" in client.get(link).headers["cache-control"]
    assert client.get("/static/api-docs.js").headers["cache-control"] == "no-cache"
    (tmp_path / "app.css").write_text("a")
    before = fingerprint(tmp_path)
    (tmp_path / "app.css").write_text("b")
    assert fingerprint(tmp_path) != before


def test_the_api_docs_work_under_the_policy_and_a_prefix_with_no_other_host(page, start_probe):
    server = start_probe(root_path="/trees/")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{server.url}/trees/docs")
    page.locator(".opblock-post .opblock-summary-control", has_text="/api/probe/owner").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("owner_key")
    assert all(url.startswith((f"{server.url}/trees/", "data:")) for url in requested)


def test_a_prefix_works_whether_or_not_the_proxy_strips_it(start_probe):
    with start_probe(root_path="/trees", trusted_proxies="192.0.2.9").client() as client:
        for prefix in "", "/trees":
            response = client.post(f"{prefix}/probe/redirect", headers={"X-Forwarded-Proto": "https"})
            assert response.headers["location"] == "/trees/api/probe/owner"
            assert response.headers["set-cookie"].endswith("Path=/trees; HttpOnly; SameSite=Lax")  # not our proxy
            assert client.get(f"{prefix}/static/api-docs.js").status_code == 200
            assert client.get(f"{prefix}/api/nothing").json()["status"] == 404
            assert 'href="/trees/"' in client.get(f"{prefix}/static/nothing").text


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_shutdown_ends_open_streams_properly(start_probe, number):
    server = start_probe()
    with server.client() as client, client.stream("GET", "/api/probe/events") as response:
        lines = response.iter_lines()
        assert next(lines).startswith("data: ")
        server.process.send_signal(number)
        assert list(lines) == [""]  # a broken stream would raise
    assert server.process.wait(20) in (0, -number)
    assert re.fullmatch(rf".* INFO Treestep is ready at {server.url}/\n", server.log)


def test_health_follows_the_database(start_probe, postgres, postgres_url):
    with start_probe(database_url=postgres_url).client() as client:
        postgres.stop()
        try:
            assert client.get("/healthz").status_code == 503
        finally:
            postgres.start()
        assert client.get("/healthz").json() == {"status": "ok"}


def test_a_start_that_cannot_work_says_why(start_probe, live):
    starts = {
        "TREESTEP_PORT should be a valid integer": {"port": "eighty"},
        "Try another --port": {"port": live.settings["port"]},
        "check TREESTEP_DATABASE_URL": {"database_url": "trees.db"},
    }
    servers = {message: start_probe(wait=False, **settings) for message, settings in starts.items()}
    for message, server in servers.items():
        assert server.process.wait(60) > 0
        assert message in server.log
        assert "Traceback" not in server.log


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("CREATE TABLE runs ()", 'relation "runs" already exists'),
        ("CREATE TABLE alembic_version AS SELECT 'later' AS version_num", "A newer Treestep has upgraded it"),
    ],
)
def test_a_database_that_cannot_be_migrated_is_explained(postgres_url, statement, cause):
    with psycopg.connect(postgres_url) as connection:
        connection.execute(statement)
    with pytest.raises(SystemExit, match=f"check TREESTEP_DATABASE_URL. {cause}.*$"):
        check_database(Config(database_url=postgres_url))


def test_a_database_port_that_is_no_number_is_explained():
    with pytest.raises(SystemExit, match="check TREESTEP_DATABASE_URL"):
        check_database(Config(database_url="postgresql://treestep@127.0.0.1:port/treestep"))


def test_the_database_password_is_not_shown():
    assert "hunter2" not in repr(Config(database_url="postgresql://treestep:hunter2@database/treestep"))


def test_the_manual_lists_every_setting():
    documented = re.findall(r"^\| `TREESTEP_(\w+)`", (ROOT / "docs/deployment.md").read_text(), re.MULTILINE)
    assert sorted(documented) == sorted(name.upper() for name in Config.model_fields)

"""An embed in a course page: on another site over HTTPS, in a sandbox, in a local file and without JavaScript."""

import re
import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.app.classroom.room import shared_run
from tests.app.players import SHOWN, expect_shown
from tests.browsing import MISFITS, assert_accessible, open_run
from tests.clients import ok
from tests.conftest import CHROMIUM_FLAGS, require


def course_page(address, attributes=""):
    frame = f'<iframe src="{address}" title="A decision tree" width="900" height="600" {attributes}></iframe>'
    return f'<!doctype html><link rel="icon" href="data:,">{frame}'


@pytest.fixture
def tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    openssl = require(shutil.which("openssl"), "OpenSSL")
    subprocess.run([openssl, *request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


@contextmanager
def https_server(tls, answer):
    """Its port. `answer(request)` gives a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self)
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@pytest.fixture
def in_a_file(new_page, live, tmp_path):
    """`in_a_file(path)` opens a local course page that embeds it, and gives the page and the frame."""

    def opened(path, attributes="", **options):
        file, page = tmp_path / "course.html", new_page(**options)
        file.write_text(course_page(live.url + path, attributes))
        page.goto(file.as_uri())
        return page, page.frames[1]

    return opened


def test_another_site_over_https_is_stepped_whatever_the_lecturer_does(browser, live, client, tls):
    path, cookies = f"/runs/{shared_run(client)['id']}", []
    ok(client.post(f"/api{path}/nodes/0/split", json={"attribute": "Temperature"}))

    def proxy(request):
        cookies.append(request.headers["cookie"])
        with live.client() as behind:
            reply = behind.get(request.path, headers={"x-forwarded-proto": "https", "accept-encoding": "identity"})
        return reply.status_code, reply.headers, reply.content

    def course(_):
        return 200, {"content-type": "text/html"}, course_page(f"https://127.0.0.1:{port}{path}/embed?step=1").encode()

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    flags = [*CHROMIUM_FLAGS, "--test-third-party-cookie-phaseout"]
    with (
        https_server(tls, proxy) as port,
        https_server(tls, course) as course_port,
        browser.browser_type.launch(executable_path=chromium, args=flags) as strict,
    ):
        page = strict.new_page(ignore_https_errors=True)
        probe = {"name": "probe", "value": "1", "url": f"https://127.0.0.1:{port}", "secure": True, "sameSite": "None"}
        page.context.add_cookies([probe])  # which only blocking keeps from being sent
        page.goto(f"https://localhost:{course_port}/")
        frame, history = page.frames[1], page.evaluate("history.length")
        expect_shown(frame, 1, "Split on Temperature")
        frame.click("#step")
        expect_shown(frame, 2)
        ok(client.post(f"/api{path}/undo"))
        frame.click("#step")
        expect_shown(frame, 3)
        before = ok(client.post(f"/api{path}/finish"))
        for key in "ArrowLeft", "ArrowLeft":
            page.keyboard.press(key)
        expect_shown(frame, 1, "Split on Temperature")
        assert (page.evaluate("history.length"), ok(client.get(f"/api{path}"))) == (history, before)
        assert (set(cookies), len(page.context.cookies())) == ({None}, 1)


def test_a_sandboxed_frame_in_a_local_file_loads_more_steps_and_adds_no_history(client, in_a_file):
    path = f"/runs/{shared_run(client, 'noisy', algorithm='cart')['id']}"
    page, frame = in_a_file(f"{path}/embed", 'sandbox="allow-scripts"')
    history = page.evaluate("history.length")
    last = frame.locator("[name=step]").count() - 1
    frame.fill("#slider", str(last))
    expect_shown(frame, last)
    frame.press("#step", "Enter")
    expect_shown(frame, last + 1)
    expect(frame.locator("#drive")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect_shown(frame, last + 2)
    assert page.evaluate("history.length") == history


def test_the_share_dialog_offers_both_embeds_and_the_file(page, in_a_file):
    api = open_run(page, "play-tennis", algorithm="id3")
    page.request.post(f"{api}/share")
    page.goto(f"{page.url}/share")
    page.click("#more-links summary")
    with page.expect_download() as download:
        page.click("#download-steps")
    assert download.value.suggested_filename == "Play-tennis.html"
    stepped, following = (
        in_a_file(re.search(r'/runs/[^"]*', page.input_value(code))[0], 'sandbox="allow-scripts"')[1]
        for code in ("#embed-code", "#live-embed-code")
    )
    page.request.post(f"{api}/step")
    expect(following.locator("#live-step")).to_contain_text("Step 1")
    stepped.goto(stepped.url)
    expect_shown(stepped, 0)


def test_a_vote_pauses_a_frame_and_withdrawing_ends_it(client, in_a_file):
    path = f"/runs/{shared_run(client)['id']}"
    early = in_a_file(f"{path}/embed")[1]
    ok(client.post(f"/api{path}/question"), 201)
    late = in_a_file(f"{path}/embed")[1]
    for frame in early, late:
        frame.click("#step")
        expect(frame.locator("#refusal")).to_contain_text("The room is voting")
        expect_shown(frame, 0)
    ok(client.post(f"/api{path}/question/reveal"))
    for frame in early, late:
        frame.click("#step")
        expect_shown(frame, 1, "Split on Outlook")
    client.delete(f"/api{path}/share")
    early.click("#step")
    expect(early.locator("#refusal")).to_contain_text("not shared")
    expect(in_a_file(f"{path}/embed")[1].get_by_role("alert")).to_contain_text("not shared")


def test_a_frame_that_may_run_no_script_is_stepped_by_pointer_and_keys(client, in_a_file):
    page, frame = in_a_file(f"/runs/{shared_run(client)['id']}/embed", java_script_enabled=False)
    history = page.evaluate("history.length")
    frame.click(f"{SHOWN} .primary")
    expect_shown(frame, 1, "Split on Outlook")
    page.keyboard.press("ArrowRight")
    expect_shown(frame, 2)
    frame.click(f"{SHOWN} >> text=Back")
    expect_shown(frame, 1)
    assert page.evaluate("history.length") == history


def test_it_is_readable_in_a_frame_of_any_size(client, page):
    run = shared_run(client, "penguins", algorithm="cart", ensemble="forest", trees=4, max_depth=1)
    page.goto(f"/runs/{run['id']}/embed?step=16")
    for width, height in (260, 400), (390, 800), (640, 400), (720, 480), (1000, 600), (1920, 1080):
        page.set_viewport_size({"width": width, "height": height})
        expect(page.locator(f"{SHOWN} .frame > :visible")).to_have_count(1)
        assert not page.evaluate(MISFITS), width
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert_accessible(page)

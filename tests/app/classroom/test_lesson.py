"""A lecturer and two students, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.classroom.room import shared_run
from tests.browsing import assert_accessible, open_run, settle

PHONE = {"width": 390, "height": 800}


def expect_all(pages, selector, text):
    for page in pages:
        expect(page.locator(selector)).to_contain_text(text)


def test_a_lesson(new_page):
    lecturer, phone, laptop = new_page(), new_page(viewport=PHONE), new_page(color_scheme="dark")
    students = phone, laptop
    lecturer.goto("/")
    lecturer.click("#begin")
    lecturer.click("#share")
    expect(lecturer.locator("#dialog")).to_contain_text("every row of the columns that this run uses")
    lecturer.click("#start_sharing")
    code, link = lecturer.inner_text("#join-code"), lecturer.input_value("#share-link")
    expect(lecturer.locator("#share")).to_have_text("Shared")
    assert_accessible(lecturer)
    lecturer.keyboard.press("Escape")

    phone.goto("/")
    phone.fill("#code", code.lower())
    phone.keyboard.press("Enter")
    laptop.goto(link)
    expect_all(students, "#connection", "Live")
    laptop.click("#explore")
    expect(laptop.locator("#follow")).to_be_visible()

    # The vote calls back the one who wandered off.
    lecturer.click("#ask")
    lecturer.click("#present")
    phone.click("#vote-0")
    phone.click("#vote-3")
    laptop.click("#vote-3")
    expect(lecturer.locator("#votes-for-3 .number")).to_have_text("2")
    expect(lecturer.locator("#votes-cast")).to_have_text("2 votes")
    phone.reload()
    expect(phone.locator("#vote-3")).to_have_attribute("aria-pressed", "true")
    assert not any("0.247" in page.content() for page in (lecturer, *students))
    expect(phone.locator("#fork")).to_have_count(0)
    assert_accessible(lecturer, *students)

    lecturer.keyboard.press("PageDown")
    expect_all((lecturer, *students), "#candidates", "0.247")
    assert_accessible(lecturer, *students)
    lecturer.click("#apply-3")
    expect_all(students, "#live-step", "Step 1")
    expect_all(students, "#headline", "Wind")

    phone.click("#fork")
    phone.fill("#fork-step", "0")
    assert_accessible(phone)
    phone.click("#take-fork")
    phone.click("#step")
    expect(phone.locator("#headline")).to_contain_text("Outlook")
    expect_all((lecturer, laptop), "#headline", "Wind")

    lecturer.click("#invite")
    lecturer.click("#stop_sharing")
    expect(laptop.locator("#withdrawn")).to_be_visible()
    assert laptop.reload().status == 404
    phone.click("#finish")
    expect(phone.locator("#moment-now")).to_have_text("8")


def test_the_clicker_hides_reveals_and_steps_both_ways(page):
    page.goto("/")
    page.click("#begin")
    page.click("#present")
    expect(page.locator("#presenting")).to_be_visible()
    assert page.evaluate("parseFloat(getComputedStyle(document.querySelector('#sentence')).fontSize)") >= 19
    beats = [
        ("0", "Which attribute"),
        ("0", "Next: Split on Outlook"),
        ("1", "Split on Outlook"),
        ("1", "Which attribute"),
        ("1", "Next: Split on Humidity"),
        ("2", "Split on Humidity"),
        ("3", "Leaf: Yes"),
    ]
    expect(page.locator("#headline")).to_contain_text(beats[0][1])
    for key, route in (("PageDown", beats[1:]), ("PageUp", beats[-2::-1])):
        for step, headline in route:
            page.keyboard.press(key)
            expect(page.locator("#headline")).to_have_text(re.compile(f"^{headline}"))
            expect(page.locator("#moment-now")).to_have_text(step)
            assert ("Information gain" in page.inner_text("#decision")) == ("Split" in headline)
    for _ in range(6):  # faster than the replies
        page.keyboard.press("PageDown")
    expect(page.locator("#moment-now")).to_have_text("3")


def test_a_link_names_a_step(client, page, new_page, run, api):
    client.post(f"{api}/finish")
    page.goto(f"/runs/{run['id']}?step=2")
    expect(page.locator("#moment-now")).to_have_text("2")
    embedded = new_page()
    embedded.goto(f"/runs/{run['id']}/embed/live?step=2")
    client.post(f"{api}/undo")
    expect(page.locator("#moved-on")).to_have_text("now at step 0")
    expect(embedded.locator("#live-step")).to_contain_text("Step 2")
    client.delete(f"{api}/share")
    expect_all((page, embedded), "#withdrawn", "no longer shared")
    expect(page.get_by_role("link", name="Join with a new code")).to_have_attribute("href", "/join")


def test_a_course_page_embeds_the_live_view(client, live, page, run, api):
    course = f"http://localhost:{live.settings['port']}/healthz"  # the same server, but another site
    page.route(course, lambda route: route.fulfill(content_type="text/html", body='<link rel="icon" href="data:,">'))
    page.context.grant_permissions(["local-network-access"])
    page.goto(course)
    page.set_content(f'<iframe src="{live.url}/runs/{run["id"]}/embed/live" width="900" height="600"></iframe>')
    frame = page.frame_locator("iframe")
    client.post(f"{api}/step")
    expect(frame.locator("#live-step")).to_contain_text("Step 1")
    assert not page.context.cookies()
    with page.context.expect_page() as opened:
        frame.locator("#fork").click()
    expect(opened.value.locator("#fork-step")).to_have_value("1")
    client.post(f"{api}/question")
    with page.context.expect_page() as opened:
        frame.locator("#vote-elsewhere").click()
    expect(opened.value.locator("#ballot")).to_be_visible()


@pytest.fixture
def patient_page(browser):
    """Unlike `page`, it takes failed connections in its stride."""
    with browser.new_context() as context:
        yield context.new_page()


def test_followers_come_back_after_a_restart_under_a_prefix(start_server, patient_page, key):
    server, page = start_server(root_path="/trees"), patient_page
    with server.client(key) as client:
        run = shared_run(client)
    page.goto(f"{server.url}/trees/join?code={run['join_code']}")
    expect(page.locator("#connection")).to_have_text("Live")
    server.stop()
    expect(page.locator("#connection")).to_have_text("Reconnecting")
    with server.start().client(key) as client:
        client.post(f"/api/runs/{run['id']}/step")
    expect(page.locator("#live-step")).to_contain_text("Step 1")
    expect(page.locator("#connection")).to_have_text("Live")


def test_a_class_follows_the_projector_and_hands_in(new_page):
    lecturer, phone = new_page(), new_page(viewport=PHONE)
    lecturer.goto(lecturer.request.post("/lessons/gain-ratio/2").url)
    lecturer.click("#share")
    lecturer.click("#start_sharing")
    phone.goto(lecturer.input_value("#share-link"))
    lecturer.keyboard.press("Escape")
    first = phone.inner_text("#run-name")
    lecturer.click("#lesson-next")
    expect(phone.locator("#run-name")).not_to_have_text(first)
    expect(lecturer.locator("h1")).not_to_contain_text(first)
    lecturer.wait_for_load_state()
    lecturer.go_back()
    expect(phone.locator("#run-name")).to_have_text(first)

    # Another tab moves nobody. Stepping there, or going there in the class's own tab, leaves it waiting.
    api = open_run(other := lecturer.context.new_page(), "iris")
    expect(other.locator("#elsewhere")).to_contain_text(first)
    settle(other)
    expect(phone.locator("#connection")).to_have_text("Live")
    other.click("#step")
    expect(phone.locator("#connection")).to_have_text("Waiting")
    other.request.post(f"{api}/undo")
    lecturer.reload()
    expect(phone.locator("#connection")).to_have_text("Live")
    lecturer.goto(other.url)
    expect(phone.locator("#connection")).to_have_text("Waiting")
    assert_accessible(lecturer)
    lecturer.click("#present")
    expect_all([phone], "#headline", "Which attribute")
    expect(phone.locator("#connection")).to_have_text("Live")
    expect(lecturer.locator("#invite .code")).to_be_visible()
    lecturer.keyboard.press("PageDown")

    phone.click("#fork")
    expect(phone.locator("#take-fork")).to_be_visible()
    lecturer.keyboard.press("PageUp")
    expect(phone.locator("#fork")).to_have_count(0)
    phone.click("#take-fork")
    expect_all([phone], "#dialog", "hiding the scores")
    lecturer.keyboard.press("PageDown")
    expect_all([phone], "#headline", "Next: Split")
    phone.click("#take-fork")
    phone.click("#finish")
    lecturer.click("#group-model")
    lecturer.click("#to-forks")
    phone.click("#hand-in")
    phone.fill("#hand-in-name", "Team 1")
    phone.click("#confirm-hand-in")
    expect_all([lecturer], "#forks", "Team 1")
    assert_accessible(lecturer, phone)
    phone.click("#dialog a.primary")
    lecturer.click("#forks button")
    expect_all([phone], "#run-name", "Team 1")
    lecturer.click("#come-back")
    expect_all([phone], "#run-name", "Iris")
    lecturer.click("#stop-presenting")
    phone.click("#explore")
    expect(phone.locator("#follow")).to_be_visible()
    lecturer.click("#present")
    expect(phone.locator("#connection")).to_have_text("Live")
    lecturer.go_back()
    expect(phone.locator("#explore")).to_be_visible()

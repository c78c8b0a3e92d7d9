"""The main path in other browsers, and by other means than a mouse."""

import shutil
import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests import drivers
from tests.browsing import MISFITS, assert_accessible, expect_step, settle
from tests.conftest import CHROMIUM_FLAGS, require

PATIENCE = 30
AT_REST = """document.readyState == "complete" && !document.querySelector("[aria-busy=true]")
    && !document.getAnimations().length"""


@pytest.fixture(params=["Firefox", "WebKit"])
def driver(request, tmp_path):
    if request.param == "Firefox":
        started = drivers.firefox(require(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox"), tmp_path)
    else:
        started = drivers.webkit(*(require(shutil.which(name), name) for name in ("WebKitWebDriver", "Xvfb")))
    with started as driver:
        yield driver


def test_the_main_path_in_another_browser(live, driver):
    def wait_for(expression):
        deadline = time.monotonic() + PATIENCE
        while not (found := driver.evaluate(expression)):
            assert time.monotonic() < deadline, expression
            time.sleep(0.05)
        return found

    def text(selector, containing=""):
        own = f"document.querySelector({selector!r})?.textContent"
        return wait_for(f"{AT_REST} && {own}?.includes({containing!r}) && {own}")

    def click(selector):
        element = f"document.querySelector({selector!r})"
        wait_for(f"{AT_REST} && !!{element}")
        driver.evaluate(f"{element}.scrollIntoView({{block: 'nearest'}})")
        box = driver.evaluate(f"{element}.getBoundingClientRect().toJSON()")
        driver.click(round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2))

    driver.goto(live.url)
    click("form[action$='/penguins'] button")
    click("#step")
    text("#headline", "Split on flipper_length_mm")
    driver.press(drivers.ARROW_RIGHT)
    text("#moment-now", "2")
    click("#finish")
    text("#step[aria-disabled]")
    grown = text("#score-now")
    click("#n1 .box")
    text("#n1[aria-selected=true]")
    foretold = text("#score-then")
    click("#prune-here")
    assert text("#score-now", foretold) != grown
    click("#back")
    text("#score-now", grown)
    click("#group-data")
    click("#to-regions")
    text("#tab-regions [data-frame]")
    assert driver.evaluate(f"({MISFITS})()") == []
    click("#to-export")
    text("dialog[open]", "Python")


def test_the_main_path_by_touch(new_page):
    page = new_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    page.goto("/")
    page.locator("form[action$='/penguins'] button").first.tap()
    page.tap("#step")
    expect_step(page, 1)
    expect(page.locator("#headline")).to_be_in_viewport(ratio=1)
    page.tap("#finish")
    expect(page.locator("#step")).to_be_disabled()
    settle(page)
    page.tap("#n1 .box", force=True)  # its own text lies over it
    expect(page.locator("#n1")).to_have_attribute("aria-selected", "true")
    foretold = page.inner_text("#score-then")
    page.tap("#prune-here")
    expect(page.locator("#score-now")).to_have_text(foretold)
    page.tap("#group-data")
    expect(page.locator("#tab-rows tbody tr").nth(5)).to_be_in_viewport()
    assert_accessible(page)
    assert page.evaluate(MISFITS) == []


def test_the_main_path_by_keyboard_alone(page):
    def reach(selector):
        settle(page)
        for _ in range(120):
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab does not lead to {selector}")

    def press(selector):
        reach(selector)
        page.keyboard.press("Enter")

    page.goto("/")
    press("form[action$='/penguins'] button")
    expect_step(page, 0)
    page.keyboard.press("ArrowRight")
    expect_step(page, 1)
    press("#finish")
    expect(page.locator("#step")).to_be_disabled()
    reach("#n0")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#announcer")).to_contain_text("split on bill_length_mm")
    press("#prune-here")
    expect(page.get_by_role("button", name="Restore")).to_be_focused()
    press("#group-model")
    press("#to-rules")
    expect(page.locator("#tab-rules")).to_contain_text("Adelie")
    press("#to-export")
    expect(page.locator("dialog")).to_contain_text("Python")
    page.keyboard.press("Escape")
    expect(page.locator("#to-export")).to_be_focused()


def test_the_main_path_over_plain_http_on_a_name_that_is_not_loopback(browser, live):
    """As on a lecturer's laptop. It is no secure context, so browsers hold back some of their APIs and headers."""
    flags = [*CHROMIUM_FLAGS, "--no-proxy-server", "--host-resolver-rules=MAP lecture.test 127.0.0.1"]
    with browser.browser_type.launch(executable_path=shutil.which("chromium"), args=flags) as other:
        page, errors = other.new_page(), []
        page.on("pageerror", errors.append)
        page.goto(f"http://lecture.test:{urlsplit(live.url).port}/")
        assert not page.evaluate("isSecureContext")
        page.locator("form[action$='/penguins'] button").first.click()
        page.click("#step")
        page.click("#copy-latex")
        expect(page.locator("#announcer")).to_have_text("Copied")
        page.click("#finish")
        page.click("#prune-here")
        expect(page.locator("#restore")).to_be_visible()
        page.click("#share")
        expect(page.locator("dialog")).to_be_visible()
        settle(page)
        assert (page.evaluate(MISFITS), errors) == ([], [])

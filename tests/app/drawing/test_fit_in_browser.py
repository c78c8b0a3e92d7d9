"""What a browser really draws: the tree within its frame, legible and with nothing overlapping, at every step."""

import random

import pytest
from playwright.sync_api import expect

from tests.browsing import assert_accessible, open_run, settle
from tests.engine.models import random_table

SCREENS = {"laptop": (1280, 720, 0.45), "large": (1920, 1080, 0.45), "phone": (390, 800, 0.40)}
KINDS = [("cart", 2), ("c45", 4), ("cart", 0), ("id3", 3)]

FAULTS = """() => {
  const tree = document.querySelector("[role=tree]"), frame = tree.getBoundingClientRect(), faults = [];
  const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
  const across = (a, b) => shared(a, b, "left", "right"), down = (a, b) => shared(a, b, "top", "bottom");
  const parts = [...tree.querySelectorAll(".box, .label rect, text")].map((part) => ({
    part, rect: part.getBoundingClientRect(), node: part.closest("[role=treeitem]"), label: part.closest(".label"),
    isText: part.matches("text"),
  }));
  for (const { part, rect, node, label, isText } of parts) {
    const fault = (what) => faults.push(`${node.id} ${part.textContent} ${what}`);
    const holder = (label?.firstChild ?? node.querySelector(".box")).getBoundingClientRect();
    if (across(rect, frame) < rect.width - 1 || down(rect, frame) < rect.height - 1) fault("leaves the frame");
    if (across(rect, holder) < rect.width - 1) fault("overflows");
    if (isText && parseFloat(getComputedStyle(part).fontSize) * part.getScreenCTM().a < 10.99) fault("is too small");
    for (const other of parts) {
      const mayTouch = other.node === node && other.label === label && (label || !isText || !other.isText);
      const overlaps = across(rect, other.rect) > 2 && down(rect, other.rect) > 2;
      if (overlaps && !mayTouch && other.part !== part) fault(`overlaps ${other.node.id}`);
    }
  }
  if (tree.querySelectorAll("[role=treeitem][aria-selected=true]").length !== 1) faults.push("no one current node");
  return faults;
}"""
SHARE = """tree => {
  const { width, top, bottom } = tree.getBoundingClientRect();
  return (width * (Math.min(bottom, innerHeight) - top)) / innerWidth / innerHeight;
}"""


def open_screen(new_page, width, height, **options):
    return new_page(viewport={"width": width, "height": height}, reduced_motion="reduce", **options)


def open_at_random(page, seed, steps):
    algorithm, classes = KINDS[seed % len(KINDS)]
    text, kinds = random_table(seed, 300, classes)
    text = text.replace("smooth", "monthly_charges_in_euros", 1).replace(",p,", ",Bank transfer (automatic),")
    kinds["monthly_charges_in_euros"] = kinds.pop("smooth")
    order = ("depth_first", "breadth_first")[seed % 2]
    run = open_run(page, "random", text, columns=kinds, algorithm=algorithm, pruning="none", order=order)
    page.request.post(f"{run}/step", data={"count": steps})
    page.reload()
    return run


def assert_fits(page):
    settle(page)
    assert page.evaluate(FAULTS) == []


def press(page, name):
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.locator(name).dispatch_event("click")


def is_in_frame(page, selector):
    settle(page)
    inner, outer = (page.locator(one).bounding_box() for one in (selector, "#tree"))
    sides = ("x", "width"), ("y", "height")
    return all(outer[at] <= inner[at] <= outer[at] + outer[size] - inner[size] for at, size in sides)


@pytest.mark.parametrize(
    ("screen", "seed"), [(screen, at + more) for at, screen in enumerate(SCREENS) for more in (0, 5)]
)
def test_a_random_tree_fits_while_it_is_grown_and_pruned(new_page, screen, seed):
    (width, height, share), chance = SCREENS[screen], random.Random(seed)
    page = open_screen(new_page, width, height)
    run = open_at_random(page, seed, chance.randrange(8, 40))
    for _ in range(3):
        press(page, "#step")
        assert_fits(page)
    assert page.locator("#tree").evaluate(SHARE) >= share
    frame = page.locator("#tree").get_attribute("data-size")

    page.request.post(f"{run}/finish")
    page.goto(f"{run.removeprefix('/api')}?method=reduced_error")
    for _ in range(2):
        press(page, "#step")
        assert_fits(page)
    chance.choice(page.locator("#tree :is(.split, .wedge):not(#n0) .box").all()).click(force=True)
    assert_fits(page)
    press(page, "#prune-here")
    assert_fits(page)
    expect(page.locator("#tree .chosen.pruned")).to_be_visible()
    assert page.locator("#tree").get_attribute("data-size") == frame


def test_a_wedge_opens_and_a_step_elsewhere_shows_its_own_node(new_page):
    page = open_screen(new_page, 1280, 720)
    run = open_run(page, "noisy", order="breadth_first")
    page.request.post(f"{run}/step", data={"count": 70})
    page.reload()
    settle(page)
    wedge = page.locator("#tree .wedge").first.get_attribute("id")
    page.click(f"#{wedge}")
    expect(page.locator(f"#{wedge}.split.chosen + .node")).to_be_visible()
    for _ in range(3):
        page.get_by_role("button", name="Zoom in").click()
    assert is_in_frame(page, f"#{wedge} .box")

    press(page, "#step")
    expect(page.locator("#tree [aria-selected=true]")).not_to_have_attribute("id", wedge)
    assert is_in_frame(page, "#tree [aria-selected=true] .box")
    page.get_by_role("button", name="Fit").click()
    assert_fits(page)


def test_the_wheel_zooms_in_but_not_out_of_the_fit_and_a_drag_pans(new_page):
    page = open_screen(new_page, 1280, 720)
    open_run(page, "penguins", finish=True)
    settle(page)
    root = page.locator("#n0 .box")
    fitted = root.bounding_box()

    def turn(notches):
        for _ in range(abs(notches)):
            page.mouse.wheel(0, -100 * notches / abs(notches))
        settle(page)
        return root.bounding_box()

    page.mouse.move(400, 300)
    assert turn(-2) == pytest.approx(fitted)
    zoomed = turn(5)
    assert zoomed["width"] > 1.3 * fitted["width"]
    page.mouse.down()
    page.mouse.move(460, 340, steps=3)
    page.mouse.up()
    settle(page)
    assert root.bounding_box()["x"] == pytest.approx(zoomed["x"] + 60, abs=2)
    assert "node=" not in page.url
    assert turn(-9) == pytest.approx(fitted, abs=1)


def test_a_swipe_over_the_fitted_tree_scrolls_a_phone_and_a_pinch_zooms(new_page):
    page = open_screen(new_page, 390, 800, has_touch=True, is_mobile=True)
    open_run(page, "penguins", finish=True)
    settle(page)
    touch, before = page.context.new_cdp_session(page), page.locator("#n0 .box").bounding_box()

    def slide(*fingers):
        for part in range(6):
            points = [{"x": x + dx * part, "y": y + dy * part} for x, y, dx, dy in fingers]
            touch.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if part else "touchStart", "touchPoints": points}
            )
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        settle(page)

    slide((170, 400, -20, 0), (210, 400, 20, 0))
    assert page.locator("#n0 .box").bounding_box()["width"] > 1.2 * before["width"]
    page.get_by_role("button", name="Fit").tap()
    settle(page)
    slide((200, 450, 0, -25))
    assert page.evaluate("scrollY") > 50


@pytest.mark.parametrize("query", ["present=1", "swap=1&tab=outline", "beside=rows.outline"])
def test_it_fits_in_present_and_in_a_smaller_frame(new_page, query):
    page = open_screen(new_page, 1280, 720)
    run = open_at_random(page, 0, 45)
    page.goto(f"{run.removeprefix('/api')}?{query}")
    assert_fits(page)
    page.keyboard.press("ArrowRight")
    assert_fits(page)
    if "outline" in query:
        current = page.locator("#tree .chosen").get_attribute("id")
        expect(page.locator(".outline [aria-current]")).to_have_attribute("id", f"outline-{current}")
        assert_accessible(page)


@pytest.mark.parametrize(
    ("address", "width", "height"),
    [("live", 1280, 720), ("live", 390, 800), ("embed/live", 640, 400), ("embed/live?step=30", 1000, 600)],
)
def test_the_live_view_and_an_embed_are_drawn_for_their_frames(page, new_page, address, width, height):
    run = open_at_random(page, 1, 40)
    page.request.post(f"{run}/share")
    viewer = open_screen(new_page, width, height)
    viewer.goto(f"{run.removeprefix('/api')}/{address}")
    page.request.post(f"{run}/step")
    expect(viewer.locator("#live-step")).to_contain_text("Step 30" if "step" in address else "Step 41")
    for across in (width, 330):
        viewer.set_viewport_size({"width": across, "height": height})
        for _ in range(50):  # the page's policy forbids wait_for_function
            if 1 <= viewer.locator("#camera").evaluate("svg => svg.clientWidth / svg.viewBox.baseVal.width") < 1.35:
                break
            viewer.wait_for_timeout(100)
        else:
            pytest.fail("The tree was not drawn again")
        assert_fits(viewer)


@pytest.mark.parametrize(("width", "query"), [(390, "method=reduced_error"), (390, ""), (1024, "beside=rows")])
def test_the_line_under_the_tree_is_one_line_that_cuts_no_name_off(new_page, width, query):
    page = open_screen(new_page, width, 720)
    open_run(page, "iris", finish=True)
    page.goto(f"{page.url}?{query}")
    settle(page)
    assert page.locator(".tree-foot").bounding_box()["height"] == 32
    parts = page.locator(".tree-foot, .tree-foot > .legend .clip")
    assert parts.evaluate_all("parts => parts.every((part) => part.scrollWidth <= part.clientWidth)")

"""The accuracy curve as the timeline."""

import html
import re

import pytest
from playwright.sync_api import expect

from app.web.figures import percent
from app.workbench.timeline import Steps
from tests.browsing import assert_accessible, expect_step, open_run, settle
from tests.clients import ok, run_page


def timeline_of(reply):
    return html.unescape(re.search(r'<form id="timeline".*?</form>', reply.text, re.DOTALL)[0])


def curve(timeline, part):
    """Its points, its dot and its label."""
    found = re.search(rf'id="curve-{part}".*? d="(.*?)".*?cx="(.*?)" cy="(.*?)".*?<text.*?>(.*?)<', timeline)
    points = [tuple(map(float, point.split())) for point in found[1][1:].split("L")]
    return points, (float(found[2]), float(found[3])), found[4]


@pytest.mark.parametrize(
    ("grown", "last"), [(0, 0), (0, 1), (7, 7), (100_000, 100_000), (100_000, 100_002), (3, 90_000)]
)
def test_few_steps_are_drawn_and_pruning_has_room(grown, last):
    steps = Steps(grown, last)
    some = steps.some(140)
    assert some == sorted({0, grown, last, *some})
    assert min(last + 1, 70) <= len(some) <= 143
    assert steps.place(last) == pytest.approx(steps.end)
    assert last == grown or steps.place(grown) < 0.75 * steps.end


@pytest.mark.parametrize("pruning", ["reduced_error", "rules"])
def test_the_dots_are_on_the_curves_and_say_the_scores(client, pruning):
    path = run_page(client, "noisy", min_leaf=10, pruning=pruning, finish=True)
    last = ok(client.get(f"/api{path}"))["step"]
    for step in (0, 3, last):
        timeline = timeline_of(client.get(f"{path}?step={step}"))
        for part, name in (("train", "training"), ("validation", "validation")):
            points, dot, label = curve(timeline, part)
            assert dot == points[step]
            counted = ok(client.get(f"/api{path}/confusion?step={step}&part={part}"))
            assert label == f"{name} {percent(counted['accuracy'])}"
        assert ">pruning<" in timeline


def test_regression_without_validation_rows_at_step_0(client):
    timeline = timeline_of(client.get(run_page(client, "penguin-mass", validation=0)))
    points, dot, label = curve(timeline, "train")
    assert points == [dot]
    assert re.fullmatch(r"training \d{3}(\.\d)?", label)
    assert "RMSE at step" in timeline
    assert "validation" not in timeline


def test_a_preview_has_its_own_scores_beside_the_curves_of_the_run(client):
    path = run_page(client, "noisy", finish=True)
    own, preview = (curve(timeline_of(client.get(path + query)), "validation") for query in ("", "?path_tree=999"))
    assert [x for x, _ in own[0]] == [x for x, _ in preview[0]]
    assert own[1][0] == preview[1][0]
    assert preview[1][1] == preview[0][0][1]  # the root alone, as at step 0


def place(page, step):
    """Where the curve is at a step, in the window."""
    points, _, _ = curve(page.locator("#timeline").evaluate("form => form.outerHTML"), "validation")
    box = page.locator("#curves").bounding_box()
    return box["x"] + points[step][0], box["y"] + box["height"] / 2


def open_pruned(page, query=""):
    url = open_run(page, "noisy", min_leaf=8, pruning="reduced_error", finish=True)
    page.goto(f"{page.url.partition('?')[0]}?{query}")
    settle(page)
    return page.request.get(url).json()["step"]


def test_the_tree_follows_a_drag_which_is_one_entry_in_the_history(page):
    last = open_pruned(page, "node=2&path_tree=1&tab=rules")
    entries, height = page.evaluate("history.length"), page.locator("#timeline").bounding_box()["height"]
    page.mouse.move(*place(page, last))
    page.mouse.down()
    for step in (last - 2, 1):  # one in the stretched part
        page.mouse.move(*place(page, step), steps=8)
        expect_step(page, step)
    expect(page.get_by_role("treeitem")).to_have_count(3)
    page.mouse.move(0, 0)
    page.mouse.up()
    expect(page).to_have_url(re.compile(r"\?tab=rules&step=0$"))
    assert page.evaluate("history.length") == entries + 1
    assert page.locator("#timeline").bounding_box()["height"] == height <= 84
    page.mouse.click(*place(page, last))
    expect(page).to_have_url(re.compile(r"\?tab=rules$"))
    page.go_back()
    expect_step(page, 0)


def test_keys_move_along_it_even_ahead_of_a_slow_reply(page):
    last, held = open_pruned(page), []
    page.route(re.compile("step=0"), lambda route, _request: held.append(route), times=1)
    page.focus("#moment")
    for key in ("Home", *["ArrowRight"] * 5, "ArrowLeft"):
        page.keyboard.press(key)
    page.wait_for_timeout(600)  # the keys have come to rest
    held[0].continue_()
    expect(page).to_have_url(re.compile(r"\?step=4$"))
    expect(page.locator("#moment")).to_have_attribute("aria-valuetext", re.compile(f"Step 4 of {last}, training"))
    page.keyboard.press("End")
    expect_step(page, last)
    assert_accessible(page)


def test_a_finger_drags_along_it_and_scrolls_across_it(new_page):
    page = new_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    open_run(page, "penguins", finish=True)
    page.locator("#timeline").scroll_into_view_if_needed()
    settle(page)
    device = page.context.new_cdp_session(page)

    def swipe(start, end):
        for share in range(6):
            x, y = (one + (other - one) * share / 5 for one, other in zip(start, end, strict=True))
            kind = "touchMove" if share else "touchStart"
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        settle(page)

    page.touchscreen.tap(*place(page, 12))
    expect_step(page, 12)
    swipe(place(page, 12), place(page, 3))
    expect_step(page, 3)
    x, y = place(page, 9)
    swipe((x, y), (x + 2, y - 100))
    expect_step(page, 3)


def test_the_range_works_without_scripts(new_page):
    page = new_page(java_script_enabled=False)
    open_run(page, "penguins", finish=True)
    page.locator("#moment").fill("2")
    page.locator("#timeline").get_by_role("button", name="Show").click()
    expect_step(page, 2)

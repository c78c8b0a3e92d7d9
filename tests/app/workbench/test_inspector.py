"""The inspector, the views beside the tree, and what a step sends."""

import re

import pytest
from playwright.sync_api import expect

from app.features import TABS
from tests.browsing import MISFITS, assert_accessible, expect_step, open_run, settle
from tests.clients import HTMX, run_page


def tabs_in(reply):
    return re.findall(r'id="tab-(\w+)"', reply.text)


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("", ["decision"]),
        ("tab=fit", ["decision"]),
        ("tab=rows&beside=regions", ["rows", "regions"]),
        ("tab=rows&beside=rows.rows.none", ["decision", "rows"]),
        ("beside=leaves.decision.rules", ["rows", "decision", "rules"]),
    ],
)
def test_only_the_views_on_screen_are_rendered_and_each_once(client, query, shown):
    assert tabs_in(client.get(f"{run_page(client)}?{query}")) == shown


def test_a_step_leaves_out_the_header_and_the_menus_unless_it_changes_them(client):
    run = run_page(client)
    steady = 'id="masthead"', 'id="methods"', 'id="inspector-head"'
    assert not any(part in client.post(f"{run}/step?tab=rows", headers=HTMX).text for part in steady)
    leaves_the_method = client.post(f"{run}/nodes/0/split?method=tidy", data={"use": 1}, headers=HTMX)
    assert all(part in leaves_the_method.text for part in steady)


@pytest.mark.parametrize("frames", ["tree:0x0.timeline:99999x99999", "tree:x.:.tree:-1x5", "tree:40x4000.regions:1x1"])
def test_sizes_that_make_no_sense_still_show_the_page(client, frames):
    run = run_page(client, "penguins", finish=True)
    page = client.get(f"{run}?beside=regions", headers={"cookie": f"treestep_frames={frames}"})
    assert 'role="treeitem"' in page.text


@pytest.mark.parametrize("present", [False, True])
def test_the_tree_the_rows_and_regions_can_be_shown_together(page, present):
    open_run(page, "penguins")
    if present:
        page.click("#present")
    for control in ("#group-data", "#to-regions", "#pin", "#group-data", "#step" if not present else "#finish"):
        settle(page)
        page.click(control)
    settle(page)
    for part in ("#tree", "#tab-rows", "#tab-regions", "#timeline"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate(MISFITS) == []
    page.click("#close-regions")
    expect(page.locator("#tab-regions")).to_have_count(0)


def test_a_view_trades_places_with_the_tree_and_both_are_drawn_again(page):
    open_run(page, "penguins", finish=True)
    page.goto(f"{page.url.partition('?')[0]}?tab=regions")
    wide = page.locator("#tree").bounding_box()["width"]
    page.click("#swap")
    settle(page)
    assert page.locator("#inspector").bounding_box()["width"] == pytest.approx(wide, abs=4)
    assert page.evaluate(MISFITS) == []
    page.set_viewport_size({"width": 1000, "height": 600})
    page.wait_for_timeout(300)
    settle(page)
    assert page.evaluate(MISFITS) == []


def test_the_views_decimals_and_finer_steps_outlast_a_reload_and_new_settings(page):
    open_run(page, "play-tennis", algorithm="id3")
    page.select_option("#places", "5")
    page.check("#fine")
    for control in ("#pin", "#group-model", "#to-leaves"):
        settle(page)
        page.click(control)
    settle(page)
    page.reload()
    page.click("#settings")
    page.select_option("#set-algorithm", "cart")
    settle(page)
    page.get_by_role("button", name="Start a new run").click()
    expect(page.locator("#masthead")).to_contain_text("CART")
    expect_step(page, 0)
    expect(page.locator("#places")).to_have_value("5")
    expect(page.locator("#fine")).to_be_checked()
    expect(page.locator("#inspector #tab-leaves")).to_be_visible()


@pytest.mark.parametrize(
    ("dataset", "scheme", "width", "height"), [("penguins", "light", 1280, 720), ("penguin-mass", "dark", 390, 800)]
)
def test_every_view_fits_and_passes_axe(new_page, dataset, scheme, width, height):
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": height}, reduced_motion="reduce")
    open_run(page, dataset, finish=True)
    seen = set()
    for group, tabs in TABS.items():
        page.click(f"#group-{group.lower()}")
        settle(page)
        for tab in tabs:
            if page.locator(f"#to-{tab.key}").count():
                page.click(f"#to-{tab.key}")
                assert_accessible(page)
                assert page.evaluate(MISFITS) == [], tab.key
                seen.add(tab.key)
    assert seen >= {"rows", "regions", "path", "outline", "leaves"}
    if width > height:
        assert page.evaluate("document.documentElement.scrollHeight") == height

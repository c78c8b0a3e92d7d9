"""A press does what its button said, once, and disturbs nothing else."""

import re

import pytest
from playwright.sync_api import expect

from tests.browsing import expect_step, open_run, settle


@pytest.mark.parametrize("pause", [0, 250])
def test_a_double_click_acts_once(page, pause):
    """With a pause, the second click meets the page that the first one brought."""
    run = open_run(page, "play-tennis", algorithm="id3")
    for revision, button in enumerate(("#grow-here", "#prune-here", "#restore"), 1):
        settle(page)
        page.hover(button)
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            page.wait_for_timeout(pause)
        settle(page)
        assert (page.request.get(run).json()["revision"], page.get_by_role("alert").count()) == (revision, 0)


def test_a_second_tap_or_a_held_key_does_not_undo_the_first(page):
    run = open_run(page, "play-tennis", algorithm="id3")
    page.hover("#grow-here")
    for _ in range(2):  # a phone counts each as a first click
        page.mouse.down()
        page.mouse.up()
        settle(page)
    page.focus("#prune-here")
    for _ in range(4):
        page.keyboard.down("Enter")
        settle(page)
    assert page.request.get(run).json()["revision"] == 2


def test_a_dialog_opened_during_play_stays_open_on_the_tree_that_is_shown(page):
    open_run(page, "noisy")
    page.click("#play")
    expect_step(page, 1)
    page.click("#to-export")
    expect(page.locator("dialog")).to_contain_text("Python")
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")
    page.wait_for_timeout(1200)
    expect(page.locator("dialog")).to_be_visible()


def test_the_header_leads_to_what_is_on_view_now_though_it_was_sent_earlier(page):
    open_run(page, "noisy", finish=True)
    page.goto(f"{page.url.partition('?')[0]}?node=3&places=5")
    page.click("#prune-here")
    expect(page.locator("#restore")).to_be_visible()
    page.click("#group-model")
    expect(page).to_have_url(re.compile(r"\?places=5&tab=outline$"))


def test_a_message_goes_with_the_next_thing_that_works(page):
    page.request.post(f"{open_run(page, 'iris')}/step", data={"count": 3})
    page.click("#step")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    expect_step(page, 3)
    settle(page)
    expect(page.get_by_role("alert")).to_be_visible()
    page.click("#group-data")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_find_a_good_tree_grows_first(page):
    run = open_run(page, "noisy")
    page.click("#methods summary")
    page.get_by_role("button", name="Find a good tree").click()
    expect(page.locator("#tab-auto table")).to_be_visible()
    found = page.request.get(run).json()
    page.click("#back")
    expect_step(page, 0)
    grown = page.request.post(f"{run}/finish").json()
    assert found["done"]
    assert 1 < found["leaves"] < grown["leaves"]

"""What a stage's text points at is on the screen, and the browser's history goes from stage to stage."""

import pytest
from playwright.sync_api import expect

from app.lessons.content import LESSONS
from app.lessons.staging import staged
from tests.browsing import assert_accessible, expect_step, settle

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
ENOUGH = 200  # pixels of something tall
# For each place to look at, the stage with the longest text, which leaves the least room
LONGEST_LAST = sorted(
    (len(stage.text + stage.question), f"{name}/stages/{number}", stage.look)
    for name, lesson in LESSONS.items()
    for number, stage in enumerate(lesson.stages, 1)
)
LOOKS = {look: stage for _, stage, look in LONGEST_LAST}


def enter(page, stage):
    page.goto(page.request.post(f"/api/lessons/{stage}").json()["page"])


def expect_stage(page, number):
    shown = staged("entropy", number)
    expect(page.locator("#lesson-text")).to_have_text(shown.text)
    expect_step(page, shown.model.step)
    expect(page.locator("#lesson-moved, #lesson-changed")).to_have_count(0)
    settle(page)


@pytest.mark.parametrize(
    ("stage", "cited"),
    [
        ("stumps/stages/2", "#tab-rows tbody tr:nth-child(14) td:last-child"),
        ("gain-ratio/stages/5", "#decision table >> nth=0"),
        ("missing/stages/5", "#topic tbody tr >> nth=0"),
        ("chaid/stages/3", "#topic td:text('0.407')"),
        ("forests/stages/7", "#candidates tr:has-text('flipper_length_mm')"),
        ("boosting/stages/10", "#best-round"),
    ],
)
def test_what_a_stage_cites_is_in_sight(new_page, stage, cited):
    page = new_page(viewport={"width": 1280, "height": 720})
    enter(page, stage)
    expect(page.locator(cited)).to_be_in_viewport(ratio=0.9)


def test_a_lessons_long_name_does_not_widen_a_phones_page(new_page):
    page = new_page(viewport={"width": 390, "height": 800})
    enter(page, "forests/stages/7")
    page.wait_for_function("() => document.documentElement.scrollWidth === 390")


def test_a_phone_shows_the_text_together_with_what_it_is_about(new_page):
    page = new_page(**PHONE)
    for look, stage in LOOKS.items():
        enter(page, stage)
        sight = page.locator(f"#{look}")
        expect(sight).to_be_in_viewport(ratio=min(0.9, ENOUGH / sight.bounding_box()["height"]))
        expect(page.locator("#lesson")).to_be_in_viewport(ratio=0.99)


def test_back_and_forward_go_from_stage_to_stage(page):
    enter(page, "entropy/stages/3")
    for number in 4, 5:
        page.click("#lesson-next")
        expect_stage(page, number)
    for move, number in (page.go_back, 4), (page.go_back, 3), (page.reload, 3), (page.go_forward, 4):
        move()
        expect_stage(page, number)
    page.click("#step")
    expect_step(page, 3)
    page.go_back()
    expect(page.locator("#lesson-moved")).to_be_visible()
    assert_accessible(page, only_serious=True)
    expect_step(page, 3)
    page.click("#lesson-go")
    expect_stage(page, 3)
    page.click("#back")
    expect_step(page, 3)


def test_two_tabs_do_not_take_the_run_from_each_other(page):
    enter(page, "entropy/stages/3")
    bookmark = page.url
    page.click("#lesson-next")
    expect_stage(page, 4)
    other = page.context.new_page()
    other.goto(bookmark)
    expect_stage(other, 3)
    page.click("#group-model")
    expect(page.locator("#lesson-go")).to_have_text("Go to stage 4")
    page.click("#lesson-stay")
    expect_stage(page, 3)
    expect(page.locator("#candidates")).to_be_visible()

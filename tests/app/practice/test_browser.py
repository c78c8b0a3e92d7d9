"""Practise, an exercise and a lesson in Chromium, on a laptop and on a phone."""

import pytest
from playwright.sync_api import expect

from app.lessons.staging import staged
from app.practice.exercises import ExerciseParameters
from app.practice.generating import exercise
from app.practice.paper import Paper
from tests.browsing import assert_accessible, expect_step, open_run

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "color_scheme": "dark"}


@pytest.mark.parametrize("device", [{}, PHONE], ids=["laptop", "phone"])
def test_a_student_works_out_the_tennis_tree(new_page, device):
    page = new_page(**device)
    open_run(page, "play-tennis", algorithm="id3")
    page.get_by_role("link", name="Practise").click()
    expect(page.locator("#node-rows tbody tr")).to_have_count(14)
    page.get_by_role("button", name="Outlook", exact=True).click()
    expect(page.locator("#node-rows tbody tr").nth(3)).to_contain_text("Overcast")

    page.get_by_label("Entropy", exact=True).fill("0,652")
    page.get_by_label("Information gain of Outlook").fill("0.246")
    page.keyboard.press("Enter")
    expect(page.locator("#reply-impurity")).to_contain_text("natural logarithm")
    expect(page.locator("#reply-gain-0")).to_have_text("Right: 0.2467.")
    expect(page.locator("#gain-0")).to_be_focused()
    expect(page.locator("#node-rows tbody tr").nth(3)).to_contain_text("Overcast")
    page.fill("#impurity", "0,94")
    expect(page.locator("#reply-impurity")).to_be_empty()

    page.click("#show-2")
    expect(page.locator("#working-2")).to_contain_text("0.152")
    page.get_by_role("button", name="Split on Humidity").click()
    expect(page.locator("#reply-choice")).to_have_text("Another attribute has a higher information gain.")
    expect(page.locator("#next")).to_have_count(0)
    expect(page.locator("#node-rows")).to_be_in_viewport()
    page.reload()
    expect(page.locator("#reply-impurity")).to_have_text("Right: 0.9403.")
    assert_accessible(page, only_serious=True)
    page.click("#show-2")
    expect(page.locator("#working-2")).to_have_count(0)

    for where, attribute in ("At the root", "Outlook"), ("Where Outlook is Sunny", "Humidity"):
        expect(page.locator("h1")).to_have_text(where)
        page.get_by_role("button", name=f"Split on {attribute}").click()
        page.click("#next")
    expect(page.locator("h1")).to_have_text("Where Outlook is Rain")
    expect(page.locator("#impurity")).to_have_value("")
    page.click("#show-choice")
    expect(page.locator("#working-choice")).to_contain_text("Split on Wind")
    page.click("#next")
    expect(page.locator("h1")).to_have_text("The tree is grown")
    assert_accessible(page, only_serious=True)
    page.click("#again")
    expect(page.locator("h1")).to_have_text("At the root")


@pytest.mark.parametrize("options", [PHONE, {"java_script_enabled": False}], ids=["phone", "no script"])
def test_a_student_prunes_an_exercise_and_then_classifies(new_page, options):
    page, key = new_page(**options), Paper(exercise(ExerciseParameters(seed=4, topic="pruning"))).key
    page.goto("/exercises?seed=4&topic=pruning")
    expect(page.locator("#criterion")).to_be_hidden()
    expect(page.locator("#open-key")).to_contain_text("anyone with the link can open its key")
    page.get_by_role("button", name="Practise it").click()
    for node in 3, 1, 2:
        page.fill(f"#leaf-{node}", key[f"leaf-{node}"])
        page.click(f"#choose-{key[f'choice-{node}']}")
        expect(page.locator(f"#reply-leaf-{node}")).to_have_text(f"Right: {key[f'leaf-{node}']}.")
        page.click("#next")
    expect(page.locator("h1")).to_have_text("The split at the root")
    page.click("#show-choice")
    if options is PHONE:
        expect(page.locator("#working-choice")).to_be_visible()
        assert_accessible(page, only_serious=True)
    page.click("#next")
    page.get_by_role("link", name="Classifying rows").click()
    page.click("#show-row-1")
    expect(page.locator("#working-row-1")).to_contain_text("The tree predicts")
    page.click("#next")
    expect(page.locator("h1")).to_have_text("The tree is grown")


def test_practise_needs_no_script(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/exercises?seed=1&size=small")
    page.get_by_role("button", name="Practise it").click()
    page.fill("#impurity", "-1")
    page.click("#check-impurity")
    expect(page.locator("#impurity")).to_have_attribute("aria-invalid", "true")
    page.click("#show-choice")
    page.click("#next")
    expect(page.locator("h1")).to_contain_text(" is ")


def test_an_exercise_is_printed_keyed_and_practised(new_page):
    page = new_page(**PHONE)
    page.goto("/")
    page.get_by_role("link", name="fresh exercise").click()
    for field, value in ("#criterion", "gini"), ("#numeric", "true"):
        with page.expect_navigation():
            page.select_option(field, value)
    made = exercise(ExerciseParameters(seed=int(page.input_value("#seed")), criterion="gini", numeric=True))
    assert [line.split("\t")[1:] for line in page.locator("tbody tr").all_inner_texts()] == made.rows
    assert_accessible(page, only_serious=True)
    page.emulate_media(media="print")
    expect(page.get_by_role("link", name="Answer key")).to_be_hidden()
    page.emulate_media(media="screen")
    page.get_by_role("link", name="Answer key").click()
    expect(page.locator("h1")).to_have_text(f"Answer key: {made.name}")
    assert_accessible(page, only_serious=True)
    page.get_by_role("link", name="Back to the exercise").click()
    page.get_by_role("button", name="Practise it").click()
    page.get_by_label("Best threshold").select_option(index=1)
    page.click("#check-impurity")
    expect(page.locator(".answer:has(select) .reply:not(:empty)")).to_have_count(1)
    assert_accessible(page, only_serious=True)


@pytest.mark.parametrize("device", [{}, PHONE], ids=["laptop", "phone"])
def test_a_lesson_leads_and_leaves_the_student_free(new_page, device):
    def expect_stage(lesson, number):
        expect(page.locator("#lesson-text")).to_have_text(staged(lesson, number).text)
        expect_step(page, staged(lesson, number).model.tree.step)

    page = new_page(**device)
    page.goto("/")
    page.get_by_role("button", name="Why gain ratio").click()
    expect_stage("gain-ratio", 1)
    expect(page.locator("#lesson-back")).to_be_disabled()
    page.click("#step")
    expect_step(page, 1)
    page.click("#lesson-reset")
    expect_stage("gain-ratio", 1)
    for number in range(2, 6):
        page.click("#lesson-next")
        expect_stage("gain-ratio", number)
    expect(page.locator("#candidates")).to_contain_text("average")
    if not device:
        expect(page.locator("#candidates")).to_be_in_viewport()
    assert_accessible(page, only_serious=True)
    page.click("#lesson-back")
    expect_stage("gain-ratio", 4)
    page.click("#lesson-next")
    page.click("#lesson-following")
    expect_stage("thresholds", 1)
    page.click("#lesson-next")
    expect_stage("thresholds", 2)
    expect(page.locator("#lesson-next")).to_be_focused()
    page.reload()
    expect_stage("thresholds", 2)
    page.click("#lesson-leave")
    expect(page.locator("#lesson")).to_have_count(0)
    expect_step(page, 1)

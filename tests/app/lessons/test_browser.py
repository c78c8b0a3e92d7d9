"""What a stage's text points at is on a laptop's screen."""

import pytest
from playwright.sync_api import expect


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
    page.goto(page.request.post(f"/api/lessons/{stage}").json()["page"])
    expect(page.locator(cited)).to_be_in_viewport(ratio=0.9)


def test_a_lessons_long_name_does_not_widen_a_phones_page(new_page):
    page = new_page(viewport={"width": 390, "height": 800})
    page.goto(page.request.post("/api/lessons/forests/stages/7").json()["page"])
    page.wait_for_function("() => document.documentElement.scrollWidth === 390")

"""The HTML export: one file that steps through a run."""

import re

import pytest
from playwright.sync_api import expect

from app.explanations.player import Limits
from app.exports import player
from engine import Job
from tests.app.exports.running import exported
from tests.app.exports.test_files import LABELS, ODD
from tests.app.models import grown, planted
from tests.app.players import SHOWN, expect_shown, steps_in
from tests.browsing import assert_accessible
from tests.clients import finished


def test_it_has_every_step_with_its_decision_score_and_arithmetic():
    model = planted("play-tennis", algorithm="id3").stepped()
    steps = steps_in(exported(model.pruned_at(1).restored_at(1), "html"))
    assert list(steps) == list(range(11))
    assert "0.247" not in steps[0]
    assert all(part in steps[1] for part in ("training accuracy 71.4%", "Split on Outlook", "0.940", "0.247", "0.029"))
    assert "training accuracy 100.0%" in steps[8]
    assert ["by hand" in steps[step] for step in (8, 9, 10)] == [False, True, True]


@pytest.mark.parametrize(
    ("dataset", "settings"),
    [
        ("contact-lenses", {"algorithm": "c45", "pruning": "rules"}),
        ("chaid-three-groups", {"algorithm": "chaid"}),
        ("hours-played", {"pruning": "cost_complexity", "cp": 0.05}),
        ("dosage", {"ensemble": "gradient_boosting", "trees": 2, "l2": 1}),
        ("iris", {"ensemble": "gradient_boosting", "trees": 1, "max_depth": 1}),
        ("golf", {"ensemble": "forest", "trees": 2}),
    ],
)
def test_any_run_is_whole_and_leads_nowhere(dataset, settings):
    model = grown(dataset, **settings)
    file = exported(model, "html")
    assert list(steps_in(file)) == list(range(model.step + 1))
    assert ("holds training rows" in file) == ("ensemble" in settings)
    assert re.findall(r'(?:href|src|action)="([^"]*)"|url\((?!data:)', file) == ["data:,"]
    ids = re.findall(r' id="([^"]*)"', file)
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize(
    ("limits", "held"),
    [(Limits(4, 10**9, 10**9), [0, 1, 7, 8]), (Limits(99, 10**9, 140), [0, 8]), (Limits(99, 1, 10**9), [0, 8])],
)
def test_of_too_many_steps_it_keeps_the_first_and_the_last(monkeypatch, limits, held):
    monkeypatch.setattr(player, "LIMITS", limits)
    steps = steps_in(exported(grown("play-tennis", algorithm="id3"), "html"))
    assert list(steps) == held
    assert f"The {9 - len(held)} steps before this one are left out" in steps[held[len(held) // 2]]


def test_it_is_stepped_from_a_local_file_with_no_network(client, new_page, tmp_path):
    file, page = tmp_path / "tennis.html", new_page(offline=True, color_scheme="dark")
    file.write_bytes(client.get(f"{finished(client, algorithm='id3')[0]}/export/html").content)
    page.goto(file.as_uri())
    expect_shown(page, 0, "Not decided yet")
    expect(page.locator("footer")).to_contain_text("The validation rows are made up")
    page.click("#step")
    expect_shown(page, 1, "Split on Outlook")
    page.click(f"{SHOWN} summary")
    assert_accessible(page)
    fonts = page.evaluate("[...document.fonts].filter((font) => font.status == 'loaded').map((font) => font.family)")
    assert set(fonts) == {"Inter Variable", "STIX Two Math"}
    page.fill("#slider", "7")
    for key, step in ("ArrowRight", 8), ("PageDown", 8), ("PageUp", 7), ("ArrowLeft", 6):
        page.keyboard.press(key)
        expect_shown(page, step)
    page.click("#back")
    expect_shown(page, 5)


def test_odd_labels_stay_text(page, tmp_path):
    file = tmp_path / "odd.html"
    file.write_text(player.write(grown(ODD, algorithm="id3"), "</title><script>alert(1)</script>", Job()), "utf-8")
    page.goto(file.as_uri())
    assert page.title() == "</title><script>alert(1)</script> · Treestep"
    expect(page.locator("script")).to_have_count(1)
    assert sorted(page.locator(f"{SHOWN} .legend li").all_text_contents()) == sorted(LABELS)

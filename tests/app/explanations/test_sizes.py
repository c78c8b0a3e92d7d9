"""Huge and tiny figures, long names and narrow panes."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from app.explanations.names import breakable, two_lines
from tests.app.explanations.reading import words_in
from tests.app.explanations.test_browser import visit  # noqa: F401 (a fixture)
from tests.clients import run_page

CLIPPED = "parts => parts.filter(part => part.scrollWidth > part.clientWidth).length"
SMALLEST = """parts => Math.min(...parts.filter(part => part.checkVisibility() && part.textContent.trim())
    .map(part => parseFloat(getComputedStyle(part).fontSize) * part.currentCSSZoom))"""


def houses(scale):
    quality, area, noise = np.random.default_rng(0).integers(1, 10, (3, 200))
    rows = (f"{q},{a},{(9 * q + 3 * a + n) * scale:.12f}" for q, a, n in zip(quality, area, noise, strict=True))
    return "\n".join(["Overall.Quality,Neighborhood,price", *rows]).encode()


def test_a_name_breaks_between_its_words_and_stays_text():
    assert breakable("Overall.Qual") == "Overall.<wbr>Qual"
    assert breakable("Neighborhood") == "Neighborhood"
    assert breakable("<b>_MonthlyCharges") == "&lt;b&gt;_<wbr>Monthly<wbr>Charges"
    assert breakable("x" * 30).count("<wbr>") == 2
    assert re.findall(">([^<]+)<", two_lines("<flipper_length_mm")) == ["&lt;flipper_", "length_mm"]


@pytest.mark.parametrize(("scale", "power"), [(3000, "× 10⁹"), (1e-5, "× 10⁻⁸"), (2e-3, ""), (30, "")])
def test_variances_of_any_size_are_written_alike_in_sentence_table_and_formulas(client, scale, power):
    page = client.get(run_page(client, csv=houses(scale), steps=1, algorithm="cart")).text
    table = re.search(r'<table id="candidates".*?</table>', page, re.DOTALL)[0]
    assert re.findall('class="unit">([^<]+)', table) == [power] * 2 * bool(power)
    gain = re.search(r'class="deciding">.*?</svg>([^<]+)', table)[1]
    assert 3 <= len(re.sub(r"\D", "", gain).lstrip("0")) <= 6
    assert f"by {gain} {power}".strip() + ":" in words_in(page)
    assert f"<mn>{gain}</mn>" in page
    assert not re.search(r"<mn>\d{4}", page)


def test_a_mean_on_a_half_is_rounded_up_on_the_page(client):
    csv = b"x,y\n1,8.9\n2,8.7\n3,9.0\n4,9.05\n"
    path = run_page(client, csv=csv, algorithm="cart", columns={"y": "numeric"})
    for query in ("", "?tab=rows", "?tab=leaves"):
        words = words_in(client.get(path + query).text)
        assert "8.913" in words
        assert "8.912" not in words


@pytest.mark.parametrize(
    ("query", "viewport"), [("", (1280, 720)), ("?present=1&beside=rows", (1280, 720)), ("?beside=rows", (1024, 768))]
)
def test_large_figures_leave_room_for_names_and_buttons(visit, query, viewport):  # noqa: F811
    for scale in (3000, 30):
        page = visit(None, 1, query, viewport, csv=houses(scale), algorithm="cart")
        expect(page.locator("#candidates")).to_be_visible()
        assert page.locator("#decision .scroll").evaluate_all(CLIPPED) == 0


def test_the_branches_of_three_classes_fit(visit):  # noqa: F811
    page = visit("penguins", 1, viewport=(1280, 720))
    page.click("#topic-branches")
    expect(page.locator("#more .grid")).to_be_visible()
    assert page.locator("#decision .scroll").evaluate_all(CLIPPED) == 0


@pytest.mark.parametrize(
    ("query", "viewport"),
    [("", (390, 800)), *(("?present=1", size) for size in [(900, 500), (1024, 768), (1120, 640)])],
)
def test_no_part_of_a_formula_is_under_11_px(visit, query, viewport):  # noqa: F811
    page = visit("penguins", 1, query, viewport)
    assert page.locator("#decision msup").count()
    assert page.locator("#decision *").evaluate_all(SMALLEST) >= 11


def test_without_popovers_one_definition_shows_at_a_time(visit):  # noqa: F811
    page = visit("play-tennis", 1, algorithm="id3")
    page.add_init_script("delete HTMLElement.prototype.popover")
    page.reload()
    page.evaluate("document.querySelectorAll('[popover]').forEach(each => each.removeAttribute('popover'))")
    shown = page.locator(".definition:visible")
    expect(shown).to_have_count(0)
    page.locator(".term").first.click()
    expect(shown).to_be_in_viewport()
    page.click("#headline")
    expect(shown).to_have_count(0)

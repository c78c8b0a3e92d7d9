"""The Results views, as a browser lays them out."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browsing import MISFITS, assert_accessible, open_run, settle

OVERLAPS = """() => [...document.querySelectorAll("[data-frame] > svg.chart")].flatMap((chart) => {
    const labels = [...chart.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
    const meet = (a, b) => Math.min(a.right, b.right) > Math.max(a.left, b.left)
        && Math.min(a.bottom, b.bottom) > Math.max(a.top, b.top) + 3; // a box is taller than its letters
    return labels.flatMap(([text, box], at) =>
        labels.slice(0, at).filter(([, other]) => meet(box, other)).map(([other]) => `${text} covers ${other}`));
})"""


def house_prices():
    random = np.random.default_rng(0)
    areas = random.integers(400, 4000, 200)
    prices = (areas * random.lognormal(5, 0.3, len(areas))).round()
    return "area,price\n" + "".join(f"{area},{price}\n" for area, price in zip(areas, prices, strict=True))


@pytest.mark.parametrize(
    ("width", "height", "query"),
    [(1280, 720, "tab=importance&beside=fit.path"), (390, 800, "method=auto&tab=auto&beside=fit")],
)
def test_labels_neither_clip_nor_overlap_on_house_prices(new_page, width, height, query):
    page = new_page(viewport={"width": width, "height": height})
    open_run(page, "houses", csv=house_prices(), finish=True)
    page.goto(f"{page.url.partition('?')[0]}?{query}")
    expect(page.locator(".choice").first).to_be_attached()
    settle(page)
    assert page.locator("[data-frame] .axes text").count() > 12
    assert page.evaluate(MISFITS) == page.evaluate(OVERLAPS) == []
    assert_accessible(page)


def test_a_cell_lists_its_rows_beside_the_tree_and_the_matrix_stays(page):
    url = open_run(page, "penguins", max_depth=1, finish=True)
    mistake = page.request.get(f"{url}/confusion").json()["mistakes"][0]
    page.goto(f"{page.url}?tab=confusion&beside=rows&node=1")
    cell = page.get_by_title(f"{mistake['actual']}, predicted as {mistake['predicted']}")
    cell.click()
    expect(page.locator("#beside-rows tbody tr")).to_have_count(mistake["n"])
    expect(cell).to_have_attribute("aria-current", "true")
    assert_accessible(page)

"""Rows, Try an example and Fit make the most of little room."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.explanations.test_browser import visit  # noqa: F401 (a fixture)
from tests.app.explanations.test_sizes import CLIPPED, houses
from tests.browsing import settle
from tests.clients import ok, run_page


@pytest.mark.parametrize(("query", "viewport"), [("?tab=rows", (1280, 720)), ("?beside=rows", (1280, 600))])
def test_play_tennis_shows_whole(visit, query, viewport):  # noqa: F811
    page = visit("play-tennis", 0, query, viewport)
    settle(page)
    assert page.locator("#rows-list").evaluate_all(CLIPPED) == 0
    assert page.locator("#rows-list").evaluate("list => list.scrollHeight <= list.clientHeight")


@pytest.mark.parametrize("query", ["?beside=rows.regions", "?beside=rows&present=1"])
def test_the_controls_of_rows_fit_beside_the_tree(visit, query):  # noqa: F811
    page = visit("penguins", 0, query, (1024, 768))
    expect(page.locator("#rows-later")).to_be_in_viewport(ratio=1)
    assert page.locator("#tab-rows .tab-controls, #rows-count").evaluate_all(CLIPPED) == 0


def test_a_long_form_takes_the_free_height_and_starts_with_the_roots_attribute(visit):  # noqa: F811
    rows = [",".join([*(str(row * at % 7) for at in range(1, 12)), str(row), "ab"[row < 20]]) for row in range(40)]
    csv = "\n".join([",".join([*"abcdefghijk", "last", "class"]), *rows, *rows]).encode()
    page = visit(None, 1, "?tab=try", (1280, 720), csv=csv)
    expect(page.locator("#try-form label").first).to_have_text("last")
    expect(page.locator("#try-form label").nth(10)).to_be_in_viewport()
    page.locator("#try-form input:visible").first.fill("3")
    expect(page.locator("#try-predict")).to_be_in_viewport(ratio=1)
    page.click("#try-predict")
    expect(page.locator(".prediction")).to_be_in_viewport()


def test_an_actual_value_is_written_as_its_prediction_is(client):
    path = run_page(client, csv=houses(3000), steps=1, algorithm="cart")
    assert re.search(r"is really <b>\d+,000</b>", client.get(f"{path}?tab=try&try_on=row&try_row=train.0").text)
    assert re.search(r'"number">\d+,000<td class="number">\d+,\d{3}<', client.get(f"{path}?tab=rows").text)


def test_fit_lights_the_selected_nodes_rows_and_rings_the_selected_row(client):
    path = run_page(client, "hours-played", steps=1, algorithm="id3")
    for node in ok(client.get(f"/api{path}/tree"))["nodes"]:
        page = client.get(f"{path}?tab=fit&judged=train&node={node['id']}&node_row=train.0").text
        points = {kind: d.count("M") for kind, d in re.findall(r'class="scatter ([^"]+)" d="([^"]*)"', page)}
        assert (points["train"], points.get("train faint", 0), points["ring"]) == (node["n"], 14 - node["n"], 1)

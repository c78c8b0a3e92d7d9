"""Thresholds as people type them, and what the page says of a moved one."""

import pytest
from playwright.sync_api import expect

from engine import typed_override
from tests.app.models import planted
from tests.browsing import assert_accessible, open_run
from tests.clients import ok, run_page

PLAIN, COMMAS = "x,y\n0.5,a\n90,b\n400,a\n", "x;y\n0,5;a\n90,25;b\n400,5;a\n"
LARGE = "x,y\n10,a\n90000,b\n400000,a\n"
DATES = "x,y\n2024-01-01,a\n2024-06-01,b\n2024-12-01,a\n"
LABELS = 'x,y\n"low, cheap",a\nmid,b\nhigh,a\n'


@pytest.mark.parametrize(
    ("table", "text", "expected"),
    [
        *((PLAIN, text, ["18", "35", "65"]) for text in ("18, 35, 65", "18,35,65", "18;35; 65;", "18 35 65")),
        (PLAIN, "100,200,300", ["100", "200", "300"]),
        (PLAIN, "18, 350", ["18", "350"]),
        (PLAIN, "18, old", ["18", "old"]),
        (LARGE, "100,200", ["100,200"]),
        (LARGE, "1,000, 20,000", ["1,000", "20,000"]),
        (COMMAS, "18,35", ["18,35"]),
        (COMMAS, "18, 35", ["18", "35"]),
        *((COMMAS, text, ["1,5", "2,5"]) for text in ("1,5; 2,5", "1,5, 2,5", "1,5 2,5")),
        (DATES, "2024-03-01, 2024-09-01", ["2024-03-01", "2024-09-01"]),
        (DATES, "2024-03-01 12:30", ["2024-03-01 12:30"]),
        (LABELS, "low, cheap", ["low, cheap"]),
        (LABELS, "low, cheap; mid", ["low, cheap", "mid"]),
        (PLAIN, ";", [";"]),
    ],
)
def test_a_comma_parts_thresholds_unless_it_belongs_to_one(table, text, expected):
    kind = {"orders": {"x": ["low, cheap", "mid", "high"]}} if table is LABELS else {"columns": {"x": "numeric"}}
    model = planted(table, **kind)
    assert typed_override(model.task, model.splitter_at(0), 0, text).thresholds == expected


def test_bands_are_tried_and_applied(client):
    run, query = run_page(client, "iris", finish=True), {"node": 0, "node_attribute": 2, "node_cut": "2, 4, 5"}
    page = client.get(run, params=query).text
    assert "at 2, 4 and 5." in page
    assert (page.count('class="band-end"'), "The subtree stays" in page) == (3, False)
    client.post(f"{run}/nodes/0/split", params=query)
    assert ok(client.get(f"/api{run}"))["leaves"] == 4


def test_the_page_keeps_the_subtree_unless_told_and_the_api_only_if_told(client):
    run = run_page(client, "iris", finish=True, validation=0)
    api, query = f"/api{run}", {"node": 2, "node_attribute": 3, "node_cut": "1.35"}
    before = ok(client.get(api))
    assert "The subtree stays" in client.get(run, params=query).text
    client.post(f"{run}/nodes/2/split", params=query)
    moved = ok(client.get(api))
    assert (moved["step"], moved["done"]) == (before["step"] + 1, True)
    said = client.get(run, params={"node": 2}).text
    assert "moved by hand" in said
    assert "no longer divided any rows" in said
    for node in ok(client.get(f"{api}/tree"))["nodes"][3:]:
        assert "above it was moved by hand" in client.get(run, params={"node": node["id"]}).text
        assert ok(client.get(f"{api}/nodes/{node['id']}"))["reason"] == "by_hand"
    assert "moved by hand" in client.get(f"{run}/solution").text
    opened = ok(client.post("/api/runs/open", files={"file": client.get(f"{api}/save").content}), 201)
    assert opened["metrics"] == moved["metrics"]

    assert ok(client.post(f"{api}/undo"))["metrics"] == before["metrics"]
    client.post(f"{run}/nodes/2/split", params=query, data={"afresh": "true"})
    assert ok(client.get(api))["leaves"] == 3
    body = {"attribute": ok(client.get(f"{api}/nodes/2"))["attribute"], "threshold": 1.35}
    for more, leaves in (({}, 3), ({"keep_subtree": True}, moved["leaves"])):
        ok(client.post(f"{api}/undo"))
        assert ok(client.post(f"{api}/nodes/2/split", json=body | more))["leaves"] == leaves


def test_a_threshold_is_moved_by_keyboard(page):
    api = open_run(page, "iris", finish=True, validation=0)
    page.goto(f"{api.removeprefix('/api')}?node=2")
    page.fill("#cut", "1.65")
    page.press("#cut", "Enter")
    expect(page.locator("#afresh")).to_be_visible()
    assert_accessible(page)
    page.press("#apply", "Enter")
    expect(page.locator("#sentence")).to_contain_text("moved by hand")
    page.click("a[href*='/settings']")
    page.select_option("#set-hold_out_by", "0")
    expect(page.locator("#kind-0")).to_have_value("ignore")
    assert_accessible(page)

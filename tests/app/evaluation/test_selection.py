"""One selection, lit in the tree, Rows, Regions, Rules and Segments."""

import html
import re

import pytest
from playwright.sync_api import expect

from tests.browsing import assert_accessible, settle
from tests.clients import HTMX, ok, run_page

TOGETHER = "beside=rows.regions"
POINTS = """() => {
  const group = document.getElementById("region-points"), rows = group.dataset.rows.split(" ");
  return [...group.querySelectorAll("polyline")]
    .flatMap((line) => [...line.points].slice(1, -1).map((point) => [point.matrixTransform(line.getScreenCTM()), line]))
    .map(([{ x, y }, line], at) => ({ x, y, row: Number(rows[at]), lit: !line.closest(".faint") }));
}"""


@pytest.fixture
def open_page(new_page, key):
    def opened(url, **options):
        page = new_page(extra_http_headers={"Authorization": f"Bearer {key}"}, **options)
        page.goto(url)
        settle(page)
        return page

    return opened


def shown(client, path, view, query=""):
    reply = client.get(f"{path}/tabs/{view}?{query}", headers=HTMX)
    assert reply.status_code == 200
    return reply.text


def lit(text, kind):
    return [int(node) for node in re.findall(rf'id="{kind}-(\d+)"[^>]* aria-current', text)]


def count_of(text):
    return int(re.search(r'id="rows-count">(?:.* of )?(\d+)', text)[1])


def lit_points(text):
    corners = re.findall(r'points="0 0 (.*?) 0 0"', text.partition('class="faint"')[2].partition("</g>")[2])
    return len(" ".join(corners).split()) // 2


def lit_nodes(page):
    return {int(node.get_attribute("id")[1:]) for node in page.locator("#tree .node.lit").all()}


def distance(one, other):
    return ((one["x"] - other["x"]) ** 2 + (one["y"] - other["y"]) ** 2) ** 0.5


def loneliest(places, points):
    return max(places, key=lambda place: min(distance(place, point) for point in points if point is not place))


def test_a_node_lights_its_rows_points_rules_and_leaves(client):
    path = run_page(client, "iris", finish=True)
    nodes = ok(client.get(f"/api{path}/tree"))["nodes"]
    parents = {node["id"]: node["parent"] for node in nodes}

    def is_under(node, above):
        return node == above or (bool(node) and is_under(parents[node], above))

    for node in nodes[1:]:
        query = f"node={node['id']}"
        leaves = {leaf["id"] for leaf in nodes if not leaf["attribute"] and is_under(leaf["id"], node["id"])}
        assert count_of(shown(client, path, "rows", query)) == node["n"]
        assert lit_points(shown(client, path, "regions", query)) == node["n"]
        assert set(lit(shown(client, path, "rules", query), "rule")) == leaves
        assert set(lit(shown(client, path, "leaves", query), "leaf")) == leaves


def test_a_pruned_rule_lights_the_rows_that_it_covers_and_its_leaf_its_own(client):
    path = run_page(client, "noisy", validation=0.3, max_depth=5, finish=True)
    ok(client.post(f"/api{path}/prune", json={"method": "rules"}))
    rules = [rule for rule in ok(client.get(f"/api{path}/rules"))["rules"] if rule["dropped"]]
    assert rules
    for rule in rules:
        query = f"node={rule['leaf']}&rows_part=validation"
        own = ok(client.get(f"/api{path}/rows?node={rule['leaf']}&part=validation"))["total"]
        assert count_of(shown(client, path, "rows", query)) == rule["rows"] > own
        assert lit_points(shown(client, path, "regions", query)) == rule["rows"]
        assert count_of(shown(client, path, "rows", f"{query}&node_leaf=1")) == own
        assert f"Let go of Rule {rule['number']}:" in shown(client, path, "rules", query)
    for leaf in re.findall(r'id="leaf-(\d+)"', shown(client, path, "leaves")):  # even if its rule repeats another
        assert len(lit(shown(client, path, "rules", f"node={leaf}"), "rule")) == 1


def test_each_list_turns_to_the_page_of_a_row(client):
    path = run_page(client, "noisy", finish=True)
    listed = ok(client.get(f"/api{path}/rows?limit=1000"))
    for index in range(0, listed["total"], 83):
        row, query = listed["rows"][index], f"node=0&node_row=train.{index}"
        example = dict(zip(listed["columns"][:-1], row["cells"], strict=False))
        leaf = ok(client.post(f"/api{path}/predict", json={"rows": [example]}))["predictions"][0]["path"][-1]
        assert f'aria-current="true">{row["number"]}</a>' in shown(client, path, "rows", query)
        assert lit(shown(client, path, "rules", query), "rule") == [leaf]
        assert lit(shown(client, path, "leaves", query), "leaf") == [leaf]


def test_a_shared_row_lights_each_of_its_leaves(client):
    path = run_page(client, csv="a,y\nu,p\nu,p\nu,p\nv,q\nv,q\n,q\n", algorithm="c45", validation=0, steps=1)
    assert lit(shown(client, path, "leaves", "node_row=train.5&leaves_sort=leaf"), "leaf") == [1, 2]
    assert "Row 6 has no place on these axes" in shown(client, path, "regions", "node_row=train.5")


@pytest.mark.parametrize(
    "row", ["train", "train.", "train.-1", "train.٣", "train.99999", "x.1", "test.0", f"train.{10**30}"]
)
def test_a_row_that_is_not_there_or_is_put_away_is_not_selected(client, row):
    path = run_page(client, "penguins", test=0.2, steps=2)
    reply = client.get(f"{path}?tab=try&{TOGETHER}&node_row={row}&try_on=row&try_row={row}")
    assert reply.status_code == 200
    assert not re.search("let-go-row|try-taken|region-ring", reply.text)


@pytest.mark.parametrize("rows", [2, 12, 14])
def test_take_a_row_gets_through_all_without_repeats_and_names_each(client, rows):
    path = run_page(client, csv="a,y\n" + "".join(f"{at * 1.5},{'pq'[at % 2]}\n" for at in range(rows)), validation=0)
    text, taken = shown(client, path, "try"), []
    for turn in range(rows + 1):
        text = shown(client, path, "try", html.unescape(re.search(r'id="try-fill".*?href=".*?\?(.*?)"', text)[1]))
        taken.append(int(re.search(r"Row (\d+) is really", text)[1]))
        assert float(re.search(r'name="try_0" value="(.*?)"', text)[1]) == (taken[-1] - 1) * 1.5
        assert f"{turn % rows + 1} of {rows} taken" in text
    assert sorted(taken[:-1]) == list(range(1, rows + 1))
    assert taken[-1] == taken[0]


def test_no_path_names_an_attribute_twice(client):
    path = run_page(client, "noisy", validation=0.3, finish=True)
    names = ok(client.get(f"/api{path}/rows"))["columns"][:-1]
    deepest = max(ok(client.get(f"/api{path}/tree"))["nodes"], key=lambda node: node["depth"])
    assert deepest["depth"] > len(names)
    query = f"node={deepest['id']}&try_on=row&try_row=train.0"
    texts = [shown(client, path, view, query) for view in ("rows", "try", "rules", "leaves")]
    ok(client.post(f"/api{path}/prune", json={"method": "rules"}))
    texts.append(shown(client, path, "rules", query))
    assert "<del>" in texts[-1]
    for phrase in re.findall(r">([^<]*[≤;][^<]*)<", re.sub("</?i>|</span> <span>", "", "".join(texts))):
        assert all(phrase.count(name) <= 1 for name in names), phrase
        assert "… " in phrase or phrase.count("≤") <= max(sum(name in phrase for name in names), 1), phrase


def test_a_row_lights_the_rest_and_its_list_stays_put(client, open_page):
    path = run_page(client, "penguins", max_depth=3, finish=True)
    page = open_page(f"{path}?node=0&tab=rules&{TOGETHER}")
    page.click("#rows-later")
    row = page.locator(".data-rows tbody tr", has=page.locator("#row-40"))
    row.scroll_into_view_if_needed()
    before = row.bounding_box()
    row.locator("td").first.click()
    expect(page.locator("#row-40")).to_have_attribute("aria-current", "true")
    settle(page)
    assert row.bounding_box()["y"] == before["y"]

    listed = ok(client.get(f"/api{path}/rows?offset=40&limit=1"))
    example = dict(zip(listed["columns"][:-1], listed["rows"][0]["cells"], strict=False))
    nodes = ok(client.post(f"/api{path}/predict", json={"rows": [example]}))["predictions"][0]["path"]
    assert lit_nodes(page) == set(nodes)
    expect(page.locator(".rule-list .chosen a")).to_have_id(f"rule-{nodes[-1]}")
    ring, point = page.locator("#region-ring").bounding_box(), next(p for p in page.evaluate(POINTS) if p["row"] == 40)
    assert distance({"x": ring["x"] + ring["width"] / 2, "y": ring["y"] + ring["height"] / 2}, point) < 1.5
    assert_accessible(page)

    page.keyboard.press("Escape")
    expect(page.locator("#region-ring, #tree .node.lit, [data-list] .chosen")).to_have_count(0)
    assert row.bounding_box()["y"] == before["y"]


@pytest.mark.parametrize("by_touch", [False, True])
def test_a_point_selects_its_row_and_a_region_its_node(client, open_page, by_touch):
    path = run_page(client, "penguins", max_depth=2, finish=True)
    page = open_page(f"{path}?node=0&tab=regions&beside=rows.leaves", has_touch=by_touch)
    press = page.touchscreen.tap if by_touch else page.mouse.click
    points = page.evaluate(POINTS)
    point = loneliest([point for point in points if point["row"] > 100], points)
    press(point["x"] + 1, point["y"])
    expect(page.locator(f"#row-{point['row']}[aria-current]")).to_be_in_viewport()
    expect(page.locator(".leaves .chosen")).to_be_in_viewport()

    region = page.locator("#region-links a").first
    box, node = region.bounding_box(), region.get_attribute("id").removeprefix("region-")
    corners = [{"x": box["x"] + x, "y": box["y"] + y} for x in (9, box["width"] - 9) for y in (9, box["height"] - 9)]
    press(*loneliest(corners, points).values())
    expect(page.locator("#tree [aria-selected=true]")).to_have_id(f"n{node}")
    expect(page.locator(".leaves .chosen a")).to_have_id(f"leaf-{node}")
    expect(page.locator("#region-outline")).to_have_attribute("d", region.locator("path").get_attribute("d"))

    outside = loneliest([point for point in page.evaluate(POINTS) if not point["lit"]], points)
    press(outside["x"], outside["y"])
    expect(page.locator(".data-rows tfoot")).to_contain_text("is not in this list")
    page.click("#regions-let-go-node")
    expect(page.locator("[data-let-go], .faint polyline")).to_have_count(0)


def test_the_views_follow_the_steps_and_the_keys_in_present(client, open_page):
    path = run_page(client, "penguins", steps=1)
    page = open_page(f"{path}?present=1&tab=rules&{TOGETHER}")
    page.keyboard.press("ArrowRight")
    rows = ok(client.get(f"/api{path}/rows?node=1"))["total"]
    expect(page.locator("#rows-count")).to_contain_text(f"of {rows}")
    expect(page.locator(".rule-list .chosen")).to_have_count(2)
    assert rows - 2 <= sum(point["lit"] for point in page.evaluate(POINTS)) <= rows  # two lack their measurements

    for links, after in (".data-rows a", "#rows-let-go-row"), ("#region-links a", "#regions-let-go-node"):
        page.locator(links).first.focus()
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        expect(page.locator(links).nth(1)).to_have_attribute("aria-current", "true")
        expect(page.locator(links).nth(1)).to_be_focused()
        expect(page.locator(after)).to_be_visible()


def test_a_selected_row_can_be_tried_and_changed(client, open_page):
    page = open_page(f"{run_page(client, algorithm='id3', finish=True)}?node=0&tab=try&beside=rows")
    page.click("#row-0")
    page.click("#try-selected")
    expect(page.locator("#try-taken")).to_contain_text("Row 1 is really No")
    page.get_by_label("Outlook", exact=True).select_option("Overcast")
    expect(page.locator("#try-taken")).to_contain_text("Row 1, changed")
    expect(page.locator("#try-answer strong")).to_have_text("Yes")
    expect(page.locator("#tree .node.lit")).to_have_count(2)


def test_rows_are_picked_without_javascript(client, new_page, key):
    page = new_page(extra_http_headers={"Authorization": f"Bearer {key}"}, java_script_enabled=False)
    page.goto(f"{run_page(client, algorithm='id3', finish=True)}?node=0&tab=leaves&{TOGETHER}")
    page.click("#row-2")
    expect(page.locator(".leaves .chosen")).to_contain_text("Outlook is Overcast")
    expect(page.locator("#region-ring")).to_be_visible()

"""The inspector's data and result views of an ensemble, and their routes."""

import html
import re

import pytest
from playwright.sync_api import expect

from app.datasets.examples import EXAMPLES
from tests.browsing import assert_accessible
from tests.clients import HTMX, ok, run_page

TABS = "rows", "regions", "try", "importance", "outline", "rules", "leaves"
ROW = "try_on=row&try_row=train.0"


def book(client, name, **how):
    return run_page(client, name, **{"finish": True} | EXAMPLES[name].settings | how)


def tab(client, path, key, query=""):
    reply = client.get(f"{path}/tabs/{key}?{query}", headers=HTMX)
    assert reply.status_code == 200, reply.text
    return reply.text


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def sizes(markup):
    """Of the marks, by row: 0 for a hollow one."""
    rows = map(int, re.search(r'data-rows="([^"]*)"', markup)[1].split())
    layers = re.findall(r'url\(#([mo])\d+\)"(?: stroke-width="([\d.]+)")? points="0 0 ([^"]*) 0 0"', markup)
    drawn = [float(size or 1) * (kind == "m") for kind, size, points in layers for _ in points.split()[::2]]
    return [size for _, size in sorted(zip(rows, drawn, strict=True))]


@pytest.mark.parametrize(
    ("dataset", "settings"),
    [
        ("penguins", {"ensemble": "forest", "convention": "sklearn", "max_depth": 2}),
        ("play-tennis", {"ensemble": "adaboost"}),
        ("penguins", {"ensemble": "gradient_boosting", "l2": 1, "subsample": 0.5, "max_depth": 1}),
        ("penguin-mass", {"ensemble": "gradient_boosting", "criterion": "absolute_error", "max_depth": 1}),
        ("dosage", {"ensemble": "bagging"}),
    ],
)
def test_every_view_shows_at_every_stage_of_a_round(client, dataset, settings):
    path = run_page(client, dataset, finish=True, trees=2, **settings)
    target = ok(client.get(f"/api{path}"))["settings"]["target"]
    queries = (
        "step=0",
        f"step=1&up={target}&rows_wrong=1",
        f"step=4&up={target}&rows_part=validation&node=1&node_row=validation.1",
        "member=0&node=1&node_row=train.1&method=rules",
        f"member=99&rows_whole=1&up={target}&node_cell=0.1",
    )
    for query in queries:
        for key in (*TABS, "fit" if dataset in ("penguin-mass", "dosage") else "confusion"):
            assert not tab(client, path, key, f"{query}&{ROW}").count("nan")


def test_points_are_as_large_as_the_books_weights_and_draws(client):
    path = book(client, "adaboost-ten-points")
    assert sizes(tab(client, path, "regions", "step=0")) == [1] * 10
    assert sizes(tab(client, path, "regions", "member=0")) == [0.8] * 6 + [1.3] * 3 + [0.8]  # √(10/14) and √(10/6)
    drawn = sizes(tab(client, book(client, "bagging-ten-points"), "regions", "member=0"))
    assert drawn == [0.9, 1.2, 0.9, 1.2, 0.9, 0.9, 0, 0, 1.2, 0]


@pytest.mark.parametrize(
    ("name", "working"),
    [
        ("bagging-ten-points", "1 6 of 10 votes -1 4 of 10 votes"),
        ("adaboost-ten-points", "α for 1 0.424 + 0.650 = 1.073 α for -1 0.752"),
        ("troll-2", "Log odds of Yes 0.693 + 0.8 × 2.007 = 2.299 P(Yes) 1 / (1 + e −2.299 ) = 0.909"),
        ("troll-2", "Start 0.693 1 1.500 1.200 1.893 2 0.507 0.406 2.299"),
        ("body-weight", "Sum 71.167 + 0.1 × 31.983 = 74.365"),
    ],
)
def test_an_example_adds_up_as_in_the_book(client, name, working):
    assert working in words(tab(client, book(client, name), "try", ROW))


def test_a_cell_of_the_confusion_matrix_lists_the_ensembles_rows(client):
    for method in ("forest", "gradient_boosting"):
        path = run_page(client, "noisy", finish=True, ensemble=method, trees=5, max_depth=2)
        for part in ("train", "validation"):
            cells = re.findall(
                r'href="[^?]*\?([^"]*node_cell[^"]*)"[^>]*>(\d+)<',
                tab(client, path, "confusion", f"judged={part}&member=1"),
            )
            matrix = ok(client.get(f"/api{path}/confusion?part={part}"))["matrix"]
            assert [int(count) for _, count in cells] == [count for row in matrix for count in row if count]
            for query, count in cells:
                listed = words(tab(client, path, "rows", html.unescape(query)))
                assert re.search(rf"(of {count}|{count} rows?) The whole ensemble’s answers", listed)


def test_a_members_rows_are_its_own_sample(client):
    path = book(client, "bagging-ten-points")
    own, whole = (ok(client.get(f"/api{path}/rows?{query}")) for query in ("member=0", ""))
    assert [(row["cells"][0], row["weight"]) for row in own["rows"]] == [
        ("0.1", 1), ("0.2", 2), ("0.3", 1), ("0.4", 2), ("0.5", 1), ("0.6", 1), ("0.9", 2),
    ]  # fmt: skip
    assert [sum(row["error"] for row in each["rows"]) for each in (own, whole)] == [1, 0]
    assert [ok(client.get(f"/api{path}/confusion?{query}"))["accuracy"] for query in ("member=0", "")] == [0.7, 1]
    assert "Tree 1’s sample; 3 out of bag" in words(tab(client, path, "rows", "member=0"))
    assert "Tree 1. One rule for each leaf" in (rules := words(tab(client, path, "rules", "member=0")))
    assert "From 4 drawn rows." in rules
    assert client.get(f"/api{path}/rows?member=10").status_code == 404


def test_residuals_stand_beside_the_real_target(client):
    path = book(client, "troll-2", l2=0)
    assert "P(Yes) Residual" in (listed := words(tab(client, path, "rows", "member=0")))
    assert "Yes 0.6667 0.3333" in listed
    assert ok(client.get(f"/api{path}/rows?member=0"))["rows"][0]["cells"][-1] == "Yes"
    for route in ("rows", "regions", "residuals", "importance"):
        assert client.get(f"/api{path}/{route}?member=0").status_code == 200
        assert "training rows' residuals" in client.get(f"/api{path}/{route}?member=0&part=validation").text


def test_the_regions_of_the_whole_and_of_one_member(client):
    path = f"/api{book(client, 'adaboost-ten-points')}/regions"
    whole, first = ok(client.get(path)), ok(client.get(f"{path}?member=0"))
    assert (whole["x"]["edges"][1:-1], whole["predictions"]) == ([2.5, 5.5, 8.5], [["1", "-1", "1", "-1"]])
    assert whole["shares"][0][0] == pytest.approx(1.073290 / 1.825329)
    assert (first["x"]["edges"][1:-1], "shares" in first) == ([2.5], False)


def test_an_examples_terms_open_their_trees(page):
    run = page.request.post("/api/runs", data={"dataset": "moons", "ensemble": "forest", "trees": 30}).json()["id"]
    page.request.post(f"/api/runs/{run}/finish")
    page.goto(f"/runs/{run}?tab=try&beside=regions.rows&{ROW}")
    page.click("#terms-earlier")
    page.click("#term-13")
    expect(page.locator("#try-path")).to_contain_text("Path in tree 14")
    expect(page.locator("#try-terms .chosen a")).to_have_text("14")
    expect(page.locator("#try-totals")).to_contain_text("of 30 votes")
    page.locator("#region-links a").first.dispatch_event("click")
    expect(page.locator("#rows-selection")).to_contain_text("Tree 14: ")
    assert_accessible(page)

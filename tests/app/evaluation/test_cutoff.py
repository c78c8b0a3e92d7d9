"""The ROC view and the Segments view, with their routes."""

import csv
import io
import re
from html import unescape

import numpy as np
import pytest
from playwright.sync_api import expect

from app.evaluation.curves import CURVES
from tests.browsing import MISFITS, assert_accessible, open_run, settle
from tests.clients import HTMX, finished, ok, run_page

# Three leaves, in which 3 of 4, 2 of 6 and 0 of 10 rows are p.
SMALL = "x,y\n" + "a,p\n" * 3 + "a,n\n" + "b,p\n" * 2 + "b,n\n" * 4 + "c,n\n" * 10
BY_LEAF = {"csv": SMALL, "algorithm": "id3", "validation": 0}
COSTS = {"p": {"n": 5}}


def figures(text):
    return {key: unescape(shown) for key, shown in re.findall(r'data-figure="(\w+)">([^<]*)', text)}


def test_the_curve_by_hand(client):
    url, _ = finished(client, **BY_LEAF)
    found = ok(client.get(f"{url}/roc"))
    assert (found["positive"], found["part"], found["auc"]) == ("p", "train", pytest.approx(67.5 / 75))
    assert found["points"][0] == {"cutoff": None, "tpr": 0, "fpr": 0, "precision": None, "lift": None, "share": 0}
    expected = [[3 / 4, 3 / 5, 1 / 15, 3 / 4, 3, 0.2], [1 / 3, 1, 1 / 3, 1 / 2, 2, 0.5], [0, 1, 1, 1 / 4, 1, 1]]
    assert np.allclose([list(point.values()) for point in found["points"][1:]], expected)
    assert [one["n"] for one in found["calibration"]] == [10, 6, 4]
    few = ok(client.get(f"{url}/roc?points=2"))
    assert (len(few["points"]), few["total"], few["auc"]) == (2, 4, found["auc"])


def test_what_has_no_curve_is_refused_or_null(client):
    iris, numbers = finished(client, "iris")[0], finished(client, "hours-played")[0]
    boosted = finished(client, "imbalanced", ensemble="gradient_boosting", trees=1)[0]
    for path, words in (
        (f"{iris}/roc", "one class against the rest"),
        (f"{iris}/roc?positive=rose", "no class"),
        (f"{iris}/segments?positive=rose", "no class"),
        (f"{numbers}/roc", "numeric target"),
        (f"{numbers}/segments?positive=a", "numeric target"),
        (f"{boosted}/roc?member=0", "residuals"),
        (f"{boosted}/roc?part=test", "no test rows"),
    ):
        assert words in ok(client.get(path), 422)["detail"]
    name = ok(client.get(f"{iris}/confusion"))["labels"][0]
    assert ok(client.get(f"{iris}/roc", params={"positive": name}))["auc"] == 1
    alike = finished(client, csv="x,y\na,p\nb,p\n", validation=0)[0]
    found = ok(client.get(f"{alike}/roc?positive=p"))
    assert (found["auc"], found["points"][-1]["fpr"]) == (None, None)
    assert "no cut-off can tell them apart" in client.get(f"{alike.removeprefix('/api')}?tab=cutoff&cutoff=0.5").text


def test_a_typed_cutoff_gives_figures_to_check_by_hand(client):
    path = run_page(client, finish=True, costs=COSTS, **BY_LEAF)
    for typed in ("0.3", "0,3", "30%25"):
        text = client.get(f"{path}?tab=cutoff&cutoff={typed}").text
        shown = figures(text)
        assert [shown[key] for key in ("tp", "fn", "fp", "tn", "called")] == ["5", "0", "5", "10", "10"]
        assert (shown["precision"], shown["recall"], shown["share"]) == ("50.0%", "100.0%", "50.0%")
        assert (shown["terms"], shown["cost"]) == ("0 × 5 + 5 × 1", "5")
    assert len(re.findall(r'class="node leaf lit', text)) == 2
    assert "this run, the cheapest" in text
    assert [stop["cutoff"] for stop in ok(client.get(f"{path}/cutoff/stops"))] == ["1", "0.75", "0.1667", "0"]
    assert "Cost <strong>5</strong>" in client.get(f"{path}?tab=confusion").text


@pytest.mark.parametrize(
    "settings",
    [
        {"dataset": "imbalanced", "max_depth": 3, "class_weight": "balanced"},
        {"dataset": "penguins", "max_depth": 2},
        {"dataset": "play-tennis", "pruning": "rules"},
        {"dataset": "moons", "ensemble": "gradient_boosting", "trees": 5},
    ],
)
def test_every_curve_is_drawn_whatever_is_asked(client, settings):
    path = run_page(client, **settings)
    for query in ("cutoff=nan&positive=9", "cutoff=1&positive=2&judged=train", "cutoff=-0&judged=test"):
        for curve in CURVES:
            text = client.get(f"{path}?tab=cutoff&curve={curve}&{query}").raise_for_status().text
            assert not re.search(
                r"\b(nan|inf)\b", re.search('<svg id="cutoffs".*?</svg>', text, re.DOTALL)[0].split(">", 1)[1]
            )
            assert ("Type a probability" in text) == ("nan" in query)
        client.post(f"/api{path}/finish")


def test_using_a_cutoff_starts_a_run_with_the_tree_on_view(client):
    path = run_page(client, "imbalanced", steps=9)
    query = "?tab=cutoff&cutoff=0.05&step=4"
    foretold = figures(client.get(path + query).text)
    new = client.post(f"{path}/cutoff{query}", headers=HTMX).headers["hx-redirect"]
    assert figures(client.get(new).text) == foretold
    url = f"/api{new.partition('?')[0]}"
    assert ok(client.get(url))["settings"]["cutoff"] == 0.05
    ok(client.post(f"/api{path}/rewind", json={"step": 4}))
    trees = (ok(client.get(f"{each}/tree"))["nodes"] for each in (url, f"/api{path}"))
    after, before = ([node | {"prediction": None} for node in tree] for tree in trees)
    assert after == before
    cells = [str(n) for line in ok(client.get(f"{url}/confusion"))["matrix"] for n in line]
    assert sorted(cells) == sorted(foretold[key] for key in ("tp", "fn", "fp", "tn"))
    assert client.post(f"{path}/cutoff?cutoff=7").status_code == 422
    assert client.post(f"{run_page(client, 'iris')}/cutoff?cutoff=0.3").status_code == 422


@pytest.mark.parametrize("settings", [{}, {"ensemble": "gradient_boosting", "trees": 2}])
def test_a_copy_with_a_cutoff_names_it_and_has_no_arrow(client, settings):
    path = run_page(client, "imbalanced", finish=True, **settings)
    new = client.post(f"{path}/cutoff?cutoff=0.05", headers=HTMX).headers["hx-redirect"]
    for page, is_copy in ((client.get(path).text, False), (client.get(new).text, True)):
        assert (" · cut-off 0.05 · " in page, '<span id="score-change"></span>' in page) == (is_copy, is_copy)


def test_the_header_says_when_costs_decide(client):
    for costs in (COSTS, None):
        assert (" · least cost · " in client.get(run_page(client, costs=costs, **BY_LEAF)).text) == bool(costs)


def test_segments_come_best_first(client):
    url, _ = finished(client, **BY_LEAF)
    found = ok(client.get(f"{url}/segments"))
    assert found["segments"][0] == {
        "leaf": 1, "rule": "x is a", "prediction": "p", "n": 4, "share": 0.2, "rate": 0.75, "lift": 3,
        "validation": None,
    }  # fmt: skip
    assert [one["rate"] for one in found["segments"]] == pytest.approx([3 / 4, 1 / 3, 0])
    assert ok(client.get(f"{url}/segments?offset=1&limit=1")) == found | {"segments": found["segments"][1:2]}


@pytest.mark.parametrize(
    "settings",
    [
        {"dataset": "penguins", "algorithm": "c45"},
        {"dataset": "penguin-mass", "max_depth": 2},
        {"dataset": "penguins", "ensemble": "gradient_boosting", "trees": 1},
    ],
)
def test_the_file_has_the_segments_of_the_route(client, settings):
    url, run = finished(client, **settings)
    found = ok(client.get(f"{url}/segments"))["segments"]
    assert sum(one["validation"]["n"] for one in found) == pytest.approx(run["metrics"]["validation"]["n"])
    file = client.get(f"{url.removeprefix('/api')}/segments.csv").content.decode("utf-8-sig")
    _, *lines = csv.reader(io.StringIO(file))
    assert [(int(line[0]), line[1], float(line[5]), float(line[7])) for line in lines] == [
        (one["leaf"], one["rule"], one["rate"], one["validation"]["n"]) for one in found
    ]


def test_the_file_of_an_ensembles_segments_is_named_after_its_tree(client):
    forest, _ = finished(client, dataset="play-tennis", ensemble="forest", trees=3)
    single, _ = finished(client, dataset="play-tennis")
    for url, query, ending in (forest, "", "tree-3"), (forest, "?member=0", "tree-1"), (single, "", "tennis"):
        reply = client.get(f"{url.removeprefix('/api')}/segments.csv{query}")
        assert f"{ending}-segments.csv" in reply.headers["content-disposition"]


def test_names_stay_text_in_the_file_and_on_the_page(client):
    path = run_page(client, csv="=SUM(A1)<i>,y\na,@cmd\na,@cmd\nb,<b>{0}\n", finish=True, validation=0)
    _, *lines = csv.reader(io.StringIO(client.get(f"{path}/segments.csv?leaves_sort=-train_n").text))
    assert lines[0][1:3] == ["'=SUM(A1)<i> is a", "'@cmd"]
    text = client.get(f"{path}?tab=cutoff&cutoff=0.5&beside=leaves").raise_for_status().text
    assert "<b>{0}" not in text
    assert "A1)<i>" not in text


def test_a_node_shows_its_validation_rate(client):
    path = run_page(client, "noisy", steps=1)
    best = ok(client.get(f"/api{path}/segments"))
    leaf, held = best["segments"][0]["leaf"], best["segments"][0]["validation"]
    text = client.get(f"{path}?node={leaf}").text
    assert text.count(f"{held['n']:.0f} validation rows: {held['rate']:.1%} {best['positive']}") == 2
    assert f">val. {held['rate']:.0%}<" in text
    assert ">val. " not in client.get(run_page(client, steps=1)).text
    assert (
        "validation row"
        not in client.get(run_page(client, "noisy", steps=1, validation=0))
        .text.partition('id="tree"')[2]
        .partition("</svg>")[0]
    )


def test_the_figures_follow_a_drag_and_the_keys(page):
    page.goto(open_run(page, "small", finish=True, **BY_LEAF).removeprefix("/api") + "?tab=cutoff")
    settle(page)
    expect(page.locator("#cutoff")).to_have_value("0.5")
    box, hits = page.locator("#cutoffs").bounding_box(), page.locator(".called [data-figure=tp]")
    page.mouse.move(box["x"] + 60, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 5)
    expect(hits).to_have_text("5")
    expect(page.locator("#cutoff")).to_have_value("0.33")
    page.mouse.up()
    expect(page.locator("#tree .leaf.lit")).to_have_count(2)
    page.locator("#cutoffs").press("Home")
    expect(hits).to_have_text("0")
    page.locator("#cutoffs").press("End")
    expect(page.locator("#tree .leaf.lit")).to_have_count(3)
    assert_accessible(page)
    assert not page.evaluate(MISFITS)

    before = page.url.partition("?")[0]
    page.locator("#cutoff").fill("0.2")
    page.locator("#use-cutoff").click()
    page.wait_for_url(lambda url: not url.startswith(before))
    expect(page.locator("#cutoff")).to_have_value("0.2")
    page.locator("#group-model").click()
    page.locator("#to-leaves").click()
    expect(page.locator(".leaves td.clip")).to_have_text(["p", "p", "n"])
    assert_accessible(page)


def test_a_tap_moves_the_cutoff_and_so_does_a_plain_form(client, new_page, key):
    path = run_page(client, finish=True, **BY_LEAF) + "?tab=cutoff&curve=gains"
    headers = {"Authorization": f"Bearer {key}"}
    page = new_page(extra_http_headers=headers, has_touch=True)
    page.goto(path)
    settle(page)
    page.locator("#cutoffs").tap()
    expect(page.locator("#tree .leaf.lit")).to_have_count(2)
    page = new_page(extra_http_headers=headers, java_script_enabled=False)
    page.goto(path)
    page.locator("#cutoff").fill("0.1")
    page.locator("#cutoff").press("Enter")
    expect(page.locator(".called [data-figure=fp]")).to_have_text("5")
    page.locator("#use-cutoff").click()
    expect(page).not_to_have_url(re.compile(path.partition("?")[0]))
    expect(page.locator("#cutoff")).to_have_value("0.1")

"""The workbench around an ensemble: its strip, its toolbar, its timeline and its Members view."""

import html
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import engine
from app.datasets.examples import EXAMPLES
from app.drawing.charts import LINE
from app.drawing.strip import strip_of
from app.web.figures import percent
from app.workbench.timeline import _apart
from tests.app.workbench.test_routes import address, text_of
from tests.app.workbench.test_timeline import curve, timeline_of
from tests.browsing import MISFITS, assert_accessible, open_run, settle
from tests.clients import HTMX, ok, run_page

TEN_POINTS = {"dataset": "adaboost-ten-points", **EXAMPLES["adaboost-ten-points"].settings}


def press(client, page, button):
    return client.post(address(page, button), follow_redirects=True)


def submit(client, page, form):
    return client.post(
        html.unescape(re.search(rf'id="{form}"[^>]* action="([^"]*)"', page.text)[1]), follow_redirects=True
    )


def tiles(page):
    """Their titles, and that of the open one."""
    found = re.findall(r'class="tile[^"]*" title="([^"]*)"([^>]*)>', page.text)
    return [title for title, _ in found], next(title for title, rest in found if "aria-current" in rest)


def words(page, element, tag):
    inside = re.search(rf'id="{element}"[^>]*>(.*?)</{tag}>', page.text, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inside)).split())


def test_next_tree_is_one_press_that_back_undoes(client):
    page = client.get(run_page(client, **TEN_POINTS))
    assert "before the first round" in page.text
    assert 'id="methods"' not in page.text
    page = press(client, page, "step")
    assert (text_of(page, "moment-now"), words(page, "score-change", "summary")) == ("1", "")
    page = press(client, press(client, page, "next-tree"), "next-tree")
    assert [title.split(", ")[1] for title in tiles(page)[0]] == ["α 0.424", "α 0.650"]
    assert "Training accuracy 70.0% after 2 of 3 rounds." in words(page, "announcement", "p")
    assert words(press(client, page, "finish"), "score-change", "summary") == "▲ 30.0"
    for _ in range(3):
        page = client.post(f"{page.url.path}/undo", follow_redirects=True)
    assert text_of(page, "moment-now") == "1"


def test_only_the_newest_tree_is_edited_and_an_earlier_one_is_gone_on_from(client):
    run = run_page(client, **TEN_POINTS, finish=True)
    assert 'id="prune-here"' in client.get(f"{run}?member=2&node=0").text
    assert 'id="node-actions"' not in client.get(run).text  # the tree's joining is on view, and no node
    page = client.get(f"{run}?to_tree=1")
    assert tiles(page)[1].startswith("Tree 1,")
    assert 'id="prune-here"' not in page.text
    assert "drop the 2 trees after it" in page.text
    page = submit(client, page, "go-on-form")
    assert len(tiles(page)[0]) == 1
    page = submit(client, client.get(f"{run}?node=0"), "prune-here-form")
    assert tiles(page)[1] == "Tree 1, growing"
    assert 'id="restore"' in page.text


def test_the_members_view_is_the_books_table_of_rounds(client):
    page = client.get(run_page(client, **TEN_POINTS, finish=True) + "?tab=members")
    assert words(page, "members-list", "div") == (
        "Accuracy so far Tree Error α Leaves Training "
        "1 0.300 0.424 2 70.0% 2 0.214 0.650 2 70.0% 3 best 0.182 0.752 2 100.0%"
    )
    assert 'id="to-members"' not in client.get(run_page(client) + "?tab=leaves").text


def test_the_timeline_has_each_rounds_scores_and_keeps_the_best(client):
    run = run_page(client, "noisy", ensemble="bagging", trees=12, test=0.2, validation=0.2, finish=True)
    members = [member["metrics"] for member in ok(client.get(f"/api{run}/members"))["members"]]
    for rounds in (1, 5, 12):
        timeline = timeline_of(client.get(f"{run}?to_round={rounds}"))
        for rows, name in (("train", "training"), ("validation", "validation"), ("out_of_bag", "out of bag")):
            points, dot, label = curve(timeline, rows)
            assert (dot, label) == (points[rounds - 1], f"{name} {percent(members[rounds - 1][rows]['accuracy'])}")
    assert "test" not in timeline
    single = ok(client.get("/api" + run_page(client, "noisy", test=0.2, validation=0.2, finish=True)))
    assert f">one tree {percent(single['metrics']['validation']['accuracy'])}<" in timeline

    best = 1 + int(np.argmax([metrics["validation"]["accuracy"] for metrics in members]))
    page = client.get(run)
    assert text_of(page, "keep-best") == f"Keep the best: {best} trees"
    page = submit(client, page, "keep-form")
    assert (len(tiles(page)[0]), text_of(page, "best-is")) == (best, f"Best: {best} trees")
    assert "· optimistic" in page.text
    assert tiles(press(client, page, "back"))[1].startswith("Tree 12,")


def test_a_round_of_several_classes_has_a_tree_for_each(client):
    run = run_page(client, "iris", ensemble="gradient_boosting")
    ok(client.post(f"/api{run}/step", json={"count": 5, "unit": "tree"}))
    page = client.get(run)
    assert tiles(page)[1].startswith("Tree 5, round 2, for Iris-versicolor")
    assert text_of(page, "ramp-name") == "Residual of Iris-versicolor"
    assert "after 1 of 100 rounds" in timeline_of(page)
    page = client.get(address(client.get(f"{run}?to_round=0"), "next-tree"))
    assert [title[:33] for title in tiles(page)[0]] == ["Tree 1, round 1, for Iris-setosa,"]


@pytest.mark.parametrize("ensemble", [None, "forest", "gradient_boosting"])
def test_nonsense_is_passed_over(client, ensemble):
    run = run_page(client, "golf", steps=1, ensemble=ensemble)
    for query in (
        "member=99",
        "member=-1&to_tree=0",
        "to_tree=999&to_round=x",
        "to_round=99",
        "method=auto&path_tree=1",
    ):
        assert client.get(f"{run}?tab=members&{query}", headers=HTMX).status_code == 200, query
    assert client.post(f"{run}/keep", headers=HTMX).status_code == 422
    assert client.post(f"{run}/single-tree").status_code == 204


def test_the_strip_is_a_window_that_stays_still_while_a_tile_in_it_is_opened():
    model = engine.start({"x": [1, 2, 3, 4], "y": list("aabb")}, ensemble="bagging", trees=40).finish()
    windows = [[tile.number for tile in strip_of(model, opened, 700).tiles] for opened in range(40)]
    assert windows == [list(range(opened // 10 * 10, opened // 10 * 10 + 10)) for opened in range(40)]
    assert [tile.number for tile in strip_of(model, 17, 0).tiles] == [17]


def test_a_curve_is_not_worked_out_again_at_each_step_yet_follows_an_edit(monkeypatch):
    table = EXAMPLES["noisy"].table()
    model = engine.start(table, ensemble="adaboost").completed(20)
    scores, scored, measure = model.curve("validation"), set(), type(model.stages).measure

    def watched(stages, members, rounds, rows, metric):
        scored.add((rows, rounds))
        return measure(stages, members, rounds, rows, metric)

    monkeypatch.setattr(type(model.stages), "measure", watched)
    assert model.completed(1).stepped(2).curve("validation")[:21].tolist() == scores.tolist()
    assert [rounds for rows, rounds in scored if rows == "validation"] == [21]
    edited = model.at(model.step_after(3)).edited(lambda tree: tree.pruned_at(0)).completed(9)
    for other in (edited, model.at(5), model):
        steps = map(other.step_after, range(other.rounds + 1))
        assert other.curve("validation").tolist() == [other.score("validation", step) for step in steps]


@pytest.mark.parametrize("heights", [[7, 7, 7, 7], [63, 60, 63, 61], [30, 7, 35, 33], [10, 40]])
def test_the_curves_labels_keep_their_order_and_stay_apart(heights):
    placed = np.array(_apart(heights, 7, 63))[np.argsort(heights, kind="stable")]
    assert 7 <= placed[0] <= placed[-1] <= 63
    assert np.diff(placed).min() >= LINE


def test_from_one_tree_to_a_forest_and_through_it(page):
    open_run(page, "noisy", algorithm="c45")
    page.click("#settings")
    page.select_option("#set-ensemble", "adaboost")
    page.fill("#set-trees", "7")
    page.keyboard.press("Tab")
    expect(page.locator("#set-trees")).to_have_attribute("value", "7")
    expect(page.locator("#set-algorithm")).to_have_value("stump")
    page.select_option("#set-ensemble", "forest")
    expect(page.locator("#set-trees")).to_have_value("")
    expect(page.locator("#set-algorithm")).to_have_value("cart")
    page.fill("#set-trees", "30")
    page.get_by_role("button", name="Start a new run").click()
    expect(page.locator("#masthead")).to_contain_text("Random forest, 30 trees")

    opened, caption = page.locator(".tile[aria-current] b"), page.locator("#timeline .caption")
    page.click("#next-tree")
    page.locator("#tree .node").first.focus()
    page.keyboard.press("Shift+ArrowDown")
    expect(caption).to_contain_text("after 2 of 30 trees")
    page.click("#pace summary")
    page.get_by_role("button", name="Play tree by tree").click()
    expect(caption).to_contain_text(re.compile("after [4-9] of 30 trees"))
    page.click("#finish")
    expect(opened).to_have_text("30")

    page.fill("#to-tree", "2")
    page.keyboard.press("Enter")
    expect(opened).to_have_text("2")
    page.click("#member-4")
    expect(page.locator("#to-tree")).to_have_value("5")
    page.click("#group-model")
    page.click("#open-6")
    expect(opened).to_have_text("7")
    assert_accessible(page)
    assert page.evaluate(MISFITS) == []

    box = page.locator("#curves").bounding_box()
    _, start, _, end, *_ = map(float, page.get_attribute("#curves", "data-bends").split())
    page.mouse.click(box["x"] + start + (end - start) * 12 / 30, box["y"] + 20)
    expect(caption).to_contain_text("after 12 of 30 trees")
    expect(opened).to_have_text("12")
    page.focus("#moment")
    page.keyboard.press("End")
    expect(opened).to_have_text("30")
    expect(page.locator("#revisiting")).to_have_count(0)


def test_on_a_small_phone_and_a_large_table_the_single_tree_comes_later(new_page):
    page = new_page(viewport={"width": 320, "height": 640}, has_touch=True, color_scheme="dark")
    values = np.random.default_rng(0).integers(0, 9, (4000, 8))
    csv = "a,b,c,d,e,f,g,h,y\n" + "".join(f"{','.join(map(str, row))},{'xy'[int(row[0] > row[1])]}\n" for row in values)
    run = open_run(
        page,
        "A table whose name is far too long for the header of a phone",
        csv,
        ensemble="bagging",
        max_depth=2,
        finish=True,
    )
    expect(page.locator("#single-tree")).to_contain_text("one tree")
    page.tap("#trees-earlier")
    page.tap("#go-on")
    settle(page)
    assert len(page.request.get(f"{run}/members").json()["members"]) < 10
    assert_accessible(page)
    assert page.evaluate(MISFITS) == []

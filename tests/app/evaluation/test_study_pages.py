"""The Studies view and the fair score: what is kept, when it is out of date, and who sees it."""

import html
import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from app.evaluation.studies import STUDIES
from app.storage import Store
from app.web.figures import percent
from tests.browsing import assert_accessible, open_run, settle
from tests.clients import new_key, ok, run_page
from tests.engine.evaluation.samples import smooth

SMALL = {"trees": 3, "samples": 4, "folds": 3, "recipe1": "own", "recipe2": "stump.textbook"}
API_NAMES = re.compile(r"\b(max_depth|min_leaf|attributes_per_node|reduced_error|chi_square|gain_ratio|c45)\b")


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def view_in(reply):
    """The words of the Studies view."""
    found = re.search(r'<div id="study-.*?(?=<div id="node-actions"|</section>)', reply.text, re.DOTALL)
    assert found, words(reply.text)
    return words(found[0])


def run(client, path, key, **fields):
    return client.post(f"{path}/studies/{key}?tab=studies", data=SMALL | fields, follow_redirects=True)


def shown(client, path, key, more=""):
    return client.get(f"{path}?tab=studies&study={key}{more}")


def stale(client, path, more=""):
    return {key for key in STUDIES if "Out of date" in shown(client, path, key, more).text}


@pytest.mark.parametrize("settings", [{}, {"target": "body_mass_g"}, {"validation": 0}], ids=str)
def test_each_result_is_kept_and_changes_nothing_else(client, settings):
    path = run_page(client, "penguins", finish=True, **settings)
    before = ok(client.get(f"/api{path}"))
    for key in STUDIES:
        assert "The result is kept with the run" in view_in(shown(client, path, key))
        reply = run(client, path, key)
        assert re.search('class="(chart|sketch)"', reply.text.partition('id="study-')[2])
        assert view_in(shown(client, path, key)) == view_in(reply)
        assert view_in(shown(client, path, "no such")) == view_in(reply)  # the one that was run last
        assert not API_NAMES.search(view_in(reply))
    assert 'name="trees" value="3"' in shown(client, path, "instability").text
    assert ok(client.get(f"/api{path}")) == before


def test_the_figures_are_those_of_the_api_which_keeps_nothing(client):
    path = run_page(client, "iris", finish=True)
    metric = ok(client.post(f"/api{path}/cross-validation", json={"folds": 3}))["metric"]
    assert "Cross-validated accuracy" not in view_in(shown(client, path, "cross-validation"))
    assert f"Cross-validated accuracy {percent(metric['accuracy'])}" in view_in(run(client, path, "cross-validation"))


def test_a_result_is_out_of_date_just_when_its_figures_would_change(client):
    path = run_page(client, "penguins", steps=2, algorithm="c45")
    for key in STUDIES:
        run(client, path, key)
    assert "not fully grown" in view_in(shown(client, path, "cross-validation"))

    ok(client.post(f"/api{path}/finish"))  # it prunes too
    assert not stale(client, path)
    for key in ("cross-validation", "learning-curve", "compare"):
        assert "still hold" in view_in(shown(client, path, key))
        assert "not fully grown" not in view_in(shown(client, path, key))

    ok(client.post(f"/api{path}/prune", json={"method": "cost_complexity", "cp": 0.1}))
    assert stale(client, path) == {"cross-validation", "learning-curve"}
    ok(client.post(f"/api{path}/nodes/0/prune"))
    assert stale(client, path) == {"cross-validation", "learning-curve", "compare"}
    assert "without the 1 cut made by hand" in view_in(shown(client, path, "instability"))
    assert not stale(client, path, "&step=2")

    run(client, path, "compare")
    for _ in range(2):
        ok(client.post(f"/api{path}/undo"))
    assert stale(client, path) == {"compare"}


def test_the_fair_score_is_kept_while_the_tree_stays(client):
    path = run_page(client, "noisy", finish=True)
    ok(client.post(f"/api{path}/prune", json={"method": "reduced_error"}))
    metric = ok(client.post(f"/api{path}/cross-validation", json={"whole_procedure": True}))["metric"]
    sentence = f"Cross-validated, its accuracy is {percent(metric['accuracy'])}"
    assert sentence not in words(client.get(path).text)
    assert client.post(f"{path}/fair-score").status_code == 303
    assert sentence in words(client.get(path).text)
    ok(client.post(f"/api{path}/nodes/0/prune"))
    after = words(client.get(path).text)
    assert "out of date. Run again" in after
    assert sentence not in after
    ok(client.post(f"/api{path}/undo"))
    assert sentence in words(client.get(path).text)


@pytest.mark.parametrize(
    ("study", "fields", "message"),
    [
        ("instability", {"trees": "many"}, "Trees should be"),
        ("cross-validation", {"folds": 1}, "Folds should be"),
        ("compare", {"recipe2": ""}, "at least two trees"),
        ("compare", {"recipe2": "cart.weka"}, "Tree 2: choose one of the algorithms"),
        ("compare", {"recipe2": "c45.weka", "criterion2": "chi_square"}, "C4.5 (Weka) cannot split by Chi-square"),
        ("compare", {"max_depth1": -1}, "Tree 1: Greatest depth should be"),
        ("compare", {"min_leaf2": "x"}, "Tree 2: Rows in a leaf should be"),
        ("compare", {"at": -1}, "Step should be"),
    ],
)
def test_a_refusal_uses_the_forms_words_and_leaves_the_earlier_result(client, study, fields, message):
    path = run_page(client, finish=True)
    earlier = view_in(run(client, path, study))
    refusal = run(client, path, study, **fields)
    assert refusal.status_code == 422
    assert message in words(refusal.text)
    assert not API_NAMES.search(words(refusal.text))
    assert view_in(shown(client, path, study)) == earlier


def test_every_choice_that_compare_offers_is_run_or_refused_plainly(client):
    path = run_page(client, "hours-played", finish=True)
    form = shown(client, path, "compare").text
    for name in ("recipe2", "criterion2", "pruning2"):
        menu = re.search(f'name="{name}">(.*?)</select>', form, re.DOTALL)[1]
        for value in re.findall('value="([^"]+)"', menu):
            reply = run(client, path, "compare", **{"recipe2": "own", name: value})
            assert reply.status_code == 200 or "cannot split by" in reply.text, value
            assert reply.status_code != 200 or f'value="{value}" selected' in reply.text


@pytest.mark.parametrize("damage", [(b'"format":1', b'"format":2'), (b'"roots"', b'"members"'), (b"{", b"\xff")])
def test_a_result_that_cannot_be_read_is_absent(live, client, damage):
    path = run_page(client)
    absent = view_in(shown(client, path, "instability"))
    run(client, path, "instability")
    with closing(Store(live.database_url)) as store:
        row = store.runs.get(path.removeprefix("/runs/"))
        store.results.set_study(
            row, "instability", store.results.latest_study(row.id, ["instability"])[1].replace(*damage)
        )
    assert view_in(shown(client, path, "instability")) == absent
    assert "Of 4 samples" in view_in(run(client, path, "instability"))


def test_results_reach_another_replica_and_a_viewer_keeps_their_own(live, start_server, client, key):
    path = run_page(client, "iris")
    ok(client.post(f"/api{path}/nodes/0/split", json={"attribute": "sepalwidth"}))
    ok(client.post(f"/api{path}/finish"))
    ok(client.post(f"/api{path}/nodes/1/prune"))
    folds, owners = (view_in(run(client, path, study)) for study in ("cross-validation", "instability"))
    ok(client.post(f"/api{path}/share"))
    replica = start_server(database_url=live.database_url)
    with replica.client(key) as again, live.client(new_key()) as viewer, replica.client() as elsewhere:
        assert view_in(shown(again, path, "instability")) == owners
        assert view_in(shown(again, path, "cross-validation")) == folds  # of the same tree, so not out of date
        assert "The owner’s result" in view_in(shown(viewer, path, "instability"))
        own_url = viewer.post(f"{path}/studies/instability?tab=studies", data={"samples": 7}).headers["location"]
        own = view_in(viewer.get(own_url))
        assert "Of 7 samples" in own
        assert view_in(elsewhere.get(own_url)) == own
        assert view_in(client.get(own_url)) == owners
        for nonsense in ("x", ".{", '.{"samples":0}', '.{"attributes_per_node":99}'):
            assert "Of 4 samples" in view_in(shown(viewer, path, "instability", f"&own_instability={nonsense}"))


@pytest.mark.parametrize("size", [(1280, 720), (390, 800)], ids=str)
def test_each_study_is_drawn_at_its_size_and_runs_only_when_asked(new_page, size):
    page = new_page(viewport={"width": size[0], "height": size[1]})
    open_run(page, "penguins")
    started = []
    page.on("request", lambda request: "/studies/" in request.url and started.append(request.url))
    page.click("#group-results")
    page.click("#to-studies")
    for key in STUDIES:
        page.click(f"#to-study-{key}")
        page.click(f"#ask-{key} #run-study")
        expect(page.locator(f"#study-{key} .frame svg").first).to_be_visible()
        settle(page)
        sizes = page.locator(".study .frame text").evaluate_all(
            "all => all.map((one) => parseFloat(getComputedStyle(one).fontSize) * one.ownerSVGElement.getScreenCTM().a)"
        )
        assert 10.99 < min(sizes) <= max(sizes) < 13
        if key in ("compare", "cross-validation"):
            assert_accessible(page)
    page.click("#step")
    page.set_viewport_size({"width": 1000, "height": 700})
    settle(page)
    page.reload()
    expect(page.locator("#study-instability .frame svg").first).to_be_visible()
    assert len(started) == len(STUDIES)


def test_compare_steps_its_trees_together_and_keeps_its_place(page):
    open_run(page, "iris", finish=True)
    page.goto(f"{page.url}?tab=studies&swap=1")
    page.select_option("[name=recipe2]", "own")
    page.fill("[name=max_depth2]", "1")
    page.click("#run-study")
    expect(page.locator("#side-2")).to_contain_text("depth ≤ 1")
    expect(page.locator("select[name=recipe2]")).to_be_hidden()
    status = page.locator("#compare-bar [role=status]")
    page.click("#compare-start")
    expect(status).to_contain_text("Step 0 of")
    page.dblclick("#compare-step")
    expect(status).to_contain_text("Step 2 of")
    page.click("#compare-parting")
    expect(page.locator(".sketch .differing")).to_have_count(2)
    reached = status.inner_text()
    page.reload()
    expect(status).to_have_text(reached)


def test_stop_leaves_the_earlier_result_and_the_form(page):
    open_run(page, "large", smooth(rows=30_000), validation=0)
    page.goto(f"{page.url}?tab=studies&study=instability")
    page.fill("[name=samples]", "1")
    page.click("#run-study")
    expect(page.locator("#study-instability")).to_contain_text("Of 1 sample")
    page.fill("[name=trees]", "12")
    page.fill("[name=samples]", "500")
    page.click("#run-study")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#progress")).to_be_hidden()
    settle(page)
    expect(page.locator("[name=samples]")).to_have_value("500")
    expect(page.locator("#study-instability")).to_contain_text("Of 1 sample")
    expect(page.locator(".problem")).to_have_count(0)


@pytest.mark.parametrize("settings", [{"algorithm": "c45"}, {"convention": "rpart", "target": "body_mass_g"}], ids=str)
def test_the_forest_is_a_new_run_on_the_same_rows(client, settings):
    path = run_page(client, "penguins", finish=True, max_depth=4, **settings)
    tree = ok(client.get(f"/api{path}"))
    assert "It opens as a new run" in view_in(shown(client, path, "forest"))
    for fields, message in [
        ({"trees": "many"}, "Trees should be"),
        ({"attributes_per_node": 0}, "Attributes per node should be"),
        ({"attributes_per_node": 99}, "cannot draw 99 attributes"),
    ]:
        assert message in words(run(client, path, "forest", **fields).text)
    url = f"/api{run(client, path, 'forest').url.path}"
    forest = ok(client.get(url))
    assert (forest["done"], forest["settings"]["ensemble"], forest["settings"]["trees"]) == (True, "forest", 3)
    for name in ("algorithm", "max_depth", "min_leaf"):
        assert forest["settings"][name] == tree["settings"][name]
    ours, theirs = (ok(client.get(f"{each}/rows?part=validation"))["rows"] for each in (url, f"/api{path}"))
    assert [row["number"] for row in ours] == [row["number"] for row in theirs]
    assert ok(client.get(f"/api{path}")) == tree


def test_an_ensemble_has_the_studies_that_suit_it_and_a_fair_score(client):
    path = run_page(client, "noisy", finish=True, ensemble="gradient_boosting", trees=12, learning_rate=1.5, test=0)
    for key in ("cross-validation", "learning-curve"):
        assert not re.search("Compare|Instability|Forest|[Pp]run", view_in(run(client, path, key)))
    for key in ("compare", "instability", "forest"):
        assert "is for a single tree" in run(client, path, key).text
    ok(client.post(f"/api{path}/keep"))
    assert "Out of date" in shown(client, path, "cross-validation").text
    assert "ends at its best" in view_in(run(client, path, "cross-validation"))
    metric = ok(client.post(f"/api{path}/cross-validation", json={"whole_procedure": True}))["metric"]
    page = words(client.post(f"{path}/fair-score", follow_redirects=True).text)
    assert "The validation rows chose the round" in page
    assert f"Cross-validated, its accuracy is {percent(metric['accuracy'])}" in page

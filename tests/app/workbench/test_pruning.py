"""Pruning through the API and on the page."""

import re

import pytest
from playwright.sync_api import expect

from tests.browsing import open_run
from tests.clients import finished


def call(client, verb, path, **body):
    reply = client.request(verb, path, json=body if verb == "POST" else None)
    assert reply.is_success, reply.text
    return reply.json()


@pytest.mark.parametrize(
    "method", ["reduced_error", "pessimistic", "cost_complexity", "tidy", "rules", "auto", "collapse"]
)
def test_stepped_finished_and_undone(client, method):
    url, full = finished(client, "noisy", min_leaf=3)
    first = call(client, "POST", f"{url}/prune/step", method=method)
    [decision] = first["steps"]
    assert decision["action"] == ("drop" if method == "rules" else "prune")
    assert decision["figures"]
    assert call(client, "POST", f"{url}/prune", method=method)["step"] > first["run"]["step"]
    assert call(client, "POST", f"{url}/prune/step", method=method)["steps"] == []
    assert call(client, "POST", f"{url}/undo")["step"] == full["step"] + 1


def test_the_best_gain_is_the_next_cut(client):
    url, full = finished(client, "noisy")
    best = max(call(client, "GET", f"{url}/prune/gains")["nodes"], key=lambda node: node["gain"])
    stepped = call(client, "POST", f"{url}/prune/step", method="reduced_error")
    before, after = full["metrics"]["validation"], stepped["run"]["metrics"]["validation"]
    assert stepped["steps"][0]["node"] == best["node"]
    assert (after["accuracy"] - before["accuracy"]) * before["n"] == pytest.approx(best["gain"])


def test_keeping_trees_from_the_path(client):
    url, _ = finished(client, "noisy", pruning="cost_complexity")
    path = call(client, "GET", f"{url}/prune/path")
    assert path["best"] <= path["current"] == path["one_se"]
    for index in (0, len(path["trees"]) - 1, path["best"]):
        run, tree = call(client, "POST", f"{url}/prune/path", tree=index), path["trees"][index]
        assert (run["leaves"], run["done"]) == (tree["leaves"], True)
        assert run["metrics"]["validation"]["accuracy"] == pytest.approx(1 - tree["validation"])
    assert client.post(f"{url}/prune/path", json={"tree": 999}).status_code == 404


def test_what_auto_tried(client):
    url, run = finished(client, "penguin-mass", pruning="auto")
    found = call(client, "GET", f"{url}/prune/auto")
    assert found["trials"][found["chosen"]]["leaves"] == run["leaves"]


def test_predicting_with_the_rules(client):
    url, _ = finished(client, "play-tennis", algorithm="id3")
    listed = call(client, "GET", f"{url}/rules?offset=1&limit=2")
    assert (listed["total"], [rule["number"] for rule in listed["rules"]]) == (5, [2, 3])
    rows = [{"Outlook": "Sunny", "Humidity": "High"}, {"Outlook": "Sunny"}]
    covered, other = call(client, "POST", f"{url}/predict", rows=rows, using="rules")["predictions"]
    assert (covered["prediction"], other["prediction"]) == ("No", listed["default"])
    assert "default" in other["notes"][0]


@pytest.mark.parametrize(
    ("dataset", "body", "cause"),
    [
        ("iris", {"method": "reduced_error"}, "needs validation rows"),
        ("penguin-mass", {"method": "rules"}, "needs validation rows"),
        ("penguin-mass", {"method": "pessimistic"}, "counts wrong classes"),
        ("iris", {"method": "cost_complexity", "cp": 0.1, "ccp_alpha": 0.1}, "only one"),
    ],
)
def test_refusals(client, dataset, body, cause):
    reply = client.post(f"{finished(client, dataset, validation=0)[0]}/prune", json=body)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def open_overfitted(page, dataset="noisy"):
    url = open_run(page, dataset, min_leaf=2)
    press(page, "#finish")
    return lambda: page.request.get(url).json()


def press(page, selector):
    """Click what changes the run, and wait until the page shows the change."""
    view = page.locator("#workbench")
    revision = view.get_attribute("data-revision")
    page.click(selector)
    expect(view).not_to_have_attribute("data-revision", revision)


def choose(page, name):
    page.click("#methods summary")
    page.locator("#methods").get_by_role("link", name=name).click()
    expect(page.locator("#pruning")).to_contain_text(name)


def test_the_validation_curve_recovers(page):
    run = open_overfitted(page)

    def height():
        return -float(page.locator("#curve-validation circle").get_attribute("cy"))

    overfitted = run()["metrics"]["validation"]["accuracy"]
    choose(page, "Reduced error")
    expect(page.get_by_text("Validation rows gained")).to_be_visible()
    heights = [height()]
    for _ in range(2):
        press(page, "#step")
        heights.append(height())
    assert heights == sorted(set(heights))
    press(page, "#finish")
    recovered = run()["metrics"]["validation"]["accuracy"]
    assert recovered > overfitted + 0.03
    expect(page.locator("#curve-validation")).to_contain_text(f"{100 * recovered:.1f}%")
    expect(page.locator("#step")).to_have_attribute("aria-disabled", "true")


def test_a_click_on_the_path_shows_a_tree_to_keep(page):
    run = open_overfitted(page)
    full = run()
    choose(page, "Cost complexity")
    page.click("#see-method")
    point = page.locator("#path-3")
    leaves = int(re.match(r"\d+", point.get_attribute("aria-label"))[0])
    point.click()
    expect(page.locator("#path-banner")).to_contain_text(f"{leaves} leaves")
    assert run() == full
    press(page, "#keep-tree")
    assert run()["leaves"] == leaves < full["leaves"]
    expect(page.locator("#path-banner")).to_have_count(0)


@pytest.mark.parametrize(("method", "tab", "text"), [("rules", "rules", "Dropped"), ("auto", "auto", "chosen")])
def test_the_toolbar_drives_a_method_and_its_view_shows_the_work(page, method, tab, text):
    open_overfitted(page)
    page.goto(f"{page.url.partition('?')[0]}?method={method}")
    press(page, "#step")
    press(page, "#finish")
    page.click("#see-method")
    expect(page.locator(f"#tab-{tab}")).to_contain_text(text)


@pytest.mark.parametrize("query", ["tab=path", "tab=auto&method=auto"])
def test_a_view_that_needs_a_grown_tree_offers_to_find_a_good_one(page, query):
    url = open_run(page, "noisy")
    page.goto(f"{page.url}?{query}")
    press(page, "#grow-and-prune")
    expect(page.locator("#tab-auto")).to_contain_text("is chosen")
    expect(page.locator("#tab-auto")).not_to_contain_text(re.compile(r"\bcp\b|_"))
    run, auto = (page.request.get(url + path).json() for path in ("", "/prune/auto"))
    assert run["leaves"] == auto["trials"][auto["chosen"]]["leaves"] > 1


def test_complexity_grows_the_rest_even_while_a_pruner_is_chosen(page):
    url = open_run(page, "noisy")
    page.request.post(f"{url}/step", data={"count": 3})
    page.goto(f"{page.url}?tab=path&method=cost_complexity")
    press(page, "#finish-growing")
    expect(page.locator("#path-5")).to_be_attached()
    expect(page.locator("#finish-growing")).to_have_count(0)
    assert page.request.get(url).json()["done"]


@pytest.mark.parametrize(
    ("dataset", "algorithm", "said"),
    [
        ("golf", "c45", "it kept 1 leaf of 5. No split did better on unseen rows than always giving the same answer."),
        ("noisy", "c45", "it kept all 3 leaves."),
        ("noisy", "cart", "it kept 3 leaves of 84,"),
    ],
)
def test_finding_a_good_tree_says_what_it_chose(client, dataset, algorithm, said):
    url, _ = finished(client, dataset, algorithm=algorithm, pruning="auto")
    assert said in client.get(f"{url.removeprefix('/api')}?method=auto").text


def test_trials_that_tie_are_counted(client):
    url, _ = finished(client, "golf", algorithm="c45", pruning="auto")
    text = client.get(f"{url.removeprefix('/api')}/tabs/auto?method=auto").text
    assert "13 of these 17 trials tie" in text
    assert "The first with the fewest leaves is chosen." in text

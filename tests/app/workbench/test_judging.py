"""The chosen metric, in the API and on the page."""

import html
import re

import pytest
from playwright.sync_api import expect

from app.explanations.metrics import METRICS
from app.workbench.timeline import Steps
from tests.browsing import open_run, violations
from tests.clients import HTMX, create_run, finished, ok, run_page

COSTS = {"yes": {"yes": -5, "no": 20}}
FIELDS = {"n", "accuracy", "interval", "baseline", "auc", "log_loss", "judged"}


def text_of(page, element):
    found = re.search(rf'<(\w+) id="{element}"[^>]*>(.*?)</\1>', page, re.DOTALL)
    return found and " ".join(html.unescape(re.sub(r"<[^>]*>", "", found[2])).split())


def test_the_api_adds_the_chosen_metric_under_its_own_name(client):
    assert create_run(client)["metrics"]["train"].keys() == FIELDS
    _, run = finished(client, "imbalanced", metric="f1", costs=COSTS)
    found = run["metrics"]["validation"]
    assert found.keys() - FIELDS == {"f1", "cost", "cost_per_row"}
    assert (found["judged"]["value"], found["cost"]) == (found["f1"], pytest.approx(found["cost_per_row"] * found["n"]))
    assert create_run(client, "hours-played")["metrics"]["train"]["mae"] > 0


def test_members_and_out_of_bag_have_them_too(client):
    url, run = finished(client, "imbalanced", ensemble="forest", trees=3)
    members = ok(client.get(f"{url}/members"))["members"]
    assert members[-1]["metrics"] == run["metrics"]
    assert all(0 < member["metrics"]["out_of_bag"]["auc"] <= 1 for member in members)


@pytest.mark.parametrize("metric", METRICS)
def test_the_page_follows_the_metric(client, metric):
    words, is_numeric = METRICS[metric], metric in ("rmse", "mae")
    data = {"dataset": "iris", "target": "petalwidth"} if is_numeric else {"dataset": "imbalanced", "costs": COSTS}
    run = run_page(client, **data, metric=metric, validation=0.3, test=0.2)
    before = ok(client.get(f"/api{run}"))["metrics"]["validation"]["judged"]["value"]
    page = client.post(f"{run}/step", headers=HTMX).text
    metrics = ok(client.get(f"/api{run}"))["metrics"]
    now = metrics["validation"]["judged"]["value"]
    assert text_of(page, "score-now") == words.text(now)
    assert f"Validation {words.name} {words.text(now)}" in text_of(page, "announcement")
    assert text_of(page, "curve-validation") == f"validation {words.text(now)}"
    assert text_of(page, "score-then") == words.text(before)
    assert (text_of(page, "score-beside") is None) == (metric in ("accuracy", "rmse"))
    if now != before:
        is_better = (now < before) == (metric in ("log_loss", "cost", "rmse", "mae"))
        assert f'id="score-change"><b class="{"good" if is_better else "bad"}"' in page.replace("\n", "")
    tested = text_of(client.get(run, params={"node_test": 1}).text, "honesty")
    assert tested.startswith(f"Test {words.name} {words.text(metrics['test']['judged']['value'])}")


@pytest.mark.parametrize("settings", [{}, {"ensemble": "bagging", "trees": 3}])
def test_the_timeline_can_show_accuracy_instead(client, settings):
    run = run_page(client, "imbalanced", finish=True, **settings)
    found = ok(client.get(f"/api{run}"))["metrics"]["validation"]
    page, other = (client.get(run, params=query).text for query in ({"timeline": "nonsense"}, {"timeline": "accuracy"}))
    assert [text_of(each, "other-curve") for each in (page, other)] == ["Show accuracy", "Show AUC"]
    assert text_of(page, "curve-validation") == f"validation {found['auc']:.3f}"
    assert text_of(other, "curve-validation") == f"validation {found['accuracy']:.1%}"
    assert text_of(page, "score-beside") == text_of(other, "score-beside") == f"accuracy {found['accuracy']:.1%}"
    assert text_of(client.get(run_page(client, "noisy", **settings)).text, "other-curve") is None


def test_a_long_history_is_sampled_at_steps_that_mostly_stay():
    seen = set()
    for last in range(3000, 6000):
        some = Steps(min(last, 5000), last).sampled(32)
        assert {0, 1, 2, 4, min(last, 5000), last} <= set(some)
        assert len(some) < 60
        seen |= set(some[:-1])
    assert len(seen) < 120


@pytest.mark.parametrize("settings", [{}, {"ensemble": "forest", "trees": 2}])
def test_an_undefined_metric_is_a_dash_and_never_nan(client, settings):
    table = "x,y\n" + "".join(f"{i % 50},{'ab'[i == 7]}\n" for i in range(60))
    run = run_page(client, csv=table.encode(), finish=True, **settings)
    assert ok(client.get(f"/api{run}"))["metrics"]["validation"]["auc"] is None
    page = client.get(run).text
    assert (text_of(page, "score-now"), text_of(page, "other-curve")) == ("–", None)
    assert not re.search(r"\bnan\b", page + client.get("/mine").text, re.IGNORECASE)


def test_an_ensemble_that_is_kept_by_a_negative_cost_is_explained_saved_and_opened(client):
    url, _ = finished(client, "imbalanced", ensemble="gradient_boosting", trees=30, costs={"yes": {"yes": -50}})
    kept = ok(client.post(f"{url}/keep"))
    assert kept["metrics"]["validation"]["cost"] < 0
    assert "it had the best validation cost per row" in client.get(url.removeprefix("/api")).text
    opened = ok(client.post("/api/runs/open", files={"file": ("run", client.get(f"{url}/save").content)}), 201)
    assert opened["metrics"] == kept["metrics"]


@pytest.mark.parametrize("study", ["cross-validation", "learning-curve"])
@pytest.mark.parametrize("metric", ["auc", "cost"])
def test_studies_are_shown_by_the_metric(client, study, metric):
    run = run_page(client, "imbalanced", finish=True, metric=metric, max_depth=2)
    page = client.post(f"{run}/studies/{study}?tab=studies", data={"folds": 3}, follow_redirects=True).text
    assert re.search(rf"(Cross-validated|Mean) {METRICS[metric].name}", page)


@pytest.mark.parametrize(("width", "settings"), [(1280, {}), (390, {"ensemble": "forest", "trees": 20})])
def test_the_switch_and_the_costs_work_in_a_browser(new_page, width, settings):
    page = new_page(viewport={"width": width, "height": 800})
    open_run(page, "imbalanced", finish=True, **settings)
    assert violations(page) == []
    page.click("#other-curve")
    expect(page.locator("#other-curve")).to_have_text("Show AUC")
    page.locator("#timeline .frame").click(position={"x": 60, "y": 20})
    expect(page).to_have_url(re.compile(r"(?=.*step=)(?=.*timeline=accuracy)"))
    page.get_by_role("link", name="Settings").click()
    page.select_option("#set-costs", "given")
    page.get_by_label("Cost of calling yes no").fill("9")
    page.keyboard.press("Tab")
    expect(page.locator("#set-metric option:checked")).to_have_text("Cost per row")
    assert violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_timelines_metric_and_the_kind_of_curve_are_chosen_apart(client):
    run = run_page(client, "imbalanced", finish=True)
    page = client.get(run, params={"tab": "cutoff", "curve": "lift", "timeline": "accuracy"}).text
    assert text_of(page, "other-curve") == "Show AUC"
    assert "curve=lift" in re.search(r'id="other-curve"[^>]*', page)[0]
    assert 'name="timeline" value="accuracy"' in page

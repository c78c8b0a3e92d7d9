"""The evaluation's views: every one over HTTP, and their controls in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.browsing import violations
from tests.clients import HTMX, run_page
from tests.files import pitfall_file

TABS = "confusion", "fit", "importance", "regions", "rows", "try", "rules", "leaves"


@pytest.fixture
def page(new_page, key):
    return new_page(extra_http_headers={"Authorization": f"Bearer {key}"})


@pytest.mark.parametrize("number", [3, 5, 7, 13, 14, 19, 21, 22, 25, 27])
def test_every_view_of_an_awkward_table(client, number):
    path = run_page(client, csv=pitfall_file(number).read_bytes(), validation=0.3, finish=True)
    is_regression = "rmse" in client.get(f"/api{path}").json()["metrics"]["train"]
    tabs = [
        f"tabs/{tab}?try_on=1&node=1&node_row=train.0"
        for tab in TABS
        if tab != ("confusion" if is_regression else "fit")
    ]
    for view in tabs:
        reply = client.get(f"{path}/{view}")
        assert reply.status_code == 200, view
        assert not re.search(r'\bnan\b| (d|x|y|width|transform)="[^"]*inf', reply.text), view


def test_labels_stay_text(client):
    rows = "".join(f"<q>{'uv'[at % 2]}</i>,<q>{'pq'[at % 2]}\n" for at in range(20))
    path = run_page(client, csv=f"<q>a,<q>y\n{rows}", validation=0.3, finish=True)
    for view in (f"tabs/{tab}?try_on=1&node=1&node_row=train.0" for tab in TABS if tab != "fit"):
        text = client.get(f"{path}/{view}", headers=HTMX).text
        assert "&lt;q&gt;" in text, view
        assert "<q>" not in text, view


def test_nonsense_in_the_url_is_ignored_or_refused(client):
    path = run_page(client, "penguins", finish=True)
    junk = "across=x&up=y&node_cell=9.z&node_rows_page=999999&node_row=test.0&judged=test&rows_part=test"
    junk += "&try_on=1&try_row=train.99999&try_1=abc"
    assert all(client.get(f"{path}/tabs/{tab}?{junk}").status_code == 200 for tab in TABS if tab != "fit")


def test_a_confusion_cell_leads_to_its_rows(client, page):
    path = run_page(client, "penguins", max_depth=1, finish=True)
    mistake = client.get(f"/api{path}/confusion").json()["mistakes"][0]
    page.goto(f"{path}?tab=confusion&beside=regions")
    expect(page.locator("#tab-regions .area")).to_have_count(2)
    assert not violations(page)
    page.get_by_title(f"{mistake['actual']}, predicted as {mistake['predicted']}").click()
    expect(page.locator(".data-rows tbody tr")).to_have_count(mistake["n"])
    page.click("#group-results")
    page.click("#to-importance")
    expect(page.locator(".importance tbody tr")).to_contain_text(["100%"])
    assert not violations(page)


def test_rows_follow_the_steps_and_can_be_filtered_and_paged(client, page):
    path = run_page(client, "penguins")
    page.goto(f"{path}?tab=rows")
    page.click("#rows-later")
    expect(page.locator("#rows-count")).to_contain_text("26–50")
    page.click("#step")
    page.click("#step")
    expect(page.locator("th.on-path")).to_contain_text("flipper_length_mm ≤")
    page.check("#rows_wrong")
    wrong = client.get(f"/api{path}/rows?node=1&wrong=true").json()["total"]
    expect(page.locator(".data-rows tbody tr")).to_have_count(wrong)


def test_an_example_is_predicted_and_its_gaps_explained(client, page):
    page.goto(f"{run_page(client, 'play-tennis', algorithm='id3', finish=True)}?tab=try")
    page.get_by_label("Outlook", exact=True).select_option("Sunny")
    expect(page.locator("#try-answer")).to_contain_text("“Humidity” is missing")
    page.get_by_label("Humidity", exact=True).select_option("Normal")
    expect(page.locator("#try-answer")).to_contain_text("Outlook is Sunny and Humidity is Normal")
    expect(page.locator("#try-answer strong")).to_have_text("Yes")
    expect(page.locator(".tree .node.lit")).to_have_count(3)
    page.get_by_label("Outlook", exact=True).select_option("(a new value)")
    expect(page.locator("#try-answer")).to_contain_text("No training row at node 0 had this")
    assert not violations(page)
    page.click("#try-fill")
    expect(page.locator("#try-answer")).to_contain_text("is really")
    expect(page.get_by_label("Outlook", exact=True)).not_to_have_value("(a new value)")
    page.click("#try-clear")
    expect(page.get_by_label("Humidity", exact=True)).to_have_value("")


def test_after_steered_pruning_the_test_rows_are_offered_but_hidden(client, page):
    path = run_page(client, "noisy", validation=0.25, test=0.25, pruning="reduced_error", finish=True)
    score = f"{client.get(f'/api{path}').json()['metrics']['test']['accuracy']:.1%}"
    page.goto(f"{path}?tab=confusion")
    expect(page.locator("#honesty")).to_contain_text("optimistic")
    assert "Test" not in "".join(page.locator("#judged, #masthead, .toolbar").all_inner_texts())
    page.click("#test-score")
    expect(page.locator("#honesty strong")).to_have_text(score)
    page.click("#back")
    expect(page.locator("#honesty")).to_have_count(0)

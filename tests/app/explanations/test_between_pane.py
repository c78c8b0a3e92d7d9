"""When the Decision view shows a step between trees, and the ways to it and from it."""

import html
import re

import pytest
from playwright.sync_api import expect

from app.datasets.examples import EXAMPLES
from tests.app.explanations.reading import words_in
from tests.app.explanations.test_pane import pane
from tests.browsing import violations
from tests.clients import ok, run_page

BOOKS = ["bagging-ten-points", "adaboost-ten-points", "boosting-tree", "body-weight", "troll-2", "dosage"]


def headline(markup):
    return words_in(re.search(r'<h2 id="headline">.*?</h2>', markup)[0])


def link(markup, name):
    return html.unescape(re.search(rf'<a id="{name}" data-go href="([^"]*)"', markup)[1])


def test_a_finished_tree_leads_to_its_start_its_nodes_and_its_join(client):
    run = run_page(client, "adaboost-ten-points", finish=True, ensemble="adaboost", trees=3)
    assert headline(pane(client, run)) == "Tree 3 joins with α = 0.752"
    join = pane(client, run, member=1, places=4)
    assert "Step 9 · Round 2 of 3 Tree 2 joins with α = 0.6496" in words_in(join)
    start = pane(client, link(join, "between-start"))
    assert "Step 5 · Round 2 of 3 Tree 2 starts from the new weights" in words_in(start)
    root = pane(client, link(start, "between-nodes"))
    assert headline(root) == "Split on x at 8.5"
    assert words_in(pane(client, link(root, "between-join"))) == words_in(join)
    assert headline(pane(client, run, step=5)) == headline(start)
    assert headline(pane(client, run, step=6)) == headline(root)


def test_the_first_start_leaves_the_root_its_preview(client):
    run = run_page(client, "play-tennis", ensemble="bagging")
    start = pane(client, run)
    assert headline(start) == "Tree 1 draws its rows"
    assert 'id="between-join"' not in start
    assert headline(pane(client, link(start, "between-nodes"))) == "Not decided yet"
    assert headline(pane(client, run, node_show=1)).startswith("Next: Split on")
    assert headline(pane(client, run, node=0, present=1)) == "Which attribute would you split on?"
    for nonsense in ({"node_between": "join"}, {"node_between": "<x>", "node_row_page": "999999", "member": "7"}):
        assert headline(pane(client, run, **nonsense)) == headline(start)


def test_many_rows_are_paged_and_numbered_as_in_the_rows_view(client):
    run = run_page(client, "iris", finish=True, ensemble="gradient_boosting", trees=1, validation=0.3)
    first = pane(client, run, node_between="start")
    second = pane(client, link(first, "next-figures"))
    numbers = [int(found) for found in re.findall(r'<th scope="row">(\d+)</th>', first + second)]
    single = run_page(client, "iris", validation=0.3)
    assert numbers == [row["number"] for row in ok(client.get(f"/api{single}/rows?limit=20"))["rows"]]
    assert headline(second) == headline(first)
    assert f"Row {numbers[10]}: the softmax" in words_in(second)


def test_names_stay_text(client):
    table = "<i>x,<b>y\n" + "".join(f"{at},<u>{at % 2}\n" for at in range(9))
    dataset = client.post("/api/datasets", files={"file": ("odd.csv", table)}).json()["id"]
    for method in ("bagging", "adaboost", "gradient_boosting"):
        run = run_page(client, dataset, finish=True, ensemble=method, trees=2)
        for kind in ("start", "join"):
            assert not re.search("<i>x|<b>y|<u>", pane(client, run, node_between=kind))


@pytest.mark.parametrize("name", BOOKS)
def test_the_books_have_a_worked_solution_in_every_form(client, name):
    run = run_page(client, name, finish=True, **EXAMPLES[name].settings)
    assert "All the trees together" in client.get(f"{run}/solution").text
    assert "## Step 0\\. Tree 1" in client.get(f"/api{run}/export/markdown").text
    assert not re.search("[α-ωΑ-Ω−]", client.get(f"{run}/solution?format=latex").text)  # pdfLaTeX has no such letters


def test_a_phone_follows_the_links_and_step_goes_on(new_page, key, client):
    page = new_page(extra_http_headers={"Authorization": f"Bearer {key}"}, viewport={"width": 390, "height": 800})
    page.goto(run_page(client, "iris", 4, ensemble="adaboost"))
    expect(page.locator("#headline")).to_contain_text("Tree 1 joins with α")
    page.get_by_role("link", name="Next figures").click()
    expect(page.locator("#figures-page")).to_have_value("2")
    assert not violations(page)
    assert page.locator("#decision").evaluate("part => part.scrollWidth <= part.clientWidth")
    page.get_by_role("link", name="Weights", exact=True).click()
    expect(page.locator("#headline")).to_have_text("Tree 1 starts from equal weights")
    page.locator("#step").click()
    expect(page.locator("#headline")).to_have_text("Tree 2 starts from the new weights")


def test_followers_see_the_step_too(client, stranger):
    run = run_page(client, "adaboost-ten-points", 4, ensemble="adaboost")
    client.post(f"/api{run}/share").raise_for_status()
    assert headline(stranger.get(f"{run}/live").text) == "Tree 1 joins with α = 0.424"

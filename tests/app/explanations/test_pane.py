"""The pane and the worked solution, as the server sends them."""

import html
import re

import pytest

from app.explanations import solution
from app.exports import worked
from tests.app.explanations.reading import equations_in, words_in
from tests.app.models import grown
from tests.clients import run_page
from tests.engine.models import random_table
from tests.files import PITFALLS

ODD = ["<script>x</script>", "a|b_c*d*", "$5 & 10% #1", "\\input{x}", "[l](u)", "two\nlines", "日本語", "`~^"]
ODD_TABLE = f'"{ODD[2]}",{ODD[3]}\n' + "".join(f'"{label}","{ODD[at % 3]}"\n' for at, label in enumerate(ODD * 2))


def pane(client, url, **place):
    page = client.get(url, params=place or None)
    return re.search(r'<div class="explanation">.*?(</footer>|</main>)', page.raise_for_status().text, re.DOTALL)[0]


def links(markup, kind):
    return [html.unescape(link) for link in re.findall(rf'<a id="{kind}-\w+" data-go href="([^"]*)"', markup)]


def test_an_undecided_node_gives_nothing_away_until_asked(client):
    run = run_page(client, "play-tennis", algorithm="id3")
    first = words_in(pane(client, run))
    assert "14 rows: 9 Yes and 5 No. The entropy is 0.940." in first
    assert "Outlook" not in first
    assert "Next: Split on Outlook" in words_in(pane(client, run, node_show=1))


@pytest.mark.parametrize("steps", [0, 1])
def test_the_winner_and_the_scores_can_be_concealed(client, steps):
    run = run_page(client, "all-electronics", steps, algorithm="id3")
    hidden = words_in(pane(client, run, conceal=1))
    assert "age Use income Use student Use credit_rating Use" in hidden
    assert "0.247" not in hidden
    assert "0.247" in words_in(pane(client, run, conceal=1, node_reveal=1))


def test_a_kept_node_has_the_pruners_arithmetic_and_a_way_back_to_its_split(client):
    run = run_page(client, "golf", finish=True, algorithm="c45")
    kept = pane(client, run, node=0, method="pessimistic")
    assert words_in(kept).startswith("Pessimistic · Root · 14 rows Keep the split on Outlook")
    assert equations_in(kept)
    assert 'id="candidates"' not in kept
    assert "Why it was split" in kept
    grown_by = pane(client, links(kept, "show")[0])
    assert "It has the highest gain ratio" in words_in(grown_by)
    assert words_in(pane(client, links(grown_by, "show")[0])) == words_in(kept)


def test_the_settings_pruning_is_explained_on_request(client):
    grown_by = pane(client, run_page(client, "golf", finish=True, algorithm="c45"), node=0)
    assert "Split on Outlook" in words_in(grown_by)
    assert "Keep the split on Outlook" in words_in(pane(client, links(grown_by, "show")[0]))
    assert not links(pane(client, run_page(client, "golf", finish=True, algorithm="id3"), node=0), "show")


def test_the_pages_arithmetic_is_the_apis_to_the_places_chosen(client):
    run = run_page(client, "golf-unknown", steps=1, algorithm="c45")
    for number, due in enumerate(client.get(f"/api{run}/nodes/0").json()["candidates"]):
        shown = dict(equations_in(pane(client, run, node_attribute=number, places=8)))
        assert shown["GainRatio"] == pytest.approx([due["gain_ratio"]] * 2, abs=5e-8)


def test_a_thousand_attributes_are_paged(client):
    rows = [
        [f"{(row * 31 + column * 17) % 23 + (row % 2) * (column == 700) * 50}.5" for column in range(999)]
        for row in range(30)
    ]
    text = "\n".join(
        [
            ",".join([*(f"x{column}" for column in range(999)), "y"]),
            *(",".join([*row, "ab"[at % 2]]) for at, row in enumerate(rows)),
        ]
    )
    run = run_page(client, steps=1, csv=text)
    first, last = pane(client, run), pane(client, run, node_page=9999)
    assert "Split on x700" in first
    assert (len(links(first, "candidate")), len(links(last, "candidate"))) == (6, 3)
    assert len(first) < 12_000
    assert 'id="thresholds"' not in first
    assert 'id="thresholds"' in pane(client, run, node_topic="cut")
    assert 'id="thresholds"' in client.get(run, headers={"cookie": "treestep_frames=tree:1280x850"}).text


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "chaid"])
def test_every_link_of_the_pane_works(client, algorithm):
    text, kinds = random_table(2)
    run = run_page(client, steps=1, csv=text, algorithm=algorithm, columns=kinds)
    for candidate in links(pane(client, run), "candidate"):
        for topic in links(pane(client, candidate), "topic"):
            assert re.search(r'id="(topic|groups|thresholds)"', pane(client, topic))


@pytest.mark.parametrize("file", sorted(PITFALLS.glob("*.csv")), ids=lambda file: file.stem)
def test_awkward_tables_are_explained(client, file):
    run = run_page(client, csv=file.read_text("utf-8"), steps=3, validation=0)
    pages = [pane(client, run, node=0), pane(client, run), client.get(f"{run}/solution").raise_for_status().text]
    for attribute in range(2):
        place = {"node": 0, "node_attribute": attribute, "node_topic": "thresholds"}
        pages += [pane(client, run, **place), client.get(f"{run}/thresholds", params=place).raise_for_status().text]
    assert not re.search(r"\bnan\b", "".join(pages))


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ({"node_attribute": 2, "node_cut": "80"}, "It is 0.043 worse than the best, on MaritalStatus"),
        ({"node_attribute": 2, "node_cut": "soon"}, "needs a number, not “soon”"),
        ({"node_attribute": 2, "node_cut": "1e9"}, "sends all the node's rows the same way"),
        ({"node_attribute": 1, "node_cut": "3"}, "is nominal: give it groups alone"),
        ({"node_attribute": 1, "node_in0": "2", "node_in2": "2"}, "sends all the node's rows the same way"),
        ({"node_attribute": 1, "node_in0": "999999999", "node_topic": "groups"}, "Gini gain is 0.120"),
        ({"node_attribute": 99, "node_topic": "x", "node_stage": 4, "places": 99}, "0.1200000000"),
    ],
)
def test_a_trial_is_scored_or_refused_in_the_pane(client, place, words):
    assert words in words_in(pane(client, run_page(client, "loan-default", steps=1), **place))


def test_a_split_needs_an_attribute_and_an_owner(client, stranger):
    run = run_page(client, "loan-default", steps=1)
    for form in ({}, {"use": 7}):
        assert "No split was given" in client.post(f"{run}/nodes/0/split", data=form).text
    client.post(f"/api{run}/share").raise_for_status()
    assert 'name="use"' not in pane(stranger, run)
    assert client.get(f"/api{run}/nodes/0").json()["attribute"] == "MaritalStatus"


def test_the_worked_solution_has_every_step_and_its_sums_add_up(client):
    run = run_page(client, "contact-lenses", finish=True, algorithm="c45")
    page, steps = client.get(f"{run}/solution?places=8").text, client.get(f"/api{run}/nodes/4").json()["step"]
    assert f"Step {steps}. " in page
    equations = equations_in(page)
    assert len(equations) > 60
    for _, (first, *_, last) in (equation for equation in equations if len(equation[1]) > 1):
        assert first == pytest.approx(last, abs=1e-6)
    for kind in ("markdown", "latex"):
        text = client.get(f"/api{run}/export/{kind}").text
        assert len(re.findall(r"Step \d+", text)) == len(re.findall(r"<h2>Step", page))
        assert text.count(r"\begin{align") == len(equations)
        assert "1.32609" in client.get(f"{run}/solution?places=5&format={kind}").text


def test_a_long_solution_says_where_it_ends():
    model = grown(18)
    text = worked.markdown(model, "deep")
    assert f"Only the first {solution.MOST_STEPS} of {model.tree.step:,} steps" in text
    assert len(text) < 500_000


def test_users_text_stays_text(client):
    run = run_page(client, csv=ODD_TABLE, finish=True, algorithm="id3")
    for page in (client.get(f"{run}/solution").text, pane(client, run, node=0, node_topic="branches")):
        assert "<script>x" not in page
        assert all(" ".join(label.split()) in words_in(page) for label in ODD)
    text = re.sub(r"\n\$\$\n.*?\n\$\$\n", "", client.get(f"/api{run}/export/markdown").text, flags=re.DOTALL)
    assert all(" ".join(label.split()) in re.sub(r"\\(.)", r"\1", text) for label in ODD)
    assert not set(re.sub(r"\\.", "", text)) & set("<>$*_[]`&")
    latex = client.get(f"/api{run}/export/latex").text
    assert r"\textbackslash{}input\{x\}" in latex
    assert r"\input" not in latex

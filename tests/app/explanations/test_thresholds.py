"""The table of candidates' remaining impurity, and the table of every threshold."""

import re

import numpy as np
import pytest

from app.explanations.candidates import CandidateTable
from app.explanations.formatter import Formatter
from app.explanations.thresholds import MOST_STOPS, PAGE, Thresholds
from engine import Override
from tests.app.explanations.reading import words_in
from tests.app.explanations.test_pane import links, pane
from tests.app.models import grown
from tests.clients import run_page
from tests.engine.models import planted_at_random


def value(text):
    return float(text.replace("−", "-").replace(",", ""))


def rows_of(markup, table):
    body = re.search(rf'<table id="{table}".*?<tbody>(.*?)</tbody>', markup, re.DOTALL)[1]
    return [[words_in(cell) for cell in re.findall(r"<t[hd]\b.*?</t[hd]>", row)] for row in body.split("</tr>")[:-1]]


def test_the_remaining_entropy_is_mitchells(client):
    page = pane(client, run_page(client, "play-tennis", 1, algorithm="id3"))
    assert [row[1:3] for row in rows_of(page, "candidates")] == [
        ["0.694", "0.247"],
        ["0.788", "0.152"],
        ["0.892", "0.048"],
        ["0.911", "0.029"],
    ]
    assert "Gain = 0.940 − Entropy after, before rounding." in page  # 0.940 − 0.694 is 0.246
    assert "0.9403 − Entropy after" in pane(client, run_page(client, "play-tennis", 1, algorithm="id3"), places=4)


CRITERIA = [(2, "entropy"), (3, "gain_ratio"), (3, "gini"), (2, "error")]
CRITERIA += [(0, "variance"), (0, "absolute_error"), (0, "standard_deviation")]


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(("classes", "criterion"), CRITERIA)
def test_the_note_gives_every_gain_that_has_no_star(classes, criterion, missing):
    algorithm = {"gain_ratio": "c45", "standard_deviation": "id3"}.get(criterion, "cart")
    model = planted_at_random(3, 80, classes, missing, algorithm=algorithm, criterion=criterion).stepped(1)
    table = CandidateTable(Formatter(model.task, 8), model.step_at(1), 1)
    rows, note = table.scored(table.on_page)
    known, before = re.search(r"= (?:(\S+) × \()?(\S+) − \w+ after", note).groups()
    plain = [row for row in rows if row.scores and not row.starred]
    assert plain
    assert ("*" in note) == any(row.starred for row in rows)
    for row in plain:
        after, gain = [*row.working, *row.scores][:2]
        assert value(known or "1") * (value(before) - value(after)) == pytest.approx(value(gain), abs=1e-5)


def test_other_criteria_are_added_on_request(client):
    run = run_page(client, "play-tennis", 1, algorithm="id3")
    for asked in ({"node_topic": "others"}, {"swap": 1}):
        assert rows_of(pane(client, run, **asked), "candidates")[0][1:5] == ["0.694", "0.247", "0.156", "0.116"]


def test_the_thresholds_are_those_of_tan_steinbach_and_kumar(client):
    page = pane(client, run_page(client, "loan-default", 1), node_attribute=2, node_topic="thresholds")
    assert "No · Yes" in page
    assert [row[:4] for row in rows_of(page, "threshold-table")] == [
        ["65", "1 · 0", "6 · 3", "0.400"],
        ["72.5", "2 · 0", "5 · 3", "0.375"],
        ["80", "3 · 0", "4 · 3", "0.343"],
        ["87.5", "3 · 1", "4 · 2", "0.417"],
        ["92.5", "3 · 2", "4 · 1", "0.400"],
        ["97.5 best", "3 · 3", "4 · 0", "0.300"],
        ["110", "4 · 3", "3 · 0", "0.343"],
        ["122.5", "5 · 3", "2 · 0", "0.375"],
        ["172.5", "6 · 3", "1 · 0", "0.400"],
    ]
    for link, row in zip(links(page, "threshold"), rows_of(page, "threshold-table"), strict=True):
        tried = words_in(pane(client, link).split('id="trial"')[1])
        assert f"AnnualIncome ≤ {row[0].split()[0]}" in tried
        assert row[4] in tried


def test_thresholds_that_the_rules_bar_are_marked(client):
    page = pane(client, run_page(client, "golf", 1, algorithm="c45"), node_attribute=1, node_topic="thresholds")
    rows = rows_of(page, "threshold-table")
    assert [row[0] for row in rows if " " in row[0]] == ["64 barred", "70 best", "83 barred"]
    assert rows[-1][-1] == "0.305"  # the gain ratio that would have won


@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (2, {"algorithm": "id3"}),
        (6, {"algorithm": "c45"}),
        (3, {"algorithm": "cart", "convention": "rpart"}),
        (2, {"algorithm": "cart", "missing": "own_branch", "class_weight": "balanced"}),
        (3, {"algorithm": "chaid"}),
        (0, {"algorithm": "cart"}),
    ],
)
def test_each_row_is_what_typing_its_threshold_gives(classes, settings):
    model = planted_at_random(5, 60, classes, 0.15, **settings).stepped(2)
    fmt, checked = Formatter(model.task, 6), 0
    for step in map(model.step_at, (1, 2)):
        for attribute, column in enumerate(model.task.attributes):
            if column.kind == "nominal" or not (thresholds := Thresholds(fmt, step.splitter, attribute)):
                continue
            table = thresholds.table(step.splitter.candidates[attribute], 1)
            for index, row in zip(table.page.span, table.rows, strict=True):
                typed = step.trial(Override(attribute=column.name, threshold=row.value))
                assert thresholds.index_of(typed) == index
                assert row.figures[1] == fmt.figure(typed.gain)
                assert typed.gain == pytest.approx(thresholds.gains[index], abs=1e-9)
                checked += 1
    assert checked > 20


def test_many_thresholds_are_paged_from_the_cut_and_the_handle_can_reach_the_best():
    model = grown("noisy")
    step = model.step_at(1)
    chosen = step.splitter.applied
    thresholds = Thresholds(Formatter(model.task), step.splitter, chosen.attribute)
    table = thresholds.table(chosen, None)
    assert len(thresholds) > MOST_STOPS >= len(thresholds.stops)
    assert len(table.rows) == PAGE
    assert [row.best for row in table.rows if row.current] == [True]
    assert np.argmax(thresholds.gains) in thresholds.stops
    assert thresholds.table(chosen, 10**8).page.span.stop == len(thresholds)


def test_the_charts_labels_are_sent_on_request(client):
    run = run_page(client, "loan-default", 1)
    page = pane(client, run, node_attribute=2)
    assert "172.5" not in page
    labels = client.get(f"{run}/thresholds?node=0&node_attribute=2").json()
    assert len(labels) == len(re.search(r'points="([^"]*)"', page)[1].split())
    assert labels[-1] == ["172.5", "0.020"]
    assert client.get(f"{run}/thresholds?node=0&node_attribute=1").json() == []

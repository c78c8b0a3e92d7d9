"""A run's LaTeX, set by pdflatex, and the note on made-up validation rows in every file that has their figures."""

import re
from itertools import combinations

import pytest

from app.datasets.examples import EXAMPLES
from app.drawing.tikz import tikz
from app.explanations.latex import document, escaped
from app.exports import worked
from tests.app.explanations.test_pane import ODD, ODD_TABLE
from tests.app.models import grown, planted
from tests.clients import run_page
from tests.typesetting import typeset

NOTE = "The validation rows are made up"
SMALL = {"trees": 2, "max_depth": 1}
RUNS = {
    "chaid": ("titanic", {"algorithm": "chaid", "max_depth": 1}),
    "c45": ("golf-unknown", {"algorithm": "c45"}),
    "rules": ("play-tennis", {"pruning": "rules"}),
    "forest": ("penguins", {"ensemble": "forest", "validation": 0.3} | SMALL),
    "adaboost": ("iris", {"ensemble": "adaboost"} | SMALL),
    "boosted classes": ("play-tennis", {"ensemble": "gradient_boosting", "l2": 1} | SMALL),
    "boosted numbers": ("hours-played", {"ensemble": "gradient_boosting"} | SMALL),
}


@pytest.mark.parametrize("run", RUNS)
def test_a_solution_compiles_with_its_tree_and_all_its_symbols(tmp_path, run):
    source, settings = RUNS[run]
    latex = worked.latex(grown(source, **settings), run)
    assert r"\begin{tikzpicture}" in latex
    assert "[U+" not in "".join(typeset(latex, tmp_path))


@pytest.mark.parametrize("example", [name for name, example in EXAMPLES.items() if example.by_the_book])
def test_each_books_pruning_compiles(client, tmp_path, example):
    run = run_page(client, example, finish=True, **EXAMPLES[example].settings)
    text = "".join(typeset(client.get(f"/api{run}/export/latex").text, tmp_path))
    assert "[U+" not in text
    assert "made up" not in text


def test_odd_names_are_printed_and_never_run(tmp_path):
    last = typeset(worked.latex(grown(ODD_TABLE, algorithm="id3"), ODD[2]), tmp_path)[-1]
    assert r"\input{x}" in last


def test_any_letter_compiles(tmp_path):
    codes = [*range(0x530), *range(0x1E00, 0x2800), *range(0x3000, 0x3020), *range(0xFB00, 0xFB10), 0xFEFF, 0x1F333]
    pages = typeset(document([escaped(" ".join(map(chr, codes)))]), tmp_path)
    assert "[U+0414]" in "".join(pages)


@pytest.mark.parametrize("source", ["penguins", "titanic", "hours-played", ODD_TABLE], ids=range(4))
def test_a_drawn_tree_has_every_node_and_no_two_overlap(source):
    model = grown(source)
    pattern = r"minimum width=(\d+)pt, minimum height=(\d+)pt\] \(n(\d+)\) at \((\S+), (\S+)\)"
    boxes = {int(node): tuple(map(float, (x, y, w, h))) for w, h, node, x, y in re.findall(pattern, tikz(model))}
    assert set(boxes) == {node.id for node in model.walk()}
    for (x, y, w, h), (other_x, other_y, other_w, _) in combinations(sorted(boxes.values(), key=lambda b: b[1]), 2):
        assert other_y > y + h or abs(other_x - x) > (w + other_w) / 2


def test_a_tree_is_turned_before_it_is_left_out():
    assert "rotatebox" not in tikz(planted("titanic"))
    assert "rotatebox" in tikz(grown("noisy", max_leaves=24))
    assert tikz(grown("noisy", max_leaves=70)) is None
    assert worked.TOO_LARGE in worked.latex(grown("noisy"), "")


def test_every_file_with_validation_figures_says_if_the_rows_are_made_up(client):
    made_up, real = run_page(client, finish=True, pruning="rules"), run_page(client, "iris", steps=1, validation=0.3)
    exports = [f"/api{{}}/export/{kind}" for kind in ("latex", "markdown", "rules")]
    for path in (*exports, "{}/solution", "{}/solution?format=latex", "{}/segments.csv"):
        assert NOTE in client.get(path.format(made_up)).text, path
        text = client.get(path.format(real)).text
        assert "validation" in text.lower()
        assert "made up" not in text
    assert NOTE in client.get(f"/api{made_up}/export/text").text

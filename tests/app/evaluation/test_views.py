"""The rows at a node, and decision regions."""

import itertools

import numpy as np
import pytest

from app.errors import Refusal
from app.runs.rows import RowQuery, rows_at
from engine.evaluation.confusion import confusion
from engine.evaluation.regions import COARSE_CELLS, regions
from engine.evaluation.scatter import MOST_POINTS
from engine.pruning.plan import Pruner
from engine.tree.codes import State
from tests.app.models import grown, planted, planted_at_random
from tests.engine.evaluation.samples import smooth
from tests.engine.models import find

RECIPES = [
    {"algorithm": "id3", "missing": "most_common_in_class"},
    {"algorithm": "id3", "numeric": "equal_width"},
    {"algorithm": "c45", "pruning": "none"},
    {"algorithm": "cart"},
    {"convention": "rpart", "min_split": 6},
    {"convention": "sklearn"},
    {"algorithm": "chaid", "alpha_split": 0.5},
]


@pytest.mark.parametrize("settings", RECIPES)
def test_rows_at_each_node_weigh_what_the_node_does(settings):
    model = planted_at_random(3, **settings).stepped()
    for node in np.flatnonzero(model.live).tolist():
        found = rows_at(model, RowQuery(node=node, limit=1000))
        assert found.weight == pytest.approx(model.tree.nodes[node]["n"])
        assert len(found.path) == model.tree.nodes[node]["depth"]


def test_a_shared_row_shows_its_part_and_its_blank():
    model = planted("a,y\nu,p\nu,p\nu,p\nv,q\nv,q\n,q\n", algorithm="c45").stepped(1)
    found = rows_at(model, RowQuery(node=find(model, "u")["id"]))
    assert [(row.cells, row.weight) for row in found.rows] == [(["u", "p"], 1)] * 3 + [([None, "q"], 0.6)]


def test_each_confusion_cell_lists_its_rows():
    model = grown("penguins", validation=0.3, max_depth=1)
    found = confusion(model, "validation", 50)
    for (i, actual), (j, predicted) in itertools.product(enumerate(found.labels), repeat=2):
        cell = rows_at(model, RowQuery(part="validation", actual=actual, predicted=predicted, limit=1000))
        assert [(row.cells[-1], row.prediction) for row in cell.rows] == [(actual, predicted)] * found.matrix[i][j]
    assert rows_at(model, RowQuery(part="validation", wrong=True)).total == found.n - np.trace(found.matrix)


def test_pages_cover_the_rows_once_and_large_errors_come_first():
    model = grown("penguin-mass", max_depth=2)
    pages = [rows_at(model, RowQuery(wrong=True, offset=offset, limit=100)) for offset in range(0, 500, 100)]
    rows = [row for page in pages for row in page.rows]
    assert len({row.number for row in rows}) == len(rows) == pages[0].total
    assert [abs(row.error) for row in rows] == sorted((abs(row.error) for row in rows), reverse=True)


@pytest.mark.parametrize("settings", RECIPES)
@pytest.mark.parametrize("axes", [("smooth", "tied"), ("few", "smooth"), ("grade", "more"), ("smooth", "y")])
def test_a_settled_cell_is_what_the_tree_predicts_for_any_row_in_it(settings, axes):
    model = planted_at_random(4, 80, max_depth=3, **settings).stepped()
    found, complete = regions(model, *axes), planted_at_random(5, 30, gaps=0).task.parts["train"].attributes
    for row, column in np.argwhere(found.grid.settled):
        values = complete.copy()
        values[model.task.attribute(axes[0])] = found.x.values[column]
        if axes[1] != "y":
            values[model.task.attribute(axes[1])] = found.y.values[row]
        assert (model.route(values).value == found.grid.prediction[row, column]).all()


def slow_votes(model, point, node=0, part=1.0):
    """(prediction, part, id) of every leaf that a point reaches when its other attributes are unknown."""
    record, children = model.tree.nodes[node], model.tree.children(node)
    if record["state"] != State.SPLIT:
        return [(record["prediction"], part, node)]
    if record["attribute"] in point:
        above = point[record["attribute"]] > model.tree.routes[record["first_route"]]["value"]
        return slow_votes(model, point, children[int(above)], part)
    return [vote for at in children for vote in slow_votes(model, point, at, part * model.tree.nodes[at]["share"])]


@pytest.mark.parametrize("regression", [False, True])
def test_regions_match_their_slow_twin(regression):
    model = grown(smooth(regression), max_depth=5, min_leaf=10)
    found = regions(model, "x0", "x2")
    assert "x1" in found.others
    assert not found.grid.settled.all()
    for (row, y), (column, x) in itertools.product(enumerate(found.y.values), enumerate(found.x.values)):
        assert_cell(found.grid, (row, column), slow_votes(model, {0: x, 2: y}), regression)


def assert_cell(grid, cell, votes, regression):
    answers, parts, nodes = np.array(votes).T
    expected = answers @ parts if regression else np.bincount(answers.astype(int), parts).argmax()
    assert grid.prediction[cell] == pytest.approx(expected)
    assert grid.settled[cell] == (len(set(answers)) == 1)
    assert parts[nodes == grid.node[cell]] == pytest.approx([parts.max()])


def slow_rule_votes(model, point):
    """Each rule takes its part of what the earlier ones left, and the root the rest."""
    nodes, left, votes = model.tree.nodes, 1.0, []
    for leaf in [*model.rules.leaves, 0]:
        part = left
        for node in model.rules.kept(leaf):
            split = nodes[nodes[node]["parent"]]
            if split["attribute"] in point:
                above = point[split["attribute"]] > model.tree.routes[split["first_route"]]["value"]
                part *= above == node - split["first_child"]
            else:
                part *= nodes[node]["share"]
        votes += [(nodes[leaf]["prediction"], part, leaf)] * bool(part)
        left -= part
    return votes


@pytest.mark.parametrize("regression", [False, True])
def test_a_rule_lists_regions_match_their_slow_twin(regression):
    model = grown(smooth(regression), max_depth=4, min_leaf=5, validation=0.3).pruned((Pruner(method="rules"),))
    found = regions(model, "x0", "x2")
    assert model.kind == "rules"
    for (row, y), (column, x) in itertools.product(enumerate(found.y.values), enumerate(found.x.values)):
        assert_cell(found.grid, (row, column), slow_rule_votes(model, {0: x, 2: y}), regression)


def test_a_step_keeps_the_points():
    model = planted(smooth())
    assert regions(model, "x0", "x1").points is regions(model.stepped(3), "x0", "x1").points


def test_one_attribute_gives_a_step_function():
    model = grown(smooth(regression=True, columns=1), max_depth=3)
    found = regions(model, None, None)
    assert found.y.column is model.task.target
    assert found.grid.settled.all()
    assert sorted(found.grid.prediction[0]) == sorted(model.tree.nodes["prediction"][model.tree.leaves()])


def test_a_large_tree_gets_a_bounded_grid():
    found = regions(grown(smooth(rows=5000, columns=2)), None, None)
    assert found.grid.prediction.shape == (COARSE_CELLS, COARSE_CELLS)
    assert not found.x.exact
    assert len(found.points.x) == MOST_POINTS


def test_equal_axes_are_refused():
    with pytest.raises(Refusal, match="same attribute"):
        regions(planted(smooth()), "x0", "x0")

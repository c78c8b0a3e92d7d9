"""Each node's rate, against counting its rows one by one."""

import numpy as np
import polars as pl
import pytest

import engine
from engine.evaluation.segments import segments
from tests.engine.models import find, frame, grown, planted_at_random

RECIPES = [
    {"algorithm": "id3", "missing": "most_common_in_class"},
    {"algorithm": "c45", "pruning": "none"},
    {"algorithm": "cart", "class_weight": "balanced"},
    {"convention": "rpart", "min_split": 6},
    {"algorithm": "chaid", "alpha_split": 0.5},
    {"ensemble": "bagging", "trees": 2},
    {"ensemble": "adaboost", "trees": 2, "max_depth": 2},
    {"ensemble": "gradient_boosting", "trees": 2, "subsample": 0.7},
]


def counted(node, part, label):
    """Its rows and their rate, and the rate of all."""
    task, training = node.task.residuals_of or node.task, node.task.training
    data = task.parts[part]
    size = training.size if part == "train" else data.sizes
    values = data.target if task.regression else data.target == (node.value if label is None else label)
    rows, shares = node._replace(task=task).rows(part)
    n = size[rows] @ shares
    return n, (size * values)[rows] @ shares / n if n else np.nan, size @ values / size.sum()


@pytest.mark.parametrize(
    ("settings", "classes", "label"),
    [*((each, 3, 1) for each in RECIPES), (RECIPES[1], 3, None), ({}, 0, None), (RECIPES[-1], 0, None)],
)
@pytest.mark.parametrize("part", ["train", "validation"])
def test_rates_are_real_shares_of_the_rows(settings, classes, label, part):
    tree = planted_at_random(3, 120, classes, validation=0.3, **{"max_depth": 3} | settings).stepped().member()
    nodes = list(tree.walk())
    found = segments(tree, part, np.array([node.id for node in nodes]), label)
    n, rate, overall = np.array([counted(node, part, label) for node in nodes]).T
    assert np.allclose(found, [n, n / n[0], rate, rate / overall], equal_nan=True)
    if part == "train":
        assert found.n == pytest.approx([node.n for node in nodes])


def test_frequencies_count_as_repeated_rows():
    table = frame("titanic")
    counts = table.group_by(table.columns, maintain_order=True).agg(pl.len().alias("count"))
    weighted = engine.start(counts, target=table.columns[-1], columns={"count": "weight"}, validation=0).finish()
    found = [segments(model, "train", model.preorder(), 1) for model in (weighted, grown("titanic"))]
    assert np.allclose(*found, equal_nan=True)


def test_play_tennis_by_hand():
    model = grown("play-tennis", algorithm="id3")
    sunny = np.array([find(model, "Sunny")["id"]])
    found = segments(model, "train", sunny, model.task.classes.index("No"))
    assert np.ravel(found) == pytest.approx([5, 5 / 14, 3 / 5, (3 / 5) / (5 / 14)])


def test_a_mean_that_is_not_above_zero_gives_no_lift():
    found = segments(grown("x,y\n1,-3.5\n2,1.5\n", columns={"y": "numeric"}), "train", np.array([1, 2]), None)
    assert found.rate.tolist() == [-3.5, 1.5]
    assert np.isnan(found.lift).all()

"""The sklearn convention against scikit-learn itself. It breaks ties at random, so trees are compared down to a tie."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.engine.models import grown

THEIRS = {"variance": "squared_error"}


@pytest.mark.parametrize(
    "settings",
    [
        {"criterion": "gini"},
        {"criterion": "entropy", "min_leaf": 5},
        {"criterion": "gini", "class_weight": "balanced"},
        {"criterion": "gini", "ccp_alpha": 0.005},
        {"criterion": "variance", "min_split": 10},
        {"criterion": "variance", "ccp_alpha": 0.01},
        {"criterion": "absolute_error", "min_leaf": 8},
    ],
    ids=str,
)
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_same_tree(settings, gaps):
    random = np.random.default_rng(5)
    x = random.normal(size=(600, 4)).astype(np.float32).astype(float)
    y = x[:, 0] + x[:, 1] * x[:, 2] + random.normal(size=len(x)) / 2
    regression = settings["criterion"] in ("variance", "absolute_error")
    y = y if regression else np.digitize(y, [-0.2, 1])
    x[random.random(x.shape) < gaps] = np.nan
    lines = (
        ",".join(map(repr, [*row, target])).replace("nan", "")
        for row, target in zip(x.tolist(), y.tolist(), strict=True)
    )
    ours = grown("\n".join(["a,b,c,d,y", *lines]), convention="sklearn", **settings)
    theirs = (DecisionTreeRegressor if regression else DecisionTreeClassifier)(
        criterion=THEIRS.get(settings["criterion"], settings["criterion"]),
        min_samples_leaf=settings.get("min_leaf", 1),
        min_samples_split=settings.get("min_split", 2),
        ccp_alpha=settings.get("ccp_alpha", 0),
        random_state=0,
        **({} if regression else {"class_weight": settings.get("class_weight")}),
    ).fit(x, y).tree_  # fmt: skip

    compared, pending = 0, [(0, 0)]
    while pending:
        mine, other = pending.pop()
        node, left, right = ours.tree.nodes[mine], theirs.children_left[other], theirs.children_right[other]
        compared += 1
        assert node["n"] == theirs.n_node_samples[other]
        left = left if theirs.impurity[other] > 1e-12 else -1  # rounding in class weights has it split pure nodes
        assert (left >= 0) == (mine not in ours.tree.leaves())
        if regression:
            assert node["prediction"] == pytest.approx(theirs.value[other, 0, 0])
        if left < 0:
            continue
        weight, impurity = theirs.weighted_n_node_samples, theirs.impurity
        assert node["gain"] == pytest.approx(impurity[other] - (weight * impurity)[[left, right]].sum() / weight[other])
        sizes = ours.tree.nodes["n"][ours.tree.children(mine)].tolist()
        threshold = ours.tree.routes[node["first_route"]]["value"]
        if (node["attribute"], sizes[0], threshold) == pytest.approx(
            (theirs.feature[other], theirs.n_node_samples[left], theirs.threshold[other])
        ):
            pending += zip(ours.tree.children(mine), (left, right), strict=True)
    assert compared >= max(0.5 * theirs.node_count, 15)

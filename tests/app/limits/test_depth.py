"""The rules of a deep tree cost what they come to in writing."""

from functools import reduce
from unittest.mock import patch

import pytest

from engine.pruning import rules
from engine.tree.conditions import condition_of
from tests.app.exports.running import exported
from tests.app.models import grown, planted_at_random


def test_the_rules_of_a_chain_narrow_each_condition_once():
    rows = "".join(f"{x},{'ab'[x % 2]}\n" for x in range(400))
    chain = grown(f"x,y\n{rows}", algorithm="cart", columns={"x": "numeric"})
    with patch.object(rules, "both", wraps=rules.both) as both:
        lines = exported(chain, "rules").splitlines()
    assert lines[201].startswith("200. If x > 198.5 and ≤ 199.5, then y is b.")
    assert both.call_count <= chain.nodes == 799


@pytest.mark.parametrize("left_out", [slice(0), slice(1), slice(-1, None), slice(1, None, 2), slice(None)])
def test_a_path_has_the_conditions_of_its_nodes(left_out):
    model = planted_at_random(3, rows=200, algorithm="cart", missing="own_branch").stepped()
    tree, paths = model.tree, rules.Paths(model.task, model.tree)
    for leaf in tree.leaves().tolist():
        path = tree.path(leaf)[1:]
        for without in path[left_out], []:
            kept = {}
            for node in (node for node in path if node not in without):
                kept.setdefault(tree.nodes["attribute"][tree.nodes["parent"][node]], []).append(node)
            assert [(clause.attribute, clause.nodes, clause.condition) for clause in paths.to(leaf, without)] == [
                (attribute, nodes, reduce(rules.both, (condition_of(model.task, tree, node) for node in nodes)))
                for attribute, nodes in kept.items()
            ]

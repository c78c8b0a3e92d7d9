"""A single step's shortcuts: one search, the next node without any, candidates counted together, a plan kept."""

import numpy as np
import pytest

from engine import Criterion, Pruner, TreeModel, impurity, weight_of
from engine.growth import growing, splitter
from engine.pruning import plan
from tests.engine.models import planted_at_random

SETTINGS = [
    {"algorithm": "id3", "missing": "most_common_in_class"},
    {"algorithm": "c45"},
    {"algorithm": "cart", "order": "best_first", "class_weight": "balanced"},
    {"algorithm": "cart", "order": "depth_first", "missing": "own_branch", "classes": 0},
    {"algorithm": "chaid", "min_split": 10, "min_leaf": 4},
]


def steps(settings):
    model = planted_at_random(3, rows=120, **settings)
    while model.is_growing:
        yield model, (model := model.grown(1))


@pytest.mark.parametrize("kept_cells", [0, growing.KEPT_CELLS])
@pytest.mark.parametrize("settings", SETTINGS)
def test_a_step_is_foretold_and_explained_as_if_it_were_searched_anew(monkeypatch, settings, kept_cells):
    monkeypatch.setattr(growing, "KEPT_CELLS", kept_cells)
    for before, after in steps(settings):
        decision = after.decision(after.step)
        assert decision == TreeModel(after.task, after.tree).decision(after.step)
        assert before.next_node == decision.node


def test_a_step_and_its_decision_search_once(monkeypatch):
    searches, search = [], growing.search
    for module in (growing, splitter):
        monkeypatch.setattr(module, "search", lambda *arguments: searches.append(1) or search(*arguments))
    model = planted_at_random(3)
    assert (model.next_node, len(searches)) == (0, 0)
    assert model.stepped(1).decision(1).candidates
    assert model.decision_at(0).candidates
    assert len(searches) == 2


@pytest.mark.parametrize("settings", [each for each in SETTINGS if "classes" not in each])
def test_candidates_add_up_as_their_rows_do_one_by_one(settings):
    for _, model in steps(settings):
        at, weights = model.step_at(model.step).splitter, model.task.training.class_weight
        for split in filter(None, (candidate.branching for candidate in at.candidates)):
            table, sizes, unplaced = np.zeros_like(split.table), np.zeros_like(split.sizes), 0
            for branch, size, label in zip(at.branches(split), at.rows.size, at.rows.y.astype(int), strict=True):
                if branch < 0:
                    unplaced += size * weights[label]
                else:
                    table[branch, label] += size * weights[label]
                    sizes[branch] += size
            assert np.allclose([*table.flat, *sizes, unplaced], [*split.table.flat, *split.sizes, split.unplaced])
            assert np.allclose(table.sum(axis=0), split.placed)
            after = sum(weight_of(row, 0) * impurity(row, Criterion.GINI) for row in table) / table.sum()
            gain = (impurity(table.sum(axis=0), Criterion.GINI) - after) * table.sum() / (table.sum() + unplaced)
            assert split.fall(Criterion.GINI).gain == pytest.approx(gain, abs=1e-12)
            parts = np.array([*table.sum(axis=1), unplaced])
            assert split.split_information == pytest.approx(impurity(parts, Criterion.ENTROPY), abs=1e-12)


@pytest.mark.parametrize("method", ["cost_complexity", "reduced_error", "pessimistic", "rules", "auto"])
def test_going_back_among_the_cuts_keeps_their_plan(monkeypatch, method):
    grown, pruners = planted_at_random(5, rows=150, validation=0.3).grown(), (Pruner(method=method),)
    pruned = grown.pruned(pruners)
    anew = [TreeModel(grown.task, pruned.tree.at(step)).plan(pruners) for step in (grown.step, pruned.step - 1)]
    monkeypatch.setattr(plan, "plan", lambda *_: pytest.fail("planned again"))
    for step, expected in zip((grown.step, pruned.step - 1), anew, strict=True):
        kept = pruned.at(step).plan(pruners)
        assert (kept.step, kept.agrees_with(expected)) == (expected.step, True)
    with pytest.raises(pytest.fail.Exception):
        pruned.at(grown.step - 1).plan(pruners)

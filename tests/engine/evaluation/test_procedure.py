"""Figures that regrow a tree repeat the commands that made it, or say that they do not."""

from contextlib import suppress

import numpy as np
import pytest

from engine.data.folds import folds
from engine.ensembles.studies import ForestPlan, InstabilityPlan, forest, instability
from engine.errors import Refusal
from engine.evaluation import comparing
from engine.evaluation.comparing import Variant
from engine.evaluation.edits import Edits
from engine.evaluation.procedure import NOT_PRUNED, PRUNED_OTHERWISE, UNFINISHED, procedure_of, repeated
from engine.evaluation.resampling import CurvePlan, FoldPlan, cross_validation, learning_curve
from engine.growth.overrides import Override
from engine.jobs import Job
from engine.memo import Memo
from engine.pruning.plan import Pruner
from engine.pruning.tuning import tuning
from engine.tree.codes import State
from engine.tree.events import event_of, model_of
from engine.tree.listing import nodes_of
from tests.engine.evaluation.samples import arrays, smooth
from tests.engine.models import find, grown, planted, planted_at_random, shape


def split(model, node, attribute, **how):
    return model.split_at(node, Override(attribute=attribute, **how))


def compared(model, *variants):
    return comparing.compared(model, [Variant(**variant) for variant in variants], Job(), Memo().fetch)


@pytest.fixture(scope="module")
def bad_stump():
    """x3 says nothing about the class."""
    return split(planted(smooth(), algorithm="stump"), 0, "x3", threshold=500.0).stepped()


def test_folds_repeat_a_split_made_by_hand(bad_stump):
    x, y = arrays(bad_stump, "train")
    fold, side, right = folds(y, False, 10, 0), x[:, 3] > 500, 0
    for row in range(len(y)):
        right += y[row] == np.bincount(y[(fold != fold[row]) & (side == side[row])].astype(int)).argmax()
    found = cross_validation(bad_stump, FoldPlan(), Job())
    assert found.metric.accuracy == pytest.approx(right / len(y))
    assert found.metric.accuracy + 0.1 < cross_validation(bad_stump.at(0), FoldPlan(), Job()).metric.accuracy
    assert found.caveat is None
    assert "repeats the 1 split made by hand" in found.notes[0]
    curve = learning_curve(bad_stump, CurvePlan(folds=10), Job())
    assert curve.points[-1].held_out == pytest.approx(found.mean)


def test_the_folds_of_cost_complexity_and_auto_repeat_it_too(bad_stump):
    def least_errors(model):
        path = model.path().cross_validated(Job())
        return np.array([path.error.min(), tuning(model.task, model.tree, Job()).estimates.error.min()])

    own = least_errors(bad_stump.at(0).stepped())  # on the same study, whose results are kept
    assert (least_errors(bad_stump) > own + 0.1).all()


def test_compare_keeps_the_edits_unless_an_algorithm_is_named(bad_stump):
    fetch, variants = Memo().fetch, [Variant(), Variant(algorithm="stump"), Variant(max_depth=0)]
    assert comparing.compared(bad_stump.at(0), variants[:2], Job(), fetch).difference is None
    found = comparing.compared(bad_stump, variants, Job(), fetch)
    assert [shape(model) for model in found.finished[:2]] == [shape(bad_stump), shape(bad_stump.at(0).stepped())]
    assert (found.finished[2].leaves, list(map(bool, found.edits)), found.notes) == (1, [True, False, False], [])


def test_figures_that_are_not_the_trees_say_so(bad_stump):
    for found in (
        instability(bad_stump, InstabilityPlan(samples=1), Job()),
        forest(bad_stump, ForestPlan(trees=1), Job()),
    ):
        assert "without the 1 split made by hand" in found.notes[0]
    assert "without the 1 split" in compared(bad_stump, {"algorithm": "stump"}, {"algorithm": "id3"}).notes[0]
    full = grown("noisy", min_leaf=5)
    for model, caveat in (full.at(3), UNFINISHED), (full.pruned((Pruner(method="pessimistic"),)), NOT_PRUNED):
        assert cross_validation(model, FoldPlan(folds=2), Job()).caveat == caveat
        assert learning_curve(model, CurvePlan(folds=2), Job()).notes[0] == caveat
        assert "Tree 2 is not this run's tree" in compared(model, {"max_depth": 1}, {}).notes[0]


def test_folds_repeat_cuts_made_by_hand():
    full = grown(smooth())
    assert {fold.leaves for fold in cross_validation(full.pruned_at(0), FoldPlan(), Job()).folds} == {1}
    found = cross_validation(full.pruned_at(1).pruned_at(2), FoldPlan(), Job())
    stumps = cross_validation(planted(smooth(), max_depth=1), FoldPlan(), Job())
    assert found.metric.accuracy == pytest.approx(stumps.metric.accuracy, abs=0.02)
    assert max(fold.leaves for fold in found.folds) < full.leaves / 10


def test_cuts_by_hand_give_the_folds_nothing_to_learn_noise_from():
    model = grown(noise())
    for node in np.flatnonzero((model.tree.nodes["depth"] == 8) & (model.tree.nodes["state"] == State.SPLIT)):
        model = model.pruned_at(node)
    assert cross_validation(model, FoldPlan(), Job()).metric.interval[0] < 0.5 < model.metric("train").interval[0]


def noise():
    random = np.random.default_rng(0)
    return "a,b,y\n" + "\n".join(f"{random.random()},{random.random()},{'pq'[at % 2]}" for at in range(400))


def test_a_split_under_many_of_the_algorithms_own_is_refused():
    full = grown(noise())
    node = np.flatnonzero((full.tree.nodes["depth"] == 6) & (full.tree.nodes["state"] == State.SPLIT))[0]
    model = split(full, node, "a").stepped()
    with pytest.raises(Refusal, match=r"too deep to repeat\. .* the 6 splits above"):
        cross_validation(model, FoldPlan(), Job())
    assert shape(compared(model, {}, {}).finished[0]) == shape(model)


@pytest.mark.parametrize("settings", [{}, {"convention": "sklearn"}, {"pruning": "cost_complexity"}])
def test_a_tree_kept_from_the_path_is_repeated_by_its_strength(settings):
    path = grown("noisy", min_leaf=5, **settings).path()
    for index in 1, len(path.leaves) - 2, len(path.leaves) - 1:
        procedure, caveat = procedure_of(path.kept(index), Job())
        assert (procedure.methods, caveat, bool(procedure.edits)) == (["cost_complexity"], None, False)


RECIPES = [
    {"algorithm": "id3"},
    {"algorithm": "id3", "missing": "own_branch"},
    {"algorithm": "c45", "pruning": "none"},
    {"algorithm": "chaid", "alpha_split": 0.5, "min_split": 4, "min_leaf": 2},
    {"convention": "rpart", "min_split": 4, "pruning": "none"},
    {"classes": 0, "missing": "own_branch", "min_leaf": 2},
]


def edited_at_random(seed, settings):
    random, model = np.random.default_rng(seed), planted_at_random(seed, **settings).stepped()
    for how in {"attribute": "more"}, {"attribute": "grade"}, {"attribute": "smooth", "threshold": 0.1}:
        nodes = np.flatnonzero(model.live & (model.tree.nodes["depth"] < 3) & (model.tree.nodes["n"] > 12))
        with suppress(Refusal):  # it may not divide that node
            model = split(model, int(random.choice(nodes)), **how).stepped()
    return model.pruned_at(int(random.choice(model.tree.having(State.SPLIT)[-3:])))


@pytest.mark.parametrize("settings", RECIPES, ids=str)
def test_on_the_same_rows_the_edits_give_the_same_tree(settings):
    model = edited_at_random(1, settings)
    assert shape(repeated(model, model.task, Job())) == shape(model)
    assert learning_curve(model, CurvePlan(folds=2), Job()).caveat is None  # its smallest folds have two rows


def test_a_split_that_was_raised_is_still_known_to_be_by_hand():
    model = split(planted("noisy", algorithm="c45"), 0, planted("noisy").task.attributes[-1].name).stepped()
    assert str(Edits.of(model.tree)) == "1 split made by hand"
    assert shape(repeated(model, model.task, Job())) == shape(model)


def test_edits_follow_their_labels_to_another_table():
    rows = ["red,low,no", "green,mid,yes", "blue,high,no", "pink,high,yes", "green,low,no", "pink,mid,no"] * 2
    settings = {"orders": {"size": ["low", "mid", "high"]}}
    old = planted("\n".join(["colour,size,y", *rows]), **settings)
    old = split(old, 0, "colour", groups=[["red"], ["green", "pink"], ["blue"]])
    old = split(old, find(old, "green")["id"], "size", threshold="mid")
    others = [row for row in reversed(rows) if "red" not in row and "mid" not in row]
    new = repeated(old, planted("\n".join(["colour,size,y", *others]), **settings).task, Job())
    assert [(node["n"], node["attribute"]) for node in nodes_of(new)["nodes"]] == [
        (6, "colour"), (4, "size"), (2, None), (2, None), (2, None),
    ]  # fmt: skip
    assert find(new, "blue")["n"] == 2


@pytest.mark.parametrize("risk", ["errors", "impurity"])
def test_the_fair_score_of_a_kept_tree_is_that_trees(risk):
    full = grown("noisy", validation=0.3)
    path, whole = full.path(risk), FoldPlan(whole_procedure=True)
    index = path.leaves.index(3)
    assert cross_validation(full, whole, Job()).metric.accuracy == pytest.approx(0.74)
    for model in path.kept(index), path.shown(index), path.kept(index + 1).path(risk).kept(index):
        found = cross_validation(model_of([event_of(model)], model.task), whole, Job())
        assert (found.metric.accuracy, found.caveat) == (pytest.approx(0.845), None)


def test_folds_repeat_each_strength_and_the_order_of_cuts():
    full = grown("noisy", validation=0.3)
    mild = full.pruned((Pruner(method="pessimistic", confidence=0.45, raising=False),))
    model = mild.pruned_at(int(mild.tree.having(State.SPLIT)[-1])).pruned((Pruner(method="cost_complexity", cp=0.004),))
    assert shape(repeated(model, model.task, Job())) == shape(model)
    found = cross_validation(model, FoldPlan(folds=2, whole_procedure=True), Job())
    assert (found.pruning, found.caveat) == (["pessimistic", "cost_complexity"], None)


def test_folds_are_rule_lists_only_while_the_model_is_one():
    rules = grown("noisy", validation=0.3, min_leaf=5, pruning="rules")
    whole, cut = FoldPlan(folds=2, whole_procedure=True), rules.pruned_at(1)
    found = cross_validation(rules, whole, Job())
    assert (found.rules, found.caveat) == (found.metric, None)
    found = cross_validation(cut, whole, Job())
    assert (found.rules, found.pruning, found.caveat) == (None, [], None)
    assert cross_validation(rules.at(rules.step - 1), whole, Job()).caveat == PRUNED_OTHERWISE

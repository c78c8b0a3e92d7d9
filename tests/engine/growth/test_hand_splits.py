"""Bands by hand, and moving a threshold with its subtree."""

from datetime import date
from itertools import product

import numpy as np
import pytest

import engine
from engine import (
    Damaged,
    FoldPlan,
    Job,
    Override,
    Refusal,
    TreeModel,
    cross_validation,
    repeated,
    typed_override,
    verify_events,
)
from engine.evaluation.procedure import procedure_of
from engine.tree.codes import State
from engine.tree.events import event_of
from engine.tree.routing import arrivals

RECIPES = [
    {"missing": "most_common"},
    {"missing": "most_common_in_class"},
    {"missing": "own_branch"},
    {"missing": "surrogate"},
    {"convention": "rpart"},
    {"algorithm": "c45"},
    {"algorithm": "id3", "missing": "own_branch"},
    {"algorithm": "chaid"},
    {"target": "z", "criterion": "absolute_error", "max_depth": 4},
    {"missing": "fractional", "cutoff": 0.3, "class_weight": "balanced", "max_depth": 5},
]


def people(rows=300, gaps=0.1):
    random = np.random.default_rng(0)
    age, z, job = random.integers(10, 90, rows), random.normal(size=rows), random.choice(list("pqrs"), rows)
    y = (age > 40) ^ (age > 70) ^ ((z > 0.8) & (job != "p")) ^ (random.random(rows) < 0.1)
    return {"age": np.where(random.random(rows) < gaps, np.nan, age), "z": z, "job": job, "y": np.where(y, "a", "b")}


def bands(*thresholds, keep=False):
    return Override(attribute="age", thresholds=list(thresholds), keep_subtree=keep)


def shape(model):
    return [(node.attribute, node.state, round(node.n, 6), node.value) for node in model.walk(model.preorder())]


def check(model):
    """Its counts are its rows', its curve ends at its score, and its saved history is accepted."""
    tree, train = model.tree, model.task.parts["train"]
    live = np.flatnonzero(model.live).tolist()
    for node in live:
        assert arrivals(tree, train.attributes, np.array([node]), train.target)[2].sum() == pytest.approx(
            tree.nodes["n"][node]
        )
    wrong = model.task.target.losses(model.route(train.attributes).value, train.target).sum()
    assert model.losses("train")[-1] == pytest.approx(wrong)
    verify_events([event_of(model)], model.task, Job())


@pytest.mark.parametrize("settings", RECIPES, ids=str)
def test_bands_divide_the_rows_and_are_repeated(settings):
    model = engine.start(people(), **{"target": "y"} | settings).split_at(0, bands(65, 18, "35"))
    tests, age = model.node().tests, model.task.parts["train"].attributes[0]
    assert tests[:4] == [
        {"op": "<=", "value": 18},
        {"op": "between", "low": 18, "value": 35},
        {"op": "between", "low": 35, "value": 65},
        {"op": ">", "value": 65},
    ]
    assert (len(tests), model.node().surrogates) == (4 + (model.task.settings.missing == "own_branch"), [])
    sizes = np.array([node.n for node in model.walk(model.node().children)])
    assert (sizes[:4] >= np.histogram(age[~np.isnan(age)], [0, 18.5, 35.5, 65.5, 99])[0]).all()
    assert sizes.sum() == pytest.approx(len(age))
    check(model := model.stepped())
    assert shape(repeated(model, model.task, Job())) == shape(model)


def test_ordinals_and_dates_have_bands():
    days = [date(2024, month, 1) for month in range(1, 7)]
    model = engine.start({"size": list("abcdef"), "day": days, "y": list("ppqqrr")}, orders={"size": list("abcdef")})
    for attribute, thresholds in (("size", ["b", "d"]), ("day", ["2024-02-15", "2024-04-01"])):
        split = model.split_at(0, Override(attribute=attribute, thresholds=thresholds))
        assert [node.prediction for node in split.walk([1, 2, 3])] == ["p", "q", "r"]
    with pytest.raises(Refusal, match="No label is above"):
        model.split_at(0, Override(attribute="size", thresholds=["b", "f"]))


@pytest.mark.parametrize(
    ("override", "words"),
    [
        (bands(18, 18), "listed twice"),
        (bands(100, 200), "the same way"),
        (bands(18, "old"), "needs a number"),
        (bands(5, keep=True), "the same way"),
        (bands(18, 35, keep=True), "has 1 threshold on “age”, and the new split has 2"),
        (Override(attribute="z", threshold=0, keep_subtree=True), "has 0 thresholds"),
        (Override(attribute="age", keep_subtree=True), "the new split has 0"),
        (Override(attribute="age", threshold=1, thresholds=[2]), "not both"),
        (Override(attribute="job", thresholds=["p", "q"]), "is nominal"),
    ],
)
def test_unfit_thresholds_are_refused(override, words):
    with pytest.raises(Refusal, match=words):
        engine.start(people(gaps=0)).split_at(0, bands(40)).split_at(0, override)


@pytest.mark.parametrize("settings", RECIPES, ids=str)
@pytest.mark.parametrize(("before", "after"), [([40], [22]), ([30, 60], [45, 80])])
def test_a_move_is_one_step_that_recounts_the_subtree(settings, before, after):
    old = engine.start(people(), **{"target": "y"} | settings).split_at(0, bands(*before)).stepped()
    model = old.split_at(0, bands(*after, keep=True))
    assert (model.step, model.is_growing, model.node().tests[0]["value"]) == (old.step + 1, False, after[0])
    splits = [int((each.tree.live(ghosts=True) & (each.tree.nodes["n_children"] > 0)).sum()) for each in (old, model)]
    assert splits[0] - splits[1] == model.step_at(model.step).figures["dropped_splits"]
    for node in model.walk():
        assert not node.is_split or sum(child.n > 0 for child in model.walk(node.children)) >= 2
        assert model.step_of(node.id).is_kept == (node.id > 0)
    check(model)
    assert shape(repeated(model, model.task, Job())) == shape(model)
    assert shape(model.at(old.step)) == shape(old)


def test_a_split_that_divides_nothing_gives_way_to_its_child():
    data = {"age": range(1, 9), "z": [0, 1] * 4, "y": list("abaaabbb")}
    model = engine.start(data, columns={"z": "numeric"}).split_at(0, bands(6)).split_at(1, bands(4))
    model = model.split_at(3, Override(attribute="z")).split_at(0, bands(2, keep=True))
    assert [(node.attribute, node.n) for node in model.walk(model.preorder())] == [
        ("age", 8),
        ("z", 2),
        (None, 1),
        (None, 1),
        (None, 6),
    ]
    assert model.decision(model.step).figures == {"dropped_splits": 1}
    check(model := model.stepped())


def test_a_small_move_and_back_gives_the_same_tree_with_its_cuts_by_hand():
    old = engine.start(people(), max_depth=3).finish()
    threshold, cut = old.node().tests[0]["value"], next(node.id for node in old.walk() if node.id and node.is_split)
    old = old.pruned_at(cut)
    there = old.split_at(0, bands(threshold + 2, keep=True))
    assert there.node(cut).state == State.PRUNED
    check(there.restored_at(cut))
    assert shape(there) != shape(there.split_at(0, bands(threshold, keep=True))) == shape(old)
    assert procedure_of(there, Job())[1] is None
    assert "1 cut and 1 threshold move made by hand" in cross_validation(there, FoldPlan(folds=2), Job()).notes[0]


@pytest.mark.parametrize("steps", [1, 2, 4])
def test_a_move_during_growth_is_repeated(steps):
    model = engine.start(people(), max_depth=4).stepped(steps).split_at(0, bands(50, keep=True))
    for each in (model, model.stepped()):
        assert shape(repeated(each, model.task, Job())) == shape(each)


def test_a_pruned_tree_is_not_pruned_again_after_a_move():
    model = engine.start(people(), pruning="reduced_error").split_at(0, bands(40)).finish()
    moved = [model.split_at(0, bands(age, keep=True)) for age in (15, 25, 65, 80)]
    assert all(each.is_done() for each in moved)
    assert any(list(each.prune("reduced_error")) for each in moved)  # unless that is asked for


def test_weights_are_moved_as_repeated_rows():
    data, counts = people(), np.arange(300) % 4
    tables = data | {"n": counts}, {name: column.repeat(counts) for name, column in data.items()}
    weighted, copied = (
        engine.start(table, "y", validation=0, max_depth=4, missing="fractional", columns=columns)
        .split_at(0, bands(40))
        .finish()
        .split_at(0, bands(25, keep=True))
        for table, columns in zip(tables, ({"n": "weight"}, {}), strict=True)
    )
    assert weighted.predict(data) == copied.predict(data)
    assert sorted(line[2] for line in shape(weighted)) == sorted(line[2] for line in shape(copied))
    verify_events([event_of(weighted)], weighted.task, Job())


def test_a_member_is_moved_and_joins_again():
    model = engine.start(people(), ensemble="gradient_boosting", trees=2, l2=1)
    model = model.edited(lambda tree: tree.split_at(0, bands(40))).completed(1)
    model = model.edited(lambda tree: tree.split_at(0, bands(60, keep=True))).stepped()
    verify_events([event_of(model)], model.task, Job())
    first = model.member(0)
    assert first.step_of(1).is_kept
    assert first.tree.nodes["gain"][1] == pytest.approx(first.splitter_at(1).applied.gain)
    assert repeated(model, model.task, Job()).score("train") == model.score("train")


def test_a_typed_list_keeps_the_subtree_only_of_the_same_split():
    model = engine.start(people(), max_depth=2).finish()
    typed = [typed_override(model.task, model.splitter_at(0), 0, text) for text in ("50", "18, 35")]
    assert [each.keep_subtree for each in typed] == [True, False]


def test_a_forged_move_is_refused():
    model = engine.start(people(), max_depth=3).split_at(0, bands(40)).finish().split_at(0, bands(22, keep=True))
    first, forged = model.tree.steps["records_end"][-2], 0
    fields = "n", "id", "parent", "depth", "stats", "answer", "attribute", "first_child", "n_children", "first_route"
    for at, name in product(range(first, len(model.tree.records)), (*fields, "missing", "reason")):
        tree = model.tree.copy()
        tree.records[name][at] += 2
        with pytest.raises(Damaged):
            verify_events([event_of(TreeModel(model.task, tree, model.commands, True))], model.task, Job())
        forged += 1
    assert forged > 50

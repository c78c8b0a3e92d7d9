"""The rules are checked as a reader would check them: by their conditions, on the values of the table."""

import math

import numpy as np
import pytest

import engine
from engine.data.matrix import row_losses
from engine.evaluation.confusion import confusion
from engine.evaluation.regions import regions
from engine.pruning.plan import Pruner
from engine.pruning.rule_list import judge_of_rules
from engine.pruning.rules import both
from engine.tree.codes import Action
from tests.engine.models import frame, grown, planted_at_random

PRUNERS = (Pruner(method="rules"),)


def holds(condition, value):
    if condition["op"] == "in":
        return value in condition["values"]
    if value is None or condition["op"] == "not in":
        return value is not None or condition.get("missing", False)
    return (
        value > condition["value"]
        if condition["op"] == ">"
        else condition.get("low", -math.inf) < value <= condition["value"]
    )


def covered(task, data, clauses):
    meets = np.ones(len(data), bool)
    for clause in clauses:
        column = task.attributes[clause.attribute]
        for row, code in enumerate(data.attributes[clause.attribute].tolist()):
            value = None if math.isnan(code) else code if column.kind == "numeric" else column.labels[int(code)]
            meets[row] &= holds(clause.condition, value)
    return meets


def read_off(model, part):
    """The list's errors."""
    task, rules, data = (
        model.task,
        model.rules,
        model.task.parts[model.task.judged_on if part is None else part],
    )
    code = float if task.regression else task.classes.index
    answers = np.full(len(data), float(code(rules.default)))
    for rule in list(rules)[::-1]:
        answers[covered(task, data, rule.clauses)] = code(rule.prediction)
    return row_losses(answers, data.target, data.n_classes).sum()


def errors(model, part):
    metric = model.using("rules").metric(part)
    return metric.n * (metric.rmse**2 if model.task.regression else 1 - metric.accuracy)


def tree_errors(model, part):
    data = model.task.parts[part]
    return model.task.target.losses(model.route(data.attributes).value, data.target).sum()


def test_the_list_does_what_it_says(overgrown):
    for model in (overgrown, overgrown.pruned(PRUNERS, 3), overgrown.pruned(PRUNERS)):
        for part in ("train", "validation"):
            assert errors(model, part) == pytest.approx(read_off(model, part))
        for rule in model.rules:
            assert rule.rows == covered(model.task, model.task.parts["validation"], rule.clauses).sum()
            assert len({clause.attribute for clause in rule.clauses}) == len(rule.clauses)
    assert len(overgrown.rules) == overgrown.leaves


def check_drops(start):
    pruned, sign, part = start.pruned(PRUNERS), -1 if start.task.regression else 1, start.task.judged_on
    drops, before = pruned.tree.steps[start.tree.step + 1 :], errors(start, part)
    assert len(drops)
    assert (drops["action"] == Action.DROP).all()
    assert (sign * (drops["figures"][:, 1] - drops["figures"][:, 0]) > 0).all()
    for step, drop in enumerate(drops, start.tree.step + 1):
        model = pruned.at(step)
        now = errors(model, part)
        assert now <= before + 1e-9
        before, rules = now, model.rules
        if (place := rules.place_of(drop["node"])) is not None:
            [rule] = rules.page(place, 1)
            assert drop["figures"][1:] == pytest.approx([rule.estimate, rule.rows, rule.errors])
    assert (sign * np.diff([rule.estimate for rule in pruned.rules]) <= 0).all()
    assert pruned.using("tree").metric(part) == start.metric(part)  # the tree is as it was


def test_each_drop_improves_its_rule_and_never_harms_the_list(overgrown):
    check_drops(overgrown)


def test_without_validation_rows_the_estimate_is_pessimistic():
    model = planted_at_random(1, rows=100, algorithm="id3").stepped()
    check_drops(model)
    assert judge_of_rules(model.task).errors(np.array([[6.0, 0.0]])) == pytest.approx(0.206, abs=5e-4)


def test_the_list_is_the_model_until_the_tree_changes():
    tree = grown("noisy", validation=0.3)
    pruned = tree.pruned(PRUNERS)
    assert [model.kind for model in (tree, pruned, pruned.pruned_at(1))] == ["tree", "rules", "tree"]
    assert pruned.metric("validation").accuracy > tree.metric("validation").accuracy
    assert confusion(pruned, "validation", 2).accuracy == pruned.metric("validation").accuracy
    assert pruned.using("tree").predict(frame("noisy")) == tree.predict(frame("noisy"))


def test_the_library_prunes_rules_and_predicts_by_them():
    table = frame("noisy")
    model = engine.start(table, validation=0.3).finish()
    by_tree = model.predict(table)
    assert {decision.action for decision in model.prune("rules")} == {"drop"}
    finished = engine.start(table, validation=0.3, pruning="rules").finish()
    assert finished.is_done()
    assert finished.predict(table) == model.predict(table) != by_tree
    assert [model.task.classes[at] for at in model.probabilities(table).argmax(axis=1)] == model.predict(table)


@pytest.mark.parametrize("classes", [3, 0])
def test_the_curve_follows_each_list_that_the_run_has_had(classes):
    first = planted_at_random(2, rows=60, classes=classes, validation=0.4).stepped().pruned(PRUNERS)
    edited = first.pruned_at(1)
    last = edited.pruned(PRUNERS)
    assert first.kind == last.kind == "rules"
    for part in ("train", "validation"):
        wanted = [
            read_off(model, part) if model.kind == "rules" else tree_errors(model, part)
            for model in map(last.at, range(last.step + 1))
        ]
        assert last.losses(part) == pytest.approx(wanted)
        for step in range(first.rules.start, last.step):  # going on from a curve that is known in part
            earlier = last.at(step)
            assert earlier.losses(part) == pytest.approx(wanted[: step + 1])
            assert earlier.replaced_by(last.at(step + 1)).losses(part) == pytest.approx(wanted[: step + 2])


def test_a_settled_region_has_the_answer_of_the_list():
    model = planted_at_random(2, rows=150, gaps=0, validation=0.4).stepped().pruned(PRUNERS)
    found, values = regions(model, "smooth", "few"), model.task.parts["train"].attributes.copy()
    assert 0 < found.grid.settled.mean() < 1
    for y, x in np.argwhere(found.grid.settled):
        values[0], values[2] = found.x.values[x], found.y.values[y]
        assert set(model.route(values).value) == {found.grid.prediction[y, x]}


def test_conditions_on_one_attribute_are_merged():
    low, high = {"op": "<=", "value": 1, "missing": True}, {"op": ">", "value": 0, "missing": True}
    assert both(low, high) == {"op": "between", "low": 0, "value": 1, "missing": True}
    assert both(low, {"op": "in", "values": [None]}) == {"op": "in", "values": [None]}
    assert both(low, {"op": "not in", "values": [None]}) == {"op": "<=", "value": 1}

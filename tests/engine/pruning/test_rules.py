"""The rules are checked as a reader would check them: by their conditions, on the values of the table."""

import math

import numpy as np
import pytest

from app.explanations.rules import rule_text
from engine.evaluation.losses import row_losses
from engine.pruning.plan import Pruner, judge_of_rules
from engine.pruning.rules import both, rules_of
from engine.tree.codes import Action
from tests.models import grown, planted, planted_at_random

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
        for row, code in enumerate(data.values[clause.attribute].tolist()):
            value = None if math.isnan(code) else code if column.kind == "numeric" else column.labels[int(code)]
            meets[row] &= holds(clause.condition, value)
    return meets


def read_off(model, part):
    """The list's errors."""
    task, rules, data = (
        model.task,
        rules_of(model),
        model.task.parts[model.task.judged_on if part is None else part],
    )
    code = float if task.regression else task.classes.index
    answers = np.full(len(data), float(code(rules.default)))
    for rule in list(rules)[::-1]:
        answers[covered(task, data, rule.clauses)] = code(rule.prediction)
    return row_losses(answers, data.target, data.n_classes).sum()


def errors(model, part):
    metric = rules_of(model).metric(part)
    return metric.n * (metric.rmse**2 if model.task.regression else 1 - metric.accuracy)


def texts(model):
    return [rule_text(model.task, rule.clauses, rule.prediction) for rule in rules_of(model)]


def test_the_list_does_what_it_says(overgrown):
    for model in (overgrown, overgrown.pruned(PRUNERS, 3), overgrown.pruned(PRUNERS)):
        for part in ("train", "validation"):
            assert errors(model, part) == pytest.approx(read_off(model, part))
        for rule in rules_of(model):
            assert rule.rows == covered(model.task, model.task.parts["validation"], rule.clauses).sum()
            assert len({clause.attribute for clause in rule.clauses}) == len(rule.clauses)
    assert len(rules_of(overgrown)) == overgrown.leaves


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
        before, rules = now, rules_of(model)
        if (place := rules.place_of(drop["node"])) is not None:
            [rule] = rules.page(place, 1)
            assert drop["figures"][1:] == pytest.approx([rule.estimate, rule.rows, rule.errors])
    assert (sign * np.diff([rule.estimate for rule in rules_of(pruned)]) <= 0).all()
    assert pruned.metric(part) == start.metric(part)  # the tree is as it was


def test_each_drop_improves_its_rule_and_never_harms_the_list(overgrown):
    check_drops(overgrown)


def test_without_validation_rows_the_estimate_is_pessimistic():
    model = planted_at_random(1, rows=100, algorithm="id3").stepped()
    check_drops(model)
    assert judge_of_rules(model.task).errors(np.array([[6.0, 0.0]])) == pytest.approx(0.206, abs=5e-4)


def test_the_list_holds_until_the_tree_changes():
    pruned = grown("noisy", validation=0.3).pruned(PRUNERS)
    assert rules_of(pruned).is_pruned
    assert rules_of(pruned).metric("validation").accuracy > pruned.metric("validation").accuracy
    assert not rules_of(pruned.pruned_at(1)).is_pruned


def test_play_tennis_in_words():
    assert sorted(texts(grown("play-tennis", algorithm="id3")))[::4] == [
        "If Outlook is Overcast, then PlayTennis is Yes.",
        "If Outlook is Sunny and Humidity is Normal, then PlayTennis is Yes.",
    ]
    assert texts(planted("play-tennis")) == ["Always: PlayTennis is Yes."]


def test_conditions_on_one_attribute_are_merged():
    assert "If Temperature > 54 and ≤ 85, then PlayTennis is Yes." in texts(grown("temperature", algorithm="id3"))
    low, high = {"op": "<=", "value": 1, "missing": True}, {"op": ">", "value": 0, "missing": True}
    assert both(low, high) == {"op": "between", "low": 0, "value": 1, "missing": True}
    assert both(low, {"op": "in", "values": [None]}) == {"op": "in", "values": [None]}
    assert both(low, {"op": "not in", "values": [None]}) == {"op": "<=", "value": 1}

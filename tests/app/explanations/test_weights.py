"""Explanations under a column of weights, a cut-off, costs and class weights."""

import pytest

from app.explanations import cuts, outputs
from app.explanations.formatter import Formatter
from app.explanations.sentences import verdict
from app.explanations.solution import solution
from engine import Pruner
from tests.app.explanations.test_arithmetic import PLACES, worked_out
from tests.app.explanations.test_between import Shown
from tests.app.models import grown, planted, planted_at_random
from tests.engine.test_deciding import COSTS
from tests.engine.test_weights import tables

RARE = "x,n,y\na,95,No\na,5,Yes\nb,70,No\nb,30,Yes\n"


def models(classes, scale=1, **settings):
    counted, repeated, kinds = tables(1, classes, rows=24)
    counted = counted.with_columns(counted["count"] * scale)
    if classes:
        counted, repeated = (table.cast({"y": int}) for table in (counted, repeated))
    ours = planted(counted.write_csv(), target="y", columns=kinds | {"count": "weight"}, **settings)
    return ours, planted(repeated.write_csv(), columns=kinds, **settings)


def leaf(node, **settings):
    model = grown(RARE, columns={"n": "weight"}, algorithm="id3", **settings)
    fmt, step = Formatter(model.task), model.step_of(node)
    return verdict(fmt, step).remark, worked_out(outputs.arithmetic(fmt, step, None))


def test_a_leaf_says_why_the_cut_off_makes_it_predict_the_rarer_class():
    assert leaf(2, cutoff=0.2) == (
        "It predicts Yes, though No is likelier: P(Yes) = 0.300 reaches the cut-off of 0.2.",
        {"P_2": 0.3},
    )
    assert leaf(1, cutoff=0.2)[0] == "It predicts No: P(Yes) = 0.050 is below the cut-off of 0.2."
    assert "0.30000 is below the cut-off of 0.30001" in leaf(2, cutoff=0.30001)[0]


def test_a_leaf_works_out_its_expected_costs():
    said, shown = leaf(2, costs={"Yes": {"No": 10, "Yes": -1}})
    assert said == "It predicts Yes, though No is likelier: that is expected to cost 0.400 a row, against 3.000 for No."
    assert shown == pytest.approx({"P_1": 0.7, "P_2": 0.3, "Cost_2": 0.4, "Cost_1": 3})
    assert "expected to cost 0.950 a row, as is Yes" in leaf(1, costs={"Yes": {"No": 19}})[0]


def test_a_leaf_gives_the_real_share_of_the_heaviest_class():
    said, shown = leaf(2, class_weight="balanced")
    assert said.endswith("Without the weights, its share is 0.300.")
    assert shown == {"P_2": 0.3}


def test_a_pure_leaf_names_its_own_class_whatever_it_predicts():
    model = grown("x,y\na,No\na,No\nb,Yes\n", algorithm="id3", cutoff=0)
    said = verdict(Formatter(model.task), model.step_of(1))
    assert (said.headline, said.sentence) == ("Leaf: Yes", "The node is pure: all 2 rows have the class No.")
    assert "reaches the cut-off of 0" in said.remark


@pytest.mark.parametrize("settings", [{"algorithm": name} for name in ("id3", "c45", "cart", "chaid")], ids=str)
@pytest.mark.parametrize("classes", [3, 0])
def test_a_table_of_counts_is_explained_in_the_words_of_the_repeated_rows(settings, classes):
    settings = settings if classes or settings["algorithm"] != "c45" else {"criterion": "absolute_error"}
    ours, theirs = (model.stepped() for model in models(classes, max_depth=3, **settings))
    for step in range(1, ours.step + 1):
        assert verdict(Formatter(ours.task), ours.step_at(step)) == verdict(
            Formatter(theirs.task), theirs.step_at(step)
        )
    written = solution(ours, "counts", PLACES)
    assert worked_out(written)
    assert any(f"from {len(theirs.task.parts['train'])} training rows" in str(block) for block in written)


@pytest.mark.parametrize("scale", [1, 0.3])
@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (2, {"ensemble": "bagging", "cutoff": 0.3, "class_weight": "balanced"}),
        (3, {"ensemble": "forest", "convention": "sklearn", "class_weight": "balanced"}),
        (0, {"ensemble": "bagging"}),
        (3, {"ensemble": "adaboost", "costs": COSTS}),
        (2, {"ensemble": "adaboost", "class_weight": "balanced", "convention": "sklearn"}),
        (2, {"ensemble": "gradient_boosting", "class_weight": "balanced", "subsample": 0.5}),
        (3, {"ensemble": "gradient_boosting", "l2": 1, "costs": COSTS}),
        (0, {"ensemble": "gradient_boosting"}),
        (0, {"ensemble": "gradient_boosting", "criterion": "absolute_error"}),
    ],
    ids=str,
)
def test_the_arithmetic_between_trees_counts_frequencies(classes, settings, scale):
    ours, theirs = (model.stepped() for model in models(classes, scale, trees=2, max_depth=2, **settings))
    for member in range(len(ours.members)):
        for kind in ("start", "join", "combined")[: 2 + (member == len(ours.members) - 1)]:
            shown = Shown(ours, member, kind, PLACES)
            found = worked_out(shown.blocks)
            assert all("count" in table.head for table in shown.tables)
            if scale == 1:
                due = worked_out(Shown(theirs, member, kind, PLACES).blocks)
                for name in due.keys() & {"ε", "α", "Z", "F_0", "RMSE", "Share_out", "Share_expected", "Accuracy_tree"}:
                    assert found[name] == pytest.approx(due[name]), name


@pytest.mark.parametrize("method", ["collapse", "pessimistic", "cost_complexity", "reduced_error"])
@pytest.mark.parametrize("more", [{}, {"class_weight": {"0": 2}, "convention": "sklearn"}], ids=str)
def test_cuts_are_worked_out_by_their_costs(method, more):
    whole = planted_at_random(1, 150, validation=0.3, max_depth=4, min_leaf=5, costs=COSTS, **more).stepped()
    model = whole.pruned((Pruner(method=method, cp=1) if method == "cost_complexity" else Pruner(method=method),))
    fmt, step = Formatter(model.task, PLACES), model.step_at(model.step)
    blocks = cuts.arithmetic(fmt, step)
    shown, figures = worked_out(blocks), step.figures
    if method == "reduced_error":
        assert shown["Saved"] == pytest.approx(figures["subtree_errors"] - figures["leaf_errors"])
    else:
        name = {"collapse": "Errors_leaf", "pessimistic": "E_leaf", "cost_complexity": "α"}[method]
        assert shown[name] == pytest.approx(next(iter(figures.values())))
        assert "each leaf's rows times" not in str(blocks) or more
    assert ("By the costs of getting it wrong" in str(blocks[0])) == (method != "reduced_error")
    assert "expected to cost" in verdict(fmt, step).sentence


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"class_weight": {"0": 2}}, ["a leaf has errors that weigh", "pruning counts a row of"]),
        ({"costs": COSTS}, ["a leaf costs"]),
        ({"cutoff": 0.3, "classes": 2}, ["a leaf gets", "leaves the cut-off aside"]),
    ],
    ids=str,
)
def test_reduced_error_pruning_says_what_it_counts(settings, words):
    model = planted_at_random(1, 150, validation=0.3, pruning="reduced_error", **settings).stepped()
    fmt, step = Formatter(model.task), model.step_at(model.last_grown + 1)
    said = f"{verdict(fmt, step).sentence} {cuts.arithmetic(fmt, step)}"
    assert all(each in said for each in words)

"""What the MathML shows, worked out, is the engine's number."""

import math

import pytest

from app.explanations import cuts, finer_steps
from app.explanations.arithmetic.digits import digits
from app.explanations.arithmetic.expressions import (
    Equation,
    Name,
    Number,
    count,
    evaluate,
    figure,
    minus,
    share,
    squared,
    total,
)
from app.explanations.arithmetic.notation import LATEX, MATHML, TEXT
from app.explanations.formatter import Formatter
from app.explanations.scoring import Scoring
from app.explanations.sentences import verdict
from engine.conventions import RECIPES
from engine.decisions import candidate_of
from engine.pruning.plan import Pruner
from engine.tree.codes import Action
from tests.app.explanations.reading import sides
from tests.app.models import grown, planted_at_random
from tests.engine.models import missing_methods

PLACES = 10
SETTINGS = [
    {"algorithm": algorithm, "convention": convention, "criterion": criterion, "missing": missing, "classes": classes}
    for (algorithm, convention), recipe in RECIPES.items()
    for classes, criteria in ((3, recipe.for_classes), (0, recipe.for_numbers))
    for criterion in criteria
    for missing in missing_methods(algorithm, not classes)
]
SETTINGS += [
    {"algorithm": "cart", "class_weight": "balanced", "alpha_split": 0.9},
    {"algorithm": "c45", "class_weight": {"0": 2.5}},
    {"algorithm": "id3", "numeric": "equal_width", "classes": 19, "rows": 200},
    {"algorithm": "chaid", "exhaustive": True},
    {"algorithm": "chaid", "bonferroni": "pairs"},
    {"algorithm": "chaid", "bonferroni": "none", "classes": 19, "rows": 200, "alpha_merge": 0.9},
]


def worked_out(blocks):
    """Each formula's value by name, after checking that its working gives its result."""
    found = {}
    for block in blocks:
        if isinstance(block, Equation):
            name, values = sides(MATHML.line(block, PLACES))
            if block.result is not None:
                assert values[0] == pytest.approx(values[-1], rel=1e-5, abs=1e-7), TEXT.line(block, PLACES)
                found[name] = values[0]
    return found


@pytest.mark.parametrize("settings", SETTINGS, ids=lambda settings: "-".join(map(str, settings.values())))
def test_every_candidates_arithmetic_gives_the_numbers_of_the_api(settings):
    model = planted_at_random(3, **settings).stepped(4)
    fmt, checked = Formatter(model.task, PLACES), 0
    for step in {1, model.tree.step}:
        decision = model.step_at(step)
        assert verdict(fmt, decision).sentence.endswith(".")
        for stage in finer_steps.stages(fmt, decision):
            worked_out(stage.blocks())
        for candidate in decision.splitter.candidates if finer_steps.was_searched(decision) else ():
            if not candidate.branching:
                continue
            scoring, api = (
                Scoring(fmt, decision, candidate),
                candidate_of(model.task, decision.splitter, candidate),
            )
            shown = worked_out(
                [*(block for topic in scoring.topics().values() for block in topic.blocks()), *scoring.summary()]
            )
            if model.task.regression:
                due = {"F": api.f_statistic} if fmt.chaid else {"Reduction": api.gain}
            else:
                due = {"Gain_net" if api.penalty else "Gain": api.gain, "GainRatio": api.gain_ratio}
                due |= {"GiniGain": api.gini_gain, "Gini_after": api.gini, "SplitInfo": api.split_info}
                due |= {"χ²": api.chi_square, "df": api.df} if fmt.chaid else {}
            if fmt.chaid:
                due["B"] = api.bonferroni
                assert min(shown["p_adj"], 1) == pytest.approx(api.p_value, rel=1e-5)
            assert {name: shown[name] for name in due} == pytest.approx(due, rel=1e-6, abs=1e-7)
            checked += 1
    assert checked >= 3


@pytest.mark.parametrize(
    ("settings", "pruner", "names"),
    [
        ({"algorithm": "c45", "pruning": "none"}, {"method": "pessimistic"}, ("E_leaf", "E_subtree")),
        ({"algorithm": "cart"}, {"method": "pessimistic", "confidence": 0.03}, ("E_leaf", "E_subtree")),
        ({"algorithm": "id3", "class_weight": "balanced"}, {"method": "pessimistic"}, ("E_leaf", "E_subtree")),
        ({"max_depth": 4, "min_leaf": 5}, {"method": "collapse"}, ("Errors_leaf", "Errors_subtree")),
        ({}, {"method": "cost_complexity", "cp": 1}, ("α", "R_leaf", "R_subtree")),
        ({"classes": 0}, {"method": "cost_complexity", "ccp_alpha": 9}, ("α", "R_leaf", "R_subtree")),
        ({"convention": "rpart"}, {"method": "cost_complexity", "cp": 1}, ("α", "R_leaf", "R_subtree")),
        ({"validation": 0.3}, {"method": "rules"}, (None, "Accuracy")),
        ({}, {"method": "rules"}, (None, "Accuracy")),
        ({"classes": 0, "validation": 0.3, "max_depth": 4}, {"method": "rules"}, (None, "RMSE")),
        ({"validation": 0.3}, {"method": "reduced_error"}, ()),
        ({"validation": 0.3, "classes": 0}, {"method": "reduced_error"}, ()),
        ({"max_depth": 4, "min_leaf": 5}, {"method": "tidy"}, ()),
        ({}, {"method": "auto"}, ()),
    ],
)
def test_every_pruners_arithmetic_gives_the_figures_of_its_steps(settings, pruner, names):
    whole = planted_at_random(1, rows=150, **settings).stepped()
    model = whole.pruned((Pruner(**pruner),))
    fmt = Formatter(model.task, PLACES)
    assert model.tree.step > whole.tree.step
    for step in range(whole.tree.step + 1, model.tree.step + 1)[:25]:
        decision = model.step_at(step)
        assert "by hand" not in verdict(fmt, decision).sentence
        shown = worked_out(cuts.arithmetic(fmt, decision))
        for topic in cuts.topics(fmt, decision).values():
            worked_out(topic.blocks())
        due = {name: value for name, value in zip(names, decision.figures.values(), strict=False) if name}
        if decision.action == Action.RAISE:
            due["E_raised"] = decision.figures["raised_estimate"]
        if pruner["method"] == "reduced_error" and decision.figures["rows"]:
            due["Saved"] = decision.figures["subtree_errors"] - decision.figures["leaf_errors"]
        assert {name: shown[name] for name in due} == pytest.approx(due, rel=1e-6, abs=1e-7)


def test_the_books_figures_are_shown():
    model = grown("golf-unknown", algorithm="c45")
    scoring = Scoring(Formatter(model.task), step := model.step_of(0), step.splitter.candidates[0])
    assert [TEXT.line(block, 3) for block in scoring.summary()] == [
        "H(S_known) = −5/13 log2(5/13) − 8/13 log2(8/13) = 0.961",
        "Gain = 13/14 × (0.961 − 5/13 × 0.971 − 3/13 × 0.000 − 5/13 × 0.971) = 0.199",
        "SplitInfo = −5/14 log2(5/14) − 3/14 log2(3/14) − 5/14 log2(5/14) − 1/14 log2(1/14) = 1.809",
        "GainRatio = 0.199/1.809 = 0.110",
    ]
    assert worked_out(scoring.missing()) == pytest.approx(
        {"Known": 13 / 14, "w_1": 5 / 13, "w_2": 3 / 13, "w_3": 5 / 13}
    )


def test_one_expression_in_three_notations():
    equation = Equation(Name("Gini", of=Name("S")), minus(count(1), squared(share(9, 14))), figure(115 / 196))
    assert TEXT.line(equation, 2) == "Gini(S) = 1 − (9/14)^2 = 0.59"
    assert LATEX.line(equation, 2) == r"\mathrm{Gini}(S) = 1 - {\left(\frac{9}{14}\right)}^{2} = 0.59"
    assert sides(MATHML.line(equation, 2)) == ("Gini(S)", [pytest.approx(evaluate(equation.working)), 0.59])


def test_a_very_long_sum_folds_and_still_adds_up():
    written = MATHML.line(Equation(Name("x"), total(map(count, range(1001))), count(500_500)), 3)
    assert sides(written) == ("x", [500_500, 500_500])
    assert "989 more terms" in written
    assert len(written) < 1000


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (figure(0.24675), "0.247"),
        (figure(-0.0), "0.000"),
        (figure(0.00042), "0.00042"),
        (figure(3.2e-14), "3.200 × 10⁻¹⁴"),
        (count(44 / 13), "3.385"),
        (count(100), "100"),
        (figure(989.0691), "989.069"),
        (figure(-1216.3571), "−1,216.36"),
        (figure(429256.166), "429,256"),
        (Number(-2000 * math.log(10) + math.log(4.5), "log"), "4.50 × 10⁻²⁰⁰⁰"),
        (Number(math.log(9.9999e-9), "log"), "1.00 × 10⁻⁸"),
    ],
)
def test_what_is_not_zero_never_looks_it(number, text):
    assert str(digits(*number, 3)) == text

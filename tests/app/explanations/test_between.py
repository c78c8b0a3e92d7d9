"""The steps between trees: the books' figures, and arithmetic that gives what it says on any table."""

import math
import re

import numpy as np
import pytest

from app.datasets.examples import EXAMPLES
from app.explanations.arithmetic.expressions import Equation, evaluate
from app.explanations.arithmetic.notation import TEXT
from app.explanations.between import step_text, steps_of
from app.explanations.between.steps import own_steps
from app.explanations.blocks import Grid, Heading
from app.explanations.solution import solution
from tests.app.explanations.reading import told_why, value
from tests.app.models import grown, planted, planted_at_random


def book(name, **settings):
    return grown(name, **EXAMPLES[name].settings | settings)


class Shown:
    """One step as a reader has it."""

    def __init__(self, model, member, kind, places=6, rows=range(10)):
        steps = steps_of(model, member, places, rows)
        self.working = steps.combined() if kind == "combined" else steps.working(kind)
        self.blocks = [self.working.sentence, *self.working.blocks, *self.working.rows]
        self.tables = [block for block in self.working.rows if isinstance(block, Grid)]
        self.equations = [block for block in self.blocks if isinstance(block, Equation)]
        self.lines = [TEXT.line(equation, places) for equation in self.equations]
        self.words = " ".join(block for block in self.blocks if isinstance(block, str))

    def cells(self, head, table=0):
        grid = self.tables[table]
        return [row[grid.head.index(head)] for row in grid.rows if row[0] not in ("Total", "All rows")]

    def column(self, head, table=0):
        return [value(cell) for cell in self.cells(head, table)]

    def total(self, head, table=0):
        grid = self.tables[table]
        return value(grid.rows[-1][grid.head.index(head)])

    def results(self, name):
        return [value(line.rpartition(" = ")[2]) for line in self.lines if line.startswith((f"{name} ", f"{name}("))]


def near(figures):
    return pytest.approx(figures, abs=1.01e-6)


def test_li_hangs_adaboost():
    model = book("adaboost-ten-points")
    joins = [Shown(model, member, "join") for member in range(3)]
    assert Shown(model, 0, "start", 3).lines == ["w = 1/10 = 0.100"]
    assert [join.results("ε")[0] for join in joins] == [0.3, 0.214286, 0.181818]
    assert [join.results("α")[0] for join in joins] == [0.423649, 0.649641, 0.752039]
    for join, three in zip(
        joins, [(1 / 14, 1 / 14, 1 / 6), (1 / 22, 1 / 6, 7 / 66), (1 / 8, 11 / 108, 7 / 108)], strict=True
    ):
        assert join.column("New weight") == near([*np.repeat(three, 3), three[0]])
    assert [re.search(r"get (\d) training", join.words)[1] for join in joins] == ["3", "3", "0"]
    assert Shown(model, 2, "start").cells("Weight") == joins[1].cells("New weight") == joins[2].cells("Weight")
    assert "(x = 6, 7 and 8) wrong" in Shown(model, 1, "start").words
    assert Shown(model, 2, "combined").column("Sum")[::3] == [0.321252, -0.526046, 0.978031, -0.321252]
    assert Shown(model, 0, "join", 4).lines[:2] == [
        "ε = 0.1000 + 0.1000 + 0.1000 = 0.3000",
        "α = 1/2 × ln((1 − 0.3000)/0.3000) = 0.4236",
    ]


def test_li_hangs_adaboost_in_scikit_learn():
    model = book("adaboost-ten-points", convention="sklearn")
    assert [Shown(model, member, "join").results("α")[0] for member in range(3)] == [0.847298, 1.299283, 1.504077]
    assert Shown(model, 2, "combined").column("p")[::3] == [0.587101, 0.359765, 0.744905, 0.412899]


def test_li_hangs_boosting_tree():
    model = book("boosting-tree")
    joins = [Shown(model, member, "join") for member in range(6)]
    assert [leaf for join in joins for leaf in join.results("Mean")] == [
        *(6.236667, 8.9125, -0.513333, 0.22, 0.146667, -0.22),
        *(-0.160833, 0.107222, 0.071481, -0.107222, -0.150648, 0.037662),
    ]
    assert [join.total("Loss") for join in joins] == [1.930008, 0.800675, 0.478008, 0.305559, 0.228915, 0.172178]
    final = Shown(model, 5, "combined").column("Prediction")
    assert [final[x - 1] for x in (1, 3, 4, 5, 7)] == [5.63, 5.818310, 6.551644, 6.819699, 8.950162]
    assert final == joins[-1].column("After")


def test_tans_bagging():
    model = book("bagging-ten-points")
    assert "(x = 0.1, 0.2, 0.2, 0.3, 0.4, 0.4, 0.5, 0.6, 0.9 and 0.9)" in Shown(model, 0, "start").words
    assert Shown(model, 0, "start").column("Times drawn") == [1, 2, 1, 2, 1, 1, 0, 0, 2, 0]
    last, combined = Shown(model, 9, "join"), Shown(model, 9, "combined")
    assert last.column("Sum") == combined.column("Sum") == [2, 2, 2, -6, -6, -6, -6, 2, 2, 2]
    assert combined.column("Tree 2") == [1] * 10
    assert last.column("Trees", 1) == [1, 3, 5, 3, 3, 5, 4, 2, 2, 4]
    assert last.column("Sum", 1) == [-1, -1, -1, -1, -1, -1, 0, -2, 0, -2]


def test_tans_bagging_with_soft_votes():
    last = Shown(book("bagging-ten-points", convention="sklearn"), 9, "join")
    assert last.column("P(1)") == list(np.repeat([0.651429, 0.384762, 0.424762, 0.733333], [3, 3, 1, 3]))
    assert "Accuracy_oob = 4/10 = 0.400000" in last.lines


def test_starmers_body_weights():
    model = book("body-weight")
    start, join = Shown(model, 0, "start"), Shown(model, 0, "join")
    assert start.lines[0] == "F_0 = 1/6 × (88 + 76 + 56 + 73 + 77 + 57) = 71.166667"
    assert start.column("Residual") == [16.833333, 4.833333, -15.166667, 1.833333, 5.833333, -14.166667]
    assert sorted(join.results("Mean")) == [-14.666667, 3.833333, 4.833333, 16.833333]
    assert "F_new = 71.166667 + 0.1 × 16.833333 = 72.850000" in join.lines
    assert Shown(model, 1, "start").column("Residual") == [15.15, 4.35, -13.70, 1.45, 5.45, -12.70]
    assert Shown(model, 1, "join").column("After") == [74.365, 72.085, 68.380, 71.895, 71.895, 68.380]


def test_starmers_troll_2():
    model = book("troll-2")
    start, first, second = Shown(model, 0, "start"), Shown(model, 0, "join"), Shown(model, 1, "join")
    assert start.lines[:2] == ["F_0 = ln(4/2) = 0.693147", "p = 1/(1 + exp(−0.693147)) = 0.666667"]
    assert first.results("Output") == [-3, 1.5, -0.75]
    assert (first.column("After")[:2], first.column("p")[:2]) == ([1.893147, 0.093147], [0.869114, 0.523270])
    assert sorted(second.results("Output")) == [-2.097623, 0.507341, 1.911059]
    assert second.column("After")[:4] == [2.299020, 1.621995, -1.584951, -1.300980]
    assert second.results("p") == [0.908796]


def test_starmers_dosage():
    join = Shown(book("dosage", l2=0), 0, "join")
    assert (join.results("Output"), join.results("F_new")) == ([-10.5, 7, -7.5], [-2.65])
    assert Shown(book("dosage", l2=1), 0, "join").results("Output") == [-5.25, 4.666667, -3.75]


@pytest.mark.parametrize(
    ("table", "headline", "line"),
    [
        ("x,y\n1,a\n2,a\n3,b\n4,b", "Tree 1 makes no mistake, so boosting stops", "α = 1.000"),
        (
            "u,v,y\np,p,a\np,q,b\nq,p,b\nq,q,a",
            "Tree 1 is no better than chance, so boosting stops",
            "ε_chance = 1 − 1/2 = 0.500",
        ),
    ],
)
def test_the_reasons_to_stop(table, headline, line):
    model = grown(table, ensemble="adaboost")
    assert step_text(model) == headline
    assert Shown(model, 0, "join", 3).lines.count(line) == 1


def test_a_round_of_many_classes_moves_the_scores_when_its_last_tree_joins():
    model = planted("iris", ensemble="gradient_boosting").completed(2)
    waiting = Shown(model, 1, "join")
    assert "when the round's last tree, tree 3, joins" in waiting.words
    assert step_text(model) == "Tree 2 joins, for Iris-versicolor"
    model = model.completed(1)
    assert step_text(model) == "Tree 3 completes round 1"
    assert waiting.column("After") == near(model.sums().scores[:10, 1])
    assert step_text(model.stepped(2)).startswith("Tree 4: Split 150 rows on ")


def test_of_many_rows_adaboost_lists_the_heaviest():
    model = grown("iris", ensemble="adaboost", trees=6)
    listed = [weight for at in (0, 10) for weight in Shown(model, 5, "start", 6, range(at, at + 10)).column("Weight")]
    assert listed == near(np.sort(model.sums("train", 5).weights)[:-21:-1])


def test_keeping_says_why():
    whole = grown("iris", ensemble="gradient_boosting", trees=8, validation=0.4)
    model = whole.kept()
    kept = Shown(model, model.newest.number, "keep")
    assert step_text(model) == f"The ensemble ends at round {whole.best_round}"
    assert "Of the 8 rounds grown, it had the best validation accuracy" in kept.words
    assert kept.results("Accuracy") == near([whole.curve("validation").max()])


def test_a_leaf_that_was_pruned_by_hand_has_its_sums_too():
    model = planted("troll-2", ensemble="gradient_boosting", max_leaves=3).completed(1)
    join = Shown(model.edited(lambda tree: tree.pruned_at(2)).stepped(1), 0, "join", 3)
    assert join.working.blocks[1].rows[-1][1:] == ["5", "0.667", "1.111", "0.600"]


def test_dates_are_worked_as_numbers():
    table = "x,y\n" + "".join(f"{day},2020-01-{day:02}\n" for day in range(1, 26))
    assert "(2020-01-01 counts as 18,262)" in Shown(planted(table, ensemble="bagging"), 0, "start").tables[0].caption


def test_copies_are_drawn_together():
    random = np.random.default_rng(0)
    lines = [f"{random.random():.6f},{random.random():.6f},{'ab'[at % 2]}\n" for at in range(100)]
    start = Shown(planted("u,v,y\n" + "".join(lines * 2), ensemble="bagging"), 0, "start", 3)
    assert "one of 100 groups" in start.words
    assert start.lines[-1] == "Share_expected = (1 − 1/100)^100 = 0.366"


def grown_at_random(seed):
    random = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    method = ("bagging", "forest", "adaboost", "gradient_boosting", "gradient_boosting")[seed % 5]
    classes, convention = one_of(2, 3, 5, 0 if method != "adaboost" else 2), one_of("textbook", "sklearn")
    settings = {"ensemble": method, "convention": convention, "trees": 3, "max_depth": one_of(1, 2, 5)}
    if convention == "textbook":
        settings["missing"] = one_of("fractional", "most_common", "surrogate")
    if classes:
        settings["class_weight"] = one_of(None, "balanced", {"0": 2.5})
    if method != "adaboost":
        settings["subsample"] = one_of(1, 0.7)
    if method in ("adaboost", "gradient_boosting"):
        settings["learning_rate"] = one_of(0.3, 1, 2)
    if method == "gradient_boosting":
        settings |= one_of({}, {"l2": 1.5}, {} if classes else {"criterion": "absolute_error"})
    return planted_at_random(seed, one_of(12, 15, 90), classes, one_of(0, 0.2), **settings).stepped(), one_of(1, 3)


@pytest.mark.parametrize("seed", range(60))
def test_every_line_gives_its_result(seed):
    model, places = grown_at_random(seed)
    model = model.kept() if seed % 2 else model
    steps = [(member.number, kind) for member in model.members for kind in own_steps(member).values()]
    for number, kind in [*steps, (model.newest.number, "combined")]:
        for equation in Shown(model, number, kind, places, range(seed % 3, 10)).equations:
            if equation.working is not None:
                assert evaluate(equation.working) == pytest.approx(equation.result.value, 1e-6, 1e-8), equation
            assert told_why(equation, places)


@pytest.mark.parametrize("seed", range(60, 90))
def test_the_tables_add_up(seed):
    model, _ = grown_at_random(seed)
    task, number, rows = model.task, model.newest.number, range(100)
    start, join, combined = (Shown(model, number, kind, 10, rows) for kind in ("start", "join", "combined"))
    if task.settings.ensemble == "gradient_boosting":
        moved = np.add(join.column("Before"), task.settings.learning_rate * np.array(join.column("Leaf value")))
        assert join.column("After") == pytest.approx(moved, 1e-6, 1e-6)
        assert join.total("Loss") == pytest.approx(sum(join.column("Loss")), 1e-6, 1e-6)
    elif task.settings.ensemble != "adaboost":
        assert start.total("Times drawn") == sum(start.column("Times drawn"))
        assert start.column("Times drawn").count(0) == len(start.tables[0].marked)
        assert join.results("RMSE_oob" if task.regression else "Accuracy_oob") == near([model.out_of_bag.score])
    elif not model.newest.stop:
        weights, wrong = np.array(join.column("Weight")), join.tables[0].marked
        assert join.results("ε") == near([weights[wrong].sum()])
        factors = np.full(len(weights), (join.results("f_right") or [1.0])[0])
        factors[wrong] = join.results("f_wrong")
        assert join.column("New weight") == near(weights * factors / join.results("Z"))
    if not task.regression:
        assert combined.cells("Answer") == [task.classes[int(each)] for each in model.predicted("train")]


@pytest.mark.parametrize("method", ["forest", "adaboost", "gradient_boosting"])
def test_many_rows_and_classes_with_long_names_are_shown_in_bounds(method):
    table = "x,y\n" + "".join(f"{at},{'long name ' * 20}{at // 3}\n" for at in range(3000))
    settings = {"convention": "sklearn", "class_weight": "balanced", "trees": 2, "max_depth": 5}
    model = planted(table, ensemble=method, columns={"y": "nominal"}, **settings).completed(2)
    for kind in ("start", "join"):
        shown = Shown(model, 1, kind, 3)
        grids = [block for block in shown.blocks if isinstance(block, Grid)]
        assert len(shown.words) + sum(map(len, shown.lines)) + len(str(grids)) < 6000
        assert all(math.isfinite(equation.result.value) and told_why(equation, 3) for equation in shown.equations)


def headings(blocks):
    return [block.text for block in blocks if isinstance(block, Heading) and block.level == 2]


def test_the_worked_solution_covers_the_rounds():
    blocks = solution(book("adaboost-ten-points"), "", 3)
    assert headings(blocks)[:7] == [
        "Step 0. Tree 1 starts from equal weights",
        "Step 1. Split on x at 2.5",
        "Step 2. Leaf: 1",
        "Step 3. Leaf: -1",
        "Step 4. Tree 1 joins with α = 0.424",
        "Step 5. Tree 2 starts from the new weights",
        "Step 6. Split on x at 8.5",
    ]
    assert blocks[-1].head == ["Row", "x", "y", "Tree 1", "Tree 2", "Tree 3", "Sum", "Answer"]


def test_a_long_worked_solution_says_where_it_ends():
    blocks = solution(grown("iris", ensemble="adaboost"), "", 3)
    said = [block for block in blocks if isinstance(block, str)]
    assert any(line.startswith("Only the first 200 of 249 steps are worked out, which reach tree 41") for line in said)
    assert headings(blocks)[-2].startswith("Step 204. Tree 41 joins")
    assert "3 more steps of this tree are not shown." in said
    assert said[-1] == "130 more rows are not shown."
    assert "No round is complete yet" in solution(planted("iris", ensemble="forest"), "", 3)[-1]


def test_a_newton_step_on_tiny_residuals_keeps_their_sum():
    outputs = [line for line in Shown(book("troll-2", learning_rate=2, trees=60), 59, "join").equations if line.working]
    outputs = [line for line in outputs if line.name.text == "Output"]
    assert outputs
    for line in outputs:
        assert evaluate(line.working, 12) == pytest.approx(line.result.value, abs=1e-6)

"""Each book's pruning is explained with that book's arithmetic, which gives the engine's figures."""

import pytest

import engine
from app.datasets.examples import EXAMPLES
from app.explanations import cuts
from app.explanations.blocks import Grid
from app.explanations.formatter import Formatter
from app.explanations.reviews import review_of
from app.explanations.sentences import verdict
from app.explanations.solution import solution
from app.runs.settings import RunSettings
from engine import BOOKS, PRUNERS, Job, State
from tests.app.explanations.test_arithmetic import PLACES, worked_out
from tests.app.explanations.test_reviews import lines
from tests.app.models import planted_at_random
from tests.engine.models import find

SHOWN = {  # the names under which a step's figures are worked out
    "witten_frank": ("E_leaf", "E_subtree"),
    "leaf_penalty": ("E_leaf", "E_subtree"),
    "standard_error": ("E_leaf", "E_subtree", "SE"),
    "description_length": ("Bits_leaf", "Bits_subtree"),
    "chi_square": ("χ²", "df"),
    "bottom_up": (),
}
SHAPES = [
    {"algorithm": "id3"},
    {"algorithm": "c45", "class_weight": {"0": 2.5}},
    {"convention": "rpart", "min_split": 4, "cp": None, "classes": 2, "costs": {"0": {"1": 2}}},
]


def example(name):
    one = EXAMPLES[name]
    files = {"validation": held} if (held := one.validation()) else {}
    return engine.planted(RunSettings(dataset=name, **one.settings), one.table(), files, whole=True).finish()


def told(model, step):
    fmt, step = Formatter(model.task), model.step_at(step % (model.step + 1))
    return verdict(fmt, step).sentence, lines(cuts.arithmetic(fmt, step))


def kept(model, *labels):
    return review_of(Formatter(model.task), model, find(model, *labels)["id"], None, Job())


@pytest.mark.parametrize("settings", SHAPES, ids=str)
@pytest.mark.parametrize("way", SHOWN)
def test_the_arithmetic_of_every_cut_and_every_split_that_stays_gives_its_figures(way, settings):
    whole = planted_at_random(1, rows=150, validation=0.3, pruning="none", **settings).stepped()
    model, fmt = whole.pruned((PRUNERS[way],)), Formatter(whole.task, PLACES)
    steps = [model.step_at(number) for number in range(whole.step + 1, model.step + 1)[:12]]
    steps += [engine.review(model, PRUNERS[way], node, Job()) for node in model.tree.having(State.SPLIT).tolist()[:6]]
    assert steps
    for step in steps:
        wording, shown = cuts.WORDINGS[way], worked_out(cuts.arithmetic(fmt, step))
        assert (wording.why if step.number else wording.why_kept)(fmt, step).endswith(".")
        for topic in cuts.topics(fmt, step).values():
            worked_out(topic.blocks())
        due = dict(zip(SHOWN[way], step.figures.values(), strict=False))
        assert {name: shown[name] for name in due} == pytest.approx(due, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("settings", [*SHAPES, {"classes": 0, "missing": "fractional"}], ids=str)
def test_the_validation_rows_of_each_branch_add_up_to_the_verdict(settings):
    model = planted_at_random(4, rows=500, validation=0.5, validation_stop=True, **settings).grown()
    fmt, steps = Formatter(model.task, PLACES), map(model.step_at, range(1, model.step + 1))
    judged = [step for step in steps if step.validated and step.validated.figures["rows"]]
    assert len(judged) > 2
    for step in judged:
        blocks, figures = cuts.arithmetic(fmt, step), step.validated.figures
        [grid] = [block for block in blocks if isinstance(block, Grid)]
        sums = [sum(float(row[column].replace(",", "")) for row in grid.rows) for column in (2, 3)]
        assert sums == pytest.approx([figures["rows"], figures["subtree_errors"]], abs=1e-6)
        assert (worked_out(blocks)["Saved"] > 0) == verdict(fmt, step).sentence.endswith("So the split is made.")


def test_every_book_has_an_example_whose_solution_is_worked_out():
    names = [name for name, one in EXAMPLES.items() if one.by_the_book]
    assert [engine.book_of(dict(example(name).task.settings)) for name in names] == list(BOOKS)
    for name in names:
        assert worked_out(solution(example(name), name, PLACES))


def test_the_health_plan_compares_rates():
    sentence, shown = told(example("health-plan"), -1)
    assert sentence.startswith("As a leaf its pessimistic estimate is 0.447 of its rows wrong, against 0.506 for its")
    assert shown[0] == "f = 5/14 = 0.357"
    assert shown[-2:] == ["E_subtree = 2.825 + 1.430 + 2.825 = 7.080", "U_subtree = 7.080/14 = 0.506"]


def test_four_branches_are_charged_two_errors():
    assert told(example("four-branches"), -1)[1] == [
        "Errors_leaf = 30 − 20 = 10",
        "Errors_subtree = 4 + 3 + 1 + 1 = 9",
        "E_leaf = 10 + 1 × 0.5 = 10.5",
        "E_subtree = 9 + 4 × 0.5 = 11",
        "Rate_leaf = 10.5/30 = 0.350",
        "Rate_subtree = 11/30 = 0.367",
    ]


def test_the_restaurants_root_is_judged_before_the_cut_under_it():
    root = kept(example("restaurant-standard-error"))
    assert lines(root.blocks)[-2:] == ["SE = sqrt((4 × (12 − 4))/12) = 1.633", "Limit = 4 + 1.633 = 5.633"]
    assert "Its 8 leaves include 1 that no training row reaches." in root.blocks
    assert "before the cuts under it" in root.verdict.remark


def test_chi_square_leaves_the_empty_branch_out_and_shelters_what_is_above_a_split():
    shown = told(example("restaurant-chi-square"), -2)[1]
    assert shown[-3:] == ["df = (3 − 1) × (2 − 1) = 2", "p = 0.368", "χ²_critical = 5.991"]
    tennis = engine.start(EXAMPLES["play-tennis"].table(), algorithm="id3", pruning="chi_square").finish()
    assert "and the one on Humidity stays" in kept(tennis).verdict.sentence


def test_the_watermelons_have_the_books_accuracies():
    def accuracies(shown):
        return [line.split(" = ")[1] for line in shown[-2:]]

    pruned, stopped = example("watermelon"), example("watermelon-stopped")
    assert [accuracies(told(pruned, step)[1]) for step in (-2, -1)] == [["4/7", "3/7"], ["5/7", "4/7"]]
    stay = [kept(pruned, *path) for path in (("slightly-hollow", "slightly-curled"), ("slightly-hollow",), ())]
    assert [accuracies(lines(one.blocks)) for one in stay] == [["4/7", "4/7"], ["5/7", "5/7"], ["3/7", "5/7"]]
    assert stay[0].verdict.sentence.endswith("a tie keeps the subtree.")
    assert [accuracies(told(stopped, step)[1]) for step in (1, 2, 3)] == [
        ["3/7", "5/7"],
        ["5/7", "4/7"],
        ["5/7", "5/7"],
    ]
    assert told(stopped, 2)[0].startswith("The best split is on Color. On the 3 validation rows here, a leaf gets 1")


def test_in_zhous_own_order_of_columns_the_tie_at_the_root_goes_to_color():
    def in_his_order(table):
        names = [name for name in table.names if name != "Navel"]
        names.insert(4, "Navel")
        return {name: table.text(name).to_list() for name in names}

    example = next(each for each in EXAMPLES.values() if each.book_validates)
    held = in_his_order(example.validation())
    grown = engine.start(in_his_order(example.table()), algorithm="id3", validation_dataset=held).finish()
    pruned = grown.pruned((engine.PRUNERS["bottom_up"],))
    assert grown.node().attribute == "Color"
    assert [each.measure("validation", "accuracy") for each in (grown, pruned)] == pytest.approx([2 / 7, 4 / 7])

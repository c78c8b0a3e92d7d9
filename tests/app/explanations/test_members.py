"""A node of an ensemble's tree explains itself: drawn attributes, repeats, weights, residuals and similarities."""

import re

import numpy as np
import pytest

from app.drawing.thresholds import threshold_chart
from app.drawing.tree import draw_tree
from app.explanations import finer_steps, outputs
from app.explanations.arithmetic.expressions import Equation, evaluate
from app.explanations.arithmetic.notation import TEXT
from app.explanations.candidates import CandidateTable
from app.explanations.formatter import Formatter
from app.explanations.scoring import Scoring
from app.explanations.sentences import undecided, verdict
from app.explanations.thresholds import Thresholds
from app.web.sizes import Size
from engine import TreeModel
from engine.decisions import candidate_of
from tests.app.explanations.reading import NUMBER, rounds, told_why, words_in
from tests.app.explanations.test_arithmetic import PLACES, worked_out
from tests.app.explanations.test_finer_steps import Presser
from tests.app.explanations.test_pane import pane
from tests.app.models import planted_at_random
from tests.clients import ok, run_page
from tests.engine.models import planted

BOOSTING = {"ensemble": "gradient_boosting"}
MEMBERS = [
    {"ensemble": "bagging", "classes": 0, "missing": "fractional"},
    {"ensemble": "bagging", "class_weight": "balanced"},
    {"ensemble": "forest", "algorithm": "c45"},
    {"ensemble": "forest", "algorithm": "chaid", "alpha_split": 0.9},
    {"ensemble": "forest", "convention": "sklearn", "classes": 0, "attributes_per_node": 2},
    {"ensemble": "forest", "convention": "sklearn", "class_weight": "balanced"},
    {"ensemble": "adaboost", "max_depth": 2},
    {"ensemble": "adaboost", "algorithm": "c45", "max_depth": 2},
    {"ensemble": "adaboost", "convention": "sklearn", "max_leaves": 4},
    BOOSTING | {"subsample": 0.5, "class_weight": "balanced"},
    BOOSTING | {"classes": 2, "missing": "fractional"},
    BOOSTING | {"classes": 0, "criterion": "absolute_error"},
    BOOSTING | {"classes": 0, "l2": 2, "algorithm": "id3", "missing": "own_branch"},
    BOOSTING | {"l2": 0.5, "missing": "fractional", "attributes_per_node": 3},
    BOOSTING | {"classes": 2, "l2": 0, "class_weight": "balanced"},
]


def member(source, number=0, **settings):
    return planted(source, **settings).completed(number + 1).member(number)


def said(tree, node=0):
    return " ".join(filter(None, verdict(Formatter(tree.task), tree.step_of(node))))


def lines(blocks):
    return [TEXT.line(block, 3) for block in blocks if isinstance(block, Equation)]


def dosage(l2):
    return planted("dosage", l2=l2, initial_prediction=0.5, **BOOSTING).completed(1)


@pytest.mark.parametrize("settings", MEMBERS, ids=lambda settings: "-".join(map(str, settings.values())))
def test_every_lines_working_gives_the_engines_number(settings):
    ensemble = planted_at_random(3, rows=30, **settings).completed(4)
    tree = ensemble.member()
    fmt, checked = Formatter(tree.task, PLACES), 0
    for node in tree.walk(tree.preorder()[:5]):
        step = tree.step_of(node.id)
        blocks = [block for stage in finer_steps.stages(fmt, step) for block in stage.blocks()]
        assert verdict(fmt, step).sentence.endswith(".")
        if value := worked_out(outputs.arithmetic(fmt, step, ensemble)):
            assert [*value.values()][-1] == pytest.approx(node.value, abs=1e-8)
        for candidate in step.splitter.candidates if finer_steps.was_searched(step) else ():
            if candidate.branching and not fmt.chaid:
                scoring, api = Scoring(fmt, step, candidate), candidate_of(tree.task, step.splitter, candidate)
                blocks += [block for topic in scoring.topics().values() for block in topic.blocks()]
                gain = worked_out(scoring.summary())[fmt.criterion.symbols[1]]
                assert gain == pytest.approx(api.gain if tree.task.regression else candidate.gain, abs=1e-7)
            checked += 1
        worked_out(blocks)
        assert all(told_why(block, 3) for block in blocks[:40])
    assert checked >= 5


def test_the_dosage_example_is_laid_out_as_published():
    tree = dosage(1).member()
    step = tree.step_of(0)
    assert lines(Scoring(Formatter(tree.task), step, step.splitter.applied).summary()) == [
        "Sim(S) = ((−10.5 + 6.5 + 7.5 + (−7.5))^2)/(4 + 1) = 3.200",
        "Sim(S_1) = ((−10.5)^2)/(1 + 1) = 55.125",
        "Sim(S_2) = ((6.5 + 7.5 + (−7.5))^2)/(3 + 1) = 10.563",
        "Gain = 55.125 + 10.563 − 3.200 = 62.488",
    ]
    assert "the similarity rises from 3.200 to 65.688" in said(tree)
    assert "No split raises the similarity, so growth stops here: the best, on Dosage, gains −16.083." in said(tree, 3)
    assert draw_tree(tree, 0).boxes[0].detail == "4 rows | Sim 3.2"


def test_the_chart_of_thresholds_has_room_for_a_loss_of_similarity():
    tree = dosage(1).member()
    splitter = tree.splitter_at(3)
    thresholds = Thresholds(Formatter(tree.task), splitter, 0)
    chart = threshold_chart(thresholds, splitter.candidates[0], Size(360, 150))
    assert chart.handle.score == "−16.083"
    assert 0 < chart.handle.y < chart.frame.strip.start
    assert thresholds.table(splitter.candidates[0], 1).rows[0][:3] == (
        "22.5",
        ["1 · 6.5", "1 · 7.5"],
        ["49.250", "−16.083"],
    )


def test_a_leaf_says_what_becomes_of_its_mean():
    joined = planted("troll-2", max_leaves=3, **BOOSTING).completed(1)
    grown, fmt = joined.at(joined.step - 1), Formatter(joined.member().task)
    [leaf] = [node.id for node in joined.member().walk() if node.n == 3]
    assert "Leaf: 0.333" in said(grown.member(), leaf)
    assert "Once the tree is grown, that gives way to a Newton step" in said(grown.member(), leaf)
    assert "Leaf: 1.500" in said(joined.member(), leaf)
    assert "The mean of its residuals, 0.333, has given way to a Newton step" in said(joined.member(), leaf)
    assert lines(outputs.arithmetic(fmt, joined.member().step_of(leaf), joined))[-1] == "Output(S) = 1/0.667 = 1.500"


def test_residuals_that_cancel_are_zero_and_not_what_rounding_leaves():
    tree = planted("body-weight", **BOOSTING).member()
    assert "a mean residual of 0.000" in undecided(Formatter(tree.task), tree.node())
    assert draw_tree(tree, 0).boxes[0].shape.title == "0?"


def test_residuals_that_are_merely_tiny_are_not():
    ensemble = planted("troll-2", learning_rate=2, trees=60, **BOOSTING).finish()
    tree = ensemble.member()
    leaf = next(node for node in tree.walk() if not node.is_split and node.value)
    newton = outputs.arithmetic(Formatter(tree.task), tree.step_of(leaf.id), ensemble)[-1]
    assert evaluate(newton.working) == pytest.approx(leaf.value)
    assert 0 < abs(newton.working.above.value) < 1e-9


def test_adaboosts_weights_are_not_called_rows():
    tree = member("adaboost-ten-points", 1, ensemble="adaboost")
    assert "It has 10 rows, which weigh 0.714 for 1 and 0.286 for -1." in undecided(Formatter(tree.task), tree.node())
    assert "It lowers the weighted error the most, by 0.071: from 0.286 to 0.214" in said(tree)
    assert [box.detail for box in draw_tree(tree, 0).boxes][::2] == [
        "0.714 · 0.286 | error 0.286",
        "0 · 0.071 | error 0.000",
    ]


@pytest.mark.parametrize(
    ("convention", "words"),
    [
        ("textbook", "It has 14 rows, counting repeats: "),
        ("sklearn", "distinct rows, which with their repeats count as "),
    ],
)
def test_a_bootstrap_samples_repeats_are_named(convention, words):
    tree = member("play-tennis", ensemble="bagging", convention=convention)
    text = undecided(Formatter(tree.task), tree.node())
    assert words in text
    assert sum(map(int, re.findall(r"(\d+) (?:Yes|No)", text))) == 14


def test_a_boxs_histogram_has_only_the_rows_that_were_drawn():
    tree = member("hours-played", subsample=0.5, **BOOSTING)
    assert sum(tree.histograms([0], 5)[0]) == tree.node().n == 7


def test_a_forests_node_compares_its_draw_with_the_best_of_the_others():
    forest, met = planted_at_random(1, rows=40, gaps=0, ensemble="forest").completed(4), set()
    for tree in map(forest.member, range(4)):
        fmt = Formatter(tree.task)
        for step in filter(finer_steps.was_searched, map(tree.step_at, range(1, tree.step + 1))):
            splitter, rows = step.splitter, CandidateTable(fmt, step, 1).ranked()
            assert [row.undrawn for row in rows] == [False, False, True, True, True]
            gains = [
                [each.gain for each in splitter.candidates if each.branching and splitter.drawn[each.attribute] == side]
                for side in (True, False)
            ]
            found = re.search(
                rf"not drawn, (\w+), would have gained (the same|more: |less: |){NUMBER}?\.",
                verdict(fmt, step).sentence,
            )
            assert bool(found) == bool(gains[1])
            if found:
                lead = round(max(gains[1]) - max(gains[0], default=0), 9)
                assert found[2] == ("" if not gains[0] else "more: " if lead > 0 else "less: " if lead else "the same")
                assert found[1] == rows[2].name
                assert not found[3] or rounds(found[3], max(gains[1]))
                met.add(found[2])
            titles = {stage.title for stage in finer_steps.stages(fmt, step)}
            assert "The attributes drawn" in titles
            assert not titles & {row.name for row in rows[2:]}
    assert len(met) >= 3


@pytest.mark.parametrize(
    ("leaves", "node", "words"),
    [
        (4, 1, "This split makes 4 of at most 4 leaves."),
        (4, 3, "Growth stops here because the tree has reached its limit of 4 leaves."),
        (2, 0, "Its best split, on Outlook, has 3 branches, which would take the tree from 1 leaf past its limit of 2"),
    ],
)
def test_a_limit_on_leaves_is_explained(leaves, node, words):
    assert words in said(planted("play-tennis", algorithm="id3", max_leaves=leaves).stepped(), node)


def test_the_charts_dots_grow_with_their_rows_weights():
    tree = member("adaboost-ten-points", 1, ensemble="adaboost")
    splitter = tree.splitter_at(0)
    chart = threshold_chart(Thresholds(Formatter(tree.task), splitter, 0), splitter.applied, Size(360, 150))
    assert [(width, path.count("M")) for _, width, path in chart.dots] == [(7, 3), (10, 3), (7, 4)]


def test_a_person_may_use_an_attribute_that_was_not_drawn_but_only_in_the_newest_tree(client):
    run = run_page(client, "play-tennis", 1, ensemble="forest")
    decision = ok(client.get(f"/api{run}/nodes/0"))
    names = [each["attribute"] for each in decision["candidates"]]
    assert "Drawn: 2 of 4" in words_in(hidden := pane(client, run, conceal=1))
    assert "would have" not in hidden
    client.post(f"{run}/nodes/0/split", data={"use": names.index(decision["best_undrawn"])})
    after = words_in(pane(client, run, node=0))
    assert f"Split on {decision['best_undrawn']}" in after
    assert "It was not drawn, but a split by hand may use any attribute." in after
    ok(client.post(f"/api{run}/step", json={"unit": "tree", "count": 2}))
    assert 'id="use-' in pane(client, run, node=0)
    assert 'id="use-' not in pane(client, run, node=0, member=0)


def test_finer_steps_pass_from_one_tree_to_the_next_and_back(client):
    presser = Presser(client, run_page(client, "play-tennis", ensemble="forest", max_depth=1))
    shown = presser.press("step", 16)
    assert sum(each.endswith("The attributes drawn") for each in shown) == 2
    assert presser.press("undo", 15) == shown[-2::-1]


def test_a_node_is_not_said_to_have_one_class_if_another_merely_weighs_nothing():
    task = planted("x,y\n1,a\n2,a\n3,b", ensemble="adaboost").task
    tree = TreeModel.planted(task.of_member(task.training.varied(row_weight=np.array([0.5, 0.5, 2e-16])), False))
    assert "pure but for rows that weigh next to nothing: it has 1 for a and 2.00 × 10⁻¹⁶ for b" in said(tree)

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from app.drawing.thresholds import threshold_chart
from app.explanations import finer_steps
from app.explanations.blocks import Grid, Heading
from app.explanations.formatter import Formatter
from app.explanations.glossary import with_terms
from app.explanations.reasons import refusal
from app.explanations.rules import conclusion_text
from app.explanations.sentences import verdict
from app.explanations.solution import solution
from app.explanations.thresholds import Thresholds
from app.web.sizes import Size
from engine.growth.overrides import Override
from engine.pruning.plan import Pruner
from engine.tree.codes import Action
from tests.app.models import grown, planted, planted_at_random
from tests.engine.models import decision, find


def said(model, node=0):
    return " ".join(filter(None, verdict(Formatter(model.task), model.step_of(node))))


@pytest.mark.parametrize(
    ("source", "settings", "words"),
    [
        (
            "play-tennis",
            {"algorithm": "id3"},
            "0.247: entropy falls from 0.940 to 0.694 (the rounded figures give 0.246). The runner-up, Humidity",
        ),
        ("loan-default", {}, "It ties with AnnualIncome, at 0.120. The earliest column wins a tie."),
        (
            "golf",
            {"algorithm": "c45"},
            (
                "Temperature ≤ 83 would have had the highest gain ratio, 0.305. But that split leaves too few rows in "
                "a branch, so the candidate is ≤ 70 instead."
            ),
        ),
        ("temperature", {"algorithm": "id3"}, "Split on Temperature at 54 "),
        ("hours-played", {"algorithm": "id3"}, "standard deviation the most, by 1.662: from 9.321 to 7.659."),
        ("chaid-three-groups", {"algorithm": "chaid"}, "the adjusted p is 0.000045, within the 0.05 required"),
        (16, {}, "One is made anyway"),
        (16, {"algorithm": "stump"}, "No split lowers the error rate, so growth stops here."),
        (16, {"max_depth": 0}, "tie at 2 each, and the class that comes first in the data wins."),
        (14, {}, "The node is pure"),
        ("x,y\n1,a\n1,b\n1,a", {"columns": {"x": "numeric"}}, "No attribute tells these 3 rows apart"),
        (
            "play-tennis",
            {"max_depth": 0},
            "at the depth limit, 0. It predicts the most common class among 9 Yes and 5 No.",
        ),
        ("play-tennis", {"min_split": 15}, "a split needs 15 rows, and it has 14 rows."),
        ("play-tennis", {"min_leaf": 8}, "No attribute offers a split that the rules allow."),
        ("play-tennis", {"min_gain": 0.2}, "on Outlook, gains 0.102, less than the 0.2"),
        (
            "play-tennis",
            {"algorithm": "id3", "alpha_split": 0.1},
            (
                "The best split, on Outlook, has p-value 0.170, above the significance level of 0.1. "
                "Humidity would pass, with 0.094, but only the best by information gain is tested."
            ),
        ),
        (
            "play-tennis",
            {"convention": "rpart", "min_split": 2, "cp": 1},
            "whole risk, 5, is no more than the complexity parameter, 1, times",
        ),
    ],
)
def test_the_root_is_explained(source, settings, words):
    assert words in said(planted(source, **settings).stepped(1))


def test_the_api_gives_the_p_that_was_tested():
    made = decision(planted("golf-unknown", algorithm="c45", alpha_split=0.05).stepped(1))
    assert made.reason == "not_significant"
    assert made.tested_p_value == pytest.approx(
        chi2_contingency([[3, 2], [0, 3], [2, 3]] + np.outer([5, 3, 5], [0, 1]) / 13).pvalue
    )


def test_a_five_way_tie_and_an_empty_branch_are_named():
    model = grown("restaurant", algorithm="id3")
    assert "It ties with Price, Res, Type and Est, at 0.252." in said(model, find(model, "Full")["id"])
    assert "No training row comes here" in said(model, find(model, "Full", "Yes", "French")["id"])


def test_edits_by_hand_are_explained():
    model = planted("play-tennis", algorithm="id3").split_at(0, Override(attribute="Wind"))
    assert "It is 0.199 worse than the best, on Outlook: its information gain is 0.048 against 0.247." in said(model)
    assert "Prune the split on Wind It was pruned by hand" in said(model.pruned_at(0))
    assert "Restore the split on Wind" in said(model.pruned_at(0).restored_at(0))


def test_raising_is_explained_at_every_node_that_it_renews():
    model = planted_at_random(1, rows=150).stepped().pruned((Pruner(method="pessimistic"),))
    model = model.at(int((model.tree.steps["action"] == Action.RAISE).argmax()))
    sentences = [said(model, node) for node in model.live.nonzero()[0].tolist()]
    assert any(sentence.startswith("Raise the split on") for sentence in sentences)
    assert any("Raising a subtree sent other rows" in sentence for sentence in sentences)


def test_a_heuristic_division_is_labelled():
    text = "x,y\n" + "".join(f"v{row % 30},{'abc'[row % 30 % 3]}\n" for row in range(300))
    assert "these groups come from a heuristic search" in said(planted(text).stepped(1))


def test_refusals_are_put_in_words():
    model = grown("golf", algorithm="c45")
    fmt, root, sunny = Formatter(model.task), model.splitter_at(0), model.splitter_at(1)
    assert [refusal(fmt, root, candidate) for candidate in root.candidates] == [
        "",
        "The threshold penalty, 0.226, takes all its gain.",
        "The threshold penalty, 0.185, takes all its gain.",
        "Its gain is below the average gain, 0.147.",
    ]
    assert refusal(fmt, sunny, sunny.candidates[0]) == "No two rows here have different values."


def test_values_that_are_too_close_or_in_one_bin_are_not_called_equal():
    text, columns = "x,y\n" + "1,a\n1.000001,b\n" * 4, {"x": "numeric"}
    model = planted(text, algorithm="c45", columns=columns)
    splitter = model.splitter_at(0)
    assert "within 1 × 10⁻⁵ of each other" in refusal(Formatter(model.task), splitter, splitter.candidates[0])
    model = grown(text + "9,c", algorithm="id3", numeric="equal_width", columns=columns)
    assert "No attribute tells these 8 rows apart once numbers are in bins" in said(model, 1)


def test_a_chaid_lesson_goes_through_merging_tables_test_and_multiplier():
    model = planted("chaid-three-groups", algorithm="chaid")
    stages = finer_steps.stages(Formatter(model.task), model.step_of(0))
    parts = [stage.title.partition(": ")[2] for stage in stages[1:]]
    assert parts == ["its values", "merging, round 1", "observed and expected", "the test", "the multiplier"]
    pairs, outcome = stages[2].blocks()
    assert [row[2:] for row in pairs.rows] == [["5.333", "1", "0.021"]] * 2 + [["20.000", "1", "7.74 × 10⁻⁶"]]
    assert outcome.endswith("within 0.05: merging stops.")


def test_the_longest_term_is_the_one_defined():
    assert [term for _, term in with_terms("Variance reduction, impure entropy") if term] == [
        "variance reduction",
        "entropy",
    ]


@pytest.mark.parametrize(
    ("low", "high", "settings", "tests"),
    [
        (0, 1, {"algorithm": "chaid"}, ["≤ 0", "> 0"]),
        (0, 1, {"algorithm": "c45"}, ["≤ 0", "> 0"]),
        (-0.7, 1.4, {"algorithm": "id3", "numeric": "equal_width"}, ["≤ 0", "> 0"]),
        (-1, 1, {"convention": "rpart"}, ["< 0", "≥ 0"]),
        (1, 2, {"convention": "rpart"}, ["< 1.5", "≥ 1.5"]),
        ("-inf", 0, {}, ["< 0", "≥ 0"]),
        ("-inf", 0, {"algorithm": "chaid"}, ["< 0", "≥ 0"]),
    ],
)
def test_thresholds_and_bin_edges_are_spelled_as_one_would_write_them(low, high, settings, tests):
    model = grown("x,y\n" + f"{low},a\n{high},b\n" * 20, columns={"x": "numeric"}, **settings)
    fmt, splitter = Formatter(model.task), model.splitter_at(0)
    assert fmt.branches(splitter.applied.branching) == tests
    assert "e-324" not in str([block for block in solution(model, "", 3) if isinstance(block, str | Grid | Heading)])


def test_a_threshold_of_0_under_rpart_is_0_in_the_chart_and_by_hand():
    model = planted("x,y\n" + "-1,a\n1,b\n" * 20, columns={"x": "numeric"}, convention="rpart")
    fmt, splitter = Formatter(model.task), model.splitter_at(0)
    for candidate in (splitter.candidates[0], by_hand := splitter.trial(0, 0.0)):
        chart = threshold_chart(thresholds := Thresholds(fmt, splitter, 0), candidate, Size(360, 148))
        assert [thresholds.stop_labels()[0][0], chart.handle.value] == ["0", "0"]
    assert fmt.branches(by_hand.branching) == ["≤ 0", "> 0"]


def test_a_date_target_is_answered_as_a_date():
    model = grown(
        "x,day\n" + "a,2022-10-20\nb,2023-01-05\n" * 3, columns={"x": "nominal", "day": "numeric"}, target="day"
    )
    assert said(model, 1) == "Leaf: 2022-10-20 The node is pure: all 3 rows have the value 2022-10-20."
    assert conclusion_text(model.task, 19285.2) == "day is 2022-10-20"


def test_times_of_day_are_cut_and_answered_to_the_minute():
    model = grown("start,end\n" + "08:30,16:00\n08:30,16:01\n08:30,16:01\n09:15,17:45\n" * 2, target="end")
    assert said(model).startswith("Split on start at 08:52 ")
    assert said(model, 1).startswith("Leaf: 16:01 ")


def test_a_solution_says_when_its_scores_are_the_rule_lists():
    model = grown("titanic", algorithm="id3")
    assert "rules" not in solution(model, "", 3)[-1]
    list(model.prune("rules"))
    assert f"a list of {len(model.rules)}, which now predicts. Training accuracy" in solution(model, "", 3)[-1]

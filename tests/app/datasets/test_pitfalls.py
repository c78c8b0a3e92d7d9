"""Small tables on which other tree tools have failed their users."""

import math

import numpy as np
import pytest

from app.errors import Refusal
from app.explanations.conditions import condition_sentence
from engine.data.sampling import Role
from engine.data.task import NO_LIMITS, Task
from engine.tree.conditions import condition_of
from engine.tree.listing import nodes_of
from engine.tree_model import TreeModel
from tests.app.models import grown, planted
from tests.engine.models import candidates, decision, find, nodes, predicted, shape
from tests.files import pitfall_file


def sentence(model, node):
    parent = model.tree.nodes[model.tree.nodes[node]["parent"]]
    return condition_sentence(model.task, int(parent["attribute"]), condition_of(model.task, model.tree, node))


def test_near_equal_values_are_told_apart():
    model = grown(1)
    assert (decision(model).split.threshold, decision(model).split.gini_gain, model.leaves) == (1.000000025, 0.5, 2)
    assert model.metric("train").accuracy == 1


@pytest.mark.parametrize("convention", ["textbook", "sklearn", "rpart"])
def test_a_midpoint_that_rounds_up_falls_back_to_the_lower_value(convention):
    model = grown(2, convention=convention, min_split=2)
    assert decision(model).split.threshold == 0.3
    assert [node["n"] for node in nodes(model)] == [4, 2, 2]


def test_huge_integers_keep_their_digits():
    model = grown(3, columns={"day": "numeric", "nanos": "ignore"})
    assert (decision(model).split.threshold, decision(model).split.gini_gain) == (20240316.5, 0.5)
    assert sentence(model, 1) == "day ≤ 20240316.5"
    assert any("nanos" in note and "digits" in note for note in model.task.table.about.notes)


def test_infinities_are_ordered_values_and_never_thresholds():
    model = grown(5)
    assert (decision(model).split.threshold, decision(model).split.gini_gain) == pytest.approx((2, 0.373333), abs=1e-6)
    assert (model.leaves, model.metric("train").accuracy) == (3, 1)
    assert all(math.isfinite(node["test"]["value"]) for node in nodes(model)[1:])
    assert sentence(model, 3) == "ratio < 1"


def test_a_printed_threshold_separates_its_neighbours():
    assert sentence(grown(6), 1) == "dose ≤ 0.00013"
    assert sentence(grown(1), 1) == "ratio ≤ 1.000000025"
    assert sentence(grown("x,y\n42.3,a\n42.4,b"), 1) == "x ≤ 42.35"
    assert sentence(grown("x,y\n0.123456789,a\n0.987654321,b"), 1) == "x ≤ 0.55556"
    assert sentence(grown("x,y\n3.5,a\n4.5,b", convention="rpart", min_split=2), 2) == "x ≥ 4"


def test_an_unseen_category_gets_the_answer_of_the_node_it_reached():
    model = grown(7, algorithm="id3")
    assert (decision(model).attribute, find(model, "round")["attribute"]) == ("shape", "colour")
    assert decision(model).split.gain == pytest.approx(0.466917, abs=1e-6)
    green, oval = predicted(model, shape="round", colour="green"), predicted(model, shape="oval", colour="red")
    assert (green.prediction, green.probabilities["yes"]) == ("yes", pytest.approx(2 / 3))
    assert (oval.prediction, oval.probabilities["no"], oval.path) == ("no", 6 / 8, [0])
    assert "No training row" in green.notes[0]
    assert "No training row" in oval.notes[0]
    assert predicted(model, shape="round", colour="red").notes == []


@pytest.mark.parametrize("number", [8, 11])
def test_labels_that_look_missing_or_numeric_stay_categories(number):
    split = decision(grown(number, algorithm="id3")).split
    assert (len(split.branches), split.gain, split.split_info) == (4, 1, 2)


def test_numeric_class_labels():
    model = grown(10)
    assert (decision(model).split.threshold, decision(model).split.gini_gain) == pytest.approx(
        (3.5, 0.388889), abs=1e-6
    )
    assert find(model, ">", "<=")["test"]["value"] == 5.5
    assert [node["prediction"] for node in nodes(model) if not node["attribute"]] == ["2", "10", "7"]


def test_an_identifier():
    assert decision(planted(12, algorithm="id3")).attribute == "channel"
    kept = {"columns": {"ticket": "nominal"}, "algorithm": "c45"}
    plain = candidates(planted(12, convention="textbook", **kept))
    assert (plain["ticket"].gain, plain["ticket"].gain_ratio, plain["channel"].gain_ratio) == pytest.approx(
        (1, 1 / 3, 0.188722), abs=1e-6
    )
    assert decision(planted(12, convention="textbook", **kept)).attribute == "ticket"
    assert (decision(planted(12, **kept)).attribute, candidates(planted(12, **kept))["ticket"].refused) == (
        "channel",
        "min_leaf",
    )


def test_constant_columns_cannot_split():
    found = candidates(
        grown(13, algorithm="c45", columns={"site": "nominal", "version": "numeric", "notes": "nominal"})
    )
    assert [candidate.refused for candidate in found.values()] == ["one_value"] * 3 + [None]
    assert (found["shift"].gain, found["shift"].gain_ratio) == (1, 1)


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "chaid", "stump"])
def test_a_single_class(algorithm):
    model = grown(14, algorithm=algorithm, target="ok")
    assert [(node["prediction"], node["n"]) for node in nodes(model)] == [("yes", 3)]
    assert (str(decision(model).entropy), decision(model).reason) == ("0.0", "pure")


def test_xor():
    model = grown(16, algorithm="id3", columns={"fixed": "nominal"})
    assert [(candidate.gain, candidate.refused) for candidate in decision(model).candidates] == [
        (None, "one_value"),
        (0, None),
        (0, None),
    ]
    assert (decision(model).attribute, find(model, "up")["attribute"]) == ("left", "right")
    assert (model.leaves, model.metric("train").accuracy) == (4, 1)
    for settings, reason in [
        ({"algorithm": "id3", "convention": "weka"}, "no_gain"),
        ({"algorithm": "id3", "min_gain": 0.01}, "min_gain"),
        ({"algorithm": "chaid"}, "not_significant"),
    ]:
        stopped = grown(16, **settings)
        assert (stopped.nodes, decision(stopped).reason) == (1, reason)
    assert candidates(stopped)["left"].p_value == 1


def test_p_values_that_underflow_are_still_ranked():
    model = planted(17, algorithm="chaid")
    assert decision(model).attribute == "perfect"
    found = [(candidate.chi_square, candidate.log10_p, candidate.df) for candidate in decision(model).candidates]
    assert found == [pytest.approx((1843.2, -401.976876, 1)), pytest.approx((2000, -436.043274, 1))]


def test_a_tree_1199_deep():
    model = grown(18)
    assert (max(node["depth"] for node in nodes_of(model)["nodes"]), model.leaves) == (1199, 1200)
    assert model.metric("train").accuracy == 1
    assert len(predicted(model, n=1200).path) == 1200


def test_forty_categories():
    model = grown(19)
    split = decision(model).split
    assert (decision(model).gini, split.gini_gain, split.heuristic) == (0.625, 0.375, True)
    assert find(model, "t00")["test"]["values"] == [f"t{town:02}" for town in range(0, 40, 2)]
    assert not decision(model, find(model, "t01")["id"]).split.heuristic  # two classes are left, so ordering is exact
    assert (model.leaves, model.metric("train").accuracy) == (3, 1)


def test_a_rare_class_stays_in_training():
    for seed in range(10):
        model = grown(21, validation=0.3, seed=seed)
        assert find(model)["counts"]["eel"] == 1
        assert "eel" in model.task.notes[0]

    roles = np.array([Role.TRAIN] * 10 + [Role.VALIDATION], np.uint8)
    task = Task(model.task.settings, model.task.table, roles, None, NO_LIMITS)
    held_out = TreeModel.planted(task).stepped()
    assert (decision(held_out).split.threshold, predicted(held_out, length=11).prediction) == (5.5, "pike")
    assert held_out.metric("validation").accuracy == 0


def test_odd_names():
    model = grown(22, algorithm="id3")
    assert (decision(model).attribute, decision(model).split.gain, model.leaves) == (
        'screen "size"',
        pytest.approx(2.321928),
        5,
    )


def test_the_earlier_column_wins_a_tie_in_every_row_order():
    header, *rows = pitfall_file(23).read_text().splitlines()
    for seed in range(20):
        root = decision(planted("\n".join([header, *np.random.default_rng(seed).permutation(rows)]), algorithm="id3"))
        assert root.attribute == "first"
        assert [(candidate.tied, candidate.gain) for candidate in root.candidates] == [
            (True, pytest.approx(0.061278, abs=1e-6))
        ] * 2


@pytest.mark.parametrize(("target", "decrease"), [("plain", 1), ("tiny", 1e-18), ("shifted", 1)])
@pytest.mark.parametrize("criterion", ["variance", "absolute_error"])
def test_regression_at_any_scale(target, decrease, criterion):
    columns = dict.fromkeys(["plain", "tiny", "shifted"], "ignore") | {"x": "numeric", target: "numeric"}
    model = grown(25, target=target, columns=columns, criterion=criterion)
    expected = decrease if criterion == "variance" else math.sqrt(decrease)
    assert (decision(model).split.threshold, model.leaves) == (2.5, 2)
    assert decision(model).split.gain == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_target_that_cannot_be_squared_is_refused():
    for value in ("inf", "1e200"):
        with pytest.raises(Refusal, match="infinite, or too large"):
            planted(f"x,y\n1.5,1.5\n2.5,{value}", columns={"y": "numeric"})


def test_c45_blends_branches_for_a_missing_value():
    model = grown(26, algorithm="c45", pruning="none")
    assert (decision(model).attribute, find(model, "wet")["attribute"]) == ("road", "light")
    assert decision(model).split.gain_ratio == pytest.approx(0.434853, abs=1e-6)
    red, green = (predicted(model, road=None, light=light) for light in ("red", "green"))
    assert (red.prediction, red.probabilities["yes"]) == ("yes", pytest.approx(10 / 17))
    assert (green.prediction, green.probabilities["yes"]) == ("no", pytest.approx(4 / 17))


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_missing_is_the_signal(algorithm):
    model = grown(27, algorithm=algorithm, missing="own_branch")
    assert (sentence(model, 1), sentence(model, 2)) == ("income is not missing", "income is missing")
    assert (decision(model).split.gini_gain, decision(model).split.threshold) == (pytest.approx(0.48), None)
    assert [predicted(model, income=income).prediction for income in (None, 1e300)] == ["yes", "no"]


def test_with_only_known_values_scored_there_is_no_split_and_a_reason():
    model = grown(27, missing="surrogate")
    assert shape(model) == shape(planted(27))
    assert (decision(model).reason, candidates(model)["income"].refused) == ("no_candidate", "known_rows_pure")

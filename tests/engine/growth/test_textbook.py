"""Published worked examples, against figures recomputed exactly from each book's table."""

import math

import pytest

from engine.decisions import candidate_of
from engine.growth.overrides import Override, trial
from engine.pruning.pessimistic import Confidence, extra_errors
from tests.engine.models import candidates, decision, find, grown, nodes, planted, predicted


def exactly(figure):
    return pytest.approx(figure, abs=6e-7)


def figures(model, name, node=0):
    return {attribute: getattr(candidate, name) for attribute, candidate in candidates(model, node).items()}


def tried(model, attribute, **split):
    splitter = model.splitter_at(0)
    candidate = trial(model.task, splitter, Override(attribute=attribute, **split))
    return candidate_of(model.task, splitter, candidate, searched=False)


def test_play_tennis():
    model = grown("play-tennis", algorithm="id3")
    assert decision(model).entropy == exactly(0.940286)
    assert figures(model, "gain") == exactly(
        {"Outlook": 0.246750, "Temperature": 0.029223, "Humidity": 0.151836, "Wind": 0.048127}
    )
    assert [branch.impurity for branch in candidates(model)["Humidity"].branches] == exactly([0.985228, 0.591673])
    assert candidates(model)["Wind"].branches[0].impurity == exactly(0.811278)
    sunny = figures(model, "gain", find(model, "Sunny")["id"])
    assert sunny == exactly({"Outlook": None, "Temperature": 0.570951, "Humidity": 0.970951, "Wind": 0.019973})
    assert [find(model, *path)["attribute"] for path in ([], ["Sunny"], ["Overcast"], ["Rain"])] == [
        "Outlook",
        "Humidity",
        None,
        "Wind",
    ]
    assert (find(model, "Overcast")["prediction"], model.leaves) == ("Yes", 5)


def test_temperature_is_cut_where_the_class_changes():
    model = grown("temperature", algorithm="id3")
    curve = model.splitter_at(0).curve(0)
    assert curve.thresholds.tolist() == [44, 54, 66, 76, 85]
    assert curve.gains.tolist() == exactly([0.190875, 0.459148, 0.081704, 0, 0.190875])
    assert curve.thresholds[curve.allowed].tolist() == [54, 85]
    assert decision(model).split.threshold == 54


def test_golf():
    model = grown("golf", algorithm="c45")
    outlook = candidates(model)["Outlook"]
    assert (outlook.weighted_impurity, outlook.gain) == exactly((0.693536, 0.246750))
    assert (outlook.split_info, outlook.gain_ratio) == exactly((1.577406, 0.156428))
    assert candidates(model)["Windy"].gain == exactly(0.048127)
    assert decision(model, find(model, "sunny")["id"]).split.threshold == 75
    assert tried(model, "Temperature", threshold=71.5).weighted_impurity == exactly(0.938946)

    textbook = grown("golf", algorithm="id3")
    humidity = decision(textbook, find(textbook, "sunny")["id"]).split
    assert (humidity.threshold, humidity.gain) == exactly((77.5, 0.970951))


def test_plain_gain_ratio_takes_the_wrong_root_and_the_guards_say_so():
    plain = planted("golf", algorithm="c45", convention="textbook")
    root = decision(plain).split
    assert root.attribute == "Temperature"
    assert (root.threshold, root.gain_ratio, root.gain) == exactly((84, 0.305471, 0.113401))
    assert (candidates(plain)["Humidity"].threshold, candidates(plain)["Humidity"].gain) == exactly((82.5, 0.102244))
    assert sum(figures(plain, "gain").values()) / 4 == exactly(0.127630)  # 0.127631 from the rounded gains
    assert decision(planted("golf", algorithm="c45", convention="textbook", min_leaf=2)).attribute == "Outlook"

    guarded = decision(planted("golf", algorithm="c45"))
    assert (guarded.attribute, guarded.swayed.attribute) == ("Outlook", "Temperature")
    assert (guarded.swayed.threshold, round(guarded.swayed.gain_ratio, 3)) == (83, 0.305)
    assert set(guarded.swayed.rules) == {"average_gain", "threshold_penalty", "min_leaf"}
    assert decision(planted("play-tennis", algorithm="c45")).swayed is None


def test_golf_with_an_unknown_outlook():
    model = grown("golf-unknown", algorithm="c45", pruning="none")
    outlook = candidates(model)["Outlook"]
    assert (outlook.weighted_impurity, outlook.weighted_impurity + outlook.gain / outlook.known) == exactly(
        (0.746885, 0.961237)
    )
    assert (outlook.gain, outlook.split_info, outlook.gain_ratio) == exactly((0.199041, 1.809200, 0.110016))
    assert [find(model, value)["n"] % 1 for value in ("sunny", "overcast", "rain")] == exactly(
        [0.384615, 0.230769, 0.384615]
    )
    humid = find(model, "sunny", ">")
    assert (humid["n"], humid["counts"]["Play"]) == exactly((3.384615, 0.384615))
    assert predicted(model, Outlook="sunny", Humidity=None).probabilities["Play"] == exactly(0.442857)


@pytest.mark.parametrize(
    ("n", "rate"), [(1, 0.75), (2, 0.5), (3, 0.370039), (4, 0.292893), (6, 0.206299), (9, 0.142756)]
)
def test_pessimistic_rate_without_errors(n, rate):
    assert extra_errors(float(n), 0.0, Confidence.of(0.25)) / n == exactly(rate)


@pytest.mark.parametrize(
    ("errors", "n", "quinlan", "weka"),
    [(1, 5, 0.454197, 0.450067), (5, 14, 0.485357, 0.482937), (1, 16, 0.156681, 0.154732)],
)
def test_pessimistic_rate_follows_weka_where_quinlan_rounds_z(errors, n, quinlan, weka):
    def rate(confidence):
        return (errors + extra_errors(float(n), float(errors), confidence)) / n

    assert Confidence.of(0.25).z == pytest.approx(0.6744897501960817)
    assert rate(Confidence(0.25, 0.6925, is_plain=False)) == exactly(quinlan)
    assert rate(Confidence.of(0.25)) == exactly(weka)


def test_all_electronics():
    model = grown("all-electronics", algorithm="id3")
    assert (decision(model).entropy, decision(model).gini) == exactly((0.940286, 0.459184))
    assert figures(model, "gain") == exactly(
        {"age": 0.246750, "income": 0.029223, "student": 0.151836, "credit_rating": 0.048127}
    )
    assert (candidates(model)["income"].split_info, candidates(model)["income"].gain_ratio) == exactly(
        (1.556657, 0.018773)
    )
    assert candidates(model)["age"].gini_gain == exactly(0.116327)
    assert [find(model, age)["attribute"] for age in ("<=30", "31-40", ">40")] == ["student", None, "credit_rating"]
    assert find(model, "31-40")["prediction"] == "yes"


def test_all_electronics_by_gini():
    model = grown("all-electronics", algorithm="cart")
    assert figures(model, "gini") == exactly(
        {"age": 0.357143, "income": 0.442857, "student": 0.367347, "credit_rating": 0.428571}
    )
    incomes = (["low", "medium"], ["low", "high"], ["medium", "high"])
    assert [tried(model, "income", groups=[group]).gini for group in incomes] == exactly([0.442857, 0.458333, 0.45])
    assert decision(model).split.gini_gain == exactly(0.102041)
    assert find(model, "<=30")["test"]["values"] == ["<=30", ">40"]


def test_restaurant():
    model = grown("restaurant", algorithm="id3")
    assert decision(model).entropy == 1
    assert (candidates(model)["Pat"].gain, candidates(model)["Type"].gain) == exactly((0.540852, 0))
    assert find(model, "None")["n"] == 2
    tied = {
        name: candidate.gain
        for name, candidate in candidates(model, find(model, "Full")["id"]).items()
        if candidate.tied
    }
    assert tied == exactly(dict.fromkeys(["Hun", "Price", "Res", "Type", "Est"], 0.251629))
    path = ["Full", "Yes", "Thai"]
    assert [find(model, *path[:depth])["attribute"] for depth in range(4)] == ["Pat", "Hun", "Type", "Fri"]
    assert candidates(model, find(model, *path)["id"])["Fri"].tied
    french = find(model, "Full", "Yes", "French")
    assert (french["n"], french["prediction"], decision(model, french["id"]).reason) == (0, "Yes", "empty")


def test_contact_lenses():
    model = grown("contact-lenses", algorithm="id3")
    assert find(model)["counts"] == {"none": 15, "soft": 5, "hard": 4}
    assert (decision(model).entropy, decision(model).gini) == exactly((1.326088, 0.538194))
    assert list(figures(model, "gain").values()) == exactly([0.039397, 0.039511, 0.377005, 0.548795])
    assert model.leaves == 9

    pruned = grown("contact-lenses", algorithm="c45")
    leaves = [
        (n["prediction"], n["n"], n["n"] - n["counts"][n["prediction"]]) for n in nodes(pruned) if not n["attribute"]
    ]
    assert leaves == [("none", 12, 0), ("soft", 6, 1), ("hard", 3, 0), ("none", 3, 1)]
    assert pruned.metric("train").accuracy == exactly(0.916667)


def test_loan_default():
    model = grown("loan-default", algorithm="cart")
    assert decision(model).gini == exactly(0.42)
    curve = model.splitter_at(0).curve(2)
    assert curve.thresholds.tolist() == [65, 72.5, 80, 87.5, 92.5, 97.5, 110, 122.5, 172.5]
    assert (0.42 - curve.gains).tolist() == exactly([0.4, 0.375, 0.342857, 0.416667, 0.4, 0.3, 0.342857, 0.375, 0.4])
    assert figures(model, "gini") == exactly({"HomeOwner": 0.342857, "MaritalStatus": 0.3, "AnnualIncome": 0.3})
    statuses = ("Married", "Single", "Divorced")
    assert [tried(model, "MaritalStatus", groups=[[status]]).gini for status in statuses] == exactly(
        [0.3, 0.366667, 0.4]
    )
    assert figures(model, "tied") == {"HomeOwner": False, "MaritalStatus": True, "AnnualIncome": True}
    assert decision(model).attribute == "MaritalStatus"


def test_hours_played():
    model = grown("hours-played", algorithm="id3", criterion="standard_deviation")
    mean, deviation = find(model)["mean"], decision(model).impurity
    assert (mean, deviation, deviation / mean) == exactly((39.785714, 9.321086, 0.234282))
    outlook = candidates(model)["Outlook"]
    assert [branch.impurity for branch in outlook.branches] == exactly([7.782031, 3.491060, 10.870143])
    assert outlook.weighted_impurity == exactly(7.658936)
    assert figures(model, "gain") == exactly(
        {"Outlook": 1.662150, "Temperature": 0.479691, "Humidity": 0.272296, "Windy": 0.282149}
    )
    below = [decision(model, find(model, value)["id"]).split for value in ("Sunny", "Rainy")]
    assert {split.attribute: split.gain for split in below} == exactly({"Temperature": 4.182031, "Windy": 7.615419})

    cart = grown("hours-played", algorithm="cart")
    assert (decision(cart).impurity, decision(cart).split.gain) == exactly((86.882653, 16.714796))
    assert find(cart, "Overcast")["test"]["values"] == ["Overcast"]


def test_chaid_three_groups():
    group = candidates(grown("chaid-three-groups", algorithm="chaid"))["Group"]
    assert (group.chi_square, group.df, group.bonferroni, group.p_value) == pytest.approx((20, 2, 1, 4.539993e-5))
    assert [branch.expected for branch in group.branches] == [{"Yes": 20, "No": 20}] * 3
    [pairs] = group.merges
    assert [(pair.first["values"], pair.second["values"]) for pair in pairs] == [
        (["A"], ["B"]),
        (["A"], ["C"]),
        (["B"], ["C"]),
    ]
    assert [pair.statistic for pair in pairs] == exactly([5.333333, 20, 5.333333])
    assert [pair.p_value for pair in pairs] == pytest.approx([0.020921, 7.744216e-6, 0.020921], rel=3e-5)
    assert {pair.outcome for pair in pairs} == {"kept_apart"}

    by_pairs = candidates(grown("chaid-three-groups", algorithm="chaid", bonferroni="pairs"))["Group"]
    assert (by_pairs.bonferroni, by_pairs.p_value) == pytest.approx((3, 3 * math.exp(-10)))


def test_counting_errors_finds_nothing_where_gain_does():
    stump = grown("imbalanced", algorithm="stump")
    assert (stump.nodes, decision(stump).reason) == (1, "no_gain")
    assert grown("imbalanced", algorithm="cart", criterion="error").nodes == 1
    assert grown("imbalanced", algorithm="id3", max_depth=4).metric("train").accuracy > stump.metric("train").accuracy


def test_gain_falls_for_an_id_column_and_gain_ratio_does_not():
    assert decision(planted("id-column", algorithm="id3")).attribute == "Customer"
    assert decision(planted("id-column", algorithm="id3", criterion="gain_ratio")).attribute != "Customer"


@pytest.mark.parametrize("scale", [-1.5, 1.5])
def test_a_stump_is_a_half_space(scale):
    labels = "aabbb"
    model = grown("x,y\n" + "\n".join(f"{scale * x},{y}" for x, y in enumerate(labels)), algorithm="stump")
    plane = decision(model).half_space
    assert [
        plane.positive if plane.v * scale * x + plane.b > 0 else plane.negative for x in range(len(labels))
    ] == list(labels)
    assert decision(model).split.errors == 0

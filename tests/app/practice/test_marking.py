"""Marking answers: what counts as right, which slip a wrong one is put down to, and the move to the next node."""

import math

import pytest

from app.errors import Refusal
from app.practice.marking import Figure, Mark, mark_figure, read
from app.practice.topics import next_quiz, obstacle
from app.practice.topics.splits import AS_GOOD
from engine.tree.codes import Reason, State
from tests.app.models import grown, planted, planted_at_random
from tests.app.practice import by_hand
from tests.engine.models import find, shape

TENNIS, RATIO = {"algorithm": "id3"}, {"algorithm": "id3", "criterion": "gain_ratio"}


def marked(model, key, answer, node=None, **others):
    return next_quiz(model, node).marks({key: answer} | others)[key]


def option(quiz, key, text):
    return next(value for value, said in quiz.questions[key].options.items() if said == text)


@pytest.mark.parametrize(
    "answer", ["0.246750", "0.247", "0.246", "0,246", ".2467", " 0.247 bits", "=0.247", "0.25", "3.454/14", "+0,25"]
)
def test_right_however_it_is_rounded_or_written(answer):
    assert marked(planted("play-tennis", **TENNIS), "gain-0", answer).right


@pytest.mark.parametrize(
    ("answer", "diagnosis"),
    [
        ("0.2", "too_few_decimals"),
        ("0.24", "rounded_too_early"),
        ("0.250", "rounded_too_early"),
        ("1/4", "rounded_too_early"),
        ("0.3", None),
        ("0", None),
        ("0.45", None),
    ],
)
def test_a_coarse_guess_is_not_right(answer, diagnosis):
    assert marked(planted("play-tennis", **TENNIS), "gain-0", answer) == Mark(False, diagnosis)


@pytest.mark.parametrize(
    "text", ["abc", "1/0", "nan", "inf", "1e999", "9" * 400, "0.2.4", "-", "٠.٢", "1/2/3", "0 247"]
)
def test_what_is_no_number_is_not_read_as_one(text):
    assert read(text) is None


@pytest.mark.parametrize(
    ("text", "expected", "value"),
    [
        ("−0,25", 0, -0.25),
        ("- 1/4", 0, -0.25),
        ("37,5 %", 0, 0.375),
        ("1.9e-3", 0, 0.0019),
        ("≈ 0·94", 0, 0.94),
        ("1,234", 1.2, 1.234),
        ("1,234", 1200, 1234),
        ("12,345.6", 0, 12345.6),
        ("12.345,6", 0, 12345.6),
        ("1 234 567", 0, 1234567),
    ],
)
def test_numbers_are_read_as_people_type_them(text, expected, value):
    assert read(text, expected).value == value


def test_a_large_figure_with_three_decimals_is_not_read_as_thousands():
    assert read("123.456", 123.456).value == read("123,456", 123.456).value == 123.456


def test_a_small_gain_has_a_small_tolerance():
    table = "a,y\n" + "u,p\n" * 21 + "u,q\n" * 19 + "v,p\n" * 19 + "v,q\n" * 21
    model = planted(table, validation=0, test=0, **TENNIS)
    assert by_hand.gain([[21, 19], [19, 21]], by_hand.entropy) == pytest.approx(0.0018, abs=1e-5)
    answers = ["0.002", "0.0018", "0.001", "1.8e-3", "0.006", "0.004", "-0.002", "0", "0.00", "0.000", "0.0031"]
    assert [answer for answer in answers if marked(model, "gain-0", answer).right] == answers[:4]
    assert marked(model, "gain-0", "-0.002").diagnosis == "lost_sign"


@pytest.mark.parametrize("value", [3e-7, 0.0004, 0.0019, 0.006, 0.03, 0.9, 40.5, 2.5e9])
def test_neither_zero_nor_the_other_sign_is_ever_right(value):
    for figure in Figure(value, drift=0.004), Figure(-value, drift=0.004):
        assert mark_figure(read(figure.text), figure).right
        assert not any(mark_figure(read(text), figure).right for text in ("0", "0.0", Figure(-figure.value).text))


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
@pytest.mark.parametrize("criterion", ["variance", "standard_deviation", "absolute_error"])
def test_a_numeric_target_has_a_relative_tolerance(criterion, scale):
    rows = "".join(f"{'uv'[at < 3]},{value * scale:.4f}\n" for at, value in enumerate([3, 8, 5, 21, 34, 27, 19]))
    algorithm = "id3" if criterion == "standard_deviation" else "cart"
    quiz = next_quiz(planted("a,y\n" + rows, algorithm=algorithm, criterion=criterion, columns={"y": "numeric"}))
    for key in "impurity", "after-0", "gain-0":
        value = quiz.questions[key].figure({}).value
        assert quiz.marks({key: f"{value:.4e}"})[key].right
        assert not quiz.marks({key: f"{value * 1.15:.4e}"})[key].right
    assert all(part.working({}) for part in quiz.parts)


def test_exact_answers_need_no_decimals():
    restaurant, loans = planted("restaurant", **TENNIS), planted("loan-default")
    assert marked(restaurant, "impurity", "1").right
    assert marked(restaurant, f"gain-{restaurant.task.attribute('Type')}", "0").right
    assert marked(loans, "after-2", "0.3").right
    assert marked(planted("all-electronics"), "impurity", "45/98").right


@pytest.mark.parametrize(
    ("source", "settings", "key", "answer", "slip"),
    [
        ("play-tennis", TENNIS, "impurity", by_hand.entropy([9, 5], log=math.log), "natural_log"),
        ("play-tennis", TENNIS, "impurity", by_hand.entropy([9, 5], log=math.log10), "log_base_10"),
        ("play-tennis", TENNIS, "impurity", -0.940, "lost_sign"),
        ("play-tennis", TENNIS, "impurity", 0.459, "gini_for_entropy"),
        ("play-tennis", TENNIS, "impurity", -9 / 14 * math.log2(9 / 14), "single_term"),
        ("play-tennis", TENNIS, "gain-0", 0.171, "natural_log"),
        ("play-tennis", TENNIS, "gain-0", 0.074, "log_base_10"),
        ("play-tennis", TENNIS, "gain-0", 0.694, "remaining_as_gain"),
        ("play-tennis", TENNIS, "gain-0", 0.940 - (0.971 + 0 + 0.971) / 3, "unweighted"),
        ("play-tennis", TENNIS, "gain-0", 0.940 - 0.971 - 0.971, "unweighted"),
        ("play-tennis", TENNIS, "gain-0", 0.940 - 5 / 14 * 0.971, "single_term"),
        ("play-tennis", TENNIS, "gain-0", 0.694 - 0.940, "lost_sign"),
        ("play-tennis", TENNIS, "gain-0", 0.940 + 0.694, "lost_sign"),
        ("play-tennis", TENNIS, "gain-0", 0.116, "gini_for_entropy"),
        ("play-tennis", TENNIS, "gain-0", 0.156, "ratio_for_gain"),
        ("play-tennis", RATIO, "split_info-0", math.log2(3), "unweighted"),
        ("play-tennis", RATIO, "split_info-0", 0.940, "class_entropy"),
        ("play-tennis", RATIO, "gain_ratio-0", 0.247, "gain_for_ratio"),
        ("play-tennis", RATIO, "gain_ratio-0", 0.247 / 0.940, "ratio_over_entropy"),
        ("play-tennis", RATIO, "gain_ratio-0", 1.577406 / 0.246750, "ratio_inverted"),
        ("all-electronics", {}, "impurity", 0.541, "no_complement"),
        ("all-electronics", {}, "impurity", 0.940, "entropy_for_gini"),
        ("all-electronics", {}, "after-0", 0.102, "gain_as_remaining"),
        ("all-electronics", {}, "gain-0", 0.357, "remaining_as_gain"),
        ("all-electronics", {"algorithm": "id3", "criterion": "gini"}, "gain-0", 0.171, "single_term"),
        ("golf-unknown", {"algorithm": "c45"}, "gain-0", 0.961 - 0.747, "no_known_fraction"),
        ("golf", {"algorithm": "c45"}, "gain-2", 0.102, "no_penalty"),
    ],
)
def test_slips_are_named(source, settings, key, answer, slip):
    assert marked(planted(source, **settings), key, f"{answer:.3f}") == Mark(False, slip)


def test_slips_below_the_root():
    model = planted("play-tennis", **TENNIS).stepped(1)
    sunny = find(model, "Sunny")["id"]
    for key, answer, slip in (
        ("gain-1", 0.971 - 2 / 14 * 1, "wrong_denominator"),
        ("impurity", -2 / 14 * math.log2(2 / 14) - 3 / 14 * math.log2(3 / 14), "wrong_denominator"),
        ("gain-1", 0.940 - 2 / 5 * 1, "root_impurity"),
    ):
        assert marked(model, key, f"{answer:.3f}", sunny).diagnosis == slip
    for key, published in ("gain-1", ".570"), ("gain-2", ".970"), ("gain-3", ".019"):
        assert marked(model, key, published, sunny).right


def test_thresholds_are_the_students_to_find():
    quiz = next_quiz(planted("temperature", **TENNIS))
    best, other = option(quiz, "split-0", "≤ 54"), option(quiz, "split-0", "≤ 85")
    assert len(quiz.questions["split-0"].options) == 5
    assert all(mark.right for mark in quiz.marks({"split-0": best, "gain-0": "0.459"}).values())
    marks = quiz.marks({"split-0": other, "gain-0": "0.191"})
    assert [mark.diagnosis for mark in marks.values()] == ["not_the_best_split", "other_split"]


def test_wrong_choices():
    tennis, ids, golf = (
        planted("play-tennis", **TENNIS),
        planted("id-column", **RATIO),
        planted("golf", algorithm="c45"),
    )
    assert marked(tennis, "choice", "split-2").diagnosis == "not_the_best"
    assert marked(tennis, "choice", "split-1").diagnosis == "the_worst"
    assert marked(tennis, "choice", "leaf-0").diagnosis == "should_split"
    assert marked(tennis, "choice", "split-9").diagnosis == "unreadable"
    assert marked(ids, "choice", "split-0").diagnosis == "highest_gain"
    assert marked(golf, "choice", "split-3").diagnosis == "cannot_compete"
    capped = planted("play-tennis", max_depth=0, **TENNIS)
    no, yes = (f"leaf-{capped.task.classes.index(label)}" for label in ("No", "Yes"))
    assert marked(capped, "choice", "split-0").diagnosis == "should_stop"
    assert marked(capped, "choice", no).diagnosis == "minority_class"
    assert marked(capped, "choice", yes).right
    with pytest.raises(Refusal, match="not right yet"):
        next_quiz(tennis).advanced({"choice": "split-2"})


def test_a_tied_attribute_is_right_and_is_the_one_made():
    quiz = next_quiz(planted("loan-default"))
    assert (
        quiz.marks({"choice": "split-1"})["choice"]
        == quiz.marks({"choice": "split-2"})["choice"]
        == Mark(True, remark=AS_GOOD)
    )
    for attribute, reason in (1, Reason.BEST), (2, Reason.BY_HAND):
        root = quiz.advanced({"choice": f"split-{attribute}"}).tree.nodes[0]
        assert (root["attribute"], root["reason"]) == (attribute, reason)


def test_a_tied_threshold_is_right_and_is_the_one_made():
    quiz = next_quiz(planted("x,y\n1.0,a\n2.0,b\n3.0,b\n4.0,a\n", columns={"x": "numeric"}))
    answers = {"split-0": option(quiz, "split-0", "≤ 3.5"), "choice": "split-0"}
    assert quiz.marks(answers)["split-0"] == Mark(True, remark=AS_GOOD)
    assert find(quiz.advanced(answers), "<=")["n"] == 3


@pytest.mark.parametrize(
    "settings",
    [
        TENNIS,
        RATIO,
        {"algorithm": "id3", "numeric": "equal_width", "missing": "own_branch"},
        {"algorithm": "c45", "pruning": "none"},
        {"algorithm": "cart"},
        {"algorithm": "cart", "convention": "sklearn", "criterion": "entropy", "min_leaf": 2},
        {"algorithm": "cart", "convention": "rpart", "min_split": 6, "pruning": "none"},
        {"algorithm": "stump", "criterion": "gini"},
        {"algorithm": "id3", "criterion": "error"},
    ],
)
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_right_answers_lead_to_the_algorithms_tree(settings, gaps):
    model = own = planted_at_random(3, rows=24, gaps=gaps, **settings)
    while undecided := own.counts[State.OPEN]:
        own = own.stepped(undecided)
    while quiz := next_quiz(model):
        answers = {key: question.answer for key, question in quiz.questions.items()}
        assert all(part.working(answers) for part in quiz.parts)
        assert all(mark.right for mark in quiz.marks(answers).values())
        model = quiz.advanced(answers)
    assert shape(model) == shape(own)


@pytest.mark.parametrize("source", ["play-tennis", "contact-lenses", "restaurant", "iris", "id-column"])
@pytest.mark.parametrize("criterion", ["entropy", "gain_ratio", "gini"])
def test_three_decimals_at_every_line_are_always_right(source, criterion):
    model, keep = planted(source, algorithm="id3", criterion=criterion), by_hand.rounding(3)
    measure = by_hand.gini if criterion == "gini" else by_hand.entropy
    while quiz := next_quiz(model):
        answers = {"impurity": measure(quiz.splitter.stats.tolist(), keep)}
        for attribute, best in quiz.best.items():
            table = best.branching.table.tolist()
            figures = {
                "after": by_hand.remainder(table, measure, keep),
                "gain": by_hand.gain(table, measure, keep),
                "split_info": by_hand.split_info(table, keep),
                "gain_ratio": by_hand.score(table, "gain_ratio", keep),
            }
            answers |= {f"{quantity}-{attribute}": figures[quantity] for quantity in quiz.quantities}
        marks = quiz.marks({key: f"{value:.3f}" for key, value in answers.items()})
        assert {key: answers[key] for key, mark in marks.items() if not mark.right} == {}
        model = quiz.advanced({})
    assert shape(model) == shape(grown(source, algorithm="id3", criterion=criterion))


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
@pytest.mark.parametrize("max_leaves", [2, 4, 7])
def test_with_max_leaves_the_best_nodes_get_the_leaves(algorithm, max_leaves):
    for seed in range(4):
        model = start = planted_at_random(seed, rows=30, gaps=0, algorithm=algorithm, max_leaves=max_leaves)
        while quiz := next_quiz(model):
            answers = {"choice": quiz.questions["choice"].answer}
            assert quiz.parts[-1].working(answers)
            model = quiz.advanced(answers)
        assert shape(model) == shape(start.stepped())


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        ("iris", {"ensemble": "forest"}, "is an ensemble"),
        ("titanic", {"algorithm": "chaid"}, "significance"),
        ("iris", {"class_weight": "balanced"}, "class weights"),
    ],
)
def test_where_it_does_not_apply(source, settings, cause):
    model = planted(source, **settings)
    assert cause in obstacle(model.task)
    with pytest.raises(Refusal, match=cause):
        next_quiz(model)

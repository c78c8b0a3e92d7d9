"""Papers from secret seeds: equally hard, true to a student's own sums, and marked so that a slip costs once."""

import json
import math
from collections import Counter, defaultdict
from functools import cache
from itertools import product

import pytest

from app.practice.exercises import CRITERIA, SIZES, TOPICS, Exercise, ExerciseKind, ExerciseParameters
from app.practice.generating import exercise, secret_exercise
from app.practice.paper import Paper
from app.practice.topics.split_tables import MARGIN
from app.practice.wording import DIAGNOSES
from engine import PRUNERS
from tests.app.practice import by_hand

SUBJECTS = [{"criterion": name} for name in CRITERIA] + [{"topic": name} for name in TOPICS if name != "splits"]
every_subject = pytest.mark.parametrize("subject", SUBJECTS, ids=lambda subject: next(iter(subject.values())))


@cache
def paper(seed=0, **kind):
    return Paper(secret_exercise(ExerciseKind(**kind), f"seed {seed}"))


def of_every_size(seeds=3, **subject):
    kinds = product(SIZES, (False, True), range(seeds))
    return [paper(seed, size=size, numeric=numeric, **subject) for size, numeric, seed in kinds]


def lost_by(paper, answers):
    """The questions that earn nothing, with their diagnoses, if the rest of the key is handed in."""
    typed = {key: f"{answer:.3f}" if isinstance(answer, float) else answer for key, answer in answers.items()}
    return {key: mark.diagnosis for key, mark in paper.marks(paper.key | typed).items() if not mark.earned}


def values(paper):
    return {key: figure.value for key, figure in paper.figures.items()}


@every_subject
def test_papers_of_one_kind_have_one_shape_and_their_keys_earn_full_marks(subject):
    shapes = defaultdict(set)
    for each in of_every_size(**subject):
        stored = Paper(Exercise.model_validate(json.loads(json.dumps(each.exercise.model_dump(mode="json")))))
        assert (stored.questions, stored.key, stored.tables) == (each.questions, each.key, each.tables)
        assert [mark.right for mark in each.marks(each.key).values()] == [True] * each.out_of
        assert min(map(abs, values(each).values())) > 0.015
        assert each.solution
        assert not any(map(str.isdigit, each.exercise.name))
        options = tuple(sorted(len(question.options) for question in each.questions))
        tables = tuple((len(table.head), len(table.rows)) for table in each.tables)
        shapes[each.exercise.parameters].add((options, tables, each.tree and (each.tree.nodes, each.tree.leaves)))
    assert {len(found) for found in shapes.values()} == {1}


@every_subject
def test_no_answer_can_be_guessed_from_its_place(subject):
    papers, answers = [paper(seed, numeric=True, **subject) for seed in range(60)], defaultdict(Counter)
    for each in papers:
        for question in each.questions:
            answer = each.key[question.key]
            name = question.label + question.key.rstrip("0123456789") if "split-" in question.key else question.key
            answers[name, len(question.options)][
                list(question.options).index(answer) if question.options else answer
            ] += 1
    for (name, options), counts in answers.items():
        assert max(counts.values()) <= counts.total() * (1 / options + 0.27 if options else 0.7), (name, counts)
    assert len({each.exercise.csv for each in papers}) == len(papers)


def test_the_wording_of_the_groupings_does_not_show_the_best():
    for each in of_every_size(1, criterion="gini"):
        for at in range(8):
            assert Paper(each.exercise.misread(at)).questions == each.questions


def test_no_public_seed_is_a_secret_one():
    for topic in TOPICS:
        public = exercise(ExerciseParameters(seed=7, topic=topic))
        for seed in "7", f"7 {topic} medium False", "7 entropy medium False":
            assert secret_exercise(public.parameters, seed).rows != public.rows
        assert "seed" not in public.model_dump()["parameters"]


@every_subject
def test_blanks_nonsense_and_constants_have_nothing_carried(subject):
    nonsense = [None, "", " ", "abc", "1/0", "9" * 400, "1e99", "-1e99", 1e308, math.nan, [], {"a": 1}, True, "\0", "٣"]
    each = paper(numeric=True, **subject)
    assert {(mark.earned, mark.diagnosis) for mark in each.marks({"other": 1}).values()} == {(0, "blank")}
    for answer in nonsense:
        assert not any(mark.earned for mark in each.marks(dict.fromkeys(each.key, answer)).values())
    for constant, option in product(["0", 0.0, "1", "0.5", "2", "-1", "0.100"], (0, -1)):
        answers = {asked.key: list(asked.options)[option] if asked.options else constant for asked in each.questions}
        marks = each.marks(answers)
        assert not any(mark.carried for mark in marks.values())
        assert float(constant) or not any(marks[key].earned for key in each.figures)


def test_only_what_is_no_number_is_called_unreadable():
    answers = {"impurity": 0.5, "gain-0": "1/4", "gain-1": "0..2", "choice": "split-0"}
    assert [question.key for question in paper().unreadable(answers)] == ["gain-1"]


def test_every_slip_has_words():
    for subject in SUBJECTS:
        assert {slip for figure in paper(**subject).figures.values() for slip, _ in figure.slips} <= set(DIAGNOSES)


# Choosing splits


def nodes_of(paper):
    """The prefix of each node's keys, and its rows."""
    made = paper.exercise
    yield "", made.rows
    if made.supposed:
        at = made.columns.index(made.supposed.attribute)
        [(value, _)] = Counter(row[at] for row in made.rows).most_common(1)
        yield "branch-", [row for row in made.rows if row[at] == value]


def worked(paper, measure, keep=by_hand.exact):
    """Every figure and choice, and by how much each choice leads."""
    criterion, answers, leads = paper.exercise.settings["criterion"], {}, []
    for prefix, rows in nodes_of(paper):
        tables, scores = defaultdict(list), {}
        for at, branches in by_hand.every_split(rows, two_way=criterion in ("gini", "variance")):
            tables[at].append(by_hand.table_of(branches))
        answers[f"{prefix}impurity"] = measure(list(Counter(row[-1] for row in rows).values()), keep)
        for at, found in tables.items():
            table, *rivals = sorted(found, key=lambda table: -by_hand.gain(table, measure))
            leads += [2 * (by_hand.gain(table, measure) - by_hand.gain(rival, measure)) for rival in rivals]
            figures = {"after": by_hand.remainder(table, measure, keep), "gain": by_hand.gain(table, measure, keep)}
            figures["split_info"] = by_hand.split_info(table, keep)
            figures["gain_ratio"] = keep(figures["gain"] / figures["split_info"])
            answers |= {f"{prefix}{name}-{at}": value for name, value in figures.items()}
            scores[at] = figures["gain_ratio" if criterion == "gain_ratio" else "gain"]
        first, second, *_ = sorted(scores, key=scores.get, reverse=True)
        answers[f"{prefix}choice"] = f"split-{first}"
        leads.append(scores[first] - scores[second])
    return {key: answer for key, answer in answers.items() if key in paper.key}, leads


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_student_with_a_calculator_gets_full_marks_and_meets_no_tie(criterion):
    measure = {"gini": by_hand.gini, "error": by_hand.error}.get(criterion, by_hand.entropy)
    for each in of_every_size(criterion=criterion):
        answers, leads = worked(each, measure)
        assert min(leads) >= MARGIN - 1e-9
        assert {key: answers[key] for key in each.figures} == pytest.approx(values(each))
        marks = each.marks(each.key | worked(each, measure, by_hand.rounding(3))[0])
        assert all(mark.right for mark in marks.values())


def test_the_natural_logarithm_in_every_line_costs_once():
    for each in of_every_size(1):
        answers, _ = worked(each, lambda counts, keep: by_hand.entropy(counts, keep, math.log))
        assert lost_by(each, answers) == {"impurity": "natural_log"}


@pytest.mark.parametrize("criterion", ["entropy", "gain_ratio", "gini"])
def test_a_row_copied_into_the_wrong_class_costs_once(criterion):
    each = paper(criterion=criterion, numeric=True)
    for at in 0, 5, 11:
        copied = Paper(each.exercise.misread(at))
        assert [row for row in range(12) if copied.exercise.rows[row] != each.exercise.rows[row]] == [at]
        [lost] = (mark for mark in each.marks(copied.key).values() if not mark.earned)
        assert lost.diagnosis == "misread_row"
        assert str(at + 1) in lost.message.removesuffix(".").split()


def test_the_figures_of_another_paper_are_no_misreading():
    for seed in range(1, 9):
        assert "misread_row" not in lost_by(paper(), values(paper(seed))).values()


def test_an_answer_that_follows_is_not_blamed_on_a_slip_that_fits_by_chance():
    each = paper(criterion="gini")
    after = values(each)["after-0"]  # which, as a gain, is a known slip
    marks = each.marks(each.key | {"impurity": 2 * after, "gain-0": after})
    assert (marks["gain-0"].diagnosis, marks["gain-0"].earned) == ("carried_forward", 1)


def test_a_wrong_entropy_costs_once_if_the_gains_follow_from_it():
    each = paper(size="small")
    answers = {key: value + 0.0731 for key, value in values(each).items()}
    assert set(lost_by(each, answers)) == {"impurity"}
    mark = each.marks(answers)["gain-0"]
    assert (mark.right, mark.carried, mark.earned, mark.diagnosis) == (False, True, 1, "carried_forward")
    assert len(lost_by(each, answers | {"impurity": ""})) == 4


def test_a_choice_by_ones_own_wrong_gains_earns_its_mark():
    each = paper(size="small")
    other, third = (at for at in "012" if f"split-{at}" != each.key["choice"])
    assert set(lost_by(each, {f"gain-{other}": 0.937, "choice": f"split-{other}"})) == {f"gain-{other}"}
    assert set(lost_by(each, {f"gain-{other}": 0.937, "choice": f"split-{third}"})) == {f"gain-{other}", "choice"}


def test_right_working_on_a_wrong_threshold_costs_once():
    each = paper(size="small", numeric=True)
    [key] = (key for key in each.key if key.startswith("split-"))
    at, option = int(key[-1]), 3 * (each.key[key] == "0")
    splits = [branches for column, branches in by_hand.every_split(each.exercise.rows, False) if column == at]
    gain = by_hand.gain(by_hand.table_of(splits[option]), by_hand.entropy)
    assert lost_by(each, {key: str(option), f"gain-{at}": gain}) == {key: "not_the_best_split"}


@pytest.mark.parametrize("shortcut", [False, True])
def test_a_regression_split_by_hand(shortcut):
    def answers(each, less=0):
        def variance(rows):
            return by_hand.variance([int(row[-1]) for row in rows], by_hand.rounding(3), shortcut, less)

        rows, afters = each.exercise.rows, defaultdict(list)
        for at, branches in by_hand.every_split(rows, two_way=True):
            after = sum(round(len(part) / len(rows), 3) * variance(part) for part in branches)
            afters[at].append(
                (sum(len(part) * by_hand.variance([int(row[-1]) for row in part]) for part in branches), after)
            )
        found = {"centre": sum(int(row[-1]) for row in rows) / len(rows), "impurity": variance(rows)}
        for at, (_, after) in ((at, min(both)) for at, both in afters.items()):
            found |= {f"after-{at}": after, f"gain-{at}": found["impurity"] - after}
        return {key: f"{value:.3f}" for key, value in found.items()}

    for each in of_every_size(topic="regression"):
        assert all(mark.right for mark in each.marks(each.key | answers(each)).values())
        assert lost_by(each, {"impurity": 1.02 * values(each)["impurity"]})
    each = paper(topic="regression", size="large")
    assert lost_by(each, answers(each, less=1)) == {"impurity": "sample_variance"}


# The other topics


@pytest.mark.parametrize(("topic", "pruner"), [("pruning", "bottom_up"), ("pessimistic_pruning", "leaf_penalty")])
def test_a_paper_prunes_as_the_engine_does(topic, pruner):
    for each in of_every_size(topic=topic):
        pruned = each.tree.pruned((PRUNERS[pruner],), 99)
        cuts = {step.node: step.figures for step in map(pruned.step_at, range(each.tree.step + 1, pruned.step + 1))}
        assert {node for node in (1, 2, 3) if each.key[f"choice-{node}"] == "prune"} == set(cuts) - {0}
        assert all(each.key[f"leaf-{node}"] != each.key[f"subtree-{node}"] for node in (1, 2, 3))
        for node in set(cuts) - {0}:
            assert [values(each)[f"{way}-{node}"] for way in ("leaf", "subtree")] == list(cuts[node].values())[:2]


def test_a_tree_to_classify_with_has_as_many_leaves_of_each_class():
    for each in of_every_size(topic="classify"):
        assert max(Counter(node.prediction for node in each.tree.walk() if not node.is_split).values()) == 3


def test_a_miscount_in_pruning_costs_once():
    each = next(each for seed in range(20) if (each := paper(seed, topic="pruning")).key["choice-2"] == "keep")
    right = values(each)
    answers = {"subtree-2": right["leaf-2"] + 1, "choice-2": "prune"}
    answers["subtree-0"] = right["subtree-0"] - right["subtree-2"] + right["leaf-2"]
    assert set(lost_by(each, answers)) == {"subtree-2"}
    assert lost_by(each, {"choice-2": "prune", "subtree-0": answers["subtree-0"]}) == {"choice-2": "should_keep"}


def test_leaving_out_the_penalty_costs_once():
    each = paper(topic="pessimistic_pruning")
    right = values(each)
    answers = {f"leaf-{node}": right[f"leaf-{node}"] - 0.5 for node in (1, 2, 3)}
    assert lost_by(each, answers) == {"leaf-3": "no_leaf_penalty"}


def test_rows_are_classified_as_the_leaves_grid_says():
    diagnoses = Counter()
    for each in of_every_size(4, topic="classify"):
        made, wrong = each.exercise, 0
        for number, row in enumerate(made.new_rows, 1):
            table = {
                name: [int(cell) if cell.isdigit() else cell] for name, cell in zip(made.columns, row, strict=True)
            }
            [label], key = each.tree.predict(table), f"prediction-{number}"
            [asked] = (question for question in each.questions if question.key == key)
            assert asked.options[each.key[key]] == label
            wrong += label != row[-1]
            other = next(option for option in asked.options if option != each.key[key])
            diagnoses[lost_by(each, {key: other})[key]] += 1
        assert lost_by(each, {"error_rate": f"{100 * wrong / len(made.new_rows):.1f} %"}) == {}
        assert lost_by(each, {"error_rate": 1 - wrong / len(made.new_rows)}) == {"error_rate": "accuracy_for_error"}
    assert set(diagnoses) == {"wrong_side", "own_class", "wrong_leaf"}


def test_a_wrong_class_costs_once():
    each = paper(topic="classify")
    [asked, *_], right = each.questions, values(each)
    other = next(option for option in asked.options if option != each.key[asked.key])
    rate = right["error_rate"] + (-1 if asked.options[other] == each.exercise.new_rows[0][-1] else 1) / 6
    answers = {asked.key: other, "probability-1": 1 - right["probability-1"], "error_rate": rate}
    assert set(lost_by(each, answers)) == {asked.key}


def adaboost_by_hand(each, error=None, keep=by_hand.exact):
    """From the paper's own table, with the stump's answers."""
    weights = [keep(float(row[-1])) for row in each.tables[0].rows]
    stump = each.exercise.model().completed(1).member()
    wrong = (stump.predicted("train") != stump.task.parts["train"].target).tolist()
    error = error or keep(sum(weight for weight, is_wrong in zip(weights, wrong, strict=True) if is_wrong))
    alpha = keep(math.log((1 - error) / error) / 2)
    raised = [
        keep(w * keep(math.exp(alpha if is_wrong else -alpha))) for w, is_wrong in zip(weights, wrong, strict=True)
    ]
    rows = {asked.key: int(asked.label.split()[-1]) - 1 for asked in each.questions[2:]}
    answers = {"error": error, "alpha": alpha} | {key: raised[row] / sum(raised) for key, row in rows.items()}
    return answers, {key: raised[row] for key, row in rows.items()}


def test_a_round_of_adaboost():
    for each in of_every_size(topic="adaboost"):
        answers, raised = adaboost_by_hand(each, keep=by_hand.rounding(3))
        assert all(mark.right for mark in each.marks({key: f"{value:.3f}" for key, value in answers.items()}).values())
        assert lost_by(
            each, adaboost_by_hand(each, error=(len(each.exercise.rows) // 4 + 1) / len(each.exercise.rows))[0]
        ) == {"error": "unweighted_error"}
        assert set(lost_by(each, raised).values()) <= {"not_normalised"}
        assert lost_by(each, {"alpha": 2 * values(each)["alpha"]}) == {"alpha": "other_alpha"}
    each = paper(topic="adaboost")
    assert lost_by(each, adaboost_by_hand(each)[1]) == {"weight-1": "not_normalised"}


def gradient_boosting_by_hand(each, start=None, sign=1, rate=None):
    made, answers = each.exercise, {}
    targets, stump = [int(row[-1]) for row in made.rows], made.model().completed(1).member()
    leaves = stump.route(stump.task.parts["train"].attributes).node.tolist()
    answers["start"] = start = start or round(sum(targets) / len(targets), 3)
    for at, asked in enumerate(each.questions[1:3], 1):
        row = int(asked.label.split()[-1]) - 1
        residuals = [
            sign * (target - start) for target, leaf in zip(targets, leaves, strict=True) if leaf == leaves[row]
        ]
        value = round(sum(residuals) / len(residuals), 3)
        answers |= {f"residual-{at}": sign * (targets[row] - start), f"leaf-{at}": value}
        answers[f"new-{at}"] = start + (rate or made.settings["learning_rate"]) * value
    return answers


def test_a_round_of_gradient_boosting():
    for each in of_every_size(topic="gradient_boosting"):
        assert all(mark.right for mark in each.marks(gradient_boosting_by_hand(each)).values())
        assert set(lost_by(each, gradient_boosting_by_hand(each, start=values(each)["start"] + 0.137))) == {"start"}
        assert lost_by(each, gradient_boosting_by_hand(each, sign=-1)) == {"residual-1": "residual_sign"}
        assert lost_by(each, gradient_boosting_by_hand(each, rate=1)) == {"new-1": "no_rate"}

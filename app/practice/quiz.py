"""What a student is asked at one node, whether the answers are right, and the move to the next node."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from app.errors import Refusal
from app.explanations.formatter import Formatter
from app.practice.figures import Figure, Quantity, gain_of, node_figure, split_figure
from app.practice.marking import Mark, mark_figure
from engine import CandidateSplit, Model, Node, State, Task, TreeModel, cached_property, every_split, listed, quoted

Answers = Mapping[str, str]

ASKED: dict[str | None, tuple[Quantity, ...]] = {  # about each attribute, by criterion
    "entropy": ("gain",),
    "gain_ratio": ("gain", "split_info", "gain_ratio"),
    "gini": ("after", "gain"),
}
MOST_ATTRIBUTES = 20
MOST_ROWS = 10_000
MOST_CLOSED = 200  # pure leaves in one move; any others are asked about


class Question(NamedTuple):
    about: Quantity | Literal["split", "choice"]
    attribute: int | None = None

    @property
    def key(self) -> str:
        return self.about if self.attribute is None else f"{self.about}-{self.attribute}"


IMPURITY, CHOICE = Question("impurity"), Question("choice")


class Choice(NamedTuple):
    action: Literal["split", "leaf"]
    number: int  # of the attribute, or of the class

    @property
    def key(self) -> str:
        return f"{self.action}-{self.number}"


def obstacle(task: Task) -> str | None:
    """Why a run cannot be practised, if it cannot."""
    settings = task.settings
    reasons = (
        (settings.ensemble, "this run is an ensemble", "Choose a single tree"),
        (task.regression, "this run predicts a number", "Choose a target with classes"),
        (settings.algorithm == "chaid", "CHAID chooses by significance tests", "Choose ID3, C4.5 or CART"),
        (settings.is_optimal, "the optimal tree is found by a search", "Choose ID3, C4.5 or CART"),
        (settings.criterion not in ASKED, "this run counts errors", "Set the criterion to entropy or Gini"),
        (settings.class_weight, "class weights make this run's sums differ from its rows", "Leave the weights out"),
        (not task.rule.is_majority, "a cut-off or costs choose this run's answers", "Leave them out"),
        (
            len(task.attributes) > MOST_ATTRIBUTES,
            f"this run has more than {MOST_ATTRIBUTES} attributes",
            "Leave some columns out",
        ),
        (
            len(task.parts["train"]) > MOST_ROWS,
            f"this run has more than {MOST_ROWS:,} training rows",
            "Use a smaller table",
        ),
    )
    for applies, cause, fix in reasons:
        if applies:
            return f"Practise is for entropy, gain ratio and Gini worked out by hand, but {cause}. {fix}."
    return None


def practised(model: Model) -> TreeModel:
    if why := obstacle(model.task):
        raise Refusal(why)
    return model.member()


def next_quiz(model: Model, node: int | None = None) -> "Quiz | None":
    """At an undecided node, by default the first from the left with the least depth. None once the tree is grown."""
    tree = practised(model)
    undecided = {each.id: each for each in tree.walk(tree.tree.having(State.OPEN))}
    if node is None and tree.task.settings.max_leaves:  # in any other order, other nodes would get the leaves
        node = tree.next_node
    if node is None:
        return Quiz(tree, min(undecided.values(), key=lambda each: each.depth)) if undecided else None
    if node not in undecided:
        raise Refusal(f"Node {node} is not waiting for a decision. Ask for the present questions again.")
    return Quiz(tree, undecided[node])


class Quiz:
    """The questions at one undecided node."""

    def __init__(self, model: TreeModel, node: Node) -> None:
        self.model, self.node, self.fmt = model, node, Formatter(model.task)
        self.step = model.step_of(node.id)  # that growth would take
        self.splitter = self.step.splitter
        self.quantities = ASKED[model.task.settings.criterion]
        self.best = {found.attribute: found for found in self.splitter.candidates if found.branching}
        """By attribute, for those that can split the node: its best split."""

    @cached_property
    def splits(self) -> dict[int, list[CandidateSplit]]:
        return {attribute: every_split(self.splitter, best) for attribute, best in self.best.items()}

    @cached_property
    def questions(self) -> dict[str, Question]:
        asked = [IMPURITY] * bool(self.node.stats.any())
        for attribute, splits in self.splits.items():
            asked += [Question("split", attribute)] * (len(splits) > 1)
            asked += [Question(quantity, attribute) for quantity in self.quantities]
        return {question.key: question for question in (*asked, CHOICE)}

    @cached_property
    def choices(self) -> dict[str, Choice]:
        labels = np.flatnonzero(self.node.stats).tolist() or [self.solution.number]
        choices = [*(Choice("split", number) for number in self.best), *(Choice("leaf", label) for label in labels)]
        return {choice.key: choice for choice in choices}

    @property
    def solution(self) -> Choice:
        """The algorithm's own."""
        decided = self.step.result
        return Choice("leaf", int(decided.value)) if decided.column is None else Choice("split", decided.column)

    def options(self, question: Question) -> list[str]:
        """The answers that it takes; none if it takes a number."""
        if question.attribute is None:
            return list(self.choices) if question == CHOICE else []
        return list(map(str, range(len(self.splits[question.attribute])))) if question.about == "split" else []

    def best_splits(self, attribute: int) -> list[CandidateSplit]:
        least = self.best[attribute].gain - self.splitter.params.tolerance
        return [split for split in self.splits[attribute] if split.gain >= least]

    def picked(self, attribute: int, answers: Answers) -> CandidateSplit | None:
        question = Question("split", attribute)
        answer = answers.get(question.key, "").strip()
        return self.splits[attribute][int(answer)] if answer in self.options(question) else None

    def split_in_force(self, attribute: int, answers: Answers) -> CandidateSplit:
        """The student's, if it is one of the attribute's best."""
        picked = self.picked(attribute, answers)
        return picked if picked and picked in self.best_splits(attribute) else self.best[attribute]

    def figure(self, question: Question, answers: Answers) -> Figure:
        stats, root, measure = self.node.stats, self.model.node().stats, self.fmt.measure
        if question.attribute is None or question.about in ("split", "choice"):
            return node_figure(stats, root, measure)
        split, picked = self.split_in_force(question.attribute, answers), self.picked(question.attribute, answers)
        figure = split_figure(question.about, split, stats, root, measure)
        if picked and picked is not split:
            figure.slips.insert(0, ("other_split", split_figure(question.about, picked, stats, root, measure)[0]))
        return figure

    def marks(self, answers: Answers) -> dict[str, Mark]:
        """For the answers that are not blank."""
        if unknown := sorted(answers.keys() - self.questions.keys()):
            raise Refusal(f"There is no question {quoted(unknown[0])} here. Answer {listed(list(self.questions), 12)}.")
        return {key: self._mark(self.questions[key], answers) for key, text in answers.items() if text.strip()}

    def advanced(self, answers: Answers) -> TreeModel:
        """With the student's choice made, or the algorithm's if there is none. Pure branches become leaves at once."""
        mark = self.marks(answers).get(CHOICE.key)
        if mark and not mark.right:
            raise Refusal("That choice is not right yet. Correct it, or leave it blank to see the algorithm's.")
        choice = self.choices[answers[CHOICE.key].strip()] if mark else self.solution
        split = self.split_in_force(choice.number, answers) if choice.action == "split" else None
        if split is None or split is self.best[self.solution.number]:
            model = self.model.stepped(1, node=self.node.id)
        else:
            model = self.model.split_at(self.node.id, split)
        for child in list(model.walk(model.node(self.node.id).children[:MOST_CLOSED])):
            if child.is_open and np.count_nonzero(child.stats) <= 1:
                model = model.stepped(1, node=child.id)
        return model

    def _mark(self, question: Question, answers: Answers) -> Mark:
        answer = answers[question.key].strip()
        if not (options := self.options(question)):
            return mark_figure(answer, self.figure(question, answers))
        if answer not in options:
            return Mark(False, "unreadable")
        if question.attribute is None:
            choice = self.choices[answer]
            return self._mark_leaf(choice.number) if choice.action == "leaf" else self._mark_attribute(choice.number)
        best = self.best_splits(question.attribute)
        right = self.picked(question.attribute, answers) in best
        return Mark(True, tied=len(best) > 1) if right else Mark(False, "not_the_best_split")

    def _mark_leaf(self, label: int) -> Mark:
        if self.solution.action == "split":
            return Mark(False, "should_split")
        if not self.node.stats.any():  # an empty leaf answers as its parent does
            return Mark(True)
        commonest = self.node.commonest
        right = self.model.task.classes[label] in commonest
        return Mark(True, tied=len(commonest) > 1) if right else Mark(False, "minority_class")

    def _mark_attribute(self, attribute: int) -> Mark:
        chosen, tied = self.best[attribute], bool(self.splitter.tied[attribute])
        if self.solution.action == "leaf":
            return Mark(False, "should_stop")
        if attribute == self.solution.number or tied:
            return Mark(True, tied=tied)
        if not chosen.competes:
            return Mark(False, "cannot_compete")
        rivals = self.best.values()
        if "gain_ratio" in self.quantities and gain_of(chosen) == max(map(gain_of, rivals)):
            return Mark(False, "highest_gain")
        is_worst = len(rivals) > 2 and chosen.score == min(rival.score for rival in rivals)
        return Mark(False, "the_worst" if is_worst else "not_the_best")

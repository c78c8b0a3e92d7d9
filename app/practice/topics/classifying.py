"""Classifying: where a finished tree sends some rows, what it says of them, and its error rate on them."""

from collections.abc import Iterator
from functools import partial
from typing import Self

import numpy as np

from app.errors import Refusal
from app.explanations.arithmetic.expressions import Equation, Name, figure, share
from app.explanations.blocks import Block, Grid
from app.explanations.formatter import joined
from app.explanations.nodes import branch_sentence
from app.practice.exercises import Exercise
from app.practice.marking import HALF_DIGIT, Diagnosis, Figure, Mark
from app.practice.quiz import Calculation, Choice, Part, Question, Quiz, Rule, Sheet, rows_grid
from app.practice.themes import Draw
from app.practice.topics import given_tree
from app.practice.topics.given_tree import LEAVES, leaves_grid, leaves_under, majority
from app.runs.rows import described
from engine import Ints, Model, TreeModel

ROWS = 4  # that Practise asks about
MOST_LEAVES = 40
TRAINING_ROWS = 72  # of an exercise: enough for its leaves' probabilities to differ
DIAGNOSES = {
    "wrong_side": Diagnosis("Wrong side of a threshold", "A value is on a threshold. See which branch has the =."),
    "wrong_leaf": Diagnosis("Wrong leaf", "Follow the row from the root again, one test at a time."),
    "own_class": Diagnosis(
        "The row's own class", "That is the class that the row has, but the leaf that it reaches says otherwise."
    ),
    "other_class": Diagnosis("The other class's share", "That is the share of the rest of the leaf's rows."),
    "share_of_all": Diagnosis("Share of all the rows", "That is out of all the rows. Use only the leaf's."),
    "own_value": Diagnosis("The row's own value", "That is the row's own value. The tree gives its leaf's."),
}


class Classifying(Quiz):
    """Of validation rows or, without any, of training rows."""

    diagnoses = DIAGNOSES
    title = "Classifying rows"
    advice = "Follow each row from the root to a leaf, which answers from its training rows. Give three decimals."

    def __init__(self, tree: TreeModel, rows: Ints) -> None:
        super().__init__(tree, tree.node())
        self.tree, self.task, self.asked = tree, tree.task, rows
        self.data = self.task.parts[self.task.judged_on].take(rows)
        self.found = tree.route(self.data.attributes, probabilities=True)

    @classmethod
    def on_run(cls, model: Model, node: int | None) -> Self:
        """Some rows from all over the table: whole ones, if there are any."""
        tree = given_tree.grown(model, "Classifying by hand")
        if tree.leaves > MOST_LEAVES:
            raise Refusal(f"Classifying by hand needs a tree of at most {MOST_LEAVES} leaves. Prune this one first.")
        gaps = np.isnan(tree.task.parts[tree.task.judged_on].attributes).sum(axis=0)
        rows = np.flatnonzero(gaps == gaps.min())
        return cls(tree, rows[:: max(len(rows) // ROWS, 1)][:ROWS])

    def next_on(self, model: Model) -> None:
        return None

    @classmethod
    def drawn(cls, draw: Draw) -> Exercise:
        """Each class has half the leaves. The rows reach most, and the tree is right about some, but not half."""
        training, rows = given_tree.training_counts(draw, TRAINING_ROWS), draw.kind.rows
        while 2 * sum(majority(training, leaf) for leaf in LEAVES) != len(LEAVES):
            training = given_tree.training_counts(draw, TRAINING_ROWS)
        wrong, new = (
            draw.one_of([each for each in range(1, rows) if 2 * each != rows]),
            {leaf: [0, 0] for leaf in LEAVES},
        )
        for at, leaf in enumerate((draw.shuffled(LEAVES) * 2)[:rows]):
            new[leaf][majority(training, leaf) ^ (at < wrong)] += 1
        return given_tree.with_tree(draw, training, new)

    @classmethod
    def on_paper(cls, exercise: Exercise) -> Sheet:
        quiz = cls(exercise.model().member(), np.arange(len(exercise.new_rows)))
        said = [
            f"This tree predicts {exercise.columns[-1]}. Follow each new row from the root to a leaf.",
            "Give the predicted class, and its probability: that class's share of the leaf's training rows.",
            "Compare with the rows' true classes, and give the tree's error rate on them. Keep three decimals.",
        ]
        rows = rows_grid(f"The {len(exercise.new_rows)} new rows", exercise.columns, exercise.new_rows)
        return Sheet(said, [quiz], [rows, *quiz.beside()], quiz.tree)

    def shown_rows(self) -> Grid:
        found = described(self.tree, self.task.judged_on, self.asked, np.ones(len(self.asked)))
        columns = [column.name for column in (*self.task.attributes, self.task.target)]
        return rows_grid("The rows to classify", columns, [[cell or "?" for cell in row.cells] for row in found])

    def beside(self) -> list[Grid]:
        return [leaves_grid(self.fmt, leaves_under(self.tree, self.node))]

    def ask(self) -> Iterator[Part]:
        for row in range(len(self.asked)):
            name, working = f"Row {row + 1}", partial(self._working, row)
            yield Part(f"row-{row + 1}", name, list(self._about(row)), working, subject=name)
        if not self.task.regression:
            yield self._error_rate()

    def _about(self, row: int) -> Iterator[Question]:
        value, actual = self.found.value.item(row), self.data.target.item(row)
        leaf, key = self.tree.node(self.found.node.item(row)), f"prediction-{row + 1}"
        if self.task.regression:
            yield Calculation.of(
                key, "Prediction", Figure(value, [("own_value", actual)], HALF_DIGIT + abs(value) / 1000)
            )
            return
        shares, label = self.found.probabilities[row], int(value)
        options = {str(at): name for at, name in enumerate(self.task.classes)}
        yield Choice(key, "Predicted class", options, str(label), partial(self._mark, row))
        slips = [("other_class", 1 - shares[label])]
        slips += [("share_of_all", each.stats[label] / self.node.n) for each in (leaf, self.node)]
        rule = Rule([key], lambda own: shares[int(own)])
        yield Calculation.of(f"probability-{row + 1}", "Its probability", Figure(shares.item(label), slips), rule)

    def _mark(self, row: int, option: str) -> Mark:
        if (label := int(option)) == self.found.value[row]:
            return Mark(True)
        values = self.data.attributes[:, [row, row]]
        is_number = [each.kind == "numeric" for each in self.task.attributes]
        values[is_number] = np.nextafter(values[is_number], [-np.inf, np.inf])
        if label in self.tree.route(values).value:
            return Mark(False, "wrong_side")
        return Mark(False, "own_class" if label == self.data.target[row] else "wrong_leaf")

    def _error_rate(self) -> Part:
        actual, rows = self.data.target, len(self.asked)
        wrong = np.flatnonzero(self.found.value != actual) + 1
        rate = len(wrong) / rows
        rule = Rule(
            [f"prediction-{row + 1}" for row in range(rows)],
            lambda *own: float(np.mean(np.array(own, float) != actual)),
        )
        slips = [("accuracy_for_error", 1 - rate), ("not_divided", len(wrong))]
        said = f"The tree is wrong about row{'s' * (len(wrong) > 1)} {joined(map(str, wrong), rows)}"
        working = Equation(
            Name("Error"), share(len(wrong), rows), figure(rate), said if len(wrong) else "No row is wrong"
        )
        question = Calculation.of("error_rate", "Error rate on these rows", Figure(rate, slips), rule)
        return Part("error", "All the rows", [question], lambda _: [working], subject="All the rows")

    def _working(self, row: int, _: object) -> list[Block]:
        leaf, value = self.tree.node(self.found.node.item(row)), self.found.value.item(row)
        way = ", then ".join(map(branch_sentence, self.tree.walk(leaf.path[1:]))) or "It stays at the root"
        said = f"{way}. The tree predicts {self.fmt.answer(value)}."
        if self.task.regression or leaf.is_split or not leaf.n:
            return [said]
        counted = share(leaf.stats[int(value)], leaf.n)
        return [said, Equation(Name("p"), counted, figure(self.found.probabilities[row, int(value)]))]

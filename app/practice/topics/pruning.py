"""Pruning from the leaves up: a node as a leaf and as a subtree, by validation errors or by a pessimistic estimate."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar, Self

from app.errors import Refusal
from app.explanations.arithmetic.expressions import Equation, Name, count, given, plus, times
from app.explanations.blocks import Block, Grid
from app.explanations.formatter import capital, joined
from app.explanations.nodes import path_text, where_text
from app.explanations.tables import MOST_BRANCHES
from app.practice.exercises import Exercise
from app.practice.marking import HALF_DIGIT, Diagnosis, Figure, Mark
from app.practice.quiz import MOST_ROWS, Answers, Calculation, Choice, Part, Question, Quiz, Rule, Sheet, rows_grid
from app.practice.themes import Draw
from app.practice.topics import given_tree
from app.practice.topics.given_tree import CHILDREN, LEAVES, leaves_grid, leaves_under, majority
from app.runs.rows import RowQuery
from engine import (
    HALF_A_LEAF,
    Criterion,
    Model,
    Node,
    State,
    TreeModel,
    cached_property,
    total_impurity,
    validation_errors,
)

OPTIONS = {"keep": "Keep the split", "prune": "Prune it to a leaf"}
TIED = 1e-9
TRIES = 100  # of validation rows for one tree
DIAGNOSES = {
    "should_prune": Diagnosis("Kept a split that does not pay", "The leaf does no worse, so the split goes."),
    "should_keep": Diagnosis("Pruned a split that pays", "The subtree does better than the leaf, so it stays."),
    "training_errors": Diagnosis("Training for validation rows", "That counts training rows, not validation rows."),
    "right_for_wrong": Diagnosis("Counted the right rows", "That counts the rows that are right, not the errors."),
    "rate_for_count": Diagnosis("A rate for a count", "That is a rate. Give the number of errors."),
    "no_leaf_penalty": Diagnosis("No penalty", "That is the training errors alone. Add 0.5 for each leaf."),
    "one_leaf_penalty": Diagnosis("One penalty for all leaves", "That adds 0.5 once. Add it for each leaf."),
    "whole_leaf_penalty": Diagnosis("A penalty of 1", "That adds 1 for a leaf. The penalty is 0.5."),
}


class Pruning(Quiz):
    """At one split, with the cuts under it already made. Keys end in the node's number, so a paper can have several."""

    diagnoses = DIAGNOSES
    measure: ClassVar[str]
    rule: ClassVar[str]

    def __init__(self, tree: TreeModel, node: Node, decides: bool = True) -> None:
        super().__init__(tree, node)
        self.tree, self.decides = tree, decides
        self.title = f"The split {where_text(node)}" if decides else "The pruned tree"
        self.keeps_ties = tree.task.settings.prune_ties == "keep"
        self.advice = f"{self.rule} A tie {'keeps the split' if self.keeps_ties else 'goes to the leaf'}."

    @abstractmethod
    def figure(self, leaves: list[Node]) -> Figure:
        """Of the node with these leaves: itself alone, or those of its subtree."""

    @abstractmethod
    def working(self) -> list[Block]: ...

    @classmethod
    def on_run(cls, model: Model, node: int | None) -> Self | None:
        """By default, the first of the deepest."""
        tree = given_tree.grown(model, "Pruning by hand")
        splits = {each.id: each for each in _upwards(tree)}
        if node is not None and node not in splits:
            raise Refusal(f"Node {node} has no split to prune. Ask for the present questions again.")
        return cls(tree, next(iter(splits.values())) if node is None else splits[node]) if splits else None

    def next_on(self, model: Model) -> Self | None:
        later = (each for each in _upwards(model.member()) if _turn(each) > _turn(self.node))
        return self.on_run(model, node.id) if (node := next(later, None)) else None

    @classmethod
    def on_paper(cls, exercise: Exercise) -> Sheet:
        tree = whole = exercise.model().member()
        quizzes = list[Pruning]()
        for node in _upwards(whole):
            quizzes.append(cls(tree, tree.node(node.id), decides=node.depth > 0))
            tree = quizzes[-1].advanced({}) if node.depth else tree
        order = joined(f"({at}) {where_text(quiz.node)}" for at, quiz in enumerate(quizzes[:-1], 1))
        said = [
            f"This tree predicts {exercise.columns[-1]}. A leaf answers with its training rows' most common class.",
            cls.rule,
            f"Judge three splits in turn: {order}. Make each cut before you judge the next split.",
            f"Leave the root's split as it is, and give the pruned tree's {cls.measure}.",
        ]
        tables = [leaves_grid(quizzes[0].fmt, leaves_under(whole, whole.node()))]
        if rows := exercise.new_rows:
            tables.append(rows_grid(f"The {len(rows)} validation rows", exercise.columns, rows))
        return Sheet(said, quizzes, tables, whole, lambda: tree)

    @cached_property
    def leaves(self) -> list[Node]:
        return leaves_under(self.tree, self.node)

    def beside(self) -> list[Grid]:
        return [leaves_grid(self.fmt, self.leaves)]

    def ask(self) -> Iterator[Part]:
        leaf, subtree, choice = _keys(self.node.id)
        as_leaf, as_subtree, name = self.figure([self.node]), self.figure(self.leaves), capital(self.measure)
        asked: list[Question] = [
            Calculation.of(leaf, f"{name} as a leaf", as_leaf),
            Calculation.of(subtree, f"{name} as a subtree" if self.decides else name, as_subtree, *self._rules()),
        ]
        yield Part("sides", "The two sides", asked if self.decides else asked[1:], lambda _: self.working())
        if not self.decides:
            return
        answer = self._decision(as_leaf.value, as_subtree.value)
        said = f"{name}: {self.fmt.count(as_leaf.value)} as a leaf, {self.fmt.count(as_subtree.value)} as a subtree."

        def judge(option: str) -> Mark:
            return Mark(True) if option == answer else Mark(False, f"should_{answer}")

        question = Choice(choice, "What happens here?", OPTIONS, answer, judge, [Rule([leaf, subtree], self._decision)])
        yield Part("choice", "The choice", [question], lambda _: [f"{said} {OPTIONS[answer]}."])

    def advanced(self, answers: Answers) -> TreeModel:
        is_cut = self.require_right(_keys(self.node.id)[-1], answers) == "prune"
        return self.tree.pruned_at(self.node.id) if is_cut else self.tree

    def _decision(self, leaf: float, subtree: float) -> str:
        return "prune" if leaf - subtree < (-TIED if self.keeps_ties else TIED) else "keep"

    def _rules(self) -> list[Rule]:
        """Each split under it counts as the student has judged it."""
        judged = [child for child in self.tree.walk(self.node.children) if child.children]
        keys = [key for child in judged for key in _keys(child.id)]

        def gives(*own: float | str) -> float:
            total = self.figure(self.leaves).value
            for child, leaf, subtree, choice in zip(judged, own[::3], own[1::3], own[2::3], strict=True):
                right = type(self)(self.tree, child).figure(leaves_under(self.tree, child))
                total += float(leaf if choice == "prune" else subtree) - right.value
            return total

        return [Rule(keys, gives)] * bool(keys)

    def _training_errors(self, leaves: list[Node]) -> float:
        return sum(total_impurity(leaf.stats, int(Criterion.ERROR)) for leaf in leaves)


class ReducedError(Pruning):
    measure = "validation errors"
    rule = (
        "Prune by reduced error: count the validation rows that a node gets wrong as a leaf and as a subtree, "
        "and take the fewer."
    )

    @classmethod
    def on_run(cls, model: Model, node: int | None) -> Self | None:
        if model.task.regression or not len(model.task.parts["validation"]):
            raise Refusal("Reduced-error pruning is practised on a run with classes and validation rows.")
        return super().on_run(model, node)

    @classmethod
    def drawn(cls, draw: Draw) -> Exercise:
        cuts = _cuts_wanted(draw)
        while True:
            training = given_tree.training_counts(draw, 2 * draw.kind.rows)
            other = {node: 1 - majority(training, node) for node in training}
            if any(all(other[child] == other[node] for child in CHILDREN[node]) for node in CHILDREN if node):
                continue  # such a split changes no answer, so it always ties
            for new in (given_tree.scattered(draw, draw.kind.rows) for _ in range(TRIES)):
                if _cuts({node: new[node][other[node]] for node in new}) == cuts:
                    return given_tree.with_tree(draw, training, new)

    def shown_rows(self) -> RowQuery:
        return RowQuery(part="validation", node=self.node.id, limit=MOST_ROWS)

    def figure(self, leaves: list[Node]) -> Figure:
        value, rows = self._errors(self.node, as_leaf=leaves[0].id == self.node.id)
        slips = [("training_errors", self._training_errors(leaves)), ("right_for_wrong", rows - value)]
        return Figure(value, [*slips, ("rate_for_count", value / (rows or 1))])

    def _errors(self, node: Node, as_leaf: bool) -> tuple[float, float]:
        """And the rows that they are among."""
        if node.is_split:
            found = validation_errors(self.tree)
            return (found.leaf_errors if as_leaf else found.subtree_errors).item(node.id), found.rows.item(node.id)
        held, (rows, _) = self.tree.task.parts["validation"], node.rows("validation")
        return float(held.sizes[rows] @ (held.target[rows] != node.value)), float(held.sizes[rows].sum())

    def working(self) -> list[Block]:
        fmt, node = self.fmt, self.node

        def line(name: str, node: Node, as_leaf: bool) -> list[str]:
            errors, rows = self._errors(node, as_leaf)
            return [name, fmt.answer(node.value) if as_leaf else "", fmt.count(rows), fmt.count(errors)]

        lines = [line(path_text(leaf), leaf, True) for leaf in self.leaves[:MOST_BRANCHES]]
        lines += [line("The subtree", node, False), *[line("The node as a leaf", node, True)] * self.decides]
        return [Grid("On the validation rows", ["Leaf", "Answer", "Rows", "Errors"], lines, labels=2)]


class LeafPenalty(Pruning):
    measure = "estimated errors"
    rule = (
        "Prune by a pessimistic estimate, the training errors plus 0.5 for each leaf: work it out for a node as a "
        "leaf and as a subtree, and take the lower."
    )

    @classmethod
    def on_run(cls, model: Model, node: int | None) -> Self | None:
        if model.task.regression:
            raise Refusal("The pessimistic estimate counts wrong classes, and this run predicts a number.")
        return super().on_run(model, node)

    @classmethod
    def drawn(cls, draw: Draw) -> Exercise:
        cuts = _cuts_wanted(draw)
        while True:
            training = given_tree.training_counts(draw, draw.kind.rows)
            if _cuts({node: min(counts) + HALF_A_LEAF.leaf for node, counts in training.items()}) == cuts:
                return given_tree.with_tree(draw, training)

    def figure(self, leaves: list[Node]) -> Figure:
        errors = self._training_errors(leaves)
        value = float(HALF_A_LEAF.total(errors, len(leaves), 0))
        slips = [
            ("no_leaf_penalty", errors),
            ("one_leaf_penalty", errors + HALF_A_LEAF.leaf),
            ("whole_leaf_penalty", errors + len(leaves)),
            ("right_for_wrong", self.node.n + value - 2 * errors),
            ("rate_for_count", value / self.node.n),
        ]
        return Figure(value, slips, HALF_DIGIT * (1 + len(leaves) * bool(errors % 1)))

    def working(self) -> list[Block]:
        def estimate(way: str, leaves: list[Node]) -> Equation:
            errors = self._training_errors(leaves)
            caption = (
                f"{self.fmt.counted(errors, 'training error')} in {self.fmt.counted(len(leaves), 'leaf', 'leaves')}"
            )
            working = plus(count(errors), times(given(HALF_A_LEAF.leaf), count(len(leaves))))
            return Equation(Name("E", way), working, count(self.figure(leaves).value), caption)

        return [*[estimate("leaf", [self.node])] * self.decides, estimate("subtree", self.leaves)]


def _keys(node: int) -> tuple[str, str, str]:
    return f"leaf-{node}", f"subtree-{node}", f"choice-{node}"


def _turn(node: Node) -> tuple[int, int]:
    return -node.depth, node.id


def _upwards(tree: TreeModel) -> list[Node]:
    return sorted(tree.walk(tree.tree.having(State.SPLIT)), key=_turn)


def _cuts_wanted(draw: Draw) -> list[bool]:
    """They are drawn before the rows, so that each is as likely as not."""
    return [draw.random() < 0.5 for node in CHILDREN if node]


def _cuts(as_leaf: dict[int, float]) -> list[bool] | None:
    """Of the given tree, from each node's figure as a leaf. None if there is a tie, or a figure is 0."""
    best, cuts = {leaf: as_leaf[leaf] for leaf in LEAVES}, []
    for node in filter(None, CHILDREN):
        subtree = sum(best[child] for child in CHILDREN[node])
        best[node] = min(subtree, as_leaf[node])
        if subtree == as_leaf[node] or not best[node]:
            return None
        cuts.append(as_leaf[node] < subtree)
    return cuts

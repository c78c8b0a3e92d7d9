"""Choosing a split, for classes or for a number: a node's impurity, each attribute's figures, and what happens."""

from collections.abc import Iterator
from functools import partial
from operator import sub, truediv
from typing import Self

import numpy as np

from app.errors import Refusal
from app.explanations.blocks import Block, Grid, Heading
from app.explanations.candidates import candidate_grid
from app.explanations.formatter import Formatter, capital
from app.explanations.nodes import where_text
from app.explanations.reasons import refusal
from app.explanations.scoring import Scoring, node_impurity
from app.explanations.sentences import verdict
from app.explanations.tables import MOST_BRANCHES, stats_grid
from app.practice.exercises import Exercise
from app.practice.marking import ROUNDING, Figure, Mark
from app.practice.quiz import Answers, Calculation, Choice, Part, Question, Quiz, Rule, Sheet
from app.practice.themes import Draw
from app.practice.topics import split_figures, split_tables
from app.practice.topics.split_figures import Quantity, gain_of, node_figure, split_figure
from engine import CandidateSplit, Model, Node, State, TreeModel, cached_property, every_split, impurity

ASKED: dict[str | None, tuple[Quantity, ...]] = {  # about each attribute, by criterion
    "entropy": ("gain",),
    "gain_ratio": ("gain", "split_info", "gain_ratio"),
    "error": ("after",),
}
USUALLY_ASKED: tuple[Quantity, ...] = ("after", "gain")
METHODS = {  # what an exercise says of its criterion
    "entropy": ("ID3, by information gain", "its entropy in bits, and each attribute's information gain"),
    "gain_ratio": (
        "ID3, by gain ratio",
        "its entropy in bits, and each attribute's information gain, split information and gain ratio",
    ),
    "gini": ("CART, by Gini", "its Gini impurity, and each attribute's weighted Gini and Gini gain"),
    "error": (
        "the fewest errors",
        "its error rate if it predicts its most common class, and the error rate after each attribute's split",
    ),
    "variance": (
        "CART, by variance",
        "its mean, its variance (over n, not n − 1), and each attribute's weighted variance and variance reduction",
    ),
}
MOST_CLOSED = 200  # pure leaves in one move; any others are asked about
AS_GOOD = "It is a tie. Yours is as good as any."


class Splits(Quiz):
    """At one undecided node. On a paper, keys start with a `prefix`, and a leaf is not among the choices."""

    diagnoses = split_figures.DIAGNOSES
    advice = f"Work out as many figures as you like, and then choose. {ROUNDING}"

    def __init__(self, tree: TreeModel, node: Node, prefix: str | None = None) -> None:
        super().__init__(tree, node)
        self.tree, self.prefix, self.is_on_paper = tree, prefix or "", prefix is not None
        self.title = capital(where_text(node))
        self.step = tree.step_of(node.id)  # that growth would take
        self.splitter = self.step.splitter
        self.quantities = ASKED.get(tree.task.settings.criterion, USUALLY_ASKED)
        self.best = {found.attribute: found for found in self.splitter.candidates if found.branching}
        """By attribute, for those that can split the node: its best split."""

    @classmethod
    def on_run(cls, model: Model, node: int | None) -> Self | None:
        """By default, the first from the left with the least depth."""
        tree = model.single("Choosing splits by hand")
        undecided = {each.id: each for each in tree.walk(tree.tree.having(State.OPEN))}
        if node is None and tree.task.settings.max_leaves:  # in any other order, other nodes would get the leaves
            node = tree.next_node
        if node is None:
            return cls(tree, min(undecided.values(), key=lambda each: each.depth)) if undecided else None
        if node not in undecided:
            raise Refusal(f"Node {node} is not waiting for a decision. Ask for the present questions again.")
        return cls(tree, undecided[node])

    @classmethod
    def drawn(cls, draw: Draw) -> Exercise:
        return split_tables.two_nodes(draw)

    @classmethod
    def on_paper(cls, exercise: Exercise) -> Sheet:
        root, criterion = exercise.model().member(), exercise.settings["criterion"]
        (method, figures), quizzes = METHODS[criterion], [cls(root, root.node(), "")]
        branches = (
            "Every split has two branches: divide an attribute's values into the best two groups."
            if exercise.settings["algorithm"] == "cart"
            else "A nominal attribute has a branch for each of its values."
        )
        cuts = " Cut a number halfway between two neighbouring values, where the gain is highest."
        aim = f"a tree that predicts {exercise.columns[-1]} with {method}. {branches}"
        aim += cuts * exercise.parameters.numeric
        spoiled = None if root.task.regression else "impurity"
        if exercise.is_whole:
            said = [f"Learn {aim}", f"At each mixed node, work out {figures}. Keep three decimals."]
            said.append("Split on the best attribute, and go on until every leaf is pure. Draw the tree.")
            return Sheet(
                said, quizzes, solved=root.stepped, more=lambda: _below_the_root(root.stepped()), spoiled=spoiled
            )
        said = [f"Begin {aim}", f"At the root, work out {figures}. Then choose the best split."]
        if exercise.supposed:
            given = root.split_at(0, exercise.supposed)
            branch = max(given.walk(given.node().children), key=lambda child: child.n)
            quizzes.append(cls(given, branch, "branch-"))
            said.append(
                f"Now suppose that the root is split on {given.node().attribute}, whether or not that is the best. "
                f"Do the same at the node {where_text(branch)}, with only its rows."
            )
        return Sheet([*said, ROUNDING], quizzes, spoiled=spoiled)

    def ask(self) -> Iterator[Part]:
        fmt, stats = self.fmt, self.node.stats
        if self.node.n:
            figure = node_figure(stats, self.tree.node().stats, fmt.measure)
            asked: list[Question] = [Calculation.of(self._key("impurity"), capital(fmt.impurity_name), figure)]
            if self.is_on_paper and (centre := fmt.criterion.centre):  # in Practise, the picture shows it
                figure = split_figures.centre_figure(stats, self.splitter.rows.y, fmt.measure)
                asked.insert(0, Calculation.of(self._key("centre"), capital(centre), figure))
            yield Part("impurity", "The node", asked, lambda _: self._of_the_node())
        for attribute, splits in self.splits.items():
            name, only = fmt.name(attribute), None if splits[1:] else self._text(splits[0])
            working, counts = partial(self._working, attribute), partial(self._counts, attribute)
            yield Part(str(attribute), name, list(self._about(attribute)), working, name, only, counts)
        yield Part("choice", "The choice", [self._choice()], lambda _: _verdict(self.tree, self.node))

    def advanced(self, answers: Answers) -> TreeModel:
        """With the student's choice made, or the algorithm's if there is none. Pure branches become leaves at once."""
        action, _, number = self.require_right("choice", answers).partition("-")
        split = self._in_force(int(number), answers) if action == "split" else None
        if split is None or split is self.best.get(self.step.result.column or 0):
            model = self.tree.stepped(1, node=self.node.id)
        else:
            model = self.tree.split_at(self.node.id, split)
        for child in list(model.walk(model.node(self.node.id).children[:MOST_CLOSED])):
            if child.is_open and not impurity(child.stats, self.fmt.measure):
                model = model.stepped(1, node=child.id)
        return model

    # One attribute

    @cached_property
    def splits(self) -> dict[int, list[CandidateSplit]]:
        return {attribute: every_split(self.splitter, best) for attribute, best in self.best.items()}

    def _about(self, attribute: int) -> Iterator[Question]:
        fmt, splits, best = self.fmt, self.splits[attribute], self.best[attribute]
        key = partial(self._key, attribute=attribute)
        if splits[1:]:
            label = "Best threshold" if fmt.is_cut(attribute) else "Best grouping"
            options = {str(at): self._text(split) for at, split in enumerate(splits)}
            yield Choice(key("split"), label, options, str(splits.index(best)), partial(self._mark_split, attribute))
        weighted = "Gini" if fmt.impurity_name == "Gini impurity" else fmt.impurity_name
        labels = {
            "after": f"Weighted {weighted}",
            "gain": "Gain less penalty" if best.penalty else capital(fmt.criterion.fall),
            "split_info": "Split information",
            "gain_ratio": "Gain ratio",
        }

        def gain(before: float, at: str | None = None) -> float:
            return before - self._figure_of("after", best if at is None else splits[int(at)]).value

        rules = {
            "gain": [
                Rule([self._key("impurity"), key("after")], sub),
                Rule([self._key("impurity"), key("split")], gain),
                Rule([self._key("impurity")], gain),
            ],
            "gain_ratio": [Rule([key("gain"), key("split_info")], truediv)],
        }
        for quantity in self.quantities:
            picked = Rule([key("split")], partial(self._value_for, quantity, attribute))
            figure = partial(self._figure, quantity, attribute)
            yield Calculation(key(quantity), labels[quantity], figure, [picked, *rules.get(quantity, ())])

    def _best_splits(self, attribute: int) -> list[CandidateSplit]:
        gain = self.best[attribute].gain
        return [split for split in self.splits[attribute] if split.gain >= gain - self.splitter.tolerance(gain)]

    def _picked(self, attribute: int, answers: Answers) -> CandidateSplit | None:
        by_option = {str(at): split for at, split in enumerate(self.splits[attribute])}
        return by_option.get(answers.get(self._key("split", attribute), "").strip())

    def _in_force(self, attribute: int, answers: Answers) -> CandidateSplit:
        """The student's, if it is one of the attribute's best."""
        picked = self._picked(attribute, answers)
        return picked if picked and picked in self._best_splits(attribute) else self.best[attribute]

    def _figure(self, quantity: Quantity, attribute: int, answers: Answers) -> Figure:
        split, picked = self._in_force(attribute, answers), self._picked(attribute, answers)
        figure = self._figure_of(quantity, split)
        if picked is None or picked is split:
            return figure
        return figure._replace(slips=[("other_split", self._figure_of(quantity, picked).value), *figure.slips])

    def _value_for(self, quantity: Quantity, attribute: int, option: str) -> float:
        return self._figure_of(quantity, self.splits[attribute][int(option)]).value

    def _figure_of(self, quantity: Quantity, split: CandidateSplit) -> Figure:
        if (quantity, split) not in self._figures:
            stats, root = self.node.stats, self.tree.node().stats
            self._figures[quantity, split] = split_figure(quantity, split, stats, root, self.fmt.measure)
        return self._figures[quantity, split]

    @cached_property
    def _figures(self) -> dict[tuple[Quantity, CandidateSplit], Figure]:
        return {}

    def _mark_split(self, attribute: int, option: str) -> Mark:
        best = self._best_splits(attribute)
        is_right = self.splits[attribute][int(option)] in best
        return Mark(True, remark=AS_GOOD * (len(best) > 1)) if is_right else Mark(False, "not_the_best_split")

    # The choice

    def _choice(self) -> Choice:
        decided, classes = self.step.result, self.tree.task.classes
        own = int(decided.value) if classes else 0
        options = {f"split-{attribute}": f"Split on {self.fmt.name(attribute)}" for attribute in self.best}
        if not self.is_on_paper:
            labels = np.flatnonzero(self.node.stats).tolist() or [own]
            options |= {f"leaf-{at}": f"Leaf: {classes[at]}" for at in labels} if classes else {"leaf-0": "Leaf"}
        label = "Which split is the best?" if self.is_on_paper else "What happens here?"
        answer = f"leaf-{own}" if decided.column is None else f"split-{decided.column}"
        deciding = self.quantities[-1]

        def winner(*scores: float) -> str | None:
            top = min(scores) if deciding == "after" else max(scores)
            return list(options)[scores.index(top)] if scores.count(top) == 1 else None

        rule = Rule([self._key(deciding, attribute) for attribute in self.best], winner)
        return Choice(self._key("choice"), label, options, answer, self._mark_choice, [rule])

    def _mark_choice(self, option: str) -> Mark:
        action, _, number = option.partition("-")
        if self.step.result.column is None:
            return self._mark_leaf(int(number)) if action == "leaf" else Mark(False, "should_stop")
        return self._mark_attribute(int(number)) if action == "split" else Mark(False, "should_split")

    def _mark_leaf(self, label: int) -> Mark:
        if not self.node.n or self.tree.task.regression:  # an empty leaf answers as its parent does
            return Mark(True)
        if self.tree.task.classes[label] not in (commonest := self.node.commonest):
            return Mark(False, "minority_class")
        tie = "It is a tie. The tree takes the class that comes first in the data."
        return Mark(True, remark=tie * (len(commonest) > 1))

    def _mark_attribute(self, attribute: int) -> Mark:
        chosen, tied, rivals = self.best[attribute], bool(self.splitter.tied[attribute]), self.best.values()
        if attribute == self.step.result.column or tied:
            return Mark(True, remark=AS_GOOD * tied)
        if not chosen.competes:
            return Mark(False, "cannot_compete", refusal(self.fmt, self.splitter, chosen))
        if "gain_ratio" in self.quantities and gain_of(chosen) == max(map(gain_of, rivals)):
            return Mark(False, "highest_gain")
        is_worst = len(rivals) > 2 and chosen.score == min(rival.score for rival in rivals)
        return Mark(False, "the_worst" if is_worst else "not_the_best")

    # Words

    def _key(self, about: str, attribute: int | None = None) -> str:
        return self.prefix + (about if attribute is None else f"{about}-{attribute}")

    def _text(self, candidate: CandidateSplit) -> str:
        """The shorter of two groups is first. The search has an order of its own, which would show the best."""
        branching = candidate.branching
        assert branching
        if branching.threshold is None and len(branching.sizes) == 2:
            return " | ".join(sorted(self.fmt.branches(branching), key=lambda group: (len(group), group)))
        return self.fmt.test(branching)

    def _of_the_node(self) -> list[Block]:
        fmt, node = self.fmt, self.node
        holds = fmt.rows(node.n) if fmt.task.regression else fmt.tally(node.stats)
        return [f"The node has {holds}.", *node_impurity(fmt, self.splitter)]

    def _counts(self, attribute: int, answers: Answers) -> Grid | None:
        candidate = self._picked(attribute, answers) if self.splits[attribute][1:] else self.best[attribute]
        if not (candidate and (split := candidate.branching)):
            return None
        tests = self.fmt.branches(split, MOST_BRANCHES)
        return stats_grid(self.fmt, f"Rows by {self.fmt.name(attribute)}", tests, split.table, "Branch")

    def _working(self, attribute: int, answers: Answers) -> list[Block]:
        fmt, split, splits = self.fmt, self._in_force(attribute, answers), self.splits[attribute]
        scoring, blocks = Scoring(fmt, self.step, split), list[Block]()
        if len(splits) > 1:
            gains = [[self._text(each), fmt.figure(gain_of(each))] for each in splits]
            blocks += [Grid("Every split", ["Split", capital(fmt.criterion.fall)], gains)]
            blocks += [f"The best is {self._text(split)}."]
        return [*blocks, *(scoring.missing() if scoring.n_missing else []), *scoring.in_full()]


def _verdict(tree: TreeModel, node: Node) -> list[Block]:
    fmt, step = Formatter(tree.task), tree.step_of(node.id)
    said, splitter = verdict(fmt, step), step.splitter
    able = [attribute for attribute in splitter.ranking if splitter.candidates[attribute].branching]
    grid = [candidate_grid(fmt, splitter, able)] if able else []
    return [f"{said.headline}. {' '.join(filter(None, said[1:]))}", *grid]


def _below_the_root(tree: TreeModel) -> list[Block]:
    fmt, blocks = Formatter(tree.task), list[Block]()
    for node in (node for node in tree.walk() if node.is_split and node.depth):
        blocks += [Heading(f"{capital(where_text(node))}: {fmt.tally(node.stats)}", 2)]
        blocks += [*node_impurity(fmt, tree.splitter_at(node.id)), *_verdict(tree, node)]
    return blocks

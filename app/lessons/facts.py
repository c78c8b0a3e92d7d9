"""What a lesson's text may quote. Every figure comes from the engine, on the stage's own model."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from statistics import fmean
from typing import Literal

from app.explanations.formatter import Formatter
from app.explanations.nodes import branch_text, prediction_text
from app.lessons.content import Path
from app.runs.rows import table_of
from engine import Bagging, CandidateSplit, Ensemble, Model, Node, Part, TreeModel, impurity


def node_at(model: TreeModel, path: Path) -> Node:
    node = model.node()
    for label in path:
        [node] = [child for child in model.walk(node.children) if branch_text(child).startswith(label)]
    return node


class SplitFacts:
    def __init__(self, fmt: Formatter, candidate: CandidateSplit) -> None:
        assert candidate.branching
        split, fall = candidate.branching, candidate.branching.fall(fmt.measure)
        self.name, self.branches, self.sizes = fmt.name(candidate.attribute), fmt.branches(split), split.sizes
        self.before, self.after, self.gain, self.known = fall.before, fall.after, fall.gain, fall.known
        self.threshold, self.tied, self.split_info = split.threshold, candidate.tied, split.split_information
        self.sides = fall.branches.tolist()
        self.multiplier, self.adjusted_p = candidate.multiplier, fmt.p(candidate.adjusted_log_p)
        if fmt.task.classes:
            self.errors, self.ratio, self.chi_square = split.errors, candidate.gain_ratio, split.significance.statistic


class NodeFacts:
    def __init__(self, model: TreeModel, node: Node) -> None:
        self._node, self._fmt, self._splitter = node, Formatter(model.task), model.splitter_at(node.id)
        self.rows, self.prediction = node.n, prediction_text(model.task, node.prediction)
        self.leaves = int(model.leaves_under[node.id])
        self.impurity, self.is_leaf = impurity(node.stats, self._fmt.measure), not (node.is_split or node.is_open)

    def count(self, label: str) -> float:
        return (self._node.counts or {})[label]

    def split(self, attribute: str, threshold: float | None = None) -> SplitFacts:
        """The attribute's best, or that at a threshold."""
        splitter, number = self._splitter, self._node.task.attribute(attribute)
        found = splitter.candidates_for([number])[0] if threshold is None else splitter.trial(number, threshold)
        return SplitFacts(self._fmt, found)

    @property
    def best(self) -> SplitFacts:
        assert self._splitter.best is not None
        return self.split(self._fmt.name(self._splitter.best))

    @property
    def drawn(self) -> list[str]:
        """In a forest."""
        assert self._splitter.drawn is not None
        return [self._fmt.name(attribute) for attribute in self._splitter.drawn.nonzero()[0].tolist()]

    def closest_pair_p(self, attribute: str) -> float:
        """In CHAID's first round of merging."""
        first_round = self._splitter.merges(self._node.task.attribute(attribute)).rounds[0]
        return math.exp(max(test.log_p for test in first_round))


class Facts:
    NAMES: tuple[str, ...] = "node", "rows", "score", "leaves", "stage"

    def __init__(self, model: Model, of_stage: Callable[[int], "Facts"]) -> None:
        self._model, self.stage, self.leaves = model, of_stage, model.leaves

    def node(self, *path: str) -> NodeFacts:
        """In an ensemble, of the newest tree."""
        return NodeFacts(tree := self._model.member(), node_at(tree, path))

    def rows(self, part: Part) -> int:
        return len(self._model.task.parts[part])

    def score(self, part: Part, step: int = -1) -> float:
        """Accuracy, or RMSE."""
        return self._model.score(part, step)

    @property
    def names(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.NAMES}


class MemberFacts(Facts):
    """One tree of an ensemble. Its `targets` and `answers` are by training row."""

    def __init__(self, ensemble: Ensemble, number: int, of_stage: Callable[[int], Facts]) -> None:
        tree, member = ensemble.member(number), ensemble.members[number]
        super().__init__(tree, of_stage)
        self.weight, self.error = member.weight, member.error
        self.targets, self.answers = tree.task.parts["train"].target.tolist(), tree.predicted("train").tolist()
        if isinstance(ensemble.method, Bagging):
            self._draws = ensemble.method.counts(number).tolist()

    @property
    def wrong(self) -> list[str]:
        return self._named(row for row, answer in enumerate(self.answers) if answer != self.targets[row])

    def drawn(self, times: int) -> list[str]:
        """The rows that its sample has so often."""
        return self._named(row for row, draws in enumerate(self._draws) if draws == times)

    def _named(self, rows: Iterable[int]) -> list[str]:
        """By their first cell, since the page numbers rows otherwise than the books do."""
        task = self._model.task
        return [str(cells[0]) for cells in table_of(task, "train").cells(task.rows["train"][list(rows)].tolist())]


class RowFacts:
    """What an ensemble makes of a training row."""

    def __init__(self, ensemble: Ensemble, row: int, rounds: int | None) -> None:
        sums, task = ensemble.sums("train", rounds), ensemble.task
        self.weight = None if sums.weights is None else sums.weights.item(row)
        if task.regression:
            self.prediction = ensemble.method.predicted(sums).item(row)
        else:
            self.sums = dict(zip(task.classes, sums.scores[row].tolist(), strict=True))
            self.probabilities = dict(zip(task.classes, ensemble.method.probabilities(sums)[row].tolist(), strict=True))


class EnsembleFacts(Facts):
    NAMES = (
        *Facts.NAMES,
        "tree",
        "trees",
        "row",
        "curve",
        "single",
        "mean_score",
        "roots",
        "settings",
        "rounds",
        "best_round",
    )

    def __init__(self, ensemble: Ensemble, of_stage: Callable[[int], Facts]) -> None:
        super().__init__(ensemble, of_stage)
        self._ensemble, self.settings = ensemble, ensemble.task.settings
        self.rounds, self.best_round = ensemble.rounds, ensemble.best_round

    def tree(self, number: int) -> MemberFacts:
        """Counting from 1."""
        return MemberFacts(self._ensemble, number - 1, self.stage)

    def trees(self) -> list[MemberFacts]:
        return [self.tree(number + 1) for number in range(len(self._ensemble.members))]

    def mean_score(self, part: Part) -> float:
        """Of its trees, each alone."""
        return fmean(tree.score(part) for tree in self.trees())

    def roots(self) -> Counter[str]:
        """How many trees begin with each attribute."""
        return Counter(tree.node().best.name for tree in self.trees())

    def row(self, number: int, rounds: int | None = None) -> RowFacts:
        """Counting from 1, after so many rounds or else after all."""
        return RowFacts(self._ensemble, number - 1, rounds)

    def curve(self, rows: Part | Literal["out_of_bag"]) -> list[float]:
        """The score after 0, 1, ... rounds."""
        scores: list[float] = self._ensemble.curve(rows).tolist()
        return scores

    def single(self, part: Part) -> float:
        """The score of the single tree that the timeline compares it with."""
        return self._ensemble.single_tree()[part]


def facts_of(model: Model, of_stage: Callable[[int], Facts]) -> Facts:
    return EnsembleFacts(model, of_stage) if isinstance(model, Ensemble) else Facts(model, of_stage)

"""What a lesson's text may quote. Every figure comes from the engine, on the stage's own tree."""

import math
from collections.abc import Callable

from app.explanations.formatter import Formatter
from app.explanations.nodes import branch_text, prediction_text
from app.lessons.content import Path
from engine import CandidateSplit, Node, Part, TreeModel, impurity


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
        self.multiplier, self.adjusted_p = candidate.multiplier, fmt.p(candidate.adjusted_log_p)
        if fmt.task.classes:
            self.errors, self.ratio, self.chi_square = split.errors, candidate.gain_ratio, split.significance.statistic


class NodeFacts:
    def __init__(self, model: TreeModel, node: Node) -> None:
        self._node, self._fmt, self._splitter = node, Formatter(model.task), model.splitter_at(node.id)
        self.rows, self.prediction = node.n, prediction_text(model.task, node.prediction)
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

    def closest_pair_p(self, attribute: str) -> float:
        """In CHAID's first round of merging."""
        first_round = self._splitter.merges(self._node.task.attribute(attribute)).rounds[0]
        return math.exp(max(test.log_p for test in first_round))


class Facts:
    def __init__(self, model: TreeModel, of_stage: Callable[[int], "Facts"]) -> None:
        self._model, self.stage, self.leaves = model, of_stage, model.leaves

    def node(self, *path: str) -> NodeFacts:
        return NodeFacts(self._model, node_at(self._model, path))

    def rows(self, part: Part) -> int:
        return len(self._model.task.parts[part])

    def score(self, part: Part, step: int = -1) -> float:
        """Accuracy, or RMSE."""
        return self._model.score(part, step)

    @property
    def names(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("node", "rows", "score", "leaves", "stage")}

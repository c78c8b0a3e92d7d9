"""What a lesson's text may quote. Every figure comes from the engine, on the stage's own tree."""

from collections.abc import Callable

import numpy as np

from app.explanations.conditions import condition_text
from app.explanations.formatter import Formatter
from app.explanations.nodes import prediction_text
from app.lessons.content import Path
from engine.data.task import Part
from engine.growth.candidates import Candidate
from engine.growth.impurity import impurity
from engine.growth.splitter import Splitter
from engine.memo import cached_property
from engine.model import Model
from engine.tree.codes import State
from engine.tree.conditions import condition_of


def node_at(model: Model, path: Path) -> int:
    tree, node = model.tree, 0
    for label in path:
        attribute = int(tree.nodes[node]["attribute"])
        [node] = [
            child
            for child in tree.children(node)
            if condition_text(model.task, attribute, condition_of(model.task, tree, child)).startswith(label)
        ]
    return node


class Split:
    def __init__(self, fmt: Formatter, candidate: Candidate) -> None:
        assert candidate.branching
        split, fall = candidate.branching, candidate.branching.fall(fmt.measure)
        self.name, self.branches, self.sizes = fmt.name(candidate.attribute), fmt.branches(split), split.sizes
        self.before, self.after, self.gain, self.known = fall.before, fall.after, fall.gain, fall.known
        self.threshold, self.tied = split.threshold, candidate.tied
        self._voice, self._candidate, self._split = fmt, candidate, split

    @property
    def errors(self) -> float:
        return self._split.errors

    @property
    def split_info(self) -> float:
        return self._split.split_information

    @property
    def ratio(self) -> float:
        return self._candidate.gain_ratio

    @property
    def chi_square(self) -> float:
        return self._split.significance.statistic

    @property
    def multiplier(self) -> float | None:
        return self._candidate.multiplier

    @property
    def adjusted_p(self) -> str:
        return self._voice.p(self._candidate.adjusted_log_p)


class Node:
    def __init__(self, model: Model, node: int) -> None:
        self._model, self._node, self._voice = model, node, Formatter(model.task)
        self._stats, record = model.tree.stats_of(node), model.tree.nodes[node]
        self.rows, self.prediction = float(record["n"]), prediction_text(model.task, record["prediction"])
        self.impurity = impurity(self._stats, self._voice.measure)
        self.is_leaf = record["state"] in (State.LEAF, State.PRUNED)

    def count(self, label: str) -> float:
        return float(self._stats[self._model.task.classes.index(label)])

    def split(self, attribute: str, threshold: float | None = None) -> Split:
        """The attribute's best, or that at a threshold."""
        number = self._model.task.attribute(attribute)
        found = self._working.candidates[number] if threshold is None else self._working.trial(number, threshold)
        return Split(self._voice, found)

    @property
    def best(self) -> Split:
        assert self._working.best is not None
        return Split(self._voice, self._working.candidates[self._working.best])

    def closest_pair_p(self, attribute: str) -> float:
        """In CHAID's first round of merging."""
        first_round = self._working.merges(self._model.task.attribute(attribute)).rounds[0]
        return float(np.exp(max(test.log_p for test in first_round)))

    @cached_property
    def _working(self) -> Splitter:
        return self._model.splitter_at(self._node)


class Facts:
    def __init__(self, model: Model, of_stage: Callable[[int], "Facts"]) -> None:
        self._model, self.stage, self.leaves = model, of_stage, model.leaves

    def node(self, *path: str) -> Node:
        return Node(self._model, node_at(self._model, path))

    def rows(self, part: Part) -> int:
        return len(self._model.task.parts[part])

    def score(self, part: Part, step: int = -1) -> float:
        """Accuracy, or RMSE."""
        return float(self._model.scores(part)[step])

    @property
    def names(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("node", "rows", "score", "leaves", "stage")}

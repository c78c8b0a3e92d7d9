"""What a lesson's text may quote. Every figure comes from the engine, on the stage's own tree."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from app.lessons.content import Path
from app.services.conditions import condition_of
from app.services.model import Model
from app.services.study import Part
from app.wording.conditions import condition_text
from app.wording.nodes import prediction_text
from app.wording.voice import Voice
from engine.candidates import Candidate
from engine.codes import State
from engine.impurity import impurity
from engine.working import Working


def node_at(model: Model, path: Path) -> int:
    tree, node = model.tree, 0
    for label in path:
        attribute = int(tree.nodes[node]["attribute"])
        [node] = [
            child
            for child in tree.children(node)
            if condition_text(model.study, attribute, condition_of(model.study, tree, child)).startswith(label)
        ]
    return node


class Split:
    def __init__(self, voice: Voice, candidate: Candidate) -> None:
        assert candidate.branching
        split, fall = candidate.branching, candidate.branching.fall(voice.measure)
        self.name, self.branches, self.sizes = voice.name(candidate.attribute), voice.branches(split), split.sizes
        self.before, self.after, self.gain, self.known = fall.before, fall.after, fall.gain, fall.known
        self.threshold, self.tied = split.threshold, candidate.tied
        self._voice, self._candidate, self._split = voice, candidate, split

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
        self._model, self._node, self._voice = model, node, Voice(model.study)
        self._stats, record = model.tree.stats_of(node), model.tree.nodes[node]
        self.rows, self.prediction = float(record["n"]), prediction_text(model.study, record["prediction"])
        self.impurity = impurity(self._stats, self._voice.measure)
        self.is_leaf = record["state"] in (State.LEAF, State.PRUNED)

    def count(self, label: str) -> float:
        return float(self._stats[self._model.study.classes.index(label)])

    def split(self, attribute: str, threshold: float | None = None) -> Split:
        """The attribute's best, or that at a threshold."""
        number = self._model.study.attribute(attribute)
        found = self._working.candidates[number] if threshold is None else self._working.trial(number, threshold)
        return Split(self._voice, found)

    @property
    def best(self) -> Split:
        assert self._working.best is not None
        return Split(self._voice, self._working.candidates[self._working.best])

    def closest_pair_p(self, attribute: str) -> float:
        """In CHAID's first round of merging."""
        first_round = self._working.merges(self._model.study.attribute(attribute)).rounds[0]
        return float(np.exp(max(test.log_p for test in first_round)))

    @cached_property
    def _working(self) -> Working:
        return self._model.working_at(self._node)


class Facts:
    def __init__(self, model: Model, of_stage: Callable[[int], "Facts"]) -> None:
        self._model, self.stage, self.leaves = model, of_stage, model.leaves

    def node(self, *path: str) -> Node:
        return Node(self._model, node_at(self._model, path))

    def rows(self, part: Part) -> int:
        return len(self._model.study.parts[part])

    def score(self, part: Part, step: int = -1) -> float:
        """Accuracy, or RMSE."""
        return float(self._model.scores(part)[step])

    @property
    def names(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("node", "rows", "score", "leaves", "stage")}

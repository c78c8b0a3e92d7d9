"""Tables on which splits are chosen, drawn so that no rounding by hand can change a choice."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from app.practice.exercises import Exercise
from app.practice.themes import Attributes, Draw
from engine import CandidateSplit, Criterion, Override, Splitter, every_split, impurity

MARGIN = 0.02  # by which each chosen split beats every other; three decimals by hand move a score by about 0.002
APART = 0.005  # between any two attributes' scores on a paper
SPLITS = {"small": range(2, 3), "medium": range(2, 4), "large": range(3, 6)}  # in a whole tree
BRANCH_ROWS = {"medium": 8, "large": 11}  # at a paper's second node
ROOT_ONLY = "variance", "error"  # the first is long work, and a branch has too few error rates to tell papers apart
TRIES = 40  # of a column before the target is drawn again, and of the target before the winners are
MEASURES = {"gini": Criterion.GINI, "error": Criterion.ERROR, "variance": Criterion.VARIANCE}


def _settings(criterion: str) -> dict[str, str]:
    return {"algorithm": "cart" if criterion in ("gini", "variance") else "id3", "criterion": criterion}


# A whole tree, for self-study


def whole_tree(draw: Draw) -> Exercise:
    kind, theme = draw.kind, draw.theme
    while True:
        nominal = draw.shuffled(theme.nominal.items())[: draw.size.attributes - kind.numeric]
        attributes = dict(draw.shuffled([*nominal, *draw.shuffled(theme.numbers.items())[: kind.numeric]]))
        rows = draw.rows(attributes, draw.size.rows)
        drawn = draw.exercise([*attributes, theme.target], rows, _settings(kind.criterion), is_whole=True)
        if _is_fit(drawn):
            return drawn


def _is_fit(drawn: Exercise) -> bool:
    """Few rows repeat, every column varies, leaves are pure and reached, and the number is used if there is one."""
    distinct, size = len({tuple(row[:-1]) for row in drawn.rows}), len(drawn.rows)
    contradicts = len(set(map(tuple, drawn.rows))) > distinct  # then a leaf is mixed, which spares growing the tree
    varies = all(len(set(column)) > 1 for column in zip(*drawn.rows, strict=True))
    if distinct < size - size // 4 or contradicts or not varies:
        return False
    model, kinds, by_ratio = drawn.model().finish().member(), drawn.kinds, drawn.parameters.criterion == "gain_ratio"
    nodes = list(model.walk())
    splits = [node for node in nodes if node.is_split]
    return (
        len(splits) in SPLITS[drawn.parameters.size]
        and {kinds[str(node.attribute)] for node in splits} == set(kinds.values())
        and all((node.stats > 0).sum() == 1 for node in nodes if not node.is_split)
        and all(_leads(model.splitter_at(node.id), by_ratio) for node in reversed(splits))
    )


def _leads(splitter: Splitter, by_ratio: bool) -> bool:
    """Whether the node's best split is clear of every other, of any attribute. Under gain ratio, a threshold is
    chosen by gain in some books and by ratio in others, so it has to lead on both."""
    best = splitter.candidates[splitter.ranking[0]]

    def lead(rival: CandidateSplit) -> float:
        on_gain = best.gain - rival.gain
        on_score = best.gain_ratio - rival.gain_ratio if by_ratio else on_gain
        return min(on_gain, on_score) if rival.attribute == best.attribute else on_score

    rivals = (split for found in splitter.candidates if found.branching for split in every_split(splitter, found))
    return min(best.gain, best.score) >= MARGIN and all(lead(rival) >= MARGIN for rival in rivals if rival is not best)


# The root and one given branch, for marks


class _Column(NamedTuple):
    codes: list[int]
    scores: list[float]  # at each node where it competes


def two_nodes(draw: Draw) -> Exercise:
    """The winners are drawn first, and then each column until it fits, so no place or sort of attribute wins more
    often than another. The first attribute makes the given branch, which has the first rows until all is shuffled."""
    kind, theme, is_regression = draw.kind, draw.theme, draw.kind.topic != "splits"
    settings = _settings("variance" if is_regression else kind.criterion)
    attributes = draw.attributes(draw.size.attributes - 2 - kind.numeric)
    has_branch = kind.size in BRANCH_ROWS and settings["criterion"] not in ROOT_ONLY
    nodes = [draw.size.rows, *([BRANCH_ROWS[kind.size]] if has_branch else [])]
    target, columns = _Search(draw, attributes, settings, nodes).table()
    cells = {name: [values[code] for code in columns[name].codes] for name, values in draw.shuffled(attributes.items())}
    if is_regression:
        cells[theme.amount[0]] = list(map(str, target))
    else:
        cells[theme.target] = [theme.classes[label] for label in target]
    first, values = next(iter(attributes.items()))
    supposed = Override(attribute=first, groups=[[value] for value in values]) if nodes[1:] else None
    rows = draw.shuffled(map(list, zip(*cells.values(), strict=True)))
    return draw.exercise(list(cells), rows, settings, supposed=supposed)


class _Search:
    """It screens columns by their counts alone, which is far quicker than planting a tree on each."""

    def __init__(self, draw: Draw, attributes: Attributes, settings: dict[str, str], nodes: list[int]) -> None:
        self.draw, self.attributes, self.nodes, self.criterion = draw, attributes, nodes, settings["criterion"]
        self.measure, self.is_binary = MEASURES.get(self.criterion, Criterion.ENTROPY), settings["algorithm"] == "cart"

    def table(self) -> tuple[list[int], dict[str, _Column]]:
        draw, names = self.draw, list(self.attributes)
        while True:
            winners = [draw.one_of(names[at:]) for at in range(len(self.nodes))]
            for _ in range(TRIES):
                target, columns = self._target(), dict[str, _Column]()
                for name in dict.fromkeys([names[0], *winners, *names]):
                    if not (column := self._column(name, target, winners, columns)):
                        break
                    columns[name] = column
                else:
                    return target, columns

    def _target(self) -> list[int]:
        """Classes are neither even nor nearly pure at any node."""
        _, first, last = self.draw.theme.amount
        if self.criterion == "variance":
            return [self.draw.one_of(range(min(first, last), max(first, last) + 1)) for _ in range(self.nodes[0])]
        while True:
            ones = self.draw.one_of(range(self.nodes[0]))
            target = self.draw.shuffled([1] * ones + [0] * (self.nodes[0] - ones))
            if all(0 < abs(sum(target[:n]) - n / 2) <= n / 4 for n in self.nodes):
                return target

    def _column(self, name: str, target: list[int], winners: list[str], drawn: dict[str, _Column]) -> _Column | None:
        draw, values, nodes = self.draw, self.attributes[name], self.nodes
        _, first, last = draw.theme.amount
        leanings = [(each - first) / (last - first) for each in target] if self.criterion == "variance" else target
        is_given, is_number = len(nodes) > 1 and not drawn, values[0].isdigit()
        cut = draw.one_of(range(len(values) - 1)) if is_number else None  # so that it is not mostly a middle one
        for _ in range(1 if is_given else TRIES * (1 + 3 * is_number)):
            if is_given:
                side = draw.one_of(range(2))
                codes = [side] * nodes[1] + [1 - side] * (nodes[0] - nodes[1])
            else:
                pull = 0.4 * draw.random()
                codes = [int(len(values) * (pull * lean + (1 - pull) * draw.random())) for lean in leanings]
            scores = list[float]()
            for at, n in enumerate(nodes[: 1 if is_given else None]):
                score = self._score(codes[:n], target[:n], len(values), is_number, None if at else cut)
                rivals = {other: column.scores[at] for other, column in drawn.items() if column.scores[at:]}
                if score is None or not self._fits(score, rivals, name == winners[at], rivals.get(winners[at])):
                    break
                scores.append(score)
            else:
                return _Column(codes, scores)
        return None

    def _fits(self, score: float, rivals: dict[str, float], wins: bool, winner: float | None) -> bool:
        if wins:
            return score >= max([MARGIN, *rivals.values()]) + 2 * MARGIN
        is_apart = self.criterion == "error" or all(abs(score - rival) >= APART for rival in rivals.values())
        return is_apart and (winner is None or score <= winner - MARGIN)

    def _score(
        self, codes: list[int], target: list[int], values: int, is_number: bool, cut: int | None
    ) -> float | None:
        """Of the column's best split. None unless it has every value, one best split, and no figure of 0."""
        if len(set(codes)) < values:
            return None
        groups: list[tuple[int, ...]] = [()] * values
        for code, each in zip(codes, target, strict=True):
            groups[code] += (each,)
        if is_number:
            splits = [[sum(groups[:at], ()), sum(groups[at:], ())] for at in range(1, values)]
        elif self.is_binary and values > 2:
            splits = [[groups[at], sum(groups[:at] + groups[at + 1 :], ())] for at in range(values)]
        else:
            splits = [groups]
        before = self._mixture(target)
        gains = [before - sum(len(rows) * self._mixture(rows) for rows in split) / len(target) for split in splits]
        best = gains.index(max(gains))
        if cut not in (None, best) or gains[best] > before - MARGIN:
            return None
        scores = gains = [gain / before for gain in gains] if self.criterion == "variance" else gains
        if self.criterion == "gain_ratio":
            sizes = (np.array([len(rows) for rows in split], float) for split in splits)
            scores = [gain / impurity(each, Criterion.ENTROPY) for gain, each in zip(gains, sizes, strict=True)]
        leads = all(by[best] - by[at] >= MARGIN / 2 for by in (gains, scores) for at in range(len(by)) if at != best)
        return scores[best] if leads and (gains[best] >= MARGIN or self.criterion == "error") else None

    def _mixture(self, target: Sequence[int]) -> float:
        return _impurity(len(target), sum(target), sum(each * each for each in target), self.measure)


@lru_cache(4096)
def _impurity(rows: int, total: int, squares: int, measure: Criterion) -> float:
    stats = [rows, total, squares, 0, 0] if measure == Criterion.VARIANCE else [rows - total, total]
    return impurity(np.array(stats, float), measure)

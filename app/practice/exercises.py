"""Fresh exercises: small tables, drawn from a seed until every decision of their tree is clear of a tie."""

import tomllib
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from random import Random
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from app.datasets.reading import ReadOptions, read_table
from app.practice.splits import gain_of, splits_of
from app.runs.planting import planted
from app.runs.service import Run
from app.runs.services import Services
from app.runs.settings import RunSettings
from engine.arrays import Floats
from engine.conventions import parameters_for, with_defaults
from engine.data.matrix import Kind, Matrix
from engine.growth.candidates import Candidate
from engine.growth.growing import grow
from engine.growth.nodes import plant
from engine.growth.parameters import NO_LIMIT, Criterion, Parameters
from engine.growth.splitter import Splitter
from engine.growth.training import Training
from engine.model import Model
from engine.settings import Input
from engine.tree.codes import State

MARGIN = 0.02  # by which each chosen split beats every other; three decimals by hand move a score by about 0.002
SEEDS = 1_000_000
NOISE = 0.22  # in a row's leaning, whose attributes each add up to 1


class Size(NamedTuple):
    rows: int
    attributes: int
    splits: range


SIZES = {"small": Size(8, 3, range(2, 3)), "medium": Size(12, 4, range(2, 4)), "large": Size(16, 4, range(3, 6))}
ALGORITHMS = {
    "entropy": {"algorithm": "id3", "criterion": "entropy"},
    "gain_ratio": {"algorithm": "id3", "criterion": "gain_ratio"},
    "gini": {"algorithm": "cart", "criterion": "gini"},
}


class Order(Input):
    """The same order always gives the same exercise."""

    seed: int = Field(ge=0, lt=SEEDS)
    criterion: Literal["entropy", "gain_ratio", "gini"] = Field(
        "entropy", description="ID3 by information gain or by gain ratio, or CART by Gini."
    )
    size: Literal["small", "medium", "large"] = Field("medium", description="8, 12 or 16 rows.")
    numeric: bool = Field(False, description="Whether one attribute is a number, which the tree then has to cut.")

    def settings(self) -> RunSettings:
        return RunSettings.model_validate({"dataset": "", "validation": 0} | ALGORITHMS[self.criterion])


class Theme(BaseModel):
    name: str
    target: str
    classes: tuple[str, str]
    nominal: dict[str, list[str]]
    numeric: dict[str, tuple[int, int, int]]


THEMES = [
    Theme.model_validate(theme)
    for theme in tomllib.loads(files(__package__).joinpath("themes.toml").read_text("utf-8"))["theme"]
]


@dataclass(frozen=True)
class Exercise:
    order: Order
    name: str
    columns: list[str]  # the target is the last
    rows: list[list[str]]

    @property
    def csv(self) -> bytes:
        return "".join(f"{','.join(row)}\n" for row in (self.columns, *self.rows)).encode()

    @property
    def options(self) -> ReadOptions:
        kinds = {
            name: "numeric" if cell.isdigit() else "nominal"
            for name, cell in zip(self.columns, self.rows[0], strict=True)
        }
        return ReadOptions.model_validate({"encoding": "utf-8", "kinds": kinds, "target": self.columns[-1]})

    def solved(self) -> Model:
        """Its finished tree, of which nothing is stored."""
        return planted(self.order.settings(), read_table(self.csv, "exercise.csv", self.options), whole=True).stepped()

    def start(self, app: Services, owner: str) -> Run:
        """A data set and a run of the student's own."""
        return app.library.start(owner, self.csv, f"{self.name}.csv", self.options, self.order.settings())


@lru_cache(256)
def exercise(order: Order) -> Exercise:
    # Of Random's methods, only random() is promised to give the same numbers in every version of Python.
    random, size = Random(f"{order.seed} {order.criterion} {order.size} {order.numeric}"), SIZES[order.size]
    theme = THEMES[int(random.random() * len(THEMES))]
    params = parameters_for(with_defaults(order.settings(), False, size.rows), size.rows, False, NO_LIMIT)
    while True:
        attributes = _attributes(random, theme, size.attributes, order.numeric)
        kinds = tuple(Kind.NUMERIC if name in theme.numeric else Kind.NOMINAL for name in attributes)
        codes = _rows(random, [len(values) for values in attributes.values()], size.rows)
        if _is_fit(codes, kinds, params, size):
            labels = [*attributes.values(), theme.classes]
            rows = [[values[int(code)] for values, code in zip(labels, row, strict=True)] for row in codes.T]
            return Exercise(order, f"{theme.name}, exercise {order.seed}", [*attributes, theme.target], rows)


def lead(splitter: Splitter) -> float:
    """How far the node's best split is ahead of every other, of any attribute. Under gain ratio, a threshold is
    chosen by gain in some books and by ratio in others, so it has to lead on both."""
    assert splitter.best is not None
    by_ratio, best = splitter.params.criterion == Criterion.GAIN_RATIO, splitter.candidates[splitter.best]

    def score(split: Candidate) -> float:
        return split.gain_ratio if by_ratio else gain_of(split)

    rivals = [split for found in splitter.candidates if found.branching for split in splits_of(splitter, found)]
    rivals.remove(best)
    on_gain = [gain_of(best) - gain_of(split) for split in rivals if split.attribute == best.attribute]
    return min(gain_of(best), *on_gain, *(score(best) - score(split) for split in rivals), score(best))


def _attributes(random: Random, theme: Theme, count: int, numeric: bool) -> dict[str, list[str]]:
    numbers = {
        name: [*map(str, range(first, last + step, step))] for name, (first, last, step) in theme.numeric.items()
    }
    drawn = [
        *sorted(theme.nominal.items(), key=lambda _: random.random())[: count - numeric],
        *sorted(numbers.items(), key=lambda _: random.random())[:numeric],
    ]
    return dict(sorted(drawn, key=lambda _: random.random()))


def _rows(random: Random, lengths: list[int], count: int) -> Floats:
    """[column, row]: codes. A row's class follows a weighted sum of its values, loosely."""
    codes = np.array([[int(random.random() * length) for _ in range(count)] for length in lengths], np.float64)
    leaning = [NOISE * random.random() for _ in range(count)]
    for length, column in zip(lengths, codes.tolist(), strict=True):
        weight = 0.3 + 0.7 * random.random()
        leaning = [so_far + weight * code / (length - 1) for so_far, code in zip(leaning, column, strict=True)]
    border = sorted(leaning)[int(count * (0.35 + 0.3 * random.random()))]
    return np.vstack([codes, np.array(leaning) > border])


def _is_fit(codes: Floats, kinds: tuple[Kind, ...], params: Parameters, size: Size) -> bool:
    """Few rows repeat, every attribute varies, leaves are pure and reached, and the number is used if there is one."""
    if (
        len({tuple(row) for row in codes[:-1].T.tolist()}) < size.rows - size.rows // 4
        or not np.ptp(codes, axis=1).all()
    ):
        return False
    training = Training(Matrix(codes, kinds, 2), params)
    tree = plant(training)
    for _ in grow(tree, training):
        pass
    inner = tree.having(State.SPLIT)
    used = {kinds[attribute] for attribute in tree.nodes["attribute"][inner]}
    return (
        len(inner) in size.splits
        and used >= set(kinds)
        and all(np.count_nonzero(tree.stats_of(leaf)) == 1 for leaf in tree.leaves())
        and all(lead(Splitter(tree, training, node)) >= MARGIN for node in inner[::-1].tolist())
    )

"""Fresh exercises: small tables, drawn from a seed until every decision of their tree is clear of a tie."""

import tomllib
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from random import Random
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from app.datasets.reading import ReadOptions
from app.runs.service import Run
from app.runs.services import Services
from app.runs.settings import RunSettings
from engine import CandidateSplit, Input, Splitter, TreeModel, every_split, start

MARGIN = 0.02  # by which each chosen split beats every other; three decimals by hand move a score by about 0.002
SEEDS = 1_000_000
NOISE = 0.22  # in a row's leaning, whose attributes each add up to 1


class Size(NamedTuple):
    rows: int
    attributes: int
    splits: range


SIZES = {"small": Size(8, 3, range(2, 3)), "medium": Size(12, 4, range(2, 4)), "large": Size(16, 4, range(3, 6))}
ALGORITHMS: dict[str, dict[str, Any]] = {
    "entropy": {"algorithm": "id3", "criterion": "entropy"},
    "gain_ratio": {"algorithm": "id3", "criterion": "gain_ratio"},
    "gini": {"algorithm": "cart", "criterion": "gini"},
}


class ExerciseParameters(Input):
    """The same values always give the same exercise."""

    seed: int = Field(ge=0, lt=SEEDS)
    criterion: Literal["entropy", "gain_ratio", "gini"] = Field(
        "entropy", description="ID3 by information gain or by gain ratio, or CART by Gini."
    )
    size: Literal["small", "medium", "large"] = Field("medium", description="8, 12 or 16 rows.")
    numeric: bool = Field(False, description="Whether one attribute is a number, which the tree then has to cut.")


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
    parameters: ExerciseParameters
    name: str
    columns: list[str]  # the target is the last
    rows: list[list[str]]

    @property
    def csv(self) -> bytes:
        return "".join(f"{','.join(row)}\n" for row in (self.columns, *self.rows)).encode()

    @property
    def kinds(self) -> dict[str, str]:
        cells = zip(self.columns, self.rows[0], strict=True)
        return {name: "numeric" if cell.isdigit() else "nominal" for name, cell in cells}

    def solved(self) -> TreeModel:
        """Its finished tree, of which nothing is stored."""
        table = {
            name: [int(cell) if cell.isdigit() else cell for cell in cells]
            for name, *cells in zip(self.columns, *self.rows, strict=True)
        }
        settings = ALGORITHMS[self.parameters.criterion]
        return start(table, target=self.columns[-1], columns=self.kinds, **settings).finish().member()

    def start(self, app: Services, owner: str) -> Run:
        """A data set and a run of the student's own."""
        options = ReadOptions.model_validate({"encoding": "utf-8", "kinds": self.kinds, "target": self.columns[-1]})
        settings = RunSettings(dataset="", validation=0, **ALGORITHMS[self.parameters.criterion])
        return app.library.start(owner, self.csv, f"{self.name}.csv", options, settings)


@lru_cache(256)
def exercise(parameters: ExerciseParameters) -> Exercise:
    # Of Random's methods, only random() is promised to give the same numbers in every version of Python.
    random = Random(f"{parameters.seed} {parameters.criterion} {parameters.size} {parameters.numeric}")
    size = SIZES[parameters.size]
    theme = THEMES[int(random.random() * len(THEMES))]
    while True:
        attributes = _attributes(random, theme, size.attributes, parameters.numeric)
        rows = _rows(random, list(attributes.values()), theme.classes, size.rows)
        drawn = Exercise(parameters, f"{theme.name}, exercise {parameters.seed}", [*attributes, theme.target], rows)
        if _is_fit(drawn, size):
            return drawn


def _attributes(random: Random, theme: Theme, count: int, numeric: bool) -> dict[str, list[str]]:
    numbers = {
        name: [*map(str, range(first, last + step, step))] for name, (first, last, step) in theme.numeric.items()
    }
    drawn = [
        *sorted(theme.nominal.items(), key=lambda _: random.random())[: count - numeric],
        *sorted(numbers.items(), key=lambda _: random.random())[:numeric],
    ]
    return dict(sorted(drawn, key=lambda _: random.random()))


def _rows(random: Random, attributes: list[list[str]], classes: tuple[str, str], count: int) -> list[list[str]]:
    """A row's class follows a weighted sum of its values' positions, loosely."""
    codes = [[int(random.random() * len(values)) for _ in range(count)] for values in attributes]
    leaning = [NOISE * random.random() for _ in range(count)]
    for values, column in zip(attributes, codes, strict=True):
        weight = 0.3 + 0.7 * random.random()
        leaning = [so_far + weight * code / (len(values) - 1) for so_far, code in zip(leaning, column, strict=True)]
    border = sorted(leaning)[int(count * (0.35 + 0.3 * random.random()))]
    columns = [[values[code] for code in column] for values, column in zip(attributes, codes, strict=True)]
    return [[*cells, classes[lean > border]] for *cells, lean in zip(*columns, leaning, strict=True)]


def _is_fit(drawn: Exercise, size: Size) -> bool:
    """Few rows repeat, every column varies, leaves are pure and reached, and the number is used if there is one."""
    distinct = len({tuple(row[:-1]) for row in drawn.rows})
    contradicts = len(set(map(tuple, drawn.rows))) > distinct  # then a leaf is mixed, which spares growing the tree
    varies = all(len(set(column)) > 1 for column in zip(*drawn.rows, strict=True))
    if distinct < size.rows - size.rows // 4 or contradicts or not varies:
        return False
    model, kinds, by_ratio = drawn.solved(), drawn.kinds, drawn.parameters.criterion == "gain_ratio"
    nodes = list(model.walk())
    splits = [node for node in nodes if node.is_split]
    return (
        len(splits) in size.splits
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

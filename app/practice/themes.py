"""The subjects of exercises, and made-up rows about them."""

import tomllib
from collections.abc import Iterable, Sequence
from importlib.resources import files
from random import Random
from typing import Any, TypeVar

from pydantic import BaseModel

from app.practice.exercises import SIZES, Exercise, ExerciseKind, Rows

Item = TypeVar("Item")
Attributes = dict[str, list[str]]  # the values of each, in the theme's order

NOISE = 0.22  # in a row's leaning, whose attributes each add up to 1
NUMBERS = 5  # different values of a numeric attribute, where their count is fixed


class Theme(BaseModel):
    name: str
    target: str
    classes: tuple[str, str]
    amount: tuple[str, int, int]
    nominal: Attributes
    numeric: dict[str, tuple[int, int, int]]

    @property
    def numbers(self) -> Attributes:
        spans = self.numeric.items()
        return {name: [*map(str, range(first, last + step, step))] for name, (first, last, step) in spans}


THEMES = [
    Theme.model_validate(theme)
    for theme in tomllib.loads(files(__package__).joinpath("themes.toml").read_text("utf-8"))["theme"]
]


class Draw:
    """One exercise's chance. Of Random's methods, only random() is promised to be the same in every Python."""

    def __init__(self, kind: ExerciseKind, seed: str, number: int | None = None) -> None:
        self.kind, self.size, self.random = kind, SIZES[kind.size], Random(seed).random
        self.theme = self.one_of(THEMES)
        self._name = self.theme.name if number is None else f"{self.theme.name}, exercise {number}"

    def one_of(self, items: Sequence[Item]) -> Item:
        return items[int(self.random() * len(items))]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self.random())

    def attributes(self, ternary: int) -> Attributes:
        """The same shape each time, in this order: two values each, then so many with three, then any number."""
        nominal = self.shuffled(self.theme.nominal.items())
        twos, threes = ([each for each in nominal if len(each[1]) == count] for count in (2, 3))
        name, values = self.one_of(list(self.theme.numbers.items()))
        numbers = [(name, sorted(self.shuffled(values)[:NUMBERS], key=values.index))] * self.kind.numeric
        return dict([*twos[: self.size.attributes - ternary - len(numbers)], *threes[:ternary], *numbers])

    def rows(self, attributes: Attributes, count: int, is_regression: bool = False) -> Rows:
        """A row's target follows a weighted sum of its values' positions, loosely."""
        codes = [[int(self.random() * len(values)) for _ in range(count)] for values in attributes.values()]
        leaning = [NOISE * self.random() for _ in range(count)]
        for values, column in zip(attributes.values(), codes, strict=True):
            weight = 0.3 + 0.7 * self.random()
            leaning = [sofar + weight * code / (len(values) - 1) for sofar, code in zip(leaning, column, strict=True)]
        border = sorted(leaning)[int(count * (0.35 + 0.3 * self.random()))]
        columns = [[values[code] for code in column] for values, column in zip(attributes.values(), codes, strict=True)]
        _, first, last = self.theme.amount
        amounts = [str(round(first + (last - first) * lean / max(leaning))) for lean in leaning]
        target = amounts if is_regression else [self.theme.classes[lean > border] for lean in leaning]
        return list(map(list, zip(*columns, target, strict=True)))

    def exercise(self, columns: list[str], rows: Rows, settings: dict[str, Any], **givens: Any) -> Exercise:
        kind = ExerciseKind(**self.kind.model_dump(include=set(ExerciseKind.model_fields)))
        return Exercise(parameters=kind, name=self._name, columns=columns, rows=rows, settings=settings, **givens)

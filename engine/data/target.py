"""The column to predict. What differs between classification and regression is here."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.column import Column
from engine.data.matrix import row_losses
from engine.growth.impurity import CLASS_TOLERANCE, WEIGHT, mean_of


class BaseTarget(Column):
    def losses(self, predicted: Floats, actual: Floats) -> Floats:
        return row_losses(predicted, actual, len(self.labels))


class ClassTarget(BaseTarget):
    """A prediction's value is the number of a class, and stats are the weight of each class."""

    measure = "accuracy"

    def label(self, value: float) -> str | float:
        """A prediction as users know it."""
        return self.labels[int(value)]

    def as_given(self, values: Floats) -> list[Any]:
        given = self.given or self.labels
        return [given[code] for code in values.astype(np.int64).tolist()]

    def score(self, mean_loss: Any) -> Any:
        """The `measure`, of one mean loss or of each."""
        return 1 - mean_loss

    def baseline(self, known: Floats, sizes: Floats | None = None) -> float:
        """The best answer without attributes."""
        return float(np.bincount(known.astype(np.int64), sizes).argmax())

    def counts(self, stats: Floats) -> dict[str, float] | None:
        return dict(zip(self.labels, stats.tolist(), strict=True))

    def probabilities(self, stats: Floats) -> dict[str, float] | None:
        return self.counts(stats / stats.sum())

    def commonest(self, stats: Floats) -> list[str]:
        """The classes that tie for the majority."""
        return [self.labels[code] for code in np.flatnonzero(stats * (1 + CLASS_TOLERANCE) >= stats.max())]

    def mean(self, stats: Floats) -> float | None:
        return None


class NumericTarget(BaseTarget):
    measure = "RMSE"

    def label(self, value: float) -> str | float:
        return float(value)

    def as_given(self, values: Floats) -> list[Any]:
        return list(map(self.spell, values.tolist())) if self.round_steps else list(values.tolist())

    def score(self, mean_loss: Any) -> Any:
        return np.sqrt(mean_loss) if isinstance(mean_loss, np.ndarray) else math.sqrt(mean_loss)

    def baseline(self, known: Floats, sizes: Floats | None = None) -> float:
        return float(known[0] + np.average(known - known[0], weights=sizes))

    def counts(self, stats: Floats) -> dict[str, float] | None:
        return None

    def probabilities(self, stats: Floats) -> dict[str, float] | None:
        return None

    def commonest(self, stats: Floats) -> list[str]:
        return []

    def mean(self, stats: Floats) -> float | None:
        return float(mean_of(stats)) if stats[WEIGHT] else None


Target = ClassTarget | NumericTarget


def class_counts(target: Column, sizes: Floats) -> dict[str, float]:
    """In the whole table. A numeric target has none."""
    known = ~np.isnan(target.values) & bool(target.labels)
    counts = np.bincount(
        target.values[known].astype(np.int64), sizes[known] if len(sizes) else None, len(target.labels)
    )
    return dict(zip(target.labels, counts.tolist(), strict=True))


def usual_positive(counts: Mapping[str, float]) -> str | None:
    """The rarer of two classes. Of equals it is the later in the alphabet, as Yes, true and 1 are."""
    return min(sorted(counts, key=str.casefold, reverse=True), key=counts.__getitem__) if len(counts) == 2 else None


def target_of(column: Column) -> Target:
    kind = NumericTarget if column.kind == "numeric" else ClassTarget
    return kind(column.name, column.kind, column.values, column.labels, column.form, column.given, column.renamed_from)

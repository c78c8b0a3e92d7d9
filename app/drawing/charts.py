"""Scales, ticks, lines and marks. The macros of charts.html draw them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.web.figures import short
from engine import Floats, Ints

Range = tuple[float, float]


class Tick(NamedTuple):
    at: float  # in the picture
    label: str


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Scale:
    """From values between `low` and `high` to positions between `start` and `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return float(self.all(value))

    def all(self, values: ArrayLike) -> Floats:
        values = np.asarray(values, float)
        share = (values - self.low) / (self.high - self.low) if self.high != self.low else np.full_like(values, 0.5)
        positions: Floats = np.round(self.start + share * (self.end - self.start), 1)
        return positions

    def ticks(self, most: int = 5, label: Callable[[float], str] | None = None, whole: bool = False) -> list[Tick]:
        values = round_values(self.low, self.high, most, whole)
        return [Tick(self(value), label(value) if label else short(value, 10)) for value in values]


def round_values(low: float, high: float, most: int = 5, whole: bool = False) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten, which divide the range into at most `most` parts."""
    if not 0 < (least := (high - low) / most) < math.inf:
        return [low]
    power = 10.0 ** math.floor(math.log10(least))
    gap = max(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9)), whole)
    return [gap * at for at in range(math.ceil(low / gap - 1e-9), math.floor(high / gap + 1e-9) + 1)]


def extent(*series: ArrayLike, pad: float = 0.05) -> Range:
    """The range of the finite values, widened by a share at each end."""
    values = np.concatenate([np.ravel(part) for part in series]).astype(float)
    if not len(values := values[np.isfinite(values)]):
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    room = (high - low) * pad if high > low else abs(low) * 0.1 or 1.0
    return low - room, high + room


@dataclass(frozen=True)
class Frame:
    """A chart's size and scales. The default size fills a lower panel."""

    width: float
    height: float
    x: Scale
    y: Scale

    @classmethod
    def of(
        cls,
        x: Range,
        y: Range,
        width: float = 400,
        height: float = 170,
        *,
        left: float = 44,
        right: float = 12,
        top: float = 10,
        bottom: float = 24,
    ) -> "Frame":
        return cls(width, height, Scale(*x, left, width - right), Scale(*y, height - bottom, top))

    def points(self, xs: ArrayLike, ys: ArrayLike) -> list[tuple[float, float]]:
        """Those that are finite."""
        across, up = self.x.all(xs), self.y.all(ys)
        shown = np.isfinite(across) & np.isfinite(up)
        return list(zip(across[shown].tolist(), up[shown].tolist(), strict=True))

    def line(self, xs: ArrayLike, ys: ArrayLike) -> str:
        """A path's `d`."""
        return "".join(f"{'L' if at else 'M'}{x:g} {y:g}" for at, (x, y) in enumerate(self.points(xs, ys)))

    def band(self, xs: ArrayLike, one: ArrayLike, other: ArrayLike) -> str:
        """The area between two lines."""
        return self.line(np.append(xs, np.flip(xs)), np.append(one, np.flip(other))) + "z"

    def marks(self, xs: ArrayLike, ys: ArrayLike, shape: str) -> str:
        """One path's `d`, with a shape of the palette's at every point."""
        return "".join(f"M{x:g} {y:g}{shape}" for x, y in self.points(xs, ys))


def spaced(count: int, most: int) -> Ints:
    """At most `most` of the indices below `count`, evenly spread, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)

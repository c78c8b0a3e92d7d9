"""The kinds of axis, and the ticks that each can offer. `Frame.fit` of charts.py takes the densest that fit."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from app.drawing.text import fitted, width_of
from engine import Column

Ticks = Sequence[tuple[float, str]]  # values, with their labels

MEASURED_SIZE = 12.4  # of the type, which is set at 11.5: digits are wider than the mean letter
UNITS = (12, "T"), (9, "B"), (6, "M"), (3, "k")
EPOCH = date(1970, 1, 1).toordinal()
CLOCK_GAPS = 1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400  # seconds
FEW_CATEGORIES = 8  # which are all named, even if that cuts the names short


def label_width(text: str) -> float:
    return width_of(text, MEASURED_SIZE)


def shortened(text: str, room: float) -> str:
    return fitted(text, MEASURED_SIZE, room)


def brief(value: float) -> str:
    """To two digits, for a label that stands alone: 0.012, 340, 1.2M or 3.4e−7."""
    _, digits, power = Context(2, ROUND_HALF_UP).normalize(Decimal(str(value))).as_tuple()
    whole = int(math.copysign(int("".join(map(str, digits))), value))
    return _numbers(whole, whole, 1, int(power), percent=False)[0][1]


@dataclass(frozen=True)
class NumberAxis:
    """Round numbers. `low` is at the left or the bottom."""

    low: float
    high: float
    _: KW_ONLY
    title: str = ""
    percent: bool = False  # of shares from 0 to 1
    whole: bool = False

    def choices(self, parts: float, length: float | None) -> Iterator[Ticks]:
        """Ever sparser, from about so many parts. `length` is the axis's, if its labels stand side by side."""
        low, high = sorted((self.low, self.high))
        for factor, power in _round_gaps(min(high / parts - low / parts, 1e307)):
            if power >= 0 or not self.whole:
                first, last = _multiples(low, high, factor * 10.0**power)
                yield _numbers(first, last, factor, power, self.percent)
        if low == high and math.isfinite(low):
            yield [(low, f"{100 * low:.4g}%" if self.percent else f"{low:zg}".replace("-", "−"))]


@dataclass(frozen=True, kw_only=True)
class ClockAxis(NumberAxis):
    """Dates, in days since 1970, or else times of day, in hours."""

    spell: Callable[[float], str]
    is_date: bool

    def choices(self, parts: float, length: float | None) -> Iterator[Ticks]:
        low, high, seconds = self.low, self.high, 86_400 if self.is_date else 3600
        if low == high:
            yield [(low, self.spell(low))]
        elif not 1 - EPOCH < low < high < date.max.toordinal() - EPOCH:
            yield from super().choices(parts, length)
        else:
            least = (high - low) / parts / 2
            days = [86_400 * days for days in ((2, 7, 14) if self.is_date else (2, 5, 10))]
            for gap in (gap / seconds for gap in (*CLOCK_GAPS, *days) if gap >= least * seconds):
                first, last = _multiples(low, high, gap)
                yield [(at * gap, self.spell(at * gap)) for at in range(first, last + 1)]
            if self.is_date:
                yield from self._months(least / 30.4)

    def _months(self, least: float) -> Iterator[Ticks]:
        start, end = (date.fromordinal(EPOCH + int(day)) for day in (self.low, self.high))
        for gap in (1, 3, 6, *(12 * factor * 10**power for power in range(4) for factor in (1, 2, 5))):
            if gap >= least:
                months = range(-(-12 * start.year // gap) * gap, 12 * end.year + end.month, gap)
                firsts = [date(month // 12, month % 12 + 1, 1) for month in months]
                ticks = [(day.toordinal() - EPOCH, day.isoformat()[: 7 if gap < 12 else 4]) for day in firsts]
                yield [tick for tick in ticks if self.low <= tick[0] <= self.high]


@dataclass(frozen=True)
class LabelAxis:
    """Labels at given places. Where two would meet, the one that is listed first stays."""

    low: float
    high: float
    ticks: Ticks = ()
    title: str = ""

    def choices(self, parts: float, length: float | None) -> Iterator[Ticks]:
        yield self.ticks


@dataclass(frozen=True)
class CategoryAxis:
    """The first name is at `first`, and each next one a unit further. Long names are shortened."""

    low: float
    high: float
    names: Sequence[str]
    first: float = 0
    title: str = ""

    def choices(self, parts: float, length: float | None) -> Iterator[Ticks]:
        low, high = sorted((self.low - self.first, self.high - self.first))
        shown = range(max(math.ceil(low), 0), min(math.floor(high) + 1, len(self.names)))
        if length is None:
            every = int(len(shown) / parts / 3) + 1  # a little more than there are lines for
            yield [(self.first + at, self.names[at]) for at in shown[::every]]
        elif shown:
            each = length / max(high - low, 1)
            wanted = max(label_width(self.names[at]) for at in shown[:: -(len(shown) // 50 + 1)]) + 8
            every = math.ceil(min(wanted, 36 if len(shown) <= FEW_CATEGORIES else 110) / each)
            yield [(self.first + at, shortened(self.names[at], every * each - 8)) for at in shown[::every]]


ChartAxis = NumberAxis | LabelAxis | CategoryAxis


def axis_of(column: Column, low: float, high: float, title: str = "") -> ChartAxis:
    """For a column's values: numbers, dates, times, or the codes of its labels."""
    if column.kind != "numeric":
        return CategoryAxis(low, high, column.labels, title=title)
    if column.round_steps:
        return ClockAxis(low, high, title=title, spell=column.spell, is_date=column.is_date)
    return NumberAxis(low, high, title=title)


def log_axis(low: float, high: float, title: str = "") -> LabelAxis:
    """For the natural logarithms of counts: 1, 10, 100, and what fits between them."""
    counts = [factor * 10**power for factor in (1, 3) for power in range(int(high / math.log(10)) + 1)]
    return LabelAxis(low, high, [(at, f"{n:,}") for n in counts if low <= (at := math.log(n)) <= high], title)


def _round_gaps(wanted: float) -> Iterator[tuple[int, int]]:
    """1, 2 or 5 and a power of ten, from the last that is no more than the wanted gap."""
    if wanted > 1e-300:
        for power in range(math.floor(math.log10(wanted)), 308):
            for factor, next_factor in ((1, 2), (2, 5), (5, 10)):
                if next_factor * 10.0**power > wanted:
                    yield factor, power


def _multiples(low: float, high: float, gap: float) -> tuple[int, int]:
    return math.ceil(low / gap - 1e-9), math.floor(high / gap + 1e-9)


@lru_cache(maxsize=1024)
def _numbers(first: int, last: int, factor: int, power: int, percent: bool) -> Ticks:
    """Exact decimals, so no two are alike. All are written one way: 0.25, 12,500, 250k or 2.5e−7."""
    values = [Decimal(at * factor).scaleb(power) for at in range(first, last + 1)]
    shift, unit = -2 if percent else 0, "%" if percent else ""
    largest = len(str(max(abs(first), abs(last)) * factor)) - 1 + power - shift  # its power of ten
    if not percent and largest >= 4:
        shift, unit = next((pair for pair in UNITS if pair[0] <= min(largest, power + 2)), (0, ""))
    if -5 < largest < 15:
        form = ",f" if largest >= 4 else "f"  # a year has no comma
        labels = [f"{value.scaleb(-shift):{form}}{unit}" if value else "0%" if percent else "0" for value in values]
    else:
        scaled = (value.scaleb(2 * percent).normalize() for value in values)
        labels = [(f"{value:e}".replace("+", "") if value else "0") + "%" * percent for value in scaled]
    return tuple((float(value), label.replace("-", "−")) for value, label in zip(values, labels, strict=True))

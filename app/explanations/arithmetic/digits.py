"""Which digits of a number are shown. A half is rounded up."""

import math
from functools import lru_cache
from typing import Literal, NamedTuple

from app.web.figures import half_up, significant_places

PLACES, MOST_PLACES = 3, 10
PLAIN = 1e-5, 1e12  # beyond these, powers of ten
HUGE = 1e6  # from here too for a figure, such as a variance of prices
LARGE = 1e3  # from here, each digit before the point past three takes one from after it
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
REMEMBERED = 4096  # numbers: a line shows each several times, and most are small counts

Style = Literal["figure", "plain", "small", "count", "given", "log"]
"""A `figure` is rounded, a `count` only if it is not whole, and a `given` never. A `log` holds its logarithm.
For one that is `small` by nature, such as α, the places count from its first digit that is not 0.
A `plain` figure, such as a mean, is written out in millions too."""


class Digits(NamedTuple):
    mantissa: str
    exponent: int | None = None  # of ten
    places: int = 0  # to which a number without an exponent was rounded

    def __str__(self) -> str:
        power = "" if self.exponent is None else f" {power_text(self.exponent)}"
        return self.grouped.replace("-", "−").replace("inf", "∞") + power

    @property
    def grouped(self) -> str:
        """The mantissa, in thousands."""
        whole, point, part = self.mantissa.partition(".")
        return f"{int(whole):,}{point}{part}" if len(whole.lstrip("-")) > 3 else self.mantissa

    @property
    def value(self) -> float:
        return float(self.mantissa if self.exponent is None else f"{self.mantissa}e{self.exponent}")

    @property
    def log(self) -> float:
        """Of a positive number, which may be beyond a float."""
        return math.log(float(self.mantissa)) + (self.exponent or 0) * math.log(10)


@lru_cache(REMEMBERED)
def digits(value: float, style: Style, places: int) -> Digits:
    """However few the places, what is not zero never looks it."""
    if style == "log":
        if not math.log(PLAIN[0]) <= value < math.log(PLAIN[1]) and math.isfinite(value):
            whole, part = divmod(value / math.log(10), 1)
            mantissa, carried, _ = _scientific(10**part, places)
            return Digits(mantissa, int(whole) + (carried or 0))
        value = math.exp(value)
    if style == "given":
        mantissa, _, exponent = f"{value:z.15g}".partition("e")
        return Digits(mantissa, int(exponent) if exponent else None)
    if 0 < (size := abs(value)) < math.inf:
        if size >= (HUGE if style in ("figure", "small") else PLAIN[1]):
            return _scientific(value, places + 1)
        if size < PLAIN[0]:
            return _scientific(value, places + (style in ("figure", "plain")))
        if (style == "small" and size < 0.1) or (style == "count" and size < 0.01):  # such as a row's weight
            places = significant_places(value, max(places, 2))
        elif size <= (10 if style == "log" else 0.5) * 10.0**-places and size < 0.1:
            places = significant_places(value, 2)
        elif size >= LARGE and style in ("figure", "plain", "small"):
            places = max(significant_places(value, places + 3), 0)
    return rounded(value, style, places)


def rounded(value: float, style: Style, places: int) -> Digits:
    """To exactly so many places."""
    text = f"{half_up(value, places):z.{places}f}"
    return Digits(text.rstrip("0").rstrip(".") if style == "count" and places else text, None, places)


@lru_cache(REMEMBERED)
def spelled(value: float, style: Style, places: int) -> str:
    """In a sentence or a table."""
    return str(digits(value, style, places))


def power_text(exponent: int) -> str:
    return f"× 10{str(exponent).translate(SUPERSCRIPTS)}"


def _scientific(value: float, places: int) -> Digits:
    after = max(places - 1, 1)
    mantissa, exponent = f"{half_up(value, significant_places(value, after + 1)):.{after}e}".split("e")
    return Digits(mantissa, int(exponent))

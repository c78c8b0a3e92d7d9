"""Which digits of a number are shown."""

import math
from typing import NamedTuple

from app.explanations.arithmetic.expressions import Number

PLACES, MOST_PLACES = 3, 10
PLAIN = 1e-5, 1e12  # beyond these, powers of ten
LARGE = 1e3  # from here, each digit before the point past three takes one from after it
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Digits(NamedTuple):
    mantissa: str
    exponent: int | None = None  # of ten

    def __str__(self) -> str:
        power = "" if self.exponent is None else f" × 10{str(self.exponent).translate(SUPERSCRIPTS)}"
        whole, point, part = self.mantissa.partition(".")
        grouped = f"{int(whole):,}{point}{part}" if len(whole.lstrip("-")) > 3 else self.mantissa
        return grouped.replace("-", "−").replace("inf", "∞") + power


def digits(number: Number, places: int) -> Digits:
    """However few the places, what is not zero never looks it."""
    value, style = number.value + 0.0, number.style
    if style == "log":
        if not math.log(PLAIN[0]) <= value < math.log(PLAIN[1]) and math.isfinite(value):
            whole, part = divmod(value / math.log(10), 1)
            mantissa, carried = _scientific(10**part, places)
            return Digits(mantissa, int(whole) + (carried or 0))
        value = math.exp(value)
    if style == "given":
        mantissa, _, exponent = f"{value:.15g}".partition("e")
        return Digits(mantissa, int(exponent) if exponent else None)
    if value and math.isfinite(value) and not PLAIN[0] <= abs(value) < PLAIN[1]:
        return _scientific(value, places)
    if 0 < abs(value) <= (10 if style == "log" else 0.5) * 10.0**-places and abs(value) < 0.1:
        places = 1 - math.floor(math.log10(abs(value)))
    elif LARGE <= abs(value) < math.inf and style == "figure":
        places = max(places + 2 - math.floor(math.log10(abs(value))), 0)
    text = f"{value:.{places}f}"
    return Digits(text.rstrip("0").rstrip(".") if style == "count" and "." in text else text)


def _scientific(value: float, places: int) -> Digits:
    mantissa, exponent = f"{value:.{max(places - 1, 1)}e}".split("e")
    return Digits(mantissa, int(exponent))

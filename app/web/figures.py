"""Numbers as the page shows them. Each function is also a template filter."""

import math

NONE = "–"
HAIR = 1e-7  # of the last digit shown: what arithmetic leaves so little under a half is that half


def half_up(value: float, places: int) -> float:
    """The value moved a hair from zero, so that formatting to so many places takes 8.9125 to 8.913, as people do.

    By itself, formatting goes by the float, which is a little over or under the half, or else to the even digit.
    """
    unit, size = 10.0**-places, abs(value)
    return value + math.copysign(HAIR * unit + 1e-15 * size, value) if 0 < size < 1e13 * unit else value


def significant_places(value: float, digits: int) -> int:
    """The decimal places, perhaps fewer than none, that give a finite number other than 0 so many digits."""
    return digits - 1 - math.floor(math.log10(abs(value)))


def fixed(value: float | None, places: int = 3) -> str:
    """0.247, with a true minus sign and never a negative zero."""
    return NONE if value is None or math.isnan(value) else f"{half_up(value, places):z,.{places}f}".replace("-", "−")


def percent(share: float | None, places: int = 1) -> str:
    return NONE if share is None or math.isnan(share) else f"{fixed(100 * share, places)}%"


def amount(rows: float) -> str:
    """A count of rows, which may be fractional: 1,204 or 3.38."""
    if rows % 1 == 0:
        return f"{int(rows):,}"
    if rows >= 1000:
        return fixed(rows, 0)
    return fixed(rows, 2 if rows < 100 else 1).rstrip("0").rstrip(".")


def short(value: float | None, digits: int = 4) -> str:
    """A number of any size, to so many significant digits, but never fewer than its whole part has."""
    if value is None or math.isnan(value):
        return NONE
    places = significant_places(value, digits) if 0 < abs(value) < math.inf else 0
    if not 1e-4 <= abs(value) < 1e12:
        return f"{half_up(value, places):z.{digits}g}".replace("-", "−")
    text = fixed(value, max(places, 0))
    return text.rstrip("0").rstrip(".") if "." in text else text


def plural(count: float, one: str, many: str | None = None) -> str:
    """1 row, 3.38 rows, 2 leaves."""
    number = amount(count)
    return f"{number} {one if number == '1' else many or one + 's'}"

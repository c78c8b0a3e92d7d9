"""Numbers as the page shows them. Each function is also a template filter."""

import math

NONE = "–"


def fixed(value: float | None, places: int = 3) -> str:
    """0.247, with a true minus sign and never a negative zero."""
    return NONE if value is None or math.isnan(value) else f"{value:z,.{places}f}".replace("-", "−")


def percent(share: float | None, places: int = 1) -> str:
    return NONE if share is None or math.isnan(share) else f"{fixed(100 * share, places)}%"


def amount(rows: float) -> str:
    """A count of rows, which may be fractional: 1,204 or 3.38."""
    if rows >= 1000 or rows % 1 == 0:
        return f"{rows:z,.0f}"
    return fixed(rows, 2 if rows < 100 else 1).rstrip("0").rstrip(".")


def short(value: float | None, digits: int = 4) -> str:
    """A number of any size, to so many significant digits, but never fewer than its whole part has."""
    if value is None or math.isnan(value):
        return NONE
    if value == 0 or not 1e-4 <= abs(value) < 1e12:
        return f"{value:z.{digits}g}".replace("-", "−")
    text = fixed(value, max(digits - 1 - math.floor(math.log10(abs(value))), 0))
    return text.rstrip("0").rstrip(".") if "." in text else text


def plural(count: float, one: str, many: str | None = None) -> str:
    """1 row, 3.38 rows, 2 leaves."""
    number = amount(count)
    return f"{number} {one if number == '1' else many or one + 's'}"

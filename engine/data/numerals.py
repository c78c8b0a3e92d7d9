"""Numbers as people write them."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

import numpy as np
import polars as pl

from engine.arrays import Floats

DecimalMark = Literal[".", ","]

NARROW = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,+-%$"} | {"\u2212": "-", "\u2019": "'"}
NARROW |= dict.fromkeys("\xa0\u2007\u2009\u202f", " ")
CURRENCY = r"(?:[$€£¥₹₩₺₽]|(?:US|[ACR])\$|USD|EUR|GBP|CHF)"
UNITS = "%|°[CF]?|[kcmµμ]?m|[kmµμ]?g|m?[lL]|m?s|min|h|lbs?|oz|ft|in|[kMG]B|k?Wh?"
AMOUNT = r"[-+(]?[\d.,' ]*\d(?:[kKMB]|bn)?[-)]?"
WITH_UNIT = re.compile(
    rf"[-+(]?({CURRENCY}) *(?:{AMOUNT}m?\)?|-+)|-+ *({CURRENCY})"
    rf"|{AMOUNT}(?:m? ?({CURRENCY})| ?({UNITS})| ([^\W\d][\w/]*))\)?"
)
LIMIT = re.compile(r"([<>≤≥]=?) ?(\D*?)(-?[0-9]{1,15}(?:[.,][0-9]{1,12})?)(\D*)")
EXPONENT = "(?:e[0-9])?$"
GROUPED = {
    ".": r"^[+-]?[1-9][0-9]{0,2}(?:(?:[, '][0-9]{3})+|(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]*)?" + EXPONENT,
    ",": r"^[+-]?[1-9][0-9]{0,2}(?:[. '][0-9]{3})+(?:,[0-9]*)?" + EXPONENT,
}

Respelling = tuple[str, str]  # a pattern, and what replaces its first match

RESPELLINGS: list[Respelling] = [
    (r"^\(([0-9][0-9.,' ]*[a-zA-Z]*)\)$", "-${1}"),  # an accountant's minus
    (r"^([0-9][0-9.,' ]*)-$", "-${1}"),  # a ledger's
    (r"([0-9]) ?[kK]$", "${1}e3"),
    (r"([0-9]) ?M$", "${1}e6"),
]
# Only beside a currency, K or M: alone, 5m is a length and 12B a seat.
DOUBTFUL_RESPELLINGS: list[Respelling] = [(r"([0-9]) ?m$", "${1}e6"), (r"([0-9]) ?(?:B|bn)$", "${1}e9")]


def respellings(unit: str, abbreviated: bool) -> list[Respelling]:
    """What turns a column's cells into plain numbers, in order. The Python export applies the same list."""
    sign = pl.escape_regex(unit)
    zero = [(f"^(?:{sign} *-+|-+ *{sign})$", "0")] if re.fullmatch(CURRENCY, unit) else []  # an accountant's
    return zero + [(f" *{sign} *", "")] * bool(unit) + RESPELLINGS + DOUBTFUL_RESPELLINGS * abbreviated


def plain_numbers(cells: pl.Series) -> Floats:
    return cells.cast(pl.Float64, strict=False).to_numpy()


def narrowed(cells: pl.Series) -> pl.Series:
    """With full-width signs and special spaces as ASCII. Unicode's own normal form would turn 10² into 102."""
    return cells.str.replace_many(NARROW) if cells.str.contains(r"[^\x00-\x7f]").any() else cells


def respelled(cells: pl.Series, rules: list[Respelling]) -> pl.Series:
    cells = narrowed(cells)
    for pattern, new in rules:
        if cells.str.contains(pattern).any():  # finding is several times as fast as replacing
            cells = cells.str.replace(pattern, new)
    return cells


def numbers(cells: pl.Series, decimal: DecimalMark) -> Floats:
    """Respelled cells, which may still have thousands separators."""
    grouped = cells.str.contains(GROUPED[decimal]).fill_null(False)
    if grouped.any():
        cells = cells.str.replace_all(f"[^0-9e{decimal}-]", "").zip_with(grouped, cells)
    if decimal == ",":
        cells = cells.str.replace(".", "!", literal=True).str.replace(",", ".", literal=True)
    return plain_numbers(cells)


def past_limits(cells: Iterable[str], decimal: DecimalMark) -> dict[str, str]:
    """For each cell such as <0.1, a number just past it, so that a threshold between the two falls on the limit."""
    spellings = {}
    for found in filter(None, map(LIMIT.fullmatch, cells)):
        sign, before, digits, after = found.groups()
        limit = Decimal(re.sub(f"[^-0-9{decimal}]", "", digits).replace(",", "."))
        step = Decimal(1).scaleb(int(limit.as_tuple().exponent) - 2) * {"<": -1, ">": 1}.get(sign, 0)
        spellings[found[0]] = before + f"{limit + step:f}".replace(".", decimal) + after
    return spellings


def is_whole(values: Floats) -> bool:
    return not any((part > np.floor(part)).any() for part in (values[:100], values))


def spell_number(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")

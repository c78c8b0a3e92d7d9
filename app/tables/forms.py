"""How text spells a number, a date, a label or nothing. Reading a file and encoding new rows share these rules."""

import math
import re
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np
import polars as pl
from pydantic import Field

from app.tables.model import DateOrder, DecimalMark, Floats, Ints, Model

SPACES = " \t\n\r\v\f\0\x1a\x85\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
SPREADSHEET_ERRORS = frozenset({"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"})
ALWAYS_MISSING = SPREADSHEET_ERRORS | {"?"}
# Missing among numbers, and in text columns too if the file's numbers use them.
NOT_AVAILABLE = frozenset({"NA", "N/A", "n/a", "N/a", "na", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NAN", "NaT"})
NOT_AVAILABLE |= {"NULL", "null", "Null", "\\N"}
MISSING_AMONG_NUMBERS = NOT_AVAILABLE | {"None", "-", "--", "\u2013", "\u2014", "."}

NARROW = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,+-%$"} | {"\u2212": "-", "\u2019": "'"}
NARROW |= dict.fromkeys("\xa0\u2007\u2009\u202f", " ")
CURRENCY = "[$€£¥₹]"
UNITS = "%|°[CF]?|[kcmµμ]?m|[kmµμ]?g|m?[lL]|m?s|min|h|lbs?|oz|ft|in|[kMG]B|k?Wh?"
WITH_UNIT = re.compile(
    rf"[-+(]?({CURRENCY}) ?[-\d.,' ]+\)?|[-+]?[\d.,' ]*\d(?: ?({CURRENCY}|{UNITS})| ([^\W\d][\w/]*))"
)
GROUPED = {
    ".": r"^[+-]?[1-9][0-9]{0,2}(?:(?:[, '][0-9]{3})+|(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]*)?$",
    ",": r"^[+-]?[1-9][0-9]{0,2}(?:[. '][0-9]{3})+(?:,[0-9]*)?$",
}
MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {name[:n]: str(i) for i, name in enumerate(MONTHS.split(), 1) for n in (3, 4, 9)}
DATE = (
    r"^(?P<a>[0-9]{4}|[0-9]{1,2}|[a-z]{3,9})(?P<gap>[-/.]|\.? )(?P<b>[0-9]{1,2}|[a-z]{3,9})(?:[-/.]|[.,]? )"
    r"(?P<c>[0-9]{4}|[0-9]{1,2})"
    r"(?:(?:t|,? )(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|(?P<sign>[+-])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?)?$"
)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FEW_CELLS = 2000  # below this, a loop in Python costs less than a call to polars
CENTURY_PIVOT = 69  # as in POSIX: 68 is 2068 and 69 is 1969


class Form(Model):
    """How one column is written."""

    markers: list[str] = Field([])  # the texts that mean missing
    replace: dict[str, str] = Field({})
    merge_case: bool = True
    decimal: DecimalMark = "."
    points_group: bool = False  # whether it has numbers such as 1.234,5
    unit: str = ""
    date_order: DateOrder | Literal["ymd"] | None = None  # None unless it holds dates

    def tidy(self, cells: pl.Series) -> pl.Series:
        """Stripped cells after replacements, with null for what is missing."""
        return without(cells.replace(self.replace) if self.replace else cells, ["", *self.markers])

    def parse(self, cells: pl.Series) -> Floats:
        """Tidy cells as numbers or days, with NaN where they are neither."""
        return days(cells, self.date_order) if self.date_order else numbers(cells, self.decimal, self.unit)

    def key(self, label: str) -> str:
        return folded(label) if self.merge_case else unicodedata.normalize("NFC", label)


def without(cells: pl.Series, texts: list[str]) -> pl.Series:
    if len(cells) < FEW_CELLS and set(cells.to_list()).isdisjoint(texts):
        return cells
    found = cells.is_in(texts)
    return cells.set(found.fill_null(False), None) if found.any() else cells


def folded(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).lower().split())


def plain_numbers(cells: pl.Series) -> Floats:
    return cells.cast(pl.Float64, strict=False).to_numpy()


def narrowed(cells: pl.Series) -> pl.Series:
    """With full-width signs and special spaces as ASCII. Unicode's own normal form would turn 10² into 102."""
    return cells.str.replace_many(NARROW) if cells.str.contains(r"[^\x00-\x7f]").any() else cells


def numbers(cells: pl.Series, decimal: DecimalMark, unit: str = "") -> Floats:
    cells = narrowed(cells)
    if unit:
        cells = cells.str.replace(f" ?{pl.escape_regex(unit)} ?", "")
    if cells.str.starts_with("(").any():
        cells = cells.str.replace(r"^\(([0-9][0-9.,' ]*[.,][0-9]+)\)$", "-$1")  # an accountant's minus
    grouped = cells.str.contains(GROUPED[decimal]).fill_null(False)
    if grouped.any():
        cells = cells.str.replace_all(f"[^0-9{decimal}-]", "").zip_with(grouped, cells)
    if decimal == ",":
        cells = cells.str.replace(".", "!", literal=True).str.replace(",", ".", literal=True)
    return plain_numbers(cells)


def days(cells: pl.Series, order: DateOrder | Literal["ymd"]) -> Floats:
    """Days since 1970, in UTC where a zone is given. The order is for 01/02/2024, which "ymd" does not read."""
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    year_first, a_named, b_named = a.str.contains("^[0-9]{4}$"), a.str.contains("^[a-z]"), b.str.contains("^[a-z]")
    month_first = a_named | (~year_first & ~b_named & pl.lit(order == "mdy"))
    year = pl.when(year_first).then(a).otherwise(c)
    short = year.str.len_bytes() == 2
    # 1.2.10 is a version, and 1-2-3 a code.
    padded = (a.str.len_bytes() == 2) & (b.str.len_bytes() == 2)
    dated = (year.str.len_bytes() == 4) | (short & ((pl.col("gap") == "/") | a_named | b_named | padded))
    dated &= year_first | a_named | b_named | pl.lit(order != "ymd")
    century = pl.when(~short).then(0).when(year.cast(pl.Int32) < CENTURY_PIVOT).then(2000).otherwise(1900)
    date = pl.concat_str(
        (year.cast(pl.Int32) + century).cast(pl.String),
        pl.when(month_first).then(a).otherwise(b).replace(MONTH_NUMBERS),
        pl.when(year_first).then(c).when(month_first).then(b).otherwise(a),
        separator="-",
    ).str.to_date("%Y-%m-%d", strict=False)

    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(part("hour")).otherwise(part("hour") % 12 + 12 * (half == "pm").cast(pl.Int8))
    zone = (part("zone_hour") * 60 + part("zone_minute")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    seconds = (hour * 60 + part("minute") - zone) * 60 + part("second")
    value = pl.when(dated & (part("hour") < 24)).then((date.cast(pl.Float64) * 86400 + seconds).alias("seconds"))
    distinct, codes = factorize(cells)
    parts = distinct.str.to_lowercase().str.extract_groups(DATE).struct.unnest()
    return np.append(parts.select(value).to_series().to_numpy() / 86400, np.nan)[codes]


def factorize(cells: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct texts in order of first appearance, and each cell's index among them, or -1 for null."""
    if len(cells) < FEW_CELLS:
        index: dict[str, int] = {}
        found = [-1 if cell is None else index.setdefault(cell, len(index)) for cell in cells.to_list()]
        return pl.Series(list(index), dtype=pl.String), np.array(found, np.int64)
    distinct = cells.drop_nulls().unique(maintain_order=True)
    codes = cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1)
    return distinct, codes.to_numpy()


def is_whole(values: Floats) -> bool:
    return not any((part > np.floor(part)).any() for part in (values[:100], values))


def spell_number(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def spell_date(value: float) -> str:
    if not math.isfinite(value):
        return spell_number(value)
    try:
        moment = EPOCH + timedelta(milliseconds=round(value * 86_400_000))
    except OverflowError:
        return spell_number(value)
    text = moment.isoformat(" ", "milliseconds").removesuffix("+00:00").removesuffix(".000")
    return text.removesuffix(":00").removesuffix(" 00:00")

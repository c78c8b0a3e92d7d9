"""Dates as days since 1970, and times of day or durations as hours."""

import math
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.data.numerals import spell_number
from engine.data.series import factorize

DateOrder = Literal["dmy", "mdy"]

MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {name[:n]: str(i) for i, name in enumerate(MONTHS.split(), 1) for n in (3, 4, 9)}
AFTER_HOUR = r"[:h](?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))?\s?(?:(?P<half>[ap])\.?m\.?)?"
TIME = rf"^(?P<hour>[0-9]{{1,3}}){AFTER_HOUR}(?:h|uhr)?$"
DATE = (
    r"^(?P<a>[0-9]{4}|[0-9]{1,2}|[a-z]{3,9})(?P<gap>[-/.]|\.? )(?P<b>[0-9]{1,2}|[a-z]{3,9})(?:[-/.]|[.,]? )"
    r"(?P<c>[0-9]{4}|[0-9]{1,2})"
    r"(?:(?:t|,? )(?P<hour>[0-9]{1,2})"
    + AFTER_HOUR
    + r" ?(?:z|utc|(?P<sign>[+-])(?P<zone_hour>[0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?)?$"
)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
CENTURY_PIVOT = 69  # as in POSIX: 68 is 2068 and 69 is 1969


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
    zone = (_part("zone_hour") * 60 + _part("zone_minute")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    value = pl.when(dated & (_part("hour") < 24)).then(date.cast(pl.Float64) * 86400 + _on_the_clock(zone))
    return _seconds(cells, DATE, value) / 86400


def hours(cells: pl.Series) -> Floats:
    return _seconds(cells, TIME, pl.when(pl.col("hour").is_not_null()).then(_on_the_clock(pl.lit(0)))) / 3600


def _part(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Float64).fill_null(0)


def _on_the_clock(zone: pl.Expr) -> pl.Expr:
    """Seconds since midnight, less the zone's minutes."""
    half, hour = pl.col("half"), _part("hour")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p").cast(pl.Int8))
    return (hour * 60 + _part("minute") - zone) * 60 + _part("second")


def _seconds(cells: pl.Series, pattern: str, value: pl.Expr) -> Floats:
    distinct, codes = factorize(cells)
    parts = distinct.str.to_lowercase().str.extract_groups(pattern).struct.unnest()
    return np.append(parts.select(value).to_series().to_numpy(), np.nan)[codes]


def spell_date(value: float) -> str:
    if not math.isfinite(value):
        return spell_number(value)
    try:
        moment = EPOCH + timedelta(milliseconds=round(value * 86_400_000))
    except OverflowError:
        return spell_number(value)
    text = moment.isoformat(" ", "milliseconds").removesuffix("+00:00").removesuffix(".000")
    return text.removesuffix(":00").removesuffix(" 00:00")


def spell_time(value: float) -> str:
    if not 0 <= value < 1000:
        return spell_number(value)
    minutes, milliseconds = divmod(round(value * 3_600_000), 60_000)
    seconds = f":{milliseconds / 1000:06.3f}".removesuffix(".000").removesuffix(":00")
    return f"{minutes // 60:02}:{minutes % 60:02}{seconds}"

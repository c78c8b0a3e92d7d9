"""Columns that name rows rather than describe them: judged by name or by a serial pattern, never by distinctness."""

import re

import polars as pl

from app.tables.forms import is_whole
from app.tables.model import Floats

ID_NAME = re.compile(
    r"(?:.* )?(?:id|uuid|guid|identifier)|id .*|[rt]id|idx|index|key|ticket|serial|(?:\w+ )?name|e ?mail"
)
NUMBERED_NAME = re.compile(
    r"(?:row|record|ticket|serial|order|invoice|customer|account|roll|case|s|sl|sr) ?(?:no|nr|num|number)"
)
COUNTER_NAME = re.compile(
    r"|no|nr|num|number|row|rownames|day|case|obs|example|instance|record|sample|unnamed 0|column 1"
)
MEASURE_NAME = re.compile(r"\b(?:years?|age|time|week|month|hours?|x|t)\b")
FEWEST_IN_SERIES = 4
FEWEST_IN_FIRST_COLUMN = 10  # a short 1, 2, 3 is as likely to be an exercise's attribute
FEWEST_ANYWHERE = 50


def identifier(name: str, position: int, cells: pl.Series, numbers: Floats | None, distinct: int) -> str | None:
    """Why the column is an identifier, if it is one."""
    rows = cells.count()
    if distinct < 3 or 2 * distinct <= rows or (numbers is not None and not is_whole(numbers)):
        return None
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:100]))).lower()
    if ID_NAME.fullmatch(words) or NUMBERED_NAME.fullmatch(words):
        return "its name marks it as an identifier"
    if distinct < len(cells) or rows < FEWEST_IN_SERIES:
        return None
    if numbers is None:
        return "it is a serial code, so an identifier" if _is_serial_code(cells) else None
    if MEASURE_NAME.search(words) or not (numbers[1:] == numbers[:-1] + 1).all():
        return None
    leads = position == 0 and numbers[0] in (0, 1) and rows >= FEWEST_IN_FIRST_COLUMN
    if leads or rows >= FEWEST_ANYWHERE or COUNTER_NAME.fullmatch(words):
        return "it only counts the rows, so it is an identifier"
    return None


def _is_serial_code(cells: pl.Series) -> bool:
    """One prefix and a number, as in D1, D2, D3."""
    first = re.fullmatch(r"([^0-9]{1,20})[0-9]+", cells[0])
    return first is not None and bool(cells.str.contains(f"^{pl.escape_regex(first[1])}[0-9]+$").all())

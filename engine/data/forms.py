"""How a column spells its numbers, dates, labels and gaps. Reading a file and encoding new rows share these rules."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from engine.arrays import Floats
from engine.data.dates import DATE, TIME, DateOrder, days, hours, spell_date, spell_time
from engine.data.numerals import CURRENCY, DecimalMark, numbers, plain_numbers, respelled, respellings, spell_number
from engine.data.series import without

SPACES = " \t\n\r\v\f\0\x1a\x85\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
SPREADSHEET_ERRORS = frozenset({"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"})
ALWAYS_MISSING = SPREADSHEET_ERRORS | {"?"}
# Missing among numbers, and in text columns too if the file's numbers use them.
NOT_AVAILABLE = frozenset({"NA", "N/A", "n/a", "N/a", "na", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NAN", "NaT"})
NOT_AVAILABLE |= {"NULL", "null", "Null", "\\N"}
MISSING_AMONG_NUMBERS = NOT_AVAILABLE | {"None", "-", "--", "\u2013", "\u2014", "."}
MISSING_AMONG_NUMBERS |= {"unknown", "Unknown", "UNKNOWN", "missing", "Missing", "MISSING"}
MARKERS = ALWAYS_MISSING | MISSING_AMONG_NUMBERS

DIGITS = r"[.,]?\d[\d.,' \xa0\u202f]*+(?:e[-+]?\d+|(?-i:[kKM]))?%?"
NUMBER = rf"[-+\u2212]?{CURRENCY}? *+(?:-?{DIGITS}|\({DIGITS}\)|inf(?:inity)?)(?: ?{CURRENCY})?$"
QUANTITY = [re.compile(pattern, re.IGNORECASE) for pattern in (NUMBER, DATE, TIME)]


class Form(BaseModel):
    """How one column is written."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    markers: list[str] = Field([])  # the texts that mean missing
    replace: dict[str, str] = Field({})
    merge_case: bool = True
    decimal: DecimalMark = "."
    points_group: bool = False  # whether 1.234 is a thousand and more, beside a decimal comma
    unit: str = ""
    abbreviated: bool = False  # whether 5m and 2B are millions and billions
    date_order: DateOrder | Literal["ymd"] | None = None  # None unless it holds dates
    is_time: bool = False

    @property
    def holds(self) -> Literal["date", "time", "number"]:
        return "date" if self.date_order else "time" if self.is_time else "number"

    def tidy(self, cells: pl.Series) -> pl.Series:
        """Stripped cells after replacements, with null for what is missing."""
        return without(cells.replace(self.replace) if self.replace else cells, ["", *self.markers])

    def parse(self, cells: pl.Series) -> Floats:
        """Tidy cells as numbers, days or hours, with NaN where they are not."""
        if self.date_order:
            return days(cells, self.date_order)
        if self.is_time:
            return hours(cells)
        if self.decimal == "." and np.isnan(plain := plain_numbers(cells)).sum() == cells.null_count():
            return plain
        return numbers(respelled(cells, respellings(self.unit, self.abbreviated)), self.decimal)

    def spell(self, value: float) -> str:
        return {"date": spell_date, "time": spell_time, "number": spell_number}[self.holds](value)

    def key(self, label: str) -> str:
        return folded(label) if self.merge_case else unicodedata.normalize("NFC", label)


def folded(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).lower().split())


def name_key(name: str) -> str:
    """A column's name without what exports change: case, spacing, underscores, and quotes around it."""
    return re.sub(r"[\s_]+", "", folded(name)).strip(SPACES + "'\"")


def match_names(wanted: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """For each wanted name that has one: that very name, or else the only one that is written alike."""
    exact, alike = set(names), dict[str, list[str]]()
    for name in exact:
        alike.setdefault(name_key(name), []).append(name)
    found = ((name, [name] if name in exact else alike.get(name_key(name), [])) for name in wanted)
    return {name: matches[0] for name, matches in found if len(matches) == 1}


def match_columns(columns: Sequence[Sequence[str]], names: Iterable[str]) -> dict[str, str]:
    """The same for columns that go by several names each, of which the first is preferred, and is the key."""
    found = match_names((name for each in columns for name in each), names)
    return {each[0]: found[name] for each in columns for name in reversed(each) if name in found}


def is_quantity(cell: str | None) -> bool:
    """Whether it looks like a number, a date or a time."""
    return cell is not None and any(pattern.match(cell) for pattern in QUANTITY)

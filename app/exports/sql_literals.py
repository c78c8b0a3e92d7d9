"""Names, text and numbers that SQLite reads back exactly."""

import math
import sqlite3
from collections.abc import Iterable
from decimal import Decimal

from engine import numerals

INFINITY = "9e999"


def name(text: str) -> str:
    return '"' + text.replace('"', '""').replace("\0", "") + '"'


def string(text: str) -> str:
    quoted = "'" + text.replace("'", "''") + "'"
    # A query cannot hold a NUL, and reading it from a file may turn a carriage return into a line feed.
    exact = quoted.replace("\0", "' || char(0) || '").replace("\r", "' || char(13) || '")
    return quoted if exact == quoted else f"({exact})"


class Literals:
    """SQLite reads about one decimal in some thousands a last bit off, so each is tried on it first."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self._known: dict[float, str] = {}
        self._sets: dict[tuple[str, ...], str] = {}

    def __call__(self, value: str | float | None) -> str:
        if value is None or isinstance(value, str):
            return "NULL" if value is None else string(value)
        if value not in self._known:
            self._known[value] = self._number(value)
        return self._known[value]

    def real(self, value: str | float) -> str:
        """A whole number too stays a float."""
        text = self(value)
        return f"{text}.0" if text.lstrip("-").isdigit() else text

    def listed(self, values: Iterable[str | float | None]) -> str:
        return f"({', '.join(map(self, values))})"

    def missing(self, texts: Iterable[str]) -> str:
        """The name of a table of these texts, which many columns share. `tables` defines it."""
        return self._sets.setdefault(tuple(texts), f"missing_{len(self._sets) + 1}")

    def tables(self) -> list[str]:
        rows = {table: ", ".join(f"({string(text)})" for text in texts) for texts, table in self._sets.items()}
        return [f"{table}(text) AS (VALUES {values})" for table, values in rows.items()]

    def as_read(self, text: str) -> float:
        value: float = self.database.execute("SELECT CAST(? AS REAL)", [text]).fetchone()[0]
        return value

    def _number(self, value: float) -> str:
        if not math.isfinite(value):
            return "NULL" if math.isnan(value) else "-" * (value < 0) + INFINITY
        for text in (numerals.spell_number(value), f"{Decimal(value):.19g}"):
            if self.as_read(text) == value:
                return text
        fraction, exponent = math.frexp(value)  # a whole number times powers of two is exact anywhere
        times, rest = divmod(abs(exponent - 53), 62)
        factors = [f"{int(fraction * 2**53)} * 1.0", *[str(2**62)] * times, str(2**rest)]
        return f"({(' * ' if exponent > 53 else ' / ').join(factors)})"

"""Names, text, numbers and tables of them that SQLite reads back exactly."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache

from engine import Task, numerals

INFINITY = "9e999"
KEPT_NUMBERS = 100_000
MOST_PLAIN_ROWS = 10_000  # of a table that is not marked as long


def name(text: str) -> str:
    return '"' + text.replace('"', '""').replace("\0", "") + '"'


def string(text: str) -> str:
    quoted = "'" + text.replace("'", "''") + "'"
    # A query cannot hold a NUL, and reading it from a file may turn a carriage return into a line feed.
    exact = quoted.replace("\0", "' || char(0) || '").replace("\r", "' || char(13) || '")
    return quoted if exact == quoted else f"({exact})"


class Literals:
    """SQLite reads about one decimal in some thousands a last bit off, so each is tried on it first."""

    _joined = ""  # to a long table's list

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self._known = lru_cache(KEPT_NUMBERS)(self._number)
        self._sets: dict[tuple[str, ...], str] = {}

    def __call__(self, value: str | float | None) -> str:
        if value is None or isinstance(value, str):
            return "NULL" if value is None else string(value)
        return self._known(value)

    def real(self, value: str | float) -> str:
        """A whole number too stays a float."""
        text = self(value)
        return f"{text}.0" if text.lstrip("-").isdigit() else text

    def threshold(self, task: Task, attribute: int, value: float) -> str:
        """Moved by its last bit if SQLite would misread a cell that spells it, or the next number, across it."""
        above = math.nextafter(value, math.inf)
        if math.isfinite(value) and math.isfinite(above):
            on, over = numerals.spell_number(value), numerals.spell_number(above)
            if len(on) < len(over):
                moved = max(value, self.as_read(on))
            else:
                moved = min(value, math.nextafter(self.as_read(over), -math.inf))
            if moved != value and task.divides_alike(attribute, moved, value, strict=False):
                value = moved
        return self(value)

    def listed(self, values: Iterable[str | float | None]) -> str:
        return f"({', '.join(map(self, values))})"

    def lower(self, text: str) -> str:
        return f"lower({string(text)})"

    def rows(self, rows: Iterable[str]) -> str:
        """A batch of a table's rows, each of which is literals with commas between them."""
        return ",\n".join(f"  ({row})" for row in rows)

    def table(self, comment: str, head: str, batches: Iterable[str], is_long: bool = False) -> Iterator[str]:
        """Its definition, in pieces. `head` is its name and its columns.

        SQLite's guess at the size of a list overflows at 32,768 rows, and it then scans what it should index. A long
        table is therefore made recursive, which adds no row, but has it taken for large.
        """
        yield f"-- {comment}\n{head} AS MATERIALIZED ({self._selected(head) * is_long}VALUES\n"
        yield from (",\n" * bool(number) + batch for number, batch in enumerate(filter(None, batches)))
        yield f"\n){self._joined} UNION ALL SELECT * FROM {head.partition('(')[0]} WHERE 0)" if is_long else "\n)"

    def missing(self, texts: Iterable[str]) -> str:
        """The name of a table of these texts, which many columns share. `tables` defines it."""
        return self._sets.setdefault(tuple(texts), f"missing_{len(self._sets) + 1}")

    def tables(self) -> list[str]:
        rows = {table: ", ".join(f"({string(text)})" for text in texts) for texts, table in self._sets.items()}
        return [f"{table}(text) AS (VALUES {values})" for table, values in rows.items()]

    def as_read(self, text: str) -> float:
        value: float = self.database.execute("SELECT CAST(? AS REAL)", [text]).fetchone()[0]
        return value

    def _selected(self, head: str) -> str:
        return "SELECT * FROM ("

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


class PackedLiterals(Literals):
    """For long tables whose batches are JSON texts: SQLite takes some 2 kB to parse each row of a plain list."""

    _joined = " CROSS JOIN json_each(column1)"

    def __call__(self, value: str | float | None) -> str:
        if value is None or isinstance(value, str):
            return json.dumps(value, ensure_ascii=False)
        text = self._known(value)
        return repr(value) if text.startswith("(") else text  # JSON has no arithmetic, for the last bit of 1e-300

    def lower(self, text: str) -> str:
        return self(text.encode().lower().decode())  # as SQLite does it: only ASCII

    def rows(self, rows: Iterable[str]) -> str:
        packed = ",".join(f"[{row}]" for row in rows)
        return packed and f"  ({string(f'[{packed}]')})"

    def _selected(self, head: str) -> str:
        cells = (f"json_extract(value, '$[{at}]')" for at in range(head.count(",") + 1))
        return f"SELECT {', '.join(cells)} FROM ("

"""How each database reads a typed table's cells. sqlglot spells the names, texts, types and functions."""

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Literal

from app.errors import Refusal
from app.exports.expressions import Among, Apply, Expression, IsNull, Key, UpTo
from app.exports.sql_case import Sql
from app.exports.sql_literals import Literals
from app.exports.typed import TypedColumn, shortest_bound
from engine import EnsembleProgram, Program, numerals, quoted

DialectName = Literal["postgresql", "mysql", "sqlserver", "duckdb", "sqlite"]

CONTROL = re.compile("([\1-\x1f])")  # editors and command lines change these, so they are written as codes
EXACT_DIGITS, EXACT_INTEGERS = 15, 2**53


@dataclass(frozen=True)
class Dialect:
    title: str
    sqlglot: str
    truths: tuple[str, str] | None = ("0", "1")  # see `Sql`
    collation: str | None = None  # that tells all texts apart, if a column's might not
    has_decimals: bool = True  # whether 0.1 is a DECIMAL of few digits, which a float is not always read back from
    fence: str = ""  # ends a subquery whose values would otherwise be worked out again wherever they are named
    deepest_blend: int = 100  # levels of a tree that shares rows out
    text: str = "TEXT"
    timestamp: str = "TIMESTAMP"


USUAL_DIALECT: DialectName = "postgresql"
BOOLEANS = "FALSE", "TRUE"
DIALECTS: dict[DialectName, Dialect] = {
    "postgresql": Dialect("PostgreSQL", "postgres", BOOLEANS, has_decimals=False, fence="OFFSET 0"),
    "mysql": Dialect("MySQL", "mysql", collation="BINARY", fence="LIMIT 18446744073709551615", timestamp="DATETIME(6)"),
    "sqlserver": Dialect("SQL Server", "tsql", None, "Latin1_General_BIN2", text="NVARCHAR(4000)"),
    "duckdb": Dialect("DuckDB", "duckdb", BOOLEANS),
    "sqlite": Dialect("SQLite", "sqlite", has_decimals=False, fence="LIMIT -1 OFFSET 0", deepest_blend=30),
}


class Spelling:
    """Names, types and constants in one dialect."""

    def __init__(self, dialect: Dialect) -> None:
        import sqlglot  # here, as it would add a tenth of a second to every start

        self.dialect, self.exp = dialect, sqlglot.exp
        self.is_sqlite = dialect.sqlglot == "sqlite"
        self.sql = sqlglot.Dialect.get_or_raise(dialect.sqlglot).generator().generate
        # SQLite takes a "name" that no column has for a text, and MySQL's quotes for a name in any case.
        self._quote = sqlglot.Dialect.get_or_raise("mysql").generator().generate if self.is_sqlite else self.sql
        self.string = cache(self._string)

    def identifier(self, name: str) -> str:
        return self._quote(self.exp.to_identifier(_without_nul(name), quoted=True))

    def type(self, name: str) -> str:
        return self.sql(self.exp.DataType.build(name, dialect="mysql" if name.startswith("DATETIME") else None))

    def call(self, function: str, argument: str) -> str:
        return self.sql(self.exp.func(function, self.exp.Var(this=argument)))

    def cast(self, value: str, to: str) -> str:
        return self.sql(self.exp.cast(self.exp.Var(this=value), to))

    def _string(self, text: str) -> str:
        exp, parts = self.exp, CONTROL.split(_without_nul(text))
        is_national = self.dialect.sqlglot == "tsql"
        skips_null = self.dialect.sqlglot in ("postgres", "duckdb", "tsql")  # its own CONCAT, which sqlglot then uses
        pieces = [
            exp.Chr(expressions=[exp.Literal.number(ord(part))])
            if at % 2
            else (exp.National(this=part) if is_national else exp.Literal.string(part))
            for at, part in enumerate(parts)
        ]
        return self.sql(exp.Concat(expressions=pieces, coalesce=skips_null) if parts[1:] else pieces[0])


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise Refusal(f"{quoted(text)} holds a NUL character, which SQL cannot. Take it out of the table.")
    return text


class TypedSql(Sql):
    """Labels are compared as in the app, whatever the column's collation: trimmed, and mostly in any case."""

    def __init__(self, program: Program | EnsembleProgram, dialect: Dialect, database: sqlite3.Connection) -> None:
        self.task, self.dialect, self.spell, self.truths = program.task, dialect, Spelling(dialect), dialect.truths
        self.columns = {at: TypedColumn(self.task, column) for at, column in program.columns.items()}
        self._sqlite = Literals(database) if self.spell.is_sqlite else None
        self._cells = {at: self._cell(typed) for at, typed in self.columns.items()}
        self._keys = {at: self._labels(typed) for at, typed in self.columns.items() if typed.column.kind != "numeric"}
        self._taken = {self.task.table.known_as(name)[-1].lower() for name in self.task.table.names}

    def name(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        return name

    def cell(self, attribute: int) -> str:
        return self._cells[attribute]

    def keys(self, attribute: int, keys: Sequence[Key]) -> list[str]:
        return [text for key in keys for text in self._keys[attribute][key]]

    def constant(self, value: str | float | None) -> str:
        """A number is a float, so that nothing divides whole numbers or rounds as a DECIMAL does."""
        if value is None or isinstance(value, str):
            return "NULL" if value is None else self.spell.string(value)
        if self._sqlite:
            return self._sqlite.real(value)
        text = numerals.spell_number(value)
        return text if "e" in text else f"{text}e0" if self.dialect.has_decimals else repr(value + 0.0)

    def text(self, expression: Expression, indent: str = "  ", binding: int = 0, depth: int = 1) -> str:
        """NULL goes where an empty text does, which saves naming the cell twice."""
        match expression:
            case Apply("or", [Among(at, keys, negated), IsNull(gap, False)]) if at == gap:
                if self.columns[at].holds == "text" and (None in keys) != negated:
                    return self.among(f"COALESCE({self.cell(at)}, '')", self.keys(at, keys), negated)
        return super().text(expression, indent, binding, depth)

    def as_float(self, value: str) -> str:
        """PostgreSQL's constants are exact decimals of any length, and so is what it works out from them."""
        is_exact = not (self.dialect.has_decimals or self._sqlite)
        return f"CAST({value} AS DOUBLE PRECISION)" if is_exact else value

    def up_to(self, test: UpTo) -> str:
        typed = self.columns[test.attribute]
        if typed.holds == "number":
            bound, is_strict = shortest_bound(test.threshold)
            text = numerals.spell_number(bound)
            if self._sqlite:
                text = self._sqlite(bound) if is_strict else self._sqlite.threshold(self.task, test.attribute, bound)
            elif sum(map(str.isdigit, text)) > EXACT_DIGITS:
                text = self.constant(bound)
        else:
            text, is_strict = self._moment(typed, test.threshold)
        operator = (("<=", "<"), (">", ">="))[test.negated][is_strict]
        return f"{self.cell(test.attribute)} {operator} {text}"

    def _moment(self, typed: TypedColumn, threshold: float) -> tuple[str, bool]:
        step, is_time = timedelta(microseconds=1000 if self._sqlite else 1), typed.holds == "time"
        moment, is_strict = typed.moment(threshold, step)
        text = self.spell.string(moment.time().isoformat() if is_time else moment.isoformat(" "))
        if self._sqlite:
            return f"JULIANDAY({text})", is_strict
        return f"CAST({text} AS {self.spell.type('TIME(6)' if is_time else self.dialect.timestamp)})", is_strict

    def _cell(self, typed: TypedColumn) -> str:
        spell, column = self.spell, typed.column
        cell = spell.identifier(column.source_name)
        if typed.holds == "text":
            cell = spell.call("TRIM", spell.cast(cell, self.dialect.text) if typed.may_be_typed else cell)
            return self._exactly(spell.call("LOWER", cell) if column.form.merge_case else cell, typed)
        if typed.holds == "number":
            if abs(typed.known).max(initial=0) > EXACT_INTEGERS:  # the app has rounded them to floats
                cell = spell.cast(cell, "DOUBLE")
            whens = [f"WHEN {self.constant(old)} THEN {self.constant(new)}" for old, new in typed.recoded().items()]
            return f"CASE {cell} {' '.join(whens)} ELSE {cell} END" if whens else cell
        return f"JULIANDAY({cell})" if self._sqlite and typed.holds != "code" else cell

    def _exactly(self, cell: str, typed: TypedColumn) -> str:
        if self.dialect.collation == "BINARY":
            is_ascii = all(label.isascii() for label in typed.column.labels)
            return f"CAST({cell if is_ascii else f'CONVERT({cell} USING utf8mb4)'} AS BINARY)"
        collation = self.dialect.collation or (not (typed.column.form.merge_case or self._sqlite) and '"C"')
        return f"{cell} COLLATE {collation}" if collation else cell

    def _labels(self, typed: TypedColumn) -> dict[Key, list[str]]:
        """Databases differ on the case of letters beyond ASCII, so each folds those itself.

        A code is quoted too: a column of any type can be compared with a text.
        """
        truths = ("false", "true") if self.truths == BOOLEANS else ("0", "1")
        folds, string = typed.column.form.merge_case, self.spell.string
        return {
            key: [f"LOWER({string(text)})" if folds and not text.isascii() else string(text) for text in texts]
            for key, texts in typed.spellings(truths, typed.holds == "text").items()
        }

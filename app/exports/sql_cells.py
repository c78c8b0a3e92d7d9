"""SQL that reads a cell of the user's table as the tree's column would: a number, a label, a rank or NULL.

Each kind has a general expression. It is tried on the spellings that the training file used, and any that it gets
wrong are listed ahead of it, so that every row of that file is read as Treestep read it.
"""

import math
from collections.abc import Sequence

import polars as pl

from app.exports.expressions import Key, UpTo, case_of
from app.exports.sql_case import Sql
from app.exports.sql_literals import Literals, name, string
from engine import Column, Program, dates, numerals, series

UNREADABLE = "'unreadable'"
DIGITS, LETTERS = "0123456789", "abcdefghijklmnopqrstuvwxyz"
ISO_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2})?Z?)?$"
PLAIN_TIME = "^[0-9]{1,3}:[0-9]{2}(?::[0-9]{2})?$"
SIGNS = [("(", "-"), (")", ""), ("K", "e3"), ("k", "e3"), ("M", "e6"), ("m", "e6"), ("bn", "e9"), ("B", "e9")]
BLANKS = "char(32, 9, 10, 13, 160)"


class CellsSql(Sql):
    """Over the cells as they are read here."""

    most_nested = 4  # SQLite's parser holds 100 open parts of a query, and this is deep in one

    def __init__(self, program: Program, literal: Literals) -> None:
        self.program, self.literal = program, literal

    def prediction(self) -> str:
        return self.text(case_of(self.program, self.program.predictions.__getitem__, self.most_nested))

    def cell(self, attribute: int) -> str:
        return name(self.program.columns[attribute].name)

    def keys(self, attribute: int, keys: Sequence[Key]) -> list[str]:
        return [self.literal(key) for key in keys if key is not None]

    def up_to(self, test: UpTo) -> str:
        threshold = self.literal.threshold(self.program.task, test.attribute, test.threshold)
        return f"{self.cell(test.attribute)} {'>' if test.negated else '<='} {threshold}"

    def constant(self, value: str | float | None) -> str:
        return "NULL" if value is None else self.literal.real(value)


def missing_texts(column: Column) -> list[str]:
    return ["", *column.form.markers]


def cell(column: Column, texts: pl.Series, literal: Literals) -> str:
    """`texts` are the column's cells in the training file."""
    raw = f"data.{name(column.source_name)}"
    if column.kind == "numeric":
        odd, general = {"number": _number, "date": _date, "time": _time}[column.form.holds](
            column, texts.drop_nulls(), raw, literal
        )
    else:
        odd, general = spellings(column, texts), _label(column, raw, literal)
    odd += series.distinct(texts.filter(texts.is_in(list(column.form.replace))))
    tables = [*literal.tables(), f"data({name(column.source_name)}) AS (VALUES (?))"]
    probe = f"WITH {', '.join(tables)} SELECT {general} FROM data"
    values = column.encode(odd)
    exceptions = []
    for text, value in dict(zip(odd, values.tolist(), strict=True)).items():
        if column.kind == "nominal" and value < 0:
            continue
        wanted = None if math.isnan(value) else column.labels[int(value)] if column.kind == "nominal" else value
        if not _same(column, literal.database.execute(probe, [text]).fetchone()[0], wanted):
            exceptions.append(f"WHEN {string(text)} THEN {literal(wanted)}")
    if exceptions:
        general = f"CASE {_trimmed(raw)} {' '.join(exceptions)} ELSE {general} END"
    return general + _collation(column) * (column.kind == "nominal")


def _same(column: Column, found: object, wanted: object) -> bool:
    if isinstance(found, str) and isinstance(wanted, str) and column.form.merge_case:
        return found.encode().lower() == wanted.encode().lower()  # NOCASE knows only ASCII
    return found == wanted


def _collation(column: Column) -> str:
    return " COLLATE NOCASE" if column.form.merge_case else ""


def _trimmed(raw: str) -> str:
    return f"trim({raw}, {BLANKS})"


def _label(column: Column, raw: str, literal: Literals) -> str:
    text = _trimmed(raw)
    if column.kind == "ordinal":
        ranks = " ".join(f"WHEN {string(label)} THEN {rank}" for rank, label in enumerate(column.labels))
        return f"CASE {text}{_collation(column)} {ranks} END"
    return f"CASE WHEN {text} NOT IN {literal.missing(missing_texts(column))} THEN {text} END"


def spellings(column: Column, texts: pl.Series) -> list[str]:
    """Those of the file, and those that a database gives: 3.0 for 3, and letters beyond ASCII in another case."""
    found = series.distinct(texts)
    for label in column.labels:
        found += [] if label.isascii() else [label.lower(), label.upper(), label.title()]
    numbers = column.form.parse(pl.Series(column.labels, dtype=pl.String)).tolist()
    return found + [text for n in numbers if math.isfinite(n) for text in (repr(n), numerals.spell_number(n))]


def _otherwise(column: Column, raw: str, literal: Literals) -> str:
    return f"WHEN {_trimmed(raw)} NOT IN {literal.missing(missing_texts(column))} THEN {UNREADABLE}"


def _number(column: Column, texts: pl.Series, raw: str, literal: Literals) -> tuple[list[str], str]:
    form = column.form
    if not form.points_group:
        texts = texts.filter(~texts.cast(pl.Float64, strict=False).is_finite().fill_null(False))
    texts = series.without(texts, missing_texts(column)).drop_nulls()
    # Comparing a cell with its cast tells whether all of it is a number.
    plain = f"CAST({raw} AS NUMERIC) = {raw} THEN CAST({raw} AS REAL)"
    cases = [f"WHEN {plain}"]
    marks = [
        mark
        for mark in (form.unit, " ", "'", "\xa0", "\u202f")
        if mark and texts.str.contains(mark, literal=True).any()
    ]
    marks += ["."] if form.points_group else [","] if form.decimal == "." and texts.str.contains(",").any() else []
    signs = [
        (old, new)
        for old, new in SIGNS[: None if form.abbreviated else 2]
        if texts.str.contains(old, literal=True).any()
    ]
    if marks or signs or form.decimal == ",":
        tidy = raw
        for old, new in [*((mark, "") for mark in marks), *signs, *[(",", ".")] * (form.decimal == ",")]:
            tidy = f"replace({tidy}, {string(old)}, {string(new)})"
        case = f"WHEN typeof({raw}) = 'text' AND CAST({tidy} AS NUMERIC) = {tidy} THEN CAST({tidy} AS REAL)"
        cases.insert(0 if form.points_group else 1, case)
    if form.points_group:  # but 39.1 is plain enough
        cases.insert(0, f"WHEN {raw} NOT GLOB '*[1-9]*.[0-9][0-9][0-9]' AND {plain}")
    if len(column.marked):
        cases.insert(
            0, f"WHEN CAST({raw} AS NUMERIC) = {raw} AND {raw} + 0 IN {literal.listed(column.marked)} THEN NULL"
        )
    bare = texts.str.replace(f" ?{pl.escape_regex(form.unit)} ?", "") if form.unit else texts
    usual = bare.str.contains(f"^[+-]?[0-9]+(?:[{form.decimal}][0-9]+)?$|{numerals.GROUPED[form.decimal]}")
    odd = texts.filter(~usual | texts.str.contains(r"\.") & (form.decimal == "," and not form.points_group))
    return series.distinct(odd), f"CASE {' '.join(cases)} {_otherwise(column, raw, literal)} END"


def _date(column: Column, texts: pl.Series, raw: str, literal: Literals) -> tuple[list[str], str]:
    odd = series.without(texts.filter(~texts.str.contains(ISO_DATE)), missing_texts(column)).drop_nulls()
    text = _trimmed(raw)
    moment = f"CASE WHEN {text} GLOB '[0-9][0-9][0-9][0-9]-*' THEN julianday({text}) END"
    if len(odd) or column.form.date_order != "ymd":
        moment = f"coalesce({moment}, {_spelled_date(text, column.form.date_order == 'mdy')})"
    days = f"round(({moment} - 2440587.5) * 86400000) / 1000 / 86400"
    return series.distinct(odd), _unless_missing(column, raw, days, literal)


def _time(column: Column, texts: pl.Series, raw: str, literal: Literals) -> tuple[list[str], str]:
    odd = series.without(texts.filter(~texts.str.contains(PLAIN_TIME)), missing_texts(column)).drop_nulls()
    hours = (
        "(SELECT ((CASE WHEN a LIKE '%m' THEN a % 12 + 12 * (a LIKE '%pm') ELSE CAST(a AS INTEGER) END * 60"
        " + substr(b, 1, 2)) * 60 + CASE WHEN b GLOB '??:*' THEN CAST(substr(b, 4) AS REAL) ELSE 0 END) / 3600.0"
        f" FROM (SELECT a, substr(a, instr(a, ':') + 1) AS b FROM (SELECT {_trimmed(raw)} AS a))"
        " WHERE a GLOB '[0-9]*:[0-5][0-9]*' AND instr(a, ':') < 5)"
    )
    return series.distinct(odd), _unless_missing(column, raw, hours, literal)


def _unless_missing(column: Column, raw: str, value: str, literal: Literals) -> str:
    known = f"{_trimmed(raw)} NOT IN {literal.missing(missing_texts(column))}"
    return f"CASE WHEN {known} THEN coalesce({value}, {UNREADABLE}) END"


def _spelled_date(text: str, month_first: bool) -> str:
    """The Julian day of 16/03/2024, 3/16/24 9:30 pm or 16 Mar 2024. Each of a, b and c starts at one of its parts."""
    months = "".join(month[:3] for month in dates.MONTHS.split())

    def after(part: str) -> str:
        return f"ltrim(ltrim({part}, '{DIGITS}{LETTERS}'), ' ,./-')"

    first = "a GLOB '[0-9][0-9][0-9][0-9]*'"
    swapped = "a GLOB '[a-z]*'" + " OR b GLOB '[0-9]*'" * month_first
    return (
        "(SELECT julianday(printf('%04d-%02d-%02d %02d',"
        f" year + CASE WHEN year > 99 THEN 0 WHEN year < {dates.CENTURY_PIVOT} THEN 2000 ELSE 1900 END,"
        f" CASE WHEN month GLOB '[0-9]*' THEN month ELSE (instr('{months}', substr(month, 1, 3)) + 2) / 3 END, day,"
        " CASE WHEN clock LIKE '%m' THEN clock % 12 + 12 * (clock LIKE '%pm') ELSE clock END)"
        f" || coalesce(nullif(rtrim(ltrim(clock, '{DIGITS}'), ' apm'), ''), ':00'))"
        f" FROM (SELECT CAST(CASE WHEN {first} THEN a ELSE c END AS INTEGER) AS year,"
        f" CASE WHEN NOT {first} AND ({swapped}) THEN a ELSE b END AS month,"
        f" CASE WHEN {first} THEN c WHEN {swapped} THEN b ELSE a END AS day,"
        f" ltrim(ltrim(c, '{DIGITS}'), ' ,t') AS clock"
        f" FROM (SELECT a, b, {after('b')} AS c FROM (SELECT a, {after('a')} AS b FROM (SELECT lower({text}) AS a))"
        " WHERE c GLOB '[0-9]*')))"
    )

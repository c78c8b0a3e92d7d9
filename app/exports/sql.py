"""A model as one SELECT for SQLite, over a table `data` whose cells may be untidy text. sql_typed.py is for the rest.

It reads a row's cells (sql_cells.py), and then predicts from them: by a CASE (sql_case.py) or, for any tree that does
not suit one, by tables that a recursive query walks (sql_walk.py). sql_ensemble.py adds up the votes of many trees.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from app.datasets.reading import FileTable
from app.exports import sql_ensemble, sql_walk
from app.exports.outline import MODEL_TITLES, reading_lines
from app.exports.sql_cells import UNREADABLE, CellsSql, cell
from app.exports.sql_literals import Literals, name
from app.web.jobs import giving_way
from engine import Column, EnsembleProgram, Job, Model, Program, predictions, program_of

HEAD = """\
-- {} exported by Treestep, for SQLite 3.35 or later. It reads the table named data.
-- A cell may be typed, or text as the training file spelled it. NULL and a blank are missing.
-- The prediction is NULL only if a number or a date cannot be read.
"""


def write(model: Model, _: str, job: Job) -> str | Iterator[str]:
    """An ensemble is written as it is sent, a tree at a time."""
    program = program_of(model, job)
    pieces = _pieces(model, program, job)
    return "".join(pieces) if isinstance(program, Program) else pieces


def _pieces(model: Model, program: Program | EnsembleProgram, job: Job) -> Iterator[str]:
    yield HEAD.format(MODEL_TITLES[model.kind]) + reading_lines(model, "-- ", in_file=True)
    target = model.task.target
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:  # threads take turns to draw
        literal = Literals(database)
        if not program.columns:
            answer = literal.real(predictions(model, [{}])[0].prediction)
            yield f"SELECT {_spelled(target, answer)} AS prediction, data.* FROM data\n"
            return
        cells = _cells(program, literal)
        if isinstance(program, EnsembleProgram):
            yield "WITH\n" + "".join(f"{table},\n" for table in literal.tables())
            answer = yield from sql_ensemble.tables(program, literal, job)
        else:
            case = sql_walk.suits_case(program) and CellsSql(program, literal).prediction()
            tables, answer = ([], case) if case else sql_walk.walk(program, literal)
            if tables := literal.tables() + tables:
                yield "WITH\n" + ",\n".join(tables) + "\n"
    numeric = ", ".join(name(column.name) for column in program.columns.values() if column.kind == "numeric")
    readable = f" WHERE ({UNREADABLE} IN ({numeric})) IS NOT 1" * bool(numeric)
    yield f"SELECT (\n{cells}\n  SELECT {_spelled(target, answer)} FROM cells{readable}\n) AS prediction, data.*\n"
    yield "FROM data\n"


def _cells(program: Program | EnsembleProgram, literal: Literals) -> str:
    table = FileTable.of(program.task.table)
    lines = [
        f"    {cell(column, table.text(column.name), literal)} AS {name(column.name)}"
        for column in giving_way(program.columns.values())
    ]
    comment = "  -- The row's cells. Ordinal labels become ranks from 0, dates days since 1970, and times hours."
    return f"{comment}\n  WITH cells AS MATERIALIZED (SELECT\n" + ",\n".join(lines) + "\n  )"


def _spelled(target: Column, answer: str) -> str:
    """A predicted date or time as text, without the zeros at its end."""
    if not target.round_steps:
        return answer
    if target.is_date:
        text = f"strftime('%Y-%m-%d %H:%M:%f', 2440587.5 + round(({answer}) * 86400000) / 86400000)"
    else:
        parts = "printf('%02d:%02d:%06.3f', ms / 3600000, ms / 60000 % 60, ms % 60000 / 1000.0)"
        text = f"(SELECT {parts} FROM (SELECT CAST(round(({answer}) * 3600000) AS INTEGER) AS ms))"
    return f"replace(replace(replace({text}, ' 00:00:00.000', ''), ':00.000', ''), '.000', '')"

"""A tree or a rule list as one SELECT over the table `data`.

A rule list is a CASE with a line for each rule, and so is a small tree. That costs a row as much as the tree has
leaves, and cannot share a row between branches, so any other tree is written as tables that a recursive query walks
(sql_walk.py).
"""

import math
import sqlite3
from contextlib import closing
from functools import cache
from itertools import starmap

from app.datasets.reading import FileTable
from app.exports import sql_walk
from app.exports.sql_cells import UNREADABLE, cell
from app.exports.sql_literals import Literals, name
from app.web.jobs import giving_way
from engine import Job, Model, Program, Routing, RoutingTest, numerals

MOST_LINES, MOST_DEPTH = 200, 30  # of a tree's CASE
MOST_TERMS = 100  # in one pair of brackets: SQLite allows an expression 1,000 levels, and each AND is one

HEAD = """\
-- A {} exported by Treestep, for SQLite 3.35 or later. It reads the table named data.
-- A cell may be typed, or text as the training file spelled it. NULL and a blank are missing.
-- The prediction is NULL only if a number or a date cannot be read.
"""


def write(model: Model, _: str, job: Job) -> str:
    program = Program(model.single("This export"), job)
    head = HEAD.format("pruned rule list" if program.rules else "decision tree")
    with closing(sqlite3.connect(":memory:")) as database:
        query, tables = Query(program, Literals(database)), list[str]()
        if not program.splits:
            answer = query.spelled(query.literal.real(program.predictions[program.answering[0]]))
            return f"{head}SELECT {answer} AS prediction, data.* FROM data\n"
        if program.rules:
            answer = query.case(query.rule_conditions())
        elif program.blends or len(program.answering) > MOST_LINES or program.depth > MOST_DEPTH:
            tables, answer = sql_walk.walk(program, query.literal, query.names, query.threshold)
        else:
            answer = query.case(query.tree_conditions())
        prediction = f"(\n{query.cells()}\n{query.unless_unreadable(query.spelled(answer))}\n)"
        tables = query.literal.tables() + tables
        definitions = "WITH\n" + ",\n".join(tables) + "\n" if tables else ""
        return f"{head}{definitions}SELECT {prediction} AS prediction, data.*\nFROM data\n"


class Query:
    def __init__(self, program: Program, literal: Literals) -> None:
        self.program, self.literal = program, literal
        self.names = {attribute: name(column.name) for attribute, column in program.columns.items()}

    def cells(self) -> str:
        table = FileTable.of(self.program.task.table)
        lines = [
            f"    {cell(column, table.text(column.name), self.literal)} AS {self.names[attribute]}"
            for attribute, column in giving_way(self.program.columns.items())
        ]
        comment = "  -- The row's cells. Ordinal labels become ranks from 0, dates days since 1970, and times hours."
        return f"{comment}\n  WITH cells AS MATERIALIZED (SELECT\n" + ",\n".join(lines) + "\n  )"

    def spelled(self, answer: str) -> str:
        """A predicted date or time as text, without the zeros at its end."""
        target = self.program.task.target
        if not target.round_steps:
            return answer
        if target.is_date:
            text = f"strftime('%Y-%m-%d %H:%M:%f', 2440587.5 + round(({answer}) * 86400000) / 86400000)"
        else:
            parts = "printf('%02d:%02d:%06.3f', ms / 3600000, ms / 60000 % 60, ms % 60000 / 1000.0)"
            text = f"(SELECT {parts} FROM (SELECT CAST(round(({answer}) * 3600000) AS INTEGER) AS ms))"
        return f"replace(replace(replace({text}, ' 00:00:00.000', ''), ':00.000', ''), '.000', '')"

    def unless_unreadable(self, answer: str) -> str:
        numeric = [self.names[key] for key, column in self.program.columns.items() if column.kind == "numeric"]
        return f"  SELECT {answer} FROM cells" + f" WHERE ({UNREADABLE} IN ({', '.join(numeric)})) IS NOT 1" * bool(
            numeric
        )

    def threshold(self, attribute: int, value: float) -> str:
        """Moved by its last bit if SQLite would misread a cell that spells it, or the next number, across it."""
        task, above = self.program.task, math.nextafter(value, math.inf)
        if math.isfinite(value) and math.isfinite(above):
            on, over = numerals.spell_number(value), numerals.spell_number(above)
            if len(on) < len(over):
                moved = max(value, self.literal.as_read(on))
            else:
                moved = min(value, math.nextafter(self.literal.as_read(over), -math.inf))
            if moved != value and task.divides_alike(attribute, moved, value, strict=False):
                value = moved
        return self.literal(value)

    def case(self, conditions: dict[int, list[str]]) -> str:
        """A line for each of these nodes. The first that fits wins, and the root takes any row."""
        lines = []
        for node, terms in giving_way(conditions.items()):
            when = f"WHEN {_all(terms)} THEN" if node else "ELSE"
            lines.append(f"    {when} {self.literal.real(self.program.predictions[node])}\n")
        return f"CASE\n{''.join(lines)}  END"

    def tree_conditions(self) -> dict[int, list[str]]:
        """A split at which rows stay comes after all that is under it."""
        program, paths = self.program, {0: list[str]()}
        for node, split in program.splits.items():
            paths |= {child: [*paths[node], self._leads_to(split, child)] for child in split.shares}
        answering = [node for node in program.answering if node not in program.splits]
        answering += [node for node in reversed(program.answering) if node in program.splits]
        return {node: paths[node] for node in answering}

    def rule_conditions(self) -> dict[int, list[str]]:
        term = cache(lambda node, child: self._leads_to(self.program.splits[node], child))
        rules = giving_way(self.program.rules.items())
        return {leaf: list(starmap(term, conditions)) for leaf, conditions in rules} | {0: []}

    def _leads_to(self, split: Routing, child: int) -> str:
        """Each test gives true, false, or NULL if it cannot place the row."""
        test, own = split.tests[0], self.names[split.tests[0].attribute]
        missing, unseen = split.missing == child, split.unseen == child and test.exact
        if len(split.tests) == 1 and not unseen:
            fits = self._fits(test, child)
            return f"({fits} OR {own} IS NULL)" if missing else fits
        tests = [
            f"CASE WHEN {self._among(each, list(each.routes))} THEN {self._fits(each, child)} END"
            if each.exact
            else self._fits(each, child)
            for each in split.tests
        ]
        otherwise = str(int(missing)) if missing == unseen or not test.exact else f"{own} IS {'NOT ' * unseen}NULL"
        return f"coalesce({', '.join(tests)}, {otherwise})"

    def _fits(self, test: RoutingTest, child: int) -> str:
        if test.exact:
            return self._among(test, [key for key, to in test.routes.items() if to == child])
        column, ranges, low = self.names[test.attribute], [], None
        for key, to in test.routes.items():
            high = self.threshold(test.attribute, float(key)) if key != math.inf else None
            if to == child:
                bounds = [f"{column} {op} {bound}" for op, bound in ((">", low), ("<=", high)) if bound]
                ranges.append(" AND ".join(bounds) or f"{column} = {column}")
            low = high
        return f"({' OR '.join(ranges)})" if ranges[1:] else ranges[0] if ranges else f"{column} <> {column}"

    def _among(self, test: RoutingTest, keys: list[str | float]) -> str:
        column = self.names[test.attribute]
        return f"{column} = {self.literal(keys[0])}" if len(keys) == 1 else f"{column} IN {self.literal.listed(keys)}"


def _all(terms: list[str]) -> str:
    if len(terms) <= MOST_TERMS:
        return " AND ".join(terms) or "1"
    return _all([f"({_all(terms[at : at + MOST_TERMS])})" for at in range(0, len(terms), MOST_TERMS)])

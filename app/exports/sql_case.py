"""A rule list or a small tree in SQL: a CASE with a line for each rule or leaf."""

import math
from functools import cache
from itertools import starmap

from app.exports.sql_literals import Literals, name
from app.web.jobs import giving_way
from engine import Program, Routing, RoutingTest

MOST_LINES, MOST_DEPTH = 200, 30  # of a tree's CASE
MOST_TERMS = 100  # in one pair of brackets: SQLite allows an expression 1,000 levels, and each AND is one


def suits(program: Program) -> bool:
    """A CASE costs a row as much as the tree has leaves, and cannot share a row between branches."""
    is_small = len(program.answering) <= MOST_LINES and program.depth <= MOST_DEPTH
    return bool(program.rules) or (is_small and not program.blends)


class Case:
    def __init__(self, program: Program, literal: Literals) -> None:
        self.program, self.literal = program, literal
        self.names = {attribute: name(column.name) for attribute, column in program.columns.items()}

    def text(self) -> str:
        """The first line that fits wins, and the root takes any row."""
        program, lines = self.program, []
        if not program.splits:
            return self.literal.real(program.predictions[0])
        for node, terms in giving_way((self._rule_conditions() if program.rules else self._tree_conditions()).items()):
            when = f"WHEN {_all(terms)} THEN" if node else "ELSE"
            lines.append(f"    {when} {self.literal.real(program.predictions[node])}\n")
        return f"CASE\n{''.join(lines)}  END"

    def _tree_conditions(self) -> dict[int, list[str]]:
        """A split at which rows stay comes after all that is under it."""
        program, paths = self.program, {0: list[str]()}
        for node, split in program.splits.items():
            paths |= {child: [*paths[node], self._leads_to(split, child)] for child in split.shares}
        answering = [node for node in program.answering if node not in program.splits]
        answering += [node for node in reversed(program.answering) if node in program.splits]
        return {node: paths[node] for node in answering}

    def _rule_conditions(self) -> dict[int, list[str]]:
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
            high = self.literal.threshold(self.program.task, test.attribute, float(key)) if key != math.inf else None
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

"""A tree of any size in SQL: tables of steps and answers, and a recursive query that walks a row through them.

A step asks one thing of one cell. A node's first step has the node's number, and any further ones (surrogates, more
thresholds, sharing a row out, the node's own answer) are numbered after the last node.
"""

import math
from collections.abc import Callable, Iterable
from itertools import count

from app.exports.sql_literals import Literals
from app.web.jobs import giving_way
from engine import CLASS_TOLERANCE, SHARE, STAY, Program, Routing, RoutingTest

Threshold = Callable[[int, float], str]

WALK = """(
    WITH RECURSIVE walk(step, part) AS (
      SELECT 0, 1.0
      UNION ALL
      SELECT {next}, {part}
      FROM walk CROSS JOIN steps ON steps.step = walk.step{join}
    )
    {verdict}
  )"""
NEXT = """CASE {cell}
        <= steps.threshold WHEN 1 THEN steps.below WHEN 0 THEN steps.otherwise ELSE steps.missing END"""
ANSWERS = "FROM walk CROSS JOIN answers ON answers.step = walk.step"
LIKELIEST = f"""SELECT label FROM (
      SELECT label, class, sum(walk.part * probability) AS total, max(sum(walk.part * probability)) OVER () AS most
      {ANSWERS} GROUP BY class
    ) WHERE total * (1 + {CLASS_TOLERANCE!r}) >= most ORDER BY class LIMIT 1"""


def walk(program: Program, literal: Literals, names: dict[int, str], threshold: Threshold) -> tuple[list[str], str]:
    """The tables that hold the tree, and the expression that predicts from `cells`."""
    steps = Steps(program, literal, threshold)
    cases = " ".join(f"WHEN {attribute} THEN cells.{name}" for attribute, name in names.items())
    cell = f"CASE steps.cell {cases} ELSE '' END"
    answers, columns, verdict = _answers(program, literal, steps.ends)
    tables = [
        _table(
            "A step compares a cell with a threshold. The walk starts at step 0.",
            "steps(step, cell, threshold, below, otherwise, missing)",
            steps.rows,
        ),
        _table("Where a row ends.", f"answers(step, {columns})", answers),
    ]
    parts = {"next": NEXT.format(cell=cell), "part": "walk.part", "join": "", "verdict": verdict}
    if steps.moves:
        comment = "A step with no cell shares the row out. Others look their cell up here first."
        tables.append(_table(comment, "moves(step, label, next, part)", steps.moves))
        labels = " ".join(
            f"WHEN {attribute} THEN {_key(program, attribute, f'cells.{name}')}" for attribute, name in names.items()
        )
        parts |= {
            "next": f"coalesce(moves.next, {parts['next']})",
            "part": "walk.part * coalesce(moves.part, 1)",
            "join": "\n      LEFT JOIN moves ON moves.step = steps.step"
            f" AND moves.label = CASE steps.cell {labels} ELSE '' END COLLATE BINARY",
        }
    return tables, WALK.format(**parts)


def _folds(program: Program, attribute: int) -> bool:
    column = program.columns[attribute]
    return column.kind == "nominal" and column.form.merge_case


def _key(program: Program, attribute: int, cell: str) -> str:
    return f"lower({cell})" if _folds(program, attribute) else cell


def _table(comment: str, head: str, rows: Iterable[str]) -> str:
    return f"-- {comment}\n{head} AS MATERIALIZED (VALUES\n" + ",\n".join(f"  ({row})" for row in rows) + "\n)"


def _answers(program: Program, literal: Literals, ends: dict[int, int]) -> tuple[list[str], str, str]:
    """The rows and columns of the table of answers, and how to get one prediction from it."""
    if program.task.regression or not program.blends:
        rows = [f"{step}, {literal.real(program.predictions[node])}" for step, node in giving_way(ends.items())]
        return rows, "answer", f"SELECT {'sum(walk.part * answer)' if program.blends else 'answer'} {ANSWERS}"
    rows = [
        f"{step}, {number}, {literal(program.task.classes[number])}, {literal(probability)}"
        for step, node in giving_way(ends.items())
        for number, probability in program.distributions[node].items()
    ]
    return rows, "class, label, probability", LIKELIEST


class Steps:
    def __init__(self, program: Program, literal: Literals, threshold: Threshold) -> None:
        self._program, self._literal, self._threshold = program, literal, threshold
        self._numbers = count(len(program.predictions))
        self.rows: list[str] = []
        self.moves: list[str] = []
        self.ends = {node: node for node in program.answering if node not in program.splits}
        for node, split in giving_way(program.splits.items()):
            # Which fallback applies depends on the split's own cell, so each gets its own chain of surrogates.
            chains = {fallback: self._chain(node, split, fallback) for fallback in sorted(split.fallbacks)}
            self._test(node, split.tests[0], chains[split.missing], chains.get(split.unseen))

    def _chain(self, node: int, split: Routing, fallback: int) -> int:
        """The step for a row that the split's own test cannot place."""
        step = fallback if fallback >= 0 else next(self._numbers)
        if fallback == STAY:
            self.ends[step] = node
        elif fallback == SHARE:
            self.rows.append(f"{step}, NULL, NULL, NULL, NULL, NULL")
            shares = ((child, share) for child, share in split.shares.items() if share > 0)
            self.moves += [f"{step}, '', {child}, {self._literal(share)}" for child, share in shares]
        for surrogate in reversed(split.tests[1:]):
            step = self._test(next(self._numbers), surrogate, step, step)
        return step

    def _test(self, step: int, test: RoutingTest, missing: int, unseen: int | None) -> int:
        if test.exact:  # any threshold will do, to tell an unseen label from a missing one
            self.rows.append(f"{step}, {test.attribute}, 0, {unseen}, {unseen}, {missing}")
            for key, child in test.routes.items():
                label = _key(self._program, test.attribute, self._literal(key))
                self.moves.append(f"{step}, {label}, {child}, 1")
            return step
        *cuts, (_, last) = test.routes.items()
        at = step
        for index, (value, child) in enumerate(cuts or [(math.inf, last)], 1):
            above = next(self._numbers) if index < len(cuts) else last
            threshold = self._threshold(test.attribute, float(value))
            self.rows.append(f"{at}, {test.attribute}, {threshold}, {child}, {above}, {missing}")
            at = above
        return step

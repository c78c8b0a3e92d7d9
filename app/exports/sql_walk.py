"""A tree of any size in SQL: tables of steps and answers, and a recursive query that walks a row through them.

A step asks one thing of one cell. A node's first step has the node's number, and any further ones (surrogates, more
thresholds, sharing a row out, the node's own answer) are numbered after the last node. The steps of an ensemble's
trees are in one table, each tree's numbered on from those before.
"""

import math
from collections.abc import Iterator

from app.exports.sql_literals import MOST_PLAIN_ROWS, Literals, name
from app.web.jobs import giving_way
from engine import CLASS_TOLERANCE, SHARE, STAY, Column, Floats, Program, Routing, RoutingTest, Task

MOST_LINES, MOST_DEPTH = 200, 30  # of a tree that is written as a CASE

WALK = """walk(step, part) AS (
      SELECT {start}
      UNION ALL
      SELECT {next}, {part}
      FROM walk CROSS JOIN steps ON steps.step = walk.step{join}
    )"""
NEXT = """CASE {cell}
        <= steps.threshold WHEN 1 THEN steps.below WHEN 0 THEN steps.otherwise ELSE steps.missing END"""
ANSWERS = "FROM walk CROSS JOIN answers ON answers.step = walk.step"
LIKELIEST = f"""SELECT label FROM (
      SELECT label, class, sum(walk.part * probability) AS total, max(sum(walk.part * probability)) OVER () AS most
      {ANSWERS} GROUP BY class
    ) WHERE total * (1 + {CLASS_TOLERANCE!r}) >= most ORDER BY class LIMIT 1"""
CHEAPEST = """SELECT choice FROM (
      SELECT choice, place, {expected} AS expected, min({expected}) OVER () AS least
      FROM ({shares}) JOIN costs USING (label) GROUP BY place
    ) WHERE expected <= least + {tolerance!r} ORDER BY place LIMIT 1"""
STEPS = "steps(step, cell, threshold, below, otherwise, missing)"
MOVES = (
    "A step with no cell shares the row out. Others look their cell up here first.",
    "moves(step, label, next, part)",
)


def suits_case(program: Program) -> bool:
    """A CASE is slow to prepare if it is large, and cannot share a row between branches."""
    is_small = len(program.answering) <= MOST_LINES and program.depth <= MOST_DEPTH
    return bool(program.rules) or (is_small and not program.blends)


def walk(program: Program, literal: Literals) -> tuple[list[str], str]:
    """The tables that hold the tree, and the expression that predicts from `cells`."""
    steps = Steps(program, literal)
    answers, columns, verdict = _answers(program, literal, steps.ends)
    tables = [
        "".join(literal.table(comment, head, [literal.rows(rows)], is_long=len(rows) > MOST_PLAIN_ROWS))
        for (comment, head), rows in (
            (("A step compares a cell with a threshold. The walk starts at step 0.", STEPS), steps.rows),
            (("Where a row ends.", f"answers(step, {columns})"), answers),
            (MOVES, steps.moves),
        )
        if rows
    ]
    if program.blends and not program.task.rule.is_majority:
        shares = f"SELECT label, sum(walk.part * probability) AS share {ANSWERS} GROUP BY class"
        tables.append("".join(costs(program.task, literal)))
        verdict = cheapest(program.task, shares)
    walked = recursion(program.columns, "0, 1.0", bool(steps.moves))
    return tables, f"(\n    WITH RECURSIVE {walked}\n    {verdict}\n  )"


def costs(task: Task, literal: Literals, weights: Floats | None = None) -> Iterator[str]:
    """The table for `cheapest`. Shares are divided by their class's weight first."""
    matrix, order, _ = task.rule.choice
    labels, divisors = list(map(literal, task.classes)), [1.0] * len(order) if weights is None else weights.tolist()
    batches = (
        literal.rows(
            f"{label}, {literal.real(weight)}, {place}, {labels[choice]}, {literal.real(cost)}"
            for label, weight, cost in zip(labels, divisors, matrix[:, choice].tolist(), strict=True)
        )
        for place, choice in giving_way(enumerate(order.tolist(), 1))
    )
    comment = "The cost of each choice for a row of each label. A tie goes to the earlier place."
    return literal.table(comment, "costs(label, weight, place, choice, cost)", batches, matrix.size > MOST_PLAIN_ROWS)


def cheapest(task: Task, shares: str) -> str:
    """The class by a cut-off or costs. `shares` selects each `label` with its `share`."""
    expected = "sum(share / weight * cost) / sum(share / weight)"
    return CHEAPEST.format(expected=expected, shares=shares, tolerance=task.rule.choice.tolerance)


def recursion(columns: dict[int, Column], start: str, has_moves: bool) -> str:
    """Defines `walk`: every step that a row reaches from `start`, with its part of the row."""
    cells = {attribute: f"cells.{name(column.name)}" for attribute, column in columns.items()}
    cases = " ".join(f"WHEN {attribute} THEN {cell}" for attribute, cell in cells.items())
    following = NEXT.format(cell=f"CASE steps.cell {cases} ELSE '' END")
    if not has_moves:
        return WALK.format(start=start, next=following, part="walk.part", join="")
    labels = " ".join(
        f"WHEN {at} THEN {f'lower({cell})' if _folds(columns[at]) else cell}" for at, cell in cells.items()
    )
    return WALK.format(
        start=start,
        next=f"coalesce(moves.next, {following})",
        part="walk.part * coalesce(moves.part, 1)",
        join="\n      LEFT JOIN moves ON moves.step = steps.step"
        f" AND moves.label = CASE steps.cell {labels} ELSE '' END COLLATE BINARY",
    )


def _folds(column: Column) -> bool:
    return column.kind == "nominal" and column.form.merge_case


def _answers(program: Program, literal: Literals, ends: dict[int, int]) -> tuple[list[str], str, str]:
    """The rows and columns of the table of answers, and how to get one prediction from it."""
    if program.task.regression or not program.blends:
        rows = [f"{step}, {literal.real(program.predictions[node])}" for step, node in giving_way(ends.items())]
        return rows, "answer", f"SELECT {'sum(walk.part * answer)' if program.blends else 'answer'} {ANSWERS}"
    rows = [
        f"{step}, {number}, {literal(program.task.classes[number])}, {literal(probability)}"
        for step, node in giving_way(ends.items())
        for number, probability in program.deciding[node].items()
    ]
    return rows, "class, label, probability", LIKELIEST


class Steps:
    """They are numbered from `first` to just before `end`."""

    def __init__(self, program: Program, literal: Literals, first: int = 0) -> None:
        self._program, self._literal = program, literal
        self.first, self.end = first, first + len(program.predictions)
        self.rows: list[str] = []
        self.moves: list[str] = []
        self.ends = {first + node: node for node in program.answering if node not in program.splits}
        for node, split in giving_way(program.splits.items()):
            # Which fallback applies depends on the split's own cell, so each gets its own chain of surrogates.
            chains = {fallback: self._chain(node, split, fallback) for fallback in sorted(split.fallbacks)}
            self._test(first + node, split.tests[0], chains[split.missing], chains.get(split.unseen))

    def _further(self) -> int:
        self.end += 1
        return self.end - 1

    def _chain(self, node: int, split: Routing, fallback: int) -> int:
        """The step for a row that the split's own test cannot place."""
        step = self.first + fallback if fallback >= 0 else self._further()
        if fallback == STAY:
            self.ends[step] = node
        elif fallback == SHARE:
            self.rows.append(f"{step}{f', {self._literal(None)}' * 5}")
            shares = ((self.first + child, share) for child, share in split.shares.items() if share > 0)
            self.moves += [f"{step}, {self._literal('')}, {child}, {self._literal(share)}" for child, share in shares]
        for surrogate in reversed(split.tests[1:]):
            step = self._test(self._further(), surrogate, step, step)
        return step

    def _test(self, step: int, test: RoutingTest, missing: int, unseen: int | None) -> int:
        if test.exact:  # any threshold will do, to tell an unseen label from a missing one
            self.rows.append(f"{step}, {test.attribute}, 0, {unseen}, {unseen}, {missing}")
            folds = _folds(self._program.columns[test.attribute])
            for key, child in test.routes.items():
                label = self._literal.lower(str(key)) if folds else self._literal(key)
                self.moves.append(f"{step}, {label}, {self.first + child}, 1")
            return step
        *cuts, (_, last) = test.routes.items()
        at = step
        for index, (value, child) in enumerate(cuts or [(math.inf, last)], 1):
            above = self._further() if index < len(cuts) else self.first + last
            threshold = self._literal.threshold(self._program.task, test.attribute, float(value))
            self.rows.append(f"{at}, {test.attribute}, {threshold}, {self.first + child}, {above}, {missing}")
            at = above
        return step

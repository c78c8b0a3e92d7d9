"""The rows that a phone shows beside the ballot."""

from typing import NamedTuple

from app.explanations.nodes import settled
from app.runs.rows import RowQuery, in_sample, reaching, rows_at
from app.runs.view import View
from app.web.figures import amount, short
from engine import member_sample

MOST_ROWS, MOST_COLUMNS = 30, 20


class NodeRows(NamedTuple):
    columns: list[str]
    lines: list[list[str | None]]
    total: int


def node_rows(view: View) -> NodeRows | None:
    """In an ensemble, the last column has what tells this tree's rows from the others'."""
    if len(view.task.attributes) > MOST_COLUMNS:
        return None
    rows = rows_at(view.model, RowQuery(node=view.node, limit=MOST_ROWS), view.member if view.ensemble else None)
    if not view.ensemble and (name := view.task.weight_name):
        return NodeRows([*rows.columns, name], [[*row.cells, amount(row.weight)] for row in rows.rows], rows.total)
    if not view.ensemble:
        return NodeRows(rows.columns, [row.cells for row in rows.rows], rows.total)
    sample = member_sample(view.ensemble, view.member)
    heading, figures = "Drawn" if sample.weights is None else "Weight", [row.weight for row in rows.rows]
    if sample.residuals is not None:
        here, _ = in_sample(sample, *reaching(view.tree.node(view.node), "train"))
        heading, figures = "Residual", [settled(view.tree.task, r) for r in sample.residuals[here[:MOST_ROWS]].tolist()]
    lines = [[*row.cells, short(figure)] for row, figure in zip(rows.rows, figures, strict=True)]
    return NodeRows([*rows.columns, heading], lines, rows.total)

"""What someone other than its owner may do with a run. Every way of opening a run comes through here."""

import threading
from dataclasses import replace
from typing import Literal

from app.datasets.service import is_bundled, used_columns
from app.errors import Forbidden, NotFound, Unavailable, with_api_hint
from app.runs.query import ViewQuery
from app.storage import RunRow
from app.web.budget import Budget
from app.web.jobs import LARGE_CELLS

# The outline is the tree as it stands, with its accuracy. All else can give an undecided node's scores away.
Need = Literal["outline", "copy", "everything", "change"]

BURST_CELLS, BURST_SECONDS = 200_000_000, 20  # of large runs, for all of a process's viewers together


def is_sealed(row: RunRow) -> bool:
    """Whether the room is voting, and has not been shown the answer."""
    return row.question is not None and not row.question.revealed


def wall_step(row: RunRow) -> int | None:
    """The earlier step that is on the projector, if any. A vote is always about the latest."""
    return ViewQuery(row.projector.query).step if row.projector and not is_sealed(row) else None


def is_forkable(row: RunRow) -> bool:
    """A fork's first step would give away the scores that the room has yet to see."""
    return not (is_sealed(row) or (row.projector and row.projector.hides_scores))


def admitted(row: RunRow | None, caller: str | None, need: Need) -> RunRow:
    """The run as the caller may know it. A viewer's settings name no column that is left out.

    A run's table holds just the columns that its settings name. So neither a viewer's model nor a fork, which stores
    these settings, has anything else to give away.
    """
    if row is None or (row.owner != caller and not row.shared):
        gone = NotFound("There is no such run of yours. It may have been deleted, or its owner has not shared it.")
        raise with_api_hint(gone, "Check its id and your key.")
    if row.owner == caller:
        return row
    if need == "change":
        raise Forbidden("This run belongs to someone else. Fork it to get a copy that you can change.")
    if need != "outline" and is_sealed(row):
        raise Forbidden("The room is voting on the next split. This opens again once the answer is revealed.")
    if need == "copy" and not is_forkable(row):
        raise Forbidden("The projector is hiding the scores of the next split. You can fork once they are revealed.")
    if need == "everything" and row.is_presented:
        raise Forbidden("This run is being presented, so you see what the projector does. This opens again afterwards.")
    settings = row.settings if is_bundled(row.dataset) else row.settings | {"columns": used_columns(row.settings)}
    return replace(row, settings=settings, origin=None, fork_code=None)


class ViewerBudget:
    """A budget that all viewers share, so that opening and forking large runs cannot tie up the server."""

    def __init__(self) -> None:
        self._budget, self._lock = Budget(BURST_CELLS, BURST_SECONDS), threading.Lock()

    def charge(self, cells: int) -> None:
        if cells < LARGE_CELLS:
            return
        with self._lock:
            if self._budget.is_spent("viewers"):
                raise Unavailable("Many people are exploring large shared runs just now. Try again in a moment.")
            self._budget.spend("viewers", cells)

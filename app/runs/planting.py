"""A tree on a table of our own, for showing. Nothing is stored, and the server's limits are not for it."""

from app.datasets.reading import FileTable
from engine import NO_LIMITS, Model, Settings, Task, design


def planted(asked: Settings, table: FileTable, whole: bool) -> Model:
    """With an undecided root."""
    settings, roles = design(asked, table, NO_LIMITS, whole)
    return Model.planted(Task(settings, table, roles, None, NO_LIMITS))

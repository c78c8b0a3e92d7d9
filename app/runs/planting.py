"""A tree on a table of our own, for showing. Nothing is stored, and the server's limits are not for it."""

from app.datasets.reading import FileTable
from engine.data.task import NO_LIMITS, Task, design
from engine.model import Model
from engine.settings import Settings


def planted(asked: Settings, table: FileTable, whole: bool) -> Model:
    """With an undecided root."""
    settings, roles = design(asked, table, NO_LIMITS, whole)
    return Model.planted(Task(settings, table, roles, None, NO_LIMITS))

"""From a table and settings to a model whose root is undecided."""

from typing import Any

from engine.data.design import design
from engine.data.frames import as_table
from engine.data.table import Table
from engine.data.task import NO_LIMITS, Files, Limits, Part, Task
from engine.ensembles.ensemble import Ensemble
from engine.model import Model
from engine.settings import Settings
from engine.tree_model import TreeModel


def start(
    table: Any, target: object = None, *, validation_dataset: Any = None, test_dataset: Any = None, **settings: Any
) -> Model:
    """Tables are dicts of columns, or pandas or polars frames. The settings are the fields of `Settings`."""
    given: dict[Part, Any] = {"validation": validation_dataset, "test": test_dataset}
    data, files = as_table(table), {part: as_table(file) for part, file in given.items() if file is not None}
    asked = Settings.checked(settings | {"target": None if target is None else str(target)})
    return planted(asked, data, files)


def planted(
    asked: Settings, table: Table, files: Files | None = None, limits: Limits = NO_LIMITS, whole: bool = False
) -> Model:
    """With an undecided root. A `whole` table holds no rows out unless asked to."""
    in_force, roles = design(asked, table, limits, whole, files or ())
    task = Task(in_force, table, roles, files, limits)
    task.check_files()
    return planted_on(task)


def planted_on(task: Task) -> Model:
    return Ensemble.planted(task) if task.settings.ensemble else TreeModel.planted(task)

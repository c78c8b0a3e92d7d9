"""A run carried over to an edited copy of its table, so that the edit is all that differs."""

import numpy as np

from app.datasets.reading import FileTable
from app.datasets.service import Edit
from app.errors import Refusal
from engine import PARTS, Column, Floats, Role, Roles, Task, design, frequencies, is_in

FIRST_ROW = 2  # of the edited table's CSV, after its header


def rows_removed(old: FileTable, edit: Edit, new: FileTable) -> list[int]:
    """The old rows that the new table lacks: those asked for, and any that reading left out, such as a blank one."""
    written = np.delete(np.arange(old.about.rows), edit.removed)
    read = new.row_numbers - FIRST_ROW
    removed: list[int] = np.setdiff1d(np.arange(old.about.rows), written[read[read < len(written)]]).tolist()
    return removed


def task_after(old: Task, dataset_id: str, table: FileTable, removed: list[int]) -> Task:
    """With the same settings, and each row in the role that it had, unless a column says which are held out."""
    target = table.column(old.target.name, old.target.kind, old.settings.orders.get(old.target.name))
    kept = np.delete(old.roles, removed, axis=-1)
    roles = _roles(kept, target) if kept.ndim == 1 else _parted(kept, target, frequencies(table, old.settings.columns))
    shares = {  # none of a part whose last row has gone
        "validation": old.settings.validation if is_in(roles, "validation").any() else 0.0,
        "test": old.settings.test if is_in(roles, "test").any() else 0.0,
    }
    asked = old.settings.model_copy(update={"dataset": dataset_id, "samples": None} | shares)
    settings, drawn = design(asked, table, old.limits, files=old.files)
    if settings.hold_out_by is not None:
        roles = drawn
    elif roles.ndim == 1:
        roles[~is_in(drawn, *PARTS)] = Role.UNUSED
    settings = settings.model_copy(update=shares | {"samples": _samples(old, removed, roles)})
    return Task(settings, table, roles, old.files, old.limits)


def _samples(old: Task, removed: list[int], roles: Roles) -> list[list[int]] | None:
    """A book's own samples draw the rows that they drew, if those still train."""
    if not old.settings.samples:
        return None
    kept = np.delete(np.arange(len(old.table)), removed)
    place = np.zeros(len(old.table), np.int64)  # among the new training rows, from 1
    place[kept] = (is_in(roles, "train") * np.cumsum(is_in(roles, "train")))[: len(kept)]
    places = [0, *place[old.rows["train"]].tolist()]
    samples = [[places[row] for row in sample if places[row]] for sample in old.settings.samples]
    if [] in samples:
        raise Refusal(
            f"Tree {samples.index([]) + 1} would have none of the rows of its given sample. Keep one of them."
        )
    return samples


def _roles(kept: Roles, target: Column) -> Roles:
    """New rows train, and so do those that had no target. As in any run, every class has a row that trains."""
    roles = np.full(len(target.values), Role.TRAIN, np.uint8)
    roles[: len(kept)] = np.where(kept == Role.UNUSED, Role.TRAIN, kept)
    roles[np.isnan(target.values)] = Role.UNUSED
    roles[_first_untrained(roles, target)] = Role.TRAIN
    return roles


def _parted(kept: Roles, target: Column, sizes: Floats) -> Roles:
    """The same for counts. As many of a row's cases stay held out as it still has, and the rest train."""
    roles, sizes = np.zeros((len(PARTS), len(sizes))), np.where(np.isnan(target.values), 0, sizes)
    roles[:, : kept.shape[1]] = kept
    roles[Role.TEST] = np.minimum(roles[Role.TEST], sizes)
    roles[Role.VALIDATION] = np.minimum(roles[Role.VALIDATION], sizes - roles[Role.TEST])
    roles[Role.TRAIN] = sizes - roles[Role.TEST] - roles[Role.VALIDATION]
    rows = _first_untrained(roles, target)
    roles[:, rows], roles[Role.TRAIN, rows] = 0, sizes[rows]
    return roles


def _first_untrained(roles: Roles, target: Column) -> list[int]:
    """The first row of each class that has no training row."""
    classes = np.where(is_in(roles, *PARTS), 0 if target.kind == "numeric" else target.values, -1)
    untrained = np.setdiff1d(classes[classes >= 0], classes[is_in(roles, "train")])
    return [int(np.argmax(classes == each)) for each in untrained]

"""What a run's user should know about its rows before trusting a score."""

from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Bools
from engine.data.copies import overlaps, row_hashes
from engine.data.sampling import Role
from engine.text import counted, listed, quoted

if TYPE_CHECKING:
    from engine.data.task import Task


def notes_on(task: "Task") -> list[str]:
    notes = task.overlap, _copies(task), *_on_validation_file(task), _no_target(task), _rare_classes(task)
    return [note for note in notes if note]


def overlap_of(task: "Task") -> str | None:
    """Says so if held-out rows are training rows too, beyond what chance explains."""
    train, copies = task.rows["train"], task.copies
    if task.validation_table is not None and len(task.parts["validation"]):
        held = task.parts["validation"]
        table, validation = row_hashes(task.values), row_hashes([*held.attributes, held.target])
        originals = train if copies is None else train[np.unique(copies[train], return_index=True)[1]]
        same = np.array_equal(np.sort(table[task.roles != Role.UNUSED]), np.sort(validation))
        if same or overlaps(table[originals], validation):
            count = np.count_nonzero(np.isin(validation, table[train]))
            return (
                f"{count:,} of the {counted(len(validation), 'validation row')} {'is' if count == 1 else 'are'} also "
                "among the training rows, so the validation score is optimistic. Validate on other rows."
            )
    # A run keeps the roles that it was given, whatever has become of its rows or of the rule for copies.
    if copies is not None and (count := np.count_nonzero(np.isin(copies[_held_out(task)], copies[train]))):
        return (
            f"{counted(int(count), 'held-out row')} {'has a copy' if count == 1 else 'have copies'} among the training "
            "rows, so the score is optimistic. A new run would keep copies together."
        )
    return None


def unknown_classes(task: "Task") -> tuple[list[str], int]:
    """The classes that only the validation file has, and their number of rows."""
    table = task.validation_table
    if table is None or task.regression:
        return [], 0
    own = table.column(str(table.match(task.target.name)), "nominal")
    is_unknown = replace(task.target, kind="nominal").encode(own.labels) < 0
    return list(compress(own.labels, is_unknown)), int(np.count_nonzero(own.decoded(is_unknown) == 1))


def _copies(task: "Task") -> str | None:
    if (copies := task.copies) is None:
        return None
    count = np.count_nonzero(copies != np.arange(len(copies)))
    where = "in every fold" if task.overlap else "in the hold-out and in every fold"
    return (
        f"{count:,} rows are copies of other rows in the columns used, more than chance explains. "
        f"Copies stay together {where}."
    )


def _on_validation_file(task: "Task") -> list[str]:
    if task.validation_table is None:
        return []
    notes, (classes, rows) = list(task.doubts), unknown_classes(task)
    counted_wrong = task.target.kind == "nominal"  # an ordinal's unknown label has no place in its order
    if classes:
        notes.append(
            f"The validation file has classes that the training file lacks: {listed(classes, 8)}, "
            f"in {counted(rows, 'row')}. Such rows {'count as errors' if counted_wrong else 'are left out'}."
        )
    if blank := len(task.validation_table) - len(task.parts["validation"]) - rows * (not counted_wrong):
        notes.append(f"Left out: {counted(blank, 'validation row')} with no {quoted(task.target.name)}.")
    return notes


def _no_target(task: "Task") -> str | None:
    dropped = int((task.roles == Role.UNUSED).sum())
    return f"Left out: {counted(dropped, 'row')} with no {quoted(task.target.name)}." if dropped else None


def _rare_classes(task: "Task") -> str | None:
    if task.regression or not (task.settings.validation or task.settings.test):
        return None
    held = np.bincount(task.target.values[_held_out(task)].astype(np.int64), minlength=len(task.classes))
    rare = [task.classes[label] for label in np.flatnonzero(held == 0)]
    return f"Too rare to hold out, so only in training: {listed(rare)}." if rare else None


def _held_out(task: "Task") -> Bools:
    return np.isin(task.roles, (Role.VALIDATION, Role.TEST))

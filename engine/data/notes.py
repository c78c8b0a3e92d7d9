"""What a run's user should know about its rows before trusting a score."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Bools
from engine.data.copies import Bits, overlaps, row_hashes
from engine.data.holding_out import dividing_column
from engine.data.sampling import PARTS, Part, is_in
from engine.text import counted, listed, quoted

if TYPE_CHECKING:
    from engine.data.task import Task

NAMES: dict[Part, str] = {"train": "training", "validation": "validation", "test": "test"}


def notes_on(task: "Task") -> list[str]:
    on_files = [*task.doubts, *(note for part in task.files for note in _on_file(task, part))]
    notes = task.overlap, task.test_overlap, _by_column(task), _copies(task), *on_files, _no_target(task)
    return [note for note in dict.fromkeys((*notes, *_on_weights(task), _unplaced(task), _rare_classes(task))) if note]


def overlap_of(task: "Task", part: Part) -> str | None:
    """Says so if held-out rows are training rows too, beyond what chance explains."""
    train, copies = task.rows["train"], task.copies
    if part in task.files and len(task.parts[part]):
        table, held = row_hashes(task.values), _hashes(task, part)
        originals = train if copies is None else train[np.unique(copies[train], return_index=True)[1]]
        others = _hashes(task, "validation") if part == "test" else held[:0]
        same = any(np.array_equal(np.sort(rows), np.sort(held)) for rows in (table[is_in(task.roles, *PARTS)], others))
        if same or overlaps(np.append(table[originals], others), held):
            count = np.count_nonzero(np.isin(held, np.append(table[train], others)))
            return (
                f"{count:,} of the {counted(len(held), f'{part} row')} {'is' if count == 1 else 'are'} also among the "
                f"training{' or validation' * bool(len(others))} rows, so the {part} score is optimistic. "
                f"{'Test' if part == 'test' else 'Validate'} on other rows."
            )
    if copies is None or (part == "test" and part in task.files):
        return None
    # A run keeps the roles that it was given, whatever has become of its rows or of the rule for copies.
    if count := np.count_nonzero(np.isin(copies[_held_out(task) & ~is_in(task.roles, "train")], copies[train])):
        cure = " A new run would keep copies together." * (not task.settings.hold_out_by)
        return (
            f"{counted(int(count), 'held-out row')} {'has a copy' if count == 1 else 'have copies'} among the training "
            f"rows, so the score is optimistic.{cure}"
        )
    return None


def unknown_classes(task: "Task", part: Part) -> tuple[list[str], int]:
    """The classes that only this part's file has, and their number of rows."""
    if task.regression:
        return [], 0
    own = task.files[part].column(str(task.files[part].match(*task.target.names)), "nominal")
    is_unknown = replace(task.target, kind="nominal").encode(own.labels) < 0
    return list(compress(own.labels, is_unknown)), int(np.count_nonzero(own.decoded(is_unknown) == 1))


def _hashes(task: "Task", part: Part) -> Bits:
    return row_hashes([*task.parts[part].attributes, task.parts[part].target])


def _by_column(task: "Task") -> str | None:
    if (column := dividing_column(task.settings, task.table)) is None:
        return None
    if partition := task.settings.partition:
        marks = {part: [label for label in partition if partition[label] == part] for part in PARTS}
        said = [f"{listed(labels)} for {NAMES[part]}" for part, labels in marks.items() if labels]
    else:
        spans = {part: column.values[is_in(task.roles, part)] for part in PARTS}
        said = [
            f"{NAMES[part]} rows from {column.spell(values.min())} to {column.spell(values.max())}"
            for part, values in spans.items()
            if len(values)
        ]
    return f"Held out by {quoted(column.name)}: {'; '.join(said)}."


def _copies(task: "Task") -> str | None:
    if (copies := task.copies) is None:
        return None
    if not (count := np.count_nonzero(copies != np.arange(len(copies)))):  # only those that a weight stands for
        return None
    where = "in every fold" if task.overlap or task.settings.hold_out_by else "in the hold-out and in every fold"
    return (
        f"{count:,} rows are copies of other rows in the columns used, more than chance explains. "
        f"Copies stay together {where}."
    )


def _on_file(task: "Task", part: Part) -> list[str]:
    notes, (classes, rows) = [], unknown_classes(task, part)
    counted_wrong = task.target.kind == "nominal"  # an ordinal's unknown label has no place in its order
    if classes:
        notes.append(
            f"The {part} file has classes that the training file lacks: {listed(classes, 8)}, "
            f"in {counted(rows, 'row')}. Such rows {'count as errors' if counted_wrong else 'are left out'}."
        )
    is_weighted = bool(len(task.parts[part].size))
    if (blank := len(task.files[part]) - len(task.parts[part]) - rows * (not counted_wrong)) > 0:
        lacking = f"no {quoted(task.target.name)}{' or no weight' * is_weighted}"
        notes.append(f"Left out: {counted(blank, f'{part} row')} with {lacking}.")
    if len(task.sizes) and not is_weighted:
        notes.append(f"The {part} file has no column of weights, so each of its rows counts once.")
    return notes


def _no_target(task: "Task") -> str | None:
    dropped = int(np.isnan(task.target.values).sum())
    return f"Left out: {counted(dropped, 'row')} with no {quoted(task.target.name)}." if dropped else None


def _on_weights(task: "Task") -> Iterator[str]:
    if not task.weight_name:
        return
    name, train = quoted(task.weight_name), task.parts["train"]
    if rows := int(np.count_nonzero(~np.isnan(task.target.values) & (task.sizes == 0))):
        yield f"Left out: {counted(rows, 'row')} whose {name} is 0 or blank."
    if task.roles.ndim > 1:
        yield (
            f"By {name}, a row stands for several cases, which are held out one by one. "
            "If these are survey weights, scale them to average 1."
        )
    if train.n < len(train) / 2:
        yield (
            f"By {name}, the {len(train):,} training rows count as only {train.n:,.3g}, in size limits, tests and "
            "pruning too. If they are survey weights, scale them to average 1."
        )


def _unplaced(task: "Task") -> str | None:
    if (column := dividing_column(task.settings, task.table)) is None:
        return None
    dropped = int((np.isnan(column.values) & ~np.isnan(task.target.values)).sum())
    return f"Left out: {counted(dropped, 'row')} with no {quoted(column.name)}." if dropped else None


def _rare_classes(task: "Task") -> str | None:
    if task.regression or not _held_out(task).any():
        return None
    held, trained = (
        np.bincount(task.target.values[rows].astype(np.int64), minlength=len(task.classes)) > 0
        for rows in (_held_out(task), is_in(task.roles, "train"))
    )
    rare = "Only in training" if task.settings.hold_out_by else "Too rare to hold out, so only in training"
    lines = {rare: trained & ~held, "Only among the held-out rows, so never predicted": held & ~trained}
    said = [f"{why}: {listed(compress(task.classes, which))}." for why, which in lines.items() if which.any()]
    return " ".join(said) or None


def _held_out(task: "Task") -> Bools:
    return is_in(task.roles, "validation", "test")

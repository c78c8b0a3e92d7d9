"""What a run's user should know about its rows before trusting a score."""

from typing import TYPE_CHECKING

import numpy as np

from app.tables.model import counted, listed, quoted
from engine.arrays import Bools
from engine.copies import overlaps, row_hashes
from engine.sampling import Role

if TYPE_CHECKING:
    from app.services.study import Study


def notes_on(study: "Study") -> list[str]:
    notes = study.overlap, _copies(study), *_on_validation_file(study), _no_target(study), _rare_classes(study)
    return [note for note in notes if note]


def overlap_of(study: "Study") -> str | None:
    """Says so if held-out rows are training rows too, beyond what chance explains."""
    train, copies = study.rows["train"], study.copies
    if study.validation_table is not None and len(study.parts["validation"]):
        table, validation = row_hashes(study.values), row_hashes(list(study.parts["validation"].values))
        originals = train if copies is None else train[np.unique(copies[train], return_index=True)[1]]
        same = np.array_equal(np.sort(table[study.roles != Role.UNUSED]), np.sort(validation))
        if same or overlaps(table[originals], validation):
            count = np.count_nonzero(np.isin(validation, table[train]))
            return (
                f"{count:,} of the {counted(len(validation), 'validation row')} {'is' if count == 1 else 'are'} also "
                "among the training rows, so the validation score is optimistic. Validate on other rows."
            )
    # A run keeps the roles that it was given, whatever has become of its rows or of the rule for copies.
    if copies is not None and (count := np.count_nonzero(np.isin(copies[_held_out(study)], copies[train]))):
        return (
            f"{counted(int(count), 'held-out row')} {'has a copy' if count == 1 else 'have copies'} among the training "
            "rows, so the score is optimistic. A new run would keep copies together."
        )
    return None


def unknown_classes(study: "Study") -> tuple[list[str], int]:
    """The classes that only the validation file has, and their number of rows."""
    table = study.validation_table
    if table is None or study.regression:
        return [], 0
    name = str(table.match(study.target.name))
    given = ~np.isnan(table.contents.values[table.position(name)])
    cells = table.text(name).filter(given & ~(table.encoded(study.target) >= 0))
    cells = cells.filter(study.target.form.tidy(cells).is_not_null())
    return cells.unique(maintain_order=True).to_list(), len(cells)


def _copies(study: "Study") -> str | None:
    if (copies := study.copies) is None:
        return None
    count = np.count_nonzero(copies != np.arange(len(copies)))
    where = "in every fold" if study.overlap else "in the hold-out and in every fold"
    return (
        f"{count:,} rows are copies of other rows in the columns used, more than chance explains. "
        f"Copies stay together {where}."
    )


def _on_validation_file(study: "Study") -> list[str]:
    if study.validation_table is None:
        return []
    notes, (classes, rows) = list(study.doubts), unknown_classes(study)
    counted_wrong = study.target.kind == "nominal"  # an ordinal's unknown label has no place in its order
    if classes:
        notes.append(
            f"The validation file has classes that the training file lacks: {listed(classes, 8)}, "
            f"in {counted(rows, 'row')}. Such rows {'count as errors' if counted_wrong else 'are left out'}."
        )
    if blank := study.validation_table.about.rows - len(study.parts["validation"]) - rows * (not counted_wrong):
        notes.append(f"Left out: {counted(blank, 'validation row')} with no {quoted(study.target.name)}.")
    return notes


def _no_target(study: "Study") -> str | None:
    dropped = int((study.roles == Role.UNUSED).sum())
    return f"Left out: {counted(dropped, 'row')} with no {quoted(study.target.name)}." if dropped else None


def _rare_classes(study: "Study") -> str | None:
    if study.regression or not (study.settings.validation or study.settings.test):
        return None
    held = np.bincount(study.target.values[_held_out(study)].astype(np.int64), minlength=len(study.classes))
    rare = [study.classes[label] for label in np.flatnonzero(held == 0)]
    return f"Too rare to hold out, so only in training: {listed(rare)}." if rare else None


def _held_out(study: "Study") -> Bools:
    return np.isin(study.roles, (Role.VALIDATION, Role.TEST))

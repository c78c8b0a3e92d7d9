"""A learning task: a table, its target and attributes, and its training and held-out rows. Never changes."""

from copy import copy
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.data.column import Column
from engine.data.copies import copy_groups
from engine.data.matrix import Kind, Matrix
from engine.data.notes import notes_on, overlap_of, unknown_classes
from engine.data.sampling import Role, hold_out
from engine.data.table import Table
from engine.data.target import target_of
from engine.errors import Refusal, TooLarge
from engine.growth.entries import MAX_CLASSES, MAX_ROWS
from engine.growth.parameters import NO_LIMIT, Criterion
from engine.growth.training import Training
from engine.memo import Memo, cached_property
from engine.text import listed, quoted, unknown_column

if TYPE_CHECKING:  # Settings imports the pruning methods, which import this
    from engine.settings import Settings

Part = Literal["train", "validation", "test"]
PARTS: dict[Part, Role] = {"train": Role.TRAIN, "validation": Role.VALIDATION, "test": Role.TEST}
Roles = NDArray[np.uint8]
Kept = TypeVar("Kept", bound="Settings")

TARGET_RANGE = 1e-140, 1e140  # squares of anything beyond do not fit in a float
MAX_CHAID_CATEGORIES = 500  # merging takes the cube of their number
MAX_STATS = 100_000_000  # nodes times classes, and categories times classes


class Limits(NamedTuple):
    """What a server allows. The defaults are all that the kernels can take."""

    max_nodes: int = NO_LIMIT
    max_classes: int = MAX_CLASSES
    max_cells: int = 2**62


NO_LIMITS = Limits()


class Task:
    residuals_of: "Task | None" = None  # the ensemble's own, if this is that of a tree on its residuals

    def __init__(
        self, settings: "Settings", table: Table, roles: Roles, validation: Table | None, limits: Limits
    ) -> None:
        """`settings` are those in force, as `design` gives them."""
        self.settings, self.table, self.roles, self.validation_table = settings, table, roles, validation
        self.limits = limits
        columns = {
            name: table.column(name, kind, settings.orders.get(name))
            for name, kind in settings.columns.items()
            if kind != "ignore"
        }
        self.target = target_of(columns.pop(str(settings.target)))
        self.attributes = list(columns.values())
        self.classes = self.target.labels
        self.regression = self.target.kind == "numeric"

        self.rows: dict[Part, Ints] = {part: np.flatnonzero(roles == role) for part, role in PARTS.items()}
        """Each part's rows in `table`; the validation rows are in `validation_table`, if there is one."""
        self.values = [column.values for column in (*self.attributes, self.target)]
        self.parts = {part: self._matrix(self.values, rows) for part, rows in self.rows.items()}
        self.doubts: list[str] = []  # about how to read the validation file
        if validation is not None:
            found = [validation.encoded(column) for column in (*self.attributes, self.target)]
            values, self.doubts = [each.values for each in found], [each.doubt for each in found if each.doubt]
            self.rows["validation"] = np.flatnonzero(np.isfinite(values[-1]))
            self.parts["validation"] = self._matrix(values, self.rows["validation"])

        self.memo, self._sorted = Memo(), Memo(len(self.attributes))
        train = self.parts["train"]
        max_nodes = min(limits.max_nodes, MAX_STATS // max(len(self.classes), 1))
        params = settings.parameters(len(train), any(np.isnan(column).any() for column in train.attributes), max_nodes)
        self.training = Training(train, params, self._class_weight())

    def of_member(self, training: Training, on_residuals: bool) -> "Task":
        """For one tree of this task's ensemble. Residuals are a numeric target that only the training rows have."""
        task = copy(self)
        task.training, task.memo = training, Memo()
        if on_residuals:
            task.residuals_of = self
            for name in ("target_range", "baseline_losses"):
                vars(task).pop(name, None)
            residuals = np.full(len(self.roles), np.nan)
            residuals[self.rows["train"]] = training.data.target
            task.target, task.classes, task.regression = target_of(Column("Residual", "numeric", residuals)), (), True
            task.values, task.validation_table = [*self.values[:-1], residuals], None
            task.rows = {part: rows if part == "train" else rows[:0] for part, rows in self.rows.items()}
            task.parts = dict.fromkeys(PARTS, training.data.take(np.arange(0))) | {"train": training.data}
            criterion = Criterion(training.params.criterion).name.lower()
            task.settings = self.settings.model_copy(update={"criterion": criterion, "class_weight": None})
        return task

    @property
    def cells(self) -> int:
        """Of the training rows: a measure of the work that growing takes."""
        return self.training.data.attributes.size + len(self.training.data)

    @property
    def nbytes(self) -> int:
        return self._own_bytes + self.training.nbytes + self.memo.nbytes + self._sorted.nbytes

    @cached_property
    def _own_bytes(self) -> int:
        held = self.parts["validation"].nbytes + self.parts["test"].nbytes
        table = self.validation_table.nbytes if self.validation_table else 0
        return held + sum(rows.nbytes for rows in self.rows.values()) + table

    @cached_property
    def target_range(self) -> tuple[float, float]:
        """Of the training rows."""
        return float(self.parts["train"].target.min()), float(self.parts["train"].target.max())

    @cached_property
    def baseline_losses(self) -> dict[Part, float]:
        """Wrong rows, or the sum of squared errors, of the training rows' most common class or mean."""
        guess = np.array(self.target.baseline(self.parts["train"].target))
        return {part: float(self.target.losses(guess, data.target).sum()) for part, data in self.parts.items()}

    @cached_property
    def notes(self) -> list[str]:
        return notes_on(self)

    @cached_property
    def overlap(self) -> str | None:
        """The note that held-out rows are training rows too, if they are."""
        return overlap_of(self)

    @property
    def copies(self) -> Ints | None:
        """For each row of the table, the first of which it is a copy. None unless the table has copies."""
        return self.memo.fetch("copies", lambda: copy_groups(self.values))

    def groups(self, rows: Ints) -> Ints | None:
        """Which of these rows of the table must stay together."""
        return None if (copies := self.copies) is None else copies[rows]

    def check_validation_classes(self) -> None:
        """Refuse a validation file of which no row can be predicted rightly."""
        if self.validation_table is None or (len(target := self.parts["validation"].target) and self.regression):
            return
        if not (target >= 0).any():
            name, classes = quoted(self.target.name), unknown_classes(self)[0]
            raise Refusal(
                f"The validation file's classes of {name} are {listed(classes)}, but the training file's are "
                f"{listed(self.classes)}. Spell them alike, or choose another file."
                if classes
                else f"{name} is empty in every row of the validation file. Choose another file."
            )

    @property
    def judged_on(self) -> Part:
        """The rows that a figure is about when none are named. Never the test rows."""
        return "validation" if len(self.parts["validation"]) else "train"

    def part(self, part: Part) -> Matrix:
        """Rows that someone has asked for."""
        if not len(self.parts[part]):
            raise Refusal(f"This run has no {part} rows. Start one with {part} above 0, or ask for the training rows.")
        return self.parts[part]

    def attribute(self, name: str) -> int:
        """An attribute's number."""
        names = [column.name for column in self.attributes]
        if name in names:
            return names.index(name)
        if name in self.table.names:
            why = "the target" if name == self.target.name else "left out of this run"
            raise Refusal(f"{quoted(name)} is {why}. The attributes are {listed(names, 12)}.")
        raise unknown_column(name, names)

    def divides_alike(self, attribute: int, one: float, other: float, strict: bool) -> bool:
        """Whether no row of the table lies between two thresholds. A `strict` test is `<`."""
        values = self._sorted.fetch(attribute, lambda: np.sort(self.attributes[attribute].values))
        below = values.searchsorted([one, other], "left" if strict else "right")
        return bool(below[0] == below[1])

    def _matrix(self, columns: list[Floats], rows: Ints) -> Matrix:
        values = np.empty((len(columns), len(rows)))
        for column, out in zip(columns, values, strict=True):
            np.take(column, rows, out=out, mode="clip")  # any other mode copies twice
        kinds = tuple(Kind[column.kind.upper()] for column in self.attributes)
        return Matrix(values[:-1], kinds, len(self.classes), target=values[-1])

    def _class_weight(self) -> Floats | None:
        weights = self.settings.class_weight
        if weights == "balanced":
            counts = np.bincount(self.parts["train"].target.astype(np.int64), minlength=len(self.classes))
            balanced: Floats = counts.sum() / (len(counts) * np.maximum(counts, 1))
            return balanced
        return np.array([weights.get(label, 1.0) for label in self.classes]) if isinstance(weights, dict) else None


def design(
    asked: Kept, table: Table, limits: Limits, whole: bool = False, has_validation_table: bool = False
) -> tuple[Kept, Roles]:
    """Settle every setting, and which rows are held out. A `whole` table holds none out unless asked to."""
    if len(table) > MAX_ROWS:
        raise TooLarge(f"The table has more than {MAX_ROWS:,} rows, which is the limit.")
    given = dict.fromkeys(asked.orders, "ordinal") | asked.columns
    name = asked.target if asked.target is not None else table.usual_target
    kinds = table.attributes(name, given)  # type: ignore[arg-type]
    kinds[name] = given.get(name) or table.target_kind(name)  # type: ignore[assignment]
    if kinds[name] == "ignore":
        raise Refusal(f"{quoted(name)} is the target, so it cannot be ignored. Choose another target.")
    columns = {
        other: table.column(other, kinds[other], asked.orders.get(other))
        for other in table.names
        if kinds[other] != "ignore"
    }
    target = columns.pop(name)
    _check_target(target, asked, limits)
    _check_attributes(list(columns.values()), target, asked)

    rows, regression = int(np.count_nonzero(~np.isnan(target.values))), target.kind == "numeric"
    chosen: dict[str, Any] = asked.held_out(0 if whole else rows, has_validation_table)
    copies = copy_groups([column.values for column in (*columns.values(), target)]) if any(chosen.values()) else None
    roles = hold_out(target.values, regression, chosen["validation"], chosen["test"], asked.seed or 0, copies)
    if not has_validation_table and not (roles == Role.VALIDATION).any():
        chosen["validation"] = 0.0
    chosen |= {"target": name, "columns": {other: kinds[other] for other in table.names}}
    chosen["orders"] = {
        column.name: list(column.labels) for column in (*columns.values(), target) if column.kind == "ordinal"
    }
    training_rows = int((roles == Role.TRAIN).sum())
    return asked.model_copy(update=chosen).in_force(regression, training_rows, has_validation_table), roles


def _check_target(target: Column, asked: "Settings", limits: Limits) -> None:
    name, known = quoted(target.name), target.values[~np.isnan(target.values)]
    if len(known) == 0:
        raise Refusal(f"{name} is empty in every row. Choose another target.")
    if len(target.labels) > limits.max_classes:
        raise TooLarge(
            f"{name} has {len(target.labels):,} classes; the limit is {limits.max_classes:,}. Choose another target."
        )
    if target.kind == "numeric" and not (
        np.abs(known).max() < TARGET_RANGE[1] and not 0 < np.ptp(known) < TARGET_RANGE[0]
    ):
        raise Refusal(
            f"{name} has values that are infinite, or too large or small to square. Rescale it, or make it nominal."
        )
    if (
        target.labels
        and isinstance(asked.class_weight, dict)
        and (unknown := asked.class_weight.keys() - set(target.labels))
    ):
        raise Refusal(f"class_weight names {listed(sorted(unknown))}, but the classes are {listed(target.labels, 12)}.")


def _check_attributes(attributes: list[Column], target: Column, asked: "Settings") -> None:
    if not attributes:
        raise Refusal("There is no attribute to split on. Include at least one column besides the target.")
    most = MAX_CHAID_CATEGORIES if asked.algorithm == "chaid" else MAX_STATS // 10 // max(len(target.labels), 1)
    for column in attributes:
        if len(column.labels) > most:
            raise TooLarge(
                f"{quoted(column.name)} has {len(column.labels):,} categories, and with these settings "
                f"the limit is {most:,}. Group them, or leave it out."
            )

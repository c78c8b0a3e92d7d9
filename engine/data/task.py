"""A learning task: a table, its target and attributes, and its training and held-out rows. Never changes."""

from collections.abc import Mapping
from copy import copy
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary, ref

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.column import Column
from engine.data.copies import Copies, find_copies
from engine.data.matrix import Kind, Matrix
from engine.data.notes import notes_on, overlap_of, unknown_classes
from engine.data.sampling import PARTS, Part, Roles, is_in
from engine.data.table import Table
from engine.data.target import class_counts, target_of, usual_positive
from engine.data.units import Units
from engine.data.weights import frequencies
from engine.errors import Refusal
from engine.growth.entries import MAX_CLASSES
from engine.growth.parameters import NO_LIMIT, Criterion
from engine.growth.training import Training
from engine.jit import in_parallel
from engine.memo import Memo, cached_property
from engine.text import listed, quoted, unknown_column
from engine.tree.deciding import DecisionRule

if TYPE_CHECKING:  # Settings imports the pruning methods, which import this
    from engine.settings import MetricName, Settings

__all__ = ["MAX_STATS", "NO_LIMITS", "PARTS", "Files", "Limits", "Part", "Roles", "Task"]

Files = Mapping[Part, Table]  # for the held-out parts that have a table of their own

OF_CLASSES = dict.fromkeys(("class_weight", "metric", "positive", "cutoff", "costs"))
MAX_STATS = 100_000_000  # nodes times classes, and categories times classes


class Limits(NamedTuple):
    """What a server allows. The defaults are all that the kernels can take."""

    max_nodes: int = NO_LIMIT
    max_classes: int = MAX_CLASSES
    max_cells: int = 2**62


NO_LIMITS = Limits()

_latest: "WeakKeyDictionary[Table, ref[Task]]" = WeakKeyDictionary()


class Task:
    residuals_of: "Task | None" = None  # the ensemble's own, if this is that of a tree on its residuals

    def __init__(self, settings: "Settings", table: Table, roles: Roles, files: Files | None, limits: Limits) -> None:
        """`settings` are those in force, as `design` gives them."""
        self.settings, self.table, self.roles, self.files = settings, table, roles, files or {}
        self.limits = limits
        columns = {
            name: table.column(name, kind, settings.orders.get(name))
            for name, kind in settings.columns.items()
            if kind not in ("ignore", "weight")
        }
        self.target = target_of(columns.pop(str(settings.target)))
        self.attributes = list(columns.values())
        self.classes = self.target.labels
        self.regression = self.target.kind == "numeric"

        self.rows: dict[Part, Ints] = {part: np.flatnonzero(is_in(roles, part)) for part in PARTS}
        """Each part's rows in `table`, or in its own of the `files`."""
        self.values = [column.values for column in (*self.attributes, self.target)]
        self.sizes = frequencies(table, settings.columns)
        """Of each row of `table`. Empty without a weight column."""
        twin = self._twin()
        self.parts: dict[Part, Matrix] = {
            part: twin.parts[part] if twin else self._matrix(self.values, self.sizes_in(part), rows)
            for part, rows in self.rows.items()
        }
        self.doubts: list[str] = []  # about how to read the files
        for part, file in self.files.items():
            try:
                found = [file.encoded(column) for column in (*self.attributes, self.target)]
            except Refusal as refusal:
                raise type(refusal)(f"The {part} file does not fit. {refusal}") from None
            self.doubts += [each.doubt for each in found if each.doubt]
            # A file that lacks the weight column has each row once.
            sizes = frequencies(
                file,
                {own: kind for name, kind in settings.columns.items() if (own := file.match(*table.known_as(name)))},
            )
            self.rows[part] = np.flatnonzero(np.isfinite(found[-1].values) & (sizes > 0 if len(sizes) else True))
            self.parts[part] = self._matrix([each.values for each in found], sizes, self.rows[part])

        self.memo, self._sorted = Memo(), Memo(len(self.attributes))
        train = self.parts["train"]
        max_nodes = min(limits.max_nodes, MAX_STATS // max(len(self.classes), 1))
        params = settings.parameters(train.n, any(np.isnan(column).any() for column in train.attributes), max_nodes)
        weights = self._class_weight()
        real = weights if settings.convention == "textbook" else None  # the other tools report weighted shares
        cutoff, positive = (settings.cutoff, self.positive) if len(self.classes) == 2 else (None, None)
        held = self.parts["validation"] if settings.validation_stop else None
        rule = DecisionRule(self.costs, cutoff, positive or 0, real)
        sort = twin.training.attributes if twin else None
        self.training: Training = Training(train, params, weights, attributes=sort, rule=rule, held=held or None)
        if not files and roles.ndim == 1:  # which a fold's are not
            _latest[table] = ref(self)

    @property
    def weight_name(self) -> str | None:
        return next((name for name, kind in self.settings.columns.items() if kind == "weight"), None)

    @property
    def rule(self) -> DecisionRule:
        """How its model comes to probabilities and a class."""
        return self.training.rule

    def with_settings(self, settings: "Settings") -> "Task":
        """The same rows under other settings, which are in force."""
        return Task(settings, self.table, self.roles, self.files, self.limits)

    def of_member(self, training: Training, on_residuals: bool) -> "Task":
        """For one tree of this task's ensemble. Residuals are a numeric target that only the training rows have."""
        task = copy(self)
        task.training, task.memo = training, Memo()
        if on_residuals:
            task.residuals_of = self
            for name in ("target_range", "baseline_losses", "class_counts", "positive", "costs"):
                vars(task).pop(name, None)
            residuals = np.full(len(self.table), np.nan)
            residuals[self.rows["train"]] = training.data.target
            task.target, task.classes, task.regression = target_of(Column("Residual", "numeric", residuals)), (), True
            task.values, task.files = [*self.values[:-1], residuals], {}
            task.rows = {part: rows if part == "train" else rows[:0] for part, rows in self.rows.items()}
            task.parts = dict.fromkeys(PARTS, training.data.take(np.arange(0))) | {"train": training.data}
            criterion = Criterion(training.params.criterion).name.lower()
            task.settings = self.settings.model_copy(update={"criterion": criterion} | OF_CLASSES)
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
        files = sum(file.nbytes for file in self.files.values())
        return held + files + sum(rows.nbytes for rows in self.rows.values())

    @cached_property
    def target_range(self) -> tuple[float, float]:
        """Of the training rows."""
        return float(self.parts["train"].target.min()), float(self.parts["train"].target.max())

    @cached_property
    def baseline_losses(self) -> dict[Part, float]:
        """Wrong rows, or the sum of squared errors, of the training rows' most common class or mean."""
        guess = np.array(self.target.baseline(self.parts["train"].target, self.parts["train"].sizes))
        return {part: data.total(self.target.losses(guess, data.target)) for part, data in self.parts.items()}

    @property
    def metric(self) -> "MetricName":
        """What its models are judged by. A run of 0.1.0 names none."""
        return self.settings.metric or self.usual_metric

    @property
    def usual_metric(self) -> "MetricName":
        """That of `Model.score`, which is known at every step whatever the model is judged by."""
        return "rmse" if self.regression else "accuracy"

    @cached_property
    def class_counts(self) -> dict[str, float]:
        """In the whole table."""
        return class_counts(self.target, self.sizes)

    @cached_property
    def positive(self) -> int | None:
        """The number of the class of interest."""
        label = self.settings.positive or usual_positive(self.class_counts)
        return None if label is None else self.classes.index(label)

    @cached_property
    def costs(self) -> Floats | None:
        """[actual, predicted], if the settings give any. A last row is for classes that training never saw."""
        if not self.settings.costs:
            return None
        costs = 1 - np.eye(len(self.classes) + 1, len(self.classes))
        for actual, by_prediction in self.settings.costs.items():
            for predicted, cost in by_prediction.items():
                costs[self.classes.index(actual), self.classes.index(predicted)] = cost
        return costs

    @cached_property
    def notes(self) -> list[str]:
        return notes_on(self)

    @cached_property
    def overlap(self) -> str | None:
        """The note that held-out rows are training rows too, if they are."""
        return overlap_of(self, "validation")

    @cached_property
    def test_overlap(self) -> str | None:
        """The same of the test rows, which should not be validation rows either."""
        return overlap_of(self, "test")

    @property
    def copies(self) -> Ints | None:
        """For each row of the table, the first of which it is a copy. None unless the table has copies."""
        return copies.first if (copies := self._copies) else None

    @property
    def _copies(self) -> Copies | None:
        return self.memo.fetch("copies", lambda: find_copies(self.values, self.sizes))

    def sizes_in(self, part: Part) -> Floats:
        """`sizes`, for those rows of the table that are in this part."""
        return self.roles[PARTS[part]] if self.roles.ndim > 1 and len(self.sizes) else self.sizes

    def units(self, rows: Ints, sizes: Floats | None = None) -> Units:
        """What folds and samples of these rows of the table are made of: of so much of each, or of what trains."""
        return Units.of(self.sizes_in("train") if sizes is None else sizes, rows, self._copies)

    def check_files(self) -> None:
        """Refuse a file of which no row can be predicted rightly."""
        for part in self.files:
            if len(target := self.parts[part].target) and (self.regression or (target >= 0).any()):
                continue
            name, classes = quoted(self.target.name), unknown_classes(self, part)[0]
            raise Refusal(
                f"The {part} file's classes of {name} are {listed(classes)}, but the training file's are "
                f"{listed(self.classes)}. Spell them alike, or choose another file."
                if classes
                else f"{name} is empty in every row of the {part} file{' that has a weight' * bool(len(self.sizes))}. "
                "Choose another file."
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

    def _twin(self) -> "Task | None":
        """The table's latest task, if it has the same rows and columns: that spares a copy and a sort."""
        if not (other := (latest := _latest.get(self.table)) and latest()):
            return None
        has_columns = other.attributes == self.attributes and other.target.values is self.target.values
        has_rows = np.array_equal(other.roles, self.roles) and np.array_equal(other.sizes, self.sizes)
        return other if has_columns and has_rows and other.classes == self.classes else None

    def _matrix(self, columns: list[Floats], sizes: Floats, rows: Ints) -> Matrix:
        values = np.empty((len(columns), len(rows)))

        def fill(part: int, parts: int) -> None:
            for at in range(len(columns) * part // parts, len(columns) * (part + 1) // parts):
                np.take(columns[at], rows, out=values[at], mode="clip")  # any other mode copies twice

        in_parallel(fill, values.size // 4)
        kinds = tuple(Kind[column.kind.upper()] for column in self.attributes)
        return Matrix(values[:-1], kinds, len(self.classes), values[-1], sizes[rows] if len(sizes) else sizes)

    def _class_weight(self) -> Floats | None:
        weights = self.settings.class_weight
        if weights == "balanced":
            train = self.parts["train"]
            counts = np.bincount(train.target.astype(np.int64), train.sizes, len(self.classes))
            balanced: Floats = counts.sum() / (len(counts) * np.where(counts, counts, 1))
            return balanced
        return np.array([weights.get(label, 1.0) for label in self.classes]) if isinstance(weights, dict) else None

"""What predicts: a tree or an ensemble on its task, with the steps that made it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from engine.arrays import Floats
from engine.data.frames import as_table
from engine.data.task import PARTS, Part, Task
from engine.decisions import Decision
from engine.errors import NotFound, Refusal
from engine.evaluation.metrics import Answers
from engine.evaluation.scores import Metric, Score, lists_probabilities, metric_of, needs_probabilities, score_of
from engine.growth.parameters import NO_LIMIT
from engine.jobs import Job
from engine.memo import Memo
from engine.predictors import ModelKind, Predictor, Using
from engine.settings import MetricName
from engine.tree.routing import Predictions

if TYPE_CHECKING:
    from engine.tree_model import TreeModel

Value = TypeVar("Value")


class Model(ABC):
    """A `TreeModel` or an `Ensemble`.

    `grow`, `prune` and `finish` change the model itself. All other methods that give a Model leave this one as it is,
    and reuse what still holds of its work. So a server, which calls only those, can share models between threads.
    """

    if TYPE_CHECKING:  # a subclass may have them as cached properties, which cannot override abstract ones

        @property
        def predictor(self) -> Predictor: ...

        @property
        def tuned_on_validation(self) -> bool:
            """Whether the validation rows had a say in where it was cut short, which makes their score optimistic."""

    def __init__(self, task: Task) -> None:
        self.task, self._memo = task, Memo()

    def grow(self) -> Iterator[Decision]:
        """Take one step after another. It holds nothing that the model lacks: to go on, call it again.

        `engine.growth.growing` has the textbook's steps for one node: score each attribute, choose, divide the rows.
        """
        while self.is_growing:
            self._become(self.grown(1))  # the best split, the reason to stop, or a step between two trees
            yield self.decision(self.step)

    def prune(self, method: str | None = None, **strength: Any) -> Iterator[Decision]:
        """Make one cut after another, by this method or else as the settings say."""
        return self.single("Pruning").prune(method, **strength)

    def finish(self) -> Self:
        """Grow, and prune as the settings say. The model is that of stepping, at no Python cost for each node."""
        self._become(self.stepped())
        return self

    def predict(self, table: Any) -> list[Any]:
        """A label or a number for each row. Labels are as the training table had them."""
        return self.task.target.as_given(self.route(self._encoded(table)).value)

    def probabilities(self, table: Any) -> Floats:
        """For each row, those of `task.classes`."""
        return self.route(self._encoded(table), probabilities=True).probabilities

    def route(self, attributes: Floats, probabilities: bool = False) -> Predictions:
        """For rows that are already encoded."""
        if len(attributes) != len(self.task.attributes):
            raise Refusal(f"The model takes {len(self.task.attributes)} attributes, not {len(attributes)}.")
        return self.predictor.predict(attributes, probabilities)

    def metric(self, part: Part) -> Metric | None:
        """None if the part has no rows."""
        if part not in PARTS:
            raise Refusal(f"The parts are {', '.join(map(repr, PARTS))}, not {part!r}.")
        task, rows = self.task, len(self.task.parts[part])

        def made() -> Metric:
            return metric_of(task, self.answers(part, lists_probabilities(task, rows)), task.baseline_losses[part])

        return self._scored(("metric", part), made) if rows else None

    def judged(self, part: Part, metric: MetricName | None = None) -> Score:
        """By one metric alone, by default the task's own, with its baseline and interval."""
        task, name = self.task, metric or self.task.metric
        n = task.part(part).n
        if name == "accuracy" and (wrong := self._known_loss(part)) is not None:
            return Score.of_errors(n, wrong, task.baseline_losses[part])
        return self._scored(
            ("judged", part, name), lambda: score_of(task, name, self.answers(part, needs_probabilities(task, name)))
        )

    def predicted(self, part: Part) -> Floats:
        """For each of the task's own rows."""
        return self.route(self.task.parts[part].attributes).value

    @property
    def kind(self) -> ModelKind:
        return self.predictor.kind

    @property
    def is_optimistic(self) -> bool:
        """Whether its validation score flatters it: those rows steered it, or are training rows too."""
        return bool(self.task.overlap) or self.tuned_on_validation

    @property
    def proven(self) -> bool | None:
        """Of an optimal tree: false if its search was stopped. Otherwise, and before any search, None."""
        return None

    def remembered(self, key: Hashable, make: Callable[[], Value]) -> Value:
        return self._memo.fetch(key, make)

    # Where it stands

    @property
    @abstractmethod
    def step(self) -> int:
        """How many decisions and edits led to it."""

    @property
    @abstractmethod
    def last_grown(self) -> int:
        """The last step of growth."""

    @property
    @abstractmethod
    def nodes(self) -> int: ...

    @property
    @abstractmethod
    def leaves(self) -> int: ...

    @property
    @abstractmethod
    def nbytes(self) -> int: ...

    @property
    @abstractmethod
    def is_growing(self) -> bool: ...

    @property
    @abstractmethod
    def is_edited(self) -> bool:
        """By hand."""

    @abstractmethod
    def is_done(self, job: Job | None = None) -> bool:
        """Grown, and pruned as the settings say."""

    @abstractmethod
    def score(self, part: Part, step: int = -1) -> float:
        """Accuracy, or RMSE, after a step. The part must have rows."""

    @abstractmethod
    def measure(self, part: Part, metric: MetricName | None = None, step: int = -1) -> float:
        """The same by any metric, by default the task's own. It is NaN if undefined."""

    @abstractmethod
    def answers(self, part: Part, probabilities: bool = True) -> Answers:
        """For the task's own rows, which may come in groups."""

    @abstractmethod
    def decision(self, step: int) -> Decision: ...

    # Its trees

    @abstractmethod
    def member(self, number: int | None = None) -> "TreeModel":
        """One of its trees, by default the newest. A single tree is its own only member."""

    @abstractmethod
    def single(self, what: str) -> "TreeModel":
        """For something, such as "Pruning", that an ensemble refuses."""

    @abstractmethod
    def using(self, kind: Using | None) -> "Model": ...

    # Other histories

    @abstractmethod
    def grown(self, count: int = NO_LIMIT, job: Job | None = None) -> "Model":
        """After so many more steps of growth."""

    @abstractmethod
    def stepped(self, count: int = NO_LIMIT, job: Job | None = None, node: int | None = None) -> "Model":
        """After so many more steps of any kind. `node` is the leaf to grow."""

    @abstractmethod
    def completed(self, count: int = NO_LIMIT, job: Job | None = None) -> "Model":
        """After so many more trees are finished."""

    @abstractmethod
    def edited(self, edit: Callable[["TreeModel"], "TreeModel"], member: int | None = None) -> "Model":
        """With a change by hand to its newest tree. Naming any other `member` is refused."""

    @abstractmethod
    def at(self, step: int, done: bool | None = None) -> "Model":
        """As it was after that step. `done` spares working that out, if it is known."""

    @abstractmethod
    def replaced_by(self, other: "Model") -> "Model":
        """With the history of any other model on the same rows and settings."""

    @abstractmethod
    def last_common_step(self, other: "Model") -> int:
        """Up to which both have the same steps, from the same commands. It is -1 if even their roots differ."""

    @abstractmethod
    def _known_loss(self, part: Part) -> float | None:
        """The wrong rows, if its curve has them already."""

    @abstractmethod
    def _scored(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Like `remembered`, but shared with the later steps that answer alike."""

    def _become(self, other: "Model") -> None:
        self.__dict__ = dict(vars(other))

    def _encoded(self, data: Any) -> Floats:
        """Only the columns that the model reads are needed."""
        table, attributes = as_table(data), self.task.attributes
        values = np.full((len(attributes), len(table)), np.nan)
        for attribute in self.predictor.attributes_read().tolist():
            values[attribute] = table.encoded(attributes[attribute]).values
        return values

    def _check_step(self, step: int) -> None:
        if not 0 <= step <= self.step:
            raise NotFound(f"This run has steps 0 to {self.step}, not {step}.")

"""Forks that students hand in. Each is a snapshot, so a fork itself stays private, and its owner can work on."""

import math
from dataclasses import dataclass
from zlib import crc32

from pydantic import BaseModel

from app.datasets.service import tidy_name
from app.drawing.sketch import SketchNode, sketch_nodes
from app.errors import Conflict, NotFound, Refusal, TooLarge
from app.explanations.choices import PRUNING, summary
from app.runs import history
from app.runs.leading import is_covered, led_class
from app.runs.service import Run
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.runs.summary import summary_of
from app.storage import RunRow
from app.storage.hand_ins import HandInRow
from engine import LOWER_IS_BETTER, Job, Model, Part, Score, Task, event_of, top_of

LONGEST_NAME = 40
MOST_BYTES = 5_000_000
SKETCH_ENDS = 8
TAKEN_BACK = "That fork has been taken back, or handed in afresh. Choose it again."


class Snapshot(BaseModel):
    """All that the lecturer's list shows, so that it need open no model."""

    method: str
    step: int
    leaves: int
    part: Part
    score: Score
    optimistic: bool
    basis: dict[str, str]
    top: list[SketchNode]  # of an ensemble, its newest tree's

    @classmethod
    def of(cls, model: Model) -> "Snapshot":
        task, tree, about = model.task, model.member(), summary_of(model)
        words = [summary(task.settings), *(PRUNING[name].name for name in about["pruned_by"])]
        return cls(
            method=" · ".join(words + ["edited by hand"] * about["edited"]),
            step=model.step,
            leaves=model.leaves,
            part=task.judged_on,
            score=model.judged(task.judged_on),
            optimistic=model.is_optimistic,
            basis=_basis(task),
            top=sketch_nodes(tree.task, top_of(tree.task, tree.tree, SKETCH_ENDS)),
        )


@dataclass(frozen=True)
class HandIn:
    row: HandInRow
    number: int  # in order of arrival
    snapshot: Snapshot
    differs: list[str]  # what its score does not have in common with the lecturer's

    @property
    def title(self) -> str:
        return self.row.name or f"Fork {self.number}"

    @property
    def is_fair(self) -> bool:
        snapshot = self.snapshot
        return not (self.differs or snapshot.optimistic or snapshot.part == "train" or snapshot.score.value is None)

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """Fair scores come first, and those that cannot be compared last."""
        score = self.snapshot.score
        if self.differs or score.value is None:
            return True, True, math.inf
        return False, not self.is_fair, score.value if score.metric in LOWER_IS_BETTER else -score.value


class HandIns:
    def __init__(self, app: Services) -> None:
        self._store, self._runs = app.store, app.runs

    # A student's

    def hand_in(self, owner: str | None, run_id: str, name: str, job: Job) -> HandInRow:
        """In place of the student's earlier one. Repeating it changes nothing."""
        run, name = self._runs.open(owner, run_id, "change"), tidy_name(name)[:LONGEST_NAME]
        code, shared = self._class_of(run.row)
        if not is_covered(run.row, shared):
            raise Refusal("This run uses data that the class does not have. Hand in one on the class’s own table.")
        with job.turn(run.model.nbytes):
            outcome = event_of(run.model, 0, job)
        if len(outcome) > MOST_BYTES:
            raise TooLarge("This is too large to hand in. Prune it, or grow fewer trees.")
        earlier = self.own(run.row)
        if earlier and (earlier.run, earlier.name, self._store.hand_ins.outcome(earlier.id)) == (run_id, name, outcome):
            return earlier
        about = Snapshot.of(run.model).model_dump(mode="json")
        return self._store.hand_ins.add(shared[0], code, run.row, name, about, outcome)

    def take_back(self, owner: str | None, run_id: str) -> None:
        row = self._runs.row(owner, run_id, to_change=True)
        code, shared = self._class_of(row)
        self._store.hand_ins.remove(shared[0], code, row.owner)

    def own(self, fork: RunRow) -> HandInRow | None:
        """What its owner has handed in to its class, which may be another of their forks."""
        return next(iter(self._store.hand_ins.of_class(fork.fork_code, fork.owner)), None) if fork.fork_code else None

    def _class_of(self, fork: RunRow) -> tuple[str, list[RunRow]]:
        if not fork.fork_code:
            raise Conflict("Only a fork of a shared run can be handed in.")
        if not (shared := self._store.classes.runs(fork.fork_code)):
            raise Conflict("That class has ended, so nothing can be handed in. Your fork is still yours.")
        return fork.fork_code, shared

    # The lecturer's

    def received(self, run: Run) -> list[HandIn]:
        """By the class of a run that the caller owns, best first, as measured against that run."""
        code, basis, found = led_class(run.row), _basis(run.model.task), []
        for number, row in enumerate(self._store.hand_ins.of_class(code) if code else (), 1):
            snapshot = Snapshot.model_validate(row.about)
            found.append(HandIn(row, number, snapshot, [key for key in basis if basis[key] != snapshot.basis[key]]))
        return sorted(found, key=lambda hand_in: hand_in.rank)

    def copy(self, run: Run, hand_in_id: str, job: Job) -> Run:
        """The lecturer's own run of it, made once."""
        hand_in = next((each for each in self.received(run) if each.row.id == hand_in_id), None)
        if hand_in is None:
            raise NotFound(TAKEN_BACK)
        if hand_in.row.projected and self._store.runs.get(hand_in.row.projected):
            return self._runs.open(run.row.owner, hand_in.row.projected)
        fork, outcome = self._store.runs.get(hand_in.row.run), self._store.hand_ins.outcome(hand_in_id)
        if not (fork and outcome):
            raise NotFound(TAKEN_BACK)
        model, _ = history.opened([outcome], self._runs.open(fork.owner, fork.id).model.task, job)
        copy = self._runs.add(run.row.owner, f"{hand_in.title} (handed in)", model)
        self._store.hand_ins.set_projected(hand_in_id, copy.row.id)
        return copy


def _basis(task: Task) -> dict[str, str]:
    """What two scores must have in common to be compared."""
    settings, part = RunSettings.of(task.settings), task.judged_on
    source = settings.files.get(part) or (settings.dataset, crc32(task.rows[part].tobytes()))
    positive = task.positive if task.metric in ("auc", "f1") else None
    return {
        "rows": repr((part, source, crc32(task.parts[part].size.tobytes()))),
        "target": repr((task.target.name, task.regression)),
        "metric": repr((task.metric, positive, settings.costs if task.metric == "cost" else None)),
    }

"""Runs: making, opening and changing them, and who may.

A change is worked out on a copy, outside any transaction, and stored only if the revision has not moved.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from app.config import Config
from app.datasets.service import COMPANION, Datasets, is_id
from app.errors import Conflict, NothingThere, outdated
from app.runs import history, viewers
from app.runs.settings import RunSettings
from app.runs.summary import summary_of
from app.storage import RunRow, Store
from app.storage.cache import Cache, Key
from app.storage.datasets import NewDataset
from app.storage.retrying import retry_on_conflict
from app.storage.runs import Event, Origin
from app.web import jobs
from engine import Ensemble, Job, Model, Stopped, Task, design, event_of, planted_on, roles_from

TRIES = 64  # of a change that names no revision, when others keep getting in first


@dataclass(frozen=True)
class Run:
    row: RunRow
    model: Model
    back: history.WayBack = ()

    @property
    def nbytes(self) -> int:
        return self.model.nbytes + sum(len(back.dropped) for back in self.back)

    @property
    def can_undo(self) -> bool:
        return self.row.head > 1

    @property
    def can_redo(self) -> bool:
        return self.row.head < self.row.length


@dataclass(frozen=True)
class Change:
    before: Run
    after: Run

    @property
    def steps(self) -> range:
        """The numbers of the steps that it added."""
        return range(self.before.model.last_common_step(self.after.model) + 1, self.after.model.step + 1)


class Seen(NamedTuple):
    """Where a run stood when someone looked at it."""

    head: int
    revision: int


class Runs:
    def __init__(self, store: Store, datasets: Datasets, cache: Cache, config: Config) -> None:
        self._store, self._datasets, self._cache, self._limits = store, datasets, cache, config.engine_limits
        self._viewer_budget = viewers.ViewerBudget()

    def create(self, owner: str, asked: RunSettings) -> Run:
        return self.add(owner, self._datasets.get(owner, asked.dataset).name, self.planted(owner, asked))

    def planted(self, owner: str, asked: RunSettings) -> Model:
        """What a new run starts from. Nothing is stored."""
        described = self._datasets.get(owner, asked.dataset)
        example, table = described.example, self._datasets.table(described)
        is_undivided = asked.validation is None and not asked.validation_dataset and asked.hold_out_by is None
        if example and example.validation() and is_undivided:
            asked = asked.model_copy(update={"validation_dataset": example.id + COMPANION})
        # On a large table it must give way to clicks, but it is over too soon to queue behind large jobs.
        with jobs.current_job().turn(min(table.about.rows * len(table.names), jobs.SMALL_CELLS)):
            settings, roles = design(asked, table, self._limits, bool(example and example.whole), asked.files)
            self._datasets.check_files(owner, settings)
            task = self._task(settings, roles.tobytes())
            task.check_files()
            return planted_on(task)

    def add(
        self,
        owner: str,
        name: str,
        model: Model,
        new_datasets: Sequence[NewDataset] = (),
        lesson: str | None = None,
        origin: Origin | None = None,
        fork_code: str | None = None,
    ) -> Run:
        """A new run that starts from this model."""
        task, settings = model.task, RunSettings.of(model.task.settings)
        columns = {settings.dataset: task.table.names}
        for part, dataset in settings.files.items():
            columns.setdefault(dataset, task.files[part].names)
        with _giving_way() as job:
            history.score(model, 0, job)
            outcome = event_of(model, 0, job)
        row = self._store.runs.add(
            owner=owner,
            name=name,
            dataset=settings.dataset,
            validation_dataset=settings.validation_dataset,
            test_dataset=settings.test_dataset,
            settings=settings.model_dump(mode="json"),
            roles=task.roles.tobytes(),
            outcome=outcome,
            columns=columns,
            new_datasets=new_datasets,
            lesson=lesson,
            origin=origin,
            fork_code=fork_code,
            summary=summary_of(model),
        )
        return self._keep(Run(row, model))

    def fork(
        self,
        owner: str,
        run_id: str,
        step: int | None = None,
        revision: int | None = None,
        code: str | None = None,
        seen: Seen | None = None,
    ) -> Run:
        """The caller's own copy of a run that they may read: as it is or as they saw it, or after one of its steps.

        `code` is of the class that they are in.
        """
        run = self.read(owner, run_id, "copy")
        row, model = at_revision(run.row, revision), run.model
        if row.owner != owner:
            self._viewer_budget.charge(model.nbytes // 2)  # storing a byte costs no more than searching a cell
        if seen and seen.revision != row.revision:
            model = self._as_seen(self._load(row), seen)
        if row.owner != owner and row.is_presented and (model.step if step is None else step) > run.model.step:
            raise Conflict(f"The projector is now at step {run.model.step:,}, and a fork can start no further on.")
        return self.add(owner, row.name, model if step is None else model.at(step), fork_code=code)

    def row(self, owner: str | None, run_id: str, to_change: bool = False) -> RunRow:
        return self._row(owner, run_id, "change" if to_change else "everything")

    def open(self, owner: str | None, run_id: str, need: viewers.Need = "everything") -> Run:
        """To work anything out from. Viewers are refused during a vote, and their work is rationed."""
        run = self.read(owner, run_id, need)
        if run.row.owner != owner:
            jobs.forbid_heavy_work()
            self._viewer_budget.charge(run.model.task.cells)
        return run

    def watch(self, owner: str | None, run_id: str) -> Run:
        """Open to viewers even during a vote, and without limit. Show nothing of it but its outline."""
        return self.read(owner, run_id, "outline")

    def read(self, owner: str | None, run_id: str, need: viewers.Need) -> Run:
        """A viewer's ends where the projector is."""
        run = retry_on_conflict(lambda: self._load(self._row(owner, run_id, need)), TRIES)
        step = None if run.row.owner == owner else viewers.wall_step(run.row)
        return run if step is None else Run(run.row, run.model.at(step))

    def change(self, owner: str | None, run_id: str, revision: int | None, edit: Callable[[Model], Model]) -> Change:
        """Store what `edit` makes of the model, as one undo step. It may add steps, drop some, or both."""

        def commit(run: Run) -> Run:
            model = None
            try:
                return self._commit(run, model := edit(run.model))
            except Stopped as stop:
                if kept := model if isinstance(model, Ensemble) else stop.so_far:
                    Context().run(self._commit, run, kept)  # outside the request, whose job has stopped
                raise

        return self._attempt(owner, run_id, revision, commit)

    def reset(self, owner: str, run_id: str, other: Model, lesson: str) -> Run:
        """To a lesson's model on the same task. A run that has strayed from it goes by the root: two undo steps."""

        def commit(run: Run) -> Run:
            model, goal = run.model, run.model.replaced_by(other)
            has_strayed = model.last_common_step(goal) < min(model.step, goal.step)
            staged = replace(run, row=replace(run.row, lesson=lesson))
            after = self._commit(staged, *[model.at(0)] * has_strayed, goal)
            if after is staged and lesson != run.row.lesson:  # another stage of the same tree
                return replace(run, row=self._store.runs.set_lesson(run_id, lesson))
            return after

        return self._attempt(owner, run_id, None, commit).after

    def undo(self, owner: str | None, run_id: str, revision: int | None) -> Run:
        return self._move_head(owner, run_id, revision, -1, "There is nothing to undo: the run is at its start.")

    def redo(self, owner: str | None, run_id: str, revision: int | None) -> Run:
        return self._move_head(owner, run_id, revision, +1, "There is nothing to redo: nothing has just been undone.")

    def delete(self, owner: str | None, run_id: str, revision: int | None = None) -> None:
        row = at_revision(self.row(owner, run_id, to_change=True), revision)
        self._store.runs.delete(row.id)
        self._cache.drop(_key(row))
        self._datasets.trim(row.datasets)

    def _row(self, owner: str | None, run_id: str, need: viewers.Need) -> RunRow:
        return viewers.admitted(self._store.runs.get(run_id) if is_id(run_id) else None, owner, need)

    def _as_seen(self, run: Run, seen: Seen) -> Model:
        """It is still in the history if the run has only gone back since, or has never been further back."""
        row, then = run.row, replace(run.row, head=seen.head, revision=seen.revision)
        kept = min(seen.head, row.head)
        if not 1 <= seen.head <= row.length or then.events_shared(row) < kept:
            raise Conflict("The tree that you saw has been undone and replaced. You can fork it as it is now.")
        return self._moved(run, replace(row, head=seen.head), kept).model

    def _commit(self, run: Run, *models: Model) -> Run:
        """Store an event for each model in turn, all or none: its history from where it parts from the one before."""
        before, back, new = run.model, run.back, list[Event]()
        with _giving_way() as job:
            for model in models:
                common = before.step if model is before else before.last_common_step(model)
                if common < max(before.step, model.step):
                    history.score(model, common, job)
                    new.append(history.event_after(before, model, common, run.row.head + len(new) + 1, job))
                    before, back = model, history.further_back(back, before, common)
        if not new:
            return run
        return self._keep(Run(self._store.runs.append(run.row, *new, summary=summary_of(before)), before, back))

    def _move_head(self, owner: str | None, run_id: str, revision: int | None, by: int, otherwise: str) -> Run:
        def move(run: Run) -> Run:
            if not 1 <= (head := run.row.head + by) <= run.row.length:
                raise NothingThere(otherwise)
            moved = self._moved(run, replace(run.row, head=head), min(head, run.row.head))
            return self._keep(replace(moved, row=self._store.runs.move_head(run.row, head, summary_of(moved.model))))

        return self._attempt(owner, run_id, revision, move).after

    def _attempt(self, owner: str | None, run_id: str, revision: int | None, act: Callable[[Run], Run]) -> Change:
        def attempt() -> Change:
            before = self._load(at_revision(self.row(owner, run_id, to_change=True), revision))
            return Change(before, act(before))

        return retry_on_conflict(attempt, TRIES if revision is None else 1)

    def _load(self, row: RunRow) -> Run:
        kept = self._cache.fetch(_key(row), lambda: self._made(row), holds=lambda run: run.row.revision == row.revision)
        return Run(row, kept.model, kept.back)

    def _made(self, row: RunRow) -> Run:
        if kept := self._cache.get(_key(row)):  # another process has changed it since
            return self._keep(self._moved(kept, row, kept.row.events_shared(row)))
        events = self._store.runs.outcomes(row)
        task = self._task(RunSettings.model_validate(row.settings), self._store.runs.roles(row.id))
        with _giving_way() as job:
            return self._keep(Run(row, *history.opened(events, task, job)))

    def _moved(self, run: Run, row: RunRow, shared: int) -> Run:
        """To the row's head. Up to the position `shared`, its events are those that the run knows."""
        if (undone := run.row.head - shared) > len(run.back):
            undone = shared = 0
        with _giving_way() as job:
            model, back = history.undone(run.model, run.back, undone)
            if shared < row.head:
                model, back = history.followed(model, back, self._store.runs.outcomes(row, after=shared), job)
        return Run(row, model, back)

    def _keep(self, run: Run) -> Run:
        key = _key(run.row)
        if key[:-1] not in self._cache:
            self._cache.put(key[:-1], run.model.task)
        return self._cache.put(key, run)

    def _task(self, settings: RunSettings, roles: bytes) -> Task:
        """Runs with the same settings, such as a class's forks, share one."""
        kept: Task | None = self._cache.get(_task_key(settings.model_dump(mode="json")))
        if kept and kept.roles.tobytes() == roles:
            return kept
        table, files = self._datasets.training_table(settings), self._datasets.held_out_tables(settings)
        return Task(settings, table, roles_from(roles, len(table)), files, self._limits)


@contextmanager
def _giving_way() -> Iterator[Job]:
    """For work that is mostly a click's. If it lasts, it moves down to the queues."""
    with (job := jobs.current_job()).turn(0):
        yield job


def _task_key(settings: dict[str, Any]) -> Key:
    return settings["dataset"], json.dumps(settings, sort_keys=True)


def _key(row: RunRow) -> Key:
    return *_task_key(row.settings), row.id


def at_revision(row: RunRow, revision: int | None) -> RunRow:
    if revision not in (None, row.revision):
        raise outdated(row.revision, revision)
    return row

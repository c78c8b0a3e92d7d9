"""A person's data sets and runs taken together: listing and renaming, saving and opening, rerunning on edited data."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from app.config import Config
from app.services import events, saving
from app.services.datasets import BYTES_PER_CELL, Datasets, Edit, given_name, tidy_name
from app.services.jobs import Job
from app.services.runs import Run, Runs
from app.storage import RunRow, Store
from app.tables import to_csv


class Library:
    def __init__(self, store: Store, datasets: Datasets, runs: Runs, config: Config) -> None:
        self._store, self._datasets, self._runs, self._config = store, datasets, runs, config

    def runs(self, owner: str | None) -> list[RunRow]:
        """Most recently changed first."""
        return self._store.runs.owned_by(owner) if owner else []

    def rename_run(self, owner: str | None, run_id: str, name: str) -> RunRow:
        return self._store.runs.rename(self._runs.row(owner, run_id, to_change=True).id, given_name(name))

    def rerun(self, owner: str, run_id: str, edit: Edit, job: Job) -> Run:
        """A new run with the same settings on an edited copy of the data, taken as far as the old one had gone."""
        old = self._runs.open(owner, run_id)
        study = old.model.study
        with self._or_nothing(owner) as made:
            made.append(self._datasets.edit(owner, study.table, self._datasets.name(old.row.dataset), edit).id)
            run = self._runs.create(owner, study.settings.model_copy(update={"dataset": made[0]}))
            if steps := old.model.tree.step:
                more = {} if old.model.is_done(job) else {"count": steps}
                run = self._runs.change(owner, run.row.id, None, lambda model: model.stepped(job=job, **more)).after
            return run

    def save(self, owner: str | None, run_id: str) -> tuple[str, bytes]:
        """The run's name, and the run as a file."""
        run = self._runs.open(owner, run_id)
        row, study = run.row, run.model.study
        with Job().turn(study.training.data.values.size):
            history = self._store.runs.history(row)
            return row.name, saving.save(
                saving.Saved(row.name, self._datasets.name(row.dataset), study, history, row.head)
            )

    def open_saved(self, owner: str, content: bytes, job: Job) -> Run:
        """A run of the caller's own, on a data set of the caller's own."""
        with job.turn(len(content) * BYTES_PER_CELL), self._or_nothing(owner) as made:  # it may unpack to much more
            saved = saving.load(content, self._config, job)
            study, name = saved.study, tidy_name(saved.dataset_name) or "Table"
            for table, its_name in ((study.table, name), (study.validation_table, f"{name} (validation)")):
                if table is not None:
                    made.append(self._datasets.keep(owner, its_name, table, to_csv(table), f"{its_name}.csv").id)
            ids = {"dataset": made[0], "validation_dataset": made[1] if study.validation_table else None}
            row = self._store.runs.add(
                owner=owner,
                name=tidy_name(saved.name) or name,
                dataset=made[0],
                validation_dataset=ids["validation_dataset"],
                settings=study.settings.model_copy(update=ids).model_dump(mode="json"),
                roles=zlib.compress(study.roles.tobytes(), 1),
                outcome=saved.events[0],
            )
            for event in saved.events[1:]:
                job.report("Storing the history", row.head / len(saved.events))
                row = self._store.runs.append(row, event, whole=events.is_whole(event))
            if saved.head != row.head:
                self._store.runs.move_head(row, saved.head)
            return self._runs.open(owner, row.id)

    @contextmanager
    def _or_nothing(self, owner: str) -> Iterator[list[str]]:
        """The data sets put on the list are deleted, with their runs, unless the work succeeds."""
        made: list[str] = []
        try:
            yield made
        except BaseException:
            for dataset_id in made:
                self._datasets.delete(owner, dataset_id)
            raise

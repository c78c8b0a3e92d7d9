"""A person's data sets and runs taken together: listing and renaming, saving and opening, rerunning on edited data.

A run and the data sets that are made for it are stored in one transaction, once all the work is done.
"""

import time
from contextlib import suppress

from app.config import Config
from app.datasets.reading import FileTable, ReadOptions
from app.datasets.service import (
    BYTES_PER_CELL,
    Datasets,
    Edit,
    edited_file,
    given_name,
    made_up_id,
    new_dataset,
    tidy_name,
)
from app.errors import Refusal
from app.runs import saving
from app.runs.editing import rows_removed, task_after
from app.runs.service import Run, Runs
from app.runs.settings import RunSettings
from app.runs.summary import Summary, is_summary, summary_of
from app.storage import RunRow, Store
from app.storage.datasets import NewDataset
from app.storage.runs import Event, Origin
from app.web.jobs import current_job
from engine import Job, Table, is_snapshot, planted, repeated

SUMMARY_SECONDS = 0.5


class Library:
    def __init__(self, store: Store, datasets: Datasets, runs: Runs, config: Config) -> None:
        self._store, self._datasets, self._runs, self._config = store, datasets, runs, config

    def runs(self, owner: str | None) -> list[RunRow]:
        """Most recently changed first."""
        return self._store.runs.owned_by(owner) if owner else []

    def summarised_runs(self, owner: str | None) -> tuple[list[tuple[RunRow, Summary | None]], bool]:
        """And whether asking again would give more: runs that lack a summary get one now, for a short while."""
        rows, stored = self.runs(owner), self._store.results.summaries(owner) if owner else {}
        summaries = {run_id: summary for run_id, summary in stored.items() if is_summary(summary)}
        lacking, added = [row for row in reversed(rows) if row.id not in summaries], False
        deadline = time.monotonic() + SUMMARY_SECONDS
        while lacking and not (added and time.monotonic() > deadline):
            with suppress(Refusal):  # a damaged run, or a full disk: this list is the way to deleting
                run = self._runs.open(owner, lacking.pop().id)
                summaries[run.row.id] = summary_of(run.model)
                self._store.results.set_summary(run.row, summaries[run.row.id])
                added = True
        return [(row, summaries.get(row.id)) for row in rows], bool(lacking)

    def rename_run(self, owner: str | None, run_id: str, name: str) -> RunRow:
        return self._store.runs.rename(self._runs.row(owner, run_id, to_change=True).id, given_name(name))

    def start(self, owner: str, content: bytes, filename: str, options: ReadOptions, asked: RunSettings) -> Run:
        """A run on a new data set, whichever one the settings name."""
        new, table = self._datasets.read(owner, content, filename, options)
        model = planted(asked.model_copy(update={"dataset": new.id}), table, limits=self._config.engine_limits)
        return self._runs.add(owner, new.name, model, [new])

    def rerun(self, owner: str, run_id: str, edit: Edit, job: Job) -> Run:
        """A new run on an edited copy of the data, made as the old one was."""
        old = self._runs.open(owner, run_id)
        was = old.model.task
        new, table = self._datasets.read(
            owner, *edited_file(FileTable.of(was.table), self._datasets.name(owner, old.row), edit)
        )
        removed = rows_removed(FileTable.of(was.table), edit, table)
        model = repeated(old.model, task_after(was, new.id, table, removed), job)
        model.is_done(job)  # here, where it can be stopped
        return self._runs.add(owner, new.name, model, [new], origin=Origin(old.row.id, removed))

    def save(self, owner: str | None, run_id: str) -> tuple[str, bytes]:
        """The run's name, and the run as a file."""
        run = self._runs.open(owner, run_id)
        row, task = run.row, run.model.task
        files = {
            part: self._datasets.table(self._datasets.get(owner, file))
            if self._datasets.is_visible(owner, file)
            else FileTable.of(task.files[part])
            for part, file in RunSettings.of(task.settings).files.items()
        }
        with current_job().turn(task.cells):
            history = self._store.runs.outcomes(row, everything=True)
            saved = saving.Saved(row.name, self._datasets.name(owner, row), task, history, row.head)
            return row.name, saving.save(saved, files)

    def open_saved(self, owner: str, content: bytes, job: Job) -> Run:
        """A run of the caller's own, on a data set of the caller's own."""
        with job.turn(len(content) * BYTES_PER_CELL):  # it may unpack to much more
            saved = saving.load(content, self._config, job)
            task, name = saved.task, tidy_name(saved.dataset_name) or "Table"

            def stored(table: Table, its_name: str, part: str) -> NewDataset:
                return new_dataset(owner, its_name, FileTable.of(table), saved.sources[part], f"{its_name}.csv")

            data = stored(task.table, name, "data")
            # Made-up rows become the bundled ones again, which carry the note that says so.
            ids = {part: found for part, table in task.files.items() if (found := made_up_id(FileTable.of(table)))}
            files = {
                part: stored(table, f"{name} ({part})", part) for part, table in task.files.items() if part not in ids
            }
            settings = RunSettings.of(task.settings).on(data.id, ids | {part: new.id for part, new in files.items()})
            job.report("Storing the run")
            row = self._store.runs.add(
                owner=owner,
                name=tidy_name(saved.name) or name,
                dataset=data.id,
                validation_dataset=settings.validation_dataset,
                test_dataset=settings.test_dataset,
                settings=settings.model_dump(mode="json"),
                roles=task.roles.tobytes(),
                outcome=saved.events[0],
                later=[Event(event, is_snapshot(event)) for event in saved.events[1:]],
                head=saved.head,
                new_datasets=[data, *files.values()],
            )
            self._datasets.keep(data.id, FileTable.of(task.table))
            run = self._runs.open(owner, row.id)
            self._store.results.set_summary(run.row, summary_of(run.model))
            return run

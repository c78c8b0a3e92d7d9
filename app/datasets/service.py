"""Bundled and uploaded data sets, and who may use them: the owner all of one, and a fork the columns that it has."""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import Field

from app.config import Config
from app.datasets.examples import EXAMPLES, Example
from app.datasets.reading import About, FileTable, ReadOptions, csv_options, read_table, to_csv
from app.datasets.reading.gzipped import plain_name
from app.datasets.reading.narrowing import narrowed
from app.errors import Forbidden, NotFound, Refusal, with_api_hint
from app.runs.settings import RunSettings
from app.storage import DatasetRow, RunRow, Store
from app.storage.cache import Cache
from app.storage.datasets import NewDataset
from app.storage.retrying import retry_on_conflict
from app.storage.schema import UNSTORABLE
from app.web.jobs import SMALL_CELLS, current_job
from engine import Input, Part, forms, unknown_column

COMPANION = ".validation"  # after an example's id, it names the validation table that comes with it
LONGEST_NAME = 120
BYTES_PER_CELL = 10
MOST_EDITS = 20_000
TRIMMING_TRIES = 3
EDITED = " (edited)"


@dataclass(frozen=True)
class DatasetInfo:
    """A data set as far as the caller may see it."""

    id: str
    name: str
    about: About
    example: Example | None = None
    forked: bool = False  # someone else's


class CellEdit(Input):
    row: int = Field(description="Its index among the table's rows, from 0.")
    column: str
    text: str | None = Field(description="As a file would spell it. Null or a blank is missing.")


class Edit(Input):
    cells: list[CellEdit] = Field([], max_length=MOST_EDITS)
    added: list[list[str | None]] = Field(
        [], max_length=MOST_EDITS, description="New rows, with a cell for each column."
    )
    removed: list[int] = Field([], max_length=MOST_EDITS, description="The indices of rows to leave out.")


class Datasets:
    def __init__(self, store: Store, cache: Cache, config: Config) -> None:
        self._store, self._cache, self._config = store, cache, config

    def visible_to(self, owner: str | None) -> list[DatasetInfo]:
        return [*map(_example, EXAMPLES.values()), *map(_uploaded, self.owned_by(owner))]

    def owned_by(self, owner: str | None) -> list[DatasetRow]:
        return self._store.datasets.owned_by(owner) if owner else []

    def get(self, owner: str | None, dataset_id: str) -> DatasetInfo:
        if example := EXAMPLES.get(dataset_id):
            return _example(example)
        if companion := _companion(dataset_id):
            name = EXAMPLES[dataset_id.removesuffix(COMPANION)].validation_name
            return DatasetInfo(dataset_id, str(name), companion.about)
        row = self._store.datasets.get(dataset_id) if is_id(dataset_id) else None
        if owner and row and row.owner != owner and (forks := self._store.runs.on(dataset_id, owner)):
            about = self._narrowed(dataset_id, self._columns_of(forks, dataset_id)).about
            return DatasetInfo(dataset_id, forks[0].name, about, forked=True)
        return _uploaded(_owned(row, owner))

    def table(self, described: DatasetInfo) -> FileTable:
        if described.forked:
            return self._narrowed(described.id, [column.name for column in described.about.columns])
        return self._whole(described.id)

    def training_table(self, settings: RunSettings) -> FileTable:
        """Of a run that the caller may open: the columns that its settings name."""
        return self._part(settings.dataset, settings.columns)

    def held_out_tables(self, settings: RunSettings) -> dict[Part, FileTable]:
        """Of a run that the caller may open: the columns that it uses of its validation and test files."""
        return {part: self._part(file, self._matching(file, dict(settings))) for part, file in settings.files.items()}

    def check_files(self, owner: str, settings: RunSettings) -> None:
        """A new run may validate and test only on columns that its owner can see already. Weights may be lacking."""
        for dataset_id in settings.files.values():
            visible = [column.name for column in self.get(owner, dataset_id).about.columns]
            for name in file_columns(dict(settings)):
                found = self._whole(dataset_id).match(*self._whole(settings.dataset).known_as(name))
                if found not in visible and (found or settings.columns[name] != "weight"):
                    raise unknown_column(name, visible)

    def is_visible(self, owner: str | None, dataset_id: str) -> bool:
        row = self._store.datasets.get(dataset_id)
        return dataset_id in EXAMPLES or (row is not None and owner is not None and row.owner == owner)

    def add(
        self,
        owner: str,
        content: bytes,
        filename: str,
        options: ReadOptions | None = None,
        name: str | None = None,
        in_place_of: str | None = None,
    ) -> DatasetInfo:
        with file_turn(len(content)):
            new, table = self.read(owner, content, filename, options, name)
            self._store.datasets.add(new, in_place_of)
        self.keep(new.id, table)
        return DatasetInfo(new.id, new.name, table.about)

    def keep(self, dataset_id: str, table: FileTable) -> None:
        """One that has just been stored, so that it need not be read back."""
        self._cache.put((dataset_id,), table)

    def read(
        self, owner: str, content: bytes, filename: str, options: ReadOptions | None = None, name: str | None = None
    ) -> tuple[NewDataset, FileTable]:
        """Nothing is stored yet."""
        table = read_table(content, filename, options or ReadOptions(), self._config.limits)
        return new_dataset(owner, name or plain_name(filename).stem, table, content, filename), table

    def reread(self, owner: str, dataset_id: str, options: ReadOptions, keep: bool = False) -> DatasetInfo:
        """A new data set from the same file. The old one goes, unless it is to be kept or its owner's runs use it."""
        old = self.get(owner, dataset_id)
        if is_bundled(dataset_id):
            return self.add(owner, to_csv(self.table(old)), f"{dataset_id}.csv", options, old.name)
        filename = self._own(owner, dataset_id).filename
        with file_turn(old.about.rows * len(old.about.columns) * BYTES_PER_CELL):
            source = self._store.datasets.source(dataset_id)
            new = self.add(owner, source, filename, options, old.name, in_place_of=None if keep else dataset_id)
        self.trim([dataset_id])
        return new

    def edit(self, owner: str, table: FileTable, name: str, edit: Edit) -> DatasetInfo:
        """A new data set, whose file is the edited table."""
        return self.add(owner, *edited_file(table, name, edit))

    def rename(self, owner: str | None, dataset_id: str, name: str) -> DatasetInfo:
        return _uploaded(self._store.datasets.rename(self._own(owner, dataset_id).id, given_name(name)))

    def name(self, owner: str | None, run: RunRow) -> str:
        """Of a run's data. Someone else's is known by the run's name: its own is the file's."""
        return self.get(owner, run.dataset).name if self.is_visible(owner, run.dataset) else run.name

    def delete(self, owner: str | None, dataset_id: str) -> None:
        """With the owner's runs on it. Forks that others made stay theirs."""
        self._store.datasets.delete(self._own(owner, dataset_id).id)
        self.trim([dataset_id])

    def trim(self, dataset_ids: Iterable[str]) -> None:
        """Of those that are deleted, erase all but the columns that others' runs have."""
        for dataset_id in dataset_ids:
            if is_bundled(dataset_id):
                continue
            row = self._store.datasets.get(dataset_id)
            if row is None:
                self._cache.drop((dataset_id,))
            elif row.owner is None:
                with suppress(Refusal):  # such as a full disk: the next sweep does it
                    retry_on_conflict(partial(self._trim, row), TRIMMING_TRIES)

    @staticmethod
    def made_up_note(dataset_id: str | None) -> str | None:
        """What to say of a validation table whose rows are not real."""
        is_companion = dataset_id and _companion(dataset_id)
        return EXAMPLES[str(dataset_id).removesuffix(COMPANION)].validation_note if is_companion else None

    def _trim(self, row: DatasetRow) -> None:
        runs = self._store.runs.on(row.id)
        names = self._columns_of(runs, row.id)
        if runs and (row.name or len(names) < len(row.about["columns"])):  # it has a name until it is first trimmed
            table = self._narrowed(row.id, names)
            about = table.about.model_dump(mode="json")
            self._store.datasets.trim(row.id, about, table.to_bytes(), [run.id for run in runs])
            self._cache.drop((row.id,))

    def _columns_of(self, runs: Iterable[RunRow], dataset_id: str) -> set[str]:
        """All that these runs' training, validation and test tables hold of a data set."""
        names: set[str] = set()
        for run in runs:
            if run.dataset == dataset_id:
                names.update(run.settings["columns"])
            if dataset_id in (run.validation_dataset, run.test_dataset):
                names.update(self._matching(dataset_id, run.settings))
        return names

    def _matching(self, dataset_id: str, settings: Mapping[str, Any]) -> set[str]:
        """A run's columns in its validation or test table, which may spell them otherwise or have their old names."""
        names = list(map(self._whole(settings["dataset"]).known_as, file_columns(settings)))
        return set(forms.match_columns(names, self._whole(dataset_id).names).values())

    def _part(self, dataset_id: str, names: Collection[str]) -> FileTable:
        whole = self._whole(dataset_id)
        return whole if is_bundled(dataset_id) or set(names) == set(whole.names) else self._narrowed(dataset_id, names)

    def _narrowed(self, dataset_id: str, names: Collection[str]) -> FileTable:
        key = dataset_id, json.dumps(sorted(names))
        return self._cache.fetch(key, lambda: narrowed(self._whole(dataset_id), names))

    def _whole(self, dataset_id: str) -> FileTable:
        if example := EXAMPLES.get(dataset_id):
            return example.table()
        return _companion(dataset_id) or self._cache.fetch(
            (dataset_id,), lambda: FileTable.from_bytes(self._store.datasets.table(dataset_id))
        )

    def _own(self, owner: str | None, dataset_id: str) -> DatasetRow:
        if is_bundled(dataset_id):
            raise Forbidden("Bundled data sets cannot be changed.")
        return _owned(self._store.datasets.get(dataset_id) if is_id(dataset_id) else None, owner)


def file_turn(size: int | None) -> AbstractContextManager[None]:
    """For work on a file of so many bytes, which is never just a click. Take it before the file is in memory."""
    return current_job().turn(max((size or 0) // BYTES_PER_CELL, SMALL_CELLS))


def new_dataset(owner: str, name: str, table: FileTable, source: bytes, filename: str) -> NewDataset:
    """A table with the file that its options read."""
    about, filename = table.about.model_dump(mode="json"), tidy_name(filename[-LONGEST_NAME:])
    return NewDataset(owner, tidy_name(name) or "Table", about, filename, source, table.to_bytes())


def edited_file(table: FileTable, name: str, edit: Edit) -> tuple[bytes, str, ReadOptions, str]:
    """The content, the file's name, the options that read it, and the data set's name."""
    texts = [*(cell.text for cell in edit.cells), *(text for row in edit.added for text in row)]
    if any(text and UNSTORABLE.search(text) for text in texts):
        raise Refusal("A cell has a character that is no text. Type it again.")
    cells = {(cell.row, cell.column): cell.text for cell in edit.cells}
    name = name.removesuffix(EDITED)[: LONGEST_NAME - len(EDITED)] + EDITED
    with current_job().turn(table.about.rows * len(table.names)):
        return to_csv(table, cells, edit.added, removed=edit.removed), f"{name}.csv", csv_options(table), name


def used_columns(settings: Mapping[str, Any]) -> dict[str, str]:
    """The kinds of a run's attributes, its target, its weights and the column that it holds rows out by."""
    by = settings.get("hold_out_by")
    return {name: kind for name, kind in settings["columns"].items() if kind != "ignore" or name == by}


def file_columns(settings: Mapping[str, Any]) -> list[str]:
    """Those that a run reads of a validation or test file."""
    return [name for name, kind in settings["columns"].items() if kind != "ignore"]


def is_bundled(dataset_id: str) -> bool:
    """And so public, in every column."""
    return dataset_id.removesuffix(COMPANION) in EXAMPLES


def is_id(text: str) -> bool:
    """Whether it is worth asking the database, which takes no NUL or lone surrogate."""
    return text.isascii() and text.isprintable()


def tidy_name(name: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in name).split())[:LONGEST_NAME]


def given_name(name: str) -> str:
    if not (tidy := tidy_name(name)):
        raise Refusal("The name is empty. Type one.")
    return tidy


def _owned(row: DatasetRow | None, owner: str | None) -> DatasetRow:
    if row is None or owner is None or row.owner != owner:
        gone = NotFound("There is no such data set of yours. It may have been deleted, or uploaded by someone else.")
        raise with_api_hint(gone, "Check its id, and send the key that uploaded it.")
    return row


def made_up_id(table: FileTable) -> str | None:
    """That of the bundled, made-up validation rows that this table is a copy of, if any."""
    for example in EXAMPLES.values():
        rows = example.validation() if example.validation_note else None
        if rows and len(rows) == len(table) and to_csv(rows) == to_csv(table):
            return example.id + COMPANION
    return None


def _companion(dataset_id: str) -> FileTable | None:
    example = EXAMPLES.get(dataset_id.removesuffix(COMPANION))
    return example.validation() if example and dataset_id.endswith(COMPANION) else None


def _example(example: Example) -> DatasetInfo:
    return DatasetInfo(example.id, example.name, example.table().about, example)


def _uploaded(row: DatasetRow) -> DatasetInfo:
    return DatasetInfo(row.id, row.name, About.model_validate(row.about))

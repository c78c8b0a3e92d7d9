"""Bundled and uploaded data sets, and who may use them."""

from dataclasses import dataclass
from pathlib import PurePath

from pydantic import Field

from app.config import Config
from app.errors import Forbidden, NotFound, Refusal
from app.examples import EXAMPLES, Example
from app.services.cache import Cache
from app.services.jobs import Job
from app.services.settings import Input
from app.storage import DatasetRow, Store
from app.storage.schema import UNSTORABLE
from app.tables import About, ReadOptions, Table, csv_options, read_table, to_csv

COMPANION = ".validation"  # after an example's id, it names the validation table that comes with it
LONGEST_NAME = 120
BYTES_PER_CELL = 10
MOST_EDITS = 20_000
EDITED = " (edited)"


@dataclass(frozen=True)
class Described:
    id: str
    name: str
    about: About
    example: Example | None = None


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

    def visible_to(self, owner: str | None) -> list[Described]:
        return [*map(_example, EXAMPLES.values()), *map(_uploaded, self.owned_by(owner))]

    def owned_by(self, owner: str | None) -> list[DatasetRow]:
        return self._store.datasets.owned_by(owner) if owner else []

    def get(self, owner: str | None, dataset_id: str) -> Described:
        if example := EXAMPLES.get(dataset_id):
            return _example(example)
        if companion := _companion(dataset_id):
            return Described(dataset_id, "Made-up validation rows", companion.about)
        forked = owner and is_id(dataset_id) and self._store.runs.uses(owner, dataset_id)  # even if since deleted
        return _uploaded((self._store.datasets.get(dataset_id) if forked else None) or self._own(owner, dataset_id))

    def is_visible(self, owner: str | None, dataset_id: str) -> bool:
        row = self._store.datasets.get(dataset_id)
        return dataset_id in EXAMPLES or (row is not None and owner is not None and row.owner == owner)

    def add(
        self, owner: str, content: bytes, filename: str, options: ReadOptions | None = None, name: str | None = None
    ) -> Described:
        with Job().turn(len(content) // BYTES_PER_CELL):
            table = read_table(content, filename, options or ReadOptions(), self._config.limits)
            return self.keep(owner, name or PurePath(filename).stem, table, content, filename)

    def keep(self, owner: str, name: str, table: Table, source: bytes, filename: str) -> Described:
        """Store a table with the file that its options read."""
        row = self._store.datasets.add(
            owner=owner,
            name=tidy_name(name) or "Table",
            about=table.about.model_dump(mode="json"),
            source=source,
            filename=tidy_name(filename[-LONGEST_NAME:]),
            table=table.to_bytes(),
        )
        self._cache.put((row.id,), table)
        return Described(row.id, row.name, table.about)

    def reread(self, owner: str, dataset_id: str, options: ReadOptions, keep: bool = False) -> Described:
        """A new data set from the same file. The old one goes, unless it is to be kept or its owner's runs use it."""
        old = self.get(owner, dataset_id)
        if dataset_id.removesuffix(COMPANION) in EXAMPLES:
            return self.add(owner, to_csv(self.table(dataset_id)), f"{dataset_id}.csv", options, old.name)
        filename = self._own(owner, dataset_id).filename
        new = self.add(owner, self._store.datasets.source(dataset_id), filename, options, old.name)
        runs = self._store.runs.owned_by(owner)
        if not keep and not any(dataset_id in (run.dataset, run.validation_dataset) for run in runs):
            self.delete(owner, dataset_id)
        return new

    def edit(self, owner: str, table: Table, name: str, edit: Edit) -> Described:
        """A new data set, whose file is the edited table."""
        texts = [*(cell.text for cell in edit.cells), *(text for row in edit.added for text in row)]
        if any(text and UNSTORABLE.search(text) for text in texts):
            raise Refusal("A cell has a character that is no text. Type it again.")
        cells = {(cell.row, cell.column): cell.text for cell in edit.cells}
        name = name.removesuffix(EDITED)[: LONGEST_NAME - len(EDITED)] + EDITED
        with Job().turn(table.about.rows * len(table.names)):
            content = to_csv(table, cells, edit.added, removed=edit.removed)
        return self.add(owner, content, f"{name}.csv", csv_options(table), name)

    def rename(self, owner: str | None, dataset_id: str, name: str) -> Described:
        return _uploaded(self._store.datasets.rename(self._own(owner, dataset_id).id, given_name(name)))

    def name(self, dataset_id: str) -> str:
        """For callers that have already checked who is asking."""
        named = EXAMPLES.get(dataset_id) or self._store.datasets.get(dataset_id)
        return named.name if named else "Table"

    def delete(self, owner: str | None, dataset_id: str) -> None:
        """With the owner's runs on it. Forks that others made stay theirs."""
        self._store.datasets.delete(self._own(owner, dataset_id).id)
        self._cache.drop((dataset_id,))

    def table(self, dataset_id: str) -> Table:
        """For callers that have already checked who is asking."""
        if example := EXAMPLES.get(dataset_id):
            return example.table()
        return _companion(dataset_id) or self._cache.fetch(
            (dataset_id,), lambda: Table.from_bytes(self._store.datasets.table(dataset_id))
        )

    def made_up_note(self, dataset_id: str | None) -> str | None:
        """What to say of a validation table whose rows are not real."""
        is_companion = dataset_id and _companion(dataset_id)
        return EXAMPLES[str(dataset_id).removesuffix(COMPANION)].validation_note if is_companion else None

    def _own(self, owner: str | None, dataset_id: str) -> DatasetRow:
        if dataset_id.removesuffix(COMPANION) in EXAMPLES:
            raise Forbidden("Bundled data sets cannot be changed.")
        row = self._store.datasets.get(dataset_id) if is_id(dataset_id) else None
        if row is None or owner is None or row.owner != owner:
            raise NotFound("There is no such data set of yours. Check its id, and send the key that uploaded it.")
        return row


def is_id(text: str) -> bool:
    """Whether it is worth asking the database, which takes no NUL or lone surrogate."""
    return text.isascii() and text.isprintable()


def tidy_name(name: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in name).split())[:LONGEST_NAME]


def given_name(name: str) -> str:
    if not (tidy := tidy_name(name)):
        raise Refusal("The name is empty. Type one.")
    return tidy


def _companion(dataset_id: str) -> Table | None:
    example = EXAMPLES.get(dataset_id.removesuffix(COMPANION))
    return example.validation() if example and dataset_id.endswith(COMPANION) else None


def _example(example: Example) -> Described:
    return Described(example.id, example.name, example.table().about, example)


def _uploaded(row: DatasetRow) -> Described:
    return Described(row.id, row.name, About.model_validate(row.about))

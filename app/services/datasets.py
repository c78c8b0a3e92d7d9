"""Bundled and uploaded data sets, and who may use them."""

from dataclasses import dataclass
from pathlib import PurePath

from app.config import Config
from app.errors import Forbidden, NotFound
from app.examples import EXAMPLES, Example
from app.services.cache import Cache
from app.services.jobs import Job
from app.storage import DatasetRow, Store
from app.tables import About, ReadOptions, Table, read_table

COMPANION = ".validation"  # after an example's id, it names the validation table that comes with it
LONGEST_NAME = 120
BYTES_PER_CELL = 10


@dataclass(frozen=True)
class Described:
    id: str
    name: str
    about: About
    example: Example | None = None


class Datasets:
    def __init__(self, store: Store, cache: Cache, config: Config) -> None:
        self._store, self._cache, self._config = store, cache, config

    def visible_to(self, owner: str | None) -> list[Described]:
        own = self._store.datasets.owned_by(owner) if owner else []
        return [*map(_example, EXAMPLES.values()), *map(_uploaded, own)]

    def get(self, owner: str | None, dataset_id: str) -> Described:
        if example := EXAMPLES.get(dataset_id):
            return _example(example)
        if companion := _companion(dataset_id):
            return Described(dataset_id, "Made-up validation rows", companion.about)
        return _uploaded(self._own(owner, dataset_id))

    def add(self, owner: str, content: bytes, filename: str, options: ReadOptions | None = None) -> Described:
        with Job().turn(len(content) // BYTES_PER_CELL):
            table = read_table(content, filename, options or ReadOptions(), self._config.limits)
            row = self._store.datasets.add(
                owner=owner,
                name=tidy_name(PurePath(filename).stem) or "Table",
                about=table.about.model_dump(mode="json"),
                source=content,
                filename=tidy_name(filename[-LONGEST_NAME:]),
                table=table.to_bytes(),
            )
        self._cache.put((row.id,), table)
        return Described(row.id, row.name, table.about)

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


def _companion(dataset_id: str) -> Table | None:
    example = EXAMPLES.get(dataset_id.removesuffix(COMPANION))
    return example.validation() if example and dataset_id.endswith(COMPANION) else None


def _example(example: Example) -> Described:
    return Described(example.id, example.name, example.table().about, example)


def _uploaded(row: DatasetRow) -> Described:
    return Described(row.id, row.name, About.model_validate(row.about))

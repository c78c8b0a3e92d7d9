"""The bundled data sets, in teaching order. examples.toml describes them."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from app.datasets.reading import FileTable, ReadOptions, read_table


@dataclass(frozen=True)
class Example:
    id: str
    name: str
    teaches: str
    credit: str
    settings: dict[str, Any]  # what one click starts it with
    whole: bool = False  # whether it trains on all its rows, so that its numbers are the book's
    file: str | None = None  # where it is not ID.csv
    options: dict[str, Any] = field(default_factory=dict)  # for reading it
    validation_note: str | None = None  # given if ID.validation.csv comes with it

    def table(self) -> FileTable:
        return _read(self.id, self.file or f"{self.id}.csv")

    def validation(self) -> FileTable | None:
        return _read(self.id, f"{self.id}.validation.csv") if self.validation_note else None


@cache
def _read(example: str, filename: str) -> FileTable:
    options = ReadOptions(encoding="utf-8", **EXAMPLES[example].options)
    return read_table(files(__name__).joinpath(filename).read_bytes(), filename, options)


EXAMPLES = {
    key: Example(id=key, **described)
    for key, described in tomllib.loads(files(__name__).joinpath("examples.toml").read_text("utf-8")).items()
}

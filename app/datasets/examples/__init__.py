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
    validation_note: str | None = None  # given if made-up validation rows come with it, in a file *.validation.csv
    book_validates: bool = False  # whether the book's own rows do
    by_the_book: bool = False  # whether it is there for its way of pruning

    def table(self) -> FileTable:
        return _read(self.id, self.file or f"{self.id}.csv")

    def validation(self) -> FileTable | None:
        stem = (self.file or self.id).removesuffix(".csv")
        return _read(self.id, f"{stem}.validation.csv") if self.validation_name else None

    @property
    def validation_name(self) -> str | None:
        if self.validation_note:
            return "Made-up validation rows"
        return "The book’s validation rows" if self.book_validates else None


@cache
def _read(example: str, filename: str) -> FileTable:
    options = ReadOptions(encoding="utf-8", **EXAMPLES[example].options)
    return read_table(files(__name__).joinpath(filename).read_bytes(), filename, options)


EXAMPLES = {
    key: Example(id=key, **described)
    for key, described in tomllib.loads(files(__name__).joinpath("examples.toml").read_text("utf-8")).items()
}

"""What an explanation is made of, whether it ends up on the page, in Markdown or in LaTeX."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from app.explanations.arithmetic.expressions import Equation


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 3


@dataclass(frozen=True)
class Grid:
    """A table whose first `labels` columns are words, and the rest numbers."""

    caption: str
    head: list[str]
    rows: list[list[str]]
    labels: int = 1
    marked: Collection[int] = ()  # rows that the page shades. Their cells say why, for the files.
    is_numbered: bool = False  # its first column needs little room


Block: TypeAlias = str | Heading | Grid | Equation


class Topic(NamedTuple):
    """Depth that costs nothing until it is opened."""

    title: str
    blocks: Callable[[], list[Block]]

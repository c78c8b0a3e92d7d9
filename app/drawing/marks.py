"""What a feature may add to the drawing of a tree."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Tint(NamedTuple):
    tone: Literal["good", "bad", "even"]
    badge: str  # a few characters, such as "+3"
    meaning: str  # in words, for the tooltip and for screen readers
    strength: float = 1.0  # from 0 to 1


class Rate(NamedTuple):
    """A figure for the end of a node's bar."""

    label: int | None  # the class that it is of
    text: str  # for a full box that has room; it may be empty
    meaning: str


@dataclass(frozen=True)
class Marks:
    tint: Callable[[int], Tint | None] = lambda node: None  # asked only about the nodes that are drawn
    lit: Collection[int] = ()  # nodes to light up, with the edges into them; the rest are dimmed
    legend: str = ""
    unfolds: bool = True  # whether what is lit is drawn before other nodes
    rates: Callable[[list[int]], Mapping[int, Rate]] = lambda nodes: {}  # asked once, about those that are drawn

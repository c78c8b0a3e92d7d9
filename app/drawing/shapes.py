"""What stands in a tree's picture, and the room that each takes at each level of detail."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from app.drawing.labels import label_lines
from app.drawing.marks import Tint
from app.drawing.text import fitted, width_of
from app.explanations.nodes import node_name, node_title
from app.web.figures import plural
from engine import Condition, Node

TITLE, SMALL_TITLE, LABEL, SMALLEST = 14, 12, 12, 11  # font sizes
FULL, SMALL, LOW = 56, 30, 20  # heights of a box
FOLDED = 18  # more under a full box, for a small wedge
NARROWEST, WIDEST = 108, 184  # of a full box
LEAST = 40  # the width of a small box
PADDING, MARKER = 6, 14  # at each side of a text, and for a class's shape before it
LINE = 13  # of a label
ARROW = 10  # from an inline label to its box

Form = Literal["plain", "staggered", "low", "inline"]  # of a level


@dataclass(slots=True, eq=False)
class Item:
    """A ghost is a pruned node's child. "more" stands for a run of siblings, and "levels" for a stretch of the path."""

    node: Node
    parent: "Item | None"
    level: int
    kind: Literal["node", "ghost", "more", "levels"] = "node"
    hidden: int = 0  # the leaves under a split, or the siblings or levels that it stands for
    test: Condition | None = None  # on the branch that leads to it
    condition: str = ""  # the same in words
    tint: Tint | None = None
    children: "list[Item]" = field(default_factory=list)  # those drawn
    is_full: bool = False
    shapes: "dict[tuple[bool, bool, int, Form], Shape]" = field(default_factory=dict)  # measured so far

    @property
    def is_folded(self) -> bool:
        return self.hidden > 0 and not self.children and self.kind == "node"

    @property
    def is_wedge(self) -> bool:
        """A folded split is a wedge, unless it has a full box with a small wedge under it."""
        return self.is_folded and not self.is_full

    @property
    def leaves(self) -> str:
        return plural(self.hidden, "leaf", "leaves")

    @property
    def flow(self) -> float:
        """The rows that its band stands for."""
        return 0 if self.kind in ("ghost", "more") else self.node.n

    @property
    def key(self) -> str:
        return f"n{self.node.id}" if self.kind in ("node", "ghost") else f"{self.kind}{self.node.id}"

    @property
    def target(self) -> int:
        """The node that a click on it selects."""
        node = self.children[0].node if self.kind == "levels" else self.node
        return node.parent or 0 if self.kind in ("ghost", "levels") else node.id

    def in_order(self) -> "Iterator[Item]":
        """It and all that is drawn under it, in reading order."""
        stack = [self]
        while stack:
            yield (item := stack.pop())
            stack += reversed(item.children)

    @property
    def title(self) -> str:
        if self.kind == "node":
            return self.leaves if self.is_wedge else node_title(self.node.task, self.node)
        if self.kind == "ghost":
            return node_name(self.node.task, self.node)
        return f"{self.hidden:,} more" if self.kind == "more" else f"↑ {plural(self.hidden, 'level')}"


class Shape(NamedTuple):
    title: str
    size: int  # of the title's type
    width: int
    height: int
    label: list[str]
    label_size: int
    label_width: int
    above: int  # the height that the label takes over the box
    span: int  # the width of box and label together


def shape_of(item: Item, full_width: int, room: int, form: Form) -> Shape:
    """Small boxes and their labels keep within `room`. An inline label is before its box, on one line."""
    key = not item.children, item.is_full, room, form
    if not (shape := item.shapes.get(key)):
        shape = item.shapes[key] = _measured(item, full_width, room, form)
    return shape


def badge_width(tint: Tint | None) -> int:
    return 12 + 7 * len(tint.badge) if tint else 0


def _measured(item: Item, full_width: int, room: int, form: Form) -> Shape:
    node, title, around = item.node, item.title, 2 * PADDING + badge_width(item.tint)
    inline, is_low = form == "inline", form in ("low", "inline")
    size, label_size, height, least = SMALLEST, SMALLEST, LOW if is_low else SMALL, LEAST
    most: float = max(room - around, LEAST)  # for the title
    if item.is_full:
        size, label_size, height, least = TITLE, LABEL, FULL + FOLDED * item.is_folded, full_width
        around += PADDING + MARKER * (not item.hidden and not node.task.regression)
        most = WIDEST - around
    elif item.is_folded:
        around, most = around + (MARKER if is_low else -2 * PADDING), math.inf
    elif item.kind == "node" and not is_low:
        size = SMALL_TITLE
    if item.kind in ("more", "levels") or (node.task.regression and not node.is_split):
        most = math.inf  # a number keeps its digits
    title, wide = _fitted(title, size, most)
    width = max(least, 2 * int((wide + around) / 2 + 1))
    if item.test is None or item.parent is None:
        return Shape(title, size, width, height, [], label_size, 0, 0, width)

    label, room = [item.condition], max(room, width) - 2 * PADDING
    if (wide := width_of(item.condition, label_size)) > room or not item.condition.isprintable():
        label = label_lines(node.task, item.parent.node.column or 0, item.test, label_size, room, 1 if inline else 2)
        wide = max(width_of(line, label_size) for line in label)
    label_width = 2 * int(wide / 2 + PADDING)
    if inline:
        return Shape(title, size, width, height, label, label_size, label_width, 0, width + label_width + ARROW)
    above = LINE * len(label) + 7
    return Shape(title, size, width, height, label, label_size, label_width, above, max(width, label_width))


def _fitted(text: str, size: int, room: float) -> tuple[str, float]:
    if (width := width_of(text, size)) > room or not text.isprintable():
        width = width_of(text := fitted(text, size, room), size)
    return text, width

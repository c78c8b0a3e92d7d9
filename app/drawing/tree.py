"""The picture of a tree. The macros of tree.html draw it: interactive, as a plain image, or as bare blocks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from app.drawing import bands
from app.drawing.bands import Stroke
from app.drawing.charts import Rect
from app.drawing.folding import MOST_NODES, Shown, shown_nodes
from app.drawing.labels import label_lines
from app.drawing.layout import tidy
from app.drawing.marks import Marks, Tint
from app.drawing.palette import OTHERS, paint, ramp
from app.drawing.text import fitted, width_of
from app.explanations.conditions import condition_text
from app.explanations.nodes import classes_text, node_name, node_role, node_title, prediction_text, spread_text
from app.web.figures import amount, plural
from engine import Condition, Model, Node

HEIGHT, GHOST_HEIGHT, LEVEL = 60, 28, 120  # of a box, of a ghost, and from one level to the next
NARROWEST, WIDEST, GHOST_WIDTH = 112, 184, 92
GAP, PADDING, MARGIN = 14, 9, 12
TITLE, DETAIL, LABEL = 14, 11, 12  # font sizes
THINNEST, THICKEST = 1.5, 26  # of a band
MOST_LABELS = 40  # of a group of categories, in a description
MOST_COUNTS = 5  # of classes in a box
BINS = 20  # of a box's histogram


@dataclass(slots=True)
class Box:
    """A node, with the edge that leads to it. `x` is its centre and `y` its top; what is inside counts from there."""

    key: str
    node: int  # that a click selects
    look: str  # a state, "ghost" or "more"
    level: int
    x: float
    y: float
    width: float
    height: float = GHOST_HEIGHT
    title: str = ""
    detail: str = ""
    description: str = ""  # all of it, uncut
    colour: str = OTHERS  # of its prediction
    marker: str = ""  # the shape of its class, before the title
    bar: list[Stroke] = field(default_factory=list)
    band: list[Stroke] = field(default_factory=list)  # in the picture's own coordinates
    label: list[str] = field(default_factory=list)
    label_width: float = 0
    folded: str = ""  # what is folded away under it
    tint: Tint | None = None
    lit: bool = False


@dataclass(frozen=True)
class Picture:
    boxes: list[Box]  # in reading order
    bounds: Rect
    has_lit: bool

    @property
    def top(self) -> int:
        return self.boxes[0].node

    @property
    def view_box(self) -> str:
        return " ".join(f"{side:g}" for side in self.bounds)

    @property
    def blocks(self) -> dict[str, str]:
        """For an overview: a path of the boxes of each colour. Inner nodes are grey, and ghosts are left out."""
        paths: dict[str, str] = {}
        for box in self.boxes:
            if box.look != "ghost":
                colour = OTHERS if box.look == "split" else box.colour
                block = f"M{box.x - box.width / 2:g} {box.y:g}h{box.width:g}v{HEIGHT}h-{box.width:g}z"
                paths[colour] = paths.get(colour, "") + block
        return paths


def draw_tree(
    model: Model,
    selected: int = 0,
    focus: int = 0,
    folded: Collection[int] = (),
    marks: Sequence[Marks] = (),
    most: int = MOST_NODES,
    ghosts: bool = True,
    levels: int | None = None,
    impurities: bool = True,
) -> Picture:
    """About `most` nodes are drawn, and the rest folded away. `selected` and `focus` must be in the tree."""
    shown = shown_nodes(model, selected, focus, folded, most, levels, ghosts)
    boxes = _Painter(model, shown, impurities).boxes()
    lit = {node for mark in marks for node in mark.lit}
    for box, item in zip(boxes, shown, strict=True):
        if item.kind == "node":
            box.lit = item.node.id in lit
            if tint := next(filter(None, (mark.tint(item.node.id) for mark in marks)), None):
                box.tint, box.description = tint, f"{box.description} {tint.meaning}"
    left = min(box.x - box.width / 2 for box in boxes) - MARGIN
    right = max(box.x + box.width / 2 for box in boxes) + MARGIN
    bottom = max(box.y + box.height + 20 * bool(box.folded) for box in boxes) + MARGIN
    return Picture(boxes, Rect(left, -MARGIN, right - left, bottom + MARGIN), bool(lit))


class _Painter:
    def __init__(self, model: Model, shown: list[Shown], impurities: bool) -> None:
        self.model, self.task, self.shown, self.impurities = model, model.task, shown, impurities
        self.tests: dict[int, list[Condition]] = {}  # of each parent
        drawn = [item.node.id for item in shown if item.kind == "node"]
        self.histograms = model.histograms(drawn, BINS) if self.task.regression else {}

    def boxes(self) -> list[Box]:
        width = self._width()
        widths = [width if item.kind == "node" else GHOST_WIDTH for item in self.shown]
        centres = tidy([item.parent for item in self.shown], widths, GAP)
        boxes: list[Box] = []
        for at, item in enumerate(self.shown):
            node, level = item.node.id, boxes[item.parent].level + 1 if at else 0
            box = Box(f"n{node}", node, item.kind, level, round(centres[at], 1), level * LEVEL, widths[at])
            {"node": self._fill_node, "ghost": self._fill_ghost, "more": self._fill_more}[item.kind](box, item)
            if at and item.kind != "more":
                self._label(box, item.node, self.shown[item.parent].node)
            boxes.append(box)
        self._join(boxes)
        return boxes

    def _width(self) -> int:
        """One for the whole run, so that boxes keep their size as the tree grows."""
        names = [*(column.name for column in self.task.attributes[:200]), *self.task.classes[:200]]
        detail = self._details(self.model.node(0))[0]
        needed = max(width_of(max(names, key=len), TITLE) + 6, width_of(detail, DETAIL)) + 2 * PADDING
        return 2 * round(min(max(needed, NARROWEST), WIDEST) / 2)

    def _details(self, node: Node) -> list[str]:
        """What a box's last line might say, the fullest first."""
        sizes = [plural(node.n, "row")]
        spread = spread_text(node) if node.n and self.impurities else ""
        if node.n and 0 < len(self.task.classes) <= MOST_COUNTS:
            sizes.insert(0, " · ".join(map(amount, node.stats.tolist())))
        return [*(f"{size} | {spread}" for size in sizes if spread), *sizes]

    def _fill_node(self, box: Box, item: Shown) -> None:
        task, node, room = self.task, item.node, box.width - 2 * PADDING
        box.look, box.height = node.state.name.lower(), HEIGHT
        has_marker = bool(task.classes) and not node.is_split
        box.title = fitted(node_title(task, node), TITLE, room - 14 * has_marker)
        details = self._details(node)
        box.detail = next((text for text in details if width_of(text, DETAIL) <= room + PADDING), details[-1])
        if task.regression:
            low, high = task.target_range
            box.colour = ramp((node.value - low) / (high - low or 1))
            box.bar = bands.histogram(self.histograms[node.id], room, 39, 15, box.colour)
            facts = f"{details[0].replace(' |', ',')}, centred on {prediction_text(task, node.value)}"
        else:
            counts = node.stats.tolist()
            box.colour, shape = paint(int(node.value))
            box.marker = f"M{-width_of(box.title, TITLE) / 2 - 1:.1f} 15{shape}" * has_marker
            box.bar = bands.class_bar(counts, room, 32)
            facts = f"{details[-1]}: {classes_text(task, counts)}".removesuffix(": ")
        if item.hidden:
            box.folded = plural(item.hidden, "leaf", "leaves")
            facts += f". Folded: {box.folded}"
        box.description = f"{node_role(node)}. {facts}."

    def _fill_ghost(self, box: Box, item: Shown) -> None:
        name = plural(item.hidden, "leaf", "leaves") if item.hidden else node_name(self.task, item.node)
        box.node = self.shown[item.parent].node.id
        box.title, box.description = fitted(name, LABEL, box.width - PADDING), f"pruned away ({name})."

    def _fill_more(self, box: Box, item: Shown) -> None:
        box.key, box.title = f"more{box.node}", f"{item.hidden:,} more"
        box.description = f"{plural(item.hidden, 'more branch', 'more branches')}."

    def _label(self, box: Box, node: Node, parent: Node) -> None:
        """It sits just above its own box and is no wider, so labels cannot overlap."""
        assert parent.column is not None
        if parent.id not in self.tests:
            self.tests[parent.id] = parent.tests
        test = self.tests[parent.id][parent.children.index(node.id)]
        box.label = label_lines(self.task, parent.column, test, LABEL, box.width - 6)
        box.label_width = round(max(width_of(line, LABEL) for line in box.label) + 14)
        text = condition_text(self.task, parent.column, test, MOST_LABELS)
        box.description = f"{parent.attribute} {text}: {box.description}"

    def _join(self, boxes: list[Box]) -> None:
        """Bands leave a parent side by side, each as thick as its share of the rows."""
        flows = [item.node.n * (item.kind == "node") for item in self.shown]
        thickness = [max(THICKEST * rows / (flows[0] or 1), THINNEST) for rows in flows]
        used = [0.0] * len(boxes)
        totals = np.bincount([item.parent + 1 for item in self.shown], thickness)[1:].tolist()
        for item, box, flow, width in list(zip(self.shown, boxes, flows, thickness, strict=True))[1:]:
            parent = boxes[item.parent]
            start = parent.x + used[item.parent] + (width - totals[item.parent]) / 2, parent.y + HEIGHT
            used[item.parent] += width
            if flow and self.task.classes and width >= 3:
                parts = bands.shares(item.node.stats.tolist(), bands.MOST_STRANDS, 0.4 / width)
            else:
                parts = [(box.colour if flow else OTHERS, 1.0)]
            box.band = bands.band(parts, width, start, (box.x, box.y - 12))

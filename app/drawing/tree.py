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
from app.explanations.nodes import classes_text, prediction_text, role_text, spread_text
from app.web.figures import amount, plural
from engine.model import Model
from engine.tree.codes import State
from engine.tree.conditions import Condition, split_conditions

HEIGHT, GHOST_HEIGHT, LEVEL = 60, 28, 120  # of a box, of a ghost, and from one level to the next
NARROWEST, WIDEST, GHOST_WIDTH = 112, 184, 92
GAP, PADDING, MARGIN = 14, 9, 12
TITLE, DETAIL, LABEL = 14, 11, 12  # font sizes
THINNEST, THICKEST = 1.5, 26  # of a band
MOST_LABELS = 40  # of a group of categories, in a description
MOST_COUNTS = 5  # of classes in a box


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
    if not ghosts:
        folded = {*folded, *model.tree.having(State.PRUNED).tolist()}
    shown = shown_nodes(model.tree, selected, focus, folded, most, levels)
    boxes = _Painter(model, shown, impurities).boxes()
    lit = {node for mark in marks for node in mark.lit}
    for box, item in zip(boxes, shown, strict=True):
        if item.kind == "node":
            box.lit = item.node in lit
            if tint := next(filter(None, (mark.tint(item.node) for mark in marks)), None):
                box.tint, box.description = tint, f"{box.description} {tint.meaning}"
    left = min(box.x - box.width / 2 for box in boxes) - MARGIN
    right = max(box.x + box.width / 2 for box in boxes) + MARGIN
    bottom = max(box.y + box.height + 20 * bool(box.folded) for box in boxes) + MARGIN
    return Picture(boxes, Rect(left, -MARGIN, right - left, bottom + MARGIN), bool(lit))


class _Painter:
    def __init__(self, model: Model, shown: list[Shown], impurities: bool) -> None:
        self.task, self.tree, self.shown, self.impurities = model.task, model.tree, shown, impurities
        records = self.tree.nodes[[item.node for item in shown]]
        self.rows, self.states, self.predictions, self.attributes = (
            records[name].tolist() for name in ("n", "state", "prediction", "attribute")
        )
        self.counts: list[list[float]] = self.tree.stats[records["stats"]].tolist()
        self.conditions: dict[int, list[Condition]] = {}
        if self.task.regression:
            self.histograms = bands.histograms(model, [item.node for item in shown if item.kind == "node"])
            target = self.task.parts["train"].target
            self.low, self.span = float(target.min()), float(np.ptp(target)) or 1

    def boxes(self) -> list[Box]:
        width = self._width()
        widths = [width if item.kind == "node" else GHOST_WIDTH for item in self.shown]
        centres = tidy([item.parent for item in self.shown], widths, GAP)
        boxes: list[Box] = []
        for at, item in enumerate(self.shown):
            level = boxes[item.parent].level + 1 if at else 0
            box = Box(f"n{item.node}", item.node, item.kind, level, round(centres[at], 1), level * LEVEL, widths[at])
            {"node": self._fill_node, "ghost": self._fill_ghost, "more": self._fill_more}[item.kind](box, at)
            if at and item.kind != "more":
                self._label(box, at)
            boxes.append(box)
        self._join(boxes)
        return boxes

    def _width(self) -> int:
        """One for the whole run, so that boxes keep their size as the tree grows."""
        names = [*(column.name for column in self.task.attributes[:200]), *self.task.classes[:200]]
        counts = self.tree.stats_of(0).tolist()
        detail = self._details(0, self.tree.nodes[0]["n"], counts)[0]
        needed = max(width_of(max(names, key=len), TITLE) + 6, width_of(detail, DETAIL)) + 2 * PADDING
        return 2 * round(min(max(needed, NARROWEST), WIDEST) / 2)

    def _details(self, node: int, rows: float, counts: list[float]) -> list[str]:
        """What a box's last line might say, the fullest first."""
        sizes = [plural(rows, "row")]
        spread = spread_text(self.task, self.tree, node) if rows and self.impurities else ""
        if rows and not self.task.regression and len(counts) <= MOST_COUNTS:
            sizes.insert(0, " · ".join(map(amount, counts)))
        return [*(f"{size} | {spread}" for size in sizes if spread), *sizes]

    def _name(self, at: int) -> str:
        if self.states[at] == State.SPLIT:
            return self.task.attributes[int(self.attributes[at])].name
        return prediction_text(self.task, self.predictions[at])

    def _fill_node(self, box: Box, at: int) -> None:
        task, state, counts, room = self.task, self.states[at], self.counts[at], box.width - 2 * PADDING
        box.look, box.height = State(state).name.lower(), HEIGHT
        name, prediction = self._name(at), self.predictions[at]
        has_marker = state != State.SPLIT and not task.regression
        box.title = fitted(name + "?" * (state == State.OPEN), TITLE, room - 14 * has_marker)
        details = self._details(box.node, self.rows[at], counts)
        box.detail = next((text for text in details if width_of(text, DETAIL) <= room + PADDING), details[-1])
        if task.regression:
            box.colour = ramp((prediction - self.low) / self.span)
            box.bar = bands.histogram(self.histograms[box.node], room, 39, 15, box.colour)
            facts = f"{details[0].replace(' |', ',')}, centred on {prediction_text(task, prediction)}"
        else:
            box.colour, shape = paint(int(prediction))
            box.marker = f"M{-width_of(box.title, TITLE) / 2 - 1:.1f} 15{shape}" * has_marker
            box.bar = bands.class_bar(counts, room, 32)
            facts = f"{plural(self.rows[at], 'row')}: {classes_text(task, counts)}".removesuffix(": ")
        if hidden := self.shown[at].hidden:
            box.folded = plural(hidden, "leaf", "leaves")
            facts += f". Folded: {box.folded}"
        box.description = f"{role_text(state, name)}. {facts}."

    def _fill_ghost(self, box: Box, at: int) -> None:
        hidden = self.shown[at].hidden
        name = plural(hidden, "leaf", "leaves") if hidden else self._name(at)
        box.node = self.shown[self.shown[at].parent].node
        box.title, box.description = fitted(name, LABEL, box.width - PADDING), f"pruned away ({name})."

    def _fill_more(self, box: Box, at: int) -> None:
        count = self.shown[at].hidden
        box.key, box.title = f"more{box.node}", f"{count:,} more"
        box.description = f"{plural(count, 'more branch', 'more branches')}."

    def _label(self, box: Box, at: int) -> None:
        """It sits just above its own box and is no wider, so labels cannot overlap."""
        node, parent = self.shown[at][:2]
        split = self.tree.nodes[self.shown[parent].node]
        if parent not in self.conditions:
            self.conditions[parent] = split_conditions(self.task, split, self.tree.routes)
        attribute = self.attributes[parent]
        condition = self.conditions[parent][node - split["first_child"]]
        text = condition_text(self.task, attribute, condition, MOST_LABELS)
        box.label = label_lines(self.task, attribute, condition, LABEL, box.width - 6)
        box.label_width = round(max(width_of(line, LABEL) for line in box.label) + 14)
        box.description = f"{self.task.attributes[attribute].name} {text}: {box.description}"

    def _join(self, boxes: list[Box]) -> None:
        """Bands leave a parent side by side, each as thick as its share of the rows."""
        flows = [rows * (item.kind == "node") for item, rows in zip(self.shown, self.rows, strict=True)]
        thickness = [max(THICKEST * rows / (flows[0] or 1), THINNEST) for rows in flows]
        used = [0.0] * len(boxes)
        totals = np.bincount([item.parent + 1 for item in self.shown], thickness)[1:].tolist()
        for at, (item, box, width) in enumerate(zip(self.shown, boxes, thickness, strict=True)):
            if not at:
                continue
            parent = boxes[item.parent]
            start = parent.x + used[item.parent] + (width - totals[item.parent]) / 2, parent.y + HEIGHT
            used[item.parent] += width
            if not flows[at]:
                parts = [(OTHERS, 1.0)]
            elif self.task.regression or width < 3:
                parts = [(box.colour, 1.0)]
            else:
                parts = bands.shares(self.counts[at], bands.MOST_STRANDS, 0.4 / width)
            box.band = bands.band(parts, width, start, (box.x, box.y - 12))

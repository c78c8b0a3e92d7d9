"""Each node of a tree's picture in its place, with its figures, its colours and the band that leads to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.drawing import bands
from app.drawing.levels import Level
from app.drawing.marks import Marks, Rate, Tint
from app.drawing.palette import OTHERS, paint, ramp
from app.drawing.shapes import ARROW, FULL, LOW, MARKER, NARROWEST, PADDING, SMALLEST, WIDEST, Item, Shape
from app.drawing.text import width_of
from app.explanations.nodes import class_amount, classes_text, node_role, prediction_text, spread_text
from app.web.figures import plural
from app.web.jobs import giving_way
from engine import Node, State, TreeModel

THINNEST, THICKEST = 1.5, 22  # of a band
TALLEST_WEDGE = 46
SHORTEST_BAR = 30  # beside a rate
MOST_COUNTS = 5  # of classes in a box
BINS = 20  # of a box's histogram
MANY = 100  # nodes, as only an export has, which can wait for others' clicks
LOOKS = {state: state.name.lower() for state in State}

Outlet = tuple[float, float, int]  # a band's thickness, and the x and y at which it leaves its parent


@dataclass(slots=True)
class Box:
    """A node, with the branch that leads to it. `x` is its centre and `y` its top; what is inside counts from there."""

    key: str
    node: int  # that a click selects
    look: str  # a state, "wedge", "ghost", "more" or "levels"
    level: int
    x: int
    y: int
    height: int
    shape: Shape
    tint: Tint | None
    lit: bool = False
    label_x: int = 0  # unless the label is before it
    description: str = ""  # all of it, uncut
    folded: str = ""  # the leaves under it, if they are not drawn
    detail: str = ""  # only a full box has one
    colour: str = OTHERS  # of its prediction
    marker: str = ""  # the shape of its class, before the title
    classes: bands.Parts = ()
    bar: str = ""
    rate: Rate | None = None  # after the bar
    band: str = ""  # in the picture's own coordinates

    @property
    def base(self) -> int:
        """Of a wedge."""
        return min(self.shape.width, self.height + 2)


class Painter:
    def __init__(self, model: TreeModel, impurities: bool) -> None:
        self.model, self.task, self.impurities = model, model.task, impurities
        self.root = model.node(0)
        # One for the whole run, so that boxes keep their size as the tree grows.
        needed = width_of(self._longest_detail(), SMALLEST) + 2.5 * PADDING
        self.full_width = 2 * round(min(max(needed, NARROWEST), WIDEST) / 2)

    def boxes(
        self, levels: list[Level], xs: dict[Item, float], top: int, air: int, marks: Sequence[Marks]
    ) -> dict[Item, Box]:
        """`air` is added between levels."""
        boxes: dict[Item, Box] = {}
        outlets: dict[Item, Outlet] = {}
        full = [item.node.id for level in levels for item in level.items if item.is_full and self.task.regression]
        histograms = self.model.histograms(full, BINS) if full else {}
        drawn = [item.node.id for item in xs if item.kind == "node"]
        rates = {node: rate for mark in marks for node, rate in mark.rates(drawn).items()}
        thickest = THICKEST // 3 if any(level.form == "inline" for level in levels[1:]) else THICKEST
        for level in giving_way(levels) if len(xs) > MANY else levels:
            floor, rows = top + level.drop + air * bool(boxes), []
            for above, height in level.rows:
                rows.append((floor + above, height))
                floor += above + height
            bent = rows[0][0] - level.rows[0][0] * 2 // 3  # where the bands' bends end, behind the labels
            for at, (item, shape) in enumerate(zip(level.items, level.shapes, strict=True)):
                box = boxes[item] = _box(item, shape, round(xs[item]), *rows[at % len(rows)], level.form == "inline")
                counts = item.node.stats.tolist()
                box.lit, box.description = any(item.node.id in mark.lit for mark in marks), _description(item, counts)
                if item.kind == "node":
                    if rate := rates.get(item.node.id):
                        box.description += f" {rate.meaning}."
                        box.rate = rate if rate.text and box.height == FULL else None
                    self._fill(box, item.node, counts, histograms.get(item.node.id))
                if item.parent:
                    box.band = _band(box, outlets[item], top, bent)
                if item.children:
                    outlets.update(self._outlets(item, box, thickest))
            top = floor
        return boxes

    def _longest_detail(self) -> str:
        """The root's, but that AdaBoost's first weights and a root's similarity have fewer digits than others."""
        counts, settings = self.root.stats.tolist(), self.task.settings
        detail = self._details(self.root, [1 / 3] * len(counts) if settings.ensemble == "adaboost" else counts)[0]
        return f"{detail.partition('|')[0]}| Sim 0.00000" if settings.l2 is not None and self.impurities else detail

    def _details(self, node: Node, counts: list[float]) -> list[str]:
        """What a box's last line might say, the fullest first."""
        is_weighted = self.task.settings.ensemble == "adaboost"  # beside rows, its error would read as a count's
        sizes = [f"weight {class_amount(self.task)(sum(counts))}" if is_weighted else plural(node.n, "row")]
        spread = spread_text(node) if node.n and self.impurities else ""
        if node.n and 0 < len(self.task.classes) <= MOST_COUNTS:
            sizes.insert(0, " · ".join(map(class_amount(self.task), counts)))
        return [f"{size} | {spread}" for size in sizes if spread] + sizes

    def _fill(self, box: Box, node: Node, counts: list[float], histogram: list[float] | None) -> None:
        width, is_full = box.shape.width, box.height == FULL
        if self.task.regression:
            low, high = self.task.target_range
            value = node.mean if self.task.residuals_of else None  # a Newton step or a median is on another scale
            share = min(max(((node.value if value is None else value) - low) / (high - low or 1), 0), 1)
            box.colour = ramp(share)
            parts: bands.Parts = (box.colour, share), (f"{OTHERS}66", 1 - share)  # a gauge of its prediction
        else:
            box.colour, marker = paint(int(node.value))
            box.marker = marker if is_full and not node.is_split else ""
            box.classes = parts = bands.shares(counts)
        length, taken = width - 3 * PADDING, rate_width(box.rate) + PADDING if box.rate else 0
        if length - taken < SHORTEST_BAR:
            box.rate, taken = None, 0
        if is_full:
            details = self._details(node, counts)
            box.detail = next((text for text in details if width_of(text, SMALLEST) <= width - PADDING), details[-1])
        if histogram and is_full:
            box.bar = bands.histogram(histogram, length - taken, 37, 13, box.colour)
        elif is_full:
            box.bar = bands.bar(parts, length - taken, 31, 8)
        elif box.height == LOW:
            box.bar = bands.bar(parts, width - 2 * PADDING, LOW - 3.5, 3)
        elif box.look == "wedge":
            box.bar = bands.bar(parts, box.base, box.height - 15.5, 5)
        else:
            box.bar = bands.bar(parts, width - 2 * PADDING, box.height - 7.5, 5)
        if taken:
            box.bar = f'<g transform="translate({-taken / 2:g})">{box.bar}</g>'

    def _outlets(self, item: Item, box: Box, thickest: int) -> Iterator[tuple[Item, Outlet]]:
        """Bands leave a parent side by side, each as thick as its share of the rows."""
        widths = [max(thickest * child.flow / (self.root.n or 1), THINNEST) for child in item.children]
        left = -sum(widths) / 2
        crowding = min((box.shape.width / 2 - PADDING) / -left, 1)
        for child, width in zip(item.children, widths, strict=True):
            yield child, (width, box.x + (left + width / 2) * crowding, box.y + box.height)
            left += width


def rate_width(rate: Rate) -> int:
    return round(width_of(rate.text, SMALLEST)) + (MARKER - 2) * (rate.label is not None)


def _band(box: Box, outlet: Outlet, y0: int, y1: int) -> str:
    width, x, top = outlet
    parts = bands.strands(box.classes, width) if box.classes and width >= 3 else ((box.colour, 1),)
    bottom = box.y + LOW // 2 if box.label_x else box.y  # it ends behind an inline label, whose arrow goes on
    return bands.band(parts, width, x, box.x + box.label_x, (top, y0, y1, bottom))


def _box(item: Item, shape: Shape, x: int, y: int, row_height: int, inline: bool) -> Box:
    look = LOOKS[item.node.state] if item.kind == "node" else item.kind
    box = Box(item.key, item.target, look, item.level, x, y, min(shape.height, FULL), shape, item.tint)
    if item.is_folded:
        box.folded = item.leaves
        if not item.is_full:
            box.look, box.height = "wedge", LOW if shape.height == LOW else min(row_height, TALLEST_WEDGE)
    if inline and shape.label:  # always before the box: after it, it would read as the box's own test
        box.x += (shape.span - shape.width) // 2
        box.label_x = -(shape.span + ARROW) // 2
    return box


def _description(item: Item, counts: list[float]) -> str:
    """For its tooltip, and for a screen reader."""
    node, task = item.node, item.node.task
    if item.kind == "node":
        text = f"{node_role(node)}. {plural(node.n, 'row')}"
        if task.regression:
            text += f", {'with the value' if task.residuals_of else 'centred on'} {prediction_text(task, node.value)}"
        elif node.n:
            text += f": {classes_text(task, counts)}"
        text += f". {item.leaves} under it." if item.is_folded else "."
    elif item.kind == "ghost":
        text = f"pruned away ({item.title})."
    elif item.kind == "more":
        text = f"{plural(item.hidden, 'more branch', 'more branches')}."
    else:
        text = f"{item.hidden:,} levels that have no room. Select it to go up."
    if item.parent and item.test:
        text = f"{item.parent.node.attribute} {item.condition}: {text}"
    return f"{text} {item.tint.meaning}" if item.tint else text

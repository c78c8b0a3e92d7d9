"""A tree drawn small: its ends evenly spaced, each parent over its children, and labels cut to the room they have.

Its nodes are put into words first, so that they can be stored, and drawn at any size without their model.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from app.drawing.text import fitted, width_of
from app.explanations.conditions import MOST_LABELS, condition_text, label_names
from app.explanations.nodes import node_title
from app.web.figures import plural, short
from app.web.sizes import Size
from engine import Task, TopNode

TYPE = 11.5  # a little more than it is set at, since some of it is bold
TOP, BOTTOM = 12, 22  # from the frame's edges to the middles of the boxes
LEAST_LEVEL, MOST_LEVEL = 40, 64
END_WIDTH, WIDEST = 72, 170
LONGEST = 1000  # pixels of a text that are kept, for its tooltip

Children = dict[int, list[int]]


@dataclass(frozen=True)
class SketchNode:
    id: int
    parent: int | None
    rows: float
    name: str
    label: int | None  # a leaf's class
    is_split: bool
    decided: bool
    test: str  # that leads to it
    first: str  # of the test's categories
    others: int


@dataclass(frozen=True)
class Box:
    node: SketchNode
    x: float
    y: float
    width: float
    text: str
    title: str  # all that there was no room for
    folded: bool  # it has children that are not drawn
    edge: str  # a path from its parent
    edge_width: float
    edge_text: str


@dataclass(frozen=True)
class Sketch:
    size: Size
    boxes: list[Box]


def sketch_nodes(task: Task, top: list[TopNode]) -> list[SketchNode]:
    attributes, kept = {node.id: node.attribute for node in top}, partial(fitted, size=TYPE, room=LONGEST)

    def in_words(node: TopNode) -> SketchNode:
        test, names = "", []
        if node.parent is not None and node.test:
            test = condition_text(task, task.attribute(str(attributes[node.parent])), node.test, MOST_LABELS)
            names = label_names(node.test.get("values", []))
        return SketchNode(
            id=node.id,
            parent=node.parent,
            rows=node.n,
            name=kept(node_title(task, node, partial(short, digits=3))),
            label=task.classes.index(node.prediction)
            if isinstance(node.prediction, str) and not node.is_split
            else None,
            is_split=node.is_split,
            decided=node.decided,
            test=kept(test),
            first=kept(names[0]) if names else "",
            others=max(len(names) - 1, 0),
        )

    return [in_words(node) for node in top]


def sketch(top: list[SketchNode], size: Size, show: Sequence[int | None] = ()) -> Sketch:
    """As much of it as fits. The way to each node in `show` comes first."""
    nodes, level = {node.id: node for node in top}, {0: 0}
    for node in top[1:]:
        level[node.id] = level[node.parent or 0] + 1
    children = _opened(nodes, level, size, show)
    x = spread(children, size.width)
    drawn = [node for node in nodes if node in x]
    gap = min((size.height - TOP - BOTTOM) // max(level[drawn[-1]], 1), MOST_LEVEL)
    room: dict[int, float] = {}
    for _, row in groupby(drawn, level.get):
        ids = sorted(row, key=x.__getitem__)
        sides = [-x[ids[0]], *(x[one] for one in ids), 2 * size.width - x[ids[-1]]]
        room |= {one: min(x[one] - sides[at], sides[at + 2] - x[one], WIDEST) - 3 for at, one in enumerate(ids)}

    def box(node: SketchNode) -> Box:
        y, edge = TOP + gap * level[node.id], ""
        if node.parent is not None:
            start, end, middle = x[node.parent], x[node.id], y - gap // 2
            edge = f"M{start:g} {y - gap + 10}C{start:g} {middle} {end:g} {middle - 8} {end:g} {y - 10}"
        text = _within(node.name, room[node.id] - 4)
        return Box(
            node=node,
            x=x[node.id],
            y=y,
            width=round(max(min(width_of(text, TYPE) + 12, room[node.id]), 3), 1),
            text=text,
            title=f"{node.test}{': ' * bool(node.test)}{node.name}, {plural(node.rows, 'row')}",
            folded=node.is_split and node.id not in children,
            edge=edge,
            edge_width=round(1 + 6 * node.rows / top[0].rows, 1),
            edge_text=_test_text(node, room[node.id]),
        )

    return Sketch(size, [box(nodes[node]) for node in drawn])


def _opened(nodes: dict[int, SketchNode], level: dict[int, int], size: Size, show: Sequence[int | None]) -> Children:
    """Whole families, while their ends have room side by side. The root's is drawn in any case."""
    families: Children = defaultdict(list)
    for node in nodes.values():
        if node.parent is not None:
            families[node.parent].append(node.id)
    on_the_way: set[int | None] = set()
    for at in show:
        while at is not None and at in nodes:
            on_the_way.add(at := nodes[at].parent)
    levels, spare = (size.height - TOP - BOTTOM) // LEAST_LEVEL, size.width // END_WIDTH - 1
    opened: Children = {}
    for parent in sorted(families, key=lambda parent: parent not in on_the_way):
        more = len(families[parent]) - 1
        if not parent or (nodes[parent].parent in opened and level[parent] < levels and more <= spare):
            opened[parent], spare = families[parent], spare - more
    return opened


def spread(children: Children, width: float) -> dict[int, float]:
    ends, stack = [], [0]
    while stack:
        if (node := stack.pop()) not in children:
            ends.append(node)
        stack += reversed(children.get(node, ()))
    x = {node: round((at + 0.5) * width / len(ends), 1) for at, node in enumerate(ends)}
    for node, below in reversed(children.items()):
        x[node] = round((x[below[0]] + x[below[-1]]) / 2, 1)
    return x


def _test_text(node: SketchNode, room: float) -> str:
    """A category may be shortened, and one that is left out is counted. A number is whole, or not there."""
    if width_of(node.test, TYPE) <= room:
        return node.test
    rest = f" +{node.others:,}" * bool(node.others)
    first = _within(node.first, room - width_of(rest, TYPE))
    return first and first + rest


def _within(text: str, room: float) -> str:
    """Nothing, where not even a letter of it would be left."""
    return "" if (line := fitted(text, TYPE, room)) == "…" else line

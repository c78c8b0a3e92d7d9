"""A tree drawn small: its ends evenly spaced, each parent over its children, and labels cut to the room they have."""

from dataclasses import dataclass
from functools import partial
from itertools import groupby

from app.drawing.labels import label_line
from app.drawing.text import LETTER, clipped
from app.explanations.conditions import MOST_LABELS, condition_text
from app.explanations.nodes import node_title
from app.web.figures import plural, short
from engine import Task, TopNode

LEVEL, TOP = 58, 14
WIDEST = 170


@dataclass(frozen=True)
class Box:
    node: TopNode
    x: float
    y: float
    width: float
    text: str
    title: str  # all that there was no room for
    label: int | None  # a leaf's class
    folded: bool  # it has children that are not drawn
    edge: str  # a path from its parent
    edge_width: float
    edge_text: str


@dataclass(frozen=True)
class Sketch:
    width: float
    height: float
    boxes: list[Box]


def sketch(task: Task, top: list[TopNode], width: float) -> Sketch:
    nodes, level, children = {node.id: node for node in top}, {0: 0}, {node.id: list[int]() for node in top}
    for node in top[1:]:
        assert node.parent is not None
        children[node.parent].append(node.id)
        level[node.id] = level[node.parent] + 1
    x = _spread(children, width)
    room: dict[int, float] = {}
    for _, row in groupby(nodes, level.get):
        ids = sorted(row, key=x.__getitem__)
        sides = [-x[ids[0]], *(x[one] for one in ids), 2 * width - x[ids[-1]]]
        room |= {one: min(x[one] - sides[at], sides[at + 2] - x[one], WIDEST) - 3 for at, one in enumerate(ids)}

    def box(node: TopNode) -> Box:
        label = task.classes.index(node.prediction) if isinstance(node.prediction, str) else None
        name, y = node_title(task, node, partial(short, digits=3)), TOP + LEVEL * level[node.id]
        edge = test = edge_text = ""
        if node.parent is not None and node.test:
            above, start, end = y - LEVEL, x[node.parent], x[node.id]
            edge = f"M{start:g} {above + 10}C{start:g} {above + 32} {end:g} {above + 16} {end:g} {y - 10}"
            attribute = task.attribute(str(nodes[node.parent].attribute))
            test = condition_text(task, attribute, node.test, MOST_LABELS)
            edge_text = label_line(task, attribute, node.test, room[node.id] * 1.1)
        text = clipped(name, room[node.id] - 5)
        return Box(
            node=node,
            x=x[node.id],
            y=y,
            width=round(max(min(len(text) * LETTER + 12, room[node.id]), 3), 1),
            text=text,
            title=f"{test}{': ' * bool(test)}{name}, {plural(node.n, 'row')}",
            label=None if node.is_split else label,
            folded=node.is_split and not children[node.id],
            edge=edge,
            edge_width=round(1 + 6 * node.n / top[0].n, 1),
            edge_text=edge_text,
        )

    return Sketch(width, TOP + LEVEL * max(level.values()) + 24, [box(node) for node in top])


def _spread(children: dict[int, list[int]], width: float) -> dict[int, float]:
    ends, stack = [], [0]
    while stack:
        if not children[node := stack.pop()]:
            ends.append(node)
        stack += reversed(children[node])
    x = {node: round((at + 0.5) * width / len(ends), 1) for at, node in enumerate(ends)}
    for node, below in reversed(children.items()):
        if below:
            x[node] = round((x[below[0]] + x[below[-1]]) / 2, 1)
    return x

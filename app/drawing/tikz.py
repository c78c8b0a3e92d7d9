"""A whole tree as a TikZ picture for a printed page, in points and without colour.

Each subtree stands as close to its neighbours as their outlines allow (Reingold and Tilford). TeX shrinks any text that
is wider than was estimated here, so nothing overlaps in any font.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, zip_longest

from app.drawing.labels import label_lines
from app.drawing.text import fitted, width_of
from app.explanations.latex import escaped
from app.explanations.nodes import classes_text, node_title
from app.web.figures import plural
from engine import Node, TreeModel

PAGE_WIDTH, PAGE_HEIGHT = 480, 620
LEAST_SCALE = 0.7
MOST_NODES = 150  # more never fit
SIZE, LINE = 8, 11  # of the type: for estimating widths, and from line to line
ROOM = 84  # for a line of text
PADDING, GAP, DROP = 4, 6, 20  # inside a box, between neighbours, and from a level's boxes to the next one's labels
CLASSES = re.compile(r", (?=\d|weight )")
STYLES = (
    rf"x=1pt, y=-1pt, every node/.style={{font=\fontsize{{9}}{{{LINE}}}\selectfont, align=center, inner sep=0pt}},"
    "\n  split/.style={draw, anchor=north}, leaf/.style={split, rounded corners=4pt, fill=black!8},"
    "\n  open/.style={leaf, dashed, fill=none}, test/.style={anchor=south, fill=white}"
)

Outline = list[tuple[float, float]]  # a subtree's left and right ends on each level


@dataclass
class Box:
    node: Node
    label: list[str]  # of the branch that leads to it
    lines: list[str]
    children: list["Box"]
    offset: float = 0  # from its parent

    @property
    def width(self) -> float:
        return _width(self.lines) + 2 * PADDING

    def walk(self, x: float = 0) -> Iterator[tuple["Box", float]]:
        yield self, x
        for child in self.children:
            yield from child.walk(x + child.offset)


def tikz(model: TreeModel) -> str | None:
    """Upright or else on its side, or None if it would be too small to read."""
    if model.nodes > MOST_NODES:
        return None
    root = _box(model, model.node(0), [])
    lefts, rights = zip(*_arranged(root), strict=True)
    picture, height = _picture(list(root.walk()))
    for across, down, turned in ((PAGE_WIDTH, PAGE_HEIGHT, "%s"), (PAGE_HEIGHT, PAGE_WIDTH, r"\rotatebox{90}{%s}")):
        if (scale := min(across / (max(rights) - min(lefts) + 1), down / height, 1)) >= LEAST_SCALE:
            return "\\begin{center}\n" + turned % f"\\scalebox{{{scale:.3f}}}{{{picture}}}" + "\n\\end{center}"
    return None


def _box(model: TreeModel, node: Node, label: list[str]) -> Box:
    task = model.task
    tally = classes_text(task, node.stats.tolist()) if task.classes and node.n else plural(node.n, "row")
    lines = [node_title(task, node), *([tally] if width_of(tally, SIZE) < 0.75 * ROOM else CLASSES.split(tally))]
    children = [
        _box(model, model.node(child), label_lines(task, node.column or 0, test, SIZE, ROOM, 3))
        for child, test in (zip(node.children, node.tests, strict=True) if node.is_split else ())
    ]
    return Box(node, label, [fitted(line, SIZE, 1.6 * ROOM) for line in lines], children)


def _arranged(box: Box) -> Outline:
    """Sets the offsets of all that is under it."""
    below: Outline = []
    for child in box.children:
        outline = _arranged(child)
        x = child.offset = max(
            (end - start + GAP for (_, end), (start, _) in zip(below, outline, strict=False)), default=0
        )
        moved = [(left + x, right + x) for left, right in outline]
        below = [((old or new)[0], (new or old)[1]) for old, new in zip_longest(below, moved)]
    middle = box.children[-1].offset / 2 if box.children else 0
    for child in box.children:
        child.offset -= middle
    half = max(box.width, _width(box.label)) / 2
    return [(-half, half), *((left - middle, right - middle) for left, right in below)]


def _picture(placed: list[tuple[Box, float]]) -> tuple[str, float]:
    """And its height. A level's labels start on one line and its boxes on another, so branches cross neither."""
    levels = [
        [box for box, _ in placed if box.node.depth == depth] for depth in sorted({b.node.depth for b, _ in placed})
    ]
    labels = [LINE * max(len(box.label) for box in level) + PADDING for level in levels]
    boxes = [LINE * max(len(box.lines) for box in level) + PADDING for level in levels]
    tops = list(accumulate((label + box + DROP for label, box in zip(labels, boxes, strict=True)), initial=0))
    commands = []
    for box, x in placed:
        node, top = box.node, tops[box.node.depth]
        y, look = top + labels[node.depth], "split" if node.is_split else "open" if node.is_open else "leaf"
        size = f"minimum width={box.width:.0f}pt, minimum height={boxes[node.depth]}pt"
        commands.append(f"\\node[{look}, {size}] (n{node.id}) at ({x:.1f}, {y}) {{{_text(box.lines, bold=1)}}};")
        if node.parent is not None:
            commands.append(f"\\draw (n{node.parent}.south) -- ({x:.1f}, {top}) -- (n{node.id}.north);")
            commands.append(f"\\node[test] at ({x:.1f}, {y - PADDING + 1}) {{{_text(box.label)}}};")
    return "\n".join([f"\\begin{{tikzpicture}}[{STYLES}]", *commands, r"\end{tikzpicture}"]), tops[-1] - DROP


def _width(lines: list[str]) -> float:
    return max((width_of(line, SIZE) for line in lines), default=0) + PADDING


def _text(lines: list[str], bold: int = 0) -> str:
    """The first so many lines are bold."""
    room, fonts = f"{_width(lines):.0f}pt", [r"\bfseries"] * bold + [""] * len(lines)
    return r"\\".join(
        f"\\fitted{{{room}}}{{{font}\\strut {escaped(line)}}}" for font, line in zip(fonts, lines, strict=False)
    )

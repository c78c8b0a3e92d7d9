"""An ensemble's members as a row of thumbnails: as many as have room, among them the one that is open."""

from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

from markupsafe import Markup

from app.drawing.legend import without_common_start
from app.drawing.palette import paint, ramp
from app.drawing.sketch import Children, spread
from app.drawing.text import fitted
from app.web.figures import fixed, plural
from engine import AdaBoost, Ensemble, Member, Node, Task, node_at

PITCH, MOST_TILES = 64, 30  # the least width of a tile, with its gap, as in members.css
TYPE, LONGEST = 11, 300  # pixels of a name that are kept
WIDTH, HEIGHT, EDGE = 56, 28, 4  # of a thumbnail
MOST_ENDS, MOST_LEVELS = 8, 3


class Tile(NamedTuple):
    number: int
    picture: Markup
    note: str  # what tells it from the others: its alpha, its class, or else its first question
    label: int | None  # that class
    title: str
    is_growing: bool


@dataclass(frozen=True)
class Strip:
    tiles: list[Tile]
    open: int
    count: int  # of all the members so far


_tiles: WeakKeyDictionary[Member, Tile] = WeakKeyDictionary()  # a member never changes


def strip_of(ensemble: Ensemble, opened: int, width: float) -> Strip:
    """The windows are counted back from the newest, so that opening one that is in view moves nothing."""
    count, room = len(ensemble.members), min(max(int(width // PITCH), 1), MOST_TILES)
    start = max(count - room * ((count - 1 - opened) // room + 1), 0)
    shown = ensemble.members[start : start + room]
    return Strip([_tiles.get(one) or _tiles.setdefault(one, _tile(ensemble, one)) for one in shown], opened, count)


def class_of(ensemble: Ensemble, number: int) -> int | None:
    """The class that a member is for, where each round has a tree for each."""
    return ensemble.method.column_of(number) if ensemble.per_round > 1 else None


def _tile(ensemble: Ensemble, member: Member) -> Tile:
    task, label, root = ensemble.task, class_of(ensemble, member.number), node_at(ensemble.task, member.tree, 0)
    note = fitted(str(root.attribute), TYPE, LONGEST) if root.is_split else "no split"
    facts = [plural(member.leaves, "leaf", "leaves"), f"first split on {note}"] if root.is_split else []
    if not member.has_joined:
        facts.insert(0, note := "growing")
    elif isinstance(ensemble.method, AdaBoost):
        facts.insert(0, note := f"α {fixed(member.weight)}")
    if label is not None:
        note = fitted(without_common_start(task.classes)[label].removeprefix("…"), TYPE, LONGEST)
        facts.insert(
            0, f"round {member.number // ensemble.per_round + 1:,}, for {fitted(task.classes[label], TYPE, LONGEST)}"
        )
    picture = _thumbnail(task, root, has_classes=not (task.regression or ensemble.method.on_residuals))
    title = ", ".join([f"Tree {member.number + 1:,}", *facts])
    return Tile(member.number, picture, note, label, title, not member.has_joined)


def _thumbnail(task: Task, root: Node, has_classes: bool) -> Markup:
    """Its top levels. A dot is a leaf, a ring is undecided, and a wedge stands for all that is below it."""
    nodes, children, spare = [root], Children(), MOST_ENDS - 1
    for node in nodes:  # it grows, level by level
        if node.is_split and node.depth < MOST_LEVELS and len(node.children) - 1 <= spare:
            children[node.id], spare = list(node.children), spare - len(node.children) + 1
            nodes += [node_at(task, root.tree, child) for child in node.children]
    levels, across = nodes[-1].depth, spread(children, WIDTH)
    y = [EDGE + (HEIGHT - 2 * EDGE) * (depth / levels if levels else 0.5) for depth in range(levels + 1)]
    ends = [node for node in nodes if node.id not in children]
    low, high = min(node.value for node in ends), max(node.value for node in ends)

    def end(node: Node) -> str:
        x, at = across[node.id], round(y[node.depth])
        if node.is_split:
            return f'<path class="more" d="M{x:g} {at - 3}l3 6h-6z"/>'
        colour = paint(int(node.value)).colour if has_classes else ramp((node.value - low) / (high - low or 1))
        look = 'class="open"' if node.is_open else f'fill="{colour}"'
        return f'<circle cx="{x:g}" cy="{at}" r="3" {look}/>'

    edges = "".join(
        f"M{across[node.parent or 0]:g} {y[node.depth - 1]:.0f}L{across[node.id]:g} {y[node.depth]:.0f}"
        for node in nodes[1:]
    )
    return Markup(
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" aria-hidden="true"><path d="{edges}"/>{"".join(map(end, ends))}</svg>'
    )

"""Which nodes are drawn, and in what detail: a degree-of-interest tree (Card and Nation 2002).

Room goes to the way to the selected node, to a lit path, to full boxes along the way, and then to the largest
subtrees. Any other split is a wedge. The work depends on the room, however large, deep or wide the tree is.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence

from app.drawing.levels import INLINE_DROP, LEAST_HEIGHT, LEAST_SPAN, Levels, by_level
from app.drawing.marks import Marks
from app.drawing.shapes import LOW, Item
from app.explanations.conditions import condition_text
from app.web.jobs import giving_way
from engine import Condition, Node, TreeModel

LEAF_SIDES = 76  # with one leaf to so much of a frame's width and height, drawing them all comes first
FEW_LEAVES = 16  # in a small frame, so many are still all drawn if that leaves a full box for the selected node
NODE_AREA = 20_000  # of the frame for each node besides the way: more would fit, but could not be followed
MOST_NODES = 63
LONGEST_WAY = 12  # that is drawn whole when there is no frame
MOST_LABELS = 40  # of a group of categories, in a description


class Folding:
    """For one picture or list. The selected node must be in the tree."""

    def __init__(self, model: TreeModel, selected: int, marks: Sequence[Marks] = (), ghosts: bool = True) -> None:
        self.model, self.marks, self.ghosts = model, marks, ghosts
        self.path = model.node(selected).path
        self.lit = {node for mark in marks if mark.unfolds for node in mark.lit}
        self.items: dict[int, Item] = {}
        self.tests: dict[int, list[Condition]] = {}

    def unframed(self, most: int, deepest: int | None = None) -> Item:
        """The top of about `most` nodes, all in full."""
        way = self._way(LONGEST_WAY)
        for item in filter(self._has_branches, way):
            self._show(item, max(most // 2, 1))
        for item in giving_way(self._by_interest(way, most)):
            if deepest is None or item.level < deepest:
                self._show(item)
        for item in self.items.values():
            item.is_full = item.kind == "node" and not item.is_folded
        return way[0]

    def framed(self, levels: Levels) -> Item:
        """The top of as much as fits. `levels` is left with its measures."""
        whole = self._whole(levels)
        way = whole or self._fitted_way(levels)
        current = way[-1]
        _enlarge(levels, [current], urgent=True)
        if not current.children and self._has_branches(current):  # its ghosts
            self._open(levels, current, urgent=True)
        if self.lit:
            for items in by_level(way[0]):
                for item in items:
                    if item.is_folded and item.node.id in self.lit:
                        self._open(levels, item, urgent=True)
        _enlarge(levels, current.children, urgent=not whole and len(current.children) <= 3)
        for item in reversed(way[:-1]):
            _enlarge(levels, [item])
        for item in self._by_interest(way, min(int(levels.width * levels.height / NODE_AREA) + len(way), MOST_NODES)):
            if levels.may_take(item.level + 1, len(item.node.children)):
                self._open(levels, item)
        for items in by_level(way[0]):
            if not _enlarge(levels, [item for item in items if not item.is_folded]):
                break
        return way[0]

    def _whole(self, levels: Levels) -> list[Item]:
        """The way to the selected node with every split open, or nothing if there is no room for that."""
        few = (levels.width + levels.height) // LEAF_SIDES
        if self.model.leaves > max(few, FEW_LEAVES):
            return []
        top = self._item(self.model.node(0), None)
        for items in by_level(top):
            for item in items:
                if item.is_wedge:
                    self._show(item)
        way = [self.items[node] for node in self.path]
        way[-1].is_full = self.model.leaves > few
        return way if levels.start(top) else []

    def _fitted_way(self, levels: Levels) -> list[Item]:
        """All of it, however tightly. Failing that its end, with room to breathe."""
        roomy = max(int(levels.height // LEAST_HEIGHT) - 3, 1)
        attempts = [len(self.path)] * (len(self.path) < levels.height // (LOW + INLINE_DROP))
        for kept in [*attempts, *range(min(roomy, len(self.path)), 0, -1)]:
            way = self._way(kept)
            for item in way:
                if item.kind == "node" and item.node.is_split:
                    self._show_some(levels, item, stagger=kept > 1 and item in way[-2:])
            if levels.start(way[0], force=kept == 1):
                break
        return way

    def _way(self, kept: int) -> list[Item]:
        """The root and the last `kept` nodes down to the selected one. One item stands for any between them."""
        self.items.clear()
        hidden = len(self.path) - 1 - kept
        ids = self.path[:2] + self.path[-kept:] if hidden > 1 else self.path
        way: list[Item] = []
        for node in self.model.walk(ids):
            way.append(item := self._item(node, way[-1] if way else None))
            if item.parent:
                item.parent.children = [item]
            if hidden > 1 and item.level == 1:
                item.kind, item.hidden, item.tint = "levels", hidden, None
        return way

    def _by_interest(self, way: list[Item], most: int) -> Iterator[Item]:
        """What could be opened within `most` nodes: first if lit or just under the selected node, then by size."""
        queue: list[tuple[bool, float, int, Item]] = []

        def enqueue(items: Iterable[Item]) -> None:
            nonlocal most
            for item in items:
                most -= 1
                if not item.children and self._has_branches(item):
                    is_far = item.parent is not way[-1] and item.node.id not in self.lit
                    heapq.heappush(queue, (is_far, -item.node.n, item.node.id, item))

        enqueue(way[0].in_order())
        while queue:
            if len((item := heapq.heappop(queue)[-1]).node.children) <= most:
                yield item
                enqueue(item.children)

    def _has_branches(self, item: Item) -> bool:
        return item.kind == "node" and bool(item.node.children) and (self.ghosts or item.node.is_split)

    def _open(self, levels: Levels, item: Item, urgent: bool = False) -> None:
        if urgent:
            self._show_some(levels, item, stagger=True)
        else:
            self._show(item)
        if not levels.update(range(item.level, item.level + 2), urgent):
            item.children = []

    def _show_some(self, levels: Levels, item: Item, stagger: bool) -> None:
        """As many of its branches as fit side by side."""
        count, across = len(item.node.children), int(levels.width // LEAST_SPAN)
        if count > 1.5 * across:
            count = across if stagger else across // 2
        self._show(item, count)
        while count > 1 and not levels.fits_across(item.children, stagger):
            self._show(item, count := count * 3 // 4)

    def _show(self, item: Item, most: int | None = None) -> None:
        """Its branches, or `most` of them around the one that is on the way, or else lit."""
        some = every = item.node.children
        if most and most < len(every):
            onward = [*self.path[item.node.depth + 1 :][:1], *sorted(self.lit)]
            towards = next((node for node in onward if node in every), every.start)
            some = every[(towards - every.start) // most * most :][:most]  # a page at a time, so that they stay put
        item.children = [self._item(node, item) for node in self.model.walk(some)]
        if before := some.start - every.start:
            item.children.insert(0, Item(self.model.node(some.start - 1), item, item.level + 1, "more", before))
        if after := every.stop - some.stop:
            item.children.append(Item(self.model.node(some.stop), item, item.level + 1, "more", after))

    def _item(self, node: Node, parent: Item | None) -> Item:
        if item := self.items.get(node.id):
            return item
        item = self.items[node.id] = Item(node, parent, parent.level + 1 if parent else 0)
        if parent and parent.kind == "node":
            split = parent.node
            tests = self.tests.get(split.id) or self.tests.setdefault(split.id, split.tests)
            item.test = tests[node.id - split.children.start]
            item.condition = condition_text(node.task, split.column or 0, item.test, MOST_LABELS)
            if not split.is_split:
                item.kind = "ghost"
                return item
        if node.is_split:
            item.hidden = int(self.model.leaves_under.item(node.id))
        for mark in self.marks:
            item.tint = item.tint or mark.tint(node.id)
        return item


def _enlarge(levels: Levels, items: list[Item], urgent: bool = False) -> bool:
    """Give these, of one level, full boxes if there is room for all."""
    small = [item for item in items if not item.is_full and item.kind == "node"]
    for item in small:
        item.is_full = True
    if not small or levels.update(range(small[0].level, small[0].level + 1), urgent):
        return True
    for item in small:
        item.is_full = False
    return False

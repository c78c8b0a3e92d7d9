"""A tidy layout, after Reingold and Tilford: subtrees as close as their outlines allow, parents centred above."""

from collections.abc import Sequence
from itertools import accumulate

Outline = list[tuple[float, float]]  # a subtree's left and right edge at each level, from its root's centre


def tidy(parents: Sequence[int], widths: Sequence[float], gap: float) -> list[float]:
    """Each node's centre, with the root's at 0. A parent comes before its children, and they from left to right."""
    children: list[list[int]] = [[] for _ in parents]
    for node, parent in enumerate(parents[1:], 1):
        children[parent].append(node)
    centres = [0.0] * len(parents)  # from the parent's, until the last loop
    outlines: dict[int, Outline] = {}
    for node in reversed(range(len(parents))):
        below = [outlines.pop(child) for child in children[node]]
        merged: Outline = []
        for child, outline, centre in zip(children[node], below, _spread(below, gap), strict=True):
            centres[child] = centre
            _merge(merged, outline, centre)
        outlines[node] = [(-widths[node] / 2, widths[node] / 2), *merged]
    for node, parent in enumerate(parents[1:], 1):
        centres[node] += centres[parent]
    return centres


def _spread(outlines: list[Outline], gap: float) -> list[float]:
    """Siblings' centres around 0. Packing from each side, and taking the mean, leaves small ones evenly spaced."""
    if not outlines:
        return []
    steps = _packed(outlines, gap)
    if len(outlines) > 2:
        mirrored = _packed([[(-right, -left) for left, right in outline] for outline in reversed(outlines)], gap)
        steps = [(one + other) / 2 for one, other in zip(steps, reversed(mirrored), strict=True)]
    return list(accumulate(steps, initial=-sum(steps) / 2))


def _packed(outlines: list[Outline], gap: float) -> list[float]:
    """The distance from each sibling to the next, when each is pushed as far left as it goes."""
    merged, centre, steps = list(outlines[0]), 0.0, []
    for outline in outlines[1:]:
        clear = gap + max(right - left for (_, right), (left, _) in zip(merged, outline, strict=False))
        steps.append(clear - centre)
        _merge(merged, outline, centre := clear)
    return steps


def _merge(merged: Outline, outline: Outline, centre: float) -> None:
    """Add a subtree at the right of those merged so far."""
    for level, (left, right) in enumerate(outline):
        if level < len(merged):
            merged[level] = merged[level][0], right + centre
        else:
            merged.append((left + centre, right + centre))

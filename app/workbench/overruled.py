"""Splits made by hand that a pruning method has since cut. Finish prunes too, so that can happen unasked."""

from typing import NamedTuple

from app.runs.view import View
from engine import Node, Reason


class Overruled(NamedTuple):
    split: Node
    cut: int  # the node to restore: the split itself, or the pruned one above it


def overruled(view: View) -> Overruled | None:
    """The latest, for as long as nothing but pruning and restoring has followed."""
    if view.ensemble or not view.can_change:
        return None
    model, commands = view.tree, list(view.tree.commands.values())
    made = [command.node or 0 for command in commands if command.action == "split"]
    if not made or commands[-1].action not in ("prune", "restore"):
        return None
    restorable = model.tree.live(ghosts=True)
    for split in model.walk([node for node in reversed(made) if restorable[node]]):
        cut = model.node(next(node for node in reversed(split.path) if model.live[node]))
        if split.children and not cut.is_split and model.step_of(cut.id).reason != Reason.BY_HAND:
            return Overruled(split, cut.id)
    return None

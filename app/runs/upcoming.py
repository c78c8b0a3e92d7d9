"""Where growth goes next."""

from engine.model import Model
from engine.tree.codes import State


def next_node(model: Model) -> int | None:
    """The node that the next step of growth decides."""
    if not model.is_growing:
        return None
    return model.remembered("next node", lambda: int(model.stepped(1).tree.steps[-1]["node"]))


def next_to_split(model: Model) -> int | None:
    """The undecided node that growth splits next, passing over those that become leaves."""
    count = model.counts[State.OPEN]
    for ahead in (1, count) if count else ():  # the first try is cheap, and mostly enough
        tree = model.stepped(ahead).tree
        for node in tree.steps["node"][model.step + 1 :].tolist():
            if node < len(model.live) and model.tree.nodes[node]["state"] == State.OPEN and tree.children(node):
                return int(node)
    return None

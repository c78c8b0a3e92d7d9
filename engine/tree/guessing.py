"""The commands behind events of format 1, which recorded none. Their steps name a method, but not how strong it was."""

from collections.abc import Iterator

import numpy as np

from engine.commands import Command, Verb
from engine.growth.edits import FROM_PATH
from engine.pruning.methods import METHODS
from engine.pruning.plan import Pruner, after_growth
from engine.tree.codes import Action, Reason
from engine.tree_model import TreeModel

EDITS: dict[int, Verb] = {Action.SPLIT: "split", Action.PRUNE: "cut", Action.RESTORE: "restore"}


def completed(model: TreeModel, commands: list[tuple[int, Command | None]]) -> Iterator[tuple[int, Command]]:
    """Each command with its first step. None stands for those of one event."""
    ends = [*(first for first, _ in commands[1:]), model.step + 1]
    spans = list(zip(commands, ends, strict=False))
    if old := [end for (_, command), end in spans if command is None]:
        model = model.at(old[-1] - 1)  # so that what is done now cannot change the guess
    for (first, command), end in spans:
        yield from [(first, command)] if command else _guessed(model, first, end)


def _guessed(model: TreeModel, first: int, end: int) -> Iterator[tuple[int, Command]]:
    steps, usual = model.tree.steps[first:end], after_growth(model.task.settings)
    by_hand, kept = steps["reason"] == Reason.BY_HAND, steps["other"] == FROM_PATH
    reasons = np.where(by_hand | (steps["action"] > Action.LEAF), steps["reason"], Reason.NONE)
    usuals = {reason for pruner in usual for reason in METHODS[pruner.method].reasons}
    autos = set(METHODS["auto"].reasons).intersection(reasons.tolist()) - usuals
    is_auto = Reason.AUTO in autos or len(autos) > 1  # its cuts are logged as those of the methods that it uses
    kinds = np.where(by_hand & ~kept, -1 - np.arange(len(steps)), reasons)  # each edit is a command of its own
    starts = np.flatnonzero(np.diff(kinds, prepend=kinds[:1] - 1)).tolist()
    for at, after in zip(starts, [*starts[1:], len(steps)], strict=False):
        reason, node = Reason(reasons[at]), int(steps["node"][at])
        if reason == Reason.NONE:
            command = Command("grow")
        elif by_hand[at] and kept[at]:
            command = _guessed_keep(model, first + after - 1)
        elif by_hand[at]:
            command = Command(EDITS[steps["action"][at]], node)
        else:
            method = "auto" if is_auto and reason in autos else reason.name.lower()
            command = Command("prune", pruners=usual if reason in usuals else (Pruner(method=method),))
        yield first + at, command


def _guessed_keep(model: TreeModel, step: int) -> Command:
    """Only the last tree that was kept is looked for on its path, since that is slow."""
    later = model.tree.steps[step + 1 :]
    if not ((later["reason"] == Reason.BY_HAND) & (later["other"] == FROM_PATH)).any():
        for path in map(model.at(step).path, (None, "errors", "impurity")):
            if (index := path.current) is not None:
                return Command("keep", pruners=(path.pruner(index),))
    return Command("cut")

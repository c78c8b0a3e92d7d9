"""One tree of an ensemble.

Its log is that of any tree. Step 0, which plants it, is where its rows are drawn or its residuals taken. Once it is
grown, a step JOIN gives it its weight, and may give its nodes new values. Only a step KEEP can follow that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.commands import Commands, is_edited, up_to
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree, new_steps

WEIGHT, ERROR = 0, 1  # the figures of a step JOIN
ROUNDS, SCORE = 0, 1  # those of a step KEEP: where the ensemble had got to


@dataclass(frozen=True, eq=False)
class Member:
    """The totals are of the members up to this one, so that nothing about an ensemble takes a loop over them."""

    number: int
    tree: Tree
    commands: Commands
    first_step: int  # the ensemble's step that planted it
    joined: int | None  # its own step JOIN
    leaves: int
    total_nodes: int
    total_leaves: int
    total_bytes: int
    any_edited: bool
    known: dict[Any, Any] = field(default_factory=dict, repr=False)  # of the ensemble up to here: see stages.py

    @classmethod
    def after(cls, before: "Member | None", tree: Tree, commands: Commands) -> "Member":
        states = tree.nodes["state"][tree.live()]
        leaves = int(np.count_nonzero(states != int(State.SPLIT)))
        joined = {Action.JOIN: tree.step, Action.KEEP: tree.step - 1}.get(tree.steps["action"].item(-1))
        totals = len(states), leaves, tree.nbytes, is_edited(commands)
        if before is None:
            return cls(0, tree, commands, 0, joined, leaves, *totals)
        return cls(
            before.number + 1,
            tree,
            commands,
            before.last_step + 1,
            joined,
            leaves,
            before.total_nodes + totals[0],
            before.total_leaves + totals[1],
            before.total_bytes + totals[2],
            before.any_edited or totals[3],
        )

    def at(self, step: int, before: "Member | None") -> "Member":
        """As it was after one of its own steps."""
        return self if step == self.tree.step else Member.after(before, self.tree.at(step), up_to(self.commands, step))

    @property
    def last_step(self) -> int:
        """Of the ensemble."""
        return self.first_step + self.tree.step

    @property
    def has_joined(self) -> bool:
        return self.joined is not None

    @property
    def is_kept(self) -> bool:
        """Whether the ensemble was cut back to end here."""
        return self.joined is not None and self.joined < self.tree.step

    @property
    def weight(self) -> float:
        """What its answer is multiplied by: 1, AdaBoost's alpha or the learning rate. It is 0 until it joins."""
        return self._figure(WEIGHT)

    @property
    def error(self) -> float:
        """AdaBoost's weighted error."""
        return self._figure(ERROR)

    @property
    def stop(self) -> Reason:
        """Why no member can follow it, if boosting ends here."""
        return Reason.NONE if self.joined is None else Reason(self.tree.steps["reason"].item(self.joined))

    def _figure(self, figure: int) -> float:
        return 0.0 if self.joined is None else float(self.tree.steps["figures"][self.joined, figure])


def write_step(
    tree: Tree, action: Action, figures: Sequence[float], reason: Reason = Reason.NONE, values: Floats | None = None
) -> None:
    """A step JOIN or KEEP. `values` are new predictions, by node id."""
    step = new_steps(np.array([0]), action, reason)
    step["figures"][0, : len(figures)] = figures
    records = tree.nodes[:0] if values is None else tree.nodes.compress(tree.live())
    if values is not None:
        records["prediction"], step["records_end"] = values[records["id"]], len(records)
    tree.write(step, records)

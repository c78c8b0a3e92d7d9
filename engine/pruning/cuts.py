"""What a pruning method is: a generator of its cuts, and a few facts about it.

Settings take their choices from the methods, so a method's file can import engine.settings only for its annotations.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Records
from engine.tree.codes import Action, Reason
from engine.tree.log import Tree, new_steps

if TYPE_CHECKING:  # and so the methods' kernels are not compiled again whenever one of these changes
    from engine.data.task import Task
    from engine.jobs import Job
    from engine.settings import Strength

NEEDS_VALIDATION = "needs validation rows. Start a run with a validation share above 0, or choose another method."
UPWARDS, DOWNWARDS = -1, 1


class Context(NamedTuple):
    """What a method is given beside the tree."""

    task: "Task"
    strength: "Strength"
    job: "Job"

    def setting(self, name: str) -> Any:
        """The strength that was asked for, or else the run's own. None if neither has one."""
        asked = getattr(self.strength, name)
        return getattr(self.task.settings, name) if asked is None else asked


@dataclass(frozen=True, eq=False)
class PruningMethod:
    reason: Reason  # that its cuts are logged with. In lower case, it is the method's name.
    cuts: Callable[[Tree, Context], Iterable["Cuts"]]  # each batch is made in the tree before the next is asked for
    figures: tuple[str, ...]  # the numbers behind a cut: at most four, which are stored in this order
    # In a tree that it has finished with, why it keeps that one of some nodes which it came nearest to cutting
    keeps: Callable[[Tree, Context, Ints], "Kept | None"] = lambda tree, context, nodes: None
    strengths: tuple[str, ...] = ()  # the settings that say how hard it prunes
    follows_growth: bool = True  # whether the setting `pruning` may name it
    classes_only: bool = False
    reads_validation: bool = False  # which makes the validation score optimistic
    needs_validation: bool = False
    other_obstacle: Callable[[bool, bool], str | None] = lambda regression, has_validation: None
    uses: tuple["PruningMethod", ...] = ()  # other methods whose cuts it makes
    variants: tuple["PruningMethod", ...] = ()  # each takes its place when one of its strengths has that one's name
    direction: int = 0  # if it goes through the tree level by level, UPWARDS or DOWNWARDS

    @property
    def name(self) -> str:
        return self.reason.name.lower()

    @property
    def reasons(self) -> list[Reason]:
        """All that its cuts may be logged with."""
        return [method.reason for method in (self, *self.uses, *self.variants)]

    def variant(self, context: Context) -> "PruningMethod":
        chosen = list(map(context.setting, self.strengths))
        return next((variant for variant in self.variants if variant.name in chosen), self)

    def turns(self, tree: Tree) -> Ints:
        """By node: the lower, the sooner it is judged. Within a level, the lowest number is first."""
        turns: Ints = self.direction * len(tree.nodes) * tree.nodes["depth"].astype(np.int64) + tree.nodes["id"]
        return turns

    def in_turn(self, tree: Tree, nodes: Ints) -> Ints:
        return nodes[np.argsort(self.turns(tree)[nodes])]

    def obstacle(self, task: "Task") -> str | None:
        """Why it cannot be used on this task, if it cannot."""
        return self.obstacle_given(task.regression, task.judged_on == "validation")

    def obstacle_given(self, regression: bool, has_validation: bool) -> str | None:
        """The same, before there is a task."""
        name = self.name.replace("_", "-")
        if self.classes_only and regression:
            return f"The {name} method counts wrong classes. Prune by cost complexity for a numeric target."
        if self.needs_validation and not has_validation:
            return f"{name.capitalize()} pruning {NEEDS_VALIDATION}"
        return self.other_obstacle(regression, has_validation)


class Cuts(NamedTuple):
    """A batch, a step for each node, so that a large tree costs no Python for each cut. It may be empty."""

    method: PruningMethod
    nodes: Ints
    figures: dict[str, Floats | float]  # for each node, or one for all
    action: Action = Action.PRUNE
    other: Ints | int = 0  # the child that is raised, or the node whose condition a rule drops
    raised: tuple[Records, Floats] | None = None  # the new records and stats of one raised subtree

    def write(self, tree: Tree) -> None:
        figures = np.column_stack([np.full(len(self.nodes), self.figures[name], float) for name in self.method.figures])
        if self.action == Action.PRUNE:
            tree.prune(self.nodes, self.method.reason, figures)
            return
        steps = new_steps(self.nodes, self.action, self.method.reason)
        steps["other"], steps["figures"][:, : figures.shape[1]] = self.other, figures
        records, stats = self.raised or (tree.records[:0].copy(), tree.stats[:0])
        steps["records_end"] = steps["stats_end"] = len(records)
        records["stats"] += len(tree.stats)
        records["answer"] += len(tree.stats)
        tree.write(steps, records, stats)


class Kept(NamedTuple):
    """A node that a method leaves as it is, with the figures that a cut there would have had."""

    method: PruningMethod
    node: int
    figures: dict[str, float]

    @classmethod
    def nearest(cls, method: PruningMethod, nodes: Ints, margins: Floats, **figures: Floats | float) -> "Kept":
        """The node with the least margin. A figure is given for each node, or once for all."""
        at = int(margins.argmin())
        own = {name: float(np.broadcast_to(values, len(nodes))[at]) for name, values in figures.items()}
        return cls(method, int(nodes[at]), own)


def make_cuts(tree: Tree, batches: Iterable[Cuts], job: "Job") -> Tree:
    """Prune the tree in place. The job can be stopped between batches."""
    for cuts in batches:
        job.report(job.progress.doing, job.progress.share)
        if len(cuts.nodes):
            cuts.write(tree)
    return tree

"""What a person did to a tree by hand."""

from dataclasses import dataclass

from engine.data.task import Task
from engine.growth.edits import Path, Split, Test, cut_at, hand_cuts, hand_splits
from engine.jobs import Job
from engine.model import Model
from engine.text import counted
from engine.tree.codes import Action, Reason
from engine.tree.log import Tree


@dataclass(frozen=True)
class Edits:
    splits: tuple[Split, ...] = ()
    cuts: tuple[Path, ...] = ()
    cuts_first: bool = False  # they began before any method's

    @classmethod
    def of(cls, tree: Tree) -> "Edits":
        reasons = tree.steps["reason"][tree.steps["action"] > Action.LEAF]
        return cls(hand_splits(tree), hand_cuts(tree), bool((reasons[:1] == Reason.BY_HAND).any()))

    def __bool__(self) -> bool:
        return bool(self.splits or self.cuts)

    def __str__(self) -> str:
        counts = {"split": sum(split.by_hand for split in self.splits), "cut": len(self.cuts)}
        return " and ".join(counted(count, noun) for noun, count in counts.items() if count) + " made by hand"

    @property
    def splits_above(self) -> int:
        """The algorithm's own splits on the way to those made by hand. They must be kept for the path to hold."""
        return sum(not split.by_hand for split in self.splits)

    def within(self, depth: int) -> "Edits":
        """Those that a tree of this depth has room for."""
        kept = [split.branches for split in self.splits if split.by_hand and len(split.branches) < depth]
        on_the_way = {branches[:end] for branches in kept for end in range(len(branches) + 1)}
        splits = tuple(split for split in self.splits if split.branches in on_the_way)
        return Edits(splits, tuple(path for path in self.cuts if len(path) < depth), self.cuts_first)

    def cut(self, model: Model, job: Job) -> Model:
        if not self.cuts:
            return model
        tree = model.tree.copy()
        for path in self.cuts:
            job.report("Pruning")
            cut_at(path, tree, model.task.training)
        return model.becoming(tree)

    def recoded(self, old: Task, new: Task) -> "Edits":
        """For a table with the same columns, whose labels may have other codes."""

        def recode(test: Test) -> Test:
            labels = old.attributes[test.attribute].labels
            return test.recoded(new.attributes[test.attribute].encode(labels)) if labels else test

        return Edits(
            tuple(split._replace(test=recode(split.test)) for split in self.splits),
            tuple(tuple((recode(test), branch) for test, branch in path) for path in self.cuts),
            self.cuts_first,
        )

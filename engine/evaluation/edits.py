"""What a person did to a tree by hand."""

from dataclasses import dataclass

from engine.data.task import Task
from engine.growth.edits import HandCut, HandMove, Path, Split, Test, hand_cuts, hand_moves, hand_splits
from engine.text import counted
from engine.tree.log import Tree


@dataclass(frozen=True)
class Edits:
    splits: tuple[Split, ...] = ()
    cuts: tuple[HandCut, ...] = ()
    moves: tuple[HandMove, ...] = ()  # of thresholds, with the subtree kept

    @classmethod
    def of(cls, tree: Tree) -> "Edits":
        return cls(hand_splits(tree), hand_cuts(tree), hand_moves(tree))

    def __bool__(self) -> bool:
        return bool(self.splits or self.cuts or self.moves)

    def __str__(self) -> str:
        counts = {"split": sum(split.by_hand for split in self.splits), "cut": len(self.cuts)}
        counts["threshold move"] = len(self.moves)
        return " and ".join(counted(count, noun) for noun, count in counts.items() if count) + " made by hand"

    @property
    def splits_above(self) -> int:
        """The algorithm's own splits on the way to those made by hand. They must be kept for the path to hold."""
        return sum(not split.by_hand for split in self.splits)

    def within(self, depth: int) -> "Edits":
        """Those that a tree of this depth has room for."""
        kept = [split.branches for split in self.splits if split.by_hand and len(split.branches) < depth]
        moves = tuple(move for move in self.moves if len(move.path) < depth)
        kept += [tuple(branch for _, branch in move.path) for move in moves]
        on_the_way = {branches[:end] for branches in kept for end in range(len(branches) + 1)}
        splits = tuple(split for split in self.splits if split.branches in on_the_way)
        return Edits(splits, tuple(cut for cut in self.cuts if len(cut.path) < depth), moves)

    def recoded(self, old: Task, new: Task) -> "Edits":
        """For a table with the same columns, whose labels may have other codes."""

        def recode(test: Test) -> Test:
            labels = old.attributes[test.attribute].labels
            return test.recoded(new.attributes[test.attribute].encode(labels)) if labels else test

        def along(path: Path) -> Path:
            return tuple((recode(test), to) for test, to in path)

        return Edits(
            tuple(split._replace(test=recode(split.test)) for split in self.splits),
            tuple(HandCut(step, along(path)) for step, path in self.cuts),
            tuple(move._replace(path=along(move.path), test=recode(move.test)) for move in self.moves),
        )

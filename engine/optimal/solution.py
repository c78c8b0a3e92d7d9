"""What a search found. It is stored with the command that asked for it, since a stopped search cannot be repeated."""

from typing import NamedTuple

from pydantic import ConfigDict, Field, NonNegativeFloat

from engine.data.task import Task
from engine.growth.edits import Test
from engine.validation import Input


class Subtree(Input):
    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="constants")  # a test's last range has no end

    errors: NonNegativeFloat = Field(allow_inf_nan=False)  # by weight
    test: Test | None = None
    branches: tuple["Subtree", ...] = ()
    under_greedy: NonNegativeFloat | None = Field(None, allow_inf_nan=False)  # the fewest errors below greedy's split

    @classmethod
    def joined(cls, test: Test, branches: list["Subtree"]) -> "Subtree":
        return cls(errors=sum(branch.errors for branch in branches), test=test, branches=tuple(branches))

    @property
    def leaves(self) -> int:
        return sum(branch.leaves for branch in self.branches) or 1

    def fits(self, task: Task) -> bool:
        """Whether kernels can take one that came from outside."""
        if self.test is None:
            return not self.branches
        attribute, values, branches, exact, missing = self.test
        if not (0 <= attribute < len(task.attributes) and len(values) == len(branches) > 0):
            return False
        column = task.attributes[attribute]
        if column.kind == "nominal":
            is_known = exact and set(values) <= set(range(len(column.labels)))
        else:
            is_known = not exact and values[-1] == float("inf") and (not column.labels or values[0] >= 0)
        return (
            is_known
            and all(map(float.__lt__, values, values[1:]))
            and {*branches, missing} - {-1} == {0, 1} >= set(branches)
            and len(self.branches) == 2
            and all(branch.fits(task) for branch in self.branches)
        )


class Solution(Input):
    problem: str = Field(max_length=64)  # a digest of the rows and the depth
    proven: bool
    tree: Subtree


class Optimum(NamedTuple):
    """A solution's part at one node."""

    subtree: Subtree
    proven: bool

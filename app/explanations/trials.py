"""A split of the viewer's own, as the query describes it: thresholds, or a branch for each value."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.explanations.formatter import Formatter
from app.runs.query import ViewQuery
from engine import CandidateSplit, Cell, Override, Splitter, typed_override

CUT, BRANCH_OF = "node_cut", "node_in"
MOST_VALUES = 60  # that can be moved; rarer ones stay in their branch


class Value(NamedTuple):
    field: str
    label: str | None
    rows: str
    branch: int  # from 1


@dataclass(frozen=True)
class Regrouping:
    values: list[Value]  # the most frequent first, if there are too many

    @classmethod
    def of(cls, fmt: Formatter, splitter: Splitter, candidate: CandidateSplit, query: ViewQuery) -> "Regrouping":
        """The candidate's own groups, with the moves that the query holds."""
        column, rows, branch_of = fmt.task.attributes[candidate.attribute], splitter.rows, {}
        if split := candidate.branching:
            tests = zip(split.tests(fmt.task), split.sizes, strict=True)
            reached = [test for test, size in tests if size]
            branch_of = {label: at for at, test in enumerate(reached, 1) for label in test.get("values", ())}
        codes = np.nan_to_num(splitter.values(candidate.attribute), nan=len(column.labels))
        codes, labels = codes.astype(np.int64), [*column.labels, None]
        sizes = np.bincount(codes, rows.size, len(labels))
        sizes[-1] *= fmt.task.settings.missing == "own_branch"
        present = np.flatnonzero(sizes)
        if len(present) > MOST_VALUES:
            present = present[np.argsort(-sizes[present], kind="stable")]
        values = []
        for at, code in enumerate(present.tolist()):
            field, tally = f"{BRANCH_OF}{code}", fmt.counted(sizes[code], "row")
            if at < MOST_VALUES and not fmt.task.regression:
                here = codes == code
                amounts = rows.size if fmt.weighted else splitter.weights
                tally = fmt.tally(np.bincount(rows.y[here].astype(np.int64), amounts[here]).astype(float), 3)
            values.append(Value(field, labels[code], tally, query.number(field) or branch_of.get(labels[code], 1)))
        return cls(values)

    @property
    def movable(self) -> list[Value]:
        return self.values[:MOST_VALUES]

    @property
    def branches(self) -> int:
        """How many are offered: one more than are in use."""
        most = max((value.branch for value in self.values), default=1)
        return max(min(most + 1, len(self.values)), most)

    @property
    def groups(self) -> list[list[Cell]]:
        groups: dict[int, list[Cell]] = {}
        for value in self.values:
            groups.setdefault(value.branch, []).append(value.label)
        return [groups[branch] for branch in sorted(groups)]


def trial_fields(query: ViewQuery) -> list[str]:
    return [name for name in query.values if name == CUT or name.startswith(BRANCH_OF)]


def override_in(query: ViewQuery, fmt: Formatter, splitter: Splitter, base: CandidateSplit) -> Override | None:
    name = fmt.name(base.attribute)
    if cut := query.get(CUT):
        return typed_override(fmt.task, splitter, base.attribute, cut)
    if trial_fields(query) and fmt.task.attributes[base.attribute].kind != "numeric":
        groups = Regrouping.of(fmt, splitter, base, query).groups
        return Override.model_construct(attribute=name, groups=groups)
    return None

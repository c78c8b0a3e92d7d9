"""The tree, kept as a log of its own history.

Each step (a split, a leaf, a prune, ...) appends a record for every node that it creates or changes,
and nothing is ever overwritten. A node is its latest record. So the tree at an earlier step is a
prefix of the log, what has to be stored after a step is its tail, and a node keeps its id for life.
A child's id is above its parent's, and siblings have consecutive ids.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Growing, Ints, Record, Records
from engine.jit import inlined, kernel
from engine.tree.codes import STAY, Action, Reason, State

# These are stored, by their fields' names: add a field whose 0 means "as before", and change none (see events.py).
NODE = np.dtype(
    [
        ("n", "<f8"),  # training rows and parts of rows, which size limits count; their weight is in the stats
        ("share", "<f8"),  # its part of a row that the parent shares out
        ("prediction", "<f8"),  # a class or a value
        ("gain", "<f8"),  # of its split, by the criterion that grew it
        ("id", "<i4"),
        ("step", "<i4"),  # that wrote this record
        ("parent", "<i4"),  # -1 at the root
        ("depth", "<i4"),
        ("stats", "<i4"),  # its row of the stats
        ("answer", "<i4"),  # the row of the stats that it predicts from: the parent's, if it is empty
        ("attribute", "<i4"),
        ("first_child", "<i4"),
        ("n_children", "<i4"),
        ("first_route", "<i4"),
        ("n_routes", "<i4"),
        ("missing", "<i4"),  # branch, STAY or SHARE for a missing value that no route places
        ("unseen", "<i4"),  # the same for a category that no route names
        ("state", "i1"),
        ("reason", "i1"),
        ("tests_missing", "?"),  # "is missing" is part of the test, not just a fallback
        ("heuristic", "?"),  # the search that found its split was not exact
    ]
)

# A test is a run of routes on one attribute, sorted by value. A node's first test is its split; any
# others are tried in turn for rows that it cannot place. A test on the target places training rows only.
ROUTE = np.dtype(
    [
        ("value", "<f8"),
        ("agreement", "<f8"),  # of a surrogate with the split
        ("attribute", "<i4"),
        ("branch", "<i4"),
        ("length", "<i4"),  # of the test that it belongs to
        ("exact", "<i4"),  # takes rows equal to its value; otherwise those up to its value
    ]
)

STEP = np.dtype(
    [
        ("figures", "<f8", 4),  # the numbers behind a cut: see the pruner that made it
        ("node", "<i4"),
        ("other", "<i4"),  # a second node, such as the child that was raised
        ("action", "<i2"),
        ("reason", "<i2"),
        ("records_end", "<i4"),  # the lengths of the log's arrays after this step
        ("stats_end", "<i4"),
        ("routes_end", "<i4"),
    ]
)


class Log(NamedTuple):
    """Some consecutive steps and all that they wrote. Indices count from the start of the tree's log."""

    steps: Records
    records: Records
    stats: Floats
    routes: Records


class Tree:
    def __init__(self, log: Log) -> None:
        self._log = [Growing(array) for array in log]
        self._nodes = Growing(log.records[:0])
        self._update_nodes(log.records)

    @classmethod
    def seed(cls, root: Records, stats: Floats) -> "Tree":
        """Step 0: an undecided root."""
        start = np.zeros(1, STEP)
        start["records_end"] = start["stats_end"] = 1
        return cls(Log(start, root, stats, np.zeros(0, ROUTE)))

    @property
    def nodes(self) -> Records:
        """Every node that ever was, by id. See `live` for those in the tree now."""
        return self._nodes.array

    @property
    def steps(self) -> Records:
        return self._log[0].array

    @property
    def records(self) -> Records:
        return self._log[1].array

    @property
    def stats(self) -> Floats:
        return self._log[2].array

    @property
    def routes(self) -> Records:
        return self._log[3].array

    @property
    def step(self) -> int:
        """The number of the latest step."""
        return len(self._log[0].array) - 1

    @property
    def last_grown(self) -> int:
        """The last step of growth."""
        return int((self.steps["action"] <= int(Action.LEAF)).nonzero()[0][-1])

    @property
    def last_changed(self) -> Ints:
        """By node: the step that last changed more of it than its smoothing."""
        if not (is_smoothing := self.steps["action"] == int(Action.SMOOTH)).any():
            return self.nodes["step"]
        records, steps = self.records, np.zeros(len(self.nodes), np.int64)
        np.maximum.at(steps, records["id"], records["step"] * ~is_smoothing[records["step"]])
        return steps

    @property
    def nbytes(self) -> int:
        return self.nodes.nbytes + self.steps.nbytes + self.records.nbytes + self.stats.nbytes + self.routes.nbytes

    def live(self, ghosts: bool = False) -> Bools:
        """Which ids are in the tree. With `ghosts`, also those that restoring would bring back."""
        return _live(self.nodes, ghosts)

    def having(self, state: State) -> Ints:
        return np.flatnonzero(self.live() & (self.nodes["state"] == int(state)))

    def leaves(self) -> Ints:
        """Whatever predicts: undecided and pruned nodes too."""
        return np.flatnonzero(self.live() & (self.nodes["state"] != int(State.SPLIT)))

    def children(self, node: int) -> range:
        """Pruned ones too."""
        record = self.nodes[node]
        return range(record["first_child"], record["first_child"] + record["n_children"])

    def path(self, node: int) -> list[int]:
        """From the root to the node."""
        parents, path = self.nodes["parent"], [node]
        while (parent := parents[path[-1]]) >= 0:
            path.append(int(parent))
        return path[::-1]

    def stats_of(self, node: int) -> Floats:
        stats: Floats = self.stats[self.nodes[node]["stats"]]
        return stats

    def log(self, start: int = 0, end: int | None = None) -> Log:
        """The steps from `start` up to and including `end`."""
        bounds = zip(self._log, self._ends(start - 1), self._ends(self.step if end is None else end), strict=True)
        return Log(*(part.array[low:high] for part, low, high in bounds))

    def at(self, step: int) -> "Tree":
        """A copy of the tree as it was after that step."""
        return Tree(self.log(0, step))

    def agrees_with(self, other: "Tree") -> bool:
        """Whether the shorter of the two logs is the beginning of the longer."""
        step = min(self.step, other.step)
        pairs = zip(self.log(0, step), other.log(0, step), strict=True)
        return all(np.array_equal(ours.view(np.uint8), theirs.view(np.uint8)) for ours, theirs in pairs)

    def copy(self) -> "Tree":
        return Tree(Log(self.steps, self.records, self.stats, self.routes))

    def extend(self, log: Log) -> None:
        for part, more in zip(self._log, log, strict=True):
            part.extend(more)
        self._update_nodes(log.records)

    def room(self, steps: int, records: int) -> tuple[Records, Records]:
        """Arrays to fill in, whose beginnings `write` then takes without copying them."""
        return self._log[0].room(steps), self._log[1].room(records)

    def write(
        self, steps: Records, records: Records, stats: Floats | None = None, routes: Records | None = None
    ) -> None:
        """Append steps whose `_end` fields say how many records, stats and routes each one adds."""
        _number(steps, records, *self._ends(self.step))
        stats, routes = self.stats[:0] if stats is None else stats, self.routes[:0] if routes is None else routes
        self.extend(Log(steps, records, stats, routes))

    def prune(self, nodes: Ints, reason: Reason, figures: Floats | None = None) -> None:
        """Turn inner nodes into leaves, one step each."""
        self._set_state(nodes, Action.PRUNE, State.PRUNED, reason, figures)

    def restore(self, node: int) -> None:
        self._set_state(np.array([node]), Action.RESTORE, State.SPLIT, Reason.BY_HAND, None)

    def _set_state(self, nodes: Ints, action: Action, state: State, reason: Reason, figures: Floats | None) -> None:
        steps = new_steps(nodes, action, reason)
        steps["records_end"] = 1
        if figures is not None:
            steps["figures"][:, : figures.shape[1]] = figures
        records = self.nodes.take(nodes)
        records["state"] = state  # its `reason` stays that of the split
        self.write(steps, records)

    def _ends(self, step: int) -> tuple[int, int, int, int]:
        if step < 0:
            return 0, 0, 0, 0
        last = self.steps[step]
        return step + 1, int(last["records_end"]), int(last["stats_end"]), int(last["routes_end"])

    def _update_nodes(self, records: Records) -> None:
        new = _highest_id(records) + 1 - len(self._nodes)
        self._nodes.extend(self._nodes.room(max(new, 0)))
        _overwrite(self.nodes, records)


def new_steps(nodes: Ints, action: Action | Ints, reason: Reason | Ints) -> Records:
    steps = np.zeros(len(nodes), STEP)
    steps["node"], steps["action"], steps["reason"] = nodes, action, reason
    return steps


def tests_of(node: Record, routes: Records) -> list[Records]:
    """A node's split, then its surrogates."""
    tests, at, lengths = [], int(node["first_route"]), routes["length"]
    end = at + int(node["n_routes"])
    while at < end:
        tests.append(routes[at : at + lengths.item(at)])
        at += len(tests[-1])
    return tests


@inlined
def unsplit(node: Record) -> None:
    """Clear all that describes a split."""
    node.attribute, node.missing, node.unseen = -1, STAY, STAY
    node.first_child = node.n_children = node.first_route = node.n_routes = 0
    node.gain, node.tests_missing, node.heuristic = 0.0, False, False


@kernel
def _number(steps: Records, records: Records, first: int, records_end: int, stats_end: int, routes_end: int) -> None:
    """Tell the records their step, and turn the steps' counts into the ends that the log will have."""
    written = 0
    for at in range(len(steps)):
        step = steps[at]
        for index in range(written, written + step.records_end):
            records[index].step = first + at
        written += step.records_end
        stats_end, routes_end = stats_end + step.stats_end, routes_end + step.routes_end
        step.records_end, step.stats_end, step.routes_end = records_end + written, stats_end, routes_end


@kernel
def _highest_id(records: Records) -> int:
    highest = -1
    for at in range(len(records)):
        highest = max(highest, records[at].id)
    return highest


@kernel
def _overwrite(nodes: Records, records: Records) -> None:
    for at in range(len(records)):
        nodes[records[at].id] = records[at]


@kernel
def _live(nodes: Records, ghosts: bool) -> Bools:
    live = np.zeros(len(nodes), np.bool_)
    live[0] = True
    for at in range(len(nodes)):
        node = nodes[at]
        if live[at] and (node.state == State.SPLIT or (ghosts and node.state == State.PRUNED)):
            for child in range(node.first_child, node.first_child + node.n_children):
                live[child] = True
    return live

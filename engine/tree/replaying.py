"""Replays one tree's history from outside in plain Python, and accepts only steps of the shapes that the engine writes.

So every tree that undo, redo or the timeline can reach has the invariants that the kernels rely on. Counts are not
judged here: each split that ever was is noted for recounting.py.
"""

import math
from array import array
from collections import namedtuple
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from engine.arrays import Floats, Records
from engine.data.task import Task
from engine.errors import TooLarge
from engine.growth.moving import COUNTED, MOVED, UNSPLIT
from engine.jobs import Job
from engine.pruning.methods import is_possible
from engine.pruning.smoothing import SMOOTHING, predictions_from, smoothed
from engine.tree.codes import SHARE, STAY, Action, Reason, State
from engine.tree.events import Tail, require
from engine.tree.log import NODE, STEP
from engine.tree.routing import UNPLACED

NodeRecord = namedtuple("NodeRecord", NODE.names or ())  # type: ignore[misc]
StepRecord = namedtuple("StepRecord", STEP.names or ())  # type: ignore[misc]

UNDECIDED = UNSPLIT | {"state": State.OPEN, "reason": Reason.NONE}
REASONS = {
    Action.START: {Reason.NONE},
    Action.SPLIT: {Reason.BEST, Reason.BY_HAND},
    Action.LEAF: {reason for reason in Reason if Reason.EMPTY <= reason < Reason.ONE_VALUE},
    Action.PRUNE: {Reason.BY_HAND, *(reason for reason in Reason if reason >= Reason.COLLAPSE)},
    Action.RAISE: {Reason.PESSIMISTIC, Reason.WITTEN_FRANK},
    Action.RESTORE: {Reason.BY_HAND},
    Action.DROP: {Reason.RULES},
    Action.SMOOTH: {Reason.AUTO},
}
DETACHED = -1
CHANGES_PER_RECORD = 40  # replacing a subtree is a small step that changes many nodes
STEPS_PER_REPORT = 100


class Replay:
    """`records`, `stats` and `routes` hold all that the tails wrote, end to end. A position is an index into one."""

    def __init__(self, tails: Sequence[Tail], task: Task, job: Job) -> None:
        self._task = task
        self.records: Records = np.concatenate([log.records for _, log in tails])
        self.stats: Floats = np.concatenate([log.stats for _, log in tails])
        self.routes: Records = np.concatenate([log.routes for _, log in tails])
        require(
            all((self.records[flag].view(np.uint8) <= 1).all() for flag in ("tests_missing", "heuristic")),
            "a flag is neither on nor off",
        )

        self.counted = np.full(len(self.records), -1)
        """By position: where its stats are, if the record brought new ones."""
        self.splits = array("q")
        """Four positions for each split: the record that has its rows, its own, its first route and its first child."""
        self.recounted: list[tuple[int, int]] = []
        """The positions of two records that have the same rows."""
        self._rows, self._routes = np.zeros(len(self.records), np.int64), np.zeros(len(self.records), np.int64)

        self._latest: list[int] = []  # by id: its position, or DETACHED once a subtree has replaced it
        self._changes = array("q")  # pairs of an id and the position that it had, for going back
        self._marks: list[tuple[int, ...]] = []  # after each step: the log's three ends, nodes and changes
        self._budget = CHANGES_PER_RECORD * len(self.records) + 1_000_000
        self._positions: tuple[int, ...] = 0, 0, 0  # of the next record, stats and route
        for start, (steps, *written) in tails:
            goal = tuple(position + len(part) for position, part in zip(self._positions, written, strict=True))
            self._go_back(start)
            for step in steps:
                if len(self._marks) % STEPS_PER_REPORT == 0:
                    job.report("Checking the tree")
                self._take(StepRecord(*step.item()), goal)
            require(self._marks and self._positions == goal, "an event has more than its steps wrote")
            if len(self._latest) > 2 * task.training.params.max_nodes:
                raise TooLarge(f"This run has more than the {task.training.params.max_nodes:,} nodes allowed here.")

    def _go_back(self, steps: int) -> None:
        require(0 <= steps <= len(self._marks), "an event follows a step that is not there")
        del self._marks[steps:]
        nodes, changes = self._marks[-1][3:] if steps else (0, 0)
        while len(self._changes) > changes:
            position = self._changes.pop()
            self._latest[self._changes.pop()] = position
        del self._latest[nodes:]

    def _take(self, step: Any, goal: tuple[int, ...]) -> None:
        self._ends = self._marks[-1][:3] if self._marks else (0, 0, 0)
        ends = step.records_end, step.stats_end, step.routes_end
        added = tuple(end - before for end, before in zip(ends, self._ends, strict=True))
        positions = tuple(position + more for position, more in zip(self._positions, added, strict=True))
        require(min(added) >= 0 and all(map(int.__le__, positions, goal)), "a step reaches outside its event")
        require(step.reason in REASONS.get(step.action, ()), "a step has an unknown action or reason")
        require((step.action == Action.START) == (not self._marks), "its history does not start at the root")
        require(step.reason == Reason.AUTO or not any(map(math.isnan, step.figures)), "a step has no figures")
        require(is_possible(step.reason, step.figures, self._task), "a cut does not fit its method")
        require(-1 <= step.other <= len(self._latest), "a step names a node that is not there")
        self._added = added
        match step.action:
            case Action.START:
                self._start(step)
            case Action.SPLIT if step.other == MOVED:
                self._move_thresholds(step, self._node(step.node))
            case Action.SPLIT:
                self._split(step, self._node(step.node))
            case Action.RAISE:
                self._raise(step, self._node(step.node))
            case Action.SMOOTH:
                self._smooth(step)
            case Action.DROP:
                self._adds(0, 0, 0)
                self._node(step.other)
                require(
                    0 < step.other <= step.node and self._node(step.node).state != State.SPLIT, "a rule is not there"
                )
            case _:
                self._change_state(step, self._node(step.node))
        self._positions = positions
        self._marks.append((*ends, len(self._latest), len(self._changes)))

    def _start(self, step: Any) -> None:
        self._adds(1, 1, 0)
        require(step.node == 0, "its history does not start at the root")
        self._latest.append(DETACHED)
        self._renew(0, self._record(0)._replace(id=0, share=1.0, **UNDECIDED), None)
        self.splits.extend((-1, -1, -1, self._positions[0]))

    def _change_state(self, step: Any, old: Any) -> None:
        self._adds(1, 0, 0)
        before, after = {
            Action.LEAF: (State.OPEN, {"state": State.LEAF, "reason": step.reason}),
            Action.PRUNE: (State.SPLIT, {"state": State.PRUNED}),
            Action.RESTORE: (State.PRUNED, {"state": State.SPLIT}),
        }[step.action]
        require(old.state == before, "a step does not fit its node")
        self._write(0, old._replace(**after), like=self._latest[old.id])

    def _split(self, step: Any, old: Any) -> None:
        given, was = self._record(0), self._latest[old.id]
        count, first = given.n_children, len(self._latest)
        self._adds(1 + count, count, given.n_routes)
        require(count >= 2 and old.n > 0 and math.isfinite(given.gain), "a split divides nothing")
        require(old.state == State.OPEN or step.reason == Reason.BY_HAND, "a step does not fit its node")
        self._check_tests(given)
        self._detach_under(old)
        own = {name: getattr(given, name) for name in UNSPLIT} | {"first_child": first, "first_route": self._ends[2]}
        split = self._write(0, old._replace(**own, state=State.SPLIT, reason=step.reason), like=was)
        position, _, routes = self._positions
        self._routes[position] = routes
        self.splits.extend((self._rows[position], position, routes, position + 1))
        self._latest += [DETACHED] * count
        for index in range(count):
            self._renew(1 + index, self._record(1 + index)._replace(id=first + index, **UNDECIDED), split, index)

    def _move_thresholds(self, step: Any, old: Any) -> None:
        """The nodes under the new test are written again level by level. Each is a leaf, or a split that was there."""
        given, was, (position, _, routes) = self._record(0), self._latest[old.id], self._positions
        self._adds(self._added[0], self._added[0] - 1, given.n_routes)
        fits = step.reason == Reason.BY_HAND and given.n_children == old.n_children > 0 and old.n > 0
        require(fits and math.isfinite(given.gain) and 0 <= step.figures[0] < math.inf, "a step does not fit its node")
        self._check_tests(given)
        splits, under = {}, list(_children(old))
        for node in map(self._node, under):
            if node.n_children:
                splits[node.first_child] = self._latest[node.id], node
                under += _children(node)
        self._detach_under(old)
        own = {name: getattr(given, name) for name in UNSPLIT}
        own |= {"first_child": old.first_child, "first_route": self._ends[2]}
        top = self._write(0, old._replace(**own, state=State.SPLIT, reason=Reason.BY_HAND), like=was)
        self._routes[position] = routes
        self.splits.extend((self._rows[position], position, routes, position + 1))
        places = [(child, top) for child in _children(top)]
        for index, (place, parent) in enumerate(places, 1):
            given = self._record(index)
            source, kept = splits.pop(given.first_child, (None, given._replace(**UNSPLIT)))
            states = (State.OPEN, State.LEAF) if source is None else (State.SPLIT, State.PRUNED)
            fits = source is None or (given.n > 0 and kept.first_child > place and math.isfinite(given.gain))
            require(fits and given.state in states, "a step does not fit its node")
            own = {name: getattr(given, name) for name in (*COUNTED, "state", *["gain"] * (source is not None))}
            own |= {"id": place, "reason": Reason.NONE if given.state == State.OPEN else Reason.BY_HAND}
            node = self._renew(index, kept._replace(**own), parent, index - 1)
            if source is not None:
                self._routes[position + index] = routes = self._routes.item(source)
                self.splits.extend((position + index, position + index, routes, position + 1 + len(places)))
                places += [(child, node) for child in _children(node)]
        require(len(places) == self._added[1], "a step writes too much or too little")

    def _raise(self, step: Any, old: Any) -> None:
        """The child's subtree takes the node's place, and is written again level by level."""
        child, was = self._node(step.other), self._latest[old.id]
        require(old.state == child.state == State.SPLIT and child.parent == old.id, "a step does not fit its node")
        moved = [(self._latest[child.id], child, -1)]  # each with the index of its parent among them
        for index, (_, node, _) in enumerate(moved):
            require(len(moved) <= self._added[0], "a step writes too little")
            if node.state == State.SPLIT:
                moved += [(self._latest[each], self._node(each), index) for each in _children(node)]
        self._adds(len(moved), len(moved), 0)
        self._detach_under(old)
        written: list[Any] = []
        first, position = 1, self._positions[0]
        for index, (source, node, above) in enumerate(moved):
            given = self._record(index)
            node = node._replace(n=given.n, prediction=given.prediction, share=given.share)  # noqa: PLW2901
            changes = UNSPLIT | {"state": State.LEAF} if node.state == State.PRUNED else {}
            changes |= {"reason": Reason.PESSIMISTIC} if node.state != State.OPEN else {}
            changes |= {} if index else {"id": old.id, "share": old.share}
            parent = written[above] if index else self._node(old.parent) if old.id else None
            written.append(self._renew(index, node._replace(**changes), parent, index))
            self._routes[position + index] = self._routes[source]
            if not index:
                self._rows[position] = self._rows[was]
                self.recounted.append((position, int(self._rows[was])))
            if node.state == State.SPLIT:
                self.splits.extend(
                    (self._rows[position + index], position + index, self._routes[source], position + first)
                )
                first += node.n_children

    def _smooth(self, step: Any) -> None:
        """Every node in the tree gets a row of stats to answer from, which is worked out again."""
        live, m, training = [self._node(0)], step.figures[SMOOTHING], self._task.training
        for node in live:
            require(len(live) <= self._added[0], "a step writes too little")
            live += map(self._node, _children(node) if node.state == State.SPLIT else ())
        live.sort(key=lambda node: node.id)
        self._adds(len(live), len(live), 0)
        require(step.node == 0 and 0 <= m < math.inf, "a step has no figures")
        was, given = [self._latest[node.id] for node in live], self.stats[self._positions[1] :][: len(live)]
        with np.errstate(all="ignore"):  # the nodes' own counts are yet to be judged
            rows = smoothed(self.records.take(was), self.stats[self.counted[self._rows[was]]], m, training)
            require(np.allclose(given, rows, rtol=1e-9, atol=0), "a smoothed answer is wrong")
        for index, (node, prediction) in enumerate(zip(live, predictions_from(given, training), strict=True)):
            self._write(index, node._replace(answer=self._ends[1] + index, prediction=prediction), like=was[index])

    def _check_tests(self, split: Any) -> None:
        task, count = self._task, split.n_children
        routes = self.routes[self._positions[2] :][: split.n_routes][
            ["attribute", "exact", "length", "value", "branch", "agreement"]
        ].tolist()
        require(routes and routes[0][0] == split.attribute < len(task.attributes), "a split has no test")
        least = 0 if split.tests_missing else SHARE
        require(least <= split.missing < count and SHARE <= split.unseen < count, "a split sends rows nowhere")
        at = 0
        while at < len(routes):
            attribute, exact, length = routes[at][:3]
            test = routes[at : at + length]
            require(len(test) == length > 0 and all(route[:3] == routes[at][:3] for route in test), "a test is torn")
            require(0 <= attribute <= len(task.attributes) and exact in (0, 1), "a test names no column")
            on_target = attribute == len(task.attributes)
            column = task.target if on_target else task.attributes[attribute]
            values = [route[3] for route in test]
            require(all(low < high for low, high in pairwise(values)), "a test is out of order")
            if exact:
                fits = all(0 <= value < len(column.labels) and value % 1 == 0 for value in values)
            else:
                ordered = on_target or column.kind != "nominal"
                fits = ordered and values[-1] == math.inf and (not column.labels or values[0] >= -1)
            require(fits, "a test does not fit its column")
            for *_, branch, agreement in test:
                placed = 0 <= branch < count or (on_target and branch in (STAY, UNPLACED))
                require(placed and math.isfinite(agreement), "a test sends rows nowhere")
            at += length

    def _adds(self, *counts: int) -> None:
        require(self._added == counts, "a step writes too much or too little")

    def _record(self, index: int) -> Any:
        """One of those that this step writes."""
        require(index < self._added[0], "a step writes too little")
        return NodeRecord(*self.records[self._positions[0] + index].item())

    def _node(self, node: int) -> Any:
        require(
            0 <= node < len(self._latest) and self._latest[node] != DETACHED, "a step names a node that is not there"
        )
        return NodeRecord(*self.records[self._latest[node]].item())

    def _write(self, index: int, expected: Any, like: int | None = None) -> Any:
        """Take in a record, which must be the expected one. It has the rows and the routes of the one it is `like`."""
        position = self._positions[0] + index
        require(self._record(index) == expected._replace(step=len(self._marks)), "a node does not follow from its step")
        self._rows[position], self._routes[position] = (
            (position, 0) if like is None else (self._rows[like], self._routes[like])
        )
        self._move(expected.id, position)
        return expected

    def _renew(self, index: int, node: Any, parent: Any, row: int = 0) -> Any:
        """Take in a record that has this step's `row` of stats."""
        stats = self._ends[1] + row
        own = {"parent": parent.id if parent else -1, "depth": parent.depth + 1 if parent else 0}
        own |= {"stats": stats, "answer": stats}
        if not node.n > 0:
            require(parent, "its root has no rows")
            own |= {"answer": parent.answer, "prediction": parent.prediction}
        self.counted[self._positions[0] + index] = self._positions[1] + row
        return self._write(index, node._replace(**own))

    def _detach_under(self, node: Any) -> None:
        stack = list(_children(node))
        while stack:
            under = stack.pop()
            stack += _children(self._node(under))
            self._move(under, DETACHED)

    def _move(self, node: int, position: int) -> None:
        self._budget -= 1
        if self._budget < 0:
            raise TooLarge(
                "This run's history replaces too many large subtrees to be checked. Fork it, and save the fork."
            )
        self._changes.extend((node, self._latest[node]))
        self._latest[node] = position


def _children(node: Any) -> range:
    return range(node.first_child, node.first_child + node.n_children)

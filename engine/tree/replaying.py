"""Replays one tree's history from outside, and accepts only steps of the shapes that the engine writes.

So every tree that undo, redo or the timeline can reach has the invariants that the kernels rely on. Counts are not
judged here: each split that ever was is noted for recounting.py.

Nearly all steps split a node or change its state. Those only note where their records are, and `_settle` checks many
at once. Nothing may follow a record's links before then.
"""

import math
from array import array
from collections import namedtuple
from collections.abc import Iterator, Sequence
from operator import add, le
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints, Records, stretches
from engine.data.task import Task
from engine.errors import TooLarge
from engine.growth.moving import COUNTED, MOVED, UNSPLIT
from engine.jobs import Job
from engine.pruning.methods import is_possible
from engine.pruning.smoothing import SMOOTHING, predictions_from, smoothed
from engine.tree.codes import SHARE, STAY, Action, Reason, State
from engine.tree.events import Tail, require
from engine.tree.log import NODE
from engine.tree.routing import UNPLACED

NodeRecord = namedtuple("NodeRecord", NODE.names or ())  # type: ignore[misc]
StepRecord = namedtuple("StepRecord", "node other action reason records_end stats_end routes_end figures")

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
STATES = {  # of a node, before and after
    Action.LEAF: (State.OPEN, State.LEAF),
    Action.PRUNE: (State.SPLIT, State.PRUNED),
    Action.RESTORE: (State.PRUNED, State.SPLIT),
}
PLACED = "parent", "depth", "stats", "answer"  # these follow from where a new record is
DETACHED = ROOT = -1  # in place of a position: of a node, and of a parent
UNEXPECTED = "a node does not follow from its step"
CHANGES_PER_RECORD = 40  # replacing a subtree is a small step that changes many nodes
BATCH = 20_000  # steps that are unpacked, or checked, at once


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
        self._rows, self._routes = array("q", range(len(self.records))), array("q", [0]) * len(self.records)
        self._n_children = self.records["n_children"]
        self._new_states, self._new_splits, self._new_tests, self._new_places = (array("q") for _ in range(4))

        self._latest: list[int] = []  # by id: its position, or DETACHED once a subtree has replaced it
        self._changes = array("q")  # pairs of an id and the position that it had, for going back
        self._marks: list[tuple[int, ...]] = []  # after each step: the log's three ends, nodes and changes
        self._budget = CHANGES_PER_RECORD * len(self.records) + 1_000_000
        self._positions: tuple[int, ...] = 0, 0, 0  # of the next record, stats and route
        for start, (steps, *written) in tails:
            goal = tuple(position + len(part) for position, part in zip(self._positions, written, strict=True))
            self._go_back(start)
            unexplained = np.isnan(steps["figures"]).any(axis=1) & (steps["reason"] != Reason.AUTO)
            require(not unexplained.any(), "a step has no figures")
            for step in job.through(_each(steps), "Checking the tree"):
                self._take(step, goal)
            require(self._marks and self._positions == goal, "an event has more than its steps wrote")
            if len(self._latest) > 2 * task.training.params.max_nodes:
                raise TooLarge(f"This run has more than the {task.training.params.max_nodes:,} nodes allowed here.")
        self._settle()

    def _go_back(self, steps: int) -> None:
        require(0 <= steps <= len(self._marks), "an event follows a step that is not there")
        del self._marks[steps:]
        nodes, changes = self._marks[-1][3:] if steps else (0, 0)
        while len(self._changes) > changes:
            position = self._changes.pop()
            self._latest[self._changes.pop()] = position
        del self._latest[nodes:]

    def _take(self, step: Any, goal: tuple[int, ...]) -> None:
        self._ends = records, stats, routes = self._marks[-1][:3] if self._marks else (0, 0, 0)
        self._added = added = step.records_end - records, step.stats_end - stats, step.routes_end - routes
        positions = tuple(map(add, self._positions, added))
        require(min(added) >= 0 and all(map(le, positions, goal)), "a step reaches outside its event")
        require(step.reason in REASONS.get(step.action, ()), "a step has an unknown action or reason")
        require((step.action == Action.START) == (not self._marks), "its history does not start at the root")
        require(is_possible(step.reason, step.figures, self._task), "a cut does not fit its method")
        require(-1 <= step.other <= len(self._latest), "a step names a node that is not there")
        if step.action in STATES:
            self._change_state(step)
        elif step.action == Action.SPLIT and step.other != MOVED:
            self._split(step)
        else:
            self._settle()
            self._rewrite(step)
        self._positions = positions
        self._marks.append((step.records_end, step.stats_end, step.routes_end, len(self._latest), len(self._changes)))
        if len(self._marks) % BATCH == 0:
            self._settle()

    def _rewrite(self, step: Any) -> None:
        match step.action:
            case Action.START:
                self._start(step)
            case Action.SPLIT:
                self._move_thresholds(step, self._node(step.node))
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

    def _start(self, step: Any) -> None:
        self._adds(1, 1, 0)
        require(step.node == 0, "its history does not start at the root")
        self._latest.append(DETACHED)
        self._renew(0, self._record(0)._replace(id=0, share=1.0, **UNDECIDED), ROOT)
        self.splits.extend((-1, -1, -1, self._positions[0]))

    def _change_state(self, step: Any) -> None:
        was, position = self._position(step.node), self._positions[0]
        self._adds(1, 0, 0)
        self._new_states.extend((position, was, len(self._marks), step.reason, *STATES[step.action]))
        self._replace(step.node, position, was)

    def _split(self, step: Any) -> None:
        was, (position, stats, routes) = self._position(step.node), self._positions
        require(self._added[0], "a step writes too little")
        count = self._n_children.item(position)
        self._adds(1 + count, count, self._added[2])
        if self._n_children.item(was):
            self._settle()
            self._detach_under(self._node(step.node))
        self._new_splits.extend(
            (position, was, len(self._marks), step.reason, len(self._latest), stats, *self._ends[1:], self._added[2])
        )
        self._replace(step.node, position, was)
        self._test(position, routes)
        self._latest += range(position + 1, position + 1 + count)

    def _test(self, position: int, routes: int) -> None:
        """The record has a new test, and the records after it are its children."""
        self._routes[position] = routes
        self._new_tests.extend((position, routes))
        self.splits.extend((self._rows[position], position, routes, position + 1))

    def _move_thresholds(self, step: Any, old: Any) -> None:
        """The nodes under the new test are written again level by level. Each is a leaf, or a split that was there."""
        given, was, (position, _, routes) = self._record(0), self._latest[old.id], self._positions
        self._adds(self._added[0], self._added[0] - 1, given.n_routes)
        fits = step.reason == Reason.BY_HAND and given.n_children == old.n_children > 0 and old.n > 0
        require(fits and math.isfinite(given.gain) and 0 <= step.figures[0] < math.inf, "a step does not fit its node")
        splits, under = {}, list(_children(old))
        for node in map(self._node, under):
            if node.n_children:
                splits[node.first_child] = self._latest[node.id], node
                under += _children(node)
        self._detach_under(old)
        own = {name: getattr(given, name) for name in UNSPLIT}
        own |= {"first_child": old.first_child, "first_route": self._ends[2]}
        top = self._write(0, old._replace(**own, state=State.SPLIT, reason=Reason.BY_HAND), like=was)
        self._test(position, routes)
        places = [(child, position) for child in _children(top)]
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
                self._routes[position + index] = routes = self._routes[source]
                self.splits.extend((position + index, position + index, routes, position + 1 + len(places)))
                places += [(child, position + index) for child in _children(node)]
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
        first, position = 1, self._positions[0]
        for index, (source, node, above) in enumerate(moved):
            given = self._record(index)
            node = node._replace(n=given.n, prediction=given.prediction, share=given.share)  # noqa: PLW2901
            changes = UNSPLIT | {"state": State.LEAF} if node.state == State.PRUNED else {}
            changes |= {"reason": Reason.PESSIMISTIC} if node.state != State.OPEN else {}
            changes |= {} if index else {"id": old.id, "share": old.share}
            parent = position + above if index else self._position(old.parent) if old.id else ROOT
            self._renew(index, node._replace(**changes), parent, index)
            self._routes[position + index] = self._routes[source]
            if not index:
                self._rows[position] = self._rows[was]
                self.recounted.append((position, self._rows[was]))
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
        counted = self.counted[[self._rows[position] for position in was]]
        with np.errstate(all="ignore"):  # the nodes' own counts are yet to be judged
            rows = smoothed(self.records.take(was), self.stats[counted], m, training)
            require(np.allclose(given, rows, rtol=1e-9, atol=0), "a smoothed answer is wrong")
        for index, (node, prediction) in enumerate(zip(live, predictions_from(given, training), strict=True)):
            self._write(index, node._replace(answer=self._ends[1] + index, prediction=prediction), like=was[index])

    def _settle(self) -> None:
        """Check all that has been noted."""
        for noted, width, check in (
            (self._new_states, 6, self._check_states),
            (self._new_splits, 9, self._check_splits),
            (self._new_tests, 2, self._check_tests),
            (self._new_places, 4, self._check_places),
        ):
            if noted:
                check(*np.array(noted).reshape(-1, width).T)
                del noted[:]

    def _check_states(self, at: Ints, was: Ints, step: Ints, reason: Ints, before: Ints, after: Ints) -> None:
        old = self.records.take(was)
        require((old["state"] == before).all(), "a step does not fit its node")
        reason = np.where(after == State.LEAF, reason, old["reason"])
        _require_like(self.records.take(at), old, step=step, state=after, reason=reason)

    def _check_splits(self, at: Ints, was: Ints, *noted: Ints) -> None:
        step, reason, first_child, stats, stats_end, routes_end, n_routes = noted
        given, old = self.records.take(at), self.records.take(was)
        count = given["n_children"]
        require((given["n_routes"] == n_routes).all(), "a step writes too much or too little")
        require(((count >= 2) & (old["n"] > 0) & np.isfinite(given["gain"])).all(), "a split divides nothing")
        require(((old["state"] == State.OPEN) | (reason == Reason.BY_HAND)).all(), "a step does not fit its node")
        own = {name: given[name] for name in UNSPLIT} | {"first_child": first_child, "first_route": routes_end}
        _require_like(given, old, **own, step=step, state=State.SPLIT, reason=reason)
        under = stretches(at + 1, count)
        children = self.records.take(under)
        _require_like(children, children, **UNDECIDED, step=step.repeat(count), id=stretches(first_child, count))
        self._check_places(under, at.repeat(count), stretches(stats, count), stretches(stats_end, count))

    def _check_places(self, at: Ints, above: Ints, stats: Ints, row: Ints) -> None:
        """Of records with new stats, which are at a position here and in a `row` of the tree's."""
        given, parents, is_root = self.records.take(at), self.records.take(above), above == ROOT
        has_rows = given["n"] > 0
        require(has_rows[is_root].all(), "its root has no rows")
        _require_like(
            given,
            given,
            parent=np.where(is_root, -1, parents["id"]),
            depth=np.where(is_root, 0, parents["depth"] + 1),
            stats=row,
            answer=np.where(has_rows, row, parents["answer"]),
            prediction=np.where(has_rows, given["prediction"], parents["prediction"]),
        )
        self.counted[at] = stats

    def _check_tests(self, at: Ints, first: Ints) -> None:
        columns, splits = [*self._task.attributes, self._task.target], self.records.take(at)
        count, sizes, target = splits["n_children"], splits["n_routes"], len(columns) - 1
        require((sizes > 0).all(), "a split has no test")
        tested = self.routes["attribute"][first]
        require(((tested == splits["attribute"]) & (tested < target)).all(), "a split has no test")
        for branch, least in (
            (splits["missing"], np.where(splits["tests_missing"], 0, SHARE)),
            (splits["unseen"], SHARE),
        ):
            require(((least <= branch) & (branch < count)).all(), "a split sends rows nowhere")

        routes, owner = self.routes.take(stretches(first, sizes)), np.arange(len(at)).repeat(sizes)
        attribute, exact, length, value = (routes[name] for name in ("attribute", "exact", "length", "value"))
        # Routes that agree in these are one test, or several of one length.
        runs = np.flatnonzero(np.diff([owner, attribute, exact, length], prepend=-1).any(axis=0))
        run_sizes = np.diff(runs, append=len(routes))
        require((length > 0).all() and not (run_sizes % length[runs]).any(), "a test is torn")
        require(((attribute >= 0) & (attribute <= target) & np.isin(exact, (0, 1))).all(), "a test names no column")
        is_last = (np.arange(len(routes)) - runs.repeat(run_sizes) + 1) % length == 0
        require((is_last[:-1] | (value[:-1] < value[1:])).all(), "a test is out of order")

        on_target, labels = attribute == target, np.array([len(column.labels) for column in columns])[attribute]
        ordered = on_target | np.array([column.kind != "nominal" for column in columns])[attribute]
        is_label = (value >= 0) & (value < labels) & (value == np.floor(value))
        is_bound = ordered & (~is_last | (value == np.inf)) & ((labels == 0) | (value >= -1))
        require(np.where(exact, is_label, is_bound).all(), "a test does not fit its column")
        branch = routes["branch"]
        placed = ((branch >= 0) & (branch < count[owner])) | (on_target & np.isin(branch, (STAY, UNPLACED)))
        require((placed & np.isfinite(routes["agreement"])).all(), "a test sends rows nowhere")

    def _adds(self, *counts: int) -> None:
        require(self._added == counts, "a step writes too much or too little")

    def _record(self, index: int) -> Any:
        """One of those that this step writes."""
        require(index < self._added[0], "a step writes too little")
        return NodeRecord(*self.records.item(self._positions[0] + index))

    def _position(self, node: int) -> int:
        require(
            0 <= node < len(self._latest) and self._latest[node] != DETACHED, "a step names a node that is not there"
        )
        return self._latest[node]

    def _node(self, node: int) -> Any:
        return NodeRecord(*self.records.item(self._position(node)))

    def _write(self, index: int, expected: Any, like: int | None = None) -> Any:
        """Take in a record, which must be the expected one."""
        position = self._positions[0] + index
        require(self._record(index) == expected._replace(step=len(self._marks)), UNEXPECTED)
        self._replace(expected.id, position, position if like is None else like)
        return expected

    def _renew(self, index: int, node: Any, parent: int, row: int = 0) -> Any:
        """Take in a record that has this step's `row` of stats, under the record at the position `parent`."""
        given, (position, stats, _) = self._record(index), self._positions
        self._new_places.extend((position + index, parent, stats + row, self._ends[1] + row))
        return self._write(index, node._replace(**{name: getattr(given, name) for name in PLACED}))

    def _replace(self, node: int, position: int, like: int) -> None:
        """The node's new record has the rows and the routes of the one that it is `like`."""
        self._rows[position], self._routes[position] = self._rows[like], self._routes[like]
        self._move(node, position)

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


def _each(steps: Records) -> Iterator[Any]:
    for start in range(0, len(steps), BATCH):
        yield from map(StepRecord, *(steps[name][start : start + BATCH].tolist() for name in StepRecord._fields))


def _require_like(given: Records, others: Records, **but: Any) -> None:
    """Field by field, so that NaN is like nothing."""
    require(all((given[name] == but.get(name, others[name])).all() for name in NODE.names or ()), UNEXPECTED)


def _children(node: Any) -> range:
    return range(node.first_child, node.first_child + node.n_children)

"""Refuses events from outside, unless they are a history that could have been made on the task.

A tree is replayed step by step, and recounted. So is a member, on the task that follows from those before it, unless
growing it again gives the same steps, which is far quicker. Its step JOIN is worked out again.
"""

from collections import Counter
from collections.abc import Sequence
from math import isclose, isfinite

import numpy as np

from engine.commands import Command
from engine.data.task import Task
from engine.ensembles.ensemble import Ensemble
from engine.ensembles.limits import MOST_MEMBERS, most_nodes
from engine.ensembles.member import ROUNDS, SCORE, Member, write_step
from engine.errors import TooLarge
from engine.evaluation.metrics import LOWER_IS_BETTER
from engine.growth.impurity import REGRESSION_STATS
from engine.jobs import Job
from engine.tree.codes import Action, Reason, State
from engine.tree.events import Segment, Tail, require, segments, tree_of
from engine.tree.log import Log, Tree
from engine.tree.recounting import TOLERANCE, recount
from engine.tree.replaying import Replay
from engine.tree_model import TreeModel

MOST_BYTES = 1_000_000_000
TREES_IN_BYTES = 4  # an ensemble's whole history may unpack to so many times what one tree's may
MOST_CHECKS = 5 * MOST_MEMBERS
TOO_LONG = "This run's history is too long to be checked. Fork it, and save the fork."


def verify_events(events: Sequence[bytes], task: Task, job: Job, most_bytes: int = MOST_BYTES) -> None:
    """No tree's history may unpack to more than `most_bytes`."""
    found, sizes = list[Segment](), Counter[int]()
    for event in events:
        for at, segment in enumerate(job.through(segments(event), "Checking the run")):
            header = segment.header
            is_in_turn = not at or (header.member, header.start) == (found[-1].header.member + 1, 0)
            require(is_in_turn and (task.settings.ensemble or not header.member), "an event does not fit the run")
            found.append(segment)
            sizes[header.member] += sum(header.sizes)
    room = TREES_IN_BYTES * most_bytes - sizes.total()
    if room < 0 or max(sizes.values()) > most_bytes:
        limit = most_bytes * (1 if max(sizes.values()) > most_bytes else TREES_IN_BYTES)
        raise TooLarge(f"This run's history unpacks to more than the limit of {limit / 1e6:,g} MB. Save a fork of it.")
    if task.settings.ensemble:
        _Members(task, job, room).verify(found)
    else:
        recount(Replay([_tail(segment, task) for segment in found], task, job), task, job)


class _Members:
    """The tails of the newest member wait, and are verified together once it joins or another is changed."""

    def __init__(self, task: Task, job: Job, room: int) -> None:
        """`room` is in bytes, for what has to be verified a second time."""
        self._job, self._room, self._checks = job, room, 0
        self._ensemble = Ensemble(task, ())  # of the verified members
        self._waiting: list[Tail] = []

    def verify(self, history: Sequence[Segment]) -> None:
        for at, segment in enumerate(history):
            self._job.report("Checking the trees", at / len(history))
            if segment.header.member != len(self._ensemble.members):
                self._settle()
            self._take(segment)
        self._settle()

    def _take(self, segment: Segment) -> None:
        header, (start, log) = segment.header, _tail(segment, self._ensemble.task)
        growth, ending = _parted(start, log)
        require(header.commands is not None, "an event does not fit the run")
        if not self._waiting:
            earlier = self._go_back(header.member, start)
            if earlier and not len(growth.steps):  # what stays of it has been verified
                require(not any(map(len, growth)), "an event has more than its steps wrote")
                self._add(earlier.tree.at(start - 1), ending)
                return
            if earlier:
                require(earlier.joined is None or start <= earlier.joined, "a tree changes after it has joined")
                self._waiting.append(Tail(0, earlier.tree.log(0, start - 1)))
                self._room -= earlier.tree.nbytes
        self._waiting.append(Tail(start, growth))
        if any(map(len, ending)):
            self._settle(ending)

    def _go_back(self, number: int, start: int) -> Member | None:
        """To just before that member. Returns it, if any of its steps stay."""
        members = self._ensemble.members
        is_there = number < len(members) and start <= members[number].tree.step + 1 if start else number <= len(members)
        require(is_there, "an event follows a step that is not there")
        self._keep(members[:number])
        ensemble = self._ensemble
        require(not number or (ensemble.newest.has_joined and ensemble.is_growing), "a tree comes out of turn")
        return members[number] if start else None

    def _settle(self, ending: Log | None = None) -> None:
        tails, self._waiting = self._waiting, []
        if not tails:
            return
        task = self._ensemble.task_of(len(self._ensemble.members))
        if not _is_grown(tails, task, self._job):
            for _, log in tails:
                by_hand = (log.steps["reason"] == Reason.BY_HAND) | (log.steps["action"] <= Action.LEAF)
                require(by_hand.all(), "a member is pruned")
            recount(Replay(tails, task, self._job), task, self._job)
        self._add(tree_of(tails), ending)

    def _add(self, tree: Tree, ending: Log | None) -> None:
        """A verified tree, with any steps JOIN and KEEP that are claimed to follow."""
        self._checks += 1
        if self._checks > MOST_CHECKS or self._room < 0:
            raise TooLarge(TOO_LONG)
        if ending and any(map(len, ending)):
            expected = self._ended(tree.copy(), ending)
            require(_is_alike(ending, expected.log(tree.step + 1), "figures", "prediction"), "a tree joins wrongly")
            tree = tree_of([Tail(0, tree.log()), Tail(tree.step + 1, ending)])
        before = self._ensemble.members
        self._keep((*before, Member.after(before[-1] if before else None, tree, {})))
        if self._ensemble.nodes > 2 * (most := most_nodes(self._ensemble.task)):
            raise TooLarge(f"This run has more than the {most:,} nodes that an ensemble is allowed here.")
        if self._ensemble.newest.is_kept:
            require(_is_best(self._ensemble), "the round that is kept is not the best")

    def _ended(self, tree: Tree, claimed: Log) -> Tree:
        """As the engine would go on. A step KEEP tells of rounds that are gone, so its figures are taken over."""
        ensemble, number = self._ensemble, len(self._ensemble.members)
        require(len(claimed.steps) and not len(tree.having(State.OPEN)), "a tree joins before it is grown")
        if tree.steps["action"][-1] < Action.JOIN:
            ensemble.method.join(tree, ensemble.task_of(number).training, ensemble.sums_before(number))
        if claimed.steps["action"][-1] == Action.KEEP and tree.steps["action"][-1] == Action.JOIN:
            write_step(tree, Action.KEEP, claimed.steps["figures"][-1, [ROUNDS, SCORE]].tolist())
        return tree

    def _keep(self, members: Sequence[Member]) -> None:
        self._ensemble = Ensemble(self._ensemble.task, members, self._ensemble.stages)


def _tail(segment: Segment, task: Task) -> Tail:
    header, settings = segment.header, task.settings
    on_numbers = task.regression or settings.ensemble == "gradient_boosting"
    require(header.width == (REGRESSION_STATS if on_numbers else len(task.classes)), "an event does not fit the run")
    for first, command in (header.commands or {}).items():
        fits = _is_possible(command) and not (settings.ensemble and command.pruners)
        fits = fits and (command.solution is None or (settings.is_optimal and command.solution.tree.fits(task)))
        require(fits and 0 <= first - header.start < header.lengths[0], "a command does not fit its event")
    return Tail(header.start, segment.log())


def _is_possible(command: Command) -> bool:
    methods = [pruner.method for pruner in command.pruners]
    return {"prune": len(methods) in (1, 2), "keep": methods == ["cost_complexity"]}.get(command.action, not methods)


def _parted(start: int, log: Log) -> tuple[Log, Log]:
    """Before its step JOIN or KEEP, and from there on."""
    steps = int(np.append(log.steps["action"] >= Action.JOIN, True).argmax())
    records = len(log.records) - np.count_nonzero(log.records["step"] >= start + steps)
    growth = log._replace(steps=log.steps[:steps], records=log.records[:records])
    return growth, Log(log.steps[steps:], log.records[records:], log.stats[:0], log.routes[:0])


def _is_grown(tails: Sequence[Tail], task: Task, job: Job) -> bool:
    """Whether all are parts of the log that growth writes."""
    ends = [start + len(log.steps) for start, log in tails]
    if not all(ends) or any(tail.start > end for tail, end in zip(tails, [0, *ends], strict=False)):
        return False
    tree = TreeModel.planted(task).grown(max(ends) - 1, job).tree
    return max(ends) == tree.step + 1 and all(
        _is_alike(log, tree.log(start, end - 1), "gain") for (start, log), end in zip(tails, ends, strict=True)
    )


def _is_alike(claimed: Log, found: Log, *rounded: str) -> bool:
    """Byte for byte, but for these fields, which another machine may round otherwise."""
    for theirs, ours in zip(claimed, found, strict=True):
        if theirs.shape != ours.shape:
            return False
        if theirs.tobytes() != ours.tobytes():
            amended = ours.copy()
            for name in set(rounded) & set(ours.dtype.names or ()):
                if np.allclose(theirs[name], ours[name], TOLERANCE, TOLERANCE * abs(ours[name]).max()):
                    amended[name] = theirs[name]
            if theirs.tobytes() != amended.tobytes():
                return False
    return True


def _is_best(ensemble: Ensemble) -> bool:
    """Of the rounds that stay, and no worse than the one that is said to have been reached."""
    rounds, score = ensemble.newest.tree.steps["figures"][-1, [ROUNDS, SCORE]].tolist()
    planned = ensemble.size // ensemble.per_round
    if len(ensemble.members) % ensemble.per_round or rounds not in range(ensemble.rounds, planned + 1):
        return False
    scores, falls = ensemble.curve(ensemble.judged_on, ensemble.best_by), ensemble.best_by in LOWER_IS_BETTER
    rivals = scores[ensemble.best_round], score
    return (
        (score >= 0 or ensemble.best_by == "cost")
        and isfinite(score)
        and all(
            isclose(rival, scores[-1], rel_tol=TOLERANCE) or (rival > scores[-1] if falls else rival < scores[-1])
            for rival in rivals
        )
    )

"""One tree on its task, how well it does, and what comes next."""

import traceback
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np

from engine import decisions
from engine.arrays import Bools, Floats, Ints
from engine.commands import Command, Commands, followed_by, is_edited, last_in_common, up_to
from engine.data.task import Part, Task
from engine.decisions import Decision
from engine.errors import NotFound, Refusal, TooLarge
from engine.evaluation.grouping import grouped_answers
from engine.evaluation.metrics import Answers, measure
from engine.evaluation.scores import Metric, needs_probabilities
from engine.growth.candidates import CandidateSplit
from engine.growth.dividing import TreeTooLarge
from engine.growth.growing import Searches, grow, next_in_turn
from engine.growth.nodes import plant
from engine.growth.overrides import Override, override_at, trial
from engine.growth.parameters import NO_LIMIT
from engine.growth.splitter import Splitter
from engine.jobs import Job
from engine.memo import Memo, cached_property
from engine.model import Model, Value
from engine.optimal import growing as optimal
from engine.optimal.solution import Solution
from engine.optimal.writing import Solutions
from engine.predictors import NodePredictor, TreePredictor, Using
from engine.pruning import plan as pruning
from engine.pruning.path import ComplexityPath, Risk
from engine.pruning.plan import Pruner, Pruners
from engine.pruning.rules import RulePredictor, losses_by_step
from engine.settings import MetricName
from engine.steps import Step, step_at, step_of
from engine.text import counted
from engine.tree.codes import Action, Reason, State
from engine.tree.differences import last_common_step
from engine.tree.log import Tree
from engine.tree.node import Node, node_at, nodes_at
from engine.tree.routing import arrivals
from engine.tree.subtrees import leaf_sums, preorder

MOST_PLANS, MOST_KNOWN, MOST_METRICS = 4, 8, 60
STATES = list(State)


class _Plan(NamedTuple):
    """It holds for every tree on the way from the step that it was made at to its own last."""

    start: int
    tree: Tree

    @property
    def nbytes(self) -> int:
        return self.tree.nbytes

    def holds_for(self, tree: Tree) -> bool:
        return self.start <= tree.step <= self.tree.step and self.tree.agrees_with(tree)


class TreeModel(Model):
    """A tree, or the rule list that was pruned from it."""

    def __init__(self, task: Task, tree: Tree, commands: Commands | None = None, done: bool | None = None) -> None:
        super().__init__(task)
        self.tree, self.commands, self._done = tree, commands or {}, done
        self._losses: dict[Part, Floats] = {}
        self._measures: dict[tuple[Part, MetricName, int], float] = {}  # at the steps that have been asked about
        self._metrics: dict[tuple[Part, int], Metric | None] = {}  # the same, so that an undo need route no rows
        self._scores = Memo()
        self._plans: dict[Pruners, _Plan] = {}
        self.known: tuple[Solution, ...] = ()  # which spare a search, should their rows come up again
        self._searches: Searches = {}  # of its last step
        self._source: tuple[Callable[[], Tree | None], int] = lambda: None, -1  # and its last step in common

    def __reduce__(self) -> tuple[Any, ...]:
        return TreeModel, (self.task, self.tree, self.commands, self._done)  # all else can be worked out again

    def __repr__(self) -> str:
        return f"<Model of {self.task.target.name!r}: {counted(self.nodes, 'node')} at step {self.step:,}>"

    @classmethod
    def planted(cls, task: Task) -> "TreeModel":
        """With an undecided root."""
        return cls(task, plant(task.training))

    def prune(self, method: str | None = None, **strength: Any) -> Iterator[Decision]:
        if method is None and strength:
            raise Refusal('A strength needs its method, as in prune("pessimistic", confidence=0.1).')
        settings = self.task.settings
        pruners = pruning.after_growth(settings) if method is None else (Pruner.checked({"method": method} | strength),)
        while (after := self.pruned(pruners, 1)) is not self:
            self._become(after)
            yield self.decision(self.step)

    @property
    def step(self) -> int:
        return self.tree.step

    @property
    def last_grown(self) -> int:
        return self.tree.last_grown

    @property
    def is_edited(self) -> bool:
        return is_edited(self.commands)

    @cached_property
    def solutions(self) -> Solutions:
        return {command.node or 0: command.solution for command in self.commands.values() if command.solution}

    @property
    def proven(self) -> bool | None:
        return optimal.is_proven(self) if self.task.settings.is_optimal else None

    def knowing(self, solutions: Sequence[Solution]) -> "TreeModel":
        model = self._copy()
        model.known = (*self.known, *solutions)
        return model

    def member(self, number: int | None = None) -> "TreeModel":
        if number:
            raise NotFound(f"This run is a single tree, so it has no member {number}.")
        return self

    def single(self, what: str) -> "TreeModel":
        return self

    @cached_property
    def live(self) -> Bools:
        return self.tree.live()

    @cached_property
    def counts(self) -> dict[State, int]:
        """Nodes in the tree, by state."""
        counts = np.bincount(self.tree.nodes["state"][self.live], minlength=len(STATES))
        return dict(zip(STATES, counts.tolist(), strict=True))

    @property
    def nodes(self) -> int:
        return sum(self.counts.values())

    @property
    def leaves(self) -> int:
        return self.nodes - self.counts[State.SPLIT]

    @property
    def leaves_grown(self) -> int:
        """If all that is pruned were restored."""
        return int((self.tree.live(ghosts=True) & (self.tree.nodes["n_children"] == 0)).sum())

    @cached_property
    def leaves_under(self) -> Floats:
        """By node id."""
        return leaf_sums(self.tree.nodes, np.ones(len(self.tree.nodes)))

    @property
    def is_growing(self) -> bool:
        return bool(self.counts[State.OPEN])

    @property
    def nbytes(self) -> int:
        plans, searches = (sum(each.nbytes for each in kept.values()) for kept in (self._plans, self._searches))
        return self.tree.nbytes * 2 + plans + searches + self._memo.nbytes + self._scores.nbytes

    def is_done(self, job: Job | None = None) -> bool:
        if self._done is None:
            pruners = () if self.is_growing else pruning.after_growth(self.task.settings)
            due = pruning.is_due(self.tree, pruners) and self.plan(pruners, job).step > self.step
            self._done = not self.is_growing and not due
        return self._done

    # What predicts

    @cached_property
    def predictor(self) -> NodePredictor:
        """The rule list from its first dropped condition until the tree next changes, and otherwise the tree."""
        is_pruned = int(self.tree.steps["action"][-1]) == Action.DROP
        return self.rules if is_pruned else TreePredictor(self.task, self.tree)

    @property
    def rules(self) -> RulePredictor:
        """One for each leaf or, once they are pruned, the sorted list."""
        return self.remembered("rules", lambda: RulePredictor(self.task, self.tree))

    def using(self, kind: Using | None) -> "TreeModel":
        """The tree as it was before its rules were pruned, or its rules even if they were not."""
        if kind is None:
            return self
        if kind not in get_args(Using):
            raise Refusal(f"A model uses its 'tree' or its 'rules', not {kind!r}.")
        if kind == self.kind:
            return self._copy()
        if kind == "tree" and self.rules.is_pruned:
            return self.at(self.rules.start)
        model = self._with(self.tree, self.commands, self.step, self._done)
        model.predictor = self.rules if kind == "rules" else TreePredictor(self.task, self.tree)
        return model

    # Scores

    def losses(self, part: Part) -> Floats:
        """Wrong rows, or the sum of squared errors, after each step from 0."""
        known = self._losses.get(part)
        if known is None or len(known) <= self.step:
            known = self._losses[part] = losses_by_step(self.task, self.tree, part, known)
        return known

    def scores(self, part: Part) -> Floats:
        """Accuracy, or RMSE, after each step. The part must have rows."""
        scores: Floats = self.task.target.score(self.losses(part) / self.task.parts[part].n)
        return scores

    def score(self, part: Part, step: int = -1) -> float:
        return self.scores(part).item(step)

    def measure(self, part: Part, metric: MetricName | None = None, step: int = -1) -> float:
        task, name, step = self.task, metric or self.task.metric, self.step if step < 0 else step
        known = self._measures if step < self.step or self._is_as_logged else {}
        if name == task.usual_metric and known is self._measures:
            return self.score(part, step)
        if (part, name, step) not in known:
            known[part, name, step] = measure(task, name, self.at(step).answers(part, needs_probabilities(task, name)))
        return known[part, name, step]

    def metric(self, part: Part) -> Metric | None:
        if not self._is_as_logged:
            return super().metric(part)
        known, key = self._metrics, (part, self.step)
        if key not in known:
            known = self._metrics = dict([*known.items(), (key, super().metric(part))][-MOST_METRICS:])
        return known[key]

    def answers(self, part: Part, probabilities: bool = True) -> Answers:
        def made() -> Answers:
            data = self.task.part(part)
            if probabilities:
                return grouped_answers(self.predictor, self.tree, data)
            return Answers.of(data, self.route(data.attributes))

        return self._scored(("answers", part, probabilities), made)

    @property
    def _is_as_logged(self) -> bool:
        """Whether it predicts as its history does at this step, and not by rules that were only asked for."""
        return self.kind == "tree" or self.rules.is_pruned

    def _known_loss(self, part: Part) -> float | None:
        return self.losses(part).item(-1) if self._is_as_logged else None

    def _scored(self, key: Hashable, make: Callable[[], Value]) -> Value:
        return self._scores.fetch(key, make)

    @cached_property
    def tuned_on_validation(self) -> bool:
        return pruning.tuned_on_validation(self.task, self.tree)

    # Nodes and decisions

    def check_node(self, node: int) -> None:
        if not (0 <= node < len(self.live) and self.live[node]):
            raise NotFound(f"The tree has no node {node}. It may have been pruned away, replaced or undone.")

    def node(self, node: int = 0) -> Node:
        """Any that ever was: see `live` for those in the tree now."""
        if not 0 <= node < len(self.live):
            self.check_node(node)
        return node_at(self.task, self.tree, node)

    def walk(self, ids: Sequence[int] | Ints | None = None) -> Iterator[Node]:
        """These nodes, or else all that are in the tree, parents before their children."""
        return nodes_at(self.task, self.tree, np.flatnonzero(self.live) if ids is None else ids)

    def preorder(self) -> Ints:
        """The ids of the nodes in the tree, each just before those under it."""
        return preorder(self.tree.nodes, ~self.live)

    def histograms(self, nodes: Sequence[int], bins: int) -> dict[int, list[float]]:
        """Of the training rows' target at each node, over one range for all."""
        train, wanted = self.task.parts["train"], np.unique(nodes)
        position = (train.target - train.target.min()) / (np.ptp(train.target) or 1)
        bin_of = np.minimum((position * bins).astype(np.int64), bins - 1)
        row, node, share = arrivals(self.tree, train.attributes, wanted, size=self.task.training.size)
        first = np.zeros(wanted[-1] + 1, np.int64)
        first[wanted] = np.arange(len(wanted)) * bins
        counts = np.bincount(first[node] + bin_of[row], share, len(wanted) * bins).astype(float)
        return dict(zip(wanted.tolist(), counts.reshape(-1, bins).tolist(), strict=True))

    def splitter_at(self, node: int) -> Splitter:
        self.check_node(node)
        return Splitter(self.tree, self.task.training, node, self._searches.get(node))

    def step_at(self, number: int) -> Step:
        self._check_step(number)
        return replace(step_at(self.task, self.tree, number, self._searches), _solutions=self.solutions)

    def step_of(self, node: int) -> Step:
        """The latest at a node or, at an undecided one, what growth would do there: greedily, if the search is long."""
        self.check_node(node)
        if self.task.settings.is_optimal and self.node(node).is_open and (ahead := optimal.foreseen(self, node)):
            return replace(ahead.step_at(ahead.step), number=None)
        return replace(step_of(self.task, self.tree, node, self._searches), _solutions=self.solutions)

    def actions(self, steps: Ints) -> list[Action]:
        """What each of these steps did."""
        return list(map(Action, self.tree.steps["action"][steps].tolist()))

    def decision(self, step: int) -> Decision:
        return Decision.of(self.task, self.step_at(step))

    def decision_at(self, node: int) -> Decision:
        return Decision.of(self.task, self.step_of(node))

    def try_split(self, node: int, override: Override) -> decisions.Candidate:
        """Its figures, without making it."""
        splitter = self.splitter_at(node)
        return decisions.candidate_of(self.task, splitter, trial(self.task, splitter, override), searched=False)

    # What comes next

    @cached_property
    def next_node(self) -> int | None:
        """The node that the next step of growth decides."""
        with refusing_large_trees(self.task):
            return next_in_turn(self.tree, self.task.training) if self.is_growing else None

    @cached_property
    def next_to_split(self) -> int | None:
        """The undecided node that growth splits next, passing over those that become leaves."""
        if self.task.settings.is_optimal:  # where a step ahead may be a long search
            waiting = self.tree.having(State.OPEN).tolist()
            return next((node for node in waiting if self.step_of(node).action == Action.SPLIT), None)
        for ahead in (1, self.counts[State.OPEN]) if self.is_growing else ():  # the first try is mostly enough
            steps = self.stepped(ahead).tree.steps[self.step + 1 :]
            splits = steps["node"][(steps["action"] == Action.SPLIT) & (steps["node"] < len(self.live))]
            if len(splits):
                return int(splits[0])
        return None

    def at(self, step: int, done: bool | None = None) -> "TreeModel":
        self._check_step(step)
        if step == self.step:
            return self._copy()
        return self._with(self.tree.at(step), up_to(self.commands, step), step, done)

    def after(self, command: Command, tree: Tree, done: bool | None = None) -> "TreeModel":
        """With a command's outcome: a tree whose log continues this one's."""
        if tree.step == self.step:
            return self
        return self._with(tree, followed_by(self.commands, self.step + 1, command), self.step, done)

    def replaced_by(self, other: Model) -> "TreeModel":
        assert isinstance(other, TreeModel)
        return self._with(other.tree, other.commands, self.last_common_step(other), other._done)

    def last_common_step(self, other: Model) -> int:
        assert isinstance(other, TreeModel)
        if other._source[0]() is self.tree:
            return other._source[1]
        return last_in_common(self.commands, other.commands, last_common_step(self.tree, other.tree))

    def grown(self, count: int = NO_LIMIT, job: Job | None = None, node: int | None = None) -> "TreeModel":
        """After so many more decisions of growth, all of them under `node` if it is given."""
        tree, job, searches = self.tree.copy(), job or Job(), Searches()
        with refusing_large_trees(self.task):
            if self.task.settings.is_optimal:
                return optimal.grown(self, count, job, node)
            for nodes in grow(tree, self.task.training, count, node, searches, at_once=True):
                job.report(f"Growing: {nodes:,} nodes")
        model = self.after(Command("grow", node), tree)
        if searches:
            model._searches = searches
        if len(tree.nodes) == len(self.tree.nodes) and self.kind == "tree":  # becoming a leaf changes no answer
            model._scores = self._scores
        return model

    def stepped(self, count: int = NO_LIMIT, job: Job | None = None, node: int | None = None) -> "TreeModel":
        """Decisions of growth, then of the settings' pruning."""
        if node is not None:
            self._require(node, State.OPEN, "is already decided. Pick an undecided node")
        job, model, goal = job or Job(), self, self.step + count
        with job.turn(self.task.cells if count > 1 else 0):
            if self.is_growing:
                model = self.grown(count, job, node)
            if node is None and not model.is_done(job) and model.step < goal:
                model = model.pruned(pruning.after_growth(self.task.settings), goal - model.step, job)
        return model

    def completed(self, count: int = NO_LIMIT, job: Job | None = None) -> "TreeModel":
        return self.stepped(job=job) if count > 0 else self

    def edited(self, edit: Callable[["TreeModel"], "TreeModel"], member: int | None = None) -> "TreeModel":
        return edit(self.member(member))

    def plan(self, pruners: Pruners, job: Job | None = None) -> Tree:
        """This tree with all the cuts that the pruners would make."""
        if (plan := self._plans.get(pruners)) is None:
            job = job or Job()
            with job.turn(self.task.cells), refusing_large_trees(self.task):
                plan = _Plan(self.step, pruning.plan(self.task, self.tree, pruners, job))
            self._plans = dict([*self._plans.items(), (pruners, plan)][-MOST_PLANS:])
        return plan.tree

    def pruned(self, pruners: Pruners, count: int = NO_LIMIT, job: Job | None = None) -> "TreeModel":
        plan, goal = self.plan(pruners, job), self.step + count
        if plan.step == self.step:
            return self
        return self.after(Command("prune", pruners=pruners), plan if goal >= plan.step else plan.at(goal))

    def path(self, risk: Risk | None = None) -> ComplexityPath:
        """The trees that cost-complexity pruning passes through. Risk is by default the convention's."""
        return ComplexityPath(self, risk)

    def split_at(self, node: int, split: Override | CandidateSplit) -> "TreeModel":
        """By hand. Whatever was under the node is replaced by undecided children, unless it is to be kept."""
        splitter, tree = self.splitter_at(node), self.tree.copy()
        with refusing_large_trees(self.task):
            if isinstance(split, Override):
                override_at(self.task, splitter, split, tree)
            else:
                splitter.apply(split, tree)
        return self.after(Command("split", node), tree)

    def pruned_at(self, node: int) -> "TreeModel":
        self._require(node, State.SPLIT, "is a leaf, so there is nothing under it to prune")
        tree = self.tree.copy()
        tree.prune(np.array([node]), Reason.BY_HAND)
        return self.after(Command("cut", node), tree)

    def restored_at(self, node: int) -> "TreeModel":
        self._require(node, State.PRUNED, "is not pruned, so there is nothing to restore")
        tree = self.tree.copy()
        tree.restore(node)
        return self.after(Command("restore", node), tree)

    def toggled_at(self, node: int) -> "TreeModel":
        """For a preview, which is thus the very change that it foretells."""
        self.check_node(node)
        return self.restored_at(node) if self.tree.nodes[node]["state"] == State.PRUNED else self.pruned_at(node)

    def _with(self, tree: Tree, commands: Commands, common: int, done: bool | None) -> "TreeModel":
        """Another history, which is this one up to the step `common`."""
        model = TreeModel(self.task, tree, commands, done)
        model._source = weakref.ref(self.tree), common
        model._losses = {part: known[: common + 1] for part, known in self._losses.copy().items() if common >= 0}
        model._measures = {key: value for key, value in self._measures.copy().items() if key[-1] <= common}
        model._metrics = {key: value for key, value in self._metrics.items() if key[-1] <= common}
        model._plans = {key: plan for key, plan in self._plans.items() if plan.holds_for(tree)}
        proven = {one.problem: one for one in (*self.known, *self.solutions.values()) if one.proven}
        model.known = tuple(proven.values())[-MOST_KNOWN:]
        return model

    def _copy(self) -> "TreeModel":
        """It shares all this one's work, but stays as it is when this one grows or is pruned."""
        model = TreeModel(self.task, self.tree)
        model._become(self)
        return model

    def _require(self, node: int, state: State, otherwise: str) -> None:
        self.check_node(node)
        if self.tree.nodes[node]["state"] != state:
            raise Refusal(f"Node {node} {otherwise}.")


@contextmanager
def refusing_large_trees(task: Task) -> Iterator[None]:
    try:
        yield
    except TreeTooLarge as error:
        traceback.clear_frames(error.__traceback__)  # or the refusal would hold the draft until a full collection
        raise TooLarge(
            f"The tree would pass the limit of {task.training.params.max_nodes:,} nodes, or its rows "
            "would not fit in memory. Limit its depth, or leave out attributes with very many categories."
        ) from None

"""A tree on its study at one moment: what it predicts, how well, and what comes next. Never changes."""

import traceback
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar

import numpy as np

from app.errors import NotFound, Refusal, TooLarge
from app.services import pruning
from app.services.jobs import Job
from app.services.memo import Memo
from app.services.pruning import Pruners
from app.services.scores import Accuracy, Fit, baseline_loss
from app.services.study import Part, Study
from engine.arrays import Bools, Floats
from engine.codes import Reason, State
from engine.decisions import Decision, explain, explain_node
from engine.dividing import TreeTooLarge
from engine.growing import grow
from engine.routing import Predictions, predict
from engine.rules import NO_LIMIT
from engine.scoring import losses
from engine.tree import Tree
from engine.working import Working

Value = TypeVar("Value")

MOST_PLANS = 4


class Model:
    """Methods that change something return a new Model, which reuses what still holds of this one's work."""

    def __init__(self, study: Study, tree: Tree, done: bool | None = None) -> None:
        self.study, self.tree, self._done = study, tree, done
        self._losses: dict[Part, Floats] = {}
        self._plans: dict[Pruners, Tree] = {}
        self._memo = Memo()
        self._successor: Callable[[], Model | None] = lambda: None

    @cached_property
    def live(self) -> Bools:
        return self.tree.live()

    @cached_property
    def counts(self) -> dict[State, int]:
        """Nodes in the tree, by state."""
        counts = np.bincount(self.tree.nodes["state"][self.live], minlength=len(State))
        return {state: int(counts[state]) for state in State}

    @property
    def nodes(self) -> int:
        return sum(self.counts.values())

    @property
    def leaves(self) -> int:
        return self.nodes - self.counts[State.SPLIT]

    @property
    def is_growing(self) -> bool:
        return bool(self.counts[State.OPEN])

    @property
    def nbytes(self) -> int:
        return self.tree.nbytes * 2 + sum(plan.nbytes for plan in self._plans.values()) + self._memo.nbytes

    def is_done(self, job: Job | None = None) -> bool:
        """Grown, and pruned as the settings say."""
        if self._done is None:
            pruners = pruning.after_growth(self.study.settings)
            due = pruning.is_due(self.tree, pruners) and self.plan(pruners, job).step > self.tree.step
            self._done = not self.counts[State.OPEN] and not due
        return self._done

    def remembered(self, key: Hashable, make: Callable[[], Value]) -> Value:
        return self._memo.fetch(key, make)

    # Scores

    def losses(self, part: Part) -> Floats:
        """Wrong rows, or the sum of squared errors, after each step from 0."""
        self._losses[part] = losses(self.tree, self.study.parts[part], self._losses.get(part))
        return self._losses[part]

    def scores(self, part: Part) -> Floats:
        """Accuracy, or RMSE, after each step. The part must have rows."""
        mean = self.losses(part) / len(self.study.parts[part])
        return np.sqrt(mean) if self.study.regression else 1 - mean

    def metric(self, part: Part) -> Accuracy | Fit | None:
        data = self.study.parts[part]
        if not len(data):
            return None
        baseline = baseline_loss(self.study, part)
        if not self.study.regression:
            return Accuracy.of(len(data), float(self.losses(part)[-1]), baseline)
        return self.remembered(
            ("fit", part),
            lambda: Fit.of(data.target, (self.predict(data.attributes).value - data.target) ** 2, baseline),
        )

    def predict(self, attributes: Floats, probabilities: bool = False) -> Predictions:
        return predict(self.tree, attributes, len(self.study.classes), probabilities)

    # Decisions

    def check_node(self, node: int) -> None:
        if not (0 <= node < len(self.live) and self.live[node]):
            raise NotFound(f"The tree has no node {node}. It may have been pruned away, replaced or undone.")

    def decision_at(self, node: int) -> Decision:
        self.check_node(node)
        with refusing_large_trees(self.study):  # at an undecided node, it grows a step ahead
            return explain_node(self.tree, self.study.training, node)

    def working_at(self, node: int) -> Working:
        self.check_node(node)
        return Working(self.tree, self.study.training, node)

    def decision_of(self, step: int) -> Decision:
        return explain(self.tree, self.study.training, step)

    # What comes next

    def at(self, step: int) -> "Model":
        if not 0 <= step <= self.tree.step:
            raise NotFound(f"This run has steps 0 to {self.tree.step}, not {step}.")
        return self if step == self.tree.step else self.becoming(self.tree.at(step))

    def becoming(self, tree: Tree, done: bool | None = None) -> "Model":
        """The model of a tree whose log continues this one's, or is a beginning of it."""
        model = Model(self.study, tree, done)
        model._losses = {part: known[: tree.step + 1] for part, known in self._losses.copy().items()}
        model._plans = {
            key: plan
            for key, plan in self._plans.items()
            if self.tree.step < tree.step <= plan.step and plan.agrees_with(tree)
        }
        return model

    def stepped(self, count: int = NO_LIMIT, job: Job | None = None, node: int | None = None) -> "Model":
        """After so many more decisions of growth, then of the settings' pruning. `node` is the leaf to grow."""
        if node is not None:
            self._require(node, State.OPEN, "is already decided. Pick an undecided node")
        is_next = count == 1 and node is None
        if is_next and (known := self._successor()):
            return known
        job, model, goal = job or Job(), self, self.tree.step + count
        with job.turn(self.study.training.data.values.size if count > 1 else 0):
            if self.counts[State.OPEN]:
                model = self.becoming(self._grown(count, job, node))
            if node is None and not model.is_done(job) and model.tree.step < goal:
                model = model.pruned(pruning.after_growth(self.study.settings), goal - model.tree.step, job)
        if is_next:  # a class's forks start from one model, and so share each step for as long as any of them holds it
            self._successor = weakref.ref(model)
        return model

    def plan(self, pruners: Pruners, job: Job | None = None) -> Tree:
        """This tree with all the cuts that the pruners would make."""
        if (plan := self._plans.get(pruners)) is None:
            job = job or Job()
            with job.turn(self.study.training.data.values.size), refusing_large_trees(self.study):
                plan = pruning.plan(self.study, self.tree, pruners, job)
            self._plans = dict([*self._plans.items(), (pruners, plan)][-MOST_PLANS:])
        return plan

    def pruned(self, pruners: Pruners, count: int = NO_LIMIT, job: Job | None = None) -> "Model":
        plan = self.plan(pruners, job)
        if plan.step == self.tree.step:
            return self
        return self.becoming(plan if self.tree.step + count >= plan.step else plan.at(self.tree.step + count))

    def pruned_at(self, node: int) -> "Model":
        self._require(node, State.SPLIT, "is a leaf, so there is nothing under it to prune")
        tree = self.tree.copy()
        tree.prune(np.array([node]), Reason.BY_HAND)
        return self.becoming(tree)

    def restored_at(self, node: int) -> "Model":
        self._require(node, State.PRUNED, "is not pruned, so there is nothing to restore")
        tree = self.tree.copy()
        tree.restore(node)
        return self.becoming(tree)

    def toggled_at(self, node: int) -> "Model":
        """For a preview, which is thus the very change that it foretells."""
        self.check_node(node)
        return self.restored_at(node) if self.tree.nodes[node]["state"] == State.PRUNED else self.pruned_at(node)

    def _require(self, node: int, state: State, otherwise: str) -> None:
        self.check_node(node)
        if self.tree.nodes[node]["state"] != state:
            raise Refusal(f"Node {node} {otherwise}.")

    def _grown(self, count: int, job: Job, node: int | None) -> Tree:
        tree = self.tree.copy()
        with refusing_large_trees(self.study):
            for steps in grow(tree, self.study.training, count, node):
                job.report(f"Growing: {'' if steps else 'over '}{len(tree.nodes):,} nodes")
        return tree


@contextmanager
def refusing_large_trees(study: Study) -> Iterator[None]:
    try:
        yield
    except TreeTooLarge as error:
        traceback.clear_frames(error.__traceback__)  # or the refusal would hold the draft until a full collection
        raise TooLarge(
            f"The tree would pass the limit of {study.training.rules.max_nodes:,} nodes, or its rows "
            "would not fit in memory. Set max_depth or min_leaf, or leave out attributes with very many categories."
        ) from None

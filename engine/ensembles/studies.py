"""How much a tree owes to the luck of its sample, and what a forest of such trees gains."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from engine.arrays import Bools
from engine.conventions import ENSEMBLE_CONVENTIONS
from engine.data.matrix import Matrix
from engine.data.task import Task
from engine.ensembles.bagging import Bagging
from engine.ensembles.ensemble import Ensemble
from engine.ensembles.member import Member
from engine.errors import Refusal
from engine.evaluation.confusion import sample
from engine.evaluation.edits import Edits
from engine.evaluation.scores import Metric, count_of
from engine.growth.parameters import NO_LIMIT
from engine.jobs import Job
from engine.model import Model
from engine.parallel import in_batches, side_by_side
from engine.settings import Strength
from engine.tree.sketches import TopNode, top_of
from engine.tree_model import TreeModel
from engine.validation import Input

MOST_VOTES = 4_000_000  # rows scored, times classes
SKETCH_ENDS, SKETCH_LEVELS = 5, 3


class InstabilityPlan(Input):
    samples: int = Field(50, ge=1, le=500, description="Bootstrap samples whose root is counted.")
    trees: int = Field(6, ge=0, le=12, description="How many of them are grown in full.")


class ForestPlan(Input):
    trees: int = Field(100, ge=1, le=500)
    attributes_per_node: int | None = Field(
        None, ge=1, description="Drawn afresh at each node. By default √p of the p, or p/3 for a numeric target."
    )

    def drawn(self, task: Task) -> int:
        count = len(task.attributes)
        drawn = self.attributes_per_node or max(count // 3 if task.regression else math.isqrt(count), 1)
        if drawn > count:
            raise Refusal(f"A node cannot draw {drawn:,} attributes: the run has {count:,}. Ask for fewer.")
        return drawn


@dataclass(frozen=True)
class BootstrapTree:
    leaves: int
    validation: Annotated[float | None, Field(description="Accuracy, or RMSE.")]
    top: Annotated[list[TopNode], Field(description="Its first levels, parents before children.")]


@dataclass(frozen=True)
class Root:
    attribute: Annotated[str | None, Field(description="Null where the root stayed a leaf.")]
    samples: int


@dataclass(frozen=True)
class Instability:
    samples: int
    roots: Annotated[list[Root], Field(description="How often each attribute took the root, most often first.")]
    trees: list[BootstrapTree]
    notes: list[str]


@dataclass(frozen=True)
class ForestPoint:
    """Scores are accuracy, or RMSE."""

    trees: int
    out_of_bag: Annotated[float | None, Field(description="Each training row judged by the trees that lacked it.")]
    out_of_bag_rows: int | float
    validation: float | None


@dataclass(frozen=True)
class Forest:
    attributes_per_node: int
    mean_leaves: float
    validation_rows: Annotated[
        int | float, Field(description="All of them, or with very many classes a seeded sample.")
    ]
    curve: Annotated[list[ForestPoint], Field(description="After each tree. The last is the whole forest.")]
    single_tree: Annotated[Metric | None, Field(description="The run's model as it is now, on the validation rows.")]
    notes: list[str]


def instability(model: Model, plan: InstabilityPlan, job: Job) -> Instability:
    """Grow the root of every bootstrap sample, and the first few trees in full, without pruning."""
    single, task = model.single("The study of instability"), model.task
    method = _bagging(task, plan.samples)
    roots: Counter[str | None] = Counter()
    trees, validation = [], task.parts["validation"]
    for number in range(plan.samples):
        with job.stage("Bootstrap sample", number, plan.samples, task.cells) as inner:
            member = _member(method, number, inner, NO_LIMIT if number < plan.trees else 1)
            top = top_of(task, member.tree, SKETCH_ENDS, SKETCH_LEVELS)
            roots[top[0].attribute] += 1
            if number < plan.trees:
                trees.append(BootstrapTree(member.leaves, _Tally(method, validation).add(member)[0], top))
    return Instability(plan.samples, [Root(*root) for root in roots.most_common()], trees, sampling_notes(single))


def forest(model: Model, plan: ForestPlan, job: Job) -> Forest:
    """Unpruned trees, grown by the run's rules. None is kept."""
    single, task, size, drawn = model.single("The forest study"), model.task, plan.trees, plan.drawn(model.task)
    if task.settings.is_optimal:
        raise Refusal("A forest needs many quick trees, and the optimal tree is one long search. Start a run of CART.")
    method = _bagging(task, size, drawn)
    out_of_bag, validation = _Tally(method, task.parts["train"]), _Tally(method, task.parts["validation"])
    curve, leaves = [], 0
    for first, numbers in in_batches(range(size), task):
        with job.stage("Growing tree", first, size, task.cells) as inner:
            members = side_by_side(partial(_member, method), numbers, task.cells, inner)
            for number, member in zip(numbers, members, strict=True):
                leaves += member.leaves
                is_out = method.counts(number) == 0
                curve.append(ForestPoint(number + 1, *out_of_bag.add(member, is_out), validation.add(member)[0]))
    rows = count_of(validation.data.n)
    return Forest(drawn, leaves / size, rows, curve, model.metric("validation"), sampling_notes(single))


def forest_like(model: Model, plan: ForestPlan) -> Ensemble:
    """The start of a forest on a tree's own rows, with its algorithm and its limits."""
    task, was = model.single("The forest study").task, model.task.settings
    changes = {"ensemble": "forest", "trees": plan.trees, "attributes_per_node": plan.drawn(task), "pruning": "none"}
    changes["convention"] = was.convention if was.convention in ENSEMBLE_CONVENTIONS else "textbook"
    asked = was.checked(was.model_dump(exclude={*Strength.model_fields, "validation_stop"}) | changes)
    settings = asked.in_force(task.regression, len(task.parts["train"]), task.judged_on == "validation")
    return Ensemble.planted(task.with_settings(settings))


def sampling_notes(model: TreeModel) -> list[str]:
    task, edits = model.task, Edits.of(model.tree)
    notes = {
        f"The samples' trees are the algorithm's own, without the {edits} in this run's tree.": edits,
        str(task.overlap): task.overlap,
        "Copies of a row are drawn together.": task.copies is not None,
    }
    return [note for note, applies in notes.items() if applies]


def _bagging(task: Task, trees: int, attributes_per_node: int = NO_LIMIT) -> Bagging:
    """Of a single tree's rules of growth, whatever its convention. The samples are the textbook's."""
    params = task.training.params._replace(attributes_per_node=attributes_per_node)
    varied = task.of_member(task.training.varied(params=params), on_residuals=False)
    varied.settings = task.settings.model_copy(update={"trees": trees, "convention": "textbook"})
    method = Bagging(varied)
    method.vote = "value" if task.regression else "probabilities"
    return method


def _member(method: Bagging, number: int, job: Job, decisions: int = NO_LIMIT) -> Member:
    training = method.training(number)
    tree = TreeModel.planted(method.task.of_member(training, on_residuals=False)).grown(decisions, job).tree
    method.join(tree, training, None)
    return Member.after(None, tree, {})


class _Tally:
    """The votes on some rows or, with very many classes, on a seeded sample of them."""

    def __init__(self, method: Bagging, data: Matrix) -> None:
        self._rows = sample(len(data), MOST_VOTES // max(data.n_classes, 1))
        self.data = data if len(self._rows) == len(data) else data.take(self._rows)
        self._method, self._sums = method, method.start(len(self.data))

    def add(self, member: Member, votes_on: Bools | None = None) -> tuple[float | None, float]:
        """The score of the rows that have had a vote so far, and their number."""
        method, target = self._method, self._method.task.target
        weights = None if votes_on is None else votes_on[self._rows].astype(np.float64)
        method.add(self._sums, member, method.answers(member, self.data.attributes), weights)
        losses, sizes = target.losses(method.predicted(self._sums), self.data.target), self.data.sizes
        sizes = sizes * (self._sums.votes > 0)
        rows = float(sizes.sum())
        return target.score(float((losses * sizes).sum()) / rows) if rows else None, count_of(rows)

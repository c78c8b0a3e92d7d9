"""How much a tree owes to the luck of its sample, and what a forest of such trees gains."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from engine.data.matrix import Matrix
from engine.data.task import Task
from engine.ensembles.forest import Votes, bootstrap
from engine.errors import Refusal
from engine.evaluation.confusion import sample
from engine.evaluation.edits import Edits
from engine.evaluation.scores import Metric
from engine.growth.growing import grow
from engine.growth.nodes import plant
from engine.growth.parameters import NO_LIMIT
from engine.growth.training import Training
from engine.jobs import Job
from engine.tree.log import Tree
from engine.tree.sketches import TopNode, top_of
from engine.tree_model import TreeModel, refusing_large_trees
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
    out_of_bag_rows: int
    validation: float | None


@dataclass(frozen=True)
class Forest:
    attributes_per_node: int
    mean_leaves: float
    validation_rows: Annotated[int, Field(description="All of them, or with very many classes a seeded sample.")]
    curve: Annotated[list[ForestPoint], Field(description="After each tree. The last is the whole forest.")]
    single_tree: Annotated[Metric | None, Field(description="The run's model as it is now, on the validation rows.")]
    notes: list[str]


def instability(model: TreeModel, plan: InstabilityPlan, job: Job) -> Instability:
    """Grow the root of every bootstrap sample, and the first few trees in full, without pruning."""
    task, samples, drawn = model.task, plan.samples, plan.trees
    groups = task.groups(task.rows["train"])
    roots: Counter[str | None] = Counter()
    trees, validation = [], _scored(task.parts["validation"])
    for number in range(samples):
        with job.stage("Bootstrap sample", number, samples, task.cells) as inner:
            training = bootstrap(task.training, task.settings.seed or 0, number, groups=groups)
            tree = _grown(task, training, inner, NO_LIMIT if number < drawn else 1)
            top = top_of(task, tree, SKETCH_ENDS, SKETCH_LEVELS)
            roots[top[0].attribute] += 1
            if number < drawn:
                votes = Votes(validation)
                votes.add(tree)
                trees.append(BootstrapTree(len(tree.leaves()), _score(task, votes)[0], top))
    return Instability(samples, [Root(*root) for root in roots.most_common()], trees, sampling_notes(model))


def forest(model: TreeModel, plan: ForestPlan, job: Job) -> Forest:
    """Unpruned trees, grown by the run's rules."""
    task, count, size = model.task, len(model.task.attributes), plan.trees
    drawn = plan.attributes_per_node or max(count // 3 if task.regression else math.isqrt(count), 1)
    if drawn > count:
        raise Refusal(f"A node cannot draw {drawn:,} attributes: the run has {count:,}. Ask for fewer.")
    train = task.parts["train"]
    scored = sample(len(train), MOST_VOTES // max(train.n_classes, 1))
    out_of_bag, validation = Votes(_scored(train)), Votes(_scored(task.parts["validation"]))
    curve, leaves, groups = [], 0, task.groups(task.rows["train"])
    for number in range(size):
        with job.stage("Growing tree", number, size, task.cells) as inner:
            training = bootstrap(task.training, task.settings.seed or 0, number, drawn, groups)
            tree = _grown(task, training, inner)
            out_of_bag.add(tree, np.flatnonzero(training.size[scored] == 0))
            validation.add(tree)
            leaves += len(tree.leaves())
            curve.append(ForestPoint(number + 1, *_score(task, out_of_bag), _score(task, validation)[0]))
    return Forest(drawn, leaves / size, len(validation.data), curve, model.metric("validation"), sampling_notes(model))


def _grown(task: Task, training: Training, job: Job, limit: int = NO_LIMIT) -> Tree:
    tree = plant(training)
    with refusing_large_trees(task):
        for _ in grow(tree, training, limit):
            job.report("Growing")
    return tree


def sampling_notes(model: TreeModel) -> list[str]:
    task, edits = model.task, Edits.of(model.tree)
    notes = {
        f"The samples' trees are the algorithm's own, without the {edits} in this run's tree.": edits,
        str(task.overlap): task.overlap,
        "Copies of a row are drawn together.": task.copies is not None,
    }
    return [note for note, applies in notes.items() if applies]


def _scored(data: Matrix) -> Matrix:
    most = MOST_VOTES // max(data.n_classes, 1)
    return data if len(data) <= most else data.take(sample(len(data), most))


def _score(task: Task, votes: Votes) -> tuple[float | None, int]:
    losses = votes.losses()
    return task.target.score(losses.mean()) if len(losses) else None, len(losses)

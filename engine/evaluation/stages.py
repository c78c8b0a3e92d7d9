"""Growing a tree beside the model's own."""

from engine.data.task import Task
from engine.growth.edits import Split, plant_with
from engine.growth.growing import grow
from engine.growth.parameters import NO_LIMIT
from engine.growth.training import Training
from engine.jobs import Job
from engine.model import refusing_large_trees
from engine.tree.log import Tree


def grown(task: Task, training: Training, job: Job, limit: int = NO_LIMIT, splits: tuple[Split, ...] = ()) -> Tree:
    """It begins with the `splits`, which count toward the `limit` on decisions."""
    with refusing_large_trees(task):
        tree = plant_with(splits, training)
        for _ in grow(tree, training, limit - tree.step):
            job.report("Growing")
    return tree

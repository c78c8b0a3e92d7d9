"""The single tree that an ensemble is compared with."""

from engine.data.task import PARTS, Part
from engine.ensembles.method import Method
from engine.growth.parameters import NO_LIMIT
from engine.jobs import Job
from engine.settings import Settings
from engine.tree_model import TreeModel


def single_tree_scores(method: Method, job: Job) -> dict[Part, float]:
    """For each part that has rows."""
    task, training = method.task, method.task.training
    params = training.params._replace(attributes_per_node=NO_LIMIT)
    if method.is_boosting:
        rows = len(training.data)
        usual = Settings(convention=task.settings.convention, missing=task.settings.missing)
        params = usual.in_force(task.regression, rows).parameters(rows, params.surrogates > 0, params.max_nodes)
    with job.turn(task.cells):
        tree = TreeModel.planted(task.of_member(training.varied(params=params), on_residuals=False)).grown(job=job)
        return {part: tree.score(part) for part in PARTS if len(task.parts[part])}

"""The single tree that an ensemble is compared with."""

from engine.data.task import PARTS, Part
from engine.ensembles.method import Method
from engine.growth.parameters import NO_LIMIT
from engine.jobs import Job
from engine.settings import MetricName, Settings
from engine.tree_model import TreeModel


def single_tree_scores(method: Method, job: Job) -> dict[MetricName, dict[Part, float]]:
    """By the task's metric and by its usual one, for each part that has rows."""
    task, training = method.task, method.task.training
    params = training.params._replace(attributes_per_node=NO_LIMIT)
    if method.is_boosting:
        rows = training.data.n
        usual = Settings(convention=task.settings.convention, missing=task.settings.missing)
        params = usual.in_force(task.regression, rows).parameters(rows, params.surrogates > 0, params.max_nodes)
    with job.turn(task.cells):
        tree = TreeModel.planted(task.of_member(training.varied(params=params), on_residuals=False)).grown(job=job)
        parts = [part for part in PARTS if len(task.parts[part])]
        return {name: {part: tree.measure(part, name) for part in parts} for name in (task.metric, task.usual_metric)}

"""Decision regions: the model's answers over two attributes, under a scatter of the rows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import stretches
from engine.data.task import Part, Task
from engine.ensembles.dependence import Dependence
from engine.ensembles.ensemble import Ensemble
from engine.ensembles.member import Member
from engine.ensembles.running import running_total
from engine.errors import Refusal
from engine.evaluation.grid import Grid
from engine.evaluation.scatter import TARGET, Axis, Scatter, scatter
from engine.jobs import Job
from engine.model import Model
from engine.tree.codes import State
from engine.tree.log import Tree
from engine.tree_model import TreeModel

MOST_CUTS, COARSE_CELLS = 100, 48  # with more thresholds on an axis than the first, it gets the second, evenly spaced
MOST_STEPS = 600  # the same, for a step function
MOST_VOTES = 2_000_000  # cells times classes
SHADED_CELLS, MOST_KEPT_VOTES = 64, 200_000  # for an ensemble, whose every cell may differ and whose grids are kept


@dataclass(frozen=True, eq=False)
class Regions:
    x: Axis
    y: Axis  # the target, where no second attribute is shown
    grid: Grid
    points: Scatter
    others: Sequence[str] = ()  # attributes that the model also splits on, in order of first use

    @property
    def is_alone(self) -> bool:
        """Whether it is a view of one attribute."""
        return self.y.attribute == TARGET

    @property
    def is_steps(self) -> bool:
        return self.is_alone and self.y.labels is None

    @property
    def is_exact(self) -> bool:
        return self.x.exact and self.y.exact


def regions(model: Model, x: str | None, y: str | None, part: Part = "train", job: Job | None = None) -> Regions:
    """By default, over the first two attributes that the model uses. As `y`, the target gives a view of `x` alone."""
    used = _used(model)
    across, up = _chosen(model.task, used, x, y)
    if isinstance(model, Ensemble) and x is y is None and TARGET < up < across:  # which was first is chance
        across, up = up, across
    points = scatter(model.task, part, across, up)
    if isinstance(model, Ensemble):
        found = ensemble_regions(model, points, model.rounds, job or Job())
    else:
        found = tree_regions(model.member(), points, used)
    return replace(found, others=[model.task.attributes[at].name for at in used if at not in (across, up)])


def tree_regions(model: TreeModel, points: Scatter, used: list[int] | None = None) -> Regions:
    """Only the attributes that are `used` have thresholds: pruned rules may have dropped the others."""
    most = _most_cuts(model.task, points, MOST_CUTS, MOST_VOTES)
    x, y = (
        _cut(axis, [model.tree], most, COARSE_CELLS) if used is None or axis.attribute in used else axis
        for axis in (points.x_axis, points.y_axis)
    )
    return Regions(x, y, model.predictor.grid(x.attribute, x.probes, y.attribute, y.probes), points)


def ensemble_regions(ensemble: Ensemble, points: Scatter, rounds: int, job: Job) -> Regions:
    """After so many of its rounds."""
    method, most = ensemble.method, _most_cuts(ensemble.task, points, SHADED_CELLS, MOST_KEPT_VOTES)

    def add(before: Dependence, members: Sequence[Member]) -> Dependence:
        x, y = (_cut(axis, (member.tree for member in members), most, most) for axis in (before.x, before.y))
        with job.turn(sum(len(member.tree.nodes) for member in members)):
            return before.plus(method, job.through(members, "Adding up the trees"), x, y)

    key = "regions", points.part, points.x_axis.attribute, points.y_axis.attribute
    found = running_total(ensemble, key, Dependence.none(method, points.x_axis, points.y_axis), add, rounds)
    return Regions(found.x, found.y, found.grid(method), points)


def _used(model: Model) -> list[int]:
    """The attributes that it splits on, in order of first use. So later splits leave the usual axes as they are."""

    def add(used: list[int], members: Iterable[Member | TreeModel]) -> list[int]:
        found = dict.fromkeys(used)
        for member in members:
            if len(found) < len(model.task.attributes):
                found |= dict.fromkeys(member.tree.nodes["attribute"][member.tree.having(State.SPLIT)].tolist())
        return list(found)

    if isinstance(model, Ensemble):
        return add(running_total(model, ("attributes used",), [], add), [model.newest])
    read = set(model.predictor.attributes_read().tolist())
    return [attribute for attribute in add([], [model.member()]) if attribute in read]


def _chosen(task: Task, used: list[int], x: str | None, y: str | None) -> tuple[int, int]:
    across = None if x is None else task.attribute(x)
    up = None if y is None else TARGET if y == task.target.name else task.attribute(y)
    numeric_first = sorted(range(len(task.attributes)), key=lambda at: task.attributes[at].kind != "numeric")
    usual = [*used, *numeric_first]
    if across is None:
        across = next((attribute for attribute in usual if attribute != up), usual[0])
    if up is None:
        up = next((attribute for attribute in usual if attribute != across), TARGET)
    if across == up:
        raise Refusal("The two axes are the same attribute. Choose another for one, or the target for the upright one.")
    return across, up


def _most_cuts(task: Task, points: Scatter, most: int, most_votes: int) -> int:
    cells = most_votes // max(len(task.classes), 1)
    return min(MOST_STEPS, cells) if points.y_axis.attribute == TARGET else min(most, math.isqrt(cells))


def _cut(axis: Axis, trees: Iterable[Tree], most: int, coarse: int) -> Axis:
    """At these trees' thresholds too. An axis that is already coarse stays so."""
    if axis.labels is not None or axis.attribute == TARGET or not axis.exact:
        return axis
    edges, (low, high) = axis.edges, axis.span
    for tree in trees:
        splits = tree.having(State.SPLIT)
        first = tree.nodes["first_route"][splits[tree.nodes["attribute"][splits] == axis.attribute]]
        cuts = tree.routes["value"][stretches(first, tree.routes["length"][first])]
        edges = np.union1d(edges, cuts[(low < cuts) & (cuts < high)])
        if len(edges) - 2 > most:
            return axis.cut(np.linspace(low, high, (most if most > MOST_CUTS else min(coarse, most)) + 1), False)
    return axis.cut(edges)

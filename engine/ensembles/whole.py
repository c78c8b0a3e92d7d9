"""Members grown from start to finish. Those that do not depend on one another grow side by side, on all cores."""

from collections.abc import Iterator, Sequence
from functools import partial

from engine.commands import Command
from engine.ensembles.limits import check_nodes
from engine.ensembles.member import Member
from engine.ensembles.method import Method, Sums
from engine.ensembles.stages import Stages
from engine.growth.growing import grow
from engine.growth.nodes import plant
from engine.jit import THREADS
from engine.jobs import Job
from engine.parallel import side_by_side
from engine.tree.log import Tree
from engine.tree_model import refusing_large_trees

EACH = 4  # members for each thread, between two reports
MOST_CELLS = 50_000_000  # of the trees that grow at one time, each of which may hold a sorted copy of the table


def whole_members(stages: Stages, members: Sequence[Member], goal: int, job: Job) -> Iterator[Member]:
    """Those that follow these, which have all joined, until there are `goal` in all, unless boosting ends sooner."""
    method, task, members = stages.method, stages.task, list(members)
    together = EACH * THREADS if task.cells * THREADS < MOST_CELLS else 1
    while (done := len(members)) < goal and not members[-1].stop:
        check_nodes(task, members[-1].total_nodes, done, goal)
        rounds, within = divmod(done, stages.per_round)
        free = stages.per_round - within if method.is_boosting else goal
        numbers = range(done, min(done + free, done + together, goal))
        with job.stage("Growing tree", done, goal, task.cells) as inner:
            sums = stages.sums(members, rounds, "train") if method.is_boosting else None
            trees = side_by_side(partial(_grown, method, sums), numbers, task.cells, inner)
        for tree in trees:
            members.append(Member.after(members[-1], tree, {1: Command("grow")}))
            yield members[-1]


def _grown(method: Method, sums: Sums | None, number: int, job: Job) -> Tree:
    training = method.training(number, sums)
    tree = plant(training)
    with refusing_large_trees(method.task):
        for _ in grow(tree, training, at_once=True):
            job.report("Growing")
    method.join(tree, training, sums)
    return tree

"""Members grown from start to finish. Those that do not depend on one another grow side by side, on all cores."""

from collections.abc import Sequence

from engine.commands import Command
from engine.ensembles.limits import check_nodes
from engine.ensembles.member import Member
from engine.ensembles.method import Method, Sums
from engine.ensembles.stages import Stages
from engine.growth.growing import grow
from engine.growth.nodes import plant
from engine.jit import LONG_WORK, THREADS, in_parallel
from engine.jobs import Job
from engine.tree.log import Tree
from engine.tree_model import refusing_large_trees

EACH = 2  # members for each thread, between two reports


def whole_members(stages: Stages, members: Sequence[Member], goal: int, job: Job) -> list[Member]:
    """These, which have all joined, and more after them: `goal` in all, unless boosting ends sooner."""
    method, task, members, first = stages.method, stages.task, list(members), len(members)
    while (done := len(members)) < goal and not members[-1].stop:
        check_nodes(task, members[-1].total_nodes, done, goal)
        rounds, within = divmod(done, stages.per_round)
        free = stages.per_round - within if method.is_boosting else goal
        numbers = range(done, min(done + free, done + (EACH * THREADS if task.cells < LONG_WORK else 1), goal))
        with job.stage("Growing tree", done - first, goal - first, task.cells) as inner:
            sums = stages.sums(members, rounds, "train") if method.is_boosting else None
            for tree in grown_together(method, numbers, sums, inner):
                members.append(Member.after(members[-1], tree, {1: Command("grow")}))
    return members


def grown_together(method: Method, numbers: range, sums: Sums | None, job: Job) -> list[Tree]:
    """One alone has all the cores to itself, and reports to the job as it grows."""
    if len(numbers) == 1:
        return [_grown(method, numbers[0], sums, job)]
    trees, waiting = dict[int, Tree](), iter(numbers)

    def take_turns(part: int, parts: int) -> None:
        for number in waiting:
            trees[number] = _grown(method, number, sums, Job())

    in_parallel(take_turns, method.task.cells * len(numbers))
    return [trees[number] for number in numbers]


def _grown(method: Method, number: int, sums: Sums | None, job: Job) -> Tree:
    training = method.training(number, sums)
    tree = plant(training)
    with refusing_large_trees(method.task):
        for _ in grow(tree, training):
            job.report("Growing")
    method.join(tree, training, sums)
    return tree

"""Work that grows many trees goes in stages, a tree to each, so that other large jobs get in between."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from app.services.jobs import HEAVY_CELLS, Job
from app.services.model import refusing_large_trees
from app.services.study import Study
from engine.edits import Split, plant_with
from engine.growing import grow
from engine.rules import NO_LIMIT
from engine.training import Training
from engine.tree import Tree

TREE_CELLS = 20_000  # what the smallest tree costs, counted in cells
GIVE_WAY_SECONDS = 0.001  # turns are not queued: without a pause, the job that gives one up takes it again


class Stage(Job):
    """Stops with its job, and keeps showing the job's progress in place of its own."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job, self._has_turn = job, True

    def report(self, doing: str, share: float | None = None) -> None:
        self._job.report(self._job.progress.doing, self._job.progress.share)


@contextmanager
def stage(job: Job, study: Study, doing: str, number: int, count: int) -> Iterator[Job]:
    """The stage `number`, from 0, of `count`."""
    cells = count * (study.training.data.values.size + TREE_CELLS)
    if number and cells >= HEAVY_CELLS:
        time.sleep(GIVE_WAY_SECONDS)
    with job.turn(cells):
        job.report(f"{doing} {number + 1} of {count}", number / count)
        yield Stage(job)


def grown(study: Study, training: Training, job: Job, limit: int = NO_LIMIT, splits: tuple[Split, ...] = ()) -> Tree:
    """It begins with the `splits`, which count toward the `limit` on decisions."""
    with refusing_large_trees(study):
        tree = plant_with(splits, training)
        for _ in grow(tree, training, limit - tree.step):
            job.report("Growing")
    return tree

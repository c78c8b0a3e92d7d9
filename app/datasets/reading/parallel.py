"""Work on several columns at once, since polars, NumPy and zlib do most of it without the GIL."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from app.web.jobs import current_job
from engine import Job, side_by_side

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_columns(work: Callable[[Item], Result], columns: Iterable[Item], rows: int) -> list[Result]:
    """The request's job can pause or stop between them."""

    def reported(column: Item, job: Job) -> Result:
        job.report(job.progress.doing, job.progress.share)
        return work(column)

    return side_by_side(reported, list(columns), rows, current_job())

"""Work on several columns at once, since polars, NumPy and zlib do most of it without the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from app.web.jobs import giving_way

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = 2
MANY_ROWS = 20_000  # with fewer, most of the work is Python's own


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    """`map`, for items of so many rows each. They are handed out one by one, so that the job can pause or stop."""
    if rows < MANY_ROWS:
        return list(map(work, giving_way(items)))
    futures, running = list[Future[Result]](), set[Future[Result]]()
    with ThreadPoolExecutor(THREADS) as pool:
        for item in giving_way(items):
            futures.append(pool.submit(work, item))
            running.add(futures[-1])
            if len(running) == THREADS:
                running = wait(running, return_when=FIRST_COMPLETED).not_done
    return [future.result() for future in futures]

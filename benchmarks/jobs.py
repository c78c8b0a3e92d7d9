"""A class steps through the page while others keep the server busy, with one kind of job after another.

python -m benchmarks.jobs [--students 200] [--seconds 5] [--rows 100000] [--workers N] [--regression] [--only PATTERN]

An analyst repeats each large job for as long as the class is timed. Then the whole class starts a small job at once.
Under each line are the job's own times.
"""

import argparse
import asyncio
import re
import secrets
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count

import httpx
import numpy as np

from app.config import default_workers
from app.exports import FORMATS
from benchmarks import tables
from benchmarks.classroom import WIDTH, Class
from benchmarks.serving import served

TARGET_MS = 250
PRUNERS = "reduced_error", "pessimistic", "cost_complexity", "rules", "auto"  # regression has no pessimistic one
STUDIES = {
    "cross-validation": {},
    "learning-curve": {},
    "bootstrap": {"samples": 10},
    "forest": {"trees": 20},
    "compare": {"variants": [{}, {"max_depth": 5}]},
}
PICTURES = 60

Work = Callable[[], Awaitable[object]]


class User:
    def __init__(self, client: httpx.AsyncClient) -> None:
        self.client, self.headers = client, {"authorization": f"Bearer {secrets.token_urlsafe(32)}"}
        self.seeds = count()

    async def ask(self, method: str, path: str, **body: object) -> httpx.Response:
        return (await self.client.request(method, path, headers=self.headers, **body)).raise_for_status()

    async def download(self, method: str, path: str, **body: object) -> None:
        """Without unpacking it, which would hold up the class's side of the benchmark."""
        async with self.client.stream(method, path, headers=self.headers, **body) as reply:
            async for _ in reply.raise_for_status().aiter_raw():
                pass

    async def new_run(self, dataset: str, finish: bool = True) -> str:
        """With a seed of its own, so that nothing about it is remembered."""
        settings = {"dataset": dataset, "algorithm": "cart", "seed": next(self.seeds)}
        run = "/api/runs/" + (await self.ask("POST", "/api/runs", json=settings)).json()["id"]
        if finish:
            await self.ask("POST", f"{run}/finish")
        return run


async def large_jobs(analyst: User, rows: int, regression: bool) -> dict[str, Work]:
    table = {"file": ("large.csv", tables.as_csv(*(tables.regression if regression else tables.classes)(rows)))}
    dataset = (await analyst.ask("POST", "/api/datasets", files=table)).json()["id"]
    run = await analyst.new_run(dataset)
    saved = {"file": ("large.treestep", (await analyst.ask("GET", f"{run}/save")).content)}
    get, post = partial(analyst.download, "GET"), partial(analyst.download, "POST")

    async def on_new_run(method: str, path: str, **body: object) -> None:
        await analyst.download(method, await analyst.new_run(dataset) + path, **body)

    pruners = [method for method in PRUNERS if not (regression and method in ("pessimistic", "rules"))]
    return {
        "Upload": partial(post, "/api/datasets", files=table),
        "Create a run": partial(analyst.new_run, dataset, finish=False),
        "Create and finish": partial(analyst.new_run, dataset),
        **{f"Finish and prune: {it}": partial(on_new_run, "POST", "/prune", json={"method": it}) for it in pruners},
        **{f"Finish and {it}": partial(on_new_run, "POST", f"/{it}", json=plan) for it, plan in STUDIES.items()},
        "Finish and importance": partial(on_new_run, "GET", "/importance"),
        "Whole tree as JSON": partial(get, f"{run}/tree"),
        **{f"Export: {name}": partial(get, f"{run}/export/{name}") for name in FORMATS},
        "Score the table": partial(post, f"{run}/score", files=table),
        "Save": partial(get, f"{run}/save"),
        "Open a saved run": partial(post, "/api/runs/open", files=saved),
    }


async def seconds_of(work: Work) -> float:
    began = time.perf_counter()
    await work()
    return time.perf_counter() - began


async def beside_large_job(room: Class, name: str, work: Work) -> bool:
    alone, busy = await seconds_of(work), []
    stepping = asyncio.create_task(room.stepping(room.own_runs(), ""))
    while not stepping.done():
        busy.append(await seconds_of(work))
    met = stepping.result().report(name, TARGET_MS)
    print(f"    {alone:.2f} s alone, at most {max(busy):.2f} s beside the class")
    return met


async def beside_small_jobs(room: Class, name: str, users: list[User], method: str, path: str) -> bool:
    runs = [await user.new_run("penguins") for user in users]
    stepping = asyncio.create_task(room.stepping(room.own_runs(), ""))
    await asyncio.sleep(1)  # until the class has opened its pages
    work = (partial(user.download, method, run + path) for user, run in zip(users, runs, strict=True))
    outcomes = await asyncio.gather(*map(seconds_of, work), return_exceptions=True)
    times = [each for each in outcomes if isinstance(each, float)]
    faults = Counter(str(each).partition(" for url")[0] for each in outcomes if not isinstance(each, float))
    met = (await stepping).report(name, TARGET_MS)
    first, median, last = np.percentile(times or [np.nan], [0, 50, 100])
    print(f"    {len(times)} served after {first:.1f} to {last:.1f} s, half by {median:.1f} s", *faults.items())
    return met and not faults


async def measure(room: Class, rows: int, regression: bool, only: re.Pattern[str]) -> bool:
    limits, met = httpx.Limits(max_connections=None), []
    async with httpx.AsyncClient(base_url=room.server.url, timeout=900, limits=limits, trust_env=False) as client:
        print(f"{f'{room.students} students, beside':<{WIDTH}}  steps errors  p50 ms  p95 ms  max ms  CPU ms")
        for name, work in (await large_jobs(User(client), rows, regression)).items():
            if only.search(name):
                met.append(await beside_large_job(room, name, work))
        for users, what, method, path in (
            (room.students, "forests", "POST", "/forest"),
            (PICTURES, "PNG exports", "GET", "/export/png"),
        ):
            if only.search(name := f"{users} {what} of penguins"):
                met.append(await beside_small_jobs(room, name, [User(client) for _ in range(users)], method, path))
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in {"students": 200, "seconds": 5, "rows": 100_000, "workers": default_workers()}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--regression", action="store_true", help="a numeric target, which gives a far larger tree")
    parser.add_argument("--only", type=re.compile, default="", help="the jobs whose names match this pattern")
    asked = parser.parse_args()
    with served(workers=asked.workers) as (server, _):
        room = Class(server, asked.students, asked.seconds)
        met = asyncio.run(measure(room, asked.rows, asked.regression, asked.only))
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()

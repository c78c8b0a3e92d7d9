"""A class of 200 against a server of its own on 127.0.0.1, with SQLite and the default limits.

python -m benchmarks.classroom [--students 200] [--seconds 20] [--rows 100000] [--workers N] [--only PATTERN]

Every student has a tree of their own, and steps it once a second, at a moment of their own. A step is timed from the
moment that it was due, so a server that falls behind cannot hide its backlog. CPU is the server's, for each step
that was answered. Twice the students stand in for a machine half as fast.
"""

import argparse
import asyncio
import gzip
import html
import random
import re
import secrets
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import cycle, product

import httptools
import httpx
import numpy as np

from app.config import default_workers
from benchmarks import tables
from benchmarks.serving import processor_seconds, served, upload
from tests.servers import Server

LESSON = {"dataset": "noisy", "algorithm": "cart"}  # it has more steps than a phase has seconds
ROWS, COLUMNS = 1000, 20  # of the table that each student uploads
ALGORITHMS = [  # and whether the target is a number
    ({"algorithm": "id3"}, False),
    ({"algorithm": "c45"}, False),
    ({"algorithm": "cart", "pruning": "cost_complexity"}, False),
    ({"algorithm": "chaid"}, False),
    ({"algorithm": "cart"}, True),
    ({"algorithm": "cart", "pruning": "reduced_error"}, True),
]
MOST_STUDENTS, MOST_SECONDS, MOST_ROWS = 500, 60, 2_000_000
PATIENCE = 10  # seconds after a phase's end, when what is still unanswered counts as an error
WIDTH = 56
LAZY = re.compile(rb'data-lazy="([^"]+)"')


class Connection:
    """Just enough of an HTTP client. httpx would cost about as much as the server, on the same cores."""

    def __init__(self, port: int, key: str | None = None) -> None:
        self.port, self.key = port, key or secrets.token_urlsafe(32)
        self.writer: asyncio.StreamWriter | None = None

    async def send(self, method: str, path: str, ending: bytes | None = None) -> bytes:
        """The reply's body. With `ending`, it returns once a stream has shown those bytes."""
        if self.writer is None:
            self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        self.parser, self.body, self.complete = httptools.HttpResponseParser(self), bytearray(), False
        self.writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\nCookie: treestep_key={self.key}\r\n"
            "HX-Request: true\r\nAccept-Encoding: gzip\r\nContent-Length: 0\r\n\r\n".encode()
        )
        await self.read(ending)
        if self.parser.get_status_code() != 200:
            raise ConnectionError(self.parser.get_status_code())
        return gzip.decompress(self.body) if self.body.startswith(b"\x1f\x8b") else bytes(self.body)

    async def read(self, ending: bytes | None) -> None:
        while not (self.complete or (ending and ending in self.body and self.body.endswith(b"\n\n"))):
            if not (data := await self.reader.read(1 << 16)):
                raise ConnectionError("closed")
            self.parser.feed_data(data)

    def on_body(self, data: bytes) -> None:
        self.body += data

    def on_message_complete(self) -> None:
        self.complete = True

    def close(self) -> None:
        if self.writer:
            self.writer.close()


@dataclass
class Student:
    connection: Connection
    run: str
    steps: int  # that they are to take
    revision: int = 0  # before those
    under_way: bool = False  # if so, the step before those is taken first, untimed, as it would have been


@dataclass
class Timings:
    expected: int
    seconds: list[float] = field(default_factory=list)
    processor: float = 0  # the server's seconds meanwhile

    def report(self, what: str, target_ms: int, percentile: int = 95) -> bool:
        errors = self.expected - len(self.seconds)
        p50, p95, worst, judged = 1e3 * np.percentile(self.seconds or [np.nan], [50, 95, 100, percentile])
        met = judged < target_ms and not errors
        verdict = f"{'p95' if percentile == 95 else 'max'} < {target_ms}: {'met' if met else 'MISSED'}"
        times = f"{p50:>8.0f}{p95:>8.0f}{worst:>8.0f}{1e3 * self.processor / max(len(self.seconds), 1):>8.1f}"
        print(f"{what:<{WIDTH}}{self.expected:>7}{errors:>7}{times}  {verdict}", flush=True)
        return bool(met)


class Class:
    def __init__(self, server: Server, students: int, seconds: int) -> None:
        self.server, self.port, self.students, self.seconds = server, server.settings["port"], students, seconds
        self.key = secrets.token_urlsafe(32)

    def lesson(self) -> str:
        with self.server.client(self.key) as client:
            run = client.post("/api/runs", json=LESSON).raise_for_status().json()["id"]
            client.post(f"/api/runs/{run}/share").raise_for_status()
        return run

    @cached_property
    def uploads(self) -> list[tuple[str, str]]:
        """Each student's key, and their own copy of the table."""
        content, keys = tables.survey(ROWS), [secrets.token_urlsafe(32) for _ in range(self.students)]
        with self.server.client() as client:
            return [(key, upload(_as(client, key), content)) for key in keys]

    def own_runs(self, bundled: bool = False) -> list[Student]:
        """Each seed holds out other rows, so no two trees are alike."""
        with self.server.client() as client:
            return [
                self._start(_as(client, key), key, (LESSON if bundled else {"dataset": dataset}) | {"seed": seed})
                for seed, (key, dataset) in enumerate(self.uploads)
            ]

    def late_runs(self) -> list[Student]:
        """By each algorithm in turn, with only the last steps of growth or pruning left to take."""
        students, numeric = [], tables.survey(ROWS, numeric_target=True)
        with self.server.client() as client:
            for seed, ((key, dataset), (settings, is_numeric)) in enumerate(zip(self.uploads, cycle(ALGORITHMS))):
                own = {"dataset": upload(_as(client, key), numeric) if is_numeric else dataset, "seed": seed}
                run = self._start(_as(client, key), key, settings | own).run
                last = client.post(f"/api/runs/{run}/finish").raise_for_status().json()["step"]
                steps = min(last - 1, self.seconds)
                client.post(f"/api/runs/{run}/rewind", json={"step": last - steps - 1}).raise_for_status()
                students.append(Student(Connection(self.port, key), run, steps, revision=3, under_way=True))
        return students

    async def stepping(self, students: list[Student], prefix: str, query: str = "") -> Timings:
        """Through the API, whose prefix is /api, or the page. A step includes any view that a browser then fetches."""
        for student in students:
            await student.connection.send("GET", f"{prefix}/runs/{student.run}{query}")
            if student.under_way:
                await student.connection.send("POST", f"{prefix}/runs/{student.run}/step{query}")
        timings, moments = Timings(sum(student.steps for student in students)), random.Random(0)
        start = time.perf_counter() + 0.2

        async def task(student: Student, first: float) -> None:
            for step in range(student.steps):
                await asyncio.sleep(first + step - time.perf_counter())
                reply = await student.connection.send("POST", f"{prefix}/runs/{student.run}/step{query}")
                if not re.search(rb'revision\\?"?[:=]\\?"?%d\b' % (student.revision + step + 1), reply):
                    raise ConnectionError("the step was not taken")
                for lazy in LAZY.findall(reply):
                    await student.connection.send("GET", html.unescape(lazy.decode()))
                timings.seconds.append(time.perf_counter() - first - step)

        work = [task(student, start + moments.random()) for student in students]
        timings.processor = await self._within_time(work, [student.connection for student in students])
        return timings

    async def following(self) -> Timings:
        """From the lecturer's press to each follower's having the new scene."""
        run, lecturer = self.lesson(), Connection(self.port, self.key)
        followers, timings = (
            [Connection(self.port) for _ in range(self.students)],
            Timings(self.students * self.seconds),
        )

        async def arrival(follower: Connection, step: int, pressed: float) -> None:
            follower.body.clear()
            await follower.read(b"<b>Step %d</b>" % step)
            if not follower.complete:
                timings.seconds.append(time.perf_counter() - pressed)

        async def lecture() -> None:
            await asyncio.gather(*(one.send("GET", f"/runs/{run}/live/events", b"event: scene") for one in followers))
            for step in range(1, self.seconds + 1):
                pressed = time.perf_counter()
                arrivals = (arrival(follower, step, pressed) for follower in followers)
                pause = asyncio.sleep(0.9 + step / self.seconds / 10)  # out of step with the server's polling
                await asyncio.gather(lecturer.send("POST", f"/runs/{run}/step"), *arrivals, pause)

        timings.processor = await self._within_time([lecture()], [lecturer, *followers])
        return timings

    def _start(self, client: httpx.Client, key: str, settings: dict[str, object]) -> Student:
        run = client.post("/api/runs", json=settings).raise_for_status().json()["id"]
        return Student(Connection(self.port, key), run, self.seconds)

    async def _within_time(self, work: list[Awaitable[None]], connections: list[Connection]) -> float:
        """Returns the processor time that the server spent meanwhile."""
        before = processor_seconds(self.server)
        with suppress(TimeoutError):
            async with asyncio.timeout(self.seconds + PATIENCE):
                for fault in {repr(one) for one in await asyncio.gather(*work, return_exceptions=True) if one}:
                    print(fault, file=sys.stderr)
        for connection in connections:
            connection.close()
        return processor_seconds(self.server) - before


def _as(client: httpx.Client, key: str) -> httpx.Client:
    client.headers["authorization"] = f"Bearer {key}"
    return client


class Analyst:
    """Grows a full tree on a large table, again and again, for as long as something else is being timed."""

    def __init__(self, server: Server, rows: int) -> None:
        table = tables.as_csv(*tables.classes(rows, COLUMNS))
        self.server, self.key = server, secrets.token_urlsafe(32)
        with server.client(self.key) as client:
            reply = client.post("/api/datasets", files={"file": ("large.csv", table)}, timeout=300)
        self.settings = {"dataset": reply.raise_for_status().json()["id"], "algorithm": "cart", "validation": 0}

    async def beside(self, measure: Callable[[], Awaitable[Timings]]) -> Timings:
        headers = {"authorization": f"Bearer {self.key}"}
        async with httpx.AsyncClient(base_url=self.server.url, headers=headers, timeout=300, trust_env=False) as client:

            async def new_run() -> str:
                return str((await client.post("/api/runs", json=self.settings)).raise_for_status().json()["id"])

            async def keep_growing(run: str) -> None:
                while True:
                    (await client.post(f"/api/runs/{run}/finish")).raise_for_status()
                    run = await new_run()

            growing = asyncio.create_task(keep_growing(await new_run()))
            timings = await measure()
            growing.cancel()
            with suppress(asyncio.CancelledError):
                await growing  # raises if the analyst was refused
        return timings


async def measure(server: Server, students: int, seconds: int, rows: int, only: re.Pattern[str]) -> bool:
    room, met, analyst = Class(server, students, seconds), [], cache(lambda: Analyst(server, rows))
    ways = {"page": ("", ""), "page with Regions": ("", "?tab=regions"), "API": ("/api", "")}
    classes = {
        f"{ROWS:,} x {COLUMNS}": room.own_runs,
        "Noisy harvest": partial(room.own_runs, bundled=True),
        "Last steps of every algorithm": room.late_runs,
    }
    print(f"{f'{students} students, {seconds} s each':<{WIDTH}}  steps errors  p50 ms  p95 ms  max ms  CPU ms")
    for (trees, make), (way, route) in product(classes.items(), ways.items()):
        if only.search(name := f"{trees}, {way}"):
            met.append((await room.stepping(make(), *route)).report(name, 100))
    for way in ("page", "API"):
        if only.search(name := f"{ROWS:,} x {COLUMNS} while {rows:,} x {COLUMNS} grows, {way}"):
            timings = await analyst().beside(partial(room.stepping, room.own_runs(), *ways[way]))
            met.append(timings.report(name, 250))
    if only.search(name := "Lecturer's step to every follower"):
        met.append((await room.following()).report(name, 500, 100))
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    bounds = {"students": (200, MOST_STUDENTS), "seconds": (20, MOST_SECONDS), "rows": (100_000, MOST_ROWS)}
    bounds["workers"] = default_workers(), 16
    for name, (default, most) in bounds.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"1 to {most:,}")
    parser.add_argument("--only", type=re.compile, default="", help="the phases whose names match this pattern")
    asked = vars(parser.parse_args())
    for name, (_, most) in bounds.items():
        if not 1 <= asked[name] <= most:
            parser.error(f"--{name} must be from 1 to {most:,}")
    with served(workers=asked.pop("workers")) as (server, _):
        met = asyncio.run(measure(server, **asked))
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()

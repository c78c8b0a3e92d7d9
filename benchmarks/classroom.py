"""A class of 200 against a server of its own on 127.0.0.1, with SQLite and the default limits.

python -m benchmarks.classroom [--students 200] [--seconds 20] [--rows 1000000] [--workers 1]

A step is timed from the moment that it was due, so a server that falls behind cannot hide its backlog.
"""

import argparse
import asyncio
import gzip
import html
import re
import secrets
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

import httptools
import httpx
import numpy as np
import polars as pl

from benchmarks.serving import served
from tests.servers import Server

LESSON = {"dataset": "noisy", "algorithm": "cart"}  # it has more steps than a phase has seconds
MOST_STUDENTS, MOST_SECONDS, MOST_ROWS = 500, 60, 2_000_000
PATIENCE = 10  # seconds after a phase's end, when what is still unanswered counts as an error
COLUMNS = 20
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
class Timings:
    expected: int
    seconds: list[float] = field(default_factory=list)

    def report(self, what: str, target_ms: int, percentile: int = 95) -> bool:
        errors = self.expected - len(self.seconds)
        p50, p95, worst, judged = 1e3 * np.percentile(self.seconds or [np.nan], [50, 95, 100, percentile])
        met = judged < target_ms and not errors
        verdict = f"{'p95' if percentile == 95 else 'max'} < {target_ms}: {'met' if met else 'MISSED'}"
        print(f"{what:<44}{self.expected:>7}{errors:>7}{p50:>8.0f}{p95:>8.0f}{worst:>8.0f}  {verdict}", flush=True)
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

    def forks(self) -> list[tuple[Connection, str]]:
        lesson, students = self.lesson(), [Connection(self.port) for _ in range(self.students)]
        with self.server.client() as client:
            keys = ({"authorization": f"Bearer {student.key}"} for student in students)
            forks = [client.post(f"/api/runs/{lesson}/fork", headers=key).raise_for_status().json() for key in keys]
        return [(student, fork["id"]) for student, fork in zip(students, forks, strict=True)]

    def own_runs(self) -> list[tuple[Connection, str]]:
        """On a different sample each, so that no rendering serves two students."""
        runs = []
        with self.server.client() as client:
            for seed, student in enumerate(Connection(self.port) for _ in range(self.students)):
                key = {"authorization": f"Bearer {student.key}"}
                reply = client.post("/api/runs", json=LESSON | {"seed": seed}, headers=key)
                runs.append((student, reply.raise_for_status().json()["id"]))
        return runs

    async def stepping(self, forks: list[tuple[Connection, str]], prefix: str, tabs: bool = False) -> Timings:
        """Each student steps their own fork once a second. With `tabs`, they then fetch what a browser would."""
        timings, start = Timings(self.students * self.seconds), time.perf_counter() + 0.2

        async def task(number: int, student: Connection, fork: str) -> None:
            for step in range(self.seconds):
                due = start + step + number / self.students
                await asyncio.sleep(due - time.perf_counter())
                reply = await student.send("POST", f"{prefix}/runs/{fork}/step")
                taken = time.perf_counter() - due
                if not re.search(rb'revision\\?"?[:=]\\?"?%d\b' % (step + 1), reply):
                    raise ConnectionError("the step was not taken")
                for lazy in LAZY.findall(reply) if tabs else ():
                    await student.send("GET", html.unescape(lazy.decode()))
                timings.seconds.append(taken)

        await self._within_time([task(number, *fork) for number, fork in enumerate(forks)], [one for one, _ in forks])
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

        await self._within_time([lecture()], [lecturer, *followers])
        return timings

    async def _within_time(self, work: list[Awaitable[None]], connections: list[Connection]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self.seconds + PATIENCE):
                for fault in {repr(one) for one in await asyncio.gather(*work, return_exceptions=True) if one}:
                    print(fault, file=sys.stderr)
        for connection in connections:
            connection.close()


class Analyst:
    """Grows a full tree on a large table, again and again, for as long as something else is being timed."""

    def __init__(self, server: Server, rows: int) -> None:
        rng = np.random.default_rng(0)
        values = rng.normal(size=(rows, COLUMNS))
        label = np.where(values[:, :5].sum(axis=1) + rng.normal(size=rows) > 0, "yes", "no")
        table = pl.DataFrame(values).with_columns(label=label).write_csv(float_precision=4).encode()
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


async def measure(server: Server, students: int, seconds: int, rows: int) -> bool:
    room, met = Class(server, students, seconds), []
    print(f"{students} students, {seconds} s each{'':<19}  steps errors  p50 ms  p95 ms  max ms")
    met.append((await room.following()).report("Lecturer's step to every follower", 500, 100))
    ways = ("API", "/api", False), ("Page", "", False), ("Page, with its lazy tab", "", True)
    for name, prefix, tabs in ways:
        met.append((await room.stepping(room.forks(), prefix, tabs)).report(name, 100))
    analyst = Analyst(server, rows)
    for name, prefix, _ in ways[:2]:
        forks = room.forks()
        timings = await analyst.beside(lambda forks=forks, prefix=prefix: room.stepping(forks, prefix))
        met.append(timings.report(f"{name}, while {rows:,} x {COLUMNS} grows", 250))
    (await room.stepping(room.own_runs(), "")).report("For comparison: page, no two trees alike", 100)
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    bounds = {"students": (200, MOST_STUDENTS), "seconds": (20, MOST_SECONDS), "rows": (10**6, MOST_ROWS)}
    bounds["workers"] = 1, 16
    for name, (default, most) in bounds.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"1 to {most:,}")
    asked = vars(parser.parse_args())
    for name, value in asked.items():
        if not 1 <= value <= bounds[name][1]:
            parser.error(f"--{name} must be from 1 to {bounds[name][1]:,}")
    with served(workers=asked.pop("workers")) as (server, _):
        met = asyncio.run(measure(server, **asked))
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()

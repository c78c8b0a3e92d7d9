"""A class of 200 behind one address does its homework within a minute, with SQLite and the default limits.

python -m benchmarks.homework [--students 200] [--seconds 45] [--topic NAME] [--workers N]

Each student opens the link, starts, saves a draft for every answer, confirms, hands in and reads the receipt, without
pausing. Every other one gets the first three answers wrong, which takes longest to mark. They arrive evenly over
`seconds`; with 0, all at once. The server is then killed and started again, and the marks are counted.
"""

import argparse
import asyncio
import csv
import io
import ssl
import time
from collections import Counter, defaultdict

import httpx
import numpy as np

from app.config import default_workers
from benchmarks.serving import processor_seconds, served, timed

NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # or each client would load the certificates


class Class:
    def __init__(self, link: str, lecturer: httpx.Client) -> None:
        self.link, self.lecturer = link, lecturer
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.failures: Counter[str] = Counter()

    async def attend(self, students: int, seconds: float) -> None:
        await asyncio.gather(*(self.student(number, seconds * number / students) for number in range(students)))

    async def student(self, number: int, delay: float) -> None:
        await asyncio.sleep(delay)
        async with httpx.AsyncClient(
            base_url=self.lecturer.base_url, timeout=60, verify=NO_TLS, trust_env=False, follow_redirects=True
        ) as client:

            async def send(what: str, method: str, url: str, **options: object) -> httpx.Response:
                began = time.perf_counter()
                reply = (await client.request(method, url, **options)).raise_for_status()
                self.seconds[what].append(time.perf_counter() - began)
                return reply

            try:
                await send("Open the link", "GET", self.link)
                page = (await send("Start", "POST", self.link, data={"student": f"{number:07}"})).url.path
                key = (await client.get(f"/api{page}/key", headers=self.lecturer.headers)).json()["answers"]
                key |= dict.fromkeys(list(key)[:3], "0.123") if number % 2 else {}
                for count in range(1, len(key) + 1):
                    draft = {"answers": dict(list(key.items())[:count]), "version": count}
                    await send("Save", "PUT", f"/api{page}/draft", json=draft)
                await send("Confirm", "GET", f"{page}/hand-in")
                await send("Hand in", "POST", f"{page}/hand-in", data=key)
            except httpx.HTTPStatusError as error:
                self.failures[str(error.response.status_code)] += 1
            except httpx.TransportError as error:
                self.failures[type(error).__name__] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=45)
    parser.add_argument("--topic")
    parser.add_argument("--workers", type=int, default=default_workers())
    asked = parser.parse_args()

    with served(workers=asked.workers) as (server, lecturer):
        body = {"title": "Homework"} | ({"topic": asked.topic} if asked.topic else {})
        made = lecturer.post("/api/assignments", json=body).raise_for_status().json()
        students, used = Class(made["url"], lecturer), processor_seconds(server)
        seconds, _ = timed(asyncio.run, students.attend(asked.students, asked.seconds))
        used = processor_seconds(server) - used
        server.kill()
        server.start()
        listing, _ = timed(lecturer.get, f"/assignments/{made['id']}")
        marks = list(csv.DictReader(io.StringIO(lecturer.get(f"/api/assignments/{made['id']}/marks").text)))
        whole = sum(row["mark"] == row["out_of"] for row in marks)

    print(f"{'':16}{'requests':>10}{'median ms':>12}{'95% ms':>10}")
    for what, times in students.seconds.items():
        median, high = 1000 * np.percentile(times, [50, 95])
        print(f"{what:16}{len(times):10}{median:12.0f}{high:10.0f}")
    print(f"\nAll done in {seconds:.1f} s, with {used:.1f} s of the server's CPU. Failures: {dict(students.failures)}")
    print(f"After a kill, {len(marks)} are marked, {whole} in full. Their page takes {1000 * listing:.0f} ms.")


if __name__ == "__main__":
    main()

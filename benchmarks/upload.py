"""Time a CSV from upload to first decision on a live server: python -m benchmarks.upload

Each time is the best of three, and is also given as a ratio to that of the smallest table. --out adds the ways out.
"""

import secrets
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import httpx
import numpy as np
import polars as pl

from tests.servers import Server

COLUMNS, ROWS, SQL_ROWS = 20, (100_000, 1_000_000), 20_000


def table(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, COLUMNS)).round(6)
    signal = values[:, 0] + values[:, 1] * values[:, 2] + random.normal(size=rows)
    frame = pl.DataFrame(values, [f"x{number}" for number in range(COLUMNS)])
    return frame.with_columns(label=pl.Series(np.where(signal > 0, "yes", "no")))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = perf_counter()
    result = work()
    return perf_counter() - start, result


def first_decision(client: httpx.Client, content: bytes) -> str:
    dataset = client.post("/api/datasets", files={"file": ("table.csv", content)}).raise_for_status().json()["id"]
    run = client.post("/api/runs", json={"dataset": dataset}).raise_for_status().json()["id"]
    assert client.post(f"/api/runs/{run}/step").json()["steps"][0]["action"] == "split"
    return f"/api/runs/{run}"


def ways_out(client: httpx.Client, run: str, content: bytes, frame: pl.DataFrame) -> None:
    """Of the fully grown tree. Each is timed once."""
    print(f"    a tree of {client.post(f'{run}/finish').json()['nodes']:,} nodes")
    replies = {}
    for name, ask in {
        "score every row": lambda: client.post(f"{run}/score", files={"file": ("new.csv", content)}),
        "save": lambda: client.get(f"{run}/save"),
        "open": lambda: client.post("/api/runs/open", files={"file": ("run", replies["save"].content)}),
        **{name: partial(client.get, f"{run}/export/{name}") for name in ("python", "sql", "rules", "png")},
    }.items():
        seconds, replies[name] = timed(ask)
        print(f"    {name:16} {seconds:6.2f} s {len(replies[name].raise_for_status().content) / 1e6:8.1f} MB")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE data ({', '.join(frame.columns)})")
        database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * frame.width)})", frame[:SQL_ROWS].rows())
        seconds, _ = timed(lambda: database.execute(replies["sql"].text).fetchall())
        print(f"    {'run the SQL':16} {seconds:6.2f} s on {SQL_ROWS:,} rows")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder)).start()
        try:
            with server.client(secrets.token_urlsafe(32)) as client:
                client.timeout, client.headers["accept-encoding"] = None, "identity"
                times = []
                for rows in ROWS:
                    content = (frame := table(rows)).write_csv().encode()
                    seconds, run = min(timed(partial(first_decision, client, content)) for _ in range(3))
                    times.append(seconds)
                    size = f"{rows:,} x {COLUMNS}, {len(content) / 1e6:.0f} MB"
                    print(f"{size}: {seconds:.2f} s, {seconds / times[0]:.1f} x")
                    if "--out" in sys.argv:
                        ways_out(client, run, content, frame)
        finally:
            server.stop()


if __name__ == "__main__":
    main()

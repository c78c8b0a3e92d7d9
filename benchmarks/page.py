"""A step's round trip through the page, beside the same step through the API: python -m benchmarks.page"""

import secrets
import statistics
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np

from tests.servers import Server

STEPS = 20


def noisy_table(rows: int, regression: bool) -> bytes:
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, 20))
    signal = values[:, 0] + values[:, 1] * values[:, 2] + 4 * random.normal(size=rows)
    table = np.column_stack([values, signal if regression else signal > 0]).round(4)
    lines = (",".join(f"{value:g}" for value in row) for row in table.tolist())
    return "\n".join([",".join(f"x{at}" for at in range(20)) + ",y", *lines]).encode()


def steps(client: httpx.Client, prefix: str, settings: dict[str, object], before: int) -> tuple[float, int, int]:
    """The median milliseconds, the last reply's size, and the nodes of the tree."""
    run = client.post("/api/runs", json=settings).json()["id"]
    if before:
        client.post(
            f"/api/runs/{run}/rewind", json={"step": client.post(f"/api/runs/{run}/finish").json()["step"] - before}
        )
    times = []
    for _ in range(STEPS):
        start = time.perf_counter()
        reply = client.post(f"{prefix}/runs/{run}/step", headers={"hx-request": "true"}).raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times), len(reply.content), client.get(f"/api/runs/{run}").json()["nodes"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), debug=False).start()
        try:
            with server.client(secrets.token_urlsafe(32)) as client:
                classes, numbers = (
                    client.post("/api/datasets", files={"file": ("table.csv", noisy_table(rows, regression))}).json()[
                        "id"
                    ]
                    for rows, regression in ((125_000, False), (125_000, True))
                )
                large = {"validation": 0.2, "test": 0}
                for name, settings, before in [
                    ("penguins", {"dataset": "penguins"}, 0),
                    ("noisy, last steps", {"dataset": "noisy"}, STEPS),
                    ("100,000 x 20, first steps", {"dataset": classes} | large, 0),
                    ("100,000 x 20, last steps", {"dataset": classes} | large, STEPS),
                    ("100,000 x 20 regression, first steps", {"dataset": numbers} | large, 0),
                ]:
                    (page, size, nodes), (api, _, _) = (
                        steps(client, prefix, settings, before) for prefix in ("", "/api")
                    )
                    print(
                        f"{name:38}{nodes:7,} nodes {size / 1000:4.0f} kB {page:6.1f} ms, {page / api:.1f}x the API's"
                    )
        finally:
            server.kill()


if __name__ == "__main__":
    main()

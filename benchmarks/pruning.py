"""Each pruner on a tree of at least 10,000 nodes, through the API: python -m benchmarks.pruning

A time is the median of three runs, or of one for the slow methods. The ratio is to the request that grew the tree.
"""

import secrets
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import tables
from tests.servers import Server

ROWS, TRIES = 100_000, 3
SLOW = "rules", "cost_complexity", "auto"
METHODS = "reduced_error", "pessimistic", "tidy", *SLOW


def timed(client, path, **body):
    start = time.perf_counter()
    reply = client.post(path, json=body).raise_for_status().json()
    return time.perf_counter() - start, reply


def measure(client, name, x, y, methods, **settings):
    dataset = client.post("/api/datasets", files={"file": ("table.csv", tables.as_csv(x, y))}).json()["id"]
    for method in methods:
        growing, pruning = [], []
        for seed in range(1 if method in SLOW else TRIES):
            run = timed(client, "/api/runs", dataset=dataset, validation=0.3, test=0, seed=seed, **settings)[1]["id"]
            seconds, full = timed(client, f"/api/runs/{run}/finish")
            growing.append(seconds)
            seconds, pruned = timed(client, f"/api/runs/{run}/prune", method=method)
            pruning.append(seconds)
        seconds, steps = median(pruning), pruned["step"] - full["step"]
        sizes = f"{full['nodes']:8,}{pruned['nodes']:8,}{steps:8,}"
        print(f"{name:22}{method:17}{sizes}{seconds:9.3f}{seconds / median(growing):8.2f}", flush=True)


def main():
    print(f"{'':39}{'nodes':>8}{'after':>8}{'steps':>8}{'seconds':>9}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), debug=False).start()
        try:
            with server.client(secrets.token_urlsafe(32)) as client:
                x, y = tables.classes(ROWS, 10)
                measure(client, "classes", x, y, METHODS)
                x, y = tables.classes(45_000, 10)
                gaps = tables.with_gaps(x, 0.05)
                measure(client, "5% missing, fractions", gaps, y, METHODS[:1], missing="fractional", min_leaf=2)
                measure(client, "regression", *tables.regression(ROWS // 10, 10), METHODS[:1])
        finally:
            server.kill()


if __name__ == "__main__":
    main()

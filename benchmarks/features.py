"""Every feature through the page and the API, on tables of many shapes: python -m benchmarks.features [tables]

Milliseconds for a round trip, with default settings (so tables of 1,000 rows or more hold 40% out). Clicks are the
median of several; the rest are timed once. A job is hung up on after 20 s.
"""

import sys
from contextlib import suppress
from statistics import median

import httpx
import numpy as np

from app.datasets.examples import EXAMPLES
from app.datasets.reading import to_csv
from app.exports import FORMATS
from benchmarks import tables
from benchmarks.serving import new_run, served, timed

PATIENCE, CLICKS = 20, 5
HTMX = {"hx-request": "true"}
PRUNERS = [
    {"method": "reduced_error"},
    {"method": "reduced_error", "prune_order": "bottom_up"},
    {"method": "pessimistic"},
    *({"method": "pessimistic", "estimate": name} for name in ("witten_frank", "leaf_penalty", "standard_error")),
    *({"method": name} for name in ("description_length", "chi_square", "tidy", "cost_complexity", "rules", "auto")),
]


def many_valued(rows):
    x, y = tables.classes(rows, 10, n_classes=5, seed=4)
    return tables.categories(x, 500), y


def tied(rows):
    x, y = tables.regression(rows, seed=5)
    return np.floor(4 * x) + 0.5, y


def gappy(rows):
    x, y = tables.classes(rows, seed=6)
    return tables.with_gaps(x, 0.4), y


TABLES = {
    "14": lambda: to_csv(EXAMPLES["golf"].table()),
    "1,000": lambda: tables.as_csv(*tables.classes(1000, seed=2)),
    "100,000": lambda: tables.as_csv(*tables.classes(100_000, seed=2)),
    "1,000,000": lambda: tables.as_csv(*tables.classes(1_000_000, seed=2)),
    "Wide": lambda: tables.as_csv(*tables.classes(5000, 1000, seed=3)),
    "Many-valued": lambda: tables.as_csv(*many_valued(100_000)),
    "Tied": lambda: tables.as_csv(*tied(100_000)),
    "Missing": lambda: tables.as_csv(*gappy(100_000)),
}


class Timer:
    def __init__(self, client):
        self.client, self.times = client, {}

    def __call__(self, name, method, path, **options):
        """Returns the reply, if there is a good one. Times under one name are pooled."""
        try:
            seconds, reply = timed(self._request, method, path, headers=None if "/api" in path else HTMX, **options)
        except httpx.TimeoutException:
            self.times[name] = f"over {PATIENCE} s"
            return None
        if reply.is_server_error:
            reply.raise_for_status()
        if reply.is_error:
            self.times[name] = "refused"
            return None
        self.times.setdefault(name, []).append(1000 * seconds)
        return reply

    def _request(self, method, path, **options):
        return self.client.request(method, path, timeout=PATIENCE, **options)

    def both(self, name, method, path):
        self(f"{name}, API", method, f"/api{path}")
        self(f"{name}, page", method, path)

    def shown(self, name):
        found = self.times.get(name, "")
        return found if isinstance(found, str) else f"{median(found):,.0f}"


def measure(server, client, content):
    time, file = Timer(client), {"files": {"file": ("table.csv", content)}}
    dataset = time("Upload", "POST", "/api/datasets", **file).json()
    time("Preview, page", "GET", f"/data/{dataset['id']}")
    run = "/runs/" + time("Create a run", "POST", "/api/runs", json={"dataset": dataset["id"]}).json()["id"]
    api, attribute = f"/api{run}", dataset["columns"][1]["name"]
    time("First step, API", "POST", f"{api}/step")
    other = new_run(client, dataset["id"], seed=1)
    time("First step, page", "POST", f"{other}/step")
    for _ in range(CLICKS):
        time("Next steps, API", "POST", f"{api}/step")
        time("Next steps, page", "POST", f"{other}/step")
    client.delete(f"/api{other}")
    finished = time("Finish", "POST", f"{api}/finish").json()
    steps, is_regression = finished["step"], "rmse" in finished["metrics"]["train"]
    client.post(f"{api}/rewind", json={"step": min(5000, max(steps - 2 * CLICKS, 0))})
    for _ in range(CLICKS):
        time.both("Steps from 5,000 on (or the last)", "POST", f"{run}/step")
    time.times["Nodes in the full tree"] = f"{client.post(f'{api}/finish').json()['nodes']:,}"

    for node in range(CLICKS):
        time("Node view, API", "GET", f"{api}/nodes/{node}")
        time("Node view with threshold curve, page", "GET", f"{run}?node={node}")
    for _ in range(CLICKS):
        time("Prune preview at the root, API", "GET", f"{api}/nodes/0/preview")
        for prefix, way in (("/api", "API"), ("", "page")):
            time(f"Prune the root, {way}", "POST", f"{prefix}{run}/nodes/0/prune")
            time(f"Undo, {way}", "POST", f"{prefix}{run}/undo")
    if time("Override the root", "POST", f"{api}/nodes/0/split", json={"attribute": attribute}):
        client.post(f"{api}/undo")
    for tab in ("regions", "rows", "rules", "leaves", "importance", "fit" if is_regression else "confusion"):
        time(f"Tab: {tab.replace('fit', 'confusion')}", "GET", f"{run}/tabs/{tab}?node=0")
    if not is_regression:
        time("Tab: ROC", "GET", f"{run}/tabs/cutoff")
        time("ROC, API", "GET", f"{api}/roc")
    time("Segments, API", "GET", f"{api}/segments")
    time("Segments as CSV", "GET", f"{run}/segments.csv")
    client.post(f"{api}/share").raise_for_status()
    time("Embed", "GET", f"{run}/embed")
    time("Whole tree as JSON", "GET", f"{api}/tree")
    for name in FORMATS:
        time(f"Export: {name}", "GET", f"{api}/export/{name}")
    time("Score the table", "POST", f"{api}/score", **file)
    if saved := time("Save", "GET", f"{api}/save"):
        time("Open a saved run", "POST", "/api/runs/open", files={"file": ("run", saved.content)})

    for pruner in PRUNERS:
        reply = time(f"Prune: {', '.join(pruner.values())}", "POST", f"{api}/prune", json=pruner)
        if reply and reply.json()["step"] > steps:
            client.post(f"{api}/undo")
    time("Compare with depth 5", "POST", f"{api}/compare", json={"variants": [{}, {"max_depth": 5}]})
    for task in ("cross-validation", "learning-curve", "forest"):
        time(task.replace("-", " ").capitalize(), "POST", f"{api}/{task}")
    time("Find a good tree", "POST", "/api/runs/auto", json={"dataset": dataset["id"]})

    server.kill()
    server.start()
    with suppress(httpx.TransportError):  # the old connection
        client.get("/healthz")
    time("Reopen in a fresh process, page", "GET", run)
    return time


def main(names=()):
    columns = {}
    for name in names or TABLES:
        with served() as (server, client):
            columns[name] = measure(server, client, TABLES[name]())
    print(f"| | {' | '.join(columns)} |\n| --- {'| ---: ' * len(columns)}|")
    for feature in dict.fromkeys(feature for timer in columns.values() for feature in timer.times):
        print(f"| {feature} | {' | '.join(timer.shown(feature) for timer in columns.values())} |")


if __name__ == "__main__":
    main(sys.argv[1:])

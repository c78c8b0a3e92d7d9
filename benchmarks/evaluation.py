"""A step with each evaluation tab open, and the studies beside scikit-learn: python -m benchmarks.evaluation

A tab's times are medians over the first steps. A lazy tab is fetched after the step has been shown, so its fetch is
timed apart. The ratio is to a step with only lazy tabs open. Sizes are of the tab on the finished tree.
"""

import secrets
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks import tables
from tests.servers import Server

STEPS = 15
LAZY = {"left": "importance", "right": "regions"}
TABS = {"regions": {}, "importance": {}, "rows": {"right": "rows"}, "confusion": {"left": "confusion"}}
TABS["try"] = {"right": "try", "try_on": 1} | {f"try_{at}": 40 for at in range(20)}


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def started(client, dataset, **settings):
    return f"/runs/{client.post('/api/runs', json={'dataset': dataset, **settings}).raise_for_status().json()['id']}"


def uploaded(client, x, y):
    return client.post("/api/datasets", files={"file": ("table.csv", tables.as_csv(x, y))}).json()["id"]


def time_tabs(client, name, dataset):
    paths, finished = {tab: started(client, dataset) for tab in TABS}, started(client, dataset)
    nodes = client.post(f"/api{finished}/finish").json()["nodes"]
    print(f"{name} ({nodes:,} nodes)\n{'':14}{'step ms':>9}{'ratio':>7}{'fetch ms':>10}{'finished ms':>13}{'kB':>6}")
    steps, fetches = {tab: [] for tab in TABS}, {tab: [] for tab in TABS}
    for _ in range(STEPS):  # in turns, so that a busy moment falls on all alike
        for tab, place in TABS.items():
            steps[tab].append(timed(partial(client.post, f"{paths[tab]}/step", params=LAZY | place))[0])
            fetches[tab].append(timed(partial(client.get, f"{paths[tab]}/tabs/{tab}", params=place))[0])
    for tab, place in TABS.items():
        step, (seconds, reply) = median(steps[tab]), timed(partial(client.get, f"{finished}/tabs/{tab}", params=place))
        figures = f"{1e3 * step:9.1f}{step / median(steps['regions']):7.2f}{1e3 * median(fetches[tab]):10.1f}"
        print(f"  {tab:12}{figures}{1e3 * seconds:13.1f}{len(reply.raise_for_status().content) / 1e3:6.0f}", flush=True)


def time_studies(client):
    x, y = tables.classes(20_000)
    path = "/api" + started(client, uploaded(client, x, y), convention="sklearn", validation=0)
    forest = RandomForestClassifier(100, oob_score=True, n_jobs=-1, random_state=0)
    for route, rival in (
        ("cross-validation", partial(cross_val_score, DecisionTreeClassifier(), x, y, cv=10)),
        ("forest", partial(forest.fit, x, y)),
    ):
        (ours, reply), (theirs, _) = timed(partial(client.post, f"{path}/{route}")), timed(rival)
        print(f"20,000 x 20 {route:17}{ours:6.2f} s, {ours / theirs:.2f} of scikit-learn's time")
    print(f"Out of bag: {reply.json()['curve'][-1]['out_of_bag']:.4f}, and scikit-learn {forest.oob_score_:.4f}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), debug=False).start()
        try:
            with server.client(secrets.token_urlsafe(32)) as client:
                client.headers["hx-request"] = "true"
                time_tabs(client, "penguins", "penguins")
                time_tabs(client, "100,000 x 20", uploaded(client, *tables.classes(100_000)))
                time_studies(client)
        finally:
            server.kill()


if __name__ == "__main__":
    main()

"""Exact trees against other tools, as ratios measured in one run: python -m benchmarks.peers [words in a job's name]

Every tool starts from the same array in memory, may use every core, and is timed with its sorting or binning.
A time is the best of several. A peer that is not installed is shown as such. The word "shapes" asks for just
the full trees through the API, on tables of several shapes.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks import tables
from benchmarks.serving import new_run, served, upload
from engine.data.matrix import Kind, Matrix
from engine.growth.growing import grow
from engine.growth.nodes import plant
from engine.growth.parameters import NO_LIMIT
from engine.growth.training import Training
from engine.jobs import Job
from engine.pruning.collapse import collapse
from engine.pruning.cuts import make_cuts
from engine.pruning.pessimistic import pessimistic_cuts
from engine.settings import Settings
from engine.tree.routing import predict

ROWS, CORES = 100_000, os.cpu_count()
WEKA = Path("/usr/share/java/weka.jar")  # Debian's package
SECONDS, MOST_TRIES = 1.5, 7  # a job is repeated until it has taken this long, not counting the cold first try
LONG_SECONDS = 3  # one that is shorter than this, at least twice


def best(work, tidy=lambda: None):
    """The shortest time, and the number of nodes."""
    times = []
    while (sum(times) < LONG_SECONDS if len(times) < 2 else sum(times[1:]) < SECONDS) and len(times) < MOST_TRIES:
        count_nodes = None  # so that each try can use the last one's memory
        tidy()
        start = time.perf_counter()
        count_nodes = work()
        times.append(time.perf_counter() - start)
    return min(times), count_nodes()


def fit(x, y, **asked):
    regression = y.dtype.kind == "f"
    kind = Kind.NUMERIC if x.dtype.kind == "f" else Kind.NOMINAL
    values = np.ascontiguousarray(x.T, float)
    settings = Settings(**asked).in_force(regression, len(x))
    data = Matrix(values, (kind,) * x.shape[1], 0 if regression else int(y.max()) + 1, y.astype(float))
    training = Training(data, settings.parameters(len(x), bool(np.isnan(values).any()), NO_LIMIT))
    tree = plant(training)
    for _ in grow(tree, training, at_once=True):
        pass
    if settings.algorithm == "c45":
        make_cuts(tree, collapse(tree), Job())
        make_cuts(tree, pessimistic_cuts(tree, training, settings.confidence), Job())
    return tree


def treestep(x, y, **asked):
    def work():
        tree = fit(x, y, **asked)
        return lambda: int(tree.live().sum())

    return best(work)


def through_the_api(x, y, **settings):
    with served() as (_, client):
        return on_a_server(client, x, y, **settings)


def on_a_server(client, x, y, **settings):
    """From creating the run to a stored finish. Each try has a new upload, or the server would reuse its sorting."""
    content, datasets = tables.as_csv(x, y), []

    def upload_again():
        if datasets:
            client.delete(f"/api/datasets/{datasets.pop()}").raise_for_status()
        datasets.append(upload(client, content))

    def work():
        run = new_run(client, datasets[0], validation=0, **settings)
        nodes = client.post(f"/api{run}/finish").raise_for_status().json()["nodes"]
        return lambda: nodes

    return best(work, upload_again)


def scikit_learn(x, y, **settings):
    def work():
        tree = (DecisionTreeRegressor if y.dtype.kind == "f" else DecisionTreeClassifier)(**settings).fit(x, y)
        return lambda: tree.tree_.node_count

    return best(work)


def columns(x, y):
    return {f"x{i}": column for i, column in enumerate(x.T)} | {"y": y}


def ydf(x, y, learner="CartLearner", **settings):
    """Its classification trees use entropy."""
    import ydf

    task = ydf.Task.REGRESSION if y.dtype.kind == "f" else ydf.Task.CLASSIFICATION
    settings = {"max_depth": -1, "min_examples": 1, "num_threads": CORES} | (settings or {"validation_ratio": 0.0})
    return best(lambda: getattr(ydf, learner)("y", task=task, **settings).train(columns(x, y), verbose=0).num_nodes)


def xgboost(x, y, max_depth, rounds=1, **own):
    import xgboost

    settings = {"tree_method": "exact", "max_depth": max_depth, "nthread": CORES, "lambda": 0, "min_child_weight": 0}

    def work():
        model = xgboost.train(settings | own, xgboost.DMatrix(x, y, nthread=CORES), rounds)
        return lambda: sum(tree.count("\n") for tree in model.get_dump())

    return best(work)


def lightgbm(x, y, max_depth, rounds=1, **own):
    import lightgbm

    settings = {"max_depth": max_depth, "num_leaves": 2**max_depth, "min_data_in_leaf": 1, "num_threads": CORES}

    def work():
        model = lightgbm.train(settings | own | {"verbose": -1}, lightgbm.Dataset(x, y), rounds)
        return lambda: sum(2 * tree["num_leaves"] - 1 for tree in model.dump_model()["tree_info"])

    return best(work)


def j48(x, y):
    """Weka's own figure for building the model, which leaves out starting Java and reading the file."""
    if not WEKA.exists():
        raise ModuleNotFoundError
    kind = "numeric" if x.dtype.kind == "f" else str(set(np.unique(x).tolist()))
    header = ["@relation t", *(f"@attribute x{i} {kind}" for i in range(x.shape[1])), "@attribute y {0,1}", "@data"]
    with tempfile.NamedTemporaryFile(suffix=".arff") as file:
        np.savetxt(file.name, np.column_stack((x, y)), "%.17g", ",", header="\n".join(header), comments="")
        command = ["java", "-cp", WEKA, "weka.classifiers.trees.J48", "-no-cv", "-t", file.name]
        outputs = [subprocess.run(command, capture_output=True, text=True, check=True).stdout for _ in range(2)]
    seconds = min(float(re.search(r"build model: ([\d.]+)", output)[1]) for output in outputs)
    return seconds, int(re.search(r"Size of the tree :\s+(\d+)", outputs[0])[1])


def chaid_package(x, y):
    import CHAID

    def work():
        tree = CHAID.Tree.from_numpy(x, y, max_depth=3, min_parent_node_size=100, min_child_node_size=50)
        tree.build_tree()
        return lambda: len(tree.tree_store)

    return best(work)


def predicting(x, y, ours):
    """Each tool gets the new rows in the layout and precision that it works in."""
    rows = np.tile(x, (10, 1)) + np.random.default_rng(0).normal(scale=0.05, size=(10 * len(x), x.shape[1]))
    if ours:
        tree, columns = fit(x, y), np.ascontiguousarray(rows.T)
        return best(lambda: predict(tree, columns, 2) and (lambda: len(tree.nodes)))
    model, rows = DecisionTreeClassifier().fit(x, y), rows.astype(np.float32)
    return best(lambda: model.predict(rows).size and (lambda: model.tree_.node_count))


def jobs():
    """Name, data, our fit, and for each peer its fit and the ratio aimed at."""
    x, y = tables.classes(ROWS)
    as_sklearn, entropy, shallow = partial(treestep, convention="sklearn"), {"criterion": "entropy"}, {"max_depth": 8}
    both = {"scikit-learn": (scikit_learn, 5), "YDF": (ydf, 2)}
    yield "Full Gini tree", (x, y), treestep, {"scikit-learn": (scikit_learn, 10), "YDF": (ydf, 3)}
    boosters = {
        "XGBoost exact": (partial(xgboost, **shallow), 2),
        "LightGBM (binned)": (partial(lightgbm, **shallow), 1),
    }
    yield "Depth 8", (x, y), partial(treestep, **shallow), boosters
    yield "Regression", tables.regression(ROWS), as_sklearn, both | {"scikit-learn": (scikit_learn, 10)}
    yield (
        "Entropy",
        (x, y),
        partial(as_sklearn, **entropy),
        both | {"scikit-learn": (partial(scikit_learn, **entropy), 5)},
    )
    yield "Ten classes", tables.classes(ROWS, n_classes=10), as_sklearn, both
    yield "10% missing", (tables.with_gaps(x, 0.1), y), as_sklearn, both
    yield "C4.5, numeric", (x, y), partial(treestep, algorithm="c45"), {"Weka J48": (j48, 10)}
    nominal = tables.categories(x, 6), y
    yield "C4.5, nominal", nominal, partial(treestep, algorithm="c45"), {"Weka J48": (j48, 2)}
    yield (
        "CHAID, depth 3",
        nominal,
        partial(treestep, algorithm="chaid", bonferroni="none"),
        {"CHAID package": (chaid_package, 10)},
    )
    yield (
        "Predicting 1,000,000 rows",
        (x, y),
        partial(predicting, ours=True),
        {"scikit-learn": (partial(predicting, ours=False), 4)},
    )


def compare(jobs, words):
    print("| Job | Treestep | Nodes | Peer | Its time | Its nodes | Ratio | Target |\n" + "| --- " * 8 + "|")
    for name, data, ours, peers in jobs:
        if words and not any(word.lower() in name.lower() for word in words):
            continue
        seconds, nodes = ours(*data)
        for peer, (theirs, target) in peers.items():
            aim = f"{target:g}x" if target else ""
            try:
                their_seconds, their_nodes = theirs(*data)
                ratio = their_seconds / seconds
                verdict = ", **missed**" if target and ratio < target else ""
                result = f"{their_seconds:.2f} s | {their_nodes:,} | {ratio:.{1 + (ratio < 1)}f}x | {aim}{verdict}"
            except ModuleNotFoundError:
                result = f"not installed | | | {aim}"
            print(f"| {name} | {seconds:.3f} s | {nodes:,} | {peer} | {result} |", flush=True)


def skewed(rows):
    """Four columns each of amounts, counts, amounts that are mostly 0, and grades."""
    x, y = tables.classes(rows, 16, seed=2)
    amounts, counts, rare, grades = np.split(x / x.std(axis=0), 4, axis=1)
    counts = np.random.default_rng(0).poisson(np.exp(1 + counts))
    rare = np.where(rare > 0.5, np.exp(2 * rare), 0).round(1)
    return np.hstack([np.exp(amounts).round(2), counts, rare, np.digitize(grades, [-0.5, 0.4, 1.2])]), y


def shapes():
    x, y = tables.classes(ROWS)
    yield "Smooth", x, y
    yield "Skewed", *skewed(120_000)
    yield "Tied, 8 values a column", tables.categories(x, 8).astype(float), y
    yield "Nominal, 8 categories a column", tables.categories(x, 8), y
    yield "10% missing", tables.with_gaps(x, 0.1), y
    yield "Wide", *tables.classes(5000, 500)
    yield "Small", *tables.classes(5000)


def compare_shapes():
    """With default settings, so Treestep also finds subsets and surrogates. scikit-learn puts thresholds on codes."""
    print("| Table | Size | Through the API | Nodes | scikit-learn | Its nodes | Ratio |\n" + "| --- " * 7 + "|")
    ratios = {}
    with served() as (_, client):
        for name, x, y in shapes():
            (ours, nodes), (theirs, their_nodes) = on_a_server(client, x, y), scikit_learn(x, y)
            ratios[name] = theirs / ours
            times = f"{ours:.3f} s | {nodes:,} | {theirs:.2f} s | {their_nodes:,}"
            print(f"| {name} | {len(x):,} x {x.shape[1]} | {times} | {ratios[name]:.1f}x |", flush=True)
    worst = min(ratios, key=ratios.get)
    print(f"\nThe median is {median(ratios.values()):.1f}x, and the worst {ratios[worst]:.1f}x ({worst}).\n")


if __name__ == "__main__":
    words = sys.argv[1:]
    if not words or "shapes" in words:
        compare_shapes()
    if words != ["shapes"]:
        compare(jobs(), words)

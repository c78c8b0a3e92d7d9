"""Ensembles against other tools, timed as in peers.py: python -m benchmarks.ensembles [words in a job's name]

Treestep's are under the convention `sklearn`, with no rows held out. Through the API they are also scored and stored.
"""

import sys
from functools import partial
from statistics import median

import numpy as np
from sklearn import ensemble

import engine
from benchmarks import tables
from benchmarks.peers import CORES, best, columns, compare, lightgbm, through_the_api, xgboost, ydf
from benchmarks.serving import new_run, served, timed, upload

ROWS, TREES = 50_000, 100
API_SHARE = 0.75  # of each target
LATE_MEMBER, CLICKS = 500, 20
METHODS = {"forest": "Forest", "gradient_boosting": "Gradient boosting", "adaboost": "AdaBoost"}


def treestep(x, y, **settings):
    """Whole numbers in `x` are categories, which the peers take for numbers."""
    kinds = {} if x.dtype.kind == "f" else dict.fromkeys(columns(x, y), "nominal")

    def work():
        model = engine.start(columns(x, y), columns=kinds, validation=0, **settings).finish()
        return lambda: model.nodes

    return best(work)


def scikit_learn(x, y, kind, **settings):
    def work():
        model = getattr(ensemble, kind + ("Regressor" if y.dtype.kind == "f" else "Classifier"))(**settings).fit(x, y)
        return lambda: sum(tree.tree_.node_count for tree in np.ravel(model.estimators_))

    return best(work)


def peers_of(method, x, y, trees):
    """Each one's fit, and the ratio aimed at."""
    count, theirs = 0 if y.dtype.kind == "f" else int(y.max()) + 1, partial(scikit_learn, n_estimators=trees)
    if method == "adaboost":
        return {"scikit-learn": (partial(theirs, kind="AdaBoost"), 20)}
    if method == "forest":
        drawn = int(x.shape[1] ** 0.5) if count else x.shape[1]
        same = {"num_trees": trees, "num_candidate_attributes": drawn, "compute_oob_performances": False}
        return {
            "scikit-learn": (partial(theirs, kind="RandomForest", n_jobs=CORES), 5),
            "YDF": (partial(ydf, learner="RandomForestLearner", **same), 3),
        }
    same = {"max_depth": 3, "rounds": trees, "learning_rate": 0.1} | ({"num_class": count} if count > 2 else {})
    losses = {0: ("reg:squarederror", "regression"), 2: ("binary:logistic", "binary")}
    their_loss, light_loss = losses.get(count, ("multi:softprob", "multiclass"))
    return {
        "scikit-learn": (partial(theirs, kind="GradientBoosting"), 20),
        "XGBoost exact": (partial(xgboost, objective=their_loss, **same), 3),
        "LightGBM (binned)": (partial(lightgbm, objective=light_loss, **same), 0.5),
    }


def once(fit):
    """For two jobs on the same table."""
    found = []

    def remembered(x, y):
        found[:] = found or fit(x, y)
        return found

    return remembered


def shapes():
    """Name, table, and how many trees."""
    x, y = tables.classes(ROWS)
    yield "ten classes", tables.classes(ROWS, n_classes=10), 20
    yield "10% missing", (tables.with_gaps(x, 0.1), y), 20
    yield "8 values a column", (tables.categories(x, 8) / 8, y), 20
    yield "8 categories a column", (tables.categories(x, 8), y), 20
    yield "5,000 x 500", tables.classes(5000, 500), 20
    yield "1,000 x 20", tables.classes(1000), 100
    yield "500,000 x 20", tables.classes(500_000), 10


def jobs():
    """Name, data, our fit, and for each peer its fit and the ratio aimed at."""
    classes, numbers = tables.classes(ROWS), tables.regression(ROWS)
    for method, name in METHODS.items():
        settings = {"ensemble": method, "convention": "sklearn", "trees": TREES}
        peers = {peer: (once(fit), target) for peer, (fit, target) in peers_of(method, *classes, TREES).items()}
        yield name, classes, partial(treestep, **settings), peers
        eased = {peer: (fit, API_SHARE * target) for peer, (fit, target) in peers.items()}
        yield f"{name}, through the API", classes, partial(through_the_api, **settings), eased
        if method != "adaboost":
            yield f"{name}, numbers", numbers, partial(treestep, **settings), peers_of(method, *numbers, TREES)
    for shape, data, trees in shapes():
        for method, peer in ("forest", "scikit-learn"), ("gradient_boosting", "XGBoost exact"):
            ours = partial(treestep, ensemble=method, convention="sklearn", trees=trees)
            yield (
                f"{METHODS[method]} of {trees}, {shape}",
                data,
                ours,
                {peer: (peers_of(method, *data, trees)[peer][0], 0)},
            )


def late_steps():
    """The two runs take turns, so that a change in the machine's speed tells on both."""
    print(f"\n| A step on 1,000 x 20, ms | In member 1 | In member {LATE_MEMBER} | Ratio |\n| --- |" + " ---: |" * 3)
    with served() as (_, client):
        dataset = upload(client, tables.as_csv(*tables.classes(1000)))
        for method, name in METHODS.items():
            for way, prefix, headers in ("API", "/api", None), ("page", "", {"hx-request": "true"}):
                runs = [new_run(client, dataset, ensemble=method, trees=LATE_MEMBER, max_depth=5) for _ in range(2)]
                client.post(f"/api{runs[1]}/step", json={"unit": "tree", "count": LATE_MEMBER - 1}).raise_for_status()
                client.post(f"/api{runs[1]}/step")  # which plants the next
                times = [
                    [timed(client.post, f"{prefix}{run}/step", headers=headers)[0] for run in runs]
                    for _ in range(CLICKS)
                ]
                early, late = (1000 * median(each) for each in zip(*times, strict=True))
                print(f"| {name}, {way} | {early:.1f} | {late:.1f} | {late / early:.2f} |", flush=True)


if __name__ == "__main__":
    compare(jobs(), sys.argv[1:])
    if "step" in (sys.argv[1:] or ["step"]):
        late_steps()

"""The optimal tree against ConTree (pycontree) at depth 3: training errors, and the best of a few times.

    python -m benchmarks.optimal

Ours runs from a table of columns to the finished model, on all cores, and includes greedy's figures at every node.
ConTree uses one core. The target is equal errors, in half its time.
"""

import time

from pycontree import ConTree
from sklearn import datasets

import engine
from benchmarks import tables

DEPTH, SECONDS_TO_REPEAT = 3, 1.0


def shapes():
    yield "1,500 x 19", *tables.classes(1500, 19)
    yield "1,500 x 19, 3 classes", *tables.classes(1500, 19, 3, seed=2)
    yield "300 x 40", *tables.classes(300, 40, seed=3)
    yield "2,000 x 10, 7 classes", *tables.classes(2000, 10, 7, seed=4)
    yield "4,000 x 8", *tables.classes(4000, 8, seed=5)
    yield "6,000 x 4", *tables.classes(6000, 4, seed=6)
    x, y = tables.classes(5000, 20, seed=7)
    yield "5,000 x 20, 5 values each", tables.categories(x, 5).astype(float), y
    for name in ("iris", "wine", "breast_cancer"):
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield f"{name}, {len(x):,} x {x.shape[1]}", x, y


def ours(x, y, algorithm="optimal"):
    table = {f"x{at}": column for at, column in enumerate(x.T)} | {"y": y.astype(str)}
    columns = dict.fromkeys(table, "numeric") | {"y": "nominal"}
    model = engine.start(
        table, target="y", columns=columns, algorithm=algorithm, max_depth=DEPTH, validation=0
    ).finish()
    assert model.proven is not False
    return round(model.losses("train")[-1])


def theirs(x, y):
    return int((ConTree(max_depth=DEPTH).fit(x, y).predict(x) != y).sum())


def timed(solve, x, y):
    """Errors, then seconds by the clock and of all cores together."""
    tries = []
    while len(tries) < 3 and sum(wall for wall, _ in tries) < SECONDS_TO_REPEAT:
        wall, cpu = time.perf_counter(), time.process_time()
        errors = solve(x, y)
        tries.append((time.perf_counter() - wall, time.process_time() - cpu))
    return errors, *min(tries)


def main():
    ours(*tables.classes(300, 6))  # loads the kernels
    print(f"{'':28}{'errors':>24}{'seconds':>18}{'CPU seconds':>18}")
    print(f"{'':28}{'greedy':>8}{'ours':>8}{'ConTree':>8}" + f"{'ours':>9}{'ConTree':>9}" * 2 + f"{'speed-up':>10}")
    for name, x, y in shapes():
        (errors, wall, cpu), (its_errors, its_wall, its_cpu) = timed(ours, x, y), timed(theirs, x, y)
        print(
            f"{name:28}{ours(x, y, 'cart'):8}{errors:8}{its_errors:8}"
            f"{wall:9.3f}{its_wall:9.3f}{cpu:9.3f}{its_cpu:9.3f}{its_wall / wall:9.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    main()

"""`pruning: auto` against its two targets. It sees only the folds that train.

    python -m benchmarks.auto ranking FOLDER
    python -m benchmarks.auto accuracy FOLDER

ranking: AUC and leaves against a tuned scikit-learn tree, on each NAME.csv or NAME.csv.gz in FOLDER whose last column
has two classes. Row i is in fold i mod 3. scikit-learn gets one-hot columns, and a 5-fold search on AUC of its leaves
and their size. Auto runs with `metric: auc`, with the default metric, and as from the preview.

accuracy: accuracy and leaves against C4.5's own pruning. FOLDER holds data/NAME.csv, datasets.json (each set's name,
task, target and column kinds) and cv_accuracy.csv (J48's accuracy in the column j48). Row i is in fold i mod 10.
Means of leaves are geometric.
"""

import argparse
import csv
import json
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from app.datasets.reading import FileTable, read_table
from engine import NO_LIMITS, Job, Role, Settings, Task, TreeModel, design, good_tree

RANKING_FOLDS, ACCURACY_FOLDS = 3, 10
GRID = {"max_leaf_nodes": [4, 8, 16, 32, 64], "min_samples_leaf": [5, 20, 80]}


def task_of(table: FileTable, held: np.ndarray, settings: dict[str, Any]) -> Task:
    """With the `held` rows as its test rows."""
    in_force, roles = design(Settings(**settings, validation=0), table, NO_LIMITS, whole=True)
    return Task(in_force, table, np.where(held, np.uint8(Role.TEST), roles), None, NO_LIMITS)


def finished(table: FileTable, held: np.ndarray, **settings: Any) -> TreeModel:
    return TreeModel.planted(task_of(table, held, settings)).stepped()


def tuned_sklearn(frame: pd.DataFrame, held: np.ndarray) -> tuple[float, int]:
    x, y = pd.get_dummies(frame.iloc[:, :-1]).to_numpy(np.float32), frame.iloc[:, -1].to_numpy(str)
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), GRID, scoring="roc_auc", cv=5).fit(x[~held], y[~held])
    return roc_auc_score(y[held], search.predict_proba(x[held])[:, 1]), search.best_estimator_.get_n_leaves()


def ours(table: FileTable, held: np.ndarray) -> list[float]:
    usual = {"target": table.names[-1], "pruning": "auto"}
    models = [finished(table, held, **usual, metric="auc"), finished(table, held, **usual)]
    models.append(good_tree(usual, lambda settings: task_of(table, held, settings), Job()).model)
    return [figure for model in models for figure in (model.measure("test", "auc"), model.leaves)]


def ranking(folder: Path) -> None:
    print(f"{'AUC, leaves':20}" + "".join(f"{name:>15}" for name in ("scikit-learn", "by AUC", "default", "preview")))
    line, lines = "{:20}" + "{:9.4f}{:6.1f}" * 4, []
    for path in sorted(folder.glob("*.csv*")):
        if (frame := pd.read_csv(path)).iloc[:, -1].nunique() == 2:
            table, fold = read_table(path.read_bytes(), path.name), np.arange(len(frame)) % RANKING_FOLDS
            each = [[*tuned_sklearn(frame, fold == at), *ours(table, fold == at)] for at in range(RANKING_FOLDS)]
            lines.append(np.mean(each, axis=0))
            print(line.format(path.name.partition(".")[0], *lines[-1]), flush=True)
    print(line.format("mean", *np.mean(lines, axis=0)))


def by_c45(table: FileTable, about: dict, pruning: str) -> tuple[float, float, int]:
    """Accuracy, the mean leaves of the folds' trees, and the leaves of the tree on all rows."""
    settings = {"target": about["target"], "columns": about["columns"], "algorithm": "c45", "pruning": pruning}
    fold = np.arange(len(table)) % ACCURACY_FOLDS
    *models, whole = (finished(table, fold == at, **settings) for at in range(ACCURACY_FOLDS + 1))
    wrong = sum(model.losses("test")[-1] for model in models)
    return 1 - wrong / len(table), fmean(model.leaves for model in models), whole.leaves


def accuracy(folder: Path) -> None:
    j48 = {
        row["dataset"]: float(row["j48"])
        for row in csv.DictReader((folder / "cv_accuracy.csv").read_text().splitlines())
    }
    print(f"{'':16}{'accuracy':>24}{'leaves in the folds':>22}{'leaves on all rows':>22}")
    print(f"{'':16}{'J48':>8}{'C4.5':>8}{'auto':>8}{'C4.5':>14}{'auto':>8}{'C4.5':>14}{'auto':>8}")
    line, lines = "{:16}{:8.4f}{:8.4f}{:8.4f}{:14.2f}{:8.2f}{:14.2f}{:8.2f}", []
    for about in json.loads((folder / "datasets.json").read_text()):
        if (name := about["name"]) in j48:
            table = read_table((folder / "data" / f"{name}.csv").read_bytes(), f"{name}.csv")
            pairs = zip(by_c45(table, about, "pessimistic"), by_c45(table, about, "auto"), strict=True)
            lines.append([j48[name], *(figure for pair in pairs for figure in pair)])
            print(line.format(name, *lines[-1]), flush=True)
    columns = list(zip(*lines, strict=True))
    means = [*map(fmean, columns[:3]), *map(geometric_mean, columns[3:])]
    print(line.format("mean", *means))
    print(f"Auto has {means[4] / means[3]:.3f} of the leaves in the folds, and {means[6] / means[5]:.3f} on all rows.")


def main() -> None:
    targets = {"ranking": ranking, "accuracy": accuracy}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target", choices=targets)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    targets[arguments.target](arguments.folder)


if __name__ == "__main__":
    main()

"""Accuracy and size of `pruning: auto` against C4.5's own pruning, by 10-fold cross-validation.

    python -m benchmarks.auto FOLDER

FOLDER holds data/NAME.csv, datasets.json (each set's name, task, target and column kinds) and cv_accuracy.csv
(J48's accuracy in the column j48). Row i is in fold i mod 10. Auto sees only the nine folds that train.
Means of leaves are geometric.
"""

import argparse
import csv
import json
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np

from app.datasets.reading import FileTable, read_table
from engine.data.design import design
from engine.data.sampling import Role
from engine.data.task import NO_LIMITS, Task
from engine.settings import Settings
from engine.tree_model import TreeModel

FOLDS = 10


def measure(table: FileTable, about: dict, pruning: str) -> tuple[float, float, int]:
    """Accuracy, the mean leaves of the folds' trees, and the leaves of the tree on all rows."""
    asked = Settings(target=about["target"], columns=about["columns"], algorithm="c45", pruning=pruning, validation=0)
    settings, roles = design(asked, table, NO_LIMITS, whole=True)

    def finished(fold: int | None) -> TreeModel:
        held = np.where(np.arange(len(roles)) % FOLDS == fold, np.uint8(Role.TEST), roles)
        task = Task(settings, table, held, None, NO_LIMITS)
        return TreeModel.planted(task).stepped()

    models = [finished(fold) for fold in range(FOLDS)]
    wrong = sum(model.losses("test")[-1] for model in models)
    return 1 - wrong / len(roles), fmean(model.leaves for model in models), finished(None).leaves


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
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
            pairs = zip(measure(table, about, "pessimistic"), measure(table, about, "auto"), strict=True)
            lines.append([j48[name], *(figure for pair in pairs for figure in pair)])
            print(line.format(name, *lines[-1]), flush=True)
    columns = list(zip(*lines, strict=True))
    means = [*map(fmean, columns[:3]), *map(geometric_mean, columns[3:])]
    print(line.format("mean", *means))
    print(f"Auto has {means[4] / means[3]:.3f} of the leaves in the folds, and {means[6] / means[5]:.3f} on all rows.")


if __name__ == "__main__":
    main()

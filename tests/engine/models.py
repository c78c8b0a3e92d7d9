"""Models made by the engine alone, and ways to look into them."""

import io

import numpy as np
import polars as pl

import engine
from engine.evaluation.predicting import predictions
from engine.tree.listing import nodes_of
from tests.files import EXAMPLE_FILES, pitfall_file


def frame(source):
    """A bundled example by its file's name, a pitfall by its number, or CSV text."""
    if isinstance(source, int) or "\n" not in source:
        path = pitfall_file(source) if isinstance(source, int) else EXAMPLE_FILES / f"{source}.csv"
        source = path.read_text("utf-8")
    cells = pl.read_csv(io.StringIO(source), infer_schema=False, null_values=["?", "NA"])
    numbers = cells.cast(pl.Float64, strict=False)
    return pl.DataFrame(
        number if number.null_count() == text.null_count() else text
        for text, number in zip(cells, numbers, strict=True)
    )


def planted(source, **settings):
    """An undecided root. Trains on every row unless told."""
    return engine.start(frame(source), **{"validation": 0} | settings)


def grown(source, **settings):
    return planted(source, **settings).stepped()


def missing_methods(algorithm, regression):
    return engine.Settings.resolver({"algorithm": algorithm}, regression).options("missing")


def decision(model, node=0):
    return model.decision_at(node)


def candidates(model, node=0):
    return {candidate.attribute: candidate for candidate in decision(model, node).candidates}


def nodes(model):
    return nodes_of(model)["nodes"]


def find(model, *labels):
    """The node at the end of the branches with these labels, or these operators."""
    tree = nodes(model)
    node = tree[0]
    for label in labels:
        [node] = [
            child
            for child in tree
            if child["parent"] == node["id"] and label in child["test"].get("values", [child["test"]["op"]])
        ]
    return node


def shape(model):
    """The tree without its ids, as sorted (path, rows, attribute, prediction)."""
    paths = {None: ()}
    for node in nodes(model):
        paths[node["id"]] = (*paths[node["parent"]], str(node["test"]))
    return sorted(
        (paths[node["id"]], round(node["n"], 9), node["attribute"], node["prediction"]) for node in nodes(model)
    )


def predicted(model, **row):
    return predictions(model, [row])[0]


def random_table(seed, rows=60, classes=3, missing=0.15):
    """CSV text and its column kinds: numbers with and without ties, categories, an ordinal, and a noisy target."""
    random = np.random.default_rng(seed)
    columns = {
        "smooth": random.normal(size=rows).round(4),
        "tied": random.integers(0, 6, rows),
        "few": random.choice(list("abc"), rows),
        "more": random.choice(list("pqrstu"), rows),
        "grade": random.integers(1, 5, rows),
    }
    signal = columns["smooth"] + (columns["few"] == "a") - (columns["more"] > "r") + columns["grade"] / 3
    signal = signal + random.normal(size=rows)
    target = (
        np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal) if classes else signal.round(2)
    )
    cells = [np.where(random.random(rows) < missing, "", column.astype(str)) for column in columns.values()]
    lines = [",".join([*columns, "y"]), *(",".join(row) for row in zip(*cells, target.astype(str), strict=True))]
    kinds = ["numeric", "numeric", "nominal", "nominal", "ordinal", "nominal" if classes else "numeric"]
    return "\n".join(lines), dict(zip([*columns, "y"], kinds, strict=True))


def planted_at_random(seed, rows=60, classes=3, gaps=0.15, **settings):
    text, kinds = random_table(seed, rows, classes, gaps)
    return planted(text, columns=kinds, **settings)

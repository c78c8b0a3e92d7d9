"""A new file's rows with the tree's prediction for each, as CSV for a spreadsheet."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from app.errors import Refusal, TooLarge
from app.exports.program import Program
from app.services.conditions import split_conditions
from app.services.jobs import Job
from app.services.model import Model
from app.services.predicting import fallback_note
from app.services.rules import Clause, both
from app.tables import Limits, ReadOptions, Table, read_table, to_csv
from app.tables.model import listed
from app.wording.rules import clause_text
from engine.arrays import Floats, Ints
from engine.detours import Detour, detours

MOST_LABELS = 20  # named in one clause of a rule


def scored(model: Model, content: bytes, filename: str, options: ReadOptions, limits: Limits, job: Job) -> bytes:
    study, needed = model.study, Program(model, job).columns
    job.report("Reading the file")
    table = _read(content, filename, options, limits, [column.name for column in needed.values()])
    if table.about.rows * len(study.classes) > limits.cells:
        raise TooLarge(f"These rows would get more than {limits.cells:,} probabilities. Score a part at a time.")
    job.report("Predicting")
    values = np.full((len(study.attributes), table.about.rows), np.nan)
    for attribute, column in needed.items():
        values[attribute] = table.encoded(column)
    found = model.predict(values, probabilities=True)

    nodes, reached = np.unique(found.node, return_inverse=True)
    rules = pl.Series("leaf_rule", _rules(model, nodes.tolist(), job), pl.String).gather(reached)
    if rules.str.len_bytes().cast(pl.Int64).sum() > limits.unpacked_bytes:
        raise TooLarge("These rows' rules would make too large a file. Prune the tree, or score a part at a time.")
    prediction = pl.Series("prediction", found.value)
    if not study.regression or study.target.is_date:
        distinct, which = np.unique(found.value, return_inverse=True)
        prediction = pl.Series("prediction", list(map(study.target.spell, distinct.tolist()))).gather(which)
    probabilities = [pl.Series(f"P({label})", found.probabilities[:, at]) for at, label in enumerate(study.classes)]
    job.report("Writing the file")
    extra = [prediction, *probabilities, pl.Series("leaf", found.node), rules, _notes(model, values)]
    return to_csv(table, extra=extra, for_spreadsheet=True)


def _read(content: bytes, filename: str, options: ReadOptions, limits: Limits, needed: list[str]) -> Table:
    try:
        return _having(read_table(content, filename, options, limits), needed)
    except Refusal:
        if len(needed) <= 1:  # rows to score have no target, so one column may be all there is
            alone = options.merged({"separator": "\t", "header_row": options.header_row or 1})
            with suppress(Refusal):
                return _having(read_table(content, filename, alone, replace(limits, fewest_columns=1)), needed)
        raise


def _having(table: Table, needed: list[str]) -> Table:
    if absent := [name for name in needed if table.match(name) is None]:
        raise Refusal(
            f"The tree needs {listed(absent, 12)}, but this file's columns are {listed(table.names, 12)}. "
            "Rename or add columns to match. An empty column counts as missing."
        )
    return table


def _rules(model: Model, nodes: list[int], job: Job) -> list[str]:
    """The conditions that lead to each node, one for each attribute. Each is worded once for all that is under it."""
    study, tree = model.study, model.tree
    parents, attributes = tree.nodes["parent"].tolist(), tree.nodes["attribute"].tolist()
    known: dict[int, dict[int, tuple[Clause, str]]] = {0: {}}
    conditions = cache(lambda parent: split_conditions(study, tree.nodes[parent], tree.routes))
    first_child = tree.nodes["first_child"].tolist()
    for node in job.through(nodes, "Wording the rules"):
        path = [node]
        while path[-1] not in known:
            path.append(parents[path[-1]])
        for child in path[-2::-1]:
            attribute, above = attributes[parents[child]], known[parents[child]]
            condition = conditions(parents[child])[child - first_child[parents[child]]]
            clause = Clause(
                attribute, both(above[attribute][0].condition, condition) if attribute in above else condition, []
            )
            known[child] = above | {attribute: (clause, clause_text(study, clause, MOST_LABELS))}
    return [" and ".join(text for _, text in known[node].values()) or "All rows" for node in nodes]


def _notes(model: Model, values: Floats) -> pl.Series:
    """The first fallback that each row met, since its cells then need not fit its rule."""
    met: Ints = detours(model.tree, values)
    first = met[np.unique(met[:, 0], return_index=True)[1]]
    missing = np.isnan(values[model.tree.nodes["attribute"][first[:, 1]], first[:, 0]])
    kinds = np.column_stack((first[:, 1:], missing))
    key = ((kinds[:, 0] * len(Detour) * 2 + kinds[:, 1]) * (len(values) + 1) + kinds[:, 2] + 1) * 2 + missing
    _, samples, which = np.unique(key, return_index=True, return_inverse=True)
    texts = [fallback_note(model, node, Detour(how), by, bool(gap)) for node, how, by, gap in kinds[samples].tolist()]
    chosen = np.full(values.shape[1], len(texts))
    chosen[first[:, 0]] = which
    return pl.Series("note", [*texts, None], pl.String).gather(chosen)

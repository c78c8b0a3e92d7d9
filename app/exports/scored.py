"""A new file's rows, each with the model's prediction or a note on why it has none."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Literal

import numpy as np
import polars as pl
from fastapi import Response, UploadFile

from app.datasets.reading import ReadLimits, ReadOptions
from app.datasets.reading.gzipped import plain_name
from app.datasets.reading.new_rows import read_new_rows
from app.datasets.reading.spreadsheets import File, as_csv, in_own_form
from app.datasets.service import file_turn
from app.errors import TooLarge
from app.explanations.rules import clause_text
from app.runs.services import Services
from app.web.downloads import download
from engine import Ensemble, Floats, Ints32, Job, Model, Paths, TreeModel

Layout = Literal["csv", "same"]

MOST_LABELS = 20  # named in one clause of a rule
BATCH_FIGURES, LEAST_BATCH = 4_000_000, 4096  # fewer rows would not repay the call for each member


def scored_file(
    app: Services, model: Model, upload: UploadFile, options: ReadOptions | None, to: Layout, job: Job
) -> Response:
    """For the API and the page alike."""
    name, options = upload.filename or "", options or ReadOptions()
    with file_turn(upload.size):
        file, unscored = scored(model, upload.file.read(), name, options, to, app.config.limits, job)
    reply = download(file.content, f"{plain_name(name).stem} scored", file.suffix, file.media_type)
    reply.headers["treestep-unscored-rows"] = str(unscored)
    return reply


def scored(
    model: Model, content: bytes, filename: str, options: ReadOptions, to: Layout, limits: ReadLimits, job: Job
) -> tuple[File, int]:
    """The file, and how many of its rows have no prediction."""
    task, needed = model.task, model.predictor.attributes_read().tolist()
    job.report("Reading the file")
    rows = read_new_rows(content, filename, options, limits, [task.attributes[at] for at in needed])
    if len(rows.row_numbers) * len(task.classes) > limits.cells:
        raise TooLarge(f"These rows would get more than {limits.cells:,} probabilities. Score a part at a time.")
    job.report("Predicting")
    values = np.full((len(task.attributes), len(rows.usable)), np.nan)
    for attribute, column in zip(needed, rows.values, strict=True):
        values[attribute] = column
    place = pl.repeat(None, len(rows.row_numbers), dtype=pl.Int64, eager=True)
    place = place.scatter(rows.usable, np.arange(len(rows.usable)))
    answers = pl.concat(pl.DataFrame(_answers(model, batch, limits, job)) for batch in _batches(model, values, job))
    *added, fallbacks = (cells.gather(place) for cells in answers)
    added.append((rows.notes + " " + fallbacks).fill_null(rows.notes).fill_null(fallbacks).alias("note"))
    job.report("Writing the file")
    file = as_csv(rows, added) if to == "csv" else in_own_form(rows, added, content, filename, limits)
    return file, len(rows.row_numbers) - len(rows.usable)


def _batches(model: Model, values: Floats, job: Job) -> Iterator[Floats]:
    """An ensemble takes long enough to need stopping, and holds several figures for each row and class."""
    if not isinstance(model, Ensemble) or not (rows := values.shape[1]):
        yield values
        return
    size = max(BATCH_FIGURES // (len(model.members) + len(model.task.classes) + len(values)), LEAST_BATCH)
    for start in range(0, rows, size):
        job.report("Predicting", start / rows)
        yield np.ascontiguousarray(values[:, start : start + size])


def _answers(model: Model, values: Floats, limits: ReadLimits, job: Job) -> list[pl.Series]:
    task, found = model.task, model.route(values, probabilities=True)
    with ThreadPoolExecutor(1) as pool:  # finding fallbacks needs no GIL, and wording the rules leaves a core idle
        notes = pool.submit(_notes, model, values, found.node)
        leaves = _leaves(model, found.node, limits, job) if isinstance(model, TreeModel) else []
    prediction = pl.Series("prediction", found.value)
    if not task.regression or task.target.round_steps:
        distinct, which = np.unique(found.value, return_inverse=True)
        prediction = pl.Series("prediction", list(map(task.target.spell, distinct.tolist())), pl.String).gather(which)
    probabilities = [pl.Series(f"P({label})", found.probabilities[:, at]) for at, label in enumerate(task.classes)]
    return [prediction, *probabilities, *leaves, notes.result()]


def _leaves(model: TreeModel, reached: Ints32, limits: ReadLimits, job: Job) -> list[pl.Series]:
    nodes, which = np.unique(reached, return_inverse=True)
    rules = pl.Series("leaf_rule", _rules(model, nodes.tolist(), job), pl.String).gather(which)
    if rules.str.len_bytes().cast(pl.Int64).sum() > limits.unpacked_bytes:
        raise TooLarge("These rows' rules would make too large a file. Prune the tree, or score a part at a time.")
    return [pl.Series("leaf", reached), rules]


def _rules(model: TreeModel, nodes: list[int], job: Job) -> list[str]:
    """The conditions that the rows at each node meet, one for each attribute."""
    paths, anything = Paths(model.task, model.tree), "Otherwise" if model.kind == "rules" else "All rows"
    worded = cache(lambda clause: clause_text(model.task, clause, MOST_LABELS))
    return [
        " and ".join(map(worded, paths.to(node, without=set(model.predictor.dropped(node))))) or anything
        for node in job.through(nodes, "Wording the rules")
    ]


def _notes(model: Model, values: Floats, reached: Ints32) -> pl.Series:
    """The first fallback that each row met, since its cells then need not fit its rule."""
    found = model.predictor.fallbacks(values, reached)
    rows, first = np.unique(found.row, return_index=True)
    chosen = np.full(len(reached), len(found.notes))
    chosen[rows] = found.note[first]
    return pl.Series("note", [*found.notes, None], pl.String).gather(chosen)

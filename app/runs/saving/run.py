"""What a saved run holds, and the checks on its settings and on which rows are held out."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, ValidationError

from app.config import Config
from app.datasets.reading import FileTable
from app.errors import Refusal
from app.runs.saving import table
from app.runs.saving.archive import MANIFEST, Parts, pack, unpack
from app.runs.settings import RunSettings
from engine import (
    PARTS,
    Damaged,
    Input,
    Job,
    Part,
    Role,
    Task,
    amounts,
    design,
    explain_errors,
    frequencies,
    is_in,
    require,
    roles_from,
    verify_events,
)

VERSION = 2  # in 1, all events are of their format 1
MOST_EVENTS = 100_000


class Manifest(Input):
    format: Literal["treestep-run"]
    version: int
    name: str
    dataset_name: str
    settings: RunSettings
    events: list[Annotated[int, Field(ge=0)]] = Field(min_length=1, max_length=MOST_EVENTS)  # their sizes
    head: int = Field(ge=1)  # how many are in force; the rest can be redone


@dataclass(frozen=True)
class Saved:
    name: str
    dataset_name: str
    task: Task
    events: list[bytes]
    head: int
    sources: Mapping[str, bytes] = field(default_factory=dict)  # once loaded: the CSV of "data", and of each part


def save(saved: Saved, files: Mapping[Part, FileTable]) -> bytes:
    """`files` are the task's own, with any further columns that are to be saved."""
    task = saved.task
    if len(saved.events) > MOST_EVENTS:
        raise Refusal(
            f"This run has more than {MOST_EVENTS:,} undo steps, which is the limit for saving. Fork it first."
        )
    # An id is all that protects a data set, and means nothing on another server.
    settings = RunSettings.of(task.settings).on("data", {part: part for part in files})
    manifest = Manifest(
        format="treestep-run",
        version=VERSION,
        name=saved.name,
        dataset_name=saved.dataset_name,
        settings=settings,
        events=list(map(len, saved.events)),
        head=saved.head,
    )
    parts = {MANIFEST: manifest.model_dump_json().encode(), "roles": task.roles.tobytes()}
    parts |= {"events": b"".join(saved.events)} | table.dump(FileTable.of(task.table), "data")
    for part, file in files.items():
        parts |= table.dump(file, part)
    return pack(parts)


def load(content: bytes, config: Config, job: Job) -> Saved:
    parts = unpack(content, config.max_unpacked_bytes)
    for name, part in parts.items():
        require(not name.endswith(".json") or len(part) <= config.max_request_bytes, "a description is too long")
    try:
        manifest = _manifest(parts[MANIFEST])
        job.report("Checking the data")
        task = _task(manifest.settings, parts, config)
    except ValidationError as error:
        what, cause = "settings" if error.title == "Manifest" else "columns", explain_errors(error.errors()[:1])
        raise Damaged(f"its {what} cannot be read ({cause.rstrip('.')})") from None
    require(sum(manifest.events) == len(parts["events"]), "its history has the wrong length")
    require(manifest.head <= len(manifest.events), "it is at a step that it does not have")
    events = [parts["events"][start:end] for start, end in pairwise(accumulate(manifest.events, initial=0))]
    verify_events(events, task, job, config.max_unpacked_bytes)
    sources = {name: table.source(parts, name) for name in ("data", *task.files)}
    return Saved(manifest.name, manifest.dataset_name, task, events, manifest.head, sources)


def _manifest(text: bytes) -> Manifest:
    try:
        version = json.loads(text)["version"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Damaged(f"its {MANIFEST} cannot be read") from None
    if isinstance(version, int) and version > VERSION:
        raise Refusal("This run was saved by a newer Treestep. Upgrade this one to open it.")
    require(version in (1, VERSION), "it has no version")
    return Manifest.model_validate_json(text)


def _task(saved: RunSettings, parts: Parts, config: Config) -> Task:
    """The settings pass every check that a new run's would. Only the roles are taken from the file instead."""
    data = table.load(parts, "data", config.limits)
    files = {part: table.load(parts, part, config.limits) for part in saved.files}
    settings, drawn = design(saved, data, config.engine_limits, files=files)
    roles, sizes = roles_from(parts["roles"], len(data)), frequencies(data, settings.columns)
    is_sound = roles.max(initial=0) <= max(Role) if roles.ndim == 1 else len(sizes) and (roles >= 0).all()
    require(bool(is_sound) and roles.shape[-1] == len(data), "its rows are not all assigned")
    own, usual = amounts(roles, sizes), amounts(drawn, sizes)
    require(np.array_equal(is_in(roles, *PARTS), is_in(drawn, *PARTS)), "it uses a row that has no target")
    require(np.allclose(own.sum(axis=0), usual.sum(axis=0), 1e-9, 0), "its rows do not add up to their weights")
    trains, validates, tests = (bool(part.any()) for part in own)
    if is_by_column := saved.hold_out_by is not None:
        fits = np.array_equal(own.any(axis=1), usual.any(axis=1))
    else:
        fits = bool(saved.validation) == validates and bool(settings.test or not tests)
    require(fits and trains, "its held-out rows do not fit its settings")
    settings = settings.model_copy(update={"validation": saved.validation or 0.0})
    task = Task(settings, data, roles, files, config.engine_limits)
    # A column or a weight of 0 may keep a whole class from training, but chance does not.
    due = np.unique(task.target.values[is_in(drawn, "train")])
    has_all = task.regression or is_by_column or np.isin(due, task.parts["train"].target).all()
    require(has_all, "a class has no training row")
    return task

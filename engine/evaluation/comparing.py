"""Several algorithms or settings on a model's very own rows, and other models as they stand."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import Any

from pydantic import create_model

from engine.data.design import design
from engine.data.task import Part, Task
from engine.errors import Refusal
from engine.evaluation.edits import Edits
from engine.evaluation.metrics import LOWER_IS_BETTER
from engine.evaluation.procedure import Procedure, ends_alike, fingerprints
from engine.evaluation.scores import Metric
from engine.evaluation.translating import Translation
from engine.jobs import Job
from engine.model import Model
from engine.pruning.methods import METHODS
from engine.settings import Settings, Strength, implied_pruning
from engine.text import counted
from engine.tree.differences import first_difference
from engine.tree_model import TreeModel
from engine.validation import Input

MOST_VARIANTS = 4
SHARED = {"target", "columns", "orders", "validation", "test", "seed", "hold_out_by", "partition"}
SHARED |= {"metric", "positive", "cutoff", "costs"}

Variant: type[Input] = create_model(
    "Variant",
    __base__=Input,
    __doc__="Changes to a model's settings.",
    **{name: (field.annotation, field) for name, field in Settings.model_fields.items() if name not in SHARED},  # type: ignore[call-overload]
)


@dataclass(frozen=True)
class Difference:
    pruning: bool  # they grow the same tree, and prune it differently
    nodes: list[int]  # in each tree
    steps: list[int]  # at which each decides there


@dataclass(frozen=True)
class ComparedModels:
    finished: list[TreeModel]
    edits: list[Edits]  # that each repeats
    translations: list[Translation | None]  # of the run's rows, for each model that was given as it stands
    is_matched: bool  # whether all have the same attributes, so that a difference can be looked for
    difference: Difference | None
    caveat: str | None  # why the run's own settings do not give its tree
    notes: list[str]  # the caveat is the last

    @property
    def last_step(self) -> int:
        return max(model.step for model in self.finished)

    def at(self, step: int | None) -> list[TreeModel]:
        """All after the same number of steps. One that is done by then waits."""
        return [model if step is None else model.at(min(step, model.step)) for model in self.finished]

    def metric(self, number: int, model: TreeModel, part: Part) -> Metric | None:
        """Of one of them at any step, on the run's own rows."""
        translation = self.translations[number]
        return translation.metric(model, part) if translation else model.metric(part)

    def is_optimistic(self, number: int, model: TreeModel) -> bool:
        """Whether the run's validation rows had a part in making it."""
        if translation := self.translations[number]:
            return bool(translation.seen["train"] or (translation.seen["validation"] and model.tuned_on_validation))
        return model.tuned_on_validation

    @property
    def best(self) -> int | None:
        """By the run's metric on its validation rows. None if the best tie, or a tree has learned from those rows."""
        metrics = [self.metric(number, model, "validation") for number, model in enumerate(self.finished)]
        scores = [metric.judged for metric in metrics if metric]
        merits = [-s.value if s.metric in LOWER_IS_BETTER else s.value for s in scores if s.value is not None]
        if len(merits) < len(metrics) or any(each and each.seen["train"] for each in self.translations):
            return None
        best = [number for number, merit in enumerate(merits) if math.isclose(merit, max(merits))]
        return None if best[1:] else best[0]


@dataclass(frozen=True)
class _Finished:
    model: TreeModel

    @property
    def nbytes(self) -> int:
        return self.model.nbytes + self.model.task.nbytes


Fetch = Callable[[Hashable, Callable[[], Any]], Any]


def compared(run: Model, variants: Sequence[Input | Model], job: Job, fetch: Fetch) -> ComparedModels:
    """A variant is grown on the run's rows, and a model is taken as it stands.

    `fetch` keeps what is made under a key, for this table. So stepping through a comparison grows nothing.
    """
    model = run.single("Compare")
    task, own_rows = model.task, _key(model.task)
    given, plans = dict[int, TreeModel](), dict[int, tuple[Settings, Procedure]]()
    translations = list[Translation | None]([None] * len(variants))
    for number, variant in enumerate(variants):
        with _about_tree(number):
            if not isinstance(variant, Model):
                plans[number] = _planned(model, variant)
                continue
            other = given[number] = variant.single("Compare")
            with job.turn(task.cells):
                translation = fetch((own_rows, _key(other.task)), partial(Translation, task, other.task))
            translation.check(other)
            translations[number] = translation

    def finish(number: int) -> _Finished:
        settings, procedure = plans[number]
        with job.stage("Growing tree", number, len(variants), task.cells) as inner:
            other = task.with_settings(settings)
            procedure.check(other)
            return _Finished(procedure.carried_out(other, inner))

    keys: dict[int, Hashable] = {at: (own_rows[0], one.model_dump_json(), how) for at, (one, how) in plans.items()}
    keys |= {at: (own_rows, _key(other.task), fingerprints(other)) for at, other in given.items()}
    finished = [given.get(at) or fetch(keys[at], partial(finish, at)).model for at in range(len(variants))]
    is_matched, difference = all(_coding(each.task) == _coding(task) for each in given.values()), None
    if is_matched:
        difference = finished[0].remembered(("difference", *keys.items()), lambda: _difference(finished, task))
    edits = [plans[number][1].edits if number in plans else Edits() for number in range(len(variants))]
    left_out = Edits() if any(edits) or given else Edits.of(model.tree)
    caveat = _caveat(model, variants, finished)
    without = f"These trees are the algorithms' own, without the {left_out} in this run's tree." if left_out else None
    elsewhere = [
        _seen(number, other, translations[number]) for number, other in given.items() if other.task is not task
    ]
    notes = [note for note in (task.overlap, without, *elsewhere, caveat) if note]
    return ComparedModels(finished, edits, translations, is_matched, difference, caveat, notes)


@contextmanager
def _about_tree(number: int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise type(refusal)(f"Tree {number + 1}: {refusal}") from None


def _key(task: Task) -> tuple[bytes, str]:
    return sha256(task.roles.tobytes()).digest(), task.settings.model_dump_json()


def _coding(task: Task) -> list[tuple[str, str, tuple[str, ...]]]:
    return [(column.name, column.kind, column.labels) for column in task.attributes]


def _seen(number: int, model: TreeModel, translation: Translation | None) -> str | None:
    """What to know about the score of a model from elsewhere."""
    assert translation
    tree, rows = f"Tree {number + 1}", len(translation.ours.parts["validation"])
    if not rows:
        return f"{tree} is scored on this run's training rows, which favours the trees that were grown on them."
    if seen := translation.seen["train"]:
        return (
            f"{tree} learned from {seen:,} of the {counted(rows, 'validation row')} that all are scored on, so its "
            "score is optimistic. For a fair comparison, give both runs the same held-out rows."
        )
    return None


def _planned(model: TreeModel, variant: Input) -> tuple[Settings, Procedure]:
    changes = variant.model_dump(exclude_unset=True)
    settings = _in_force(model.task, changes) if changes else model.task.settings
    procedure = Procedure.usual(model, settings)
    if _starts_afresh(changes):
        return settings, replace(procedure, edits=Edits())
    if (depth := changes.get("max_depth")) is not None:
        return settings, replace(procedure, edits=procedure.edits.within(depth))
    return settings, procedure


def _starts_afresh(changes: Mapping[str, Any]) -> bool:
    return bool(changes.get("algorithm") or changes.get("convention"))


def _caveat(model: TreeModel, variants: Sequence[Input | Model], finished: list[TreeModel]) -> str | None:
    unchanged = [
        at for at, variant in enumerate(variants) if isinstance(variant, Input) and not variant.model_fields_set
    ]
    if unchanged and model.step and not ends_alike(finished[unchanged[0]], model):
        why = "is not fully grown" if model.is_growing else "was pruned otherwise than its settings say"
        return f"Tree {unchanged[0] + 1} is not this run's tree, which {why}."
    return None


def _in_force(task: Task, changes: dict[str, Any]) -> Settings:
    if changes.get("ensemble"):
        raise Refusal("Compare is for single trees. Start a run of the ensemble with the same seed, for the same rows.")
    dropped: set[str] = set()
    if _starts_afresh(changes):
        dropped = Variant.model_fields.keys() - ({"order"} if changes.get("algorithm") != "optimal" else set())
    elif changes.keys() & {"pruning", "cp", "ccp_alpha", "cross_validation"}:  # the old strengths would not fit
        dropped = set(Strength.model_fields)
    elif method := implied_pruning(changes):  # whether to raise depends on the estimate
        dropped = {"pruning", "raising", *Strength.model_fields.keys() - METHODS[method].strengths}
    asked = task.settings.checked(task.settings.model_dump(exclude=dropped) | changes)
    return design(asked, task.table, task.limits, files=task.files)[0]


def _difference(models: list[TreeModel], task: Task) -> Difference | None:
    finished = [model.tree for model in models]
    grown = [tree.at(tree.last_grown) for tree in finished]
    for trees in (grown, finished):
        if (nodes := first_difference(trees, task.parts["train"].attributes)) is not None:
            steps = [int(tree.last_changed[node]) for tree, node in zip(trees, nodes, strict=True)]
            return Difference(trees is finished, nodes, steps)
    return None

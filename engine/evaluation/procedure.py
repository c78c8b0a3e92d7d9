"""A model's commands, in a form that can be carried out again on other rows."""

import math
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from engine.commands import Command, is_edited
from engine.data.task import Task
from engine.ensembles.ensemble import Ensemble
from engine.ensembles.member import ROUNDS, Member
from engine.evaluation.edits import Edits
from engine.growth.edits import HandCut, HandMove, Path, cut_at, move_at, plant_with
from engine.growth.parameters import NO_LIMIT
from engine.jobs import Job
from engine.model import Model
from engine.optimal.growing import solutions_to_repeat
from engine.optimal.solution import Solution
from engine.pruning.methods import METHODS
from engine.pruning.path import kept_again
from engine.pruning.plan import Pruner, after_growth, check_pruners
from engine.settings import Settings
from engine.tree.codes import State
from engine.tree_model import TreeModel, refusing_large_trees

UNFINISHED = "This tree is not fully grown, but the tree of each fold is. So these are not its own figures."
NOT_PRUNED = "The folds prune as the settings say, and this tree is pruned otherwise. So these are not its own figures."
PRUNED_OTHERWISE = (
    "Each fold prunes to the end. On this run's rows that gives another tree than this one, whose pruning stopped "
    "early, was partly restored, or has no strength on record."
)
MOVED_OTHERWISE = (
    "Each fold makes the splits by hand, grows, and then prunes and moves the thresholds. On this run's rows that "
    "gives another tree than this one, which was edited or pruned otherwise. So these are not its own figures."
)
UNFINISHED_ENSEMBLE = "This ensemble is not complete, but that of each fold is. So these are not its own figures."
NOT_KEPT = "The folds use all their rounds, and this ensemble ends at its best. So these are not its own figures."


class Pruning(NamedTuple):
    step: float  # at which it began, which places it among the cuts by hand
    pruner: Pruner
    keeps: bool = False  # a tree of the path, which may also restore what was cut along it


@dataclass(frozen=True)
class Procedure:
    """The splits made by hand, growth by the settings, then the pruning and the other edits in their order."""

    edits: Edits
    pruning: tuple[Pruning, ...]
    solutions: tuple[Solution, ...] = ()  # on the same rows, an optimal tree is not searched for again

    @classmethod
    def usual(cls, model: TreeModel, settings: Settings) -> "Procedure":
        """The model's edits by hand, and only the pruning that these settings ask for."""
        step = next((first for first, command in model.commands.items() if command.pruners), math.inf)
        pruning = tuple(Pruning(step, pruner) for pruner in after_growth(settings))
        return cls(Edits.of(model.tree), pruning, solutions_to_repeat(model))

    @classmethod
    def whole(cls, model: TreeModel) -> "Procedure":
        """With all the pruning that was asked for. The settings' may have found nothing to cut, or be still to come."""
        usual, asked = cls.usual(model, model.task.settings), _pruning_asked(model)
        methods = {pruner.method for command in model.commands.values() for pruner in command.pruners}
        return replace(usual, pruning=(*(one for one in usual.pruning if one.pruner.method not in methods), *asked))

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(one.pruner.method for one in self.pruning))

    @property
    def moves(self) -> list[Pruning | HandCut | HandMove]:
        """What follows growth, in order."""
        moves: list[Pruning | HandCut | HandMove] = [*self.pruning, *self.edits.cuts, *self.edits.moves]
        return sorted(moves, key=lambda move: move.step)

    @property
    def reads_validation(self) -> bool:
        return any(METHODS[method].reads_validation for method in self.methods)

    def check(self, task: Task) -> None:
        check_pruners(task, tuple(one.pruner for one in self.pruning))

    def carried_out(self, task: Task, job: Job, decisions: int = NO_LIMIT) -> TreeModel:
        """The splits by hand count toward the limit on `decisions`."""
        with refusing_large_trees(task):
            model = TreeModel.planted(task).after(Command("split"), plant_with(self.edits.splits, task.training))
        model = model.knowing(self.solutions).grown(decisions - model.step, job)
        for move in self.moves:
            job.report("Pruning")
            if isinstance(move, HandMove):
                model = _moved(model, move)
                model = model.grown(decisions - _decisions(model), job)
            else:
                model = _pruned(model, move, job) if isinstance(move, Pruning) else _cut(model, move.path)
        return model


@dataclass(frozen=True)
class EnsembleProcedure:
    """Each member's own edits by hand, growth by the settings, and perhaps the choice of the best round."""

    by_member: dict[int, Edits]
    members: int  # that join, at most
    keeps: bool
    decisions: int | None = None  # in one more, which is unfinished

    @classmethod
    def of(cls, model: Ensemble, whole: bool) -> "EnsembleProcedure":
        members = model.members if model.is_edited else ()
        edits = {member.number: _edits_of(member) for member in members if is_edited(member.commands)}
        keeps = whole and model.newest.is_kept
        size = int(model.newest.tree.steps["figures"][-1, ROUNDS]) * model.per_round if keeps else NO_LIMIT
        return cls({number: some for number, some in edits.items() if some}, size, keeps)

    @property
    def edits(self) -> Edits:
        """All together, to be counted."""
        each = self.by_member.values()
        splits, cuts = sum((one.splits for one in each), ()), sum((one.cuts for one in each), ())
        return Edits(splits, cuts, sum((one.moves for one in each), ()))

    @property
    def methods(self) -> list[str]:
        return []

    @property
    def reads_validation(self) -> bool:
        return self.keeps

    def carried_out(self, task: Task, job: Job) -> Ensemble:
        model = Ensemble.planted(task)
        limits = dict.fromkeys(self.by_member, NO_LIMIT)
        for number, decisions in (
            limits if self.decisions is None else limits | {self.members: self.decisions}
        ).items():
            if number:  # it is planted by the step after those before it
                model = _joined(model, number, job).grown(1, job)
            if model.newest.number == number:  # or else boosting has ended
                own = Procedure(self.by_member.get(number, Edits()), ())
                model = model.edited(lambda tree: own.carried_out(tree.task, job, decisions))  # noqa: B023
        model = _joined(model, self.members, job)
        return model.kept() if self.keeps and model.rounds else model


AnyProcedure = Procedure | EnsembleProcedure


def _edits_of(member: Member) -> Edits:
    """Joining may write every node again, which hides how it was cut."""
    return Edits.of(member.tree if member.joined is None else member.tree.at(member.joined - 1))


def _joined(model: Ensemble, members: int, job: Job) -> Ensemble:
    return model.completed(members - model.newest.number - model.newest.has_joined, job)


class Fingerprints(NamedTuple):
    """To tell whether a result still holds. Growth changes only the last, and so does the settings' own pruning."""

    edits: str
    procedure: str
    tree: str


def fingerprints(model: Model) -> Fingerprints:
    def made() -> Fingerprints:
        if isinstance(model, Ensemble):  # its members follow from its edits and its settings
            rounds = EnsembleProcedure.of(model, whole=True)
            parts = [repr(part).encode() for part in (rounds.by_member, rounds, (rounds, model.step, model.nodes))]
        else:
            whole, log = Procedure.whole(model.member()), model.member().tree.log()
            edits = (
                whole.edits.splits,
                [cut.path for cut in whole.edits.cuts],
                *(move[1:] for move in whole.edits.moves),
            )
            procedure = edits, [move[1:] for move in whole.moves]  # without the steps at which they were made
            tree = b"".join([log.steps["node"].tobytes(), log.records.tobytes(), log.routes.tobytes()])
            parts = [repr(edits).encode(), repr(procedure).encode(), tree]
        return Fingerprints(*(sha256(part).hexdigest()[:12] for part in parts))

    return model.remembered("fingerprints", made)


def procedure_of(model: Model, job: Job, whole: bool = True) -> tuple[AnyProcedure, str | None]:
    """And a caveat, if on the model's own rows it does not lead to the model."""
    if isinstance(model, Ensemble):
        caveats = {UNFINISHED_ENSEMBLE: model.is_growing and model.step, NOT_KEPT: model.newest.is_kept and not whole}
        return EnsembleProcedure.of(model, whole), next(filter(caveats.get, caveats), None)
    model = model.member()
    procedure = Procedure.whole(model) if whole else Procedure.usual(model, model.task.settings)
    if model.is_growing:
        return procedure, UNFINISHED if model.step else None
    if not procedure.moves and all(command == Command("grow") for command in model.commands.values()):
        return procedure, None
    with job.turn(model.task.cells):
        if ends_alike(procedure.carried_out(model.task, job), model):
            return procedure, None
    return procedure, MOVED_OTHERWISE if procedure.edits.moves else PRUNED_OTHERWISE if whole else NOT_PRUNED


def repeated(model: Model, task: Task, job: Job) -> Model:
    """The whole procedure on another table with the same columns. What is unfinished is taken just as far."""
    with job.turn(task.cells):
        if isinstance(model, Ensemble):
            return _ensemble_again(model, task, job)
        return _tree_again(model.member(), task, job)


def _ensemble_again(model: Ensemble, task: Task, job: Job) -> Ensemble:
    procedure, newest = EnsembleProcedure.of(model, whole=True), model.newest
    if model.is_growing:
        decisions = None if newest.has_joined else _decisions(model.member())
        procedure = replace(procedure, members=newest.number + newest.has_joined, decisions=decisions)
    edits = {number: some.recoded(model.task, task) for number, some in procedure.by_member.items()}
    return replace(procedure, by_member=edits).carried_out(task, job)


def _decisions(model: TreeModel) -> int:
    return int(np.count_nonzero(model.tree.live(ghosts=True) & (model.tree.nodes["state"] != State.OPEN)))


def _tree_again(model: TreeModel, task: Task, job: Job) -> TreeModel:
    procedure, decisions = Procedure.whole(model), NO_LIMIT
    if model.is_growing:  # the settings' pruning is still to come
        procedure, decisions = replace(procedure, pruning=tuple(_pruning_asked(model))), _decisions(model)
    return replace(procedure, edits=procedure.edits.recoded(model.task, task)).carried_out(task, job, decisions)


def ends_alike(one: TreeModel, other: TreeModel) -> bool:
    """Whether two models on the same rows have the same leaves, however they are numbered, and as many drops."""
    ours, theirs = (np.sort(model.tree.nodes["n"][model.tree.leaves()]) for model in (one, other))
    return len(ours) == len(theirs) and np.allclose(ours, theirs) and _drops(one) == _drops(other)


def _drops(model: TreeModel) -> int:
    return model.step - model.rules.start if model.kind == "rules" else 0


def _pruning_asked(model: TreeModel) -> list[Pruning]:
    """In order, without what a later command has undone or asked for again."""
    asked: list[Pruning] = []
    for step, command in model.commands.items():
        keeps = command.action == "keep"
        undone = ("rules", "cost_complexity") if keeps else ("rules",)  # any change to the tree ends its rule list
        while asked and asked[-1].pruner.method in undone:
            asked.pop()
        for pruner in command.pruners:
            asked = [*(one for one in asked if one.pruner != pruner), Pruning(step, pruner, keeps)]
    return asked


def _pruned(model: TreeModel, pruning: Pruning, job: Job) -> TreeModel:
    if METHODS[pruning.pruner.method].obstacle(model.task):  # such as a fold too small to spare a validation row
        return model
    return kept_again(model, pruning.pruner) if pruning.keeps else model.pruned((pruning.pruner,), job=job)


def _moved(model: TreeModel, move: HandMove) -> TreeModel:
    tree = model.tree.copy()
    with refusing_large_trees(model.task):
        move_at(move, tree, model.task.training)
    return model.after(Command("split"), tree)


def _cut(model: TreeModel, path: Path) -> TreeModel:
    tree = model.tree.copy()
    cut_at(path, tree, model.task.training)
    return model.after(Command("cut"), tree)

"""How a tree was made, as far as that can be done again on other rows."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from engine.data.task import Task
from engine.evaluation.edits import Edits
from engine.evaluation.stages import grown
from engine.growth.edits import FROM_PATH
from engine.growth.parameters import NO_LIMIT
from engine.jobs import Job
from engine.model import Model
from engine.pruning.path import Candidates
from engine.pruning.plan import Method, Pruner, Pruners, after_growth, obstacle
from engine.tree.codes import Action, Reason, State

BY_AUTO = "auto", "collapse", "pessimistic", "cost_complexity"  # what its cuts are logged as

UNFINISHED = "This tree is not fully grown, but the tree of each fold is. So these are not its own figures."
NOT_PRUNED = "The folds prune as the settings say, and this tree is pruned otherwise. So these are not its own figures."
PRUNED_OTHERWISE = (
    "Each fold prunes to the end, at the settings' strength or the method's usual one. On this run's rows that gives "
    "another tree than this one, whose pruning stopped early, had another strength or was partly restored."
)


@dataclass(frozen=True)
class Procedure:
    """The splits made by hand, growth by the settings, then each group of pruners in turn and the cuts by hand."""

    edits: Edits
    pruning: tuple[Pruners, ...]
    caveat: str | None = None  # why it does not lead to the tree that it was read from

    @property
    def methods(self) -> list[str]:
        return [pruner.method for pruners in self.pruning for pruner in pruners]

    @property
    def needs_validation(self) -> bool:
        return not {"reduced_error", "rules"}.isdisjoint(self.methods)

    def carried_out(self, task: Task, job: Job, decisions: int = NO_LIMIT) -> Model:
        """A fold too small to spare a validation row goes without the pruning that needs one."""
        model = Model(task, grown(task, task.training, job, decisions, self.edits.splits))
        model = self.edits.cut(model, job) if self.edits.cuts_first else model
        for pruners in self.pruning:
            possible = tuple(pruner for pruner in pruners if not obstacle(task, pruner.method))
            model = model.pruned(possible, job=job) if possible else model
        return model if self.edits.cuts_first else self.edits.cut(model, job)


def procedure_of(model: Model, job: Job, whole: bool = True) -> Procedure:
    """The settings and the edits by hand. The `whole` has every other method that has cut this tree or its rules.

    The tree's log names the methods but not their strengths. So each likely reading of it is tried on the run's
    own rows, and a caveat says so if none leads to this tree.
    """
    edits, usual = Edits.of(model.tree), (after_growth(model.task.settings),)
    readings = [Procedure(edits, pruning) for pruning in (_readings(model, usual) if whole else [usual])]
    if model.is_growing:
        return replace(readings[0], caveat=UNFINISHED if model.tree.step else None)
    with job.turn(model.task.cells):
        for reading in readings:
            if same_leaves(reading.carried_out(model.task, job), model):
                return reading
    return replace(readings[0], caveat=PRUNED_OTHERWISE if whole else NOT_PRUNED)


def repeated(model: Model, task: Task, job: Job) -> Model:
    """The whole procedure on another table with the same columns. An unfinished tree gets as many decisions."""
    procedure, decisions = procedure_of(model, job), NO_LIMIT
    if model.is_growing:  # the settings' pruning is still to come
        decisions = int(np.count_nonzero(model.tree.live(ghosts=True) & (model.tree.nodes["state"] != State.OPEN)))
        procedure = replace(procedure, pruning=_readings(model, ())[0])
    return replace(procedure, edits=procedure.edits.recoded(model.task, task)).carried_out(task, job, decisions)


def same_leaves(one: Model, other: Model) -> bool:
    """Whether two trees on the same rows end alike, however their nodes are numbered."""
    ours, theirs = (np.sort(model.tree.nodes["n"][model.tree.leaves()]) for model in (one, other))
    return len(ours) == len(theirs) and np.allclose(ours, theirs)


def _readings(model: Model, usual: tuple[Pruners, ...]) -> list[tuple[Pruners, ...]]:
    """The likeliest first. Methods come in the order in which they began, and the rules' last."""
    steps, methods = model.tree.steps, [pruner.method for pruners in usual for pruner in pruners]
    cuts = steps["reason"][np.isin(steps["action"], (Action.PRUNE, Action.RAISE))]
    used = [Reason(reason).name.lower() for reason in dict.fromkeys(cuts.tolist())]
    expected = {*methods, *(BY_AUTO if "auto" in methods else ())}
    extra = [
        Pruner.model_validate({"method": name}) for name in used if name in get_args(Method) and name not in expected
    ]
    last = [Pruner(method="rules")] * bool(steps["action"][-1] == Action.DROP)

    if kept := _kept_from_path(model):  # it takes the place of all other cuts along the path
        usual = tuple(tuple(one for one in pruners if one.method != kept.method) for pruners in usual)
        extra, last = [one for one in extra if one.method != kept.method], [kept, *last]
    auto = list(dict.fromkeys(Pruner(method="auto") if one.method in BY_AUTO else one for one in extra))
    best = [
        Pruner(method=one.method, cross_validation="best") if one.method == "cost_complexity" else one for one in extra
    ]
    ways = (auto,) if "auto" in used else (extra, best, auto)
    return list(dict.fromkeys((*usual, *((one,) for one in (*way, *last))) for way in ways))


def _kept_from_path(model: Model) -> Pruner | None:
    """The cost-complexity pruning that gives the tree which a person last kept from the path."""
    steps = model.tree.steps
    picked = np.flatnonzero((steps["reason"] == Reason.BY_HAND) & (steps["other"] == FROM_PATH))
    if not len(picked) or (index := (found := Candidates.of(model.at(int(picked[-1])))).current) is None:
        return None
    alpha = float(found.path.typical_alpha(rpart=True)[index])  # rpart's is finite at the root too
    if found.risk == "impurity":
        return Pruner(method="cost_complexity", ccp_alpha=alpha)
    return Pruner(method="cost_complexity", cp=min(alpha / found.path.links.root_risk, 1))

"""How a tree was made, as far as that can be done again on other rows."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from app.services.jobs import Job
from app.services.model import Model
from app.services.pruning import Method, Pruner, Pruners, after_growth
from app.services.stages import grown
from app.services.study import Study
from engine.codes import Action, Reason, State


@dataclass(frozen=True)
class Procedure:
    """Growth by the settings, then each group of pruners in turn."""

    pruning: tuple[Pruners, ...]
    caveats: tuple[str, ...] = ()

    @classmethod
    def of_settings(cls, study: Study) -> "Procedure":
        return cls((after_growth(study.settings),))

    @property
    def methods(self) -> list[str]:
        return [pruner.method for pruners in self.pruning for pruner in pruners]

    @property
    def needs_validation(self) -> bool:
        return "reduced_error" in self.methods

    def carried_out(self, study: Study, job: Job) -> Model:
        """A fold too small to spare a validation row goes without the pruning that needs one."""
        model = Model(study, grown(study, study.training, job))
        for pruners in self.pruning:
            possible = tuple(one for one in pruners if one.method != "reduced_error" or study.judged_on == "validation")
            model = model.pruned(possible, job=job) if possible else model
        return model


def procedure_of(model: Model, job: Job) -> Procedure:
    """The settings, and then every other method that has cut this tree, in the order in which they began.

    The tree's log names the methods but not their strengths. So the procedure is tried on the run's own rows,
    and a caveat says so if it does not lead to this tree.
    """
    study, steps = model.study, model.tree.steps
    usual = Procedure.of_settings(study)
    cuts = steps["reason"][np.isin(steps["action"], (Action.PRUNE, Action.RAISE))]
    used = [Reason(reason).name.lower() for reason in dict.fromkeys(cuts.tolist())]
    extra = [name for name in used if name in get_args(Method) and name not in usual.methods]
    pruning = (*usual.pruning, *((Pruner.model_validate({"method": name}),) for name in extra))

    caveats = []
    if by_hand := int((steps["reason"] == Reason.BY_HAND).sum()):
        edits = "1 edit" if by_hand == 1 else f"{by_hand:,} edits"
        caveats.append(f"{edits} by hand cannot be repeated on other rows, so this figure leaves hand edits out.")
    if (steps["action"] == Action.DROP).any():
        caveats.append("This figure is the tree's. The pruning of its rules is not repeated.")
    if model.counts[State.OPEN]:
        caveats.append("This tree is not fully grown, but the tree of each fold is.")
    elif not by_hand and not _leads_to(Procedure(pruning), model, job):
        caveats.append(
            "Each fold prunes to the end, at the settings' strength or the method's usual one. On this run's rows "
            "that gives another tree than this one, whose pruning stopped early or had another strength."
        )
    return Procedure(pruning, tuple(caveats))


def _leads_to(procedure: Procedure, model: Model, job: Job) -> bool:
    with job.turn(model.study.training.data.values.size):
        return np.array_equal(procedure.carried_out(model.study, job).tree.leaves(), model.tree.leaves())

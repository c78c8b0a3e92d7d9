"""How a tree was made, as far as that can be done again on other rows."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from app.services.jobs import Job
from app.services.model import Model
from app.services.pruning import Method, Pruner, Pruners, after_growth, obstacle
from app.services.stages import grown
from app.services.study import Study
from engine.codes import Action, Reason, State

BY_AUTO = "auto", "collapse", "pessimistic", "cost_complexity"  # what its cuts are logged as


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
        return not {"reduced_error", "rules"}.isdisjoint(self.methods)

    def carried_out(self, study: Study, job: Job) -> Model:
        """A fold too small to spare a validation row goes without the pruning that needs one."""
        model = Model(study, grown(study, study.training, job))
        for pruners in self.pruning:
            possible = tuple(pruner for pruner in pruners if not obstacle(study, pruner.method))
            model = model.pruned(possible, job=job) if possible else model
        return model


def procedure_of(model: Model, job: Job) -> Procedure:
    """The settings, and then every other method that has cut this tree or its rules.

    The tree's log names the methods but not their strengths. So each likely reading of it is tried on the run's
    own rows, and a caveat says so if none leads to this tree.
    """
    readings = _readings(model)
    caveats = {
        "Edits by hand cannot be repeated on other rows, so this figure leaves them out.": (
            model.tree.steps["reason"] == Reason.BY_HAND
        ).any(),
        "This tree is not fully grown, but the tree of each fold is.": model.counts[State.OPEN],
    }
    if any(caveats.values()):
        return Procedure(readings[0].pruning, tuple(caveat for caveat, applies in caveats.items() if applies))
    with job.turn(model.study.training.data.values.size):
        for reading in readings:
            if np.array_equal(reading.carried_out(model.study, job).tree.leaves(), model.tree.leaves()):
                return reading
    unlike = (
        "Each fold prunes to the end, at the settings' strength or the method's usual one. On this run's rows "
        "that gives another tree than this one, whose pruning stopped early or had another strength."
    )
    return Procedure(readings[0].pruning, (unlike,))


def _readings(model: Model) -> list[Procedure]:
    """The likeliest first. Methods come in the order in which they began, and the rules' last."""
    usual, steps = Procedure.of_settings(model.study), model.tree.steps
    cuts = steps["reason"][np.isin(steps["action"], (Action.PRUNE, Action.RAISE))]
    used = [Reason(reason).name.lower() for reason in dict.fromkeys(cuts.tolist())]
    expected = {*usual.methods, *(BY_AUTO if "auto" in usual.methods else ())}
    extra = [
        Pruner.model_validate({"method": name}) for name in used if name in get_args(Method) and name not in expected
    ]
    last = [Pruner(method="rules")] * bool(steps["action"][-1] == Action.DROP)

    auto = list(dict.fromkeys(Pruner(method="auto") if one.method in BY_AUTO else one for one in extra))
    best = [
        Pruner(method=one.method, cross_validation="best") if one.method == "cost_complexity" else one for one in extra
    ]
    ways = (auto,) if "auto" in used else (extra, best, auto)
    return list(dict.fromkeys(Procedure((*usual.pruning, *((one,) for one in (*way, *last)))) for way in ways))

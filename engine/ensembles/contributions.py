"""One row's answer, member by member."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.ensembles.ensemble import Ensemble
from engine.ensembles.member import Member
from engine.ensembles.method import Sums
from engine.ensembles.running import running_total
from engine.evaluation.predicting import Prediction
from engine.jobs import Job


class Contributions(NamedTuple):
    answers: Floats  # [member, 1]: its class or its value; or else [member, class]: its probabilities
    weights: Floats  # [member]
    sums: Sums


def contributions(ensemble: Ensemble, values: Floats, job: Job) -> tuple[Prediction, Contributions]:
    """`values` are one encoded row. Only the members of complete rounds have a say."""
    task, method = ensemble.task, ensemble.method

    def add(before: Contributions, members: Sequence[Member]) -> Contributions:
        sums, answers = before.sums.copy(), []
        for member in job.through(members, "Asking each tree"):
            answers.append(method.answers(member, values))
            method.add(sums, member, answers[-1])
        weights = np.append(before.weights, [member.weight for member in members])
        return Contributions(np.vstack((before.answers, *answers)), weights, sums)

    width = method.data.n_classes if method.vote == "probabilities" else 1
    start = Contributions(np.zeros((0, width)), np.zeros(0), method.start(1))
    found = running_total(ensemble, ("contributions", values.tobytes()), start, add)
    value, nodes, shares = ensemble.predictor.answer(found.sums, probabilities=True)
    gaps, probabilities = (
        ensemble.predictor.fallbacks(values, nodes),
        zip(task.classes, shares[0].tolist(), strict=True),
    )
    notes = [gaps.notes[note] for note in gaps.note.tolist()]
    return Prediction(task.target.label(value.item()), dict(probabilities) or None, [], notes), found

"""What an ensemble does to a new row: a Program for each member, and one formula for all four methods."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools
from engine.ensembles.adaboost import AdaBoost
from engine.ensembles.ensemble import Ensemble
from engine.ensembles.votes import TIE
from engine.errors import TooLarge
from engine.jobs import Job
from engine.model import Model
from engine.tree.codes import SHARE, STAY, State
from engine.tree.log import Tree
from engine.tree.program import MOST_PROBABILITIES, Program
from engine.tree_model import TreeModel

MOST_BRANCHES = 10_000_000
TESTED = "attributes tested"


class MemberProgram(NamedTuple):
    number: int
    weight: float
    label: str | None  # the class to whose score it adds its value, in gradient boosting
    program: Program


class EnsembleProgram:
    """Each class, or the number, has the score (start + the sum of each member's weight times its vote) / divisor.

    The first class of `tie_order` whose score is within `tolerance` of the highest is predicted. The probabilities are
    the scores themselves or, with a `temperature`, softmax(scores / temperature). The task's `rule` may then take class
    weights out of them, and choose by a cut-off or costs instead.
    """

    tolerance, is_sum = TIE, True

    def __init__(self, model: Ensemble, job: Job) -> None:
        self.task, self._method, self._members = model.task, model.method, model.predictor.members
        method, classes = model.method, model.task.classes
        self.size, self.vote = len(self._members), method.vote
        self.branches = sum(len(member.tree.routes) for member in self._members)
        """Those of surrogates too, and one for each label of a group."""
        self._check(self.branches, MOST_BRANCHES, "branches")
        self.blends = any(_meets(each.tree, SHARE).any() for each in job.through(self._members, "Reading the trees"))
        self.needs_probabilities = self.vote == "probabilities" or (self.vote == "class" and self.blends)
        if self.needs_probabilities:
            listed = sum(_probabilities(each.tree) for each in job.through(self._members, "Reading the trees"))
            self._check(listed, MOST_PROBABILITIES, "probabilities")
        self.depth = max((int(each.tree.nodes["depth"].max()) for each in self._members), default=0)
        self.columns = {at: self.task.attributes[at] for at in model.predictor.attributes_read().tolist()}

        weight, sums = sum(member.weight for member in self._members), method.start(1)
        self.start: list[float] = (sums.scores if weight else method.scores(sums))[0].tolist()
        self.divisor = 1.0 if method.on_residuals else weight or 1.0
        self.tie_order = [classes[at] for at in method.tie_order.tolist()]
        self.temperature = 1.0 if method.on_residuals and classes else None
        if isinstance(method, AdaBoost) and method.is_sklearn and weight:  # its formula, less what all classes share
            others = max(len(classes) - 1, 1)
            self.temperature = others**2 / (others + 1)
        self._member_task = model.member().task  # the members' differ in rows and targets, which no Program reads

    def members(self, job: Job) -> Iterator[MemberProgram]:
        """Those of the complete rounds, each read when it is drawn."""
        classes = self.task.classes if self.vote == "value" else ()
        for member in self._members:
            label = classes[self._method.column_of(member.number)] if classes else None
            yield MemberProgram(
                member.number, member.weight, label, Program(TreeModel(self._member_task, member.tree), job)
            )

    def _check(self, count: int, most: int, what: str) -> None:
        if count > most:
            raise TooLarge(
                f"These {self.size:,} trees have {count:,} {what}, and an export may list {most:,}. Go back to about "
                f"{max(self.size * most // count, 1):,} of them, or limit their depth. A file can still be scored."
            )


def program_of(model: Model, job: Job) -> Program | EnsembleProgram:
    return EnsembleProgram(model, job) if isinstance(model, Ensemble) else Program(model.member(), job)


@dataclass(frozen=True)
class ColumnsRead:
    """All that a prediction may look at, by name. Only surrogates read the `stand_ins`, so no picture shows them."""

    tested: list[str]
    stand_ins: list[str]


def columns_read(model: Model) -> ColumnsRead:
    read: list[int] = model.predictor.attributes_read().tolist()
    unshown = set(read) if model.kind != "rules" else set()
    for member in model.predictor.members if isinstance(model, Ensemble) else ():
        if not unshown:
            break
        member.known[TESTED] = member.known.get(TESTED) or _tested(member.tree)
        unshown -= member.known[TESTED]
    if isinstance(model, TreeModel):
        unshown -= _tested(model.tree)
    names = {at: model.task.attributes[at].name for at in read}
    return ColumnsRead([names[at] for at in read if at not in unshown], [names[at] for at in read if at in unshown])


def _tested(tree: Tree) -> set[int]:
    return set(np.unique(tree.nodes["attribute"][tree.having(State.SPLIT)]).tolist())


def _meets(tree: Tree, fallback: int) -> Bools:
    """By node id: whether it is a split with this among its `Routing.fallbacks`."""
    meets, splits = np.zeros(len(tree.nodes), np.bool_), tree.having(State.SPLIT)
    missing, unseen, first = (tree.nodes[field][splits] for field in ("missing", "unseen", "first_route"))
    meets[splits] = (missing == fallback) | (unseen == fallback) & (tree.routes["exact"][first] > 0)
    return meets


def _probabilities(tree: Tree) -> int:
    """How many `Program.distributions` has."""
    answering = _meets(tree, STAY)
    answering[tree.leaves()] = True
    return int(np.count_nonzero(tree.stats, axis=1)[tree.nodes["answer"][answering]].sum())

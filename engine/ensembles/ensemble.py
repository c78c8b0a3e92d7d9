"""Many trees as one model. Its steps are those of its members, end to end:

    while a member is still to come:
        plant it, on a sample of the rows, on reweighted rows or on the residuals
        grow it, as any tree is grown
        let it join, with its weight

The ensemble answers by the rounds that are complete. A round is one member, or in gradient boosting one a class.
"""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.commands import last_in_common
from engine.data.task import Part, Task
from engine.decisions import Decision
from engine.ensembles.adaboost import AdaBoost
from engine.ensembles.bagging import Bagging
from engine.ensembles.between import decision_between
from engine.ensembles.gradient_boosting import GradientBoosting
from engine.ensembles.limits import check_nodes, check_plan
from engine.ensembles.member import Member, write_step
from engine.ensembles.method import Method, Sums
from engine.ensembles.predictor import EnsemblePredictor
from engine.ensembles.single import single_tree_scores
from engine.ensembles.stages import Rows, Stages
from engine.ensembles.whole import whole_members
from engine.errors import NotFound, Refusal
from engine.evaluation.metrics import LOWER_IS_BETTER, Answers
from engine.evaluation.scores import Metric, lists_probabilities, metric_of
from engine.growth.nodes import plant
from engine.growth.parameters import NO_LIMIT
from engine.jobs import Job, Stopped
from engine.memo import cached_property
from engine.model import Model, Value
from engine.predictors import Using
from engine.settings import MetricName
from engine.text import counted
from engine.tree.codes import Action
from engine.tree.differences import last_common_step
from engine.tree_model import TreeModel

METHODS: dict[str | None, Callable[[Task], Method]] = {
    "bagging": Bagging,
    "forest": Bagging,
    "adaboost": AdaBoost,
    "gradient_boosting": GradientBoosting,
}


class Ensemble(Model):
    def __init__(self, task: Task, members: Sequence[Member], stages: Stages | None = None) -> None:
        super().__init__(task)
        self.members, self.stages = tuple(members), stages or Stages(METHODS[task.settings.ensemble](task))
        self.method, self.per_round = self.stages.method, self.stages.per_round
        self._opened: dict[int, TreeModel] = {}  # the newest, and the last other that was asked for

    def __reduce__(self) -> tuple[Any, ...]:
        return Ensemble, (self.task, self.members)

    def __repr__(self) -> str:
        return f"<Model of {self.task.target.name!r}: {counted(len(self.members), 'tree')} at step {self.step:,}>"

    @classmethod
    def planted(cls, task: Task) -> "Ensemble":
        """With a first member whose root is undecided."""
        empty = cls(task, ())
        check_plan(task, empty.size)
        return empty._with_next()

    # Where it stands

    @property
    def newest(self) -> Member:
        return self.members[-1]

    @property
    def size(self) -> int:
        """How many members the settings ask for."""
        return (self.task.settings.trees or 1) * self.per_round

    @property
    def rounds(self) -> int:
        """How many are complete."""
        return self.rounds_at(self.step)

    @property
    def step(self) -> int:
        return self.newest.last_step

    @property
    def last_grown(self) -> int:
        return self.step - self.newest.is_kept

    @property
    def nodes(self) -> int:
        return self.newest.total_nodes

    @property
    def leaves(self) -> int:
        return self.newest.total_leaves

    @property
    def nbytes(self) -> int:
        return self.newest.total_bytes + self.stages.nbytes + self._memo.nbytes

    @property
    def is_growing(self) -> bool:
        newest = self.newest
        return not newest.has_joined or not (newest.stop or newest.is_kept or len(self.members) >= self.size)

    @property
    def is_edited(self) -> bool:
        return self.newest.any_edited

    @property
    def tuned_on_validation(self) -> bool:
        return self.newest.is_kept and self.task.judged_on == "validation"

    def is_done(self, job: Job | None = None) -> bool:
        return not self.is_growing

    def member_at(self, step: int) -> Member:
        """The one that took this step."""
        self._check_step(step)
        return self.members[bisect_right(self.members, step, key=attrgetter("first_step")) - 1]

    def rounds_at(self, step: int) -> int:
        member = self.member_at(step)
        has_joined = member.joined is not None and member.first_step + member.joined <= step
        return (member.number + has_joined) // self.per_round

    def step_after(self, rounds: int) -> int:
        """The step that completed so many rounds."""
        last = self.members[rounds * self.per_round - 1]
        return last.first_step + (last.joined or 0) if rounds else 0

    # What predicts, and how well

    @cached_property
    def predictor(self) -> EnsemblePredictor:
        return EnsemblePredictor(self.method, self.members[: self.rounds * self.per_round])

    def using(self, kind: Using | None) -> "Ensemble":
        if kind is not None:
            raise Refusal(f"An ensemble predicts with all its trees, not with one {kind}. Leave using out.")
        return self

    def sums(self, part: Part = "train", rounds: int | None = None) -> Sums:
        """Of the task's own rows, after so many rounds or else after all."""
        return self.stages.sums(self.members, self.rounds if rounds is None else rounds, part)

    def predicted(self, part: Part) -> Floats:
        return self.method.predicted(self.sums(part))

    def score(self, part: Rows, step: int = -1) -> float:
        return self.measure(part, self.task.usual_metric, step)

    def measure(self, part: Rows, metric: MetricName | None = None, step: int = -1) -> float:
        rounds = self.rounds_at(self.step if step < 0 else step)
        return self.stages.measure(self.members, rounds, part, metric or self.task.metric)

    def answers(self, part: Part, probabilities: bool = True) -> Answers:
        self.task.part(part)
        return self.stages.answers(self.members, self.rounds, part, probabilities)

    def curve(self, rows: Rows, metric: MetricName | None = None) -> Floats:
        """`measure` after 0, 1, ... rounds. Out of bag, it is NaN until a row has been left out."""
        name = metric or self.task.metric
        after = partial(self.stages.measure, self.members, rows=rows, metric=name)
        ends = self.members[self.per_round - 1 :: self.per_round][: self.rounds]
        latest: dict[Hashable, tuple[Sequence[Member], Floats]] = self.stages.recent("curves", None, dict)
        seen, known = latest.get((rows, name)) or ((), np.array([after(0)]))
        same = min(len(seen), len(ends))
        while same and seen[same - 1] is not ends[same - 1]:  # the latest curve holds as far as the members are its own
            same -= 1
        scores = np.append(known[: same + 1], [after(at + 1) for at in range(same, len(ends))])
        if same < len(ends):
            latest[rows, name] = ends, scores
        return scores

    def metric_after(self, rounds: int, rows: Rows) -> Metric | None:
        """None without such rows."""
        task, part = self.task, "train" if rows == "out_of_bag" else rows
        if not len(task.parts[part]) or (rows == "out_of_bag" and self.method.is_boosting):
            return None

        def made() -> Metric | None:
            answers = self.stages.answers(self.members, rounds, rows, lists_probabilities(task, len(task.parts[part])))
            baseline = None if rows == "out_of_bag" else task.baseline_losses[part]
            return metric_of(task, answers, baseline) if len(answers.size) else None

        return self.stages.known(self.members, rounds, ("metric", rows), made)

    @cached_property
    def out_of_bag(self) -> Metric | None:
        """Each training row, judged by the members that did not draw it."""
        return self.metric_after(self.rounds, "out_of_bag")

    def single_tree(self, job: Job | None = None, metric: MetricName | None = None) -> dict[Part, float]:
        """The scores to beat: of one such tree on all the rows or, since boosting's are weak, of a full CART tree."""
        found = self.task.memo.fetch("single tree", lambda: single_tree_scores(self.method, job or Job()))
        return found[metric or self.task.metric]

    @property
    def judged_on(self) -> Rows:
        """The rows that choose the best round."""
        is_bagged = self.task.judged_on == "train" and not self.method.is_boosting
        return "out_of_bag" if is_bagged and not np.isnan(self.score("out_of_bag")) else self.task.judged_on

    @property
    def best_by(self) -> MetricName:
        """The task's metric, unless those rows leave it undefined."""
        return self.task.usual_metric if np.isnan(self.measure(self.judged_on)) else self.task.metric

    @cached_property
    def best_round(self) -> int:
        """The earliest with the best score, counting from 1. It is 0 until one is complete."""
        scores = self.curve(self.judged_on, self.best_by)[1:] * (1 if self.best_by in LOWER_IS_BETTER else -1)
        return 1 + int(np.nanargmin(scores)) if len(scores) else 0

    # Its trees

    def member(self, number: int | None = None) -> TreeModel:
        newest, number = self.newest.number, self.newest.number if number is None else number
        if not 0 <= number <= newest:
            raise NotFound(f"The ensemble has members 0 to {newest:,}, not {number:,}.")
        if (model := self._opened.get(number)) is None:
            member = self.members[number]
            model = TreeModel(self.task_of(number), member.tree, member.commands, member.has_joined)
            self._opened = {at: other for at, other in self._opened.items() if at == newest} | {number: model}
        return model.using("tree")  # a copy, which a caller may grow or prune

    def single(self, what: str) -> TreeModel:
        raise Refusal(f"{what} is for a single tree, and this run is an ensemble.")

    def decision(self, step: int) -> Decision:
        member = self.member_at(step)
        own = step - member.first_step
        if own == 0 or (member.joined is not None and own >= member.joined):
            return decision_between(self.method, member, own)
        return self.member(member.number).decision(own).model_copy(update={"step": step, "member": member.number})

    def sums_before(self, number: int) -> Sums | None:
        """What a member learns from, in boosting: those of the training rows before its round."""
        return self.sums("train", number // self.per_round) if self.method.is_boosting else None

    def task_of(self, number: int) -> Task:
        """What a member learns from. It may be the next, which is not planted yet."""

        def make() -> Task:
            training = self.method.training(number, self.sums_before(number))
            return self.task.of_member(training, self.method.on_residuals)

        first = number - number % self.per_round
        return self.stages.recent("task", (number, self.members[first - 1] if first else None), make)

    # Other histories

    def grown(self, count: int = NO_LIMIT, job: Job | None = None) -> "Ensemble":
        if count == NO_LIMIT:
            return self.completed(job=job)
        job, model, goal = job or Job(), self, self.step + count
        with job.turn(self.task.cells if count > 1 else 0):
            while model.is_growing and model.step < goal:
                job.report(f"Growing tree {len(model.members):,} of {self.size:,}")
                model = model._advanced(goal - model.step, job)
        return model

    def stepped(self, count: int = NO_LIMIT, job: Job | None = None, node: int | None = None) -> "Ensemble":
        return self.grown(count, job) if node is None else self._with_newest(self.member().stepped(count, job, node))

    def completed(self, count: int = NO_LIMIT, job: Job | None = None) -> "Ensemble":
        if count < 1:
            return self
        job, model = job or Job(), self
        goal = min(len(self.members) - (not self.newest.has_joined) + count, self.size)
        with job.turn(self.task.cells):
            while not model.newest.has_joined:
                model = model._advanced(NO_LIMIT, job)
        if not model.is_growing or len(model.members) == goal:
            return model
        members = list(model.members)
        try:
            members.extend(whole_members(self.stages, model.members, goal, job))
        except Stopped as stop:
            stop.so_far = self._with(members)
            raise
        return self._with(members)

    def edited(self, edit: Callable[[TreeModel], TreeModel], member: int | None = None) -> "Ensemble":
        """If the tree had joined, it has to again."""
        if member not in (None, self.newest.number):
            self.member(member)
            raise Refusal("Only the newest tree can be changed. Go back to this one first, which drops those after it.")
        joined = self.newest.joined
        before = self if joined is None else self.at(self.newest.first_step + joined - 1)
        return before._with_newest(edit(before.member()))

    def kept(self) -> "Ensemble":
        """Ended at its best round."""
        if not self.best_round:
            raise Refusal("No round is complete yet, so there is none to keep.")
        if self.best_round == self.rounds and not self.is_growing:
            return self
        best = self.at(self.step_after(self.best_round))
        tree = best.newest.tree.copy()
        write_step(tree, Action.KEEP, [self.rounds, self.measure(self.judged_on, self.best_by)])
        return self._with((*best.members[:-1], Member.after(best._before_newest, tree, best.newest.commands)))

    def at(self, step: int, done: bool | None = None) -> "Ensemble":
        member = self.member_at(step)
        earlier = self.members[: member.number]
        return self._with((*earlier, member.at(step - member.first_step, earlier[-1] if earlier else None)))

    def replaced_by(self, other: Model) -> "Ensemble":
        assert isinstance(other, Ensemble)
        same = self._members_in_common(other)
        return self._with(self.members[:same] + other.members[same:])

    def last_common_step(self, other: Model) -> int:
        assert isinstance(other, Ensemble)
        at = min(self._members_in_common(other), len(self.members) - 1, len(other.members) - 1)
        return self.members[at].first_step + _last_common_step(self.members[at], other.members[at])

    def _advanced(self, count: int, job: Job) -> "Ensemble":
        """By one step between two trees, or by up to `count` within one."""
        if self.newest.has_joined:
            check_nodes(self.task, self.nodes, len(self.members), len(self.members) + 1)
            return self._with_next()
        model = self.member()
        if model.is_growing:
            return self._with_newest(model.grown(count, job))
        tree = model.tree.copy()
        self.method.join(tree, model.task.training, self.sums_before(self.newest.number))
        return self._with_newest(TreeModel(model.task, tree, model.commands, done=True))

    def _with_next(self) -> "Ensemble":
        number = len(self.members)
        tree = plant(self.task_of(number).training)
        return self._with((*self.members, Member.after(self.newest if number else None, tree, {})))

    def _with_newest(self, model: TreeModel) -> "Ensemble":
        ensemble = self._with((*self.members[:-1], Member.after(self._before_newest, model.tree, model.commands)))
        ensemble._opened = {self.newest.number: model}  # which has the search of its last step
        return ensemble

    def _with(self, members: Sequence[Member]) -> "Ensemble":
        return Ensemble(self.task, members, self.stages)

    @property
    def _before_newest(self) -> Member | None:
        return self.members[-2] if len(self.members) > 1 else None

    def _members_in_common(self, other: "Ensemble") -> int:
        for at, (ours, theirs) in enumerate(zip(self.members, other.members, strict=False)):
            if ours is not theirs and _last_common_step(ours, theirs) < max(ours.tree.step, theirs.tree.step):
                return at
        return min(len(self.members), len(other.members))

    def _scored(self, key: Hashable, make: Callable[[], Value]) -> Value:
        return self.stages.known(self.members, self.rounds, key, make)

    def _known_loss(self, part: Part) -> float:
        return self.stages.loss(self.members, self.rounds, part).total


def _last_common_step(one: Member, other: Member) -> int:
    """Counting from their own first."""
    if one is other:
        return one.tree.step
    return last_in_common(one.commands, other.commands, last_common_step(one.tree, other.tree))

"""An ensemble's sums and scores on its task's own rows, round after round.

None of it is stored: it all follows from the members. What is known of the ensemble up to a member is kept with that
member, so every history that has the member shares it. Any thread may use it: a race only does the work twice.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from engine.data.task import Part
from engine.ensembles.member import Member
from engine.ensembles.method import Method, Sums
from engine.evaluation.metrics import Answers, measure
from engine.evaluation.scores import needs_probabilities
from engine.settings import MetricName

Value = TypeVar("Value")
Rows = Part | Literal["out_of_bag"]

RECENT = 3  # of each kind
CHECKPOINT_BYTES, LEAST_STRIDE = 32_000_000, 8  # going back to any round replays those since a checkpoint


class Loss(NamedTuple):
    total: float  # wrong rows, or the sum of squared errors
    rows: float


class Stages:
    def __init__(self, method: Method) -> None:
        self.method, self.task, self.per_round = method, method.task, len(method.columns)
        self._recent: dict[Hashable, dict[Hashable, Any]] = {}
        self._unjoined: dict[Any, Any] = {}  # as `Member.known`, before the first round
        self._bytes: dict[Part, int] = {}

    @property
    def nbytes(self) -> int:
        """At most."""
        return sum(self._bytes.copy().values()) + RECENT * 4 * self.task.parts["train"].target.nbytes

    def recent(self, kind: Hashable, key: Hashable, make: Callable[[], Value]) -> Value:
        kept = self._recent.get(kind, {})
        found: Value = kept[key] if key in kept else make()
        others = [pair for pair in self._recent.get(kind, {}).items() if pair[0] != key]
        self._recent[kind] = dict([*others, (key, found)][-RECENT:])
        return found

    def sums(self, members: Sequence[Member], rounds: int, part: Part) -> Sums:
        """After so many rounds of these members. They must not be changed."""
        done = rounds
        while (sums := self._kept(members, done, part)) is None:
            done -= 1
        for number in range(done + 1, rounds + 1):
            sums = self._after(sums, members[(number - 1) * self.per_round : number * self.per_round], part)
            kinds: list[Rows] = [part, "out_of_bag"] if sums.out_of_bag else [part]
            for rows in kinds:  # now, while the sums are at hand
                self.loss(members, number, rows)
                if part != "test":
                    self.measure(members, number, rows, self.task.metric)
        return sums

    def known(self, members: Sequence[Member], rounds: int, key: Hashable, make: Callable[[], Value]) -> Value:
        """A small figure of the ensemble after so many rounds, which is worked out once."""
        known = members[rounds * self.per_round - 1].known if rounds else self._unjoined
        if key not in known:
            known[key] = make()
        found: Value = known[key]
        return found

    def loss(self, members: Sequence[Member], rounds: int, rows: Rows) -> Loss:
        def made() -> Loss:
            answers = self.answers(members, rounds, rows, False)
            return Loss(answers.loss(self.task), answers.n)

        return self.known(members, rounds, rows, made)

    def measure(self, members: Sequence[Member], rounds: int, rows: Rows, metric: MetricName) -> float:
        """NaN if it is undefined."""
        task = self.task
        if metric == task.usual_metric:
            total, count = self.loss(members, rounds, rows)
            return float(task.target.score(total / count)) if count else np.nan

        def made() -> float:
            answers = self.answers(members, rounds, rows, needs_probabilities(task, metric))
            return measure(task, metric, answers) if len(answers.size) else np.nan

        return self.known(members, rounds, (rows, metric), made)

    def answers(self, members: Sequence[Member], rounds: int, rows: Rows, probabilities: bool) -> Answers:
        """Out of bag, only the rows that some member has left out count."""
        part = "train" if rows == "out_of_bag" else rows
        data, sums = self.task.parts[part], self.sums(members, rounds, part)
        own = sums.out_of_bag if rows == "out_of_bag" else sums
        assert own
        shares = self.method.probabilities(own) if probabilities and data.n_classes else np.zeros((len(data), 0))
        answers = Answers(data.target, self.method.predicted(own), shares, data.sizes)
        if rows != "out_of_bag" or own.votes.all():
            return answers
        return Answers(*(each.compress(own.votes > 0, axis=0) for each in answers))

    def _kept(self, members: Sequence[Member], rounds: int, part: Part) -> Sums | None:
        if not rounds:
            return self.method.start(len(self.task.parts[part]), part == "train")
        last = members[rounds * self.per_round - 1]
        found: Sums | None = self._recent.get(part, {}).get(last) or last.known.get(("sums", part))
        return found

    def _after(self, before: Sums, members: Sequence[Member], part: Part) -> Sums:
        """One more round."""
        sums, last, rounds = before.copy(), members[-1], self.task.settings.trees or 1
        for member in members:
            self.method.add(sums, member, self.method.answers(member, self.task.parts[part].attributes))
        stride = max(-(-rounds * sums.nbytes // CHECKPOINT_BYTES), LEAST_STRIDE)
        self._bytes[part] = (RECENT + rounds // stride) * sums.nbytes
        if (last.number // self.per_round + 1) % stride == 0:
            last.known["sums", part] = sums
        return self.recent(part, last, lambda: sums)

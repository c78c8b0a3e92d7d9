"""An ensemble's sums and losses on its task's own rows, round after round.

None of it is stored: it all follows from the members. What is known of the ensemble up to a member is kept with that
member, so every history that has the member shares it. Any thread may use it: a race only does the work twice.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from engine.arrays import Floats
from engine.data.task import Part
from engine.ensembles.member import Member
from engine.ensembles.method import Method, Sums

Value = TypeVar("Value")
Rows = Part | Literal["out_of_bag"]

RECENT = 3  # of each kind
CHECKPOINT_BYTES, LEAST_STRIDE = 32_000_000, 8  # going back to any round replays those since a checkpoint


class Loss(NamedTuple):
    total: float  # wrong rows, or the sum of squared errors
    rows: int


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
        return sums

    def loss(self, members: Sequence[Member], rounds: int, rows: Rows) -> Loss:
        known = members[rounds * self.per_round - 1].known if rounds else self._unjoined
        if rows not in known:
            part = "train" if rows == "out_of_bag" else rows
            known |= self._losses(self.sums(members, rounds, part), part)
        found: Loss = known[rows]
        return found

    def predicted(self, sums: Sums, rows: Rows) -> tuple[Floats, Floats]:
        """And the targets. Out of bag, only the rows that some member has left out count."""
        predicted, target = self.method.predicted, self.task.parts["train" if rows == "out_of_bag" else rows].target
        if rows != "out_of_bag":
            return predicted(sums), target
        assert sums.out_of_bag
        voted = sums.out_of_bag.votes > 0
        return predicted(sums.out_of_bag)[voted], target[voted]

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
        last.known.update(self._losses(sums, part))
        stride = max(-(-rounds * sums.nbytes // CHECKPOINT_BYTES), LEAST_STRIDE)
        self._bytes[part] = (RECENT + rounds // stride) * sums.nbytes
        if (last.number // self.per_round + 1) % stride == 0:
            last.known["sums", part] = sums
        return self.recent(part, last, lambda: sums)

    def _losses(self, sums: Sums, part: Part) -> dict[Rows, Loss]:
        kinds: list[Rows] = [part, "out_of_bag"] if sums.out_of_bag else [part]
        found = {rows: self.task.target.losses(*self.predicted(sums, rows)) for rows in kinds}
        return {rows: Loss(float(losses.sum()), len(losses)) for rows, losses in found.items()}

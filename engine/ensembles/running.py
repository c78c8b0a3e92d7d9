"""Figures that are added up over an ensemble's members. Each is kept, so that a step adds only the newest member."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from engine.ensembles.ensemble import Ensemble
from engine.ensembles.member import Member

Total = TypeVar("Total")

MOST_KEPT = 4  # of one figure: the latest, and a few to go back to


def running_total(
    ensemble: Ensemble,
    key: tuple[Hashable, ...],
    start: Total,
    add: Callable[[Total, Sequence[Member]], Total],
    rounds: int | None = None,
) -> Total:
    """After so many rounds, or else after all that are complete. `add` must not change the total that it is given.

    A key starts with its kind, and only the latest few keys of each kind are kept.
    """
    members, count = ensemble.members, (ensemble.rounds if rounds is None else rounds) * ensemble.per_round
    kept: list[tuple[Member, Total]] = ensemble.stages.recent(key[0], key, list)
    ours = [(last.number + 1, total) for last, total in kept[:] if last.number < count and members[last.number] is last]
    done, total = max(ours, key=lambda pair: pair[0], default=(0, start))
    if done < count:
        total = add(total, members[done:count])
        kept[:] = [*kept, (members[count - 1], total)][-MOST_KEPT:]
    return total

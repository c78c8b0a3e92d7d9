"""What was asked of a model. Its log holds only the outcome, which says little of how to do the same on other rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from engine.optimal.solution import Solution
from engine.pruning.plan import Pruners

Verb = Literal["grow", "solve", "split", "cut", "restore", "prune", "keep"]


@dataclass(frozen=True)
class Command:
    """`split`, `cut` and `restore` are by hand, and a split's test is in the step that it made.

    `keep` takes the tree to the one on its cost-complexity path that the pruner's strength gives.
    `solve` is the one step of growth at which the optimal subtree of a node was searched for.
    """

    action: Verb
    node: int | None = None  # if one was named
    pruners: Pruners = ()
    solution: Solution | None = None


Commands = dict[int, Command]
"""Each under the number of its first step, in order. It made all the steps up to the next one's."""


def followed_by(commands: Commands, step: int, command: Command) -> Commands:
    """The same command again only goes on, so a thousand single steps leave the record that Finish does."""
    return commands if command == next(reversed(commands.values()), None) else commands | {step: command}


def merged(commands: Iterable[tuple[int, Command]]) -> Commands:
    """As if each had been added by `followed_by`."""
    return {next(same)[0]: command for command, same in groupby(commands, lambda pair: pair[1])}


def since(commands: Commands, step: int) -> Commands:
    """Those that made this step and the later ones."""
    return {max(first, step): command for first, command in commands.items()}


def up_to(commands: Commands, step: int) -> Commands:
    return {first: command for first, command in commands.items() if first <= step}


def is_edited(commands: Commands) -> bool:
    return any(command.action in ("split", "cut", "restore") for command in commands.values())


def last_in_common(ours: Commands, theirs: Commands, step: int) -> int:
    """The last step, up to this one, before they part."""
    return min([step, *(first - 1 for first in ours | theirs if ours.get(first) != theirs.get(first))])

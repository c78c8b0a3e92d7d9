"""Pruners. Each adds all its cuts to the tree as steps; its docstring says what a step's figures are."""

from collections.abc import Callable

Tick = Callable[[float], None]
"""Long work calls this between slices with the share that is done. It stops the work by raising."""


def unwatched(share: float) -> None:
    """The Tick of work that nobody follows."""

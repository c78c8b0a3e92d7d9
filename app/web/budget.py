"""Rationing over time."""

import time
from collections.abc import Callable

from cachetools import LRUCache


class Budget:
    """A token bucket for each client: `amount` may be spent at once, and is restored over `seconds`."""

    def __init__(self, amount: float, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._seconds = seconds
        self._seconds_each = seconds / amount
        self._clock = clock
        self._restored_at: LRUCache[str, float] = LRUCache(100_000)

    def is_spent(self, client: str) -> bool:
        return self._restored_at.get(client, 0) - self._clock() >= self._seconds

    def spend(self, client: str, amount: float = 1) -> None:
        self._restored_at[client] = max(self._restored_at.get(client, 0), self._clock()) + amount * self._seconds_each

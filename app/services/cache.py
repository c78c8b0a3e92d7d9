"""Process memory is only a cache of the database, bounded in bytes.

Keys are paths: (data set), (data set, settings), (data set, settings, run). An entry keeps those above it
alive, so using it counts as using them, and the least recently used entry never has another below it.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

OVERHEAD = 30_000  # of the Python objects around an entry's arrays

Key = tuple[str, ...]


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Value = TypeVar("Value", bound=Sized)


class Cache:
    def __init__(self, capacity: int) -> None:
        self._entries: OrderedDict[Key, tuple[Any, int]] = OrderedDict()
        self._room = capacity
        self._lock = threading.Lock()

    def get(self, key: Key) -> Any:
        with self._lock:
            self._touch(key)
            return self._entries[key][0] if key in self._entries else None

    def put(self, key: Key, value: Value) -> Value:
        """What is too large to fit still gets in, alone: someone is working with it."""
        size = value.nbytes + OVERHEAD
        with self._lock:
            self._forget(key)
            self._entries[key], self._room = (value, size), self._room - size
            self._touch(key)
            while self._room < 0 and (oldest := next(iter(self._entries))) != key:
                self._forget(oldest)
        return value

    def fetch(self, key: Key, make: Callable[[], Value]) -> Value:
        found: Value | None = self.get(key)
        return self.put(key, make()) if found is None else found

    def drop(self, above: Key) -> None:
        """Forget an entry and all below it."""
        with self._lock:
            for key in [key for key in self._entries if key[: len(above)] == above]:
                self._forget(key)

    def _touch(self, key: Key) -> None:
        for length in range(len(key), 0, -1):
            if key[:length] in self._entries:
                self._entries.move_to_end(key[:length])

    def _forget(self, key: Key) -> None:
        self._room += self._entries.pop(key, (None, 0))[1]

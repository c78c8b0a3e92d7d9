"""The process's one cache, bounded in bytes: tables, tasks, runs, and what is worked out from them.

Keys are paths: (data set), (data set, settings), (data set, settings, run). An entry keeps those above it
alive, so using it counts as using them, and the least recently used entry never has another below it.
An entry grows as results are remembered on it, so those that were last in use are measured again at each use.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from itertools import islice
from typing import Any, Protocol, TypeVar
from weakref import WeakValueDictionary

OVERHEAD = 30_000  # of the Python objects around an entry's arrays
IN_USE = 8  # entries: the paths of the last few requests
MOST_TRANSIENT = 500

Key = tuple[Hashable, ...]


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Value = TypeVar("Value", bound=Sized | bytes)


class Cache:
    def __init__(self, capacity: int, before_waiting: Callable[[], None] = lambda: None) -> None:
        """`before_waiting` is called by a thread that must wait for what another is making."""
        self._before_waiting = before_waiting
        self._entries: OrderedDict[Key, tuple[Any, int]] = OrderedDict()
        self._room = capacity
        self._lock = threading.Lock()
        self._making: WeakValueDictionary[Key, threading.Lock] = WeakValueDictionary()
        self._transient: dict[Key, None] = {}  # oldest first

    def __contains__(self, key: Key) -> bool:
        return key in self._entries

    def get(self, key: Key) -> Any:
        with self._lock:
            self._touch(key)
            if key not in self._entries:
                return None
            if key not in self._transient:  # those do not grow
                self._make_room(key)
            return self._entries[key][0]

    def put(self, key: Key, value: Value, transient: bool = False) -> Value:
        """What is too large to fit still gets in, alone: someone is working with it.

        Only the latest `transient` entries are kept, lest a stream of cheap ones push out tables and trees.
        """
        with self._lock:
            self._forget(key)
            if transient:
                self._transient[key] = None
                if len(self._transient) > MOST_TRANSIENT:
                    self._forget(next(iter(self._transient)))
            self._entries[key] = value, 0
            self._touch(key)
            self._make_room(key)
        return value

    def fetch(
        self,
        key: Key,
        make: Callable[[], Value],
        transient: bool = False,
        holds: Callable[[Value], bool] = lambda _: True,
    ) -> Value:
        """A class arrives all at once, so one thread makes what is missing or no longer holds. The others wait."""
        found: Value | None = self.get(key)
        if found is None or not holds(found):
            with self._lock:
                making = self._making.setdefault(key, threading.Lock())
            if making.locked():
                self._before_waiting()
            with making:
                if (found := self.get(key)) is None or not holds(found):
                    found = self.put(key, make(), transient)
        return found

    def drop(self, above: Key) -> None:
        """Forget an entry and all below it."""
        with self._lock:
            for key in [key for key in self._entries if key[: len(above)] == above]:
                self._forget(key)

    def _touch(self, key: Key) -> None:
        for length in range(len(key), 0, -1):
            if key[:length] in self._entries:
                self._entries.move_to_end(key[:length])

    def _make_room(self, spared: Key) -> None:
        for key, (value, before) in list(islice(reversed(self._entries.items()), IN_USE)):
            size = OVERHEAD + (len(value) if isinstance(value, bytes) else value.nbytes)
            self._entries[key], self._room = (value, size), self._room + before - size
        if spared in self._transient:  # it must not push out the run that it was made from
            return
        while self._room < 0 and (oldest := next(iter(self._entries))) != spared:
            self._forget(oldest)

    def _forget(self, key: Key) -> None:
        self._transient.pop(key, None)
        self._room += self._entries.pop(key, (None, 0))[1]

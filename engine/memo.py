"""Results that are slow to work out, kept with what they come from and counted in its size."""

import pickle
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

MOST_RESULTS = 16
BYTES_PER_PICKLED = 8  # Python's objects are about so much larger than their pickle


class cached_property(Generic[Value]):  # noqa: N801
    """As in Python 3.12. Before that, functools' has one lock for all instances, so one user would block everyone."""

    def __init__(self, make: Callable[[Any], Value]) -> None:
        self._make, self._name, self.__doc__ = make, make.__name__, make.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._name] = self._make(instance)
        return value


class Memo:
    """Keeps the latest few. Any thread may use it: a race only does the work twice."""

    def __init__(self, most: int = MOST_RESULTS) -> None:
        self._most, self.nbytes = most, 0
        self._results: dict[Hashable, tuple[Any, int]] = {}

    def fetch(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """A result that is not plain data must have `nbytes`."""
        if (kept := self._results.get(key)) is None:
            made = make()
            kept = made, _size(made)
            self._results = dict([*self._results.items(), (key, kept)][-self._most :])
            self.nbytes = sum(size for _, size in self._results.values())
        found: Value = kept[0]
        return found


def _size(value: Any) -> int:
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    arrays: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)
    return BYTES_PER_PICKLED * len(rest) + sum(array.raw().nbytes for array in arrays)

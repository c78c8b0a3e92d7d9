"""Work that is stored by compare-and-swap is done again when someone else gets in first."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from app.errors import Conflict

Result = TypeVar("Result")


def retry_on_conflict(attempt: Callable[[], Result], tries: int) -> Result:
    for _ in range(tries - 1):
        with suppress(Conflict):
            return attempt()
    return attempt()

"""All the kernels together: whether they are on disk, and how to do without them until they are."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numba.extending import is_jitted

from engine import jit
from engine.interpreting import interpret

MOST_INTERPRETED = 20_000  # numbers in one array


def _kernels() -> list[Any]:
    modules = [module for name, module in sorted(sys.modules.copy().items()) if name.startswith("engine.")]
    return list(dict.fromkeys(value for module in modules for value in vars(module).values() if is_jitted(value)))


def _receipt() -> tuple[Path, bytes] | None:
    """A file among numba's own, and what it holds if they are for this source and machine. None without a cache."""
    kernels = _kernels()
    if not kernels or not (folder := kernels[0]._cache.cache_path):
        return None
    versions = sorted({kernel._cache._cache_file._version for kernel in kernels})
    machine = kernels[0].targetctx.codegen().magic_tuple()
    file = Path(folder, f"all.{sys.implementation.cache_tag}.nbi")
    return file, hashlib.sha256(repr((versions, machine)).encode()).digest()


def kernels_are_missing() -> bool:
    """Whether the disk has a place for compiled kernels, and lacks some."""
    if not (receipt := _receipt()):
        return False
    with suppress(OSError):
        return receipt[0].read_bytes() != receipt[1]
    return True


def note_kernels_compiled() -> None:
    if receipt := _receipt():
        receipt[0].write_bytes(receipt[1])


@contextmanager
def interpreting_kernels(wait: Callable[[], None]) -> Iterator[None]:
    """While another process compiles them. A call that is too large to interpret calls `wait`, to outlast this block.

    The results are the same either way, so work that is under way at the end just goes on with compiled kernels.
    """

    def once_compiled(kernel: Any, *arguments: Any) -> Any:
        wait()
        return kernel(*arguments)

    def stand_in(kernel: Any, *arguments: Any) -> Callable[..., Any]:
        return partial(interpret if _is_small(arguments) else once_compiled, kernel)

    kernels, worth_a_thread = _kernels(), jit.WORTH_A_THREAD
    jit.WORTH_A_THREAD = sys.maxsize  # so that whoever waits is the caller, who can say so and be stopped
    for kernel in kernels:
        kernel._compile_for_args = partial(stand_in, kernel)  # numba calls what this returns, if it has no code yet
    try:
        yield
    finally:
        jit.WORTH_A_THREAD = worth_a_thread
        has_failed = kernels_are_missing()
        for kernel in kernels:
            if has_failed:  # perhaps on a full disk; and processes that write together can mix up numba's files
                kernel._cache.save_overload = lambda *_: None
            del kernel._compile_for_args


def share_compiling(claims: Path) -> None:
    """With another process that is given this folder, and makes the same calls.

    The first to need a kernel compiles it, and alone writes its files. The other interprets it, and so gets ahead.
    """

    @cache
    def is_mine(kernel: Any) -> bool:
        with suppress(FileExistsError):
            (claims / f"{kernel.__module__}.{kernel.__name__}").touch(exist_ok=False)
            return True
        return False

    def for_call(kernel: Any, compiled: Callable[..., Any], *arguments: Any) -> Any:
        return compiled(*arguments) if is_mine(kernel) else partial(interpret, kernel)

    def to_disk(kernel: Any, save: Callable[..., None], *arguments: Any) -> None:
        if is_mine(kernel):  # another's is compiled here too if one of ours calls it, and cannot wait
            save(*arguments)

    for kernel in _kernels():
        kernel._compile_for_args = partial(for_call, kernel, kernel._compile_for_args)
        kernel._cache.save_overload = partial(to_disk, kernel, kernel._cache.save_overload)


def _is_small(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_small, value))
    return not isinstance(value, np.ndarray) or value.size <= MOST_INTERPRETED

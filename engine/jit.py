"""Compiling kernels with numba, and running one on all cores."""

import hashlib
import os
import re
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config  # its settings are made at import, unseen by type checkers
THREADS: int = min(_config.NUMBA_NUM_THREADS, 8)  # honours the CPU affinity and NUMBA_NUM_THREADS
WORTH_A_THREAD = 40_000  # cells of work; below this, waking a thread costs more than it saves
LONG_WORK = 4_000_000  # cells; from here on, the work gives way to other people's clicks
PATIENT = "patient-kernel"


def _give_way() -> None:
    if sys.platform == "linux":  # where each thread has a priority of its own
        os.nice(10)


_pool = ThreadPoolExecutor(os.cpu_count(), "kernel")
_patient_pool = ThreadPoolExecutor(os.cpu_count(), PATIENT, _give_way)


@cache
def _digest(path: str) -> bytes:
    """A hash of a source file and of every engine file that it imports."""
    source = Path(path).read_text(encoding="utf-8")
    imported = re.findall(r"^from (engine\.[\w.]+) import", source, re.MULTILINE)
    digests = [_digest(str(sys.modules[name].__file__)) for name in imported]
    return hashlib.sha256(b"".join([source.encode(), *digests])).digest()


class _Stamped:
    """numba watches only a kernel's own file, so a cached caller would go stale when a callee changed."""

    _py_file: str

    def get_source_stamp(self) -> bytes:
        return _digest(self._py_file)


class GivenFolder(_Stamped, caching.UserProvidedCacheLocator): ...


class BesideSource(_Stamped, caching.InTreeCacheLocator): ...


class UserFolder(_Stamped, caching.UserWideCacheLocator): ...


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use and keep on disk. Kernels release the GIL, and divide as numpy does."""
    _config.CACHE_LOCATOR_CLASSES = f"{__name__}.GivenFolder,{__name__}.BesideSource,{__name__}.UserFolder"
    options = {"_nrt": True, "forceinline": False} | options  # or they would be inherited from the first caller
    return cast("Function", numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))


def helper(function: Function) -> Function:
    """A kernel that only other kernels call: leaving out its Python wrapper shortens the first start."""
    return kernel(function, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def inlined(function: Function) -> Function:
    """A helper for inner loops. It may not allocate, and in return its arrays are not reference-counted."""
    return kernel(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, _nrt=False)


def in_parallel(task: Callable[..., object], cells: int, *arguments: object) -> None:
    """Call task(part, parts, *arguments) for each part. Parts must write to different places."""
    parts = THREADS if cells >= WORTH_A_THREAD else 1
    if cells >= LONG_WORK and not threading.current_thread().name.startswith(PATIENT):
        for future in [_patient_pool.submit(task, part, parts, *arguments) for part in range(parts)]:
            future.result()
        return
    futures = [_pool.submit(task, part, parts, *arguments) for part in range(1, parts)]
    task(0, parts, *arguments)
    for part, future in enumerate(futures, 1):
        if future.cancel():  # the pool is busy with somebody else's tree: do not queue behind it
            task(part, parts, *arguments)
        else:
            future.result()

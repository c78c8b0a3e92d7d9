"""Compiling kernels with numba, and running one on all cores."""

import hashlib
import os
import re
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config  # its settings are made at import, unseen by type checkers
THREADS: int = min(_config.NUMBA_NUM_THREADS, 8)  # honours the CPU affinity and NUMBA_NUM_THREADS
WORTH_A_THREAD = 40_000  # cells of work; below this, waking a thread costs more than it saves
LONG_WORK = 4_000_000  # cells; from here on, the work gives way to other people's clicks
PATIENT = "patient-kernel"


def lower_priority() -> None:
    if sys.platform == "linux":  # where each thread has a priority of its own
        os.nice(10)


_is_a_part = ContextVar("is_a_part", default=False)  # of work that has the other cores already
_pool = ThreadPoolExecutor(os.cpu_count(), "kernel")
_patient_pool = ThreadPoolExecutor(os.cpu_count(), PATIENT, lower_priority)


@cache
def _source(root: Path, module: str) -> tuple[str, list[str]]:
    """A module's text, and the modules of its own package that it imports."""

    def file(name: str) -> Path:
        path = root.joinpath(*name.split("."))
        return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")

    text, package = file(module).read_text(encoding="utf-8"), module.partition(".")[0]
    imported = re.findall(rf"^import ({package}\b[\w.]*)", text, re.MULTILINE)
    for origin, names in re.findall(rf"^from ({package}\b[\w.]*) import (\([^)]*|.*)", text, re.MULTILINE):
        inside = {path.stem for path in root.joinpath(*origin.split(".")).glob("*")}  # if it is a package
        imported += [f"{origin}.{name}" if name in inside else origin for name in re.findall(r"\w+", names)]
    return text, imported


@cache
def _stamp(root: Path, module: str) -> bytes:
    """A hash of a module and of all that it imports, however indirectly."""
    modules = [module]
    for each in modules:
        modules += sorted(set(_source(root, each)[1]) - set(modules))
    return hashlib.sha256("".join(_source(root, each)[0] for each in modules).encode()).digest()


def _keep_on_disk(compiled: Any) -> None:
    """numba watches only a kernel's own file, so a cached caller would go stale when a callee changed.

    Its own way to give another stamp is a global setting, which would change the caching of other people's code.
    """
    file, module = Path(compiled.py_func.__code__.co_filename), compiled.py_func.__module__
    try:
        compiled.enable_caching()
    except RuntimeError:  # no folder can be written to, so each process compiles for itself
        return
    index = compiled._cache._cache_file
    index._source_stamp = _stamp(file.parents[module.count(".") + (file.stem == "__init__")], module)
    # Only the version is compared before the index is unpickled, which fails if a type in it has since moved.
    index._version = index._version, index._source_stamp
    index.save = partial(_save, index, index.save)


def _save(index: Any, save: Callable[..., None], *entry: object) -> None:
    """numba lists a file before writing it. Until then, or after a kill, an old one of that name would pass for it."""
    if not index._load_index():
        for old in Path(index._cache_path).glob(index._data_name_pattern.replace("{number:d}", "*")):
            old.unlink(missing_ok=True)
    save(*entry)


def kernel(function: Function, nogil: bool = True, **options: Any) -> Function:
    """Compile on first use and keep on disk. Kernels release the GIL, and divide as numpy does."""
    # The first two would otherwise be inherited from the first caller.
    options = {"_nrt": True, "forceinline": False, "no_cfunc_wrapper": True} | options
    compiled = numba.njit(nogil=nogil, error_model="numpy", **options)(function)
    if compiled is not function:  # as it is under NUMBA_DISABLE_JIT
        _keep_on_disk(compiled)
    return cast("Function", compiled)


def brief(function: Function) -> Function:
    """A kernel that keeps the GIL, because handing it to a waiting thread and back would take longer than the work."""
    return kernel(function, nogil=False)


def brief_and_unmanaged(function: Function) -> Function:
    return kernel(function, nogil=False, _nrt=False)


def helper(function: Function) -> Function:
    """A kernel that only other kernels call: leaving out its Python wrapper shortens the first start."""
    return kernel(function, no_cpython_wrapper=True)


def unmanaged(function: Function) -> Function:
    """A kernel that may neither allocate nor return arrays. It counts no references, which would be slow in a loop."""
    return kernel(function, _nrt=False)


def inlined(function: Function) -> Function:
    """An unmanaged helper for inner loops, which is compiled into each caller."""
    return kernel(function, no_cpython_wrapper=True, forceinline=True, _nrt=False)


def _add_pair(_: Any, target: Any, at: Any, first: Any, second: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pair = ir.Constant(ir.VectorType(ir.DoubleType(), 2), None)
        for lane in range(2):
            pair = builder.insert_element(pair, arguments[2 + lane], ir.IntType(32)(lane))
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        place = builder.bitcast(builder.gep(start, [arguments[1]]), pair.type.as_pointer())
        builder.store(builder.fadd(builder.load(place, align=8), pair), place, align=8)

    return numba.void(numba.float64[::1], numba.uint64, numba.float64, numba.float64), write


add_pair: Callable[[Any, int, float, float], None] = cast("Any", intrinsic(_add_pair))
"""In a kernel: add to target[at] and target[at + 1] with one instruction, which numba would not find by itself."""


def in_parallel(task: Callable[..., object], cells: int, *arguments: object) -> None:
    """Call task(part, parts, *arguments) for each part. Parts must write to different places."""
    if cells < WORTH_A_THREAD or _is_a_part.get():
        task(0, 1, *arguments)
        return

    def run(part: int) -> None:
        before = _is_a_part.set(True)
        try:
            task(part, THREADS, *arguments)
        finally:
            _is_a_part.reset(before)

    if cells >= LONG_WORK and not threading.current_thread().name.startswith(PATIENT):
        for future in [_patient_pool.submit(run, part) for part in range(THREADS)]:
            future.result()
        return
    futures = [_pool.submit(run, part) for part in range(1, THREADS)]
    run(0)
    for part, future in enumerate(futures, 1):
        if future.cancel():  # the pool is busy with somebody else's tree: do not queue behind it
            run(part)
        else:
            future.result()

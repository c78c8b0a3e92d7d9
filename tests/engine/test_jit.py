"""Kernels kept on disk."""

import importlib
import os
import sys

import numba
import pytest
from numba.core import caching

from engine import jit

CALLER = "from engine.jit import kernel\n{}\n\n@kernel\ndef answer():\n    return {}\n"


def test_other_code_is_cached_as_numba_caches_it():
    assert os.environ.get("NUMBA_CACHE_LOCATOR_CLASSES", "") == numba.config.CACHE_LOCATOR_CLASSES
    assert type(numba.njit(cache=True)(lambda: 1)._cache._impl.locator).__module__ == caching.__name__


@pytest.mark.parametrize(
    ("imports", "value"),
    [
        ("from toy.inner.constants import VALUE", "VALUE"),
        ("from toy.inner import (\n    constants,\n)", "constants.VALUE"),
        ("from toy.inner import VALUE", "VALUE"),
        ("import toy.inner.constants", "toy.inner.constants.VALUE"),
    ],
)
def test_a_kernel_is_loaded_until_a_module_that_it_imports_changes(imports, value, tmp_path, monkeypatch):
    inner = tmp_path / "toy" / "inner"
    inner.mkdir(parents=True)
    (inner.parent / "__init__.py").write_text("")
    (inner / "__init__.py").write_text("from toy.inner.constants import VALUE\n")
    (inner.parent / "caller.py").write_text(CALLER.format(imports, value))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def started_with(number):
        (inner / "constants.py").write_text(f"VALUE = {number}\n")
        jit._source.cache_clear()
        jit._stamp.cache_clear()
        answer = importlib.import_module("toy.caller").answer
        result = answer(), bool(answer.stats.cache_hits)
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        return result

    assert [started_with(number) for number in (1, 1, 2)] == [(1, False), (1, True), (2, False)]
    with monkeypatch.context() as killed:  # between listing the new code and writing it
        killed.setattr(caching.IndexDataCacheFile, "_save_data", lambda *_: None)
        started_with(3)
    assert started_with(3) == (3, False)

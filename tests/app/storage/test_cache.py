import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from app.storage.cache import MOST_TRANSIENT, OVERHEAD, Cache
from engine.memo import MOST_RESULTS, Memo


def test_the_cache_is_bounded_and_frees_runs_before_what_they_rest_on():
    cache, entry = Cache(4 * (OVERHEAD + 8)), np.zeros(1)
    for key in [("data",), ("data", "task"), *(("data", "task", str(run)) for run in range(100))]:
        cache.put(key, entry)
    assert [run for run in range(100) if cache.get(("data", "task", str(run))) is not None] == [98, 99]
    assert cache.get(("data",)) is entry
    huge = cache.put(("other",), np.zeros(10**6))
    assert (cache.get(("other",)) is huge, cache.get(("data",))) == (True, None)


def test_what_is_remembered_on_an_entry_counts_toward_the_bound():
    cache = Cache(10**7)
    for run in range(100):
        cache.put((str(run),), Memo()).fetch("folds", lambda: [("a fold", np.zeros(10**6, np.uint8))])
    assert sum(cache.get((str(run),)) is not None for run in range(100)) == 9


def test_a_memo_keeps_only_its_latest_results():
    memo = Memo()
    for key in range(100):
        memo.fetch(key, lambda: np.zeros(1))
    assert (memo.nbytes, memo.fetch(99, list), memo.fetch(0, list)) == (8 * MOST_RESULTS, [0], [])


def test_transient_entries_push_out_only_one_another():
    cache = Cache((MOST_TRANSIENT + 5) * (OVERHEAD + 8))
    table = cache.put(("table",), np.zeros(1))
    for page in range(3 * MOST_TRANSIENT):
        cache.fetch(("other", page), lambda: b"page", transient=True)
    assert cache.get(("table",)) is table
    assert sum(cache.get(("other", page)) is not None for page in range(3 * MOST_TRANSIENT)) == MOST_TRANSIENT
    huge = cache.put(("table", "run"), np.zeros(10**7))
    cache.fetch(("table", "page"), lambda: b"page", transient=True)
    assert cache.get(("table", "run")) is huge


def test_threads_that_ask_together_share_one_making_and_a_failure_is_not_kept():
    cache, made, together = Cache(10**6), [], threading.Barrier(8)

    def make():
        made.append(threading.Event().wait(0.02))
        return b"page"

    def ask(_):
        together.wait()
        return cache.fetch(("key",), make)

    with pytest.raises(ZeroDivisionError):
        cache.fetch(("key",), lambda: 1 / 0)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(ask, range(8))) == {b"page"}
    assert len(made) == 1


def test_a_thread_says_so_before_it_waits_for_anothers_making():
    making, waiting = threading.Event(), threading.Event()
    cache = Cache(10**6, before_waiting=waiting.set)

    def make():
        making.set()
        return b"waited for" if waiting.wait(10) else b"unnoticed"

    cache.fetch(("alone",), bytes)
    assert not waiting.is_set()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(cache.fetch, ("key",), make)
        making.wait(10)
        assert cache.fetch(("key",), bytes) == b"waited for"

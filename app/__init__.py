"""The web application: JSON and page routes over one service layer."""

import ctypes
import sys
from contextlib import suppress

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8

# glibc would keep what a thread frees for that thread alone, yet hand back arrays that the next level of a tree
# needs again. This must be said before any thread starts.
if sys.platform == "linux":
    with suppress(AttributeError):  # another C library
        for option in (M_ARENA_MAX, 1), (M_MMAP_THRESHOLD, 32 << 20), (M_TRIM_THRESHOLD, 128 << 20):
            ctypes.CDLL(None).mallopt(*option)

"""The web application: JSON and page routes over one service layer."""

import ctypes
import sys
from contextlib import suppress

M_ARENA_MAX = -8

# glibc would keep what each thread frees for that thread alone. This must be said before any thread starts.
if sys.platform == "linux":
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)

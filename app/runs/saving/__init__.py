"""A run with its data in one file, to be opened on any server. docs/exports.md gives the format.

The engine's kernels check no bounds, so nothing in a file is trusted: its tables (table.py), its settings and roles
(run.py) and every step of its history (`verify_events`) are verified first.
"""

from app.runs.saving.archive import SUFFIX, is_saved_run
from app.runs.saving.run import Saved, load, save

__all__ = ["SUFFIX", "Saved", "is_saved_run", "load", "save"]

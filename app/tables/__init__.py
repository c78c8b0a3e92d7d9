"""Files in, typed tables out. docs/data.md states the rules.

A file becomes a grid of text (sources), the grid a header and a body (layout), and the body columns (kinds).
"""

from app.tables.column import Column
from app.tables.leaks import likely_leaks
from app.tables.model import About, Bar, ColumnInfo, Finding, Kind, Limits, Mend, ReadOptions
from app.tables.reader import read_table
from app.tables.table import Table
from app.tables.writer import csv_options, to_csv

__all__ = [
    "About",
    "Bar",
    "Column",
    "ColumnInfo",
    "Finding",
    "Kind",
    "Limits",
    "Mend",
    "ReadOptions",
    "Table",
    "csv_options",
    "likely_leaks",
    "read_table",
    "to_csv",
]

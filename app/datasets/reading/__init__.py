"""Files in, typed tables out. docs/data.md states the rules.

A file becomes a grid of text (sources), the grid a header and a body (layout), and the body columns (kinds).
"""

from app.config import ReadLimits
from app.datasets.reading.leaks import likely_leaks
from app.datasets.reading.model import About, Bar, ColumnInfo, Finding, Fix, ReadOptions
from app.datasets.reading.reader import read_table
from app.datasets.reading.table import FileTable
from app.datasets.reading.writer import csv_options, to_csv
from engine import Column, Kind

__all__ = [
    "About",
    "Bar",
    "Column",
    "ColumnInfo",
    "FileTable",
    "Finding",
    "Fix",
    "Kind",
    "ReadLimits",
    "ReadOptions",
    "csv_options",
    "likely_leaks",
    "read_table",
    "to_csv",
]

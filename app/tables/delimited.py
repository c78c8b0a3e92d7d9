"""CSV, TSV and pasted text."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from app.errors import Refusal
from app.tables.grid import SPARE_ROWS, Grid, gather
from app.tables.model import Limits, ReadOptions

SEPARATORS = ",;\t|"
SAMPLE = 6000  # characters, for detecting the dialect
SEP_LINE = re.compile(r'"?sep=([,;\t| ])"?[,;\t]*\n', re.I)
NOT_TABLE_LINE = re.compile(r"^(?:```|#).*\n", re.M)
# polars is fifteen times as fast as the csv module, but takes only files that are quoted and filled by the book.
FAST_FROM = 50_000  # characters


def read_delimited(text: str, options: ReadOptions, limits: Limits) -> Grid:
    separator = options.separator
    if hint := SEP_LINE.match(text):
        separator, text = separator or hint[1], text[hint.end() - 1 :]  # an empty line keeps the row numbers
    separator, quote, escape = _dialect(text, separator)
    if separator == " ":
        text, separator = _spaced(text)
    if quote not in text:
        limits.check_shape(text.count("\n") - text.count("\n\n"), 1, SPARE_ROWS)
    regular = _quoted_by_the_book(text, separator, quote)
    if regular and len(text) > FAST_FROM and (cells := _read_even(text, separator, quote, limits)) is not None:
        return Grid(cells, separator=separator)
    if not regular:
        text = re.sub(f"{quote} +(?=[{separator}\n])", quote, text)
    cells, widths = gather(_rows(text, separator, quote, None if regular else escape), limits)
    return Grid(cells, widths, separator=separator)


def _dialect(text: str, separator: str | None) -> tuple[str, str, str | None]:
    """The separator, the quote and the escape character."""
    from clevercsv import Detector  # slow to import

    head = text[: 20 * SAMPLE].lstrip("\n")
    end = head.find("\n", max(SAMPLE, 2 * head.find("\n")))
    head = head[:end] if end > 0 else head
    sample = NOT_TABLE_LINE.sub("", head) or head
    lines = [line for line in sample.split("\n") if line.strip()]
    # A separator is on most lines; a comma in a title or in a few labels is not one.
    present = [separator] if separator else [s for s in SEPARATORS if 2 * sum(s in x for x in lines) > len(lines)]
    if not present:
        return next((s for s in SEPARATORS if lines and s in lines[0]), " "), '"', None
    if len(present) > 1 and (on_every_line := [s for s in present if all(s in line for line in lines)]):
        present = on_every_line
    if len(present) == 1 and "'" not in sample and "\\" not in sample:
        return present[0], '"', None
    found = Detector().detect(sample, delimiters=present)
    if found is None or not found.delimiter:
        return present[0], '"', None
    single = found.quotechar == "'" and _quoted_by_the_book(text, found.delimiter, "'")  # as Weka saves CSV
    return found.delimiter, "'" if single else '"', "\\" if found.escapechar == "\\" else None


def _spaced(text: str) -> tuple[str, str]:
    """Text copied from a page: columns are set apart by wide gaps if every line has them, else by any space."""
    lines = [line.strip() for line in text.split("\n")]
    if len({len(re.findall("  +", line)) for line in lines if line} - {0}) == 1 and all("  " in x for x in lines if x):
        return re.sub("  +", "\t", "\n".join(lines)), "\t"
    return "\n".join(lines), " "


def _quoted_by_the_book(text: str, separator: str, quote: str) -> bool:
    """Whether quotes only ever enclose whole fields, as in RFC 4180."""
    if quote not in text:
        return True
    field = f"(?:{quote}(?:[^{quote}]|{quote}{quote})*{quote}|[^{quote}{separator}\n]*)"
    return bool(pl.Series([text]).str.contains(rf"\A{field}(?:[{separator}\n]{field})*\z")[0])


def _read_even(text: str, separator: str, quote: str, limits: Limits) -> pl.DataFrame | None:
    """The cells, if every line that is not empty has as many fields as the first."""
    if separator == " ":
        return None
    first = text[: text.find("\n", FAST_FROM) + 1 or None]
    width = len(next(filter(None, _rows(first, separator, quote, None)), []))
    limits.check_shape(0, width)
    most = min(limits.rows, limits.cells // max(width, 1)) + SPARE_ROWS
    try:
        cells = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            quote_char=quote,
            schema={str(i): pl.String for i in range(width)},
            missing_columns="insert",
            n_rows=most + 1,
        )
    except pl.exceptions.PolarsError:
        return None
    limits.check_shape(cells.height, width, SPARE_ROWS)
    # polars fills a short row in silence. Each separator either ends a field or is inside one, so count them.
    inside = 0
    if quote in text:
        inside = int(np.sum(cells.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0)))
    empty_lines = len(re.findall(r"\n(?=\n)", text)) + text.startswith("\n") if "\n\n" in text or text[0] == "\n" else 0
    return cells if text.count(separator) - inside == (width - 1) * (cells.height - empty_lines) else None


def _rows(text: str, separator: str, quote: str, escape: str | None) -> Iterator[list[str]]:
    rows = csv.reader(
        io.StringIO(text), delimiter=separator, quotechar=quote, escapechar=escape, skipinitialspace=True, strict=True
    )
    number = 0
    try:
        for number, row in enumerate(rows, 1):  # noqa: B007
            yield row
    except csv.Error as error:
        if "limit" in str(error):
            cause = f"a cell of more than {csv.field_size_limit():,} characters, or a quote that is never closed"
        else:
            cause = "a quote that does not close at the end of its cell"
        raise Refusal(
            f"Row {number + 1} has {cause}. Put the whole cell in quotes, and double any quote inside it."
        ) from None

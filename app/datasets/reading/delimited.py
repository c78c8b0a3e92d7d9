"""CSV, TSV and pasted text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from app.config import ReadLimits
from app.datasets.reading.grid import SPARE_ROWS, Grid, gather
from app.datasets.reading.header import YES_OR_NO
from app.datasets.reading.model import ReadOptions
from app.errors import Refusal
from app.web.jobs import giving_way
from engine import Ints, forms

SEPARATORS = ",;\t|"
SAMPLE = 6000  # characters, for detecting the dialect
SEP_LINE = re.compile(r'"?sep=([,;\t| ])"?[,;\t]*\n', re.IGNORECASE)
NOT_TABLE_LINE = re.compile(r"^(?:(?:```|#).*|[-=+:| ]+)\n", re.MULTILINE)
NAMES = re.compile(r"(?:\w+ )?names? *\n[^\d\n,;\t|]+(?:, [^\d\n,;\t|]+)?\n[^\d\n;\t|]+$", re.IGNORECASE | re.MULTILINE)
WIDE_GAP = re.compile(r"[ \t]{2,}|\t")
FEW_LABELS = 6
CHUNK = HEAD = 1 << 20  # bytes
BLOCK = 16  # chunks that polars reads at once, each time from a copy
LONGEST_CELL = csv.field_size_limit()
LONG_CELL = f"a cell of more than {LONGEST_CELL // 1024} kB"


def head_of(data: bytes) -> str:
    """Enough of a text in UTF-8 to tell its kind. A large file is not decoded whole, which would copy it."""
    return data[:HEAD].decode(errors="ignore")


def read_delimited(data: bytes, options: ReadOptions, limits: ReadLimits) -> Grid:
    """polars is fifteen times as fast as the csv module, but takes only files that are quoted by the book."""
    given: str | None = options.separator
    if hint := SEP_LINE.match(head_of(data)):
        given, data = given or hint[1], data[data.index(b"\n") :]  # an empty line keeps the row numbers
    if not given and NAMES.match(head_of(data)):
        given = "\t"  # their commas and spaces set nothing apart
    separator, quote, escape = _dialect(data, given)
    if separator == " " or (separator == "\t" and not given and _is_aligned(_sample(data))):
        limits.check_shape(data.count(b"\n"), 1, SPARE_ROWS)
        text, separator = _spaced(data.decode())
        data = text.encode()
        if separator == " " and not given and _is_one_column(_sample(data)):
            separator = "\t"
    if not _quoted_by_the_book(data, separator, quote):
        data = re.sub(f"{quote} +(?=[{separator}\n])".encode(), quote.encode(), data)
    elif separator != " ":
        return Grid(*read_regular(data, separator, quote, limits), separator=separator)
    return Grid(*gather(_rows(data.decode(), separator, quote, escape), limits), separator=separator)


def _sample(data: bytes) -> list[str]:
    """The first lines that may belong to the table."""
    head = head_of(data)[: 20 * SAMPLE].lstrip("\n")
    end = head.find("\n", max(SAMPLE, 2 * head.find("\n")))
    head = head[:end] if end > 0 else head
    return [line for line in (NOT_TABLE_LINE.sub("", head) or head).split("\n") if line.strip()]


def _dialect(data: bytes, separator: str | None) -> tuple[str, str, str | None]:
    """The separator, the quote and the escape character."""
    lines = _sample(data)
    sample = "\n".join(lines)
    present = [separator] if separator else [s for s in SEPARATORS if _may_separate(s, lines)]
    if not present:
        return next((s for s in SEPARATORS if lines and s in lines[0]), " "), '"', None
    if len(present) > 1 and (on_every_line := [s for s in present if all(s in line for line in lines)]):
        present = on_every_line
    if len(present) == 1 and "'" not in sample and "\\" not in sample:
        return present[0], '"', None
    from clevercsv import Detector  # slow to import

    found = Detector().detect(sample.replace("\0", ""), delimiters=present)
    if found is None or not found.delimiter:
        return present[0], '"', None
    single = found.quotechar == "'" and _quoted_by_the_book(data, found.delimiter, "'")  # as Weka saves CSV
    return found.delimiter, "'" if single else '"', "\\" if found.escapechar == "\\" else None


def _may_separate(mark: str, lines: list[str]) -> bool:
    """A separator is on most lines, or on all below the titles. A comma in a title or in a few labels is none."""
    count = sum(mark in line for line in lines)
    return 2 * count > len(lines) or (count > 2 and all(mark in line for line in lines[-count:]))


def _is_aligned(lines: list[str]) -> bool:
    """Whether tabs only line the columns up, by twos or along with runs of spaces."""
    bare = [re.sub('"[^"]*"', "x", line).strip() for line in lines]
    is_even = any(len({len(split(line)) for line in bare}) == 1 for split in (WIDE_GAP.split, str.split))
    has_runs = 2 * sum(re.search(r"\S  +\S", line) is not None for line in bare) > len(bare)
    return is_even and (
        has_runs or (any("\t\t" in line for line in bare) and len({line.count("\t") for line in bare}) > 1)
    )


def _spaced(text: str) -> tuple[str, str]:
    """Text copied from a page: columns are set apart by wide gaps if every line has them, else by any space."""
    lines = [line.strip() for line in text.split("\n")]
    gaps = {len(WIDE_GAP.findall(line)) for line in lines if line}
    if len(gaps) == 1 and gaps != {0}:
        return WIDE_GAP.sub("\t", "\n".join(lines)), "\t"
    return "\n".join(lines).replace("\t", " "), " "


def _is_one_column(lines: list[str]) -> bool:
    """Names or sentences have spaces too. A table has many columns, one of numbers, or a last one of a few labels."""
    rows = [re.findall(r'"[^"]*"|\S+', line) for line in lines[1:]]
    [(width, count)] = Counter(map(len, rows)).most_common(1) or [(0, 0)]
    if 3 * count < 2 * len(rows):
        return True
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    if not 1 < width < 5 or any(2 * sum(map(forms.is_quantity, column)) > count for column in columns):
        return False
    last = {cell.lower() for cell in columns[-1]}
    is_few = len(last) <= min(FEW_LABELS, max(2 * count // 3, 2)) and " " in lines[0]  # one word is one name
    return not (is_few or last & YES_OR_NO)


def _quoted_by_the_book(data: bytes, separator: str, quote: str) -> bool:
    """Whether quotes only ever enclose whole fields, as in RFC 4180."""
    if quote.encode() not in data:
        return True
    field = f"(?:{quote}(?:[^{quote}]|{quote}{quote})*{quote}|[^{quote}{separator}\n]*)"
    return bool(pl.Series([data]).cast(pl.String).str.contains(rf"\A{field}(?:[{separator}\n]{field})*\z")[0])


def read_regular(data: bytes, separator: str, quote: str, limits: ReadLimits) -> tuple[pl.DataFrame, Ints]:
    widths, ends = _widths(data, separator, quote, limits)
    # A header of our own sets the width, and keeps polars from looking at the file's start for one.
    header = separator.join(map(str, range(widths.max()))).encode()
    bounds = pairwise([0, *(end for end in ends[BLOCK::BLOCK] if end < len(data)), len(data)])
    blocks = (b"\n".join([header, memoryview(data)[start:end]]) for start, end in giving_way(bounds))
    cells = pl.concat(pl.read_csv(block, separator=separator, quote_char=quote, infer_schema=False) for block in blocks)
    if len(data) > LONGEST_CELL:
        too_long = cells.select(pl.any_horizontal(pl.all().str.len_bytes() > LONGEST_CELL)).to_series()
        if too_long.any():
            raise Refusal(f"Row {(too_long.arg_max() or 0) + 1} has {LONG_CELL}. Shorten it, or remove its column.")
    return cells, widths


def _widths(data: bytes, separator: str, quote: str, limits: ReadLimits) -> tuple[Ints, list[int]]:
    """How many fields each row has, and where each chunk's last row ends.

    polars fills a short row in silence, and would meet a limit too late.
    """
    widths, last_ends, rows, widest = [], list[int](), 0, 1
    quotes = fields = 0  # quotes so far, and separators in the row that a chunk leaves unfinished
    for start in giving_way(range(0, len(data), CHUNK)):
        chunk = np.frombuffer(memoryview(data)[start : start + CHUNK], np.uint8)
        marks, separators, ends = (np.flatnonzero(chunk == ord(mark)) for mark in (quote, separator, "\n"))
        if quotes % 2 or len(marks):
            separators, ends = (at[(quotes + np.searchsorted(marks, at)) % 2 == 0] for at in (separators, ends))
        counts = np.diff(np.searchsorted(separators, ends), prepend=-fields, append=len(separators))
        widths.append(counts[:-1] + 1)
        last_ends += (start + ends[-1:] + 1).tolist()
        quotes, fields = quotes + len(marks), counts[-1]
        rows, widest = rows + len(ends), max(widest, counts.max() + 1)
        limits.check_shape(rows, widest, SPARE_ROWS)
    return np.concatenate([*widths, np.array([] if data.endswith(b"\n") else [fields + 1], np.int64)]), last_ends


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
            cause = f"{LONG_CELL}, or a quote that is never closed"
        else:
            cause = "a quote that does not close at the end of its cell"
        raise Refusal(
            f"Row {number + 1} has {cause}. Put the whole cell in quotes, and double any quote inside it."
        ) from None

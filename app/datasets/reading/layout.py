"""Find the table in a grid: its header, its names, and the rows that are not data."""

from dataclasses import dataclass, field
from itertools import pairwise
from operator import gt

import numpy as np
import polars as pl

from app.datasets.reading.grid import Grid
from app.datasets.reading.header import HEAD_ROWS, Row, Start, find_start
from app.datasets.reading.model import Finding, ReadOptions, check, fix, note
from app.datasets.reading.names import joinings, tidy_names, with_new_names
from app.datasets.reading.row_rules import RowRule, Rows, declared, flags_of, not_data
from app.errors import Refusal
from engine import Bools, Ints, counted, forms, listed, quoted

DECORATION = r"^(?:```.*|[:+| ]*[-=]{2,}[-=+:| ]*|:-:?|-:)$"  # a code fence, or the rule under a header
NO_DATA = "The table has a header but no rows of data. Add at least one row below the column names."
TOO_LONG = "Put quotes around a cell that holds the separator, or remove the extra cells."


@dataclass
class Body:
    """The rows of data. It starts as all of a grid, and loses what turns out to be something else."""

    frame: pl.DataFrame  # stripped, and null where blank
    row_numbers: Ints
    widths: Ints
    header_row: int = 0
    has_row_names: bool = False  # in a first column, for which the header has no cell
    names: list[str] = field(default_factory=list)  # apart, since polars takes a name such as * for a pattern
    renamed_from: dict[str, str] = field(default_factory=dict)
    unnamed: set[str] = field(default_factory=set)
    left_out: dict[int, str] = field(default_factory=dict)  # by row number, what to say after "The row"
    declared: ReadOptions = field(default_factory=ReadOptions)  # what the file says of its columns
    findings: list[Finding] = field(default_factory=list)

    def keep(self, rows: Bools | slice) -> None:
        self.frame = self.frame[rows] if isinstance(rows, slice) else self.frame.filter(pl.Series(rows))
        self.row_numbers, self.widths = self.row_numbers[rows], self.widths[rows]

    def leave_out(self, reasons: dict[int, str]) -> None:
        self.left_out |= reasons
        if reasons:
            self.keep(~np.isin(self.row_numbers, list(reasons)))


def find_body(grid: Grid, options: ReadOptions, long_rows_refused: bool = True) -> Body:
    """The grid's cells are tidied in place, since a copy could be large."""
    written = grid.cells.head(HEAD_ROWS)
    grid.cells = _stripped(grid.cells)
    body = Body(grid.cells, grid.numbers, grid.row_widths, declared=grid.declared)
    if (nothing := holds_nothing(body.frame)).any():
        body.keep(~nothing)
    _drop_rows(body, options.drop_rows)
    if body.frame.is_empty():
        raise Refusal("The table is empty. It needs a row of column names and at least one row of data.")
    header, width = _take_header(body, grid, options, written)
    described = {} if grid.is_named or options.keep_all_rows else _apply_row_rules(body, header, options.keep_rows)
    _check_long_rows(body, width, refused=long_rows_refused or width == 1)
    if body.frame.is_empty():
        raise Refusal(NO_DATA)

    used = [i for i, cells in enumerate(body.frame) if header[i] or cells.null_count() < len(cells)]
    body.findings += _short_rows(body, used[-1] + 1)
    body.frame = body.frame[:, used]
    _name_columns(body, [header[i] for i in used], {code: [row[i] for i in used] for code, row in described.items()})
    _rename(body, options.renamed({}).rename)
    return body


def _stripped(frame: pl.DataFrame) -> pl.DataFrame:
    """With null where blank. Most columns need nothing, and are shared rather than copied."""
    ends = (pl.all().cast(pl.Binary).bin.get(at, null_on_oob=True).reinterpret(signed=True) for at in (0, -1))
    first, last = (end.min() <= ord(" ") for end in ends)  # as signed bytes, all but ASCII are below 0
    changes = frame.select(first | last | (pl.all().str.len_bytes().min() == 0))
    untidy = pl.col([changed.name for changed in changes if changed.item()])
    return frame.with_columns(untidy.str.strip_chars(forms.SPACES).replace("", None))


def _rename(body: Body, rename: dict[str, str]) -> None:
    body.names, body.renamed_from = with_new_names(body.names, rename), {new: old for old, new in rename.items()}
    body.unnamed, body.declared = {rename.get(name, name) for name in body.unnamed}, body.declared.renamed(rename)


def _name_columns(body: Body, header: Row, described: dict[str, Row]) -> None:
    """`described` has the rows that were left out, by their rule's code."""
    blank = [None] * len(header)
    types, roles = described.get("types"), described.get("roles", blank)
    header, types, roles = flags_of(header) or (header, types, roles)
    header = [name or option for name, option in zip(header, described.get("survey", blank), strict=True)]
    body.names, renamed = tidy_names(header)
    if any(header):
        body.unnamed = {name for name, cell in zip(body.names, header, strict=True) if not cell}
        body.findings += [note("names", f"Blank or repeated column names became {listed(renamed)}.")] * bool(renamed)
    if types:
        body.declared = declared(body.names, types, roles)


def holds_nothing(frame: pl.DataFrame) -> Bools:
    """Which rows are empty or mere decoration. Each column is asked only about the rows still in doubt."""
    doubt = np.arange(frame.height)
    for cells in frame.get_columns():
        if len(doubt):
            part = cells if len(doubt) == frame.height else cells.gather(doubt)
            doubt = doubt[part.str.contains(DECORATION).fill_null(True).to_numpy()]
    nothing = np.zeros(frame.height, np.bool_)
    nothing[doubt] = True
    return nothing


def _drop_rows(body: Body, asked: list[int]) -> None:
    if rows := np.intersect1d(body.row_numbers, asked).astype(int).tolist() if asked else []:
        body.leave_out(dict.fromkeys(rows, "was left out, as asked"))
        body.findings.append(note("dropped", f"Row {rows[0]}{_more(rows)} was left out, as asked.", row=rows[0]))


def _take_header(body: Body, grid: Grid, options: ReadOptions, written: pl.DataFrame) -> tuple[list[str | None], int]:
    """The header's cells, one for each of the frame's columns, and how many columns the table has."""
    start = Start(0, True) if grid.is_named else _start(body, options.header_row, written)
    is_wordy = start.is_header and grid.separator == " " and _has_more_words(body, start.at)
    if options.header_row is None:
        body.findings += _header_findings(body, start._replace(sure=start.sure or is_wordy))
    header: list[str | None] = list(body.frame.row(start.at)) if start.is_header else []
    width = int(body.widths[start.at] if header else np.median(body.widths[start.at :]))
    body.header_row = int(body.row_numbers[start.at]) if header else 0
    body.keep(slice(start.at + start.is_header, None))
    if body.frame.is_empty():
        raise Refusal(NO_DATA)
    if options.names:
        header, width = list(options.names), len(options.names)
        if width > body.frame.width:
            raise Refusal(f"{counted(width, 'name')} were given for {counted(body.frame.width, 'column')}.")
    elif header and _has_row_names(body, width):
        header, width, body.has_row_names = [None, *header[:-1]], width + 1, True
    elif is_wordy:
        body.findings.append(_wordy_header(body, list(filter(None, header))))
        header, width = [], int(body.widths.max())
    return header + [None] * (body.frame.width - len(header)), width


def _start(body: Body, header_row: int | None, written: pl.DataFrame) -> Start:
    if header_row is None:
        seconds = dict(enumerate(written.to_series(min(1, written.width - 1)), 1))
        numbers = body.row_numbers[: HEAD_ROWS + 1].tolist()
        styles = [((seconds.get(this) or "").startswith(" "), below - this > 1) for this, below in pairwise(numbers)]
        apart = [any(map(gt, this, below)) for this, below in pairwise(styles)]
        return find_start(body.frame.head(HEAD_ROWS).rows(), apart)
    if header_row and header_row not in body.row_numbers:
        raise Refusal(f"Row {header_row} is empty or left out, so it cannot be the header. Choose a row with names.")
    return Start(int(np.searchsorted(body.row_numbers, header_row)), header_row > 0)


def _header_findings(body: Body, start: Start) -> list[Finding]:
    findings, top, row = [], int(body.row_numbers[0]), int(body.row_numbers[start.at])
    if start.at:
        title = quoted(next(filter(None, body.frame.row(0))))
        message = f"The table starts at row {row}. Left out above it: {counted(start.at, 'row')}, beginning {title}."
        fixes = [fix(f"Use row {top} as the header", header_row=top)]
        fixes += [] if start.is_header else [fix(f"Read row {top} as data", header_row=0)]
        findings.append(note("title", message, *fixes, row=top))
    if not start.is_header:
        message = f"Row {row} looks like data, not column names, so the columns are numbered."
        findings.append(check("no_header", message, fix(f"Use row {row} as the header", header_row=row), row=row))
    elif not start.sure:
        cells = listed(filter(None, body.frame.row(start.at)), 3)
        message = f"Row {row} ({cells}) was taken as the header, but it may be data."
        as_data = fix("Read it as data", header_row=0, drop_rows=body.row_numbers[: start.at].tolist())
        findings.append(check("header", message, as_data, fix("It is the header", header_row=row), row=row))
    return findings


def _has_row_names(body: Body, header_width: int) -> bool:
    """R's write.table gives the column of row names no place in the header."""
    frame = body.frame
    if header_width < 2 or frame.width != header_width + 1 or (body.widths != frame.width).any():
        return False
    names = frame.to_series(0)
    if frame.to_series(header_width).null_count() == frame.height or names.n_unique() < frame.height:
        return False
    serial = names.cast(pl.Int64, strict=False)
    return serial.null_count() == frame.height or serial.to_list() == list(range(1, frame.height + 1))


def _has_more_words(body: Body, at: int) -> bool:
    return bool(1 < body.widths[at + 1 :].max(initial=0) < body.widths[at])


def _wordy_header(body: Body, words: list[str]) -> Finding:
    """Where spaces set the columns apart, nothing shows which words make one name."""
    width, below = int(body.widths.max()), int(body.row_numbers[0])
    message = (
        f"The header in row {body.header_row} has {len(words)} words, but the rows have {width} cells, so the columns "
        "are numbered. Which words belong together? A name of several words can also be put in quotes."
    )
    fixes = [fix(" | ".join(names)[:120], names=names) for names in joinings(words, width)]
    return check("header_words", message, *fixes, fix(f"Use row {below} as the header", header_row=below))


def _apply_row_rules(body: Body, header: list[str | None], kept: list[int]) -> dict[str, Row]:
    """Leave out what is not data. Gives the first such row of each code."""
    rows, by_rule, keep = Rows(body.frame, header), dict[RowRule, list[int]](), set(kept)
    for at, rule in not_data(rows).items():
        if body.row_numbers[at] not in keep:
            by_rule.setdefault(rule, []).append(at)
    reasons: dict[int, str] = {}
    for rule, indices in by_rule.items():
        numbers, cells = body.row_numbers[indices].tolist(), listed(filter(None, rows[indices[0]]), 3)
        reasons |= dict.fromkeys(numbers, rule.what)
        message = f"Row {numbers[0]} {rule.what} ({cells}), and was left out{_more(numbers).removesuffix(',')}."
        body.findings.append(note(rule.code, message, fix("Keep it as data", keep_rows=numbers), row=numbers[0]))
    body.leave_out(reasons)
    return {rule.code: rows[indices[0]] for rule, indices in reversed(by_rule.items())}


def _more(rows: list[int]) -> str:
    return f", with {len(rows) - 1:,} more," if rows[1:] else ""


def _check_long_rows(body: Body, width: int, refused: bool) -> None:
    if width >= body.frame.width:
        return
    reasons = {}
    for at in body.frame[:, width:].select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true():
        reason = f"has {body.widths[at]} cells, but the table has {counted(width, 'column')}"
        if refused:
            raise Refusal(f"Row {body.row_numbers[at]} {reason}. {TOO_LONG}")
        reasons[int(body.row_numbers[at])] = reason
    body.leave_out(reasons)


def _short_rows(body: Body, width: int) -> list[Finding]:
    short = body.row_numbers[body.widths < width].tolist()
    if not short:
        return []
    message = (
        f"Row {short[0]} has fewer cells than the table's {width} columns"
        + (f", as do {len(short) - 1:,} more" if short[1:] else "")
        + ". The last cells were taken as missing."
    )
    fixes = [fix("Leave out the short rows", drop_rows=short)] if len(short) <= 1000 else []
    if len(short) == len(body.row_numbers):  # what was taken for the header may be a title
        fixes = [fix(f"Use row {short[0]} as the header", header_row=short[0])]
    return [check("short_rows", message, *fixes, row=short[0])]

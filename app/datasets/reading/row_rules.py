"""Rows under the header that are not data. Each rule is a short test, and a line in one of the lists at the end."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from app.datasets.reading.header import Row, holds_quantities
from app.datasets.reading.model import ReadOptions
from app.datasets.reading.quantities import read_quantities
from engine import Floats, forms

FEWEST_ROWS = 4  # in a smaller table nothing stands out
MOST_EDGE_ROWS = 10
MOST_SUBTOTALS = 1000

TOTAL = r"(?i)(?:^|\s)(?:sub-?)?(?:totals?|sum|summe|gesamt|totale|totaal|suma|итого|合计|合計)(?:$|[\s:])"
STATISTIC = re.compile(
    r"(?:overall )?(?:average|avg|mean|median|min(?:imum)?|max(?:imum)?|count|n|sd|sem?|std|variance|range"
    r"|st(?:d|andard)?\.? ?dev(?:iation)?|mittelwert|durchschnitt|moyenne|promedio|gemiddelde)[.:]?",
    re.IGNORECASE,
)
REMARK = re.compile(r"[*#(†]|(?:sources?|notes?)\b|.*:(?: |$)", re.IGNORECASE)
SURVEY_CELL = re.compile(r".*\?|(?:Open-Ended )?Response")
# Orange's types and roles, with what they say of a column.
TYPES = {"continuous": None, "c": None, "time": None, "t": None, "discrete": "nominal", "d": "nominal"}
TYPES |= dict.fromkeys(("string", "s", "text"), "ignore")
ROLES = {"class": "target", "c": "target", "weight": "weight", "w": "weight"}
ROLES |= dict.fromkeys(("meta", "m", "ignore", "i"), "ignore")


class Rows:
    """What the rules look at."""

    def __init__(self, frame: pl.DataFrame, header: Row) -> None:
        self.frame, self.header, self.columns = frame, header, frame.get_columns()
        self.numeric = [holds_quantities(cells[1:-1].head(30).to_list()) for cells in self.columns]

    def __getitem__(self, at: int) -> Row:
        return self.frame.row(at) if 0 <= at < self.frame.height else [None] * self.frame.width

    def filled(self, at: int) -> dict[int, str]:
        """The row's cells that are not missing, by position."""
        return {i: cell for i, cell in enumerate(self[at]) if cell is not None and cell not in forms.MARKERS}

    def words(self, at: int) -> list[str]:
        return [cell for cell in self.filled(at).values() if not forms.is_quantity(cell)]

    def label(self, at: int) -> str:
        return next(iter(self.words(at)), "")

    def is_unique(self, at: int, words_only: bool = False) -> bool:
        """Whether no other row has any of its cells."""
        cells = ((i, cell) for i, cell in self.filled(at).items() if not (words_only and forms.is_quantity(cell)))
        return all((self.columns[i] == cell).sum() == 1 for i, cell in cells)

    def numbers(self, at: int, others: slice) -> Iterator[tuple[Floats, float]]:
        """For each number in the row, those of the other rows, and itself."""
        for i in filter(self.numeric.__getitem__, self.filled(at)):
            found = read_quantities(pl.concat([self.columns[i][others], self.columns[i][at : at + 1]]), ())
            if found and found.form.holds == "number":
                values = next(iter(found.readings.values()))
                yield values[:-1][np.isfinite(values[:-1])], float(values[-1])


def is_import_ids(rows: Rows, at: int) -> bool:
    """The third row of a Qualtrics export."""
    return rows.label(at).startswith('{"ImportId"')


def is_questions(rows: Rows, at: int) -> bool:
    cells = rows.filled(at)
    asked = [
        SURVEY_CELL.fullmatch(cell) or forms.name_key(cell) == forms.name_key(rows.header[i] or "")
        for i, cell in cells.items()
    ]
    is_few_labels = any(2 * rows.columns[i].head(100).n_unique() < len(rows.columns[i][:100]) + 2 for i in cells)
    if is_import_ids(rows, at + 1) or "Open-Ended Response" in cells.values():  # Qualtrics, or SurveyMonkey
        return True
    return 2 * sum(map(bool, asked)) > len(cells) > 1 and is_few_labels and rows.is_unique(at, words_only=True)


def is_types(rows: Rows, at: int) -> bool:
    """Orange may list a column's labels in place of its type. Letters alone could be data."""
    cells = rows.filled(at)
    types = {i: cell for i, cell in cells.items() if cell in TYPES}
    if at or 2 * len(types) < len(cells) or any(" " not in cell for i, cell in cells.items() if i not in types):
        return False
    return any(cell in ("continuous", "discrete") or rows.numeric[i] for i, cell in types.items())


def is_roles(rows: Rows, at: int) -> bool:
    return at == 1 and is_types(rows, 0) and all(cell in ROLES or "=" in cell for cell in rows.filled(at).values())


def is_units(rows: Rows, at: int) -> bool:
    """Words over every column of numbers. One word beside data is a stray."""
    cells = rows.filled(at)
    units = [cell for i, cell in cells.items() if rows.numeric[i]]
    return (
        bool(units)
        and not any(map(forms.is_quantity, units))
        and len(units) >= min(len(cells), 2)
        and rows.is_unique(at)
    )


def is_total(rows: Rows, at: int) -> bool:
    """A row that says so and nothing else, or whose numbers are the sums of the others."""
    says_so, words = re.search(TOTAL, rows.label(at)), rows.words(at)
    if says_so and words == list(rows.filled(at).values())[:1] and re.fullmatch(r"(?i)(?:grand )?\S+", words[0]):
        return rows.is_unique(at, words_only=True)
    if words and not (says_so or rows.is_unique(at, words_only=True)):
        return False
    others = slice(0, at) if 2 * at >= rows.frame.height else slice(at + 1, None)
    return _adds_up(rows, at, others, fewest_columns=1 if says_so else 2, fewest_rows=3)


def is_statistic(rows: Rows, at: int) -> bool:
    """Average is also a label, so it takes gaps, a neighbour of its kind or the right numbers."""
    if not _is_rare_statistic(rows, rows.label(at)):
        return False
    if any(re.search(TOTAL, label) or _is_rare_statistic(rows, label) for label in map(rows.label, (at - 1, at + 1))):
        return True
    if rows.words(at)[1:] or len(rows.label(at)) < 3:
        return False
    if None in rows[at]:
        return True
    found = [_summarises(value, above) for above, value in rows.numbers(at, slice(0, at)) if len(above)]
    return all(found) and len(found) * at >= 2 * FEWEST_ROWS + 1


def is_footnote(rows: Rows, at: int) -> bool:
    """A remark in the first cell alone. A name there, with every value missing, is data."""
    first, *others = rows[at]
    if first is None or not others or any(others) or forms.is_quantity(first) or not rows.is_unique(at):
        return False
    usual = max(len(cell.split()) for cell in ["", *rows.columns[0][: at // 2 + 1].head(100).drop_nulls()])
    return bool(REMARK.match(first)) or len(first.split()) > max(usual + 1, 2)


def repeated_headers(rows: Rows) -> list[int]:
    named = [(cells, name) for cells, name in zip(rows.columns, rows.header, strict=True) if name is not None]
    if len(named) < 2:
        return []
    at = np.flatnonzero(named[0][0].eq_missing(named[0][1]).to_numpy())
    for cells, name in named[1:]:
        if len(at):
            at = at[cells.gather(at).eq_missing(name).to_numpy()]
    # Where the names are also labels, these rows are data.
    if len(at) and any((cells == name).sum() > len(at) for cells, name in named):
        return []
    return [int(i) for i in at]


def subtotals(rows: Rows) -> list[int]:
    """Rows that say total, and add up the rows since the last of them."""
    texts = [cells for cells, numeric in zip(rows.columns[:2], rows.numeric, strict=False) if not numeric]
    said = sorted({at for cells in texts for at in cells.str.contains(TOTAL).arg_true().head(MOST_SUBTOTALS)})
    return [at for last, at in zip([-1, *said], said, strict=False) if _adds_up(rows, at, slice(last + 1, at), 1, 2)]


def _adds_up(rows: Rows, at: int, others: slice, fewest_columns: int, fewest_rows: int) -> bool:
    """Where one column will do, the others may hold averages."""
    columns = 0
    for above, value in rows.numbers(at, others):
        with np.errstate(all="ignore"):
            fits = np.count_nonzero(above) >= fewest_rows and math.isclose(above.sum(), value, rel_tol=1e-6)
        if not fits and fewest_columns > 1:
            return False
        columns += bool(fits)
    return columns >= fewest_columns


def _is_rare_statistic(rows: Rows, label: str) -> bool:
    return bool(STATISTIC.fullmatch(label)) and sum((cells == label).sum() for cells in rows.columns) == 1


def _summarises(value: float, above: Floats) -> bool:
    with np.errstate(all="ignore"):
        figures = above.mean(), np.median(above), above.min(), above.max(), len(above)
    return any(math.isclose(value, figure, rel_tol=0.01, abs_tol=0.05 if value % 1 else 0.5) for figure in figures)


class RowRule(NamedTuple):
    code: str
    what: str  # after "Row 3"


AT_TOP: dict[Callable[[Rows, int], bool], RowRule] = {
    is_types: RowRule("types", "gives the columns' types"),
    is_roles: RowRule("roles", "gives the columns' roles"),
    is_import_ids: RowRule("survey", "holds a survey's import ids"),
    is_questions: RowRule("survey", "holds a survey's questions"),
    is_units: RowRule("units", "looks like a row of units"),
    is_total: RowRule("total", "looks like a row of totals"),
}
AT_FOOT: dict[Callable[[Rows, int], bool], RowRule] = {
    is_statistic: RowRule("total", "looks like a summary of the rows above"),
    is_total: RowRule("total", "looks like a row of totals"),
    is_footnote: RowRule("footnote", "looks like a note"),
}
ANYWHERE: dict[Callable[[Rows], list[int]], RowRule] = {
    repeated_headers: RowRule("repeated_header", "repeats the header"),
    subtotals: RowRule("total", "looks like a row of totals"),
}


def not_data(rows: Rows) -> dict[int, RowRule]:
    """By the row's index. From each end, rows are taken until one is data."""
    found = {at: rule for find, rule in ANYWHERE.items() for at in find(rows)}
    count = rows.frame.height
    ends = (AT_TOP, range(count - FEWEST_ROWS + 1)), (AT_FOOT, range(count - 1, FEWEST_ROWS - 2, -1))
    for rules, indices in ends:
        for at in indices[:MOST_EDGE_ROWS]:
            rule = found.get(at) or next((rule for fits, rule in rules.items() if fits(rows, at)), None)
            if rule is None:
                break
            found[at] = rule
    return dict(sorted(found.items()))


def declared(names: list[str], types: Row, roles: Row) -> ReadOptions:
    """What Orange's types and roles say."""
    kinds: dict[str, Any] = {name: TYPES.get(kind or "c", "nominal") for name, kind in zip(names, types, strict=True)}
    said = {name: ROLES.get(role or "") for name, role in zip(names, roles, strict=True)}
    target = next((name for name in names if said[name] == "target"), None)
    kinds |= {name: "ignore" for name in names if said[name] in ("ignore", "weight")}
    if weight := next((name for name in names if said[name] == "weight"), None):
        kinds[weight] = "weight"
    if target and kinds[target]:
        kinds[target] = "nominal"
    return ReadOptions(target=target, kinds={name: kind for name, kind in kinds.items() if kind})


def flags_of(header: Row) -> tuple[Row, Row, Row] | None:
    """The names, types and roles in a header such as cD#buy, C#age, which is Orange's other form."""
    found = [re.fullmatch(r"(?:([cmiw]?)([CDST]?)#(?=\S))?(.*)", cell or "", re.DOTALL) for cell in header]
    roles, types, names = zip(*(each.groups("") for each in filter(None, found)), strict=True)
    if sum(map(bool, roles)) + sum(map(bool, types)) < 2:
        return None
    plain = [name if role or kind else cell for name, role, kind, cell in zip(names, roles, types, header, strict=True)]
    return plain, [kind.lower() for kind in types], roles

"""Columns that name or number rows rather than describe them. Distinct numbers alone are never a reason: prices are."""

import re
from collections.abc import Callable

import numpy as np

from app.datasets.reading.draft import Draft
from engine import numerals

ID_NAME = re.compile(
    r"(?:.* )?(?:id|uuid|guid|identifier)|id .*|[rt]id|idx|index|key|ticket|serial|(?:\w+ )?name|e ?mail"
)
NUMBERED_NAME = re.compile(
    r"(?:row|record|ticket|serial|order|invoice|customer|account|roll|case|s|sl|sr) ?(?:no|nr|num|number)"
)
# These also name other things, so nearly every value must differ.
CODE_NAME = re.compile(
    r"(?!.*(?:aid|\bbid|acid|lipid|liquid|fluid|solid|valid|humid|grid|oid)$).*id"
    r"|.+ (?:no|nr|num|number|code|key|ref)|\w{3,}(?:no|nr)|code|ref|reference|ssn|mrn|sku|isbn|phone"
)
COUNTER_NAME = re.compile(r"|no|nr|num|number|row|day|case|obs|example|instance|record|sample|order")
INDEX_NAME = re.compile("rownames|unnamed 0|index level 0")
MEASURE_NAME = re.compile(
    r"\b(?:years?|age|time|timestamp|date|weeks?|months?|hours?|x|t|price|amount|cost|value|revenue|sales|income|population)\b"
)

NEARLY_ALL = 0.9
FEWEST_IN_SERIES = 4
FEWEST_IN_FIRST_COLUMN = 10  # a short 1, 2, 3 is as likely to be an exercise's attribute
FEWEST_ANYWHERE = 50
FEWEST_LABELS = 20  # fewer, all different, may be meant
PROSE_WORDS = 4


def is_named_so(draft: Draft, _: int) -> bool:
    if draft.distinct < 3 or not (draft.labels is not None or is_whole(draft)):
        return False
    name = name_words(draft)
    if ID_NAME.fullmatch(name) or NUMBERED_NAME.fullmatch(name):
        return 2 * draft.distinct >= draft.cells.count()
    return bool(CODE_NAME.fullmatch(name) or draft.source_name.endswith("#")) and _nearly_all_differ(draft)


def is_serial_code(draft: Draft, _: int) -> bool:
    """One prefix and a number, as in D1, D2, D3."""
    if draft.labels is None or not _nearly_all_differ(draft):
        return False
    prefixes = draft.cells.drop_nulls().head(1000).str.extract(r"^([^0-9]{1,20})[0-9]+$").str.to_lowercase()
    return max(prefixes.drop_nulls().unique_counts(), default=0) >= NEARLY_ALL * len(prefixes) - 0.5


def is_counter(draft: Draft, position: int) -> bool:
    """1, 2, 3, though some rows are blank or gone. In the first column, it may also have been sorted by another."""
    name, rows = name_words(draft), draft.cells.count()
    if not is_whole(draft) or not _nearly_all_differ(draft) or MEASURE_NAME.search(name):
        return False
    if INDEX_NAME.fullmatch(name):
        return True
    low, high = draft.levels[[0, -1]]
    steps = np.diff(draft.values[~np.isnan(draft.values)])
    in_order = max((steps >= 0).mean(), (steps <= 0).mean()) >= NEARLY_ALL
    is_dense = high - low < 1.25 * len(draft.cells)
    if COUNTER_NAME.fullmatch(name) or (position == 0 and name == "column 1" and low <= 2):
        return is_dense or (in_order and rows >= FEWEST_IN_FIRST_COLUMN and high - low < 4 * rows)
    if position == 0 and low <= 2 and rows >= (FEWEST_IN_FIRST_COLUMN if in_order else FEWEST_ANYWHERE):
        return bool(is_dense)
    return bool(is_dense and in_order and rows >= FEWEST_ANYWHERE)


def is_long_code(draft: Draft, _: int) -> bool:
    """Digits padded with zeros, or nine or more and always as many. Amounts are rounder, and vary in length."""
    if not is_whole(draft) or not _nearly_all_differ(draft) or draft.distinct < FEWEST_LABELS:
        return False
    low, high = (f"{value:.0f}" for value in draft.levels[[0, -1]])
    is_moment = (len(low) in (10, 13, 16, 19) and high[0] == "1") or (len(low) in (12, 14) and low[:2] in ("19", "20"))
    is_long = low.isdecimal() and len(low) == len(high) >= 9 and not is_moment and (draft.levels % 100).any()
    if is_long and draft.distinct >= FEWEST_ANYWHERE and not MEASURE_NAME.search(name_words(draft)):
        return True
    return draft.kind == "nominal" and draft.first("^0[0-9]") is not None


def is_free_text(draft: Draft, _: int) -> bool:
    """Labels that mostly occur once, or many sentences that do."""
    if not draft.labels or draft.left_out:
        return False
    counts = np.bincount(draft.values[~np.isnan(draft.values)].astype(np.int64))
    once = np.flatnonzero(counts == 1)
    if len(once) >= FEWEST_LABELS and 2 * len(once) > len(draft.cells):
        return True
    is_prose = len(once) > 0 and np.median([len(draft.labels[code].split()) for code in once[:100]]) >= PROSE_WORDS
    return bool(is_prose) and (len(once) >= FEWEST_LABELS or len(once) == counts.sum() >= FEWEST_IN_FIRST_COLUMN)


IDENTIFIER_RULES: dict[Callable[[Draft, int], bool], str] = {
    is_named_so: "its name marks it as an identifier",
    is_serial_code: "it is a serial code, so an identifier",
    is_counter: "it only counts the rows, so it is an identifier",
    is_long_code: "it is a different code in nearly every row, so an identifier",
    is_free_text: "its text is seldom the same in two rows, so a tree could only learn it by rote",
}


def identifier(draft: Draft, position: int) -> str | None:
    """Why the column is an identifier, if it is one."""
    return next((why for fits, why in IDENTIFIER_RULES.items() if fits(draft, position)), None)


def name_words(draft: Draft) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", draft.source_name[:100]))).lower()


def is_whole(draft: Draft) -> bool:
    is_bare = draft.labels is None and draft.form.holds == "number" and not draft.form.unit
    return is_bare and draft.distinct > 0 and bool(np.isfinite(draft.levels).all()) and numerals.is_whole(draft.levels)


def _nearly_all_differ(draft: Draft) -> bool:
    return draft.distinct >= max(NEARLY_ALL * draft.cells.count(), FEWEST_IN_SERIES)

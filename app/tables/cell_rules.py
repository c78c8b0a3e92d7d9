"""Cells among numbers that do not mean what they seem to. Each rule looks for one kind, mends it and says so."""

import re
from collections.abc import Callable
from decimal import Decimal

import numpy as np
import polars as pl

from app.tables.draft import FEW_VALUES, Draft
from app.tables.model import counted, listed, mend, quoted
from app.tables.numerals import is_whole, spell_number
from app.tables.quantities import ABBREVIATED, FEW_WORDS
from app.tables.series import all_match, distinct

FEW_STRAYS, RARE_STRAYS = 0.1, 0.02  # shares of a column
MOST_CODES = 2000  # distinct values: with more, it is a measure
EXACT_INTEGERS = 2.0**53
SERIAL_DATES = 32_874, 51_136  # 1990 and 2040
NO_VALUE = re.compile(
    r"(?:not |un)(?:known|recorded|available|applicable|given|stated|measured)|no (?:data|answer)|refused|tb[acd]|unk"
    r"|don.?t know|prefer not to say|missing|n\.?/?a\.?|null|nan|\?+",
    re.IGNORECASE,
)
BOUND = re.compile(r"([<>≤≥]=?) ?(\D*?)(-?\d+(?:[.,]\d+)?)(\D*)")
ISO_DATE = r"^([0-9]{4})-([0-9]{2})-([0-9]{2})"


def lists_answers(cells: pl.Series) -> bool:
    """Whether the cells are ticked options, such as 3 and 1,2: in order, and mostly also ticked alone."""
    if not all_match(cells, "[1-9][0-9]?(?:, ?[1-9][0-9]?)*"):
        return False
    ticks = [[int(option) for option in cell.split(",")] for cell in distinct(cells)[:MOST_CODES]]
    alone, lists = {tick[0] for tick in ticks if not tick[1:]}, [tick for tick in ticks if tick[1:]]
    options = {option for tick in lists for option in tick}
    if sum(len(tick) > 2 for tick in lists) > 1 or (len(lists) < 10 and any(tick[2:] for tick in lists)):
        return True
    in_order = all(tick[0] < tick[1] for tick in lists)
    return in_order and len({tick[1] for tick in lists}) > 1 and 4 * len(options & alone) >= 3 * len(options)


def answers(draft: Draft) -> None:
    if draft.form.holds != "number" or not (draft.form.decimal == "," or len(draft.strays())):
        return
    if draft.given_kind == "numeric" or not lists_answers(draft.cells):
        return
    row, cell = draft.cell(draft.first(",") or 0)
    doubt = f"In {quoted(draft.name)}, {quoted(cell)} (row {row}) may be several answers, or have a decimal comma."
    if len(draft.strays()):
        draft.take_as_text()
    elif draft.given_kind or draft.options.decimal:
        return
    elif draft.separator == ";":
        draft.check(
            "answers", f"{doubt} It was read as a number.", draft.as_kind("Use it as categories", "nominal"), row=row
        )
    else:
        draft.take_as_codes()
        draft.check(
            "answers", f"{doubt} It was read as a category.", draft.as_kind("Read it as numbers", "numeric"), row=row
        )


def given_markers(draft: Draft) -> None:
    if markers := [marker for marker in draft.given_markers if marker not in draft.never_missing]:
        draft.take_as_missing(markers)


def accounts(draft: Draft) -> None:
    """Brackets are a minus, and beside them a dash is zero."""
    if draft.form.holds != "number" or not (draft.levels[:1] < 0).any() or (at := draft.first(r"\(")) is None:
        return
    row, cell = draft.cell(at)
    message = f"In {quoted(draft.name)}, {quoted(cell)} (row {row}) was read as {spell_number(draft.values[at])}"
    if "-" in draft.markers_met:
        draft.markers_met = [marker for marker in draft.markers_met if marker != "-"]
        draft.respell({"-": "0"})
        missing = mend("Take the dash as missing", missing_in={draft.name: ["-"]})
        draft.note("accounts", f"{message}, and a dash as 0, as in accounts.", missing, row=row)
    else:
        draft.note("accounts", f"{message}, as in accounts.", row=row)


def bounds(draft: Draft) -> None:
    """<0.1 lies just under 0.1, so that a threshold between them falls on the limit. 1, 2 and >2 are labels."""
    if not len(at := draft.strays()):
        return
    is_measure = draft.distinct > FEW_VALUES or (draft.distinct > 2 and not is_whole(draft.levels))
    if not is_measure or draft.form.holds != "number" or draft.given_kind in ("nominal", "ordinal"):
        return
    spellings = {}
    for found in filter(None, map(BOUND.fullmatch, distinct(draft.raw.gather(at))[:MOST_CODES])):
        sign, before, digits, after = found.groups()
        limit = Decimal(re.sub(f"[^-0-9{draft.form.decimal}]", "", digits).replace(",", "."))
        step = Decimal(1).scaleb(int(limit.as_tuple().exponent) - 2) * {"<": -1, ">": 1}.get(sign, 0)
        spellings[found[0]] = before + f"{limit + step:f}".replace(".", draft.form.decimal) + after
    readable = ~np.isnan(draft.form.parse(pl.Series(list(spellings.values()), dtype=pl.String)))
    if spellings := {old: new for (old, new), fits in zip(spellings.items(), readable, strict=True) if fits}:
        draft.respell(spellings)
        message = f"In {quoted(draft.name)}, {listed(spellings)} became {listed(spellings.values())}, by the limit."
        draft.note("bounds", message, mend("Take as missing", missing_in={draft.name: list(spellings)}))


def strays(draft: Draft) -> None:
    """A few words among many numbers are missing values. With more of them, or few numbers, all may be labels."""
    if not len(at := draft.strays()):
        return
    words, known, what = distinct(draft.cells.gather(at)), draft.cells.count() - len(at), draft.form.holds
    name, (row, cell), many_values = quoted(draft.name), draft.cell(at[0]), draft.distinct > FEW_VALUES
    draft.strays_met = words
    if draft.name in draft.options.strays_missing:
        draft.take_as_missing(words)
        draft.note("strays", f"In {name}, {counted(len(at), 'cell')} that held no {what} became missing.")
        return
    few = len(at) <= max(FEW_STRAYS * known, known >= 3)
    slips = many_values and few and (len(words) <= FEW_WORDS or len(at) <= RARE_STRAYS * known)
    more = f", nor {'is 1 more cell' if len(at) == 2 else f'are {len(at) - 1:,} more cells'}" * (len(at) > 1)
    message = f"{name} holds {what}s, but {quoted(cell)} in row {row} is not one{more}."
    mends = [mend(f"Take {listed(words, 3)} as missing", strays_missing=[draft.name])]
    if len(at) <= FEW_VALUES:
        rows = draft.row_numbers[at].tolist()
        mends.append(mend(f"Leave out {f'row {row}' if len(rows) == 1 else 'those rows'}", drop_rows=rows))
    mends.append(draft.as_kind("Use the column as categories", "nominal"))

    are_labels = draft.given_kind in ("nominal", "ordinal") or not set(words).isdisjoint(draft.never_missing)
    if known and not are_labels and (slips or all(map(NO_VALUE.fullmatch, words))):
        draft.take_as_missing(words)
        draft.check("strays", f"{message} {'They were' if more else 'It was'} taken as missing.", *mends[1:], row=row)
        return
    draft.refuse_numeric(at[0])
    draft.take_as_text()
    if not draft.given_kind and (few or (many_values and (known > len(at) or len(words) <= FEW_WORDS))):
        draft.left_out = f"it holds {what}s mixed with other text" if many_values else None
        meanwhile = f"Until that is mended, it is read as categories{' and left out of the attributes' * many_values}."
        draft.check("strays", f"{message} {meanwhile}", *mends, row=row)


def usual_markers(draft: Draft) -> None:
    if draft.markers_met:
        message = (
            f"Taken as missing among the {draft.form.holds}s of {quoted(draft.name)}: {listed(draft.markers_met)}."
        )
        draft.note("markers", message, mend("Keep as labels", not_missing={draft.name: draft.markers_met}))


def nines(draft: Draft) -> None:
    """-999 far below the rest is a code for missing. 999 far above it may be, or may be a price or a cap."""
    if draft.form.holds != "number" or draft.distinct < 4:
        return
    for code, others in ((draft.levels[0], draft.levels[1:]), (draft.levels[-1], draft.levels[:-1])):
        if not re.fullmatch(r"-?9{2,}(\.9+)?", spell_number(code)):
            continue
        at, low, high = np.flatnonzero(draft.values == code), float(others[0]), float(others[-1])
        (row, cell), is_far = draft.cell(at[0]), max(low - code, code - high) > high - low
        if cell in draft.never_missing or not (is_far or code < 0 <= low):
            continue
        where = f"In {quoted(draft.name)}, {quoted(cell)} ({counted(len(at), 'cell')}) lies far from the other values"
        keep = mend("Keep it as a number", not_missing={draft.name: [cell]})
        if code < min(low, 0):
            draft.take_as_missing([cell])
            draft.note("nines", f"{where}, and was taken as missing.", keep, row=row)
        elif code > 0 and len(at) > 1:
            missing = mend("Take it as missing", missing_in={draft.name: [cell]})
            draft.check("nines", f"{where}. It may be a code for a missing value.", missing, keep, row=row)


def swapped_dates(draft: Draft) -> None:
    """A spreadsheet that expects the other order converts the days up to 12, swapped, and leaves the rest as text."""
    order, swap = draft.form.date_order, draft.options.swap_dates.get(draft.name)
    if order not in ("dmy", "mdy") or swap is False or (at := draft.first(ISO_DATE)) is None:
        return
    is_iso, dates = draft.cells.str.contains(ISO_DATE), draft.values.astype("timedelta64[D]") + np.datetime64(0, "D")
    is_early = pl.Series(dates - dates.astype("datetime64[M]") < np.timedelta64(12, "D"))
    converted, left = draft.cells.filter(is_iso).n_unique(), draft.cells.filter(~is_iso).n_unique()
    if not left or converted + left < 3 or (is_iso != is_early).any() or draft.first("^[0-9]*.?[a-zA-Z]") is not None:
        return
    row, cell = draft.cell(at)
    half = f"In {quoted(draft.name)}, a spreadsheet seems to have swapped day and month in dates such as {quoted(cell)}"
    keep = mend("Leave them as they are", swap_dates={draft.name: False})
    if swap or (converted >= 4 and left >= 2):  # by chance, once in a hundred
        written = "${2}/${3}/${1}" if order == "dmy" else "${3}/${2}/${1}"
        draft.raw, draft.cells = (cells.str.replace(ISO_DATE, written) for cells in (draft.raw, draft.cells))
        draft.set_values(draft.form.parse(draft.cells))
        draft.check("swapped", f"{half} (row {row}). They were swapped back.", keep, row=row)
    else:
        draft.check(
            "swapped", f"{half} (row {row}).", mend("Swap them back", swap_dates={draft.name: True}), keep, row=row
        )


def minutes_or_hours(draft: Draft) -> None:
    if draft.form.is_time and draft.first(":.*:") is not None and (at := draft.first("^[^:]*:[^:]*$")) is not None:
        row, cell = draft.cell(at)
        message = f"In {quoted(draft.name)}, {quoted(cell)} (row {row}) was read as hours and minutes."
        draft.check("times", f"{message} If it is minutes and seconds, write it as {quoted(f'0:{cell}')}.", row=row)


def leading_zeros(draft: Draft) -> None:
    if draft.form.holds != "number" or draft.given_kind == "numeric" or not is_whole(draft.levels):
        return
    if (at := draft.first("^0[0-9]+$")) is not None:
        _codes(draft, at, "starts with a zero")


def section_numbers(draft: Draft) -> None:
    """1.10 comes after 1.9, and is not 1.1. Amounts that keep a last zero also have 1.05, or 1.50."""
    if draft.given_kind == "numeric" or draft.distinct > MOST_CODES or is_whole(draft.levels):
        return
    if not all_match(draft.cells, r"[0-9]+(?:\.[1-4]?[0-9])?"):
        return
    cells = set(distinct(draft.cells))
    for cell in sorted(cells):
        if re.search(r"\.[1-4]0$", cell) and {cell[:-1], f"{cell[:-3]}.{int(cell[-2:]) - 1}"} & cells:
            _codes(draft, draft.first(f"^{re.escape(cell)}$") or 0, f"would be {cell[:-1]} as a number")
            return


def _codes(draft: Draft, at: int, why: str) -> None:
    row, cell = draft.cell(at)
    draft.take_as_codes()
    message = f"{quoted(draft.name)} was read as codes, since {quoted(cell)} in row {row} {why}."
    draft.note("codes", message, draft.as_kind("Read it as numbers", "numeric"), row=row)


def lost_digits(draft: Draft) -> None:
    if draft.kind != "numeric" or not (np.abs(draft.levels[[0, -1]] if draft.distinct else 0) >= EXACT_INTEGERS).any():
        return
    for at in np.flatnonzero(np.abs(draft.values) >= EXACT_INTEGERS)[:1000]:
        row, cell = draft.cell(at)
        if cell.lstrip("+-").isdecimal() and cell.lstrip("+") != f"{draft.values[at]:.0f}":
            draft.distinct = draft.cells.drop_nulls().n_unique()
            message = (
                f"{quoted(draft.name)} has more digits than a number can keep: {quoted(cell)} in row {row} loses its "
                "last ones, so close values cannot be told apart. Subtract a common offset, or use it as categories."
            )
            draft.check("digits", message, draft.as_kind("Use it as categories", "nominal"), row=row)
            return


def units(draft: Draft) -> None:
    name = quoted(draft.name)
    if draft.form.unit:
        draft.note("unit", f"{name} was read as numbers, without the {quoted(draft.form.unit)} in each cell.")
    if draft.form.abbreviated and (at := draft.first(ABBREVIATED)) is not None:
        row, cell = draft.cell(at)
        message = f"In {name}, {quoted(cell)} (row {row}) was read as {draft.values[at]:,.15g}."
        draft.note("abbreviated", message, draft.as_kind("Use it as categories", "nominal"), row=row)


def serial_dates(draft: Draft) -> None:
    """They split as the dates would, so a note will do."""
    if draft.form.holds != "number" or draft.form.unit or draft.kind != "numeric" or draft.distinct <= FEW_VALUES:
        return
    low, high = draft.levels[[0, -1]]
    is_narrow = high - low < 5 * 365 or re.search("date|day", draft.name.lower())
    if SERIAL_DATES[0] <= low and high < SERIAL_DATES[1] and is_narrow and (draft.levels % 10).any():
        date = np.datetime64("1899-12-30") + np.timedelta64(int(low), "D")
        message = f"{quoted(draft.name)} may hold dates as a spreadsheet counts them: {int(low)} would be {date}."
        draft.note("serial_dates", f"{message} To see dates in the tree, format the column as dates and save it again.")


CELL_RULES: list[Callable[[Draft], None]] = [
    answers,
    given_markers,
    accounts,
    bounds,
    strays,  # from here on, every cell is missing or a value
    usual_markers,
    nines,
    swapped_dates,
    minutes_or_hours,
    leading_zeros,
    section_numbers,
    lost_digits,
    units,
    serial_dates,
]

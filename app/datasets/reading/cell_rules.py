"""Cells among numbers that do not mean what they seem to. Each rule looks for one kind, fixes it and says so."""

import re
from collections.abc import Callable
from itertools import takewhile

import numpy as np
import polars as pl

from app.datasets.reading.draft import FEW_VALUES, Draft
from app.datasets.reading.model import fix
from app.datasets.reading.quantities import ABBREVIATED, FEW_WORDS
from engine import counted, listed, numerals, quoted, series

FEW_STRAYS, RARE_STRAYS = 0.1, 0.02  # shares of a column
MOST_CODES = 2000  # distinct values: with more, it is a measure
EXACT_INTEGERS = 2.0**53
SERIAL_DATES = 32_874, 51_136  # 1990 and 2040
NO_VALUE = re.compile(
    r"(?:not |un)(?:known|recorded|available|applicable|given|stated|measured)|no (?:data|answer)|refused|tb[acd]|unk"
    r"|don.?t know|prefer not to say|missing|n\.?/?a\.?|null|nan|\?+",
    re.IGNORECASE,
)
NEGATIVE_CODE = re.compile(r"-(?:9+[5-9]|77+|88+)(?:\.9+|\.25)?")
ISO_DATE = r"^([0-9]{4})-([0-9]{2})-([0-9]{2})"


def ticked(cells: pl.Series) -> list[list[int]]:
    """The distinct cells as ticked options, such as 3 and 1,2, if they can be: several lists, with pairs in order."""
    if not series.all_match(cells, "[1-9][0-9]?(?:, ?[1-9][0-9]?)*"):
        return []
    ticks = [[int(option) for option in cell.split(",")] for cell in series.distinct(cells)[:MOST_CODES]]
    pairs, longer = [tick for tick in ticks if len(tick) == 2], [tick for tick in ticks if tick[2:]]
    in_order = all(a < b for a, b in pairs) and len({b for _, b in pairs}) > 1
    return ticks if in_order or len(longer) > (len(pairs) >= 10) else []


def answers(draft: Draft) -> None:
    if draft.form.holds != "number" or not (draft.form.decimal == "," or len(draft.strays())):
        return
    if draft.given_kind == "numeric" or not (ticks := ticked(draft.cells)):
        return
    row, cell = draft.cell(draft.first(",") or 0)
    doubt = f"In {quoted(draft.name)}, {quoted(cell)} (row {row}) may be several answers, or have a decimal comma."
    if len(draft.strays()):
        draft.take_as_text()
    elif draft.given_kind or draft.options.decimal:
        return
    elif draft.separator == ";":  # where decimal commas are usual, it takes options that are also ticked alone
        options, alone = {option for tick in ticks for option in tick}, [tick for tick in ticks if not tick[1:]]
        if 4 * len(alone) < 3 * len(options):
            return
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
    message = (
        f"In {quoted(draft.name)}, {quoted(cell)} (row {row}) was read as {numerals.spell_number(draft.values[at])}"
    )
    if "-" in draft.markers_met:
        draft.markers_met = [marker for marker in draft.markers_met if marker != "-"]
        draft.respell({"-": "0"})
        missing = fix("Take the dash as missing", missing_in={draft.name: ["-"]})
        draft.note("accounts", f"{message}, and a dash as 0, as in accounts.", missing, row=row)
    else:
        draft.note("accounts", f"{message}, as in accounts.", row=row)


def bounds(draft: Draft) -> None:
    """<0.1 among measurements is one of them. 1, 2 and >2 are labels."""
    if not len(at := draft.strays()):
        return
    is_measure = draft.distinct > FEW_VALUES or (draft.distinct > 2 and not numerals.is_whole(draft.levels))
    if draft.form.holds != "number" or (draft.given_kind != "numeric" and (draft.given_kind or not is_measure)):
        return
    spellings = numerals.past_limits(series.distinct(draft.raw.gather(at))[:MOST_CODES], draft.form.decimal)
    readable = ~np.isnan(draft.form.parse(pl.Series(list(spellings.values()), dtype=pl.String)))
    if spellings := {old: new for (old, new), fits in zip(spellings.items(), readable, strict=True) if fits}:
        draft.respell(spellings)
        read_as = f"{listed(spellings)} as {listed(spellings.values())}"
        message = f"Limits in {quoted(draft.name)} were read as numbers just past them: {read_as}."
        draft.note("bounds", message, fix("Take as missing", missing_in={draft.name: list(spellings)}))


def strays(draft: Draft) -> None:
    """A few words among many numbers are missing values. With more of them, or few numbers, all may be labels."""
    if not len(at := draft.strays()):
        return
    words, known, what = series.distinct(draft.cells.gather(at)), draft.cells.count() - len(at), draft.form.holds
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
    fixes = [fix(f"Take {listed(words, 3)} as missing", strays_missing=[draft.name])]
    if len(at) <= FEW_VALUES:
        rows = draft.row_numbers[at].tolist()
        fixes.append(fix(f"Leave out {f'row {row}' if len(rows) == 1 else 'those rows'}", drop_rows=rows))
    fixes.append(draft.as_kind("Use the column as categories", "nominal"))

    are_labels = draft.given_kind in ("nominal", "ordinal") or not set(words).isdisjoint(draft.never_missing)
    if known and not are_labels and (slips or all(map(NO_VALUE.fullmatch, words))):
        draft.take_as_missing(words)
        draft.check("strays", f"{message} {'They were' if more else 'It was'} taken as missing.", *fixes[1:], row=row)
        return
    draft.refuse_numeric(at[0])
    draft.take_as_text()
    if not draft.given_kind and (few or (many_values and (known > len(at) or len(words) <= FEW_WORDS))):
        draft.left_out = f"it holds {what}s mixed with other text" if many_values else None
        meanwhile = f"Until that is mended, it is read as categories{' and left out of the attributes' * many_values}."
        draft.check("strays", f"{message} {meanwhile}", *fixes, row=row)


def usual_markers(draft: Draft) -> None:
    if draft.markers_met:
        message = (
            f"Taken as missing among the {draft.form.holds}s of {quoted(draft.name)}: {listed(draft.markers_met)}."
        )
        draft.note("markers", message, fix("Keep as labels", not_missing={draft.name: draft.markers_met}))


def negative_codes(draft: Draft) -> None:
    """-999, or -99 and -98, far below the rest or beside no other negative number, are codes for missing."""
    if draft.form.holds != "number":
        return
    codes = list(takewhile(lambda value: NEGATIVE_CODE.fullmatch(numerals.spell_number(value)), draft.levels[:3]))
    if not codes or len(others := draft.levels[len(codes) :]) < 3:
        return
    (row, _), *_ = found = [draft.cell(np.argmax(draft.values == code)) for code in codes]
    cells, low, high = [cell for _, cell in found], float(others[0]), float(others[-1])
    if set(cells).isdisjoint(draft.never_missing) and (low >= 0 or low - codes[-1] > high - low):
        draft.take_as_missing(cells)
        message = f"Taken as missing in {quoted(draft.name)}, being far below its other values: {listed(cells)}."
        draft.note("missing_code", message, fix("Keep as numbers", not_missing={draft.name: cells}), row=row)


def doubtful_codes(draft: Draft) -> None:
    """999 far above the rest may be a code for missing, or a price or a cap. So may -1 below ages."""
    if draft.form.holds != "number" or draft.distinct < 4:
        return
    low, second, *_, last, high = map(float, draft.levels[[0, 1, -2, -1]])
    is_far = {high: re.fullmatch(r"9{2,}(\.9+)?", numerals.spell_number(high)) and high - last > last - low}
    is_far[low] = low in (-1, -9) and second > 0 and second - low > max((high - second) / 4, 2)
    for code in filter(is_far.get, is_far):
        at = np.flatnonzero(draft.values == code)
        row, cell = draft.cell(at[0])
        if cell not in draft.never_missing and (len(at) > 1 or draft.distinct <= FEW_VALUES < len(draft.values)):
            draft.check(
                "missing_code",
                f"In {quoted(draft.name)}, {quoted(cell)} ({counted(len(at), 'cell')}) lies far from the other values. "
                "It may be a code for a missing value.",
                fix("Take it as missing", missing_in={draft.name: [cell]}),
                fix("Keep it as a number", not_missing={draft.name: [cell]}),
                row=row,
            )


def swapped_dates(draft: Draft) -> None:
    """A spreadsheet that expects the other order converts the days up to 12, swapped, and leaves the rest as text."""
    order, swap = draft.form.date_order, draft.options.swap_dates.get(draft.name)
    if order not in ("dmy", "mdy") or swap is False or draft.first(ISO_DATE) is None:
        return
    is_iso, dates = draft.cells.str.contains(ISO_DATE), draft.values.astype("timedelta64[D]") + np.datetime64(0, "D")
    is_early = pl.Series(dates - dates.astype("datetime64[M]") < np.timedelta64(12, "D"))
    converted, left = draft.cells.filter(is_iso).n_unique(), draft.cells.filter(~is_iso).n_unique()
    if not left or converted + left < 3 or (is_iso != is_early).any() or draft.first("^[0-9]*.?[a-zA-Z]") is not None:
        return
    written = "${2}/${3}/${1}" if order == "dmy" else "${3}/${2}/${1}"
    swapped = draft.form.parse(draft.cells.str.replace(ISO_DATE, written))
    first, last = (end(draft.values[(~is_iso).fill_null(False).to_numpy()]) for end in (np.min, np.max))
    near = [np.count_nonzero((first - 31 <= days) & (days <= last + 31)) for days in (draft.values, swapped)]
    if not swap and (near[0] > near[1] + converted / 2 or not (np.abs(swapped - draft.values) > 0).any()):
        return  # as they are, they fit the dates that stayed text
    row, cell = draft.cell(np.argmax(np.abs(swapped - draft.values) > 0))
    half = f"In {quoted(draft.name)}, a spreadsheet seems to have swapped day and month in dates such as {quoted(cell)}"
    keep = fix("Leave them as they are", swap_dates={draft.name: False})
    if swap or (converted >= 4 and left >= 2):  # by chance, once in a hundred
        draft.raw, draft.cells = (cells.str.replace(ISO_DATE, written) for cells in (draft.raw, draft.cells))
        draft.set_values(swapped)
        draft.check("swapped", f"{half} (row {row}). They were swapped back.", keep, row=row)
    else:
        draft.check(
            "swapped", f"{half} (row {row}).", fix("Swap them back", swap_dates={draft.name: True}), keep, row=row
        )


def ratios(draft: Draft) -> None:
    """1:10, 1:20, 1:50."""
    if draft.form.is_time and draft.given_kind != "numeric" and series.all_match(draft.cells, "1:[0-9]+"):
        draft.take_as_text()


def minutes_or_hours(draft: Draft) -> None:
    if draft.form.is_time and draft.first(":.*:") is not None and (at := draft.first("^[^:]*:[^:]*$")) is not None:
        row, cell = draft.cell(at)
        message = f"In {quoted(draft.name)}, {quoted(cell)} (row {row}) was read as hours and minutes."
        draft.check("times", f"{message} If it is minutes and seconds, write it as {quoted(f'0:{cell}')}.", row=row)


def leading_zeros(draft: Draft) -> None:
    if draft.form.holds != "number" or draft.given_kind == "numeric" or not numerals.is_whole(draft.levels):
        return
    if (at := draft.first("^0[0-9]+$")) is not None:
        _codes(draft, at, "starts with a zero")


def section_numbers(draft: Draft) -> None:
    """1.10 comes after 1.9, and is not 1.1. Amounts that keep a last zero also have 1.05, or 1.50."""
    if draft.given_kind or draft.kind != "numeric" or draft.distinct > MOST_CODES or numerals.is_whole(draft.levels):
        return
    mark = draft.form.decimal
    if not series.all_match(draft.cells, f"[0-9]+(?:[{mark}][0-9]{{1,2}})?"):
        return
    cells = series.distinct(draft.cells)
    known, are_sections = set(cells), not any(re.search(f"[{mark}][05-9].", cell) for cell in cells)
    for cell in (cell for cell in cells if re.search(f"[{mark}][1-9]0$", cell)):
        if are_sections and {cell[:-1], f"{cell[:-2]}{int(cell[-2:]) - 1}"} & known:
            _codes(draft, draft.first(f"^{re.escape(cell)}$") or 0, f"would be {cell[:-1]} as a number")
            return
        if cell[:-1] in known:
            message = f"In {quoted(draft.name)}, {listed([cell[:-1], cell])} were read as one number. Are they codes?"
            fixes = draft.as_kind("Read it as codes", "nominal"), draft.as_kind("Keep it as numbers", "numeric")
            draft.check("codes", message, *fixes)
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
    is_narrow = high - low < 5 * 365 or re.search("date|day", draft.source_name.lower())
    if SERIAL_DATES[0] <= low and high < SERIAL_DATES[1] and is_narrow and (draft.levels % 10).any():
        date = np.datetime64("1899-12-30") + np.timedelta64(int(low), "D")
        message = f"{quoted(draft.name)} may hold dates as a spreadsheet counts them: {int(low)} would be {date}."
        draft.note("serial_dates", f"{message} To see dates in the tree, format the column as dates and save it again.")


CELL_RULES: list[Callable[[Draft], None]] = [
    answers,
    ratios,
    given_markers,
    accounts,
    bounds,
    strays,  # from here on, every cell is missing or a value
    usual_markers,
    negative_codes,
    doubtful_codes,
    swapped_dates,
    minutes_or_hours,
    leading_zeros,
    section_numbers,
    lost_digits,
    units,
    serial_dates,
]

"""The column that says how many cases each row stands for. One is only ever offered: a weight may be a body's."""

import re

import numpy as np
import polars as pl

from app.datasets.reading.column_rules import is_whole, name_words
from app.datasets.reading.draft import FEW_VALUES, Draft
from app.errors import Refusal
from engine import Floats, Form, Ints, counted, listed, quoted

COUNT = r"counts?|freq|frequency|frequencies|n|cases|anzahl"
WEIGHT = r"weights?|wt|wgt"
ROW_WEIGHT = rf"(?:sample|sampling|case|row|survey|final|freq|frequency|instance|[fp]) ?(?:{WEIGHT})|fnlwgt"
TALLY = rf"{COUNT}|{WEIGHT}|(?:number|count) of \w+"
OF_A_BODY = re.compile(r"\b(?:height|ht|bmi|length|width|depth|waist|horsepower|hp|mpg)\b")


def judge_weights(drafts: list[Draft]) -> None:
    weights = [draft for draft in drafts if draft.is_weight]
    if weights[1:]:
        raise Refusal(f"Only one column can be the weight, not {listed(draft.name for draft in weights)}.")
    has_bodies = any(OF_A_BODY.search(name_words(draft)) for draft in drafts)
    for draft in drafts:
        if draft.is_weight:
            _report(draft)
        is_settled = draft.given_kind or draft.name == draft.options.target
        if is_settled or not _could_weigh(draft) or (has_bodies and re.fullmatch(WEIGHT, name_words(draft))):
            continue
        if _is_tally(draft, drafts):
            _leave_out(draft, offered=not weights)
        elif not weights and len(drafts) > 2:
            _offer(draft)


def check_weights(name: str, values: Floats, form: Form, row_numbers: Ints) -> None:
    start = f"{quoted(name)} cannot be the weight"
    if form.holds != "number":
        raise Refusal(f"{start}: it holds {form.holds}s. Choose a column of counts.")
    for at in np.flatnonzero((values < 0) | (values == np.inf))[:1]:
        raise Refusal(
            f"{start}: row {row_numbers[at]} holds {quoted(form.spell(values[at]))}, and a weight must be finite and "
            "not negative. Correct the cell, or leave the row out."
        )
    if not (values > 0).any():
        raise Refusal(f"{start}: it is 0 or missing in every row. Choose another column.")


def _report(draft: Draft) -> None:
    name = quoted(draft.name)
    if draft.name == draft.options.target:
        raise Refusal(f"{name} is the target, so it cannot be the weight. Choose another target.")
    if draft.not_numeric:
        raise Refusal(draft.not_numeric.replace("cannot be numeric:", "cannot be the weight:", 1))
    check_weights(draft.name, draft.values, draft.form, draft.row_numbers)
    message = f"{name} is the weight, so the {counted(len(draft.values), 'row')} count as {_cases(draft)}."
    draft.note("weight", message)
    if len(blank := np.flatnonzero(np.isnan(draft.values))):
        row, more = int(draft.row_numbers[blank[0]]), f", nor have {len(blank) - 1:,} more" * (len(blank) > 1)
        draft.check("no_weight", f"Row {row} has no weight in {name}{more}. Such a row is left out.", row=row)


def _could_weigh(draft: Draft) -> bool:
    is_bare = draft.kind == "numeric" and draft.form.holds == "number" and not draft.form.unit
    return is_bare and not draft.left_out and draft.distinct > 0 and 0 <= draft.levels[0] <= draft.levels[-1] < np.inf


def _is_tally(draft: Draft, drafts: list[Draft]) -> bool:
    """A count beside each combination of a few labels, as in a contingency table."""
    if not re.fullmatch(TALLY, name_words(draft)) or not is_whole(draft):
        return False
    others = [other for other in drafts if other is not draft and not other.is_identifier]
    if len(others) < 2 or any(other.distinct > min(FEW_VALUES, len(draft.cells) // 2) for other in others):
        return False
    return draft.levels[-1] > 1 and not pl.DataFrame([other.values for other in others]).is_duplicated().any()


def _leave_out(draft: Draft, offered: bool) -> None:
    draft.left_out, draft.is_identifier = "it looks like a count of cases", True
    if offered:
        draft.check(
            "frequencies",
            f"{quoted(draft.name)} looks like frequencies: how many cases each row stands for. It is left out, and "
            f"each row counts once. Use it as the weight to learn from all {_cases(draft)}.",
            draft.as_kind("Use it as an ordinary column", "numeric"),
            draft.as_kind("Use it as the weight", "weight"),
        )


def _offer(draft: Draft) -> None:
    """By its name alone. A bare "weight" or "n" is as often a measurement, so it gets only a note."""
    words = name_words(draft)
    is_count = re.fullmatch(COUNT, words) and is_whole(draft)
    if draft.distinct > 1 and (is_count or re.fullmatch(f"{WEIGHT}|{ROW_WEIGHT}", words)):
        say = draft.note if re.fullmatch(f"{WEIGHT}|n", words) else draft.check
        say(
            "weight_offer",
            f"{quoted(draft.name)} is an ordinary column, and each row counts once. "
            "Does it say how many cases each row stands for?",
            draft.as_kind("No, it is a measurement", "numeric"),
            draft.as_kind("Use it as the weight", "weight"),
        )


def _cases(draft: Draft) -> str:
    with np.errstate(over="ignore"):
        total = float(np.nansum(draft.values))
    return f"{total:,.{15 if total.is_integer() else 6}g} cases"

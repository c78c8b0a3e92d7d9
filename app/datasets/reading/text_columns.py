"""Settle a column of labels, and say whatever was done to it or is in doubt."""

import numpy as np

from app.config import ReadLimits
from app.datasets.reading.draft import Draft
from app.datasets.reading.labels import Labels, case_may_matter, group, near_duplicates
from app.datasets.reading.model import fix
from engine import counted, forms, listed, quoted

MOST_SPELLINGS = 5  # of an average label: past this, merging them is not worth trying


def take_as_labels(draft: Draft, used_among_numbers: set[str], limits: ReadLimits) -> None:
    name, never = quoted(draft.name), draft.never_missing
    if markers := used_among_numbers.difference(never):
        draft.add_markers(markers)
        if taken := [marker for marker in sorted(markers) if (draft.cells == marker).any()]:
            draft.cells = draft.form.tidy(draft.raw)
            message = f"Taken as missing in {name}, as among the file's numbers: {listed(taken)}."
            draft.note("markers", message, fix("Keep as labels", not_missing={draft.name: taken}))
    known = np.flatnonzero(draft.cells.is_not_null().to_numpy())
    if len(known) and not draft.not_numeric:
        words = (at for at in known[:1000] if not forms.is_quantity(draft.cells[int(at)]))
        draft.refuse_numeric(next(words, known[0]))
    draft.kind, hopeless = "nominal", MOST_SPELLINGS * limits.categories
    if len(known) > hopeless and (spellings := draft.cells.drop_nulls().n_unique()) > hopeless:
        draft.distinct = spellings
    else:
        labels = _settle_case(draft)
        draft.values, draft.labels, draft.distinct = labels.codes, labels.names, len(labels.names)
    if draft.distinct > limits.categories:  # it can never be used, so only its gaps are kept
        draft.values, draft.labels = np.where(draft.cells.is_null().to_numpy(), np.nan, 0), []
        return
    if doubtful := [label for label in labels.names if label in forms.NOT_AVAILABLE and label not in never]:
        message = f"Kept as labels in {name}, not taken as missing: {listed(doubtful)}."
        draft.note("marker_kept", message, fix("Take as missing", missing_in={draft.name: doubtful}))
    _report_near_duplicates(draft, labels)
    _report_groups(draft)


def _settle_case(draft: Draft) -> Labels:
    name, given = quoted(draft.name), draft.options.case.get(draft.name)
    labels = group(draft.cells, forms.folded)
    meaningful = next(filter(case_may_matter, labels.merged), None) if given is None else None
    if given == "apart" or meaningful:
        draft.set_form(merge_case=False)
        labels = group(draft.cells, draft.form.key) if labels.merged else labels
    if meaningful:
        draft.check(
            "case",
            f"In {name}, {listed(meaningful)} differ only in case, which may carry meaning. They were kept apart.",
            fix("Make them one category", case={draft.name: "merge"}),
            fix("Keep them apart", case={draft.name: "apart"}),
        )
    elif labels.merged and given != "apart":
        more = f" So were the spellings of {counted(len(labels.merged) - 1, 'more label')}." * (len(labels.merged) > 1)
        message = f"In {name}, {listed(labels.merged[0])} differ only in case or spacing and were made one category."
        draft.note("case", message + more, fix("Keep them apart", case={draft.name: "apart"}))
    return labels


def _report_near_duplicates(draft: Draft, labels: Labels) -> None:
    for names in near_duplicates(labels.names)[:3]:
        *rare, usual = sorted(names, key=lambda label: (draft.cells == label).sum())
        row, cell = draft.cell((draft.cells == rare[0]).arg_max() or 0)
        message = f"In {quoted(draft.name)}, {quoted(cell)} (row {row}) is a category apart from {quoted(usual)}."
        respell = fix(f"Read it as {quoted(usual)}", replace={draft.name: dict.fromkeys(rare, usual)})
        draft.check("near_duplicate", message, respell, row=row)


def _report_groups(draft: Draft) -> None:
    """Each label once, over a run of blanks: what is left of merged cells in a CSV or an OpenDocument file."""
    if not 2 <= draft.distinct == draft.raw.count() <= len(draft.raw) // 2 or draft.raw[0] is None:
        return
    runs = np.diff(np.flatnonzero(draft.raw.is_not_null().to_numpy()), append=len(draft.raw))
    if max(2, runs.max() / 10) <= np.quantile(runs, 0.5, method="lower"):
        message = f"{quoted(draft.name)} has each label once, above blanks, as merged cells do. The blanks are missing."
        draft.check("merged", message, fix("Fill each blank from above", fill_down=[draft.name]))

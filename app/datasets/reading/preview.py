"""What the preview says of each column, and of its use as a target or an attribute."""

from app.datasets.reading.distribution import label_bars, number_bars
from app.datasets.reading.draft import Draft
from app.datasets.reading.model import ColumnInfo, Finding, check, fix, note
from engine import counted, quoted

IGNORED = "it was set to be ignored"
SAY_SO = ("strays", "frequencies")  # findings that tell why their column is left out
EXERCISE_ROWS = 50  # a smaller table was probably typed, and means everything in it


def column_info(draft: Draft) -> ColumnInfo:
    given, missing = draft.given_kind, draft.cells.null_count()
    markers: list[str] = []
    if missing > draft.raw.null_count():
        markers = draft.raw.filter(draft.cells.is_null()).drop_nulls().unique(maintain_order=True).head(20).to_list()
    if draft.labels is not None:
        bars = label_bars(draft.values, draft.labels)
    elif draft.kind == "nominal":
        bars = label_bars(*draft.spelled())
    else:
        bars = number_bars(draft.values, draft.distinct, draft.form)
    constant = "every row has the same value" if draft.distinct == 1 and not missing else None
    return ColumnInfo(
        name=draft.name,
        renamed_from=draft.renamed_from,
        kind=draft.kind,
        natural_kind=given if given and given != "ignore" else draft.kind,
        can_be_numeric=draft.not_numeric is None,
        is_date=draft.form.date_order is not None,
        missing=missing,
        missing_markers=markers,
        distinct=draft.distinct,
        distribution=bars,
        left_out=IGNORED if given == "ignore" else draft.left_out,
        cannot_split=constant if draft.distinct else "it has no values",
    )


def target_findings(drafts: list[Draft], target: str) -> list[Finding]:
    last = [draft.name for draft in drafts if draft.distinct and not draft.is_weight][-1]
    if last == target:
        return []
    message = f"The target is {quoted(target)}, the last usable column, and not {quoted(last)}."
    return [note("target", message, fix(f"Predict {quoted(last)}", target=last), column=target)]


def use_findings(draft: Draft, column: ColumnInfo, target: str) -> list[Finding]:
    name, found = quoted(column.name), []
    if column.name == target:
        if column.missing:
            message = f"{counted(column.missing, 'row')} with no value for the target {name} will be left out."
            found.append(note("no_target", message, column=target))
        if column.distinct < 2:
            values = "only one value" if column.distinct else "no values"
            message = f"The target {name} has {values}, so there is nothing to learn."
            found.append(check("constant_target", message, column=target))
        elif column.kind == "nominal" and draft.kind == "numeric" and not draft.given_kind:
            message = f"The target {name} has only {column.distinct} whole numbers, which were taken as classes."
            found.append(
                note("classes", message, fix("Predict it as a number", kinds={target: "numeric"}), column=target)
            )
    elif column.left_out and not draft.given_kind and not any(f.code in SAY_SO for f in draft.findings):
        fixes = [fix("Include it", kinds={column.name: column.natural_kind})] if draft.can_be_included else []
        found.append(note("left_out", f"{name} is left out: {column.left_out}.", *fixes, column=column.name))
    elif column.kind == "nominal" and 2 * column.distinct > max(len(draft.raw), EXERCISE_ROWS) and not draft.given_kind:
        message = f"{name} has {column.distinct:,} labels in {len(draft.raw):,} rows, so a tree can learn it by rote."
        found.append(
            check("many_labels", message, fix("Leave it out", kinds={column.name: "ignore"}), column=column.name)
        )
    elif column.cannot_split and not draft.is_weight:
        found.append(note("cannot_split", f"{name} cannot split: {column.cannot_split}.", column=column.name))
    return found

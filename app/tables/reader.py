"""From a file's bytes to a Table."""

from dataclasses import replace

from app.errors import Refusal
from app.tables.cells import Cells
from app.tables.distribution import label_bars, number_bars
from app.tables.draft import Draft
from app.tables.kinds import read_columns
from app.tables.layout import find_body
from app.tables.leaks import likely_leaks
from app.tables.model import (
    About,
    ColumnInfo,
    Finding,
    Limits,
    ReadOptions,
    check,
    counted,
    mend,
    note,
    quoted,
    unknown_column,
)
from app.tables.sources import read_grid
from app.tables.stored import Contents, Head, Reading
from app.tables.table import Table, attribute_kinds

EXERCISE_ROWS = 50
DETECT_ALL, DEFAULT_LIMITS = ReadOptions(), Limits()


def read_table(
    content: bytes, filename: str, options: ReadOptions = DETECT_ALL, limits: Limits = DEFAULT_LIMITS
) -> Table:
    """Read a file or pasted text. Its kind is told from its content; `filename` is only for messages."""
    grid = read_grid(content, filename, options, limits)
    body = find_body(grid, options, named=grid.row_numbers is not None)
    names = body.names
    limits.check_shape(len(body.row_numbers), len(names))
    for name in set(options.named_columns()).difference(names):
        raise unknown_column(name, names)
    rules = _with_declared(options, grid.declared)
    drafts = read_columns(body, rules, limits, grid.separator)

    readings = [_reading(draft) for draft in drafts]
    target = options.target or _default_target(drafts)
    columns = [_info(draft) for draft in drafts]
    kinds = attribute_kinds(columns, readings, target, {}) | {target: readings[names.index(target)].target_kind}
    columns = [
        c.model_copy(update={"kind": kinds[c.name], "left_out": c.left_out if kinds[c.name] == "ignore" else None})
        for c in columns
    ]
    findings = grid.findings + body.findings + ([] if options.target else _target_findings(drafts, target))
    for draft, column in zip(drafts, columns, strict=True):
        findings += draft.findings + _use_findings(draft, column, target)
    about = About(
        rows=len(body.row_numbers),
        target=target,
        columns=columns,
        notes=[],
        findings=[],
        options=options,
        header_row=body.header_row,
        sheet=grid.sheet,
        sheets=grid.sheets,
    )
    cells = Cells.pack(body.cells)
    head = Head(
        about=about, readings=readings, most_categories=limits.categories, tile_sizes=list(map(len, cells.tiles))
    )
    contents = Contents(head, body.row_numbers, [draft.values for draft in drafts], cells)

    table = Table(contents)
    for name in options.kinds.keys() | options.orders.keys():
        if kinds[name] != "ignore":
            table.column(name)  # a kind or an order that does not fit is refused now, not at the first run
    findings = sorted(findings + _leak_findings(table), key=lambda finding: finding.level != "check")
    about = about.model_copy(update={"findings": findings, "notes": [finding.message for finding in findings]})
    return Table(replace(contents, head=head.model_copy(update={"about": about})))


def _with_declared(options: ReadOptions, declared: ReadOptions) -> ReadOptions:
    """The user's options over the file's own. An order that the user gives makes its column ordinal."""
    return options.model_copy(
        update={
            "kinds": declared.kinds | dict.fromkeys(options.orders, "ordinal") | options.kinds,
            "orders": declared.orders | options.orders,
            "case": declared.case | options.case,
            "not_missing": {
                name: [label for label in labels if label not in options.missing + options.missing_in.get(name, [])]
                for name, labels in declared.not_missing.items()
            }
            | options.not_missing,
            "decimal": options.decimal or declared.decimal,
            "date_order": options.date_order or declared.date_order,
        }
    )


def _default_target(drafts: list[Draft]) -> str:
    filled = [draft for draft in drafts if draft.distinct]
    if not filled:
        raise Refusal("Every cell of the table is missing. Add some data, or change the missing markers.")
    usable = [draft for draft in filled if draft.given_kind != "ignore"] or filled
    usable = [draft for draft in usable if not draft.is_identifier or draft.given_kind] or usable
    # In an export, a last column of one value is bookkeeping. In an exercise, it is the point.
    return ([draft for draft in usable if draft.distinct > 1 or len(draft.raw) < EXERCISE_ROWS] or usable)[-1].name


def _reading(draft: Draft) -> Reading:
    given = draft.given_kind
    return Reading(
        form=draft.form,
        labels=draft.labels,
        order=draft.options.orders.get(draft.name, []),
        attribute_kind=given or ("ignore" if draft.left_out else draft.kind),
        target_kind=given if given and given != "ignore" else draft.target_kind(),
        last_resort=draft.is_identifier and not given and draft.can_be_included,
        not_numeric=draft.not_numeric,
        unsure=draft.unsure,
    )


def _info(draft: Draft) -> ColumnInfo:
    given, missing = draft.given_kind, draft.cells.null_count()
    markers: list[str] = []
    if missing > draft.raw.null_count():
        markers = draft.raw.filter(draft.cells.is_null()).drop_nulls().unique(maintain_order=True).head(20).to_list()
    if draft.labels is not None:
        bars = label_bars(draft.values, draft.labels)
    elif draft.kind == "nominal":
        bars = label_bars(*draft.spelled())
    else:
        bars = number_bars(draft.values, draft.distinct, draft.form.date_order is not None)
    constant = "every row has the same value" if draft.distinct == 1 and not missing else None
    return ColumnInfo(
        name=draft.name,
        kind=draft.kind,
        natural_kind=given if given and given != "ignore" else draft.kind,
        can_be_numeric=draft.not_numeric is None,
        is_date=draft.form.date_order is not None,
        missing=missing,
        missing_markers=markers,
        distinct=draft.distinct,
        distribution=bars,
        left_out="it was set to be ignored" if given == "ignore" else draft.left_out,
        cannot_split=constant if draft.distinct else "it has no values",
    )


def _target_findings(drafts: list[Draft], target: str) -> list[Finding]:
    last = [draft.name for draft in drafts if draft.distinct][-1]
    if last == target:
        return []
    message = f"The target is {quoted(target)}, the last usable column, and not {quoted(last)}."
    return [note("target", message, mend(f"Predict {quoted(last)}", target=last), column=target)]


def _use_findings(draft: Draft, column: ColumnInfo, target: str) -> list[Finding]:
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
                note("classes", message, mend("Predict it as a number", kinds={target: "numeric"}), column=target)
            )
    elif column.left_out and not draft.given_kind and not any(f.code == "strays" for f in draft.findings):
        mends = [mend("Include it", kinds={column.name: column.natural_kind})] if draft.can_be_included else []
        found.append(note("left_out", f"{name} is left out: {column.left_out}.", *mends, column=column.name))
    elif column.kind == "nominal" and 2 * column.distinct > max(len(draft.raw), EXERCISE_ROWS) and not draft.given_kind:
        message = f"{name} has {column.distinct:,} labels in {len(draft.raw):,} rows, so a tree can learn it by rote."
        found.append(
            check("many_labels", message, mend("Leave it out", kinds={column.name: "ignore"}), column=column.name)
        )
    elif column.cannot_split:
        found.append(note("cannot_split", f"{name} cannot split: {column.cannot_split}.", column=column.name))
    return found


def _leak_findings(table: Table) -> list[Finding]:
    return [
        check(
            "leak",
            f"{quoted(name)} alone predicts {quoted(table.about.target)} perfectly. It may be a leak: "
            "something known only after the outcome.",
            mend("Leave it out", kinds={name: "ignore"}),
            column=name,
        )
        for name in likely_leaks(table, table.about.target)
    ]

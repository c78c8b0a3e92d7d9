"""From a file's bytes to a Table."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from app.errors import Refusal
from app.tables.cells import Cells
from app.tables.draft import Draft
from app.tables.kinds import read_columns
from app.tables.layout import find_body
from app.tables.leaks import leak_findings
from app.tables.model import (
    About,
    Limits,
    ReadOptions,
    unknown_column,
)
from app.tables.preview import EXERCISE_ROWS, column_info, target_findings, use_findings
from app.tables.sources import read_grid
from app.tables.stored import Contents, Head, Reading
from app.tables.table import Table, attribute_kinds

DETECT_ALL, DEFAULT_LIMITS = ReadOptions(), Limits()


def read_table(
    content: bytes, filename: str, options: ReadOptions = DETECT_ALL, limits: Limits = DEFAULT_LIMITS
) -> Table:
    """Read a file or pasted text. Its kind is told from its content; `filename` is only for messages."""
    grid = read_grid(content, filename, options, limits)
    body = find_body(grid, options, grid.row_numbers is not None, limits.fewest_columns)
    names = body.names
    limits.check_shape(len(body.row_numbers), len(names))
    for name in set(options.named_columns()).difference(names):
        raise unknown_column(name, names)
    rules = _with_declared(options, grid.declared)
    with ThreadPoolExecutor(1) as pool:  # compressing needs no GIL, and typing leaves a core idle
        packing = pool.submit(Cells.pack, body.cells)
        drafts = read_columns(body, rules, limits, grid.separator)
        columns = [column_info(draft) for draft in drafts]

    readings = [_reading(draft) for draft in drafts]
    target = options.target or _default_target(drafts)
    kinds = attribute_kinds(columns, readings, target, {}) | {target: readings[names.index(target)].target_kind}
    columns = [
        c.model_copy(update={"kind": kinds[c.name], "left_out": c.left_out if kinds[c.name] == "ignore" else None})
        for c in columns
    ]
    findings = grid.findings + body.findings + ([] if options.target else target_findings(drafts, target))
    for draft, column in zip(drafts, columns, strict=True):
        findings += draft.findings + use_findings(draft, column, target)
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
    cells = packing.result()
    head = Head(
        about=about, readings=readings, most_categories=limits.categories, tile_sizes=list(map(len, cells.tiles))
    )
    contents = Contents(head, body.row_numbers, [draft.values for draft in drafts], cells)

    table = Table(contents)
    for name in options.kinds.keys() | options.orders.keys():
        if kinds[name] != "ignore":
            table.column(name)  # a kind or an order that does not fit is refused now, not at the first run
    findings = sorted(findings + leak_findings(table), key=lambda finding: finding.level != "check")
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

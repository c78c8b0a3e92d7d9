"""From a file's bytes to a Table."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from app.config import ReadLimits
from app.datasets.reading.cells import Cells
from app.datasets.reading.draft import Draft
from app.datasets.reading.kinds import judge_uses, read_columns
from app.datasets.reading.layout import Body, find_body
from app.datasets.reading.leaks import leak_findings
from app.datasets.reading.model import About, ReadOptions
from app.datasets.reading.orders import order_findings
from app.datasets.reading.parallel import map_columns
from app.datasets.reading.preview import EXERCISE_ROWS, column_info, target_findings, use_findings
from app.datasets.reading.sources import read_grid
from app.datasets.reading.stored import Contents, Head
from app.datasets.reading.table import FileTable, attribute_kinds
from app.errors import Refusal
from app.web.jobs import current_job
from engine import unknown_column

DETECT_ALL, DEFAULT_LIMITS = ReadOptions(), ReadLimits()


def read_table(
    content: bytes, filename: str, options: ReadOptions = DETECT_ALL, limits: ReadLimits = DEFAULT_LIMITS
) -> FileTable:
    """Read a file or pasted text. Its kind is told from its content; `filename` is only for messages."""
    options = options.renamed({})
    grid = read_grid(content, filename, options, limits)
    current_job().give_way()
    body = find_body(grid, options)
    current_job().give_way()
    names = body.names
    if len(names) < 2:
        raise Refusal(
            "The table has only one column, and a tree needs a target and an attribute. Set columns apart with commas, "
            "semicolons or tabs, or choose the space as the separator."
        )
    rules = in_force(options, body, limits)
    with ThreadPoolExecutor(1) as pool:  # compressing needs no GIL, and typing leaves a core idle
        packing = pool.submit(Cells.pack, body.frame.get_columns())
        drafts = read_columns(body, rules, limits, grid.separator)
        judge_uses(drafts, body, limits)
        columns = map_columns(column_info, drafts, len(body.row_numbers))
    is_rewritten = rules.fill_down or any(found.code == "swapped" for draft in drafts for found in draft.findings)
    cells = Cells.pack([draft.raw for draft in drafts]) if is_rewritten else packing.result()

    readings = [draft.reading() for draft in drafts]
    target = rules.target or _default_target(drafts)
    kinds = attribute_kinds(columns, readings, target, {}) | {target: readings[names.index(target)].target_kind}
    columns = [
        c.model_copy(update={"kind": kinds[c.name], "left_out": c.left_out if kinds[c.name] == "ignore" else None})
        for c in columns
    ]
    findings = grid.findings + body.findings + ([] if rules.target else target_findings(drafts, target))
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
    head = Head(
        about=about, readings=readings, most_categories=limits.categories, tile_sizes=list(map(len, cells.tiles))
    )
    contents = Contents(head, body.row_numbers, [draft.values for draft in drafts], cells)

    table = FileTable(contents)
    for name in options.kinds.keys() | options.orders.keys():
        if kinds[name] != "ignore":
            table.column(name)  # a kind or an order that does not fit is refused now, not at the first run
    findings += order_findings(table)
    findings = sorted(findings + leak_findings(table), key=lambda finding: finding.level != "check")
    about = about.model_copy(update={"findings": findings, "notes": [finding.message for finding in findings]})
    return FileTable(replace(contents, head=head.model_copy(update={"about": about})))


def in_force(options: ReadOptions, body: Body, limits: ReadLimits) -> ReadOptions:
    """The user's options over the file's own, if they and the limits fit. A given order makes its column ordinal."""
    limits.check_shape(len(body.row_numbers), len(body.names))
    for name in set(options.named_columns()).difference(body.names):
        raise unknown_column(name, body.names)
    declared = body.declared
    kinds = declared.kinds
    if "weight" in options.kinds.values() or kinds.get(options.target or "") == "weight":  # the file's own gives way
        kinds = {name: "ignore" if kind == "weight" else kind for name, kind in kinds.items()}
    return options.model_copy(
        update={
            "kinds": kinds | dict.fromkeys(options.orders, "ordinal") | options.kinds,
            "orders": declared.orders | options.orders,
            "case": declared.case | options.case,
            "not_missing": {
                name: [label for label in labels if label not in options.missing + options.missing_in.get(name, [])]
                for name, labels in declared.not_missing.items()
            }
            | options.not_missing,
            "target": options.target or declared.target,
            "decimal": options.decimal or declared.decimal,
            "date_order": options.date_order or declared.date_order,
        }
    )


def _default_target(drafts: list[Draft]) -> str:
    filled = [draft for draft in drafts if draft.distinct and not draft.is_weight]
    if not filled:
        raise Refusal("Every cell of the table is missing. Add some data, or change the missing markers.")
    usable = [draft for draft in filled if draft.given_kind != "ignore"] or filled
    usable = [draft for draft in usable if not draft.is_identifier or draft.given_kind] or usable
    # In an export, a last column of one value is bookkeeping. In an exercise, it is the point.
    return ([draft for draft in usable if draft.distinct > 1 or len(draft.raw) < EXERCISE_ROWS] or usable)[-1].name

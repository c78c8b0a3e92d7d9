"""Decide what each column is, and whether it is an attribute unless asked for."""

from app.tables.draft import Draft
from app.tables.forms import NOT_AVAILABLE
from app.tables.identifiers import identifier
from app.tables.layout import Body
from app.tables.model import Limits, ReadOptions
from app.tables.numeric_columns import Habits, take_as_quantities
from app.tables.quantities import read_quantities
from app.tables.text_columns import take_as_labels


def read_columns(body: Body, options: ReadOptions, limits: Limits, separator: str | None) -> list[Draft]:
    """Numbers and dates come first: how they mark a gap says whether NA is a label elsewhere."""
    drafts = [
        Draft.start(name, raw, body.row_numbers, options) for name, raw in zip(body.names, body.cells, strict=True)
    ]
    found = [read_quantities(draft.cells, draft.never_missing) for draft in drafts]
    habits = Habits({quantities.settles for quantities in found if quantities}, separator)
    texts, markers = [], set[str]()
    for draft, quantities in zip(drafts, found, strict=True):
        if quantities and take_as_quantities(draft, quantities, habits):
            markers.update(NOT_AVAILABLE.intersection(quantities.markers))
        else:
            texts.append(draft)
    for draft in texts:
        take_as_labels(draft, markers, limits)
    for position, draft in enumerate(drafts):
        _judge_use(draft, position, body, limits)
    return drafts


def _judge_use(draft: Draft, position: int, body: Body, limits: Limits) -> None:
    numbers = draft.values if draft.labels is None else None
    if not draft.form.date_order and (why := identifier(draft.name, position, draft.cells, numbers, draft.distinct)):
        draft.left_out, draft.is_identifier = why, True
        if draft.name not in draft.options.kinds and len(body.names) > 2:
            draft.findings.clear()  # how an unused column is spelled matters to nobody
    elif draft.name in body.unnamed and 2 * draft.cells.count() < len(draft.cells):
        draft.left_out, draft.is_identifier = "it has no name and is mostly empty", True
    draft.can_be_included = draft.kind == "numeric" or draft.distinct <= limits.categories
    if not draft.can_be_included and not draft.left_out:
        draft.left_out = f"it has {draft.distinct:,} categories, and the limit is {limits.categories:,}"

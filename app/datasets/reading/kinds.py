"""Decide what each column is, and whether it is an attribute unless asked for."""

from app.config import ReadLimits
from app.datasets.reading.column_rules import identifier
from app.datasets.reading.draft import Draft
from app.datasets.reading.layout import Body
from app.datasets.reading.model import ReadOptions
from app.datasets.reading.numeric_columns import Habits, take_as_quantities
from app.datasets.reading.parallel import map_columns
from app.datasets.reading.quantities import Quantities, read_quantities
from app.datasets.reading.text_columns import take_as_labels
from app.datasets.reading.weights import judge_weights
from app.web.jobs import giving_way
from engine import forms


def read_columns(body: Body, options: ReadOptions, limits: ReadLimits, separator: str | None) -> list[Draft]:
    """Numbers and dates come first: how they mark a gap says whether NA is a label elsewhere."""
    rows = len(body.row_numbers)

    def started(at: int) -> tuple[Draft, Quantities | None]:
        name = body.names[at]
        draft = Draft(name, body.frame.to_series(at), body.row_numbers, options, separator, body.renamed_from.get(name))
        return draft, read_quantities(draft.cells, draft.never_missing)

    def is_taken(column: tuple[Draft, Quantities | None]) -> bool:
        draft, found = column
        return found is not None and take_as_quantities(draft, found, habits)

    columns = map_columns(started, range(len(body.names)), rows)
    habits = Habits.of([found for _, found in columns], separator)
    texts, markers = [], set[str]()
    for (draft, found), taken in zip(columns, map_columns(is_taken, columns, rows), strict=True):
        if found and taken:
            markers.update(forms.NOT_AVAILABLE.intersection(found.markers))
        else:
            texts.append(draft)
    map_columns(lambda draft: take_as_labels(draft, markers, limits), texts, rows)
    return [draft for draft, _ in columns]


def judge_uses(drafts: list[Draft], body: Body, limits: ReadLimits) -> None:
    for position, draft in giving_way(enumerate(drafts)):
        if draft.labels is None and draft.given_kind in ("nominal", "ordinal") and draft.distinct <= limits.categories:
            draft.take_as_codes()
        if not draft.is_weight and (why := identifier(draft, position)):
            draft.left_out, draft.is_identifier = why, True
            if not draft.given_kind and len(drafts) > 2:
                draft.findings.clear()  # how an unused column is spelled matters to nobody
        elif draft.name in body.unnamed and 2 * draft.cells.count() < len(draft.cells):
            draft.left_out, draft.is_identifier = "it has no name and is mostly empty", True
        draft.can_be_included = draft.kind == "numeric" or draft.distinct <= limits.categories
        if not draft.can_be_included and not draft.left_out:
            draft.left_out = f"it has {draft.distinct:,} categories, and the limit is {limits.categories:,}"
    judge_weights(drafts)

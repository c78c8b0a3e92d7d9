"""What a caller may ask of the reader, and what it is told back."""

import codecs
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from app.datasets.reading.names import tidy_name
from engine import DateOrder, DecimalMark, Kind, quoted

RowNumber = Annotated[int, Field(ge=1, lt=2**31)]


def _text_codec(name: str) -> str:
    try:
        "a".encode(name)
        if codecs.lookup(name).name not in ("idna", "punycode"):  # these are for host names, and slow on more
            return name
    except (LookupError, ValueError):
        pass
    raise ValueError(f"{quoted(name)} is not an encoding of text. Use a name such as utf-8, cp1252 or shift_jis")


Encoding = Annotated[str, Field(max_length=40), AfterValidator(_text_codec)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ReadOptions(Record):
    """How to read a file. What is not given is detected. Rows are numbered from 1, as a spreadsheet shows them."""

    sheet: str | None = Field(None, max_length=200, description="The sheet of a workbook.")
    encoding: Encoding | None = Field(None, description="Any of Python's text codecs.", examples=["cp1254"])
    separator: Literal[",", ";", "\t", "|", " "] | None = None
    header_row: int | None = Field(None, ge=0, lt=2**31, description="The row of column names; 0 if there is none.")
    names: list[str] = Field([], max_length=20_000, description="The columns' names, in place of the header's.")
    rename: dict[str, str] = Field({}, description="{name in the file: new name}. Other options may use either.")
    drop_rows: list[RowNumber] = Field([], description="Rows to leave out.")
    keep_rows: list[RowNumber] = Field([], description="Rows to keep though they look like totals, units or notes.")
    keep_all_rows: bool = Field(False, description="Take every row under the header as data.")
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    missing: list[str] = Field([], description="Further texts that mean missing, in every column.")
    missing_in: dict[str, list[str]] = Field({}, description="Further texts that mean missing, by column.")
    not_missing: dict[str, list[str]] = Field({}, description="Texts such as NA or ? that are labels, by column.")
    strays_missing: list[str] = Field([], description="Numeric or date columns in which any other text is missing.")
    fill_down: list[str] = Field([], description="Columns in which a blank repeats the cell above it.")
    swap_dates: dict[str, bool] = Field({}, description="Whether to swap back the dates that a spreadsheet converted.")
    replace: dict[str, dict[str, str]] = Field({}, description="Cells to respell, by column: {old: new}.")
    case: dict[str, Literal["merge", "apart"]] = Field({}, description="For labels that differ in case or spacing.")
    kinds: dict[str, Kind] = Field({}, description="One numeric column may be the `weight`: each row's frequency.")
    orders: dict[str, list[str]] = Field({}, description="The labels of an ordinal column, lowest first.")
    target: str | None = None

    def merged(self, change: Mapping[str, Any]) -> "ReadOptions":
        """These options after a fix. Lists and mappings are added to; other values are replaced."""
        kept = self.model_dump()
        if change.keys() & {"sheet", "encoding", "separator", "header_row", "names"}:  # the columns get other names
            kept = self.model_dump(exclude={"target", "names", "rename", *BY_COLUMN})
        added = _rekeyed(change, kept.get("rename", {}))
        rename = added.pop("rename", {})
        for name in added.get("orders", ()):  # a new order is no addition to the old
            kept.get("orders", {}).pop(name, None)
        return ReadOptions.model_validate(_merge(kept, added)).renamed(rename)

    def renamed(self, more: Mapping[str, str]) -> "ReadOptions":
        """With these further new names, and with every option naming its columns as they then are called."""
        in_file = {new: old for old, new in self.rename.items()}
        rename = self.rename | {in_file.get(name, name): new for name, new in more.items()}
        rename = {old: tidy_name(new) for old, new in rename.items()}
        now = {earlier: rename[old] for earlier, old in in_file.items()} | rename
        changed = {old: new for old, new in rename.items() if old != new}
        return self.model_copy(update=_rekeyed(dict(self), now) | {"rename": changed})

    def named_columns(self) -> list[str]:
        names = [name for option in BY_COLUMN for name in getattr(self, option)]
        return names if self.target is None else [*names, self.target]


BY_COLUMN = (
    "missing_in",
    "not_missing",
    "strays_missing",
    "fill_down",
    "swap_dates",
    "replace",
    "case",
    "kinds",
    "orders",
)


def _rekeyed(options: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    found = dict(options)
    for option in found.keys() & BY_COLUMN:
        keys = [names.get(name, name) for name in found[option]]
        found[option] = (
            keys if isinstance(found[option], list) else dict(zip(keys, found[option].values(), strict=True))
        )
    if target := found.get("target"):
        found["target"] = names.get(target, target)
    return found


def _merge(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, Mapping):
        return old | {key: _merge(old.get(key), value) for key, value in new.items()}
    if isinstance(old, list) and isinstance(new, list):
        return list(dict.fromkeys(old + new))
    return new


class Fix(Record):
    label: str
    change: dict[str, Any] = Field(description="Read options to add to those in force.")


class Finding(Record):
    """Something the reader did ("note") or could not be sure of ("check")."""

    code: str
    level: Literal["note", "check"]
    message: str
    column: str | None = None
    row: int | None = None
    mends: list[Fix] = []


class Bar(Record):
    label: str
    count: int


class ColumnInfo(Record):
    name: str
    renamed_from: str | None = Field(None, description="Its name in the file, if it was given another.")
    kind: Kind = Field(description="The kind in force under the default target.")
    natural_kind: Kind = Field(description="Its kind as an attribute when it is included; never ignore.")
    can_be_numeric: bool
    is_date: bool
    missing: int
    missing_markers: list[str] = Field(description="The texts, other than a blank, that were taken as missing.")
    distinct: int
    distribution: list[Bar] = Field(description="The commonest labels, or ranges of equal width.")
    left_out: str | None = Field(None, description="Why it is not an attribute unless asked for.")
    cannot_split: str | None = None

    @property
    def source_name(self) -> str:
        return self.renamed_from or self.name


class About(Record):
    rows: int
    target: str
    columns: list[ColumnInfo]
    notes: list[str] = Field(description="The message of each finding.")
    findings: list[Finding]
    options: ReadOptions = Field(description="The options that were given.")
    header_row: int = Field(description="The row taken as the header; 0 if there is none.")
    sheet: str | None = None
    sheets: list[str] = []


def note(code: str, message: str, *fixes: Fix, column: str | None = None, row: int | None = None) -> Finding:
    return Finding(code=code, level="note", message=message, column=column, row=row, mends=list(fixes))


def check(code: str, message: str, *fixes: Fix, column: str | None = None, row: int | None = None) -> Finding:
    return Finding(code=code, level="check", message=message, column=column, row=row, mends=list(fixes))


def fix(label: str, **change: Any) -> Fix:
    return Fix(label=label, change=change)

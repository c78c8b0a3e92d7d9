"""Weka's ARFF, dense and sparse.

liac-arff has no date attributes and SciPy's reader has neither strings nor sparse rows. Both also convert the cells,
where we need them as written.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from app.config import ReadLimits
from app.datasets.reading.grid import Grid, gather
from app.datasets.reading.model import ReadOptions
from app.datasets.reading.names import tidy_names
from app.errors import Refusal
from engine import quoted

IS_ARFF = re.compile(r"(?:\s|%[^\n]*+)*+@relation\s", re.IGNORECASE)
QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
TOKEN = re.compile(rf"{QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
NOT_PLAIN = re.compile(r"""['"%{\s]|,,""")
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(text: str, limits: ReadLimits) -> Grid:
    lines = ((number, line.strip()) for number, line in enumerate(text.split("\n"), 1))
    lines = ((number, line) for number, line in lines if line and not line.startswith("%"))
    zeros, declared = _header(lines, limits)
    numbers = [0]

    def rows() -> Iterator[list[str | None]]:
        yield list(zeros)
        for number, line in lines:
            numbers.append(number)
            yield _row(number, line, list(zeros.values()) if line[0] == "{" else None, len(zeros))

    cells, _ = gather(rows(), limits)
    if cells.width > len(zeros):  # some rows have a weight, and that of the others is 1
        name = tidy_names([*zeros, "weight"])[0][-1]
        cells = cells.with_columns(cells.to_series(len(zeros)).fill_null("1").scatter(0, name))
        declared = declared.merged({"kinds": {name: "weight"}})
    for name, column in zip(zeros, cells[1:].get_columns(), strict=False):
        if name in declared.orders:
            allowed = column.str.strip_chars().is_in([*declared.orders[name], "?"]).fill_null(True)
            if not allowed.all():
                at = allowed.arg_min() or 0
                raise Refusal(
                    f"Line {numbers[at + 1]} has {quoted(column[at])}, which is not a label of {quoted(name)}. "
                    "Correct it, or add it to the attribute's labels."
                )
    return Grid(cells, row_numbers=np.array(numbers), declared=declared, separator=",")


def _header(lines: Iterator[tuple[int, str]], limits: ReadLimits) -> tuple[dict[str, str | None], ReadOptions]:
    """Each attribute's value where a sparse row omits it, and what the declarations say."""
    zeros: dict[str, str | None] = {}
    labels: dict[str, list[str]] = {}
    said: dict[str, Any] = {"kinds": {}, "decimal": "."}
    for number, line in lines:
        keyword, *rest = _tokens(line) or [""]
        if keyword.lower() == "@data" and zeros:
            declared = ReadOptions(orders=labels, not_missing=labels, case=dict.fromkeys(labels, "apart"), **said)
            return zeros, declared
        if keyword.lower() == "@relation":
            continue
        if keyword.lower() != "@attribute" or len(rest) < 2:
            raise Refusal(f"Line {number} of the ARFF header should read “@attribute NAME TYPE”, not {quoted(line)}.")
        name, kind = " ".join(_unquote(rest[0]).split()), rest[1].lower()
        if name in zeros or not name:
            raise Refusal(f"Line {number} declares the attribute {quoted(name)}, which needs a name of its own.")
        if kind == "{":
            labels[name] = [_unquote(token).strip() for token in rest[2:] if token != "}"]
            said["kinds"][name] = "nominal"
        elif kind == "date" and rest[2:] and (first := _unquote(rest[2])[:1]) in ("d", "M"):
            said["date_order"] = "dmy" if first == "d" else "mdy"
        elif kind not in ("numeric", "real", "integer", "string", "date"):
            raise Refusal(
                f"Line {number} gives {quoted(name)} the type {quoted(rest[1])}. "
                "Use numeric, string, date or a list of labels in braces."
            )
        zeros[name] = "0" if kind in ("numeric", "real", "integer") else next(iter(labels.get(name, [])), None)
        limits.check_shape(0, len(zeros))
    raise Refusal("The ARFF file has no @data line. Put one between the attributes and the rows.")


def _row(number: int, line: str, zeros: list[str | None] | None, width: int) -> list[str | None]:
    """Its values, and after them its weight if it has one."""
    tokens = _tokens(line) if NOT_PLAIN.search(line) else line.split(",")
    if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:
        return [*_values(number, tokens[:-3], zeros, width), tokens[-2]]
    return _values(number, tokens, zeros, width)


def _values(number: int, tokens: list[str], zeros: list[str | None] | None, width: int) -> list[str | None]:
    if zeros is None:
        tokens = tokens[:-1] if tokens[width:] == [""] else tokens  # Weka allows a comma at the end
        if len(tokens) != width:
            raise Refusal(f"Line {number} has {len(tokens)} values for {width} attributes. Write ? for a missing one.")
        return [_unquote(token) for token in tokens]
    indices, values = tokens[1:-1:2], tokens[2:-1:2]
    known = all(index.isdecimal() and len(index) < 9 and int(index) < width for index in indices)
    if tokens[-1] != "}" or len(indices) != len(values) or not known:
        raise Refusal(f"Line {number} is not a sparse row of the form {{index value, ...}} with indices below {width}.")
    for index, value in zip(indices, values, strict=True):
        zeros[int(index)] = _unquote(value)
    return zeros


def _tokens(line: str) -> list[str]:
    return [token for token in TOKEN.findall(line) if token[0] != "%"]


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[0] != token[-1]:
        return token
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), token[1:-1])

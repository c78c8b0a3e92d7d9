"""XML that is written as it is sent, so that neither its size nor its depth meets a limit."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from engine import numerals

FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # XML 1.0 has no way to write these
MOST_INDENT = 30
PIECE = 500  # tags

_quoted = lru_cache(maxsize=1024)(quoteattr)  # a few names and labels make up most of a file


class Element(NamedTuple):
    tag: str
    attributes: str  # as they are written
    content: "str | Iterable[Element]"


def element(tag: str, content: str | Iterable[Element] = (), **attributes: str | float | None) -> Element:
    """Attributes that are None are left out."""
    text = ""
    for name, value in attributes.items():
        if isinstance(value, str):
            text += f" {name}={_quoted(value)}"
        elif value is not None:
            text += f' {name}="{numerals.spell_number(value)}"'
    return Element(tag, text, content)


def written(root: Element) -> Iterator[str]:
    tags = ['<?xml version="1.0" encoding="utf-8"?>']
    stack: list[tuple[str, Iterator[Element]]] = [("\n", iter([root]))]  # what ends each open element, and its rest
    while stack:
        if not (child := next(stack[-1][1], None)):
            tags.append(stack.pop()[0])
            continue
        tag, attributes, content = child
        line = "\n" + " " * min(len(stack) - 1, MOST_INDENT)
        if content and isinstance(content, str):
            tags.append(f"{line}<{tag}{attributes}>{escape(content)}</{tag}>")
        elif not isinstance(content, str) and (first := next(rest := iter(content), None)):
            tags.append(f"{line}<{tag}{attributes}>")
            stack.append((f"{line}</{tag}>", chain([first], rest)))
        else:
            tags.append(f"{line}<{tag}{attributes}/>")
        if len(tags) > PIECE:
            yield "".join(tags)
            tags.clear()
    yield "".join(tags)

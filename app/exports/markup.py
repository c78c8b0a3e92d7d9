"""XML that is written as it is sent, so that neither its size nor its depth meets a limit."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.sax.saxutils import XMLGenerator
from xml.sax.xmlreader import AttributesImpl

from engine import numerals

FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # XML 1.0 has no way to write these
MOST_INDENT = 30
PIECE = 20_000  # characters


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    content: "str | Iterable[Element]"


def element(tag: str, content: str | Iterable[Element] = (), **attributes: str | float | None) -> Element:
    """Attributes that are None are left out."""
    given = {name: value for name, value in attributes.items() if value is not None}
    texts = {name: value if isinstance(value, str) else numerals.spell_number(value) for name, value in given.items()}
    return Element(tag, texts, content)


def written(root: Element) -> Iterator[str]:
    out = io.StringIO()
    writer = XMLGenerator(out, "utf-8", short_empty_elements=True)
    writer.startDocument()
    stack, has_children = [("", iter([root]))], False
    while stack:
        parent, children = stack[-1]
        if child := next(children, None):
            writer.ignorableWhitespace(f"\n{' ' * min(len(stack) - 1, MOST_INDENT)}" if parent else "")
            writer.startElement(child.tag, AttributesImpl(child.attributes))
            if isinstance(child.content, str):
                writer.characters(child.content)
            stack.append((child.tag, iter(() if isinstance(child.content, str) else child.content)))
            has_children = False
        elif stack.pop() and parent:
            writer.ignorableWhitespace(f"\n{' ' * min(len(stack) - 1, MOST_INDENT)}" * has_children)
            writer.endElement(parent)
            has_children = True
        if out.tell() > PIECE:
            yield out.getvalue()
            out.seek(0)
            out.truncate()
    yield out.getvalue() + "\n"

"""Reads MathML as a student would, and works it out. Shares no code with what writes it."""

import html
import math
import re
from xml.etree import ElementTree

OPERATORS = {"−": "-", "×": "*", "\u2061": ""}


def python_of(element):
    parts = [python_of(child) for child in element]
    match element.tag:
        case "mn":
            return f"({element.text.replace('−', '-').replace('∞', 'inf')})"
        case "mo":
            return OPERATORS.get(element.text, element.text)
        case "mi" | "mtext":
            return element.text
        case "mfrac":
            return "comb({},{})".format(*parts) if element.get("linethickness") else "(({})/({}))".format(*parts)
        case "msup":
            return "(({})**({}))".format(*parts)
        case "msub":
            return f"{parts[0]}_{parts[1]}"
        case "msqrt":
            return f"sqrt({''.join(parts)})"
        case "munder":
            return parts[0]
    if parts[:1] == ["|"]:
        return f"abs({parts[1]})"
    if "log_(2)" in parts:
        return f" log2({parts[-1]})"
    return "".join(parts)


def sides(mathml):
    """The name, and the value of every other side."""
    name, *rest = python_of(ElementTree.fromstring(f"<mrow>{mathml}</mrow>")).split("=")
    rest = [side.replace(") log2", ")*log2") for side in rest]
    names = {"log2": math.log2, "sqrt": math.sqrt, "comb": math.comb, "inf": math.inf}
    return name, [side if "sign" in side else eval(side, names) for side in rest]


def equations_in(page):
    return [sides(found) for found in re.findall(r'<div class="equation"[^>]*>(.*?)</div>', page, re.DOTALL)]


def words_in(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())

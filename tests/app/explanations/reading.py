"""Reads MathML as a student would, and works it out. The reading shares no code with the writing."""

import html
import math
import re
from decimal import ROUND_HALF_UP, Decimal
from xml.etree import ElementTree

from app.explanations.arithmetic.expressions import Equation
from app.explanations.arithmetic.notation import MATHML, TEXT

NUMBER = r"(−?\d[\d,]*(?:\.\d+)?(?: × 10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)?)"
PLAIN = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")
OPERATORS = {"−": "-", "×": "*", "\u2061": ""}


def python_of(element):
    parts = [python_of(child) for child in element]
    match element.tag:
        case "mn":
            return f"({element.text.translate(PLAIN).replace('∞', 'inf')})"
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
    names = {"log2": math.log2, "ln": math.log, "exp": math.exp, "sqrt": math.sqrt, "comb": math.comb, "inf": math.inf}
    return name, [side if "sign" in side else eval(side, names) for side in rest]


def equations_in(page):
    return [sides(found) for found in re.findall(r'<div class="equation"[^>]*>(.*?)</div>', page, re.DOTALL)]


def words_in(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def value(text):
    return float(text.translate(PLAIN).replace(" × 10", "e"))


def rounds(text, figure):
    """Whether the text is the figure, rounded."""
    mantissa, _, power = text.translate(PLAIN).partition(" × 10")
    unit = 10.0 ** (int(power or 0) - len(mantissa.partition(".")[2]))
    return abs(value(text) - figure) <= unit / 2 + 1e-9 * max(abs(figure), 1)


def gives(figure, text, places=0):
    """Whether a figure, with a half rounded up, is this one. A count leaves off the zeros of its `places`."""
    due = Decimal(text.translate(PLAIN).replace(" × 10", "e"))
    last = due.as_tuple().exponent if "e" in text or "×" in text else min(due.as_tuple().exponent, -places)
    return (
        Decimal(f"{figure:.13g}").quantize(Decimal(1).scaleb(last), ROUND_HALF_UP) == due
        or abs(figure) + abs(float(due)) < 1e-13
    )


def told_why(block, places):
    """Whether a student who redoes a line gets its result, or else the figure in its note."""
    if not isinstance(block, Equation) or block.working is None or block.result is None:
        return True
    worked, line = sides(MATHML.line(block, places))[1][0], TEXT.line(block, places)
    result, note = line.rpartition(" = ")[2], block.redone(places)
    zeros = max(places, note.places if note else 0) * (block.result.style == "count")
    assert gives(worked, str(note or result), zeros), (line, note)
    assert not (note and gives(worked, result, zeros)), (line, note)
    return True

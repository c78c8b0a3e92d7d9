"""Expressions as MathML, LaTeX or plain text: one walk over the tree, and a table of patterns."""

import re
from functools import lru_cache

from app.explanations.arithmetic.digits import REMEMBERED, Digits, digits
from app.explanations.arithmetic.expressions import (
    Call,
    Choose,
    Equation,
    Expression,
    Folded,
    Fraction,
    Name,
    Number,
    Power,
    Product,
    Sum,
)

LINE_WIDTH = 85  # in characters, counting two for each command
UNPRINTED = re.compile(r"\\[a-zA-Z]+|[{}^_ ]")


class Notation:
    def __init__(self, column: int, symbols: dict[str, str], stacked: bool = True, grouped: bool = False) -> None:
        """A `stacked` fraction stands on two lines, and needs no brackets to hold it together.

        Digits are `grouped` in thousands to be read, but not to be copied.
        """
        self._patterns = {name: patterns[column] for name, patterns in _PATTERNS.items()}
        self._symbols, self._stacked, self._grouped = symbols, stacked, grouped
        self._signs = {sign: self._patterns["operator"] % self._spelled(sign) for sign in "=+-×"}
        self._number = lru_cache(REMEMBERED)(lambda number, places: self.digits(digits(*number, places)))

    def pieces(self, equation: Equation, places: int) -> list[str]:
        """An equation, cut where a line may break."""
        pieces: list[str] = []
        for side in equation.sides:
            first, *rest = self._terms(side, places)
            pieces += [self._signs["="] + first if pieces else first, *rest]
        return pieces

    def line(self, equation: Equation, places: int) -> str:
        return "".join(self.pieces(equation, places))

    def digits(self, shown: Digits) -> str:
        number = self._patterns["number"] % self._spelled(shown.grouped if self._grouped else shown.mantissa)
        if shown.exponent is None:
            return number
        return self._patterns["scientific"] % (number, self._spelled(str(shown.exponent)))

    def write(self, expression: Expression, places: int) -> str:
        patterns, part = self._patterns, self._part
        if type(expression) is Number:
            return self._number(expression, places)
        if type(expression) is Fraction:
            above, below, flat = expression.above, expression.below, not self._stacked
            return patterns["fraction"] % (part(above, places, flat), part(below, places, flat))
        if type(expression) is Call:
            return patterns[expression.function] % part(expression.argument, places, False)
        if type(expression) is Name:
            text, index, of = expression.text, expression.index, expression.of
            name = patterns["word" if len(text) > 1 and text.isascii() else "letter"] % self._spelled(text)
            name = patterns["index"] % (name, index) if index else name
            return patterns["of"] % (name, self.write(of, places)) if of else name
        if type(expression) is Power:
            exponent = part(expression.exponent, places, not self._stacked)
            return patterns["power"] % (part(expression.base, places, True), exponent)
        if type(expression) is Choose:
            return patterns["choose"] % (expression.n, expression.k)
        if type(expression) is Folded:
            return patterns["folded"] % (self.write(expression.value, places), f"{expression.count:,}")
        return "".join(self._terms(expression, places))

    def _part(self, expression: Expression, places: int, bracket: bool) -> str:
        """Held together. Only what has parts of its own is given the brackets."""
        written = self.write(expression, places)
        if bracket and not _atom(expression):
            return self._patterns["brackets"] % written
        return self._patterns["row"] % written if type(expression) in (Sum, Product) else written

    def _terms(self, expression: Expression, places: int) -> list[str]:
        patterns, signs = self._patterns, self._signs
        if type(expression) is Sum:
            return [
                (signs["+" if sign > 0 else "-"] if at else patterns["negated"] * (sign < 0))
                + self._operand(term, places, not at and sign > 0)
                for at, (sign, term) in enumerate(expression.terms)
            ] or [patterns["number"] % 0]
        if type(expression) is not Product:
            return [self.write(expression, places)]
        pieces = [""]
        for at, factor in enumerate(expression.factors):
            if at and not (type(factor) is Call and factor.function == "log2"):
                pieces[-1] += signs["×"]
            if type(factor) is Sum and len(factor.terms) > 2:  # plain brackets, which can span lines
                first, *rest = self._terms(factor, places)
                pieces[-1:] = [pieces[-1] + patterns["open"] + first, *rest]
                pieces[-1] += patterns["close"]
            else:
                pieces[-1] += self._operand(factor, places, False)
        return pieces

    def _operand(self, expression: Expression, places: int, leading: bool) -> str:
        negative = type(expression) is Number and expression.value < 0 and expression.style != "log"
        written = self.write(expression, places)
        return (
            self._patterns["brackets"] % written if type(expression) is Sum or (negative and not leading) else written
        )

    def _spelled(self, text: str) -> str:
        for plain, symbol in self._symbols.items():
            text = text.replace(plain, symbol)
        return text


def _atom(expression: Expression) -> bool:
    if type(expression) is Number:
        return expression.value >= 0 and digits(*expression, 1).exponent is None
    return type(expression) in (Name, Choose)


_OPEN, _CLOSE = '<mo stretchy="false">(</mo>', '<mo stretchy="false">)</mo>'
_LOG2 = '<mspace width="0.17em"/><msub><mi>log</mi><mn>2</mn></msub><mo>&#x2061;</mo>'
_STACKED = '<mfrac linethickness="0"><mn>%s</mn><mn>%s</mn></mfrac>'
_PATTERNS = {  # as text, LaTeX and MathML
    "number": ("%s", "%s", "<mn>%s</mn>"),
    "scientific": ("%se%s", r"%s \times 10^{%s}", "<mrow>%s<mo>×</mo><msup><mn>10</mn><mn>%s</mn></msup></mrow>"),
    "letter": ("%s", "%s", "<mi>%s</mi>"),
    "word": ("%s", r"\mathrm{%s}", "<mi>%s</mi>"),
    "index": ("%s_%s", r"%s_{\mathrm{%s}}", "<msub>%s<mtext>%s</mtext></msub>"),
    "of": ("%s(%s)", "%s(%s)", f"<mrow>%s{_OPEN}%s{_CLOSE}</mrow>"),
    "operator": (" %s ", " %s ", '<mo form="infix">%s</mo>'),
    "negated": ("−", "-", '<mo form="prefix">−</mo>'),
    "row": ("%s", "%s", "<mrow>%s</mrow>"),
    "brackets": ("(%s)", r"\left(%s\right)", "<mrow><mo>(</mo>%s<mo>)</mo></mrow>"),
    "open": ("(", r"\Bigl(", _OPEN),
    "close": (")", r"\Bigr)", _CLOSE),
    "fraction": ("%s/%s", r"\frac{%s}{%s}", "<mfrac>%s%s</mfrac>"),
    "power": ("%s^%s", "{%s}^{%s}", "<msup>%s%s</msup>"),
    "log2": (" log2(%s)", r"\log_2 %s", f"<mrow>{_LOG2}%s</mrow>"),
    "ln": ("ln(%s)", r"\ln\left(%s\right)", "<mrow><mi>ln</mi><mrow><mo>(</mo>%s<mo>)</mo></mrow></mrow>"),
    "exp": ("exp(%s)", r"\exp(%s)", f"<mrow><mi>exp</mi>{_OPEN}%s{_CLOSE}</mrow>"),
    "sqrt": ("sqrt(%s)", r"\sqrt{%s}", "<msqrt>%s</msqrt>"),
    "abs": ("|%s|", r"\left|%s\right|", "<mrow><mo>|</mo>%s<mo>|</mo></mrow>"),
    "sign": ("sign(%s)", r"\operatorname{sign}(%s)", f"<mrow><mi>sign</mi>{_OPEN}%s{_CLOSE}</mrow>"),
    "choose": ("C(%s, %s)", r"\binom{%s}{%s}", f"<mrow><mo>(</mo>{_STACKED}<mo>)</mo></mrow>"),
    "folded": (
        "%s [%s more terms]",
        r"\underbrace{%s}_{\text{%s more terms}}",
        "<munder><mrow>%s</mrow><mtext>%s more terms</mtext></munder>",
    ),
}
_SYMBOLS = {"-": "−", "inf": "∞"}
TEXT = Notation(0, _SYMBOLS, stacked=False)
LATEX = Notation(
    1, {"×": r"\times", "χ²": r"\chi^2", "α": r"\alpha", "ε": r"\varepsilon", "Σ": r"\Sigma ", "inf": r"\infty"}
)
MATHML = Notation(2, _SYMBOLS, grouped=True)


def aligned(equation: Equation, places: int) -> str:
    """The lines of an amsmath alignment, each short enough for a page."""
    name, *pieces = LATEX.pieces(equation, places)
    lines, used = [f"{name} &"], len(UNPRINTED.sub("", name))
    for piece in pieces:
        width = len(UNPRINTED.sub("", piece)) + 2 * piece.count("\\")
        if used + width > LINE_WIDTH and not lines[-1].endswith("&"):
            lines, used = [*lines, "&" if piece.startswith(" = ") else r"&\quad"], 10
        lines[-1], used = lines[-1] + piece, used + width
    if redone := equation.redone(places):
        lines.append(rf"&\quad\text{{(the rounded figures give }}{LATEX.digits(redone)}\text{{)}}")
    return " \\\\\n".join(lines)


def displayed(equation: Equation, places: int) -> str:
    return f"\\begin{{align*}}\n{aligned(equation, places)}\n\\end{{align*}}"

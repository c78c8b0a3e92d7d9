"""Expressions as MathML, LaTeX or plain text: one walk over the tree, and a table of patterns."""

import re
from dataclasses import dataclass

from app.explanations.arithmetic.digits import digits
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
    figure,
)

LINE_WIDTH = 85  # in characters, counting two for each command
UNPRINTED = re.compile(r"\\[a-zA-Z]+|[{}^_ ]")


@dataclass(frozen=True)
class Notation:
    column: int  # of the patterns
    symbols: dict[str, str]
    stacked: bool = True  # a fraction stands on two lines, and needs no brackets to hold it together

    def pieces(self, equation: Equation, places: int) -> list[str]:
        """An equation, cut where a line may break."""
        pieces: list[str] = []
        for side in equation.sides:
            first, *rest = self._terms(side, places)
            pieces += [self._sign("=") + first if pieces else first, *rest]
        return pieces

    def line(self, equation: Equation, places: int) -> str:
        return "".join(self.pieces(equation, places))

    def write(self, expression: Expression, places: int) -> str:
        def part(inner: Expression, bracket: bool = False) -> str:
            return self._put("brackets" if bracket else "row", self.write(inner, places))

        match expression:
            case Number():
                mantissa, exponent = digits(expression, places)
                number = self._put("number", self._spelled(mantissa))
                return number if exponent is None else self._put("scientific", number, self._spelled(str(exponent)))
            case Name(text, index, of):
                name = self._put("word" if len(text) > 1 and text.isascii() else "letter", self._spelled(text))
                name = self._put("index", name, index) if index else name
                return self._put("of", name, self.write(of, places)) if of else name
            case Fraction(above, below):
                flat = not self.stacked
                return self._put(
                    "fraction", part(above, flat and not _atom(above)), part(below, flat and not _atom(below))
                )
            case Power(base, exponent):
                flat = not self.stacked and not _atom(exponent)
                return self._put("power", part(base, not _atom(base)), part(exponent, flat))
            case Call(function, argument):
                return self._put(function, part(argument))
            case Choose(n, k):
                return self._put("choose", n, k)
            case Folded(count, value):
                return self._put("folded", self.write(figure(value), places), f"{count:,}")
        return "".join(self._terms(expression, places))

    def _terms(self, expression: Expression, places: int) -> list[str]:
        match expression:
            case Sum(()):
                return [self._put("number", 0)]
            case Sum(terms):
                return [
                    (self._sign("+" if sign > 0 else "-") if at else self._put("negated") * (sign < 0))
                    + self._operand(term, places, leading=not at and sign > 0)
                    for at, (sign, term) in enumerate(terms)
                ]
            case Product(factors):
                pieces = [""]
                for at, factor in enumerate(factors):
                    implied = not at or (isinstance(factor, Call) and factor.function == "log2")
                    pieces[-1] += "" if implied else self._sign("×")
                    if isinstance(factor, Sum) and len(factor.terms) > 2:  # plain brackets, which can span lines
                        first, *rest = self._terms(factor, places)
                        pieces[-1:] = [pieces[-1] + self._put("open") + first, *rest]
                        pieces[-1] += self._put("close")
                    else:
                        pieces[-1] += self._operand(factor, places, leading=False)
                return pieces
        return [self.write(expression, places)]

    def _operand(self, expression: Expression, places: int, leading: bool) -> str:
        negative = isinstance(expression, Number) and expression.style != "log" and expression.value < 0
        written = self.write(expression, places)
        return self._put("brackets", written) if isinstance(expression, Sum) or (negative and not leading) else written

    def _put(self, pattern: str, *parts: object) -> str:
        return _PATTERNS[pattern][self.column] % parts

    def _sign(self, sign: str) -> str:
        return self._put("operator", self._spelled(sign))

    def _spelled(self, text: str) -> str:
        for plain, symbol in self.symbols.items():
            text = text.replace(plain, symbol)
        return text


def _atom(expression: Expression) -> bool:
    if isinstance(expression, Number):
        return expression.value >= 0 and digits(expression, 1).exponent is None
    return isinstance(expression, Name | Choose)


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
TEXT = Notation(0, {"-": "−", "inf": "∞"}, stacked=False)
LATEX = Notation(1, {"×": r"\times", "χ²": r"\chi^2", "α": r"\alpha", "inf": r"\infty"})
MATHML = Notation(2, TEXT.symbols)


def aligned(equation: Equation, places: int) -> str:
    """The lines of an amsmath alignment, each short enough for a page."""
    name, *pieces = LATEX.pieces(equation, places)
    lines, used = [f"{name} &"], len(UNPRINTED.sub("", name))
    for piece in pieces:
        width = len(UNPRINTED.sub("", piece)) + 2 * piece.count("\\")
        if used + width > LINE_WIDTH and not lines[-1].endswith("&"):
            lines, used = [*lines, "&" if piece.startswith(" = ") else r"&\quad"], 10
        lines[-1], used = lines[-1] + piece, used + width
    return " \\\\\n".join(lines)


def displayed(equation: Equation, places: int) -> str:
    return f"\\begin{{align*}}\n{aligned(equation, places)}\n\\end{{align*}}"

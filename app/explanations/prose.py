"""Blocks of an explanation, made ready for explanations/blocks.html."""

from markupsafe import Markup, escape

from app.explanations.arithmetic.digits import PLACES
from app.explanations.arithmetic.expressions import Equation
from app.explanations.arithmetic.notation import MATHML, TEXT, displayed
from app.explanations.blocks import Block
from app.explanations.formatter import capital
from app.explanations.glossary import GLOSSARY, with_terms

TERM = '<button type="button" class="term" popovertarget="term-{}">{}</button>'  # terms are plain words


class Prose:
    """Remembers what it has shown: the terms to define, and the formulas to copy."""

    def __init__(self, places: int = PLACES, defining: bool = True) -> None:
        self.places, self._defining = places, defining
        self.terms: dict[str, tuple[str, str]] = {}
        self.equations: list[Equation] = []

    def text(self, text: str) -> Markup:
        """A term's first use opens its definition."""
        pieces: list[str] = []
        for piece, term in with_terms(text) if self._defining else [(text, None)]:
            key = term.replace(" ", "-") if term else ""
            if term and key not in self.terms:
                self.terms[key] = piece if term == "df" else capital(piece), GLOSSARY[term]
                pieces.append(TERM.format(key, piece))
            else:
                pieces.append(escape(piece))
        return Markup("".join(pieces))

    def math(self, equation: Equation) -> Markup:
        """Browsers do not break a formula's lines, so each term is a formula of its own."""
        self.equations.append(equation)
        return Markup(
            "".join(f'<math displaystyle="true">{piece}</math>' for piece in MATHML.pieces(equation, self.places))
        )

    def spoken(self, equation: Equation) -> str:
        return TEXT.line(equation, self.places)

    @property
    def latex(self) -> str:
        return "\n".join(displayed(equation, self.places) for equation in self.equations)

    @staticmethod
    def kind(block: Block) -> str:
        return type(block).__name__.lower()

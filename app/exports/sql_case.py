"""Expressions as SQL. A subclass says how cells are read and constants are spelled."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from app.exports.expressions import (
    FALSE,
    TRUE,
    Among,
    Apply,
    Case,
    Expression,
    IsNull,
    Key,
    Leaf,
    Name,
    Surrogates,
    Total,
    UpTo,
    blend_of,
    case_of,
    joined,
)
from app.exports.outline import one_line
from app.web.jobs import giving_way

MOST_TERMS = 100  # in one pair of brackets: SQLite and DuckDB allow an expression 1,000 levels, and each AND is one
LINE = 110  # characters, past which a CASE or a sum is broken into lines
BINDING = {"or": 1, "and": 2, "=": 3, "<": 3, ">": 3, ">=": 3, "+": 4, "-": 4, "*": 5, "/": 5}


class Sql(ABC):
    most_nested = 8  # CASEs. SQL Server allows 10, and a condition may hold two.
    truths: tuple[str, str] | None = ("0", "1")  # false and true, if a condition is a value

    @abstractmethod
    def cell(self, attribute: int) -> str: ...

    @abstractmethod
    def keys(self, attribute: int, keys: Sequence[Key]) -> list[str]:
        """What `cell` is for these labels."""

    @abstractmethod
    def up_to(self, test: UpTo) -> str: ...

    @abstractmethod
    def constant(self, value: str | float | None) -> str: ...

    def name(self, name: str) -> str:
        return name

    def text(self, expression: Expression, indent: str = "  ", binding: int = 0, depth: int = 1) -> str:
        """`binding` is that of the operator beside it, and `depth` counts the CASEs around it, and itself."""
        match expression:
            case Among(attribute, keys, negated):
                return self.among(self.cell(attribute), self.keys(attribute, keys), negated)
            case UpTo():
                return self.up_to(expression)
            case IsNull(attribute, negated):
                return f"{self.cell(attribute)} IS {'NOT ' * negated}NULL"
            case Surrogates():
                return self._surrogates(expression, indent + "  ")
            case Apply("exp", [power]):
                return f"EXP({self.text(power, indent)})"
            case Apply():
                return self._infix(expression, indent, binding)
            case Case():
                return self._case(expression, indent, depth)
            case Total(trees):
                terms = [
                    blend_of(program, figures)
                    if program.blends
                    else case_of(program, figures.__getitem__, self.most_nested)
                    for program, figures in giving_way(trees)
                ]
                return self.text(joined("+", terms), indent, binding)
            case Name(name):
                return self.name(name)
            case Leaf(node):
                return str(node)
        return self.constant(expression)

    def among(self, cell: str, keys: list[str], negated: bool) -> str:
        if not keys:
            return f"{cell} IS NOT NULL" if negated else "1 = 0"
        if len(keys) == 1:
            return f"{cell} {'<>' if negated else '='} {keys[0]}"
        return f"{cell} {'NOT ' * negated}IN ({','.join(keys)})"

    def _infix(self, expression: Apply, indent: str, beside: int) -> str:
        function, terms = expression.function, expression.arguments
        if not terms:
            return "1 = 1" if expression == TRUE else "1 = 0"
        if len(terms) > MOST_TERMS:
            terms = [Apply(function, terms[at : at + MOST_TERMS]) for at in range(0, len(terms), MOST_TERMS)]
            return self._infix(Apply(function, terms), indent, beside)
        binding = BINDING[function]
        texts = [self.text(term, indent, binding) for term in giving_way(terms)]
        gap = f"\n{indent}" if function in "+*" and sum(map(len, texts)) > LINE else " "
        text = f"{gap}{function.upper()} ".join(texts)
        return f"({text})" if beside >= binding or (function == "and" and beside) else text

    def _case(self, case: Case, indent: str, depth: int) -> str:
        inner, lines, is_short = indent + "  ", [], True
        for conditions, value in giving_way(self._branches(case, [], depth >= self.most_nested)):
            when = f"WHEN {self.text(joined('and', conditions), inner)} THEN" if conditions else "ELSE"
            lines.append(f"{when} {self.text(value, inner, depth=depth + 1)}")
            if isinstance(value, Leaf):
                lines[-1], is_short = f"{lines[-1]} -- {one_line(value.remark)}", False
        if is_short and sum(map(len, lines)) <= LINE and not any("\n" in line for line in lines):
            return f"CASE {' '.join(lines)} END"
        return "CASE" + "".join(f"\n{inner}{line}" for line in lines) + f"\n{indent}END"

    def _branches(
        self, case: Case, above: list[Expression], is_flat: bool
    ) -> Iterator[tuple[list[Expression], Expression]]:
        """Where no more CASEs can nest, each line of an inner one repeats the conditions that lead to it."""
        for condition, value in case.whens:
            if is_flat and isinstance(value, Case):
                yield from self._branches(value, [*above, condition], is_flat)
            else:
                yield [*above, condition], value
        yield above, case.otherwise

    def _surrogates(self, split: Surrogates, indent: str) -> str:
        if not self.truths:
            whens = [f"WHEN {self.text(yes)} THEN 1 WHEN {self.text(no)} THEN 0" for yes, no, _ in split.tests]
            whens += [f"WHEN {self.text(split.otherwise)} THEN 1"] * (split.otherwise != FALSE)
            return "CASE " + f"\n{indent}".join(whens) + " END = 1"
        tests = [self._yes_or_no(yes, no, self.truths) for yes, no, _ in split.tests]
        if split.otherwise == FALSE:  # then a no from the last test is as good as no answer
            tests[-1] = self.text(split.tests[-1][0])
        else:
            tests.append(self.truths[True] if split.otherwise == TRUE else self.text(split.otherwise))
        return f"COALESCE({tests[0]},\n{indent}{_filled(tests[1:], indent)})"

    def _yes_or_no(self, yes: Expression, no: Expression, truths: tuple[str, str]) -> str:
        """NULL if neither holds."""
        if isinstance(yes, UpTo):
            return self.text(yes)
        forms = [f"CASE WHEN {self.text(yes)} THEN {truths[True]} WHEN {self.text(no)} THEN {truths[False]} END"]
        if isinstance(yes, Among) and isinstance(no, Among):
            whens = [
                f"WHEN {key} THEN {truths[side is yes]}"
                for side in (yes, no)
                for key in self.keys(side.attribute, side.keys)
            ]
            forms.append(f"CASE {self.cell(yes.attribute)} {' '.join(whens)} END")
        return min(forms, key=len)


def _filled(items: list[str], indent: str) -> str:
    lines = items[:1]
    for item in items[1:]:
        lines[-1:] = [f"{lines[-1]}, {item}"] if len(lines[-1]) + len(item) < LINE else [lines[-1], item]
    return f",\n{indent}".join(lines)

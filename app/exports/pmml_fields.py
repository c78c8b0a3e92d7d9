"""PMML's fields, and the predicates and functions over them."""

import re
from collections.abc import Iterable, Iterator
from datetime import timedelta

from app.errors import Refusal
from app.exports.expressions import FALSE, TRUE, Among, Apply, Expression, IsNull, Surrogates, UpTo, joined
from app.exports.markup import FORBIDDEN, Element, element
from app.exports.typed import TypedColumn, shortest_bound
from engine import EnsembleProgram, Program, numerals, quoted

TYPES = {"number": "double", "date": "date", "timestamp": "dateTime", "time": "time"}
UNFIT_FOR_ARRAYS = re.compile(r'["\\]|[^\S ]')  # evaluators differ on how these are escaped


def applied(function: str, *arguments: Element) -> Element:
    return element("Apply", arguments, function=function)


def reference(name: str) -> Element:
    return element("FieldRef", field=name)


def constant(value: str | float) -> Element:
    if isinstance(value, str):
        return element("Constant", value, dataType="string")
    return element("Constant", numerals.spell_number(value), dataType="double")


def derived(name: str, value: Element, kind: str = "double") -> Element:
    optype = "continuous" if kind == "double" else "categorical"
    return element("DerivedField", [value], name=name, optype=optype, dataType=kind)


class Fields:
    """Predicates read a label trimmed and mostly in lower case."""

    def __init__(self, program: Program | EnsembleProgram) -> None:
        self.task = task = program.task
        self.target = task.table.known_as(task.target.name)[-1]
        self.columns = {at: TypedColumn(task, column) for at, column in program.columns.items()}
        self._taken = {self.target, *(column.source_name for column in program.columns.values())}
        self._texts = {
            at: typed.spellings(("false", "true"))
            for at, typed in self.columns.items()
            if typed.column.kind != "numeric"
        }
        labels = (text for by_key in self._texts.values() for texts in by_key.values() for text in texts)
        for text in filter(FORBIDDEN.search, (*self._taken, *task.classes, *labels)):
            raise Refusal(f"{quoted(text)} holds a control character, which XML cannot. Take it out of the table.")
        self._read = {at: self._reading(typed) for at, typed in self.columns.items()}

    def own(self, name: str) -> str:
        """For a field that is not the table's."""
        while name in self._taken:
            name += "_"
        return name

    def dictionary(self) -> Iterator[Element]:
        for typed in self.columns.values():
            column, kind = typed.column, TYPES.get(typed.holds, "string")
            gaps: list[str | float] = [old for old, new in typed.recoded().items() if new is None]
            if kind == "string":
                gaps += ["", *column.form.markers]
                gaps += [old for old, new in column.form.replace.items() if new in gaps]
            yield element(
                "DataField",
                [element("Value", value=gap, property="missing") for gap in gaps if not FORBIDDEN.search(str(gap))],
                name=column.source_name,
                displayName=FORBIDDEN.sub("", column.name) if column.name != column.source_name else None,
                optype="categorical" if kind == "string" else "continuous",
                dataType=kind,
            )
        optype, kind = ("continuous", "double") if self.task.regression else ("categorical", "string")
        values = [element("Value", value=label) for label in self.task.classes]
        yield element("DataField", values, name=self.target, optype=optype, dataType=kind)

    def transformations(self) -> list[Element]:
        return [definition for _, definition in self._read.values() if definition]

    def schema(self, attributes: Iterable[int], others: Iterable[str] = (), has_target: bool = False) -> Element:
        names = [*(self.columns[at].column.source_name for at in sorted(attributes)), *others]
        target = [element("MiningField", name=self.target, usageType="target")] * has_target
        return element("MiningSchema", [*target, *(element("MiningField", name=name) for name in names)])

    def predicate(self, condition: Expression) -> Element:
        match condition:
            case Among():
                return self._among(condition)
            case UpTo(attribute, threshold, negated):
                bound, is_strict = self._bound(self.columns[attribute], threshold)
                operator = (("lessOrEqual", "lessThan"), ("greaterThan", "greaterOrEqual"))[negated][is_strict]
                return self._simple(attribute, operator, bound)
            case IsNull(attribute, negated):
                return self._simple(attribute, "isNotMissing" if negated else "isMissing")
            case Surrogates(tests, otherwise):
                # PMML's own operator for this does not pass over a label that has no branch.
                for yes, _, unplaced in reversed(tests):
                    rest = FALSE if otherwise == FALSE else joined("and", [unplaced, otherwise])
                    otherwise = joined("or", [yes, rest])
                return self.predicate(otherwise)
            case Apply(function, terms) if terms:
                return _compound(function, list(map(self.predicate, terms)))
        return element("True" if condition == TRUE else "False")

    def _bound(self, typed: TypedColumn, threshold: float) -> tuple[str | float, bool]:
        if typed.holds == "number":
            return shortest_bound(threshold)
        moment, is_strict = typed.moment(
            threshold, timedelta(days=1) if typed.holds == "date" else timedelta(seconds=1)
        )
        day, _, clock = (text := moment.isoformat()).partition("T")
        return {"date": day, "time": clock}.get(typed.holds, text), is_strict

    def _among(self, test: Among) -> Element:
        at, folds = test.attribute, self.columns[test.attribute].column.form.merge_case
        spelled = (text for key in test.keys if key is not None for text in self._texts[at][key])
        texts = list(dict.fromkeys(text.lower() if folds else text for text in spelled))
        if not texts:
            return self.predicate(IsNull(at, negated=True) if test.negated else FALSE)
        if len(texts) == 1 or any(map(UNFIT_FOR_ARRAYS.search, texts)):
            each = [self._simple(at, "notEqual" if test.negated else "equal", text) for text in texts]
            return _compound("and" if test.negated else "or", each)
        array = element("Array", " ".join(f'"{text}"' for text in texts), n=len(texts), type="string")
        operator = "isNotIn" if test.negated else "isIn"
        return element("SimpleSetPredicate", [array], field=self._read[at][0], booleanOperator=operator)

    def _simple(self, attribute: int, operator: str, value: str | float | None = None) -> Element:
        return element("SimplePredicate", field=self._read[attribute][0], operator=operator, value=value)

    def _reading(self, typed: TypedColumn) -> tuple[str, Element | None]:
        """The field that predicates read, and its definition unless it is the column itself."""
        column = typed.column
        value = raw = reference(column.source_name)
        if column.kind != "numeric":
            name, text = self.own(f"label({column.source_name})"), applied("trimBlanks", raw)
            is_filled = applied("greaterThan", applied("stringLength", text), constant(0))
            value = applied("if", is_filled, applied("lowercase", text) if column.form.merge_case else text)
            return name, derived(name, _unless_missing(raw, value), "string")
        seconds = typed.known * (3600 if typed.holds == "time" else 86400)
        if typed.holds != "number" and (abs(seconds - seconds.round()) > 1e-4).any():
            raise Refusal(f"{quoted(column.name)} has parts of a second, which PMML cannot compare. Round them.")
        for old, new in typed.recoded().items():
            if new is not None:
                value = applied("if", applied("equal", raw, constant(old)), constant(new), value)
        name = self.own(f"value({column.source_name})")
        return (column.source_name, None) if value is raw else (name, derived(name, _unless_missing(raw, value)))


def _unless_missing(field: Element, value: Element) -> Element:
    """Some evaluators take a function of a missing value for an error."""
    return applied("if", applied("isNotMissing", field), value)


def _compound(operator: str, predicates: list[Element]) -> Element:
    return element("CompoundPredicate", predicates, booleanOperator=operator) if predicates[1:] else predicates[0]

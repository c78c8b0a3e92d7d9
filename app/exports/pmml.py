"""A model as PMML 4.4, in the parts of it that evaluators agree on.

A tree or a rule list is a TreeModel whose predicates spell out every fallback. Any other model is a chain: a segment
for each sum over trees, and a last one that decides from those, since PMML's own votes know no ties, cut-off or costs.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count

from app.errors import TooLarge
from app.exports.expressions import FALSE, TRUE, Apply, Case, Expression, Name, Total, leads_to, rule_conditions
from app.exports.formula import MOST_CLASSES, OTHER_WAYS, Formula, check_size
from app.exports.markup import Element, element, written
from app.exports.outline import MODEL_TITLES, one_line, reading_lines
from app.exports.pmml_fields import Fields, applied, constant, derived, reference
from engine import SHARE, STAY, EnsembleProgram, Job, Model, Program, program_of

MOST_DEPTH = 200  # evaluators read and walk a tree by recursion
FUNCTIONS = {"+": "sum", "*": "product", "<": "lessThan", ">": "greaterThan", ">=": "greaterOrEqual"}


def write(model: Model, name: str, job: Job) -> Iterator[str]:
    program = program_of(model, job)
    check_size(program)
    if program.depth > MOST_DEPTH and model.kind != "rules":
        raise TooLarge(f"A tree may have {MOST_DEPTH} levels in PMML, and this has {program.depth:,}. {OTHER_WAYS}")
    writer, fields = Writer(program), program.columns
    about = f"{one_line(name)}. {MODEL_TITLES[model.kind]} exported by Treestep."
    reads = [element("Annotation", reading_lines(model, in_file=True).strip())] * bool(fields)
    transformations = writer.fields.transformations()
    parts = [
        element("Header", [element("Application", name="Treestep"), *reads], description=about),
        element("DataDictionary", writer.fields.dictionary(), numberOfFields=len(fields) + 1),
        *[element("TransformationDictionary", transformations)] * bool(transformations),
        writer.single(program) if isinstance(program, Program) and not program.is_sum else writer.chain(program, job),
    ]
    return written(element("PMML", parts, xmlns="http://www.dmg.org/PMML-4_4", version="4.4"))


class Writer:
    def __init__(self, program: Program | EnsembleProgram) -> None:
        self.task, self.fields = program.task, Fields(program)
        self.function = "regression" if self.task.regression else "classification"
        self._sums: dict[str, Total] = {}
        self._blends = count(1)
        self._schema = self.fields.schema(program.columns, has_target=True)

    def single(self, program: Program) -> Element:
        classes, counts = self.task.classes, program.model.tree.nodes["n"].tolist()
        distributions = program.distributions if classes else {}

        def node(number: int, content: list[Element], children: Iterable[Element]) -> Element:
            if len(classes) > MOST_CLASSES:
                shares = {classes[at]: share for at, share in distributions.get(number, {}).items()}
            else:
                shares = program.probabilities(number) if classes else {}
            content += [
                element("ScoreDistribution", value=label, recordCount=round(p * counts[number], 9), probability=p)
                for label, p in shares.items()
            ]
            score = program.predictions[number]
            return element("Node", chain(content, children), id=number, score=score, recordCount=counts[number])

        outputs = [self._output(f"probability({label})", "probability", value=label) for label in classes]
        output = element("Output", [self._prediction(), *outputs, self._output("leaf", "entityId", "string")])
        return self._tree(program, node, self.function, [self._schema, output])

    def chain(self, program: Program | EnsembleProgram, job: Job) -> Element:
        formula, own, classes = Formula(program, job), self.fields.own, self.task.classes
        named = (item for layer in formula.layers for item in layer.items())
        values = [derived(own(name), self._value(value)) for name, value in named]
        values.append(derived(own("answer"), self._value(formula.prediction), "string" if classes else "double"))
        outputs = [
            self._output(f"probability({label})", "transformedValue", content=[self._value(value)])
            for label, value in zip(classes, formula.probabilities, strict=True)
        ]
        models = [self._sum(total, name) for name, total in self._sums.items()]
        inputs = list(self._sums)
        if isinstance(program, Program):
            inputs.append(own("node"))
            head = [
                self.fields.schema(program.columns),
                element("Output", [self._output("node", "entityId", "string")]),
            ]
            models.insert(0, self._figures(program, lambda node: node, head))
            outputs.append(self._output("leaf", "transformedValue", "string", [reference(own("node"))]))
        head = [
            self.fields.schema((), inputs, has_target=True),
            element("Output", [self._prediction(), *outputs]),
            element("LocalTransformations", values),
        ]
        return _segmented("modelChain", self.function, [self._schema], map(_segment, [*models, self._answer(head)]))

    def _answer(self, head: list[Element]) -> Element:
        answer = self.fields.own("answer")
        if self.task.regression:
            table = element("RegressionTable", [element("NumericPredictor", name=answer, coefficient=1)], intercept=0)
            return element("RegressionModel", [*head, table], functionName="regression")
        choices = [
            element("Node", [element("SimplePredicate", field=answer, operator="equal", value=label)], score=label)
            for label in self.task.classes
        ]
        return element(
            "TreeModel", [*head, element("Node", [element("True"), *choices])], functionName="classification"
        )

    def _value(self, expression: Expression) -> Element:
        match expression:
            case Total():
                name = self.fields.own(f"sum_{len(self._sums) + 1}")
                self._sums[name] = expression
                return reference(name)
            case Name(name):
                return reference(self.fields.own(name))
            case Apply(function, arguments):
                return applied(FUNCTIONS.get(function, function), *map(self._value, arguments))
            case Case(whens, otherwise):
                found = self._value(otherwise)
                for condition, value in reversed(whens):
                    found = applied("if", self._value(condition), self._value(value), found)
                return found
        assert isinstance(expression, str | float)
        return constant(expression)

    def _sum(self, total: Total, name: str) -> Element:
        read = {attribute for program, _ in total.trees for attribute in program.columns}
        trees = (
            self._blend(program, figures, 0)
            if program.blends
            else self._figures(program, figures.get, [self.fields.schema(program.columns)])
            for program, figures in total.trees
        )
        head = [self.fields.schema(read), element("Output", [self._output(name, "predictedValue")])]
        return _segmented("sum", "regression", head, map(_segment, trees))

    def _blend(self, program: Program, figures: dict[int, float], node: int) -> Element:
        """The mean of the branches that a row goes down, weighted by their shares: one branch, or all of them.

        PMML's own strategy for this covers neither numbers nor unseen labels, and its reference evaluator lacks it.
        """
        if not (split := program.splits.get(node)):
            return self._leaf(figures[node])

        def segments() -> Iterator[Element]:
            for child, share in split.shares.items():
                condition = leads_to(program, split, {child, SHARE} if share else {child})
                yield _segment(self._blend(program, figures, child), self.fields.predicate(condition), share or 1)
            if STAY in split.fallbacks:
                yield _segment(self._leaf(figures[node]), self.fields.predicate(leads_to(program, split, {STAY})), 1)

        output = element("Output", [self._output(f"blend_{next(self._blends)}", "predictedValue")])  # PMML4S needs one
        head = [self.fields.schema(_read_under(program, node)), output]
        return _segmented("weightedAverage", "regression", head, segments())

    def _leaf(self, figure: float) -> Element:
        root = element("Node", [element("True")], score=figure)
        return element("TreeModel", [self.fields.schema(()), root], functionName="regression")

    def _figures(self, program: Program, figure: Callable[[int], float | None], head: list[Element]) -> Element:
        def node(number: int, content: list[Element], children: Iterable[Element]) -> Element:
            return element("Node", chain(content, children), id=number, score=figure(number))

        return self._tree(program, node, "regression", head)

    def _tree(
        self,
        program: Program,
        node: Callable[[int, list[Element], Iterable[Element]], Element],
        function: str,
        head: list[Element],
    ) -> Element:
        """A row takes the first child whose predicate is true, and stays at the node if there is none."""

        def branches(number: int) -> Iterable[tuple[int, Expression]]:
            if program.rules:
                return rule_conditions(program) if number == 0 else ()
            split = program.splits.get(number)
            return ((child, leads_to(program, split, {child})) for child in split.shares) if split else ()

        def subtree(number: int, condition: Expression) -> Element:
            children = (subtree(*branch) for branch in branches(number) if branch[0] and branch[1] != FALSE)
            return node(number, [self.fields.predicate(condition)], children)

        return element(
            "TreeModel",
            [*head, subtree(0, TRUE)],
            functionName=function,
            missingValueStrategy="none",
            noTrueChildStrategy="returnLastPrediction",
        )

    def _prediction(self) -> Element:
        kind = "double" if self.task.regression else "string"
        return self._output(f"predicted_{self.fields.target}", "predictedValue", kind)

    def _output(
        self, name: str, feature: str, kind: str = "double", content: Iterable[Element] = (), value: str | None = None
    ) -> Element:
        optype, name = "continuous" if kind == "double" else "categorical", self.fields.own(name)
        return element("OutputField", content, name=name, optype=optype, dataType=kind, feature=feature, value=value)


def _read_under(program: Program, node: int) -> set[int]:
    read, waiting = set[int](), [node]
    while waiting:
        if split := program.splits.get(waiting.pop()):
            read.update(test.attribute for test in split.tests)
            waiting += split.shares
    return read


def _segment(model: Element, predicate: Element | None = None, weight: float | None = None) -> Element:
    return element("Segment", [predicate or element("True"), model], weight=weight)


def _segmented(method: str, function: str, head: list[Element], segments: Iterable[Element]) -> Element:
    segmentation = element("Segmentation", segments, multipleModelMethod=method)
    return element("MiningModel", [*head, segmentation], functionName=function)

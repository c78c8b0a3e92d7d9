"""A model as a plain query over the typed table `data`, in a database's own dialect, and that table's definition."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

import polars as pl

from app.errors import Refusal, TooLarge
from app.exports.expressions import Expression, Leaf, case_of
from app.exports.formula import OTHER_WAYS, Formula, check_size
from app.exports.outline import MODEL_TITLES, one_line, reading_lines
from app.exports.sql_cells import ISO_DATE
from app.exports.sql_dialects import DIALECTS, USUAL_DIALECT, DialectName, Spelling, TypedSql
from app.exports.typed import TypedColumn
from app.web.figures import short
from engine import EnsembleProgram, Job, Model, Program, columns_read, counted, listed, program_of, series

Layer = dict[str, str]  # the columns that one SELECT adds to those that it reads

OUTPUTS = "prediction", "probability", "leaf"
UNITS = {"date": " in days since 1970", "time": " in hours", "number": ""}
LOADERS = {
    "postgresql": "In psql: \\copy data FROM 'data.csv' (FORMAT csv, HEADER{null})",
    "duckdb": "COPY data FROM 'data.csv' (HEADER{null});",
}


def query(model: Model, name: str, job: Job, dialect: DialectName) -> str:
    program, spoken = program_of(model, job), DIALECTS[dialect]
    check_size(program)
    if program.blends and program.depth > spoken.deepest_blend:
        raise TooLarge(
            f"A tree that shares rows out may have {spoken.deepest_blend} levels in {spoken.title}, and this has "
            f"{program.depth:,}. Limit its depth. {OTHER_WAYS}"
        )
    names = Counter(column.source_name.lower() for column in program.columns.values())
    alike = [column.source_name for column in program.columns.values() if names[column.source_name.lower()] > 1]
    if alike and dialect != "postgresql":
        raise Refusal(f"{spoken.title} cannot tell the columns {listed(alike)} apart. Rename one in the file.")
    with closing(sqlite3.connect(":memory:")) as database:
        sql = TypedSql(program, spoken, database)
        layers = _summed(program, sql, job) if program.is_sum else _looked_up(program, sql)
    head = [
        f"{name}. {MODEL_TITLES[model.kind]} exported by Treestep, for {spoken.title}.",
        *_about(model, program, sql),
    ]
    comments = "".join(f"-- {one_line(line)}\n" for line in head) + reading_lines(model, "-- ", in_file=True)
    return comments + _nested(layers, sql, spoken.fence * program.is_sum)


def _about(model: Model, program: Program | EnsembleProgram, sql: TypedSql) -> Iterator[str]:
    task, target = model.task, model.task.target
    outputs = [f"{sql.name('prediction')} is {target.name}{UNITS[target.form.holds] * task.regression}"]
    if task.classes:
        label = task.classes[task.positive or 0] if len(task.classes) == 2 else "the predicted class"
        outputs.append(f"{sql.name('probability')} is that of {label}")
    if isinstance(program, Program):
        outputs.append(f"{sql.name('leaf')} is the node where the row ends")
    yield f"{', '.join(outputs)}. NULL is missing."
    if program.is_sum and len(task.classes) > 2:
        yield f"Classes by number: {', '.join(f'{at} {label}' for at, label in enumerate(task.classes, 1))}."
    if isinstance(program, EnsembleProgram):
        yield f"A sum has a term for each of the {counted(program.size, 'tree')} that adds to it."
    if program.blends:
        yield "A row that a split cannot place is shared out: each branch's figure counts by its part of the row."
    elif isinstance(program, Program) and any(split.tests[1:] for split in program.splits.values()):
        yield "A split's own test comes first. Its surrogates follow, for a row that it cannot place."


def _leaf(program: Program, sql: TypedSql) -> str:
    def answer(node: int) -> Expression:
        prediction = program.predictions[node]
        remark = prediction if isinstance(prediction, str) else short(prediction)
        return Leaf(node, "shared out" if program.blends and node in program.splits else remark)

    return sql.text(case_of(program, answer, sql.most_nested))


def _looked_up(program: Program | EnsembleProgram, sql: TypedSql) -> list[Layer]:
    """One node answers for each row."""
    assert isinstance(program, Program)
    task, predictions = program.task, {node: program.predictions[node] for node in program.answering}

    def by_leaf(values: dict[int, str | float]) -> str:
        usual = Counter(values.values()).most_common(1)[0][0]
        whens = [f"WHEN {node} THEN {sql.constant(value)}" for node, value in values.items() if value != usual]
        otherwise = sql.constant(usual) if isinstance(usual, str) else sql.as_float(sql.constant(usual))
        lines = "".join(f"\n    {' '.join(whens[at : at + 3])}" for at in range(0, len(whens), 3))
        return f"CASE {sql.name('leaf')}{lines}\n    ELSE {otherwise} END" if whens else otherwise

    probability = "NULL"
    if not task.regression:
        numbers = {label: at for at, label in enumerate(task.classes)}
        shown = {
            node: task.positive or 0 if len(numbers) == 2 else numbers[str(predictions[node])] for node in predictions
        }
        probability = by_leaf({node: program.distributions[node].get(label, 0.0) for node, label in shown.items()})
    return [{"leaf": _leaf(program, sql)}, {"prediction": by_leaf(predictions), "probability": probability}]


def _summed(program: Program | EnsembleProgram, sql: TypedSql, job: Job) -> list[Layer]:
    formula, classes = Formula(program, job), program.task.classes
    layers = [{name: sql.as_float(sql.text(value)) for name, value in layer.items()} for layer in formula.layers]
    prediction = sql.text(formula.prediction)
    layers.append({"prediction": prediction if classes else sql.as_float(prediction)})
    if len(classes) != 2:
        layers[-1]["probability"] = (
            sql.as_float(sql.text(formula.of_chosen(formula.probabilities))) if classes else "NULL"
        )
    layers[0]["leaf"] = _leaf(program, sql) if isinstance(program, Program) else "NULL"
    return layers


def _nested(layers: list[Layer], sql: TypedSql, fence: str) -> str:
    """A SELECT cannot name its own columns, so each layer reads the one before."""
    selects, source = [], "data"
    for number, layer in enumerate(layers, 1):
        names = sorted(layer, key=lambda name: OUTPUTS.index(name) if name in OUTPUTS else len(OUTPUTS))
        columns = "".join(f"  {layer[name]} AS {sql.name(name)},\n" for name in names)
        select, source = f"SELECT\n{columns}  {source}.*\nFROM {source}", f"step_{number}"
        selects.append(f"{source} AS ({select} {fence}".rstrip() + ")" if number < len(layers) else select)
    return ("WITH " + ",\n".join(selects[:-1]) + "\n") * (len(selects) > 1) + selects[-1] + "\n"


def table(model: Model, name: str, job: Job, dialect: DialectName = USUAL_DIALECT) -> str:
    """Every column of the training file, so that one like it can be loaded. Those that are not read are text."""
    task, spell, read = model.task, Spelling(DIALECTS[dialect]), columns_read(model)
    uses = dict.fromkeys(read.tested, "tested") | dict.fromkeys(read.stand_ins, "a stand-in for missing values")
    typed = {
        each.name: TypedColumn(task, each) for each in job.through(task.attributes, "Writing") if each.name in uses
    }
    markers = {text for column in typed.values() for text in _markers(column)}
    null = markers.pop() if len(markers) == 1 else ""
    lines = []
    for at, column in enumerate(job.through(task.table.names, "Writing"), 1):
        kind, remark = _declared(typed[column], spell, null, uses[column]) if column in typed else ("", "")
        line = f"  {spell.identifier(task.table.known_as(column)[-1])} {kind or spell.type(spell.dialect.text)}"
        lines.append(line + "," * (at < len(task.table.names)) + f" -- {one_line(remark)}" * bool(remark) + "\n")
    loader = LOADERS.get(dialect, "Load a missing value as NULL, not as 0 or as an empty text.")
    head = [
        f"{name}. The table that Treestep's query for {spell.dialect.title} reads.",
        "It needs only the columns that have a comment, and passes the others on.",
    ]
    return (
        "".join(f"-- {one_line(line)}\n" for line in head)
        + f"CREATE TABLE data (\n{''.join(lines)});\n"
        + f"-- {one_line(loader.format(null=f', NULL {spell.string(null)}' * bool(null)))}\n"
    )


def _markers(typed: TypedColumn) -> list[str]:
    """What the file has for a missing number, date or time."""
    if typed.holds in ("text", "code"):
        return []
    texts = typed.texts.fill_null("")
    return series.distinct(texts.filter(texts.is_in(["", *typed.column.form.markers])))


def _declared(typed: TypedColumn, spell: Spelling, null: str, use: str) -> tuple[str, str]:
    """Its type, and a comment that names a cell of the file which a database would not take as it is."""
    cells, dialect = series.without(typed.texts, ["", null]).drop_nulls(), spell.dialect
    is_whole = typed.holds == "code" and not cells.str.contains(".", literal=True).any()
    kinds = {"text": dialect.text, "date": "DATE", "timestamp": dialect.timestamp, "time": "TIME(6)"}
    kind = "BIGINT" if is_whole else kinds.get(typed.holds, "DOUBLE")
    if typed.holds in ("text", "code"):
        return spell.type(kind), use
    if typed.holds == "number":
        is_plain = cells.cast(pl.Float64, strict=False).is_not_nan().fill_null(False)
        is_plain &= not typed.column.form.points_group
        wanted = "a number of hours" if typed.column.form.is_time else "a plain number"
    else:
        is_plain = cells.str.contains("^[0-9]{2}:[0-9:.]+$" if typed.holds == "time" else ISO_DATE)
        wanted = "08:30:00" if typed.holds == "time" else "2024-03-16" + " 08:30:00" * (typed.holds == "timestamp")
    odd = cells.filter(~is_plain).head(1).to_list()
    return spell.type(kind), use + f". First rewrite cells such as {listed(odd)}, as {wanted} or NULL" * bool(odd)

"""An ensemble in SQL: a row's `votes`, one or more from each tree, and what they add up to.

Only the prediction is wanted, and a softmax keeps the order of the scores. So only a cut-off or costs need exp(),
which SQLite may have been built without.
"""

from collections.abc import Generator, Iterable, Iterator
from itertools import chain

from app.exports.sql_cells import CellsSql
from app.exports.sql_literals import Literals, PackedLiterals
from app.exports.sql_walk import ANSWERS, MOVES, STEPS, Steps, cheapest, costs, recursion, suits_case
from app.web.jobs import giving_way
from engine import CLASS_TOLERANCE, EnsembleProgram, Job, MemberProgram

# SQLite compares each constant of an expression with all before it, so many take long to prepare. A table's do not.
MOST_CASE_BRANCHES = 50_000
MOST_CASE_LINES = 32  # in a tree, on average
MOST_CASE_LISTS = 1000  # of labels, on all lines: each becomes a table of some 80 kB
MOST_LISTED_BRANCHES = 250_000  # past this, the tables are packed

NUMBER = "SELECT ((SELECT vote FROM start) + sum(vote)) / {divisor} FROM votes"
SCORES = """(
      SELECT label, max(place) AS place, sum(vote) / {divisor} AS score, max(sum(vote) / {divisor}) OVER () AS most
      FROM (SELECT * FROM start UNION ALL SELECT NULL, * FROM votes) GROUP BY label
    )"""
CLASS = f"SELECT label FROM {SCORES} WHERE score >= most - {{tolerance!r}} ORDER BY place LIMIT 1"
LIKELIEST = f"""SELECT label, weight FROM (
      SELECT label, weight, min(class) FROM (
        SELECT tree, weight, class, label, sum(walk.part * probability) AS total,
          max(sum(walk.part * probability)) OVER (PARTITION BY tree) AS most
        {ANSWERS} GROUP BY tree, class
      ) WHERE total * (1 + {CLASS_TOLERANCE!r}) >= most GROUP BY tree
    )"""

Tables = Generator[str, None, str]


def tables(ensemble: EnsembleProgram, literal: Literals, job: Job) -> Tables:
    """Yields those that hold the ensemble, and returns the expression that predicts from `cells`."""
    starts = dict(zip(ensemble.task.classes, map(literal.real, ensemble.start), strict=False))
    if starts:
        rows = [f"{place}, {literal(label)}, {starts[label]}" for place, label in enumerate(ensemble.tie_order, 1)]
        comment = "Each class's sum before any tree has voted. A tie goes to the earlier place."
        yield from literal.table(comment, "start(place, label, vote)", [literal.rows(rows)])
    else:
        rows = [literal.real(ensemble.start[0])]
        yield from literal.table("The sum before any tree has voted.", "start(vote)", [literal.rows(rows)])
    head = "votes(label, vote)" if starts else "votes(vote)"
    if members := _for_cases(ensemble, job):
        cases = ",\n".join(_case(ensemble, member, literal) for member in giving_way(members))
        votes = f"{head} AS (VALUES\n{cases}\n    )"
    else:
        is_huge = ensemble.branches > MOST_LISTED_BRANCHES
        votes = yield from _walked(ensemble, PackedLiterals(literal.database) if is_huge else literal, job, head)
    task, divisor = ensemble.task, literal.real(ensemble.divisor)
    verdict = (CLASS if starts else NUMBER).format(divisor=divisor, tolerance=ensemble.tolerance)
    if not task.rule.is_majority:
        yield from chain([",\n"], costs(task, literal, task.rule.weights))
        share = f"exp((score - most) / {ensemble.temperature!r})" if ensemble.temperature else "score"
        verdict = cheapest(task, f"SELECT label, {share} AS share FROM {SCORES.format(divisor=divisor)}")
    yield "\n"
    return f"(\n    WITH {votes}\n    {verdict}\n  )"


def _for_cases(ensemble: EnsembleProgram, job: Job) -> list[MemberProgram]:
    """All the members if each can vote by a CASE, and otherwise none."""
    if ensemble.needs_probabilities or ensemble.branches > MOST_CASE_BRANCHES:
        return []
    members = list(ensemble.members(job))
    programs = [member.program for member in members]
    lines = sum(len(program.answering) for program in programs)
    tests = (test for program in programs for split in program.splits.values() for test in split.tests)
    lists = 2 * sum(ensemble.columns[test.attribute].kind != "numeric" for test in tests)
    is_small = lines <= MOST_CASE_LINES * len(members) and lists <= MOST_CASE_LISTS
    return members if is_small and all(map(suits_case, programs)) else []


def _case(ensemble: EnsembleProgram, member: MemberProgram, literal: Literals) -> str:
    case, weight = CellsSql(member.program, literal).prediction(), literal.real(member.weight)
    vote = f"{case}, {weight}" if ensemble.vote == "class" else f"{_label(member, literal)}{weight} * {case}"
    return f"  -- Tree {member.number + 1}\n  ({vote})"


def _label(member: MemberProgram, literal: Literals) -> str:
    return "" if member.label is None else f"{literal(member.label)}, "


def _walked(ensemble: EnsembleProgram, literal: Literals, job: Job, head: str) -> Tables:
    """Each tree's steps go out as it is read. Its rows of the other tables have to wait."""
    roots, answers, moves = list[str](), list[str](), list[str]()

    def each_trees_steps() -> Iterator[str]:
        first = 0
        for member in ensemble.members(job):
            steps = Steps(member.program, literal, first)
            roots.append(str(first))
            answers.append(literal.rows(_answers(ensemble, member, steps.ends, literal)))
            moves.append(literal.rows(steps.moves))
            first = steps.end
            yield literal.rows(steps.rows)

    if ensemble.vote == "class" and ensemble.blends:
        columns, comment, votes = "tree, weight, class, label, probability", "Where a row ends.", LIKELIEST
    else:
        label = "label, " * bool(ensemble.task.classes)
        columns, comment = f"{label}vote", "Where a row ends, and the vote there times the tree's weight."
        votes = f"SELECT {label}walk.part * vote {ANSWERS}"

    def table(comment: str, head: str, batches: Iterable[str]) -> Iterator[str]:
        return chain([",\n"], literal.table(comment, head, batches, is_long=True))

    yield from table("A step compares a cell with a threshold.", STEPS, each_trees_steps())
    yield from table("Each tree's first step.", "roots(step)", [literal.rows(roots)])
    yield from table(comment, f"answers(step, {columns})", answers)
    if any(moves):
        yield from table(*MOVES, moves)
    return f"RECURSIVE {recursion(ensemble.columns, 'step, 1.0 FROM roots', any(moves))},\n    {head} AS ({votes})"


def _answers(
    ensemble: EnsembleProgram, member: MemberProgram, ends: dict[int, int], literal: Literals
) -> Iterator[str]:
    number, weight, _, program = member
    for step, node in giving_way(ends.items()):
        if ensemble.needs_probabilities:
            for at, probability in program.distributions[node].items():
                label = literal(ensemble.task.classes[at])
                if ensemble.vote == "class":
                    yield f"{step}, {number + 1}, {literal.real(weight)}, {at}, {label}, {literal(probability)}"
                else:
                    yield f"{step}, {label}, {literal(weight * probability)}"
        elif isinstance(prediction := program.predictions[node], str):
            yield f"{step}, {literal(prediction)}, {literal(weight)}"
        else:
            yield f"{step}, {_label(member, literal)}{literal(weight * prediction)}"

"""Cross-validation and the learning curve. Each fold is a task of its own, and test rows are in none of them."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from engine.arrays import Floats
from engine.data.folds import dealt, held_out
from engine.data.sampling import PARTS, Role, amounts, shuffled_by_stratum
from engine.data.task import Task
from engine.data.weights import are_whole
from engine.ensembles.ensemble import Ensemble
from engine.errors import Refusal, TooLarge
from engine.evaluation.metrics import Answers, measure
from engine.evaluation.procedure import AnyProcedure, procedure_of
from engine.evaluation.scores import (
    Count,
    Metric,
    count_of,
    defined,
    lists_probabilities,
    metric_of,
    needs_probabilities,
)
from engine.growth.ranking import ranks_of
from engine.jobs import Job
from engine.model import Model
from engine.parallel import in_batches, side_by_side
from engine.text import counted, quoted
from engine.validation import Input

Result = TypeVar("Result")

CURVE_SHARES = 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0
MOST_INNER_SHARE = 0.5  # of a fold's rows that stand in for a validation file
FEW_SPLITS, ROWS_PER_SPLIT = 4, 100  # folds may share this many of the algorithm's splits, or one for so many rows
MOST_TREES, MOST_CELLS = 100_000, 5_000_000_000  # in all the folds' ensembles: a few minutes' work

Caveat = Annotated[str | None, Field(description="Why these are not the figures of the run's model, if they are not.")]
Judged = Annotated[float | None, Field(description="The same by the run's metric. Null if that is undefined.")]


class FoldPlan(Input):
    folds: int = Field(10, ge=2, le=100)
    whole_procedure: bool = Field(
        False,
        description="Besides the settings and the edits by hand, repeat in each fold all other pruning of the tree, "
        "or an ensemble's choice of its best round.",
    )


class CurvePlan(Input):
    folds: int = Field(5, ge=2, le=20)


@dataclass(frozen=True)
class Fold:
    """Scores are accuracy, or RMSE."""

    n: Count
    score: float
    train_score: float
    leaves: int
    judged: Judged
    train_judged: Judged


@dataclass(frozen=True)
class CrossValidation:
    metric: Annotated[Metric, Field(description="Of all rows, each predicted by the fold's model that lacked it.")]
    rules: Annotated[Metric | None, Field(description="The same again, if the folds predict by pruned rules.")]
    mean: Annotated[float, Field(description="Of the folds' scores.")]
    sd: float
    judged_mean: Judged
    judged_sd: Judged
    folds: list[Fold]
    pruning: Annotated[list[str], Field(description="The methods repeated inside each fold.")]
    caveat: Caveat
    notes: Annotated[list[str], Field(description="The caveat is the first.")]


@dataclass(frozen=True)
class CurvePoint:
    """Means over the folds, of accuracy or RMSE."""

    rows: float
    train: float
    held_out: float
    held_out_se: Annotated[float, Field(description="The standard deviation over the folds, divided by √folds.")]
    leaves: float
    train_judged: Judged
    judged: Judged
    judged_se: Judged


@dataclass(frozen=True)
class LearningCurve:
    folds: int
    points: list[CurvePoint]
    caveat: Caveat
    notes: list[str]


def cross_validation(model: Model, plan: FoldPlan, job: Job) -> CrossValidation:
    task, k = model.task, plan.folds
    pool, folds, count = _folded(task, k)
    cells = _cells_of_each(model, count)
    procedure, caveat = _repeatable(model, plan.whole_procedure, job)
    with_probabilities = lists_probabilities(task, int(np.count_nonzero(pool)))

    def judge(fitted: Model) -> tuple[Answers, Fold, float]:
        return fitted.answers("test", with_probabilities), _fold(fitted), fitted.task.baseline_losses["test"]

    divisions = ((pool - held, held) for held in folds)
    answers, found, baselines = zip(*_judged(judge, task, procedure, divisions, "Fold", count, cells, job), strict=True)
    scores = np.array([one.score for one in found])
    metric = metric_of(task, Answers(*map(np.concatenate, zip(*answers, strict=True))), sum(baselines))
    judged = _Spread.of(one.judged for one in found)
    return CrossValidation(
        metric=metric,
        rules=metric if "rules" in procedure.methods else None,
        mean=float(scores.mean()),
        sd=float(scores.std(ddof=1)),
        judged_mean=judged.mean,
        judged_sd=judged.sd,
        folds=list(found),
        pruning=procedure.methods,
        caveat=caveat,
        notes=_notes(task, procedure, caveat, k, count),
    )


def learning_curve(model: Model, plan: CurvePlan, job: Job) -> LearningCurve:
    """Cross-validation on more and more of each fold's training rows, each set within the next."""
    task = model.task
    pool, folds, count = _folded(task, plan.folds)
    procedure, caveat = _repeatable(model, False, job)
    fewest = min(task.units(np.flatnonzero(pool - held), pool - held).total for held in _folded(task, plan.folds)[1])
    shares = list({math.ceil(share * fewest): share for share in CURVE_SHARES}.values())
    cells = _cells_of_each(model, len(shares) * count)
    doing = "Growing ensemble" if task.settings.ensemble else "Growing tree"

    def judge(fitted: Model) -> tuple[float, Fold]:
        return fitted.task.parts["train"].n + fitted.task.parts["validation"].n, _fold(fitted)

    divisions = ((rows, held) for held in folds for rows in _nested(task, pool - held, shares))
    results = list(_judged(judge, task, procedure, divisions, doing, count * len(shares), cells, job))
    found = [results[at :: len(shares)] for at in range(len(shares))]
    points = [_point(fmean(rows for rows, _ in each), [one for _, one in each]) for each in found]
    return LearningCurve(count, points, caveat, _notes(task, procedure, caveat, plan.folds, count))


class _Spread(NamedTuple):
    """Over the folds in which a score is defined."""

    mean: float | None
    sd: float | None
    se: float | None

    @classmethod
    def of(cls, scores: Iterable[float | None]) -> "_Spread":
        known = np.array([score for score in scores if score is not None])
        if len(known) < 2:
            return cls(known.item() if len(known) else None, None, None)
        sd = float(known.std(ddof=1))
        return cls(float(known.mean()), sd, sd / math.sqrt(len(known)))


def _fold(model: Model) -> Fold:
    task = model.task
    held, train = (model.answers(part, needs_probabilities(task, task.metric)) for part in ("test", "train"))
    usual = [measure(task, task.usual_metric, answers) for answers in (held, train)]
    judged = [defined(measure(task, task.metric, answers)) for answers in (held, train)]
    return Fold(count_of(held.n), usual[0], usual[1], model.leaves, *judged)


def _point(rows: float, found: list[Fold]) -> CurvePoint:
    judged = _Spread.of(one.judged for one in found)
    return CurvePoint(
        rows=rows,
        train=fmean(one.train_score for one in found),
        held_out=fmean(one.score for one in found),
        held_out_se=_Spread.of(one.score for one in found).se or 0.0,
        leaves=fmean(one.leaves for one in found),
        train_judged=_Spread.of(one.train_judged for one in found).mean,
        judged=judged.mean,
        judged_se=judged.se,
    )


def _cells_of_each(model: Model, count: int) -> int:
    """The work of one of so many such models."""
    if not isinstance(model, Ensemble):
        return model.task.cells
    if (trees := count * model.size) > (most := min(MOST_TREES, MOST_CELLS // model.task.cells)):
        raise TooLarge(
            f"That would grow {count:,} ensembles, with {trees:,} trees in all, and on this table the limit is "
            f"{most:,} trees. Ask for fewer folds, or use a run with fewer trees."
        )
    return model.task.cells * model.size


def _repeatable(model: Model, whole: bool, job: Job) -> tuple[AnyProcedure, str | None]:
    """Splits that every fold is given were chosen with its held-out rows in sight. Many would flatter the figure."""
    procedure, caveat = procedure_of(model, job, whole)
    if (above := procedure.edits.splits_above) > max(FEW_SPLITS, len(model.task.parts["train"]) // ROWS_PER_SPLIT):
        raise Refusal(
            f"The splits made by hand lie too deep to repeat. Each fold would have to be given the {above:,} splits "
            "above them, which were chosen with its rows in sight. Undo them, or judge this model by test rows."
        )
    return procedure, caveat


def _folded(task: Task, k: int) -> tuple[Floats, Iterator[Floats], int]:
    """How much of each of the table's rows trains or validates, how much each fold holds, and the number of folds."""
    pool = amounts(task.roles, task.sizes)[[Role.TRAIN, Role.VALIDATION]].sum(axis=0)
    if (units := task.units(rows := np.flatnonzero(pool), pool)).total < 2:
        raise Refusal("One row cannot be both learned from and held out. Use a table with at least two.")
    folds = dealt(units, task.target.values[rows], task.regression, k, task.settings.seed or 0)
    return pool, (_by_row(pool, held) for held in folds), min(k, units.total)


def _nested(task: Task, pool: Floats, shares: list[float]) -> Iterator[Floats]:
    """These growing shares of the rows. Each has about the classes, or the spread of values, of the whole."""
    units, seed = task.units(rows := np.flatnonzero(pool), pool), task.settings.seed or 0
    if units.owner is None:
        yield from (np.ceil(pool * share) for share in shares)
        return
    by_stratum = shuffled_by_stratum(task.target.values[rows][units.first][units.owner], task.regression, seed)
    golden = (np.arange(units.total) * (math.sqrt(5) - 1) / 2 + 0.5) % 1  # its smallest values are evenly spaced
    place = np.argsort(by_stratum[np.argsort(golden)])
    for share in shares:
        yield _by_row(pool, units.tally(place < math.ceil(share * units.total)))


def _by_row(pool: Floats, sizes: Floats) -> Floats:
    """For all the table's rows, from those that the pool has."""
    found = np.zeros(len(pool))
    found[pool > 0] = sizes
    return found


def _judged(
    judge: Callable[[Model], Result],
    task: Task,
    procedure: AnyProcedure,
    divisions: Iterable[tuple[Floats, Floats]],
    doing: str,
    count: int,
    cells: int,
    job: Job,
) -> Iterator[Result]:
    """The procedure's model on each of `count` divisions of the rows, into those learned from and those held out."""
    with job.turn(task.cells):
        ranks = ranks_of([column.values for column in task.attributes])

    def judged(division: tuple[Floats, Floats], job: Job) -> Result:
        fold = _fold_task(task, procedure, *division)
        fold.training.attributes.follow(ranks, fold.rows["train"])
        return judge(procedure.carried_out(fold, job))

    for first, batch in in_batches(divisions, task):
        with job.stage(doing, first, count, cells) as inner:
            results = side_by_side(judged, batch, cells, inner)
        yield from results


def _fold_task(task: Task, procedure: AnyProcedure, learned: Floats, held: Floats) -> Task:
    """On so much of each of the table's rows. Its "test" rows are those held out."""
    roles = np.zeros((len(PARTS), len(learned)))
    roles[Role.TRAIN] = learned
    if _reads_validation(task, procedure):
        units, seed = task.units(rows := np.flatnonzero(learned), learned), task.settings.seed or 0
        roles[:, rows] = held_out(units, task.target.values[rows], task.regression, _inner_share(task), 0, seed)
    roles[Role.TEST] = held
    settings = task.settings.model_copy(update={"samples": None})  # they name the run's own training rows
    return Task(settings, task.table, roles, None, task.limits)


def _reads_validation(task: Task, procedure: AnyProcedure) -> bool:
    return procedure.reads_validation or bool(task.settings.validation_stop)


def _inner_share(task: Task) -> float:
    train, validation = task.parts["train"].n, task.parts["validation"].n
    share = validation / (train + validation)
    return min(share, MOST_INNER_SHARE) if "validation" in task.files else share


def _notes(task: Task, procedure: AnyProcedure, caveat: str | None, asked: int, count: int) -> list[str]:
    edits, copied = procedure.edits, task.copies is not None
    above = f", and keeps the {counted(edits.splits_above, 'split')} on the way" * bool(edits.splits_above)
    share = _inner_share(task) * _reads_validation(task, procedure)
    by_column = task.settings.hold_out_by is not None
    mixing = ". So they also learn from later rows, which may flatter the score" * (not task.settings.partition)
    purpose = "choose its best round" if task.settings.ensemble else "prune" if procedure.reads_validation else "stop"
    notes = {
        str(caveat): caveat,
        f"Each fold repeats the {edits}{above}. Choices made with its rows in sight may flatter its score.": edits,
        "Copies of a row share a fold.": copied,
        "A row goes into one fold with all its weight.": not are_whole(task.sizes),
        f"There are only {count} {'distinct ' * copied}rows, so each is a fold of its own.": count < asked,
        f"Each fold sets {share:.0%} of its own training rows aside to {purpose} by.": share,
        "Each fold draws its own samples, in place of those that this run was given.": task.settings.samples,
        "The folds divide the training table. The separate validation rows are not used.": "validation" in task.files,
        f"The folds are drawn at random, not by {quoted(task.settings.hold_out_by or '')}{mixing}.": by_column,
        "The test rows are not used.": len(task.parts["test"]),
    }
    return [note for note, applies in notes.items() if applies]

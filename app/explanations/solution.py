"""A whole run, worked out step by step, in the sentences and formulas of the page."""

from collections.abc import Sequence
from typing import NamedTuple

from app.explanations import cuts, finer_steps
from app.explanations.between import steps_of
from app.explanations.between.steps import Steps, Working, own_steps
from app.explanations.blocks import Block, Grid, Heading
from app.explanations.candidates import candidate_grid
from app.explanations.conditions import MOST_LABELS
from app.explanations.formatter import Formatter, capital
from app.explanations.nodes import path_text
from app.explanations.reviews import review_of
from app.explanations.scores import PART_NAMES, made_up_notes
from app.explanations.scoring import Scoring
from app.explanations.sentences import undecided, verdict
from app.explanations.tables import left_out
from app.runs.algorithms import ALGORITHMS
from app.web.jobs import current_job
from engine import ENSEMBLE_NAMES, Action, Branching, Ensemble, Job, Model, Part, Reason, State, Step, TreeModel

MOST_STEPS = 200
MOST_ROWS = 20  # in a table of an ensemble's rows
MOST_KEPT = 12  # splits, or rules, that pruning leaves
MOST_LINES = 6000  # of sentences, formulas and tables' rows; the step that passes it is the last
SCORED: tuple[Part, ...] = ("train", "validation")
ROUNDING = (
    "Numbers are rounded only to be shown, with a half going up. Where the rounded figures of a line give another "
    "result, a note says so: a book that rounds at every line may have that one, as with 0.246 for 0.24675."
)
CARRIED = (
    "In boosting, such a book also carries its rounding into the next round, so its later figures drift further, as "
    "with an α of 0.7514 for 0.75204. A table's row, redone from its rounded figures, may differ in its last digit."
)


class WorkedStep(NamedTuple):
    """Its parts apart, since the player puts the outcome before the working."""

    headline: str
    sentence: str
    arithmetic: Sequence[Block]
    place: str = ""
    search: Sequence[Block] = ()  # each attribute's score
    choice: Sequence[Block] = ()
    step: Step | None = None  # if it is at a node, which it has searched

    def blocks(self, number: int) -> list[Block]:
        heading, place = Heading(f"Step {number}. {self.headline}", 2), [self.place] * bool(self.place)
        return [heading, *place, *self.search, *self.choice, self.sentence, *self.arithmetic]


def solution(model: Model, name: str, places: int, job: Job | None = None) -> list[Block]:
    fmt, job, steps = Formatter(model.task, places), job or current_job(), model.step
    ensemble = model if isinstance(model, Ensemble) else None
    notes = made_up_notes(model.task)
    blocks: list[Block] = [Heading(f"Worked solution: {name}", 1), " ".join([_setting(fmt), *notes]), ROUNDING]
    if ensemble:
        blocks += [*[CARRIED] * ensemble.method.is_boosting, *worked_step(ensemble, 0, places).blocks(0)]
    step = lines = 0
    while step < min(steps, MOST_STEPS) and lines < MOST_LINES:
        job.report("Working out the steps", step / min(steps, MOST_STEPS))
        step += 1
        more = worked_step(model, step, places).blocks(step)
        blocks += more
        lines += sum(len(block.rows) if isinstance(block, Grid) else 1 for block in more)
    if ensemble:
        blocks += _last_join(ensemble, step, places)
    elif step == steps:
        blocks += _kept(fmt, model.member(), job)
    blocks.append(Heading("Result", 2))
    if step < steps:
        trees = f", which reach tree {ensemble.member_at(step).number + 1:,}" if ensemble else ""
        blocks.append(
            f"Only the first {step:,} of {steps:,} steps are worked out{trees}: a solution ends after {MOST_STEPS} "
            f"steps or {MOST_LINES:,} lines. The workbench explains any of the others."
        )
    said, combined = _combined(ensemble, fmt) if ensemble else (_size(fmt, model.member()), [])
    return [*blocks, " ".join([said, *_scores(fmt, model), *notes]), *combined]


def worked_step(model: Model, number: int, places: int) -> WorkedStep:
    """A single tree's step 0 is its root, before anything is decided."""
    if not isinstance(model, Ensemble):
        tree, fmt = model.member(), Formatter(model.task, places)
        if number:
            return _step(fmt, tree.step_at(number))
        return WorkedStep("Not decided yet", _setting(fmt), [undecided(fmt, tree.node(0))])
    member = model.member_at(number)
    own = number - member.first_step
    if kind := own_steps(member).get(own):
        steps = steps_of(model, member.number, places, range(MOST_ROWS))
        working = steps.working(kind)
        return WorkedStep(steps.headline(kind), working.sentence, _written(steps, working)[1:])
    tree = model.member(member.number)
    return _step(Formatter(tree.task, places), tree.step_at(own), f"In tree {member.number + 1:,}, at")


def _last_join(ensemble: Ensemble, step: int, places: int) -> list[Block]:
    """Of a tree that the solution breaks off in, which may be its first."""
    member = ensemble.member_at(step)
    if member.joined is None or (join := member.first_step + member.joined) <= step:
        return []
    return [
        *left_out(join - step - 1, "step of this tree", "steps of this tree"),
        *worked_step(ensemble, join, places).blocks(join),
    ]


def _written(steps: Steps, working: Working) -> list[Block]:
    rest = left_out(len(steps.data) - MOST_ROWS, "row", "rows") if working.rows else []
    return [working.sentence, *working.blocks, *working.rows, *rest]


def _combined(ensemble: Ensemble, fmt: Formatter) -> tuple[str, list[Block]]:
    """Its size, and how the trees of its complete rounds add up."""
    if not (trees := ensemble.rounds * ensemble.per_round):
        return "No round is complete yet, so the ensemble gives every row the same answer.", []
    steps, waiting = steps_of(ensemble, trees - 1, fmt.places, range(MOST_ROWS)), len(ensemble.members) - trees
    said = f"The ensemble answers with {fmt.counted(trees, 'tree')}"
    said += (
        f", and {waiting:,} more will count once {'its' if waiting == 1 else 'their'} round is complete."
        if waiting
        else "."
    )
    if metric := ensemble.out_of_bag:
        said += (
            f" Out-of-bag {fmt.task.target.measure} is {fmt.figure(metric.score)}, on {fmt.counted(metric.n, 'row')}."
        )
    return said, _written(steps, steps.combined())


def _step(fmt: Formatter, step: Step, at: str = "At") -> WorkedStep:
    said, search = verdict(fmt, step), list[Block]()
    if step.action in (Action.SPLIT, Action.LEAF) and step.reason != Reason.PURE:
        for stage in finer_steps.stages(fmt, step):
            search += [Heading(stage.title), *stage.blocks()]
    topics = [block for topic in cuts.topics(fmt, step).values() for block in topic.blocks()]
    return WorkedStep(
        said.headline,
        " ".join(filter(None, said[1:])),
        [*cuts.arithmetic(fmt, step), *topics],
        f"{'The rule for' if step.action == Action.DROP else at} {path_text(step.result)}.",
        search,
        _choice(fmt, step) if finer_steps.was_searched(step) else (),
        step,
    )


def _choice(fmt: Formatter, step: Step) -> list[Block]:
    splitter, blocks = step.splitter, list[Block]()
    worked = splitter.ranking[: finer_steps.MOST_ATTRIBUTES]
    if (applied := splitter.applied) and applied.branching:
        scoring = Scoring(fmt, step, applied)
        if not scoring.searched or applied.attribute not in worked:
            chooser = "the search" if fmt.task.settings.is_optimal else "the earlier version"
            by = "by hand" if step.reason == Reason.BY_HAND else f"by {chooser}"
            blocks += [Heading(f"The split on {scoring.name}, chosen {by}"), _branches(fmt, applied.branching)]
            blocks += [*(scoring.missing() if scoring.n_missing else []), *scoring.in_full()]
        for key, topic in scoring.topics().items():
            if key == "plane" or (key == "test" and scoring.searched):
                blocks += [Heading(topic.title), *topic.blocks()]
    rest = left_out(len(splitter.ranking) - len(worked), "attribute", "attributes")
    return [*blocks, Heading("The choice"), candidate_grid(fmt, splitter, worked), *rest]


def _branches(fmt: Formatter, split: Branching) -> str:
    tests, more = fmt.branches(split, MOST_LABELS), len(split.sizes) - MOST_LABELS
    return f"It splits {fmt.name(split.attribute)} into {' | '.join(tests)}{f' and {more:,} more' * (more > 0)}."


def _kept(fmt: Formatter, model: TreeModel, job: Job) -> list[Block]:
    """Why the pruning that came last, if it has ended, left what it did."""
    last = next(reversed(model.commands.values()), None)
    pruner = last.pruners[0] if last and last.action == "prune" and len(last.pruners) == 1 else None
    if not (model.pruned((pruner,), 1, job) is model if pruner else model.is_done(job)):
        return []
    by_rules = (pruner.method if pruner else model.task.settings.pruning) == "rules"
    nodes = model.rules.leaves if by_rules else model.tree.having(State.SPLIT).tolist()
    blocks = list[Block]()
    for node in nodes[:MOST_KEPT]:
        if not (kept := review_of(fmt, model, node, pruner, job)):
            return []
        where = f"{'The rule for' if by_rules else 'At'} {path_text(model.node(node))}."
        blocks += [Heading(kept.verdict.headline), where, " ".join(filter(None, kept.verdict[1:])), *kept.blocks]
        blocks += [block for topic in kept.topics.values() for block in topic.blocks()]
    rest = left_out(len(nodes) - MOST_KEPT, *(("rule", "rules") if by_rules else ("split", "splits")))
    return [Heading("What pruning keeps", 2), *blocks, *rest] if blocks else []


def _setting(fmt: Formatter) -> str:
    task, settings = fmt.task, fmt.task.settings
    algorithm = ALGORITHMS[str(settings.algorithm)].name
    learns = (
        f"({settings.convention} convention) learns {task.target.name} from "
        f"{fmt.counted(task.parts['train'].n, 'training row')} and {fmt.counted(len(task.attributes), 'attribute')}"
    )
    if settings.ensemble:
        trees = f"Each tree is grown by the rules of {algorithm}."
        return f"{ENSEMBLE_NAMES[settings.ensemble]} {learns}. {trees}"
    return f"{algorithm} {learns}, choosing splits by {fmt.score_name}."


def _size(fmt: Formatter, model: TreeModel) -> str:
    said = f"The tree has {fmt.counted(model.leaves, 'leaf', 'leaves')}"
    said += f", {model.counts[State.OPEN]:,} of them still undecided." if model.counts[State.OPEN] else "."
    if model.kind == "rules":
        said += f" Its pruned rules are a list of {len(model.rules):,}, which now predicts."
    return said


def _scores(fmt: Formatter, model: Model) -> list[str]:
    return [
        f"{capital(PART_NAMES[part])} {fmt.task.target.measure} is {fmt.figure(model.score(part))}, "
        f"on {fmt.counted(rows, 'row')}."
        for part in SCORED
        if (rows := fmt.task.parts[part].n)
    ]

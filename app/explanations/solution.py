"""A whole run, worked out step by step, in the sentences and formulas of the page."""

from app.explanations import cuts, finer_steps
from app.explanations.blocks import Block, Grid, Heading
from app.explanations.candidates import candidate_grid
from app.explanations.conditions import MOST_LABELS
from app.explanations.formatter import Formatter, capital
from app.explanations.nodes import path_text
from app.explanations.reviews import review_of
from app.explanations.scores import PART_NAMES
from app.explanations.scoring import Scoring
from app.explanations.sentences import verdict
from app.explanations.tables import left_out
from app.runs.algorithms import ALGORITHMS
from app.web.jobs import current_job
from engine import Action, Branching, Job, Part, Reason, State, Step, TreeModel

MOST_STEPS = 200
MOST_KEPT = 12  # splits, or rules, that pruning leaves
MOST_LINES = 6000  # of sentences, formulas and tables' rows; the step that passes it is the last
SCORED: tuple[Part, ...] = ("train", "validation")
ROUNDING = (
    "Numbers are rounded only to be shown, with a half going up. Where the rounded figures of a line give another "
    "result, a note says so: a book that rounds at every line may have that one, as with 0.246 for 0.24675."
)


def solution(model: TreeModel, name: str, places: int, job: Job | None = None) -> list[Block]:
    fmt, job, steps = Formatter(model.task, places), job or current_job(), model.step
    blocks: list[Block] = [Heading(f"Worked solution: {name}", 1), _setting(fmt), ROUNDING]
    step = lines = 0
    while step < min(steps, MOST_STEPS) and lines < MOST_LINES:
        job.report("Working out the steps", step / min(steps, MOST_STEPS))
        step += 1
        blocks += (more := _step(fmt, model.step_at(step)))
        lines += sum(len(block.rows) if isinstance(block, Grid) else 1 for block in more)
    blocks += [*(_kept(fmt, model, job) if step == steps else []), Heading("Result", 2)]
    if step < steps:
        blocks.append(
            f"Only the first {step:,} of {steps:,} steps are worked out: a solution ends after {MOST_STEPS} steps or "
            f"{MOST_LINES:,} lines. The workbench explains any of the others."
        )
    return [*blocks, _result(fmt, model)]


def _step(fmt: Formatter, step: Step) -> list[Block]:
    said = verdict(fmt, step)
    blocks: list[Block] = [
        Heading(f"Step {step.number}. {said.headline}", 2),
        f"{'The rule for' if step.action == Action.DROP else 'At'} {path_text(step.result)}.",
    ]
    if step.action in (Action.SPLIT, Action.LEAF) and step.reason != Reason.PURE:
        for stage in finer_steps.stages(fmt, step):
            blocks += [Heading(stage.title), *stage.blocks()]
    if finer_steps.was_searched(step):
        blocks += _choice(fmt, step)
    blocks += [" ".join(filter(None, said[1:])), *cuts.arithmetic(fmt, step)]
    return blocks + [block for topic in cuts.topics(fmt, step).values() for block in topic.blocks()]


def _choice(fmt: Formatter, step: Step) -> list[Block]:
    splitter, blocks = step.splitter, list[Block]()
    worked = splitter.ranking[: finer_steps.MOST_ATTRIBUTES]
    if (applied := splitter.applied) and applied.branching:
        scoring = Scoring(fmt, step, applied)
        if not scoring.searched or applied.attribute not in worked:
            by = "by hand" if step.reason == Reason.BY_HAND else "by the earlier version"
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
    return (
        f"{ALGORITHMS[str(settings.algorithm)].name} ({settings.convention} convention) learns {task.target.name} from "
        f"{fmt.counted(len(task.parts['train']), 'training row')} and "
        f"{fmt.counted(len(task.attributes), 'attribute')}, choosing splits by {fmt.score_name}."
    )


def _result(fmt: Formatter, model: TreeModel) -> str:
    said = [f"The tree has {fmt.counted(model.leaves, 'leaf', 'leaves')}"]
    said[0] += f", {model.counts[State.OPEN]:,} of them still undecided." if model.counts[State.OPEN] else "."
    if model.kind == "rules":
        said.append(f"Its pruned rules are a list of {len(model.rules):,}, which now predicts.")
    for part in SCORED:
        if rows := len(fmt.task.parts[part]):
            score = fmt.figure(model.scores(part)[-1])
            measure = f"{capital(PART_NAMES[part])} {fmt.task.target.measure}"
            said.append(f"{measure} is {score}, on {fmt.counted(rows, 'row')}.")
    return " ".join(said)

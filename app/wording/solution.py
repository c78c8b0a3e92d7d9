"""A whole run, worked out step by step, in the sentences and formulas of the page."""

from app.services.conventions import NAMES
from app.services.jobs import Job
from app.services.model import Model
from app.services.study import Part
from app.wording import cuts, finer_steps
from app.wording.candidates import candidate_grid
from app.wording.passages import Block, Grid, Heading
from app.wording.scores import PART_NAMES, score_name
from app.wording.scoring import Scoring
from app.wording.sentences import verdict
from app.wording.tables import left_out
from app.wording.voice import Voice, capital
from engine.codes import Action, Reason, State
from engine.decisions import Decision

MOST_STEPS = 200
MOST_LINES = 6000  # of sentences, formulas and tables' rows; the step that passes it is the last
SCORED: tuple[Part, ...] = ("train", "validation")
ROUNDING = (
    "Numbers are rounded only to be shown. A book that rounds at every line may differ in the last digit, "
    "as with 0.246 for 0.24675."
)


def solution(model: Model, name: str, places: int, job: Job | None = None) -> list[Block]:
    voice, job, steps = Voice(model.study, places), job or Job(), model.tree.step
    blocks: list[Block] = [Heading(f"Worked solution: {name}", 1), _setting(voice), ROUNDING]
    step = lines = 0
    while step < min(steps, MOST_STEPS) and lines < MOST_LINES:
        job.report("Working out the steps", step / min(steps, MOST_STEPS))
        step += 1
        blocks += (more := _step(voice, model.decision_of(step)))
        lines += sum(len(block.rows) if isinstance(block, Grid) else 1 for block in more)
    blocks.append(Heading("Result", 2))
    if step < steps:
        blocks.append(
            f"Only the first {step:,} of {steps:,} steps are worked out: a solution ends after {MOST_STEPS} steps or "
            f"{MOST_LINES:,} lines. The workbench explains any of the others."
        )
    return [*blocks, _result(voice, model)]


def _step(voice: Voice, decision: Decision) -> list[Block]:
    working, said = decision.working, verdict(voice, decision)
    blocks: list[Block] = [
        Heading(f"Step {decision.step}. {said.headline}", 2),
        f"{'The rule for' if decision.action == Action.DROP else 'At'} {voice.path(working.tree, decision.node)}.",
    ]
    if decision.action in (Action.SPLIT, Action.LEAF) and decision.reason != Reason.PURE:
        for stage in finer_steps.stages(voice, decision):
            blocks += [Heading(stage.title), *stage.blocks()]
    if finer_steps.was_searched(decision):
        blocks += _choice(voice, decision)
    blocks += [" ".join(filter(None, said[1:])), *cuts.arithmetic(voice, decision)]
    return blocks + [block for topic in cuts.topics(voice, decision).values() for block in topic.blocks()]


def _choice(voice: Voice, decision: Decision) -> list[Block]:
    working, blocks = decision.working, list[Block]()
    order = working.ranking
    if (applied := working.applied) and applied.branching:
        scoring = Scoring(voice, working, applied)
        if not scoring.searched:
            by = "by hand" if decision.reason == Reason.BY_HAND else "by the earlier version"
            blocks += [Heading(f"The split chosen {by}"), *scoring.in_full()]
        for key, topic in scoring.topics().items():
            if key == "plane" or (key == "test" and scoring.searched):
                blocks += [Heading(topic.title), *topic.blocks()]
    grid = candidate_grid(voice, working, order[: finer_steps.MOST_ATTRIBUTES])
    return [*blocks, Heading("The choice"), grid, *left_out(len(order) - len(grid.rows), "attribute", "attributes")]


def _setting(voice: Voice) -> str:
    study, settings = voice.study, voice.study.settings
    return (
        f"{NAMES[str(settings.algorithm)]} ({settings.convention} convention) learns {study.target.name} from "
        f"{voice.counted(len(study.parts['train']), 'training row')} and "
        f"{voice.counted(len(study.attributes), 'attribute')}, choosing splits by {voice.score_name}."
    )


def _result(voice: Voice, model: Model) -> str:
    said = [f"The tree has {voice.counted(model.leaves, 'leaf', 'leaves')}"]
    said[0] += f", {model.counts[State.OPEN]:,} of them still undecided." if model.counts[State.OPEN] else "."
    for part in SCORED:
        if rows := len(voice.study.parts[part]):
            score = voice.figure(model.scores(part)[-1])
            measure = f"{capital(PART_NAMES[part])} {score_name(voice.study)}"
            said.append(f"{measure} is {score}, on {voice.counted(rows, 'row')}.")
    return " ".join(said)

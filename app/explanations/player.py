"""The player: a page that holds its steps and goes through them by itself, as an embed or as an HTML export."""

from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup

from app.drawing.strip import PITCH, strip_of
from app.drawing.tree import draw_tree
from app.explanations import outputs
from app.explanations.arithmetic.digits import PLACES
from app.explanations.blocks import Block
from app.explanations.candidates import CandidateTable
from app.explanations.finer_steps import was_searched
from app.explanations.formatter import Formatter
from app.explanations.metrics import score_line
from app.explanations.prose import Prose
from app.explanations.scoring import Scoring
from app.explanations.solution import worked_step
from app.web.sizes import Size
from app.web.templating import rendered
from engine import Ensemble, Job, Model, TreeModel

STYLES = ["vendor/inter/wght.css", "tokens.css", "components.css", "tree.css"]
STYLES += ["features/decision.css", "features/members.css", "player.css"]
FRAMES = Size(240, 240), Size(330, 290), Size(490, 380), Size(740, 460)  # player.css shows the largest that fits
TILES = 7  # of an ensemble's strip


class Limits(NamedTuple):
    """The step that passes any of them is the last to be taken."""

    steps: int
    characters: int
    cells: int  # of the table, counted again at each step, since explaining it searches them


class RenderedSteps:
    """As many of a model's steps as the limits allow."""

    def __init__(self, model: Model, limits: Limits, job: Job) -> None:
        self._model, self._job = model, job
        self._most, self._most_characters = min(limits.steps, limits.cells / model.task.cells), limits.characters
        self._steps: dict[int, Markup] = {}

    def add(self, numbers: Iterable[int], share: float = 1) -> None:
        """In this order, until so much of the limits is used. The first is always taken."""
        for number in numbers:
            if number not in self._steps:
                self._job.report("Working out the steps")
                self._steps[number] = rendered_step(self._model.at(number))
            if self._used >= share:
                break

    def in_order(self) -> list[tuple[int, Markup]]:
        return sorted(self._steps.items())

    @property
    def _used(self) -> float:
        return max(len(self._steps) / self._most, sum(map(len, self._steps.values())) / self._most_characters)


class PlainDecision:
    """Of a model's last step: what the Decision view shows at first, and the worked solution for the rest."""

    view, is_open = None, False  # candidates.html takes it for a Pane

    def __init__(self, model: Model) -> None:
        tree, ensemble = model.member(), model if isinstance(model, Ensemble) else None
        self.prose, self.worked = Prose(defining=False), worked_step(model, model.step, PLACES)
        self.arithmetic: list[Block] = list(self.worked.arithmetic)
        self.table: CandidateTable | None = None
        if not (step := self.worked.step):
            return
        fmt = Formatter(tree.task, PLACES)
        self.arithmetic += outputs.arithmetic(fmt, step, ensemble)
        if was_searched(step):
            self.table = CandidateTable(fmt, step, page=1)
            self.listed = self.table.scored(self.table.on_page)
            if (applied := step.splitter.applied) and applied.branching:
                self.arithmetic += Scoring(fmt, step, applied).summary()


def rendered_step(model: Model, explained: bool = True) -> Markup:
    """The model's last step. It has no link and no id, so a page can hold any number."""
    tree = model.member()
    node = _node_of_last_step(tree)
    context = {
        "model": model,
        "tree": tree,
        "score": score_line(model),
        "pictures": [draw_tree(tree, node, frame) for frame in FRAMES],
        "strip": strip_of(model, model.newest.number, TILES * PITCH) if isinstance(model, Ensemble) else None,
        "decision": PlainDecision(model) if explained else None,
    }
    return Markup(rendered("explanations/player_step.html", context))


def _node_of_last_step(tree: TreeModel) -> int:
    node = tree.node(max(tree.step_at(tree.step).node, 0))
    while not tree.live[node.id] and (above := node.above):
        node = above
    return node.id

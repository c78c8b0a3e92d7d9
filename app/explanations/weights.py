"""What a node's figures count: plain rows, frequencies, a sample's repeats, class weights or AdaBoost's weights."""

from typing import NamedTuple

from engine import Task


class Weighing(NamedTuple):
    rows: str = "row"  # what size limits count
    aside: str = ""  # after their number
    being: str = ":"  # between that and each class's total
    amount: str = "Rows"  # what those totals are of
    key: str = ""  # after the classes' names
    largest: str = "most common"
    title: str = ""  # of the topic that works the totals out
    why: str = ""


PLAIN = Weighing()
FREQUENCIES = Weighing(
    title="Frequencies",
    why="A row counts as often as the column of weights says, in every formula and in the size limits.",
)
CLASS_WEIGHTS = Weighing(
    being=", which by their class weights count as",
    amount="Weight",
    key=", by class weight",
    largest="heaviest",
    title="Class weights",
    why="Class weights multiply each class's rows, and every formula then uses the products.",
)
REPEATS = Weighing(
    aside=", counting repeats",
    title="Repeats",
    why="A row counts as often as it was drawn for this tree, in every formula and in the size limits.",
)
REPEATS_AS_WEIGHTS = Weighing(
    rows="distinct row",
    being=", which with their repeats count as",
    amount="Draws",
    key=", counting repeats",
    title="Repeats",
    why="In every formula, a row counts as often as it was drawn for this tree. The size limits count it once.",
)
ROW_WEIGHTS = Weighing(
    being=", which weigh",
    amount="Weight",
    key=", by weight",
    largest="heaviest",
    title="Row weights",
    why="Every formula adds up the rows' weights where a single tree would count rows. All the weights sum to 1.",
)


def weighing_of(task: Task) -> Weighing:
    method = task.settings.ensemble
    if method == "adaboost":
        return ROW_WEIGHTS
    is_bagged = method in ("bagging", "forest")
    if is_bagged and task.settings.convention == "sklearn":  # its class weights only set the chances of the draw
        return REPEATS_AS_WEIGHTS
    whole = task.residuals_of or task
    if whole.settings.class_weight and (whole.training.class_weight != 1).any():
        return CLASS_WEIGHTS
    return REPEATS if is_bagged else FREQUENCIES if task.weight_name else PLAIN

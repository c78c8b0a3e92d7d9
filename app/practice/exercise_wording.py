"""An exercise's instructions and its answer key."""

from app.explanations.blocks import Block, Heading
from app.explanations.candidates import candidate_grid
from app.explanations.formatter import Formatter, capital
from app.explanations.nodes import where_text
from app.explanations.scoring import node_impurity
from app.explanations.sentences import verdict
from app.practice.exercises import Exercise
from engine import TreeModel

CRITERIA = {"entropy": "ID3, by information gain", "gain_ratio": "ID3, by gain ratio", "gini": "CART, by Gini"}
AT_EACH_NODE = {
    "entropy": "its entropy in bits, and each attribute's information gain",
    "gain_ratio": "its entropy in bits, and each attribute's information gain, split information and gain ratio",
    "gini": "its Gini impurity, and each attribute's weighted Gini and Gini gain",
}


def instructions(exercise: Exercise) -> list[str]:
    parameters = exercise.parameters
    branches = (
        "Every split has two branches: divide an attribute's values into the best two groups."
        if parameters.criterion == "gini"
        else "A nominal attribute has a branch for each of its values."
    )
    cuts = " Cut a number halfway between two neighbouring values, where the gain is highest." * parameters.numeric
    return [
        f"Learn a tree that predicts {exercise.columns[-1]} with {CRITERIA[parameters.criterion]}. {branches}{cuts}",
        f"At each mixed node, work out {AT_EACH_NODE[parameters.criterion]}. Keep three decimals.",
        "Split on the best attribute, and go on until every leaf is pure. Draw the tree.",
    ]


def answer_key(model: TreeModel) -> list[Block]:
    fmt, blocks = Formatter(model.task), list[Block]()
    for node in (node for node in model.walk() if node.is_split):
        step = model.step_of(node.id)
        splitter = step.splitter
        able = [attribute for attribute in splitter.ranking if splitter.candidates[attribute].branching]
        blocks += [
            Heading(f"{capital(where_text(node))}: {fmt.tally(node.stats)}", 2),
            *node_impurity(fmt, splitter),
            candidate_grid(fmt, splitter, able),
            f"{verdict(fmt, step).headline}.",
        ]
    return blocks

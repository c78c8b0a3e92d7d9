"""An exercise's instructions and its answer key."""

from app.explanations.candidates import candidate_grid
from app.explanations.formatter import Formatter, capital
from app.explanations.passages import Block, Heading
from app.explanations.scoring import node_impurity
from app.explanations.sentences import verdict
from app.practice.exercises import Exercise
from engine.model import Model
from engine.tree.codes import State

CRITERIA = {"entropy": "ID3, by information gain", "gain_ratio": "ID3, by gain ratio", "gini": "CART, by Gini"}
AT_EACH_NODE = {
    "entropy": "its entropy in bits, and each attribute's information gain",
    "gain_ratio": "its entropy in bits, and each attribute's information gain, split information and gain ratio",
    "gini": "its Gini impurity, and each attribute's weighted Gini and Gini gain",
}


def instructions(exercise: Exercise) -> list[str]:
    order = exercise.order
    branches = (
        "Every split has two branches: divide an attribute's values into the best two groups."
        if order.criterion == "gini"
        else "A nominal attribute has a branch for each of its values."
    )
    cuts = " Cut a number halfway between two neighbouring values, where the gain is highest." * order.numeric
    return [
        f"Learn a tree that predicts {exercise.columns[-1]} with {CRITERIA[order.criterion]}. {branches}{cuts}",
        f"At each mixed node, work out {AT_EACH_NODE[order.criterion]}. Keep three decimals.",
        "Split on the best attribute, and go on until every leaf is pure. Draw the tree.",
    ]


def answer_key(model: Model) -> list[Block]:
    fmt, blocks = Formatter(model.task), list[Block]()
    for node in model.tree.having(State.SPLIT).tolist():
        decision = model.step_of(node)
        splitter = decision.splitter
        able = [attribute for attribute in splitter.ranking if splitter.candidates[attribute].branching]
        blocks += [
            Heading(f"{capital(fmt.where(model.tree, node))}: {fmt.tally(splitter.stats)}", 2),
            *node_impurity(fmt, splitter),
            candidate_grid(fmt, splitter, able),
            f"{verdict(fmt, decision).headline}.",
        ]
    return blocks

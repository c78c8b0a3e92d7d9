"""Terms of the field, defined where they appear."""

import re
from collections.abc import Iterator

GLOSSARY = {
    "entropy": "How mixed the classes are, in bits: 0 if all rows have one class, 1 for an even mix of two, "
    "and log₂ k for an even mix of k.",
    "information gain": "The entropy of a node, less the average entropy of its branches, each weighted by its rows.",
    "split information": "The entropy of the branch sizes themselves. Many small branches make it large.",
    "gain ratio": "Information gain divided by split information. It offsets the edge that plain gain gives to "
    "attributes with many values.",
    "gini impurity": "The chance that two rows drawn at random from a node have different classes. 0 is pure.",
    "gini gain": "The Gini impurity of a node, less the average of its branches, each weighted by its rows.",
    "weighted gini": "The average Gini impurity of the branches, each weighted by its rows. Lower is better.",
    "error rate": "The share of a node's rows that are not of its most common class.",
    "variance": "The average squared distance of the rows' targets from their mean. It divides by n, not n − 1.",
    "standard deviation": "The square root of the variance: a typical distance from the mean, in the target's unit.",
    "mean absolute error": "The average distance of the rows' targets from their median. Outliers sway it less than "
    "they sway the variance.",
    "variance reduction": "The variance of a node, less the weighted average of its branches.",
    "error reduction": "The mean absolute error of a node, less the average of its branches, weighted by their rows.",
    "deviation reduction": "The standard deviation of a node, less the weighted average of its branches.",
    "pure": "All the rows have the same class, or the same value.",
    "threshold": "The value at which a numeric attribute is cut in two.",
    "known fraction": "The share of a node's rows that have a value for the attribute. The gain is multiplied by it.",
    "fractional weights": "A row with a missing value goes down every branch, each taking a part of it in proportion "
    "to the rows that are known to go there.",
    "surrogate": "A test on another attribute that divides the rows much as the chosen split does. It places rows "
    "whose own value is missing.",
    "class weights": "Factors by which the rows of each class count, so that a rare class can matter as much as a "
    "common one.",
    "weighted error": "The weight of the rows that are classified wrongly, as a share of all the rows' weight.",
    "similarity": "XGBoost's score for a group of rows: the square of the sum of their residuals, over their cover "
    "plus λ. The cover is their number or, for classes, the sum of their p(1 − p). Residuals of opposite signs "
    "cancel, so the similarity is high when they agree.",
    "output value": "What a leaf adds to a prediction, before the learning rate. λ shrinks it towards 0.",
    "newton step": "The sum of a leaf's residuals over the sum of its rows' p(1 − p): about the change in log odds "
    "that lowers their log loss most.",
    "heuristic": "Found by a quick search that does not try every division of the values. A better one may exist.",
    "threshold penalty": "C4.5 charges a numeric attribute log₂ of its number of possible cuts, spread over the rows, "
    "because the best of many cuts looks good by luck.",
    "average gain": "C4.5 lets an attribute compete on gain ratio only if its gain is at least the average, since "
    "a tiny split information would otherwise flatter a useless split.",
    "half-space": "All the points on one side of a flat boundary: here, one side of a threshold.",
    "chi-square": "How far the observed counts lie from those expected if the attribute told nothing of the class.",
    "f-test": "Compares the spread between the groups' means with the spread within the groups.",
    "degrees of freedom": "How many cells of the table can vary once its totals are fixed.",
    "p-value": "The chance of a difference at least this large if the groups did not really differ.",
    "adjusted p": "The p-value times the Bonferroni multiplier. Lower is stronger evidence that the groups differ.",
    "bonferroni multiplier": "The number of groupings that could have been tried. Multiplying p by it allows for "
    "having picked the best.",
    "significance level": "The largest p-value that is taken as evidence of a real difference.",
    "pessimistic estimate": "C4.5's guess at a leaf's errors on new rows: its rows times an upper confidence limit "
    "on its error rate. Small leaves are trusted least.",
    "description length": "The bits that it takes to send a tree, and to list the training rows that it gets wrong.",
    "standard error": "How much a figure would typically vary from one sample of rows to another.",
    "confidence factor": "The chance that a leaf's true error rate exceeds the limit used. Lower prunes more.",
    "raising": "Putting a node's largest branch in its place, and sending all the node's rows through it.",
    "subtree": "A node with everything under it.",
    "weakest link": "The split whose subtree saves the least risk for each extra leaf.",
    "risk": "What cost-complexity pruning counts against a tree: its training errors, or its impurity.",
    "cross-validation": "Growing trees on parts of the training rows, and scoring each on the part left out.",
    "bootstrap sample": "Rows drawn at random, each put back before the next draw. Some come up several times, and "
    "in a sample as large as the table, about 37% never do.",
    "out of bag": "Not drawn for a tree. Such a row is new to that tree, and can test it as a validation row would.",
    "subsample": "The share of the rows that one round learns from, drawn afresh each time.",
    "normaliser": "The total of the reweighted rows. Dividing by it makes the weights add up to 1 again.",
    "residual": "What the trees so far have left to explain in a row. It is the direction in which moving the row's "
    "prediction lowers the loss: its negative gradient.",
    "learning rate": "The share of each tree's contribution that is taken. Small steps need more rounds, and usually "
    "overfit less.",
    "log odds": "ln(p / (1 − p)), for a probability p. They are 0 at one half, and have no bounds, so trees can add "
    "to them.",
    "log loss": "−ln of the probability that a row's own class was given: 0 if that was 1, and large if it was near 0.",
    "softmax": "Turns scores into probabilities: exp of each score, over the sum of those for all the classes.",
    "lower median": "The middle value, or the lower of the two in the middle. No value has a smaller absolute error.",
    "validation rows": "Rows held out of growth, so that they can judge the tree.",
}
GLOSSARY |= {  # as the heads of columns
    "info gain": GLOSSARY["information gain"],
    "split info": GLOSSARY["split information"],
    "gini after": GLOSSARY["weighted gini"],
    "entropy after": "The entropy that remains: the average of the branches' entropies, each weighted by its rows. "
    "Books also call it the remainder, or the conditional entropy.",
    "error after": "The share of the rows that are wrong if each branch predicts its most common class.",
    "variance after": "The average variance of the branches, each weighted by its rows.",
    "mae after": "The average of the branches' mean absolute errors, each weighted by its rows.",
    "sd after": "The average standard deviation of the branches, each weighted by its rows.",
    "similarity after": "The sum of the branches' similarities.",
    "out-of-bag": GLOSSARY["out of bag"],
    "residuals": GLOSSARY["residual"],
    "df": f"Degrees of freedom. {GLOSSARY['degrees of freedom']}",
}
_TERM = re.compile(rf"\b(?:{'|'.join(sorted(map(re.escape, GLOSSARY), key=len, reverse=True))})\b".encode())


def with_terms(text: str) -> Iterator[tuple[str, str | None]]:
    """A text in pieces, each with its key in the glossary if it is a term."""
    done = 0
    for found in _TERM.finditer(text.encode("ascii", "replace").lower()):  # much faster than ignoring case
        yield text[done : found.start()], None
        yield text[found.start() : (done := found.end())], found[0].decode()
    yield text[done:], None

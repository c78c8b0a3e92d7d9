"""Practise's questions, its replies to answers, and the working that a student can ask for."""

from pydantic import BaseModel, Field

from app.explanations.blocks import Block, Grid
from app.explanations.candidates import candidate_grid
from app.explanations.formatter import Formatter, capital
from app.explanations.reasons import refusal
from app.explanations.scoring import Scoring, node_impurity
from app.explanations.sentences import verdict
from app.explanations.tables import MOST_BRANCHES, stats_grid
from app.practice.figures import Slip, gain_of
from app.practice.marking import Fault, Mark
from app.practice.quiz import CHOICE, Answers, Question, Quiz
from engine import CandidateSplit

DIAGNOSES: dict[Slip | Fault | None, str] = {
    None: "Not right, and it fits no slip that we know. Count the rows again, or ask for the working.",
    "unreadable": "That cannot be read. Type a number such as 0.247, 0,247 or 12/49, or pick one of the options.",
    "too_few_decimals": "It may be right, but it is too coarse to tell. Give three decimals.",
    "rounded_too_early": "Close. Keep at least three decimals at every line.",
    "natural_log": "That is what the natural logarithm gives. Entropy is in bits: log₂ x = ln x / ln 2.",
    "log_base_10": "That is what base 10 gives, a calculator's log key. Entropy is in bits: log₂ x = log x / log 2.",
    "lost_sign": "A sign is wrong. {Impurity} is never negative, and a gain is before minus after.",
    "gini_for_entropy": "That is what Gini gives. This run uses entropy, −Σ p log₂ p.",
    "entropy_for_gini": "That is what entropy gives. This run uses Gini, 1 − Σ p².",
    "no_complement": "That is the sum of the squared shares. Gini is 1 minus that sum.",
    "single_term": "That uses only one term of a sum. Every class, and every branch, has a term.",
    "unweighted": "That treats the branches as equally large. Weight each by its share of the rows.",
    "remaining_as_gain": "That uses the {impurity} left after the split. The gain is the fall: before minus after.",
    "gain_as_remaining": "That is the gain. This asks what is left: the branches' {impurity}, weighted by size.",
    "wrong_denominator": "A denominator is wrong. A class's share is out of its own group's rows, "
    "and a branch's weight is out of this node's {rows}.",
    "root_impurity": "That uses the root's {impurity}. This node has only {rows}, and its own {impurity}.",
    "gain_for_ratio": "That is the gain. Divide it by the split information.",
    "ratio_for_gain": "That is the gain ratio. The gain is not divided by anything.",
    "ratio_over_entropy": "That divides by the node's entropy. Divide by the split information.",
    "ratio_inverted": "That is upside down. The ratio is gain over split information.",
    "class_entropy": "That is the entropy of the classes. Split information is the entropy of the branches' sizes.",
    "no_penalty": "That is the gain before C4.5's threshold penalty. Take off log₂(number of cuts) / rows.",
    "no_known_fraction": "That is the gain among the rows that have a value. Multiply it by their share of the node.",
    "other_split": "That is right for the split that you picked, but the attribute has a better one.",
    "not_the_best_split": "Another split of this attribute has a higher {gain}.",
    "not_the_best": "Another attribute has a higher {score}.",
    "the_worst": "That one has the lowest {score}. The highest wins: it is the one that leaves the least {impurity}.",
    "highest_gain": "That one has the highest gain, but this run chooses by gain ratio.",
    "cannot_compete": "The rules keep that attribute out.",
    "should_split": "Not yet. The node is mixed, and the rules allow a split.",
    "should_stop": "The rules allow no split here, or none that is good enough.",
    "minority_class": "It is a leaf, but a leaf predicts its most common class.",
}


class WordedQuestion(BaseModel):
    key: str
    attribute: str | None
    label: str
    split: str | None = Field(description="The split that a figure is about, unless the student is to find it.")
    options: dict[str, str] = Field(description="The answers that it takes, with their meaning. Empty for a number.")


class Feedback(BaseModel):
    right: bool
    diagnosis: Slip | Fault | None = Field(description="What went wrong, if it is known.")
    message: str


def worded(quiz: Quiz, question: Question) -> WordedQuestion:
    fmt, attribute = quiz.fmt, question.attribute
    if attribute is None:
        label = "What happens here?" if question == CHOICE else capital(fmt.impurity_name)
        options = {key: _choice_text(quiz, key) for key in quiz.options(question)}
        return WordedQuestion(key=question.key, attribute=None, label=label, split=None, options=options)
    splits, labels = (
        quiz.splits[attribute],
        {
            "split": "Best threshold" if fmt.is_cut(attribute) else "Best grouping",
            "after": "Weighted Gini",
            "gain": "Gain less penalty" if quiz.best[attribute].penalty else capital(fmt.criterion.fall),
            "split_info": "Split information",
            "gain_ratio": "Gain ratio",
        },
    )
    return WordedQuestion(
        key=question.key,
        attribute=fmt.name(attribute),
        label=labels[question.about],
        split=_split_text(fmt, splits[0]) if len(splits) == 1 else None,
        options={key: _split_text(fmt, splits[int(key)]) for key in quiz.options(question)},
    )


def feedback(quiz: Quiz, answers: Answers) -> dict[str, Feedback]:
    """For the answers that are not blank."""
    return {
        key: Feedback(
            right=mark.right, diagnosis=mark.diagnosis, message=_message(quiz, quiz.questions[key], mark, answers)
        )
        for key, mark in quiz.marks(answers).items()
    }


def counts(fmt: Formatter, candidate: CandidateSplit) -> Grid:
    """The tally that a student would make first."""
    assert candidate.branching
    tests = fmt.branches(candidate.branching, MOST_BRANCHES)
    return stats_grid(fmt, f"Rows by {fmt.name(candidate.attribute)}", tests, candidate.branching.table, "Branch")


def working(quiz: Quiz, question: Question, answers: Answers) -> list[Block]:
    """The questions about one attribute share theirs."""
    fmt = quiz.fmt
    if question == CHOICE:
        said, order = verdict(fmt, quiz.step), [number for number in quiz.splitter.ranking if number in quiz.best]
        grid = [candidate_grid(fmt, quiz.splitter, order)] if order else []
        return [f"{said.headline}. {' '.join(filter(None, said[1:]))}", *grid]
    if question.attribute is None:
        return [f"The node has {fmt.tally(quiz.node.stats)}.", *node_impurity(fmt, quiz.splitter)]
    split, splits = quiz.split_in_force(question.attribute, answers), quiz.splits[question.attribute]
    scoring, blocks = Scoring(fmt, quiz.step, split), list[Block]()
    if len(splits) > 1:
        gains = [[_split_text(fmt, each), fmt.figure(gain_of(each))] for each in splits]
        blocks += [Grid("Every split", ["Split", capital(fmt.criterion.fall)], gains)]
        blocks += [f"The best is {_split_text(fmt, split)}."]
    return [*blocks, *(scoring.missing() if scoring.n_missing else []), *scoring.in_full()]


def _message(quiz: Quiz, question: Question, mark: Mark, answers: Answers) -> str:
    fmt = quiz.fmt
    if mark.right and not quiz.options(question):
        return f"Right: {Formatter(fmt.task, 4).figure(quiz.figure(question, answers).value)}."
    if mark.right:
        is_leaf = question == CHOICE and quiz.solution.action == "leaf"
        tie = "The tree takes the class that comes first in the data." if is_leaf else "Yours is as good as any."
        return f"Right. It is a tie. {tie}" if mark.tied else "Right."
    said = DIAGNOSES[mark.diagnosis].format(
        impurity=fmt.impurity_name,
        Impurity=capital(fmt.impurity_name),
        gain=fmt.criterion.fall,
        score=fmt.score_name,
        rows=fmt.counted(quiz.node.stats.sum(), "row"),
    )
    if mark.diagnosis == "cannot_compete":
        said += f" {refusal(fmt, quiz.splitter, quiz.best[quiz.choices[answers[CHOICE.key].strip()].number])}"
    return said


def _split_text(fmt: Formatter, candidate: CandidateSplit) -> str:
    assert candidate.branching
    return fmt.test(candidate.branching)


def _choice_text(quiz: Quiz, key: str) -> str:
    action, number = quiz.choices[key]
    return f"Split on {quiz.fmt.name(number)}" if action == "split" else f"Leaf: {quiz.model.task.classes[number]}"

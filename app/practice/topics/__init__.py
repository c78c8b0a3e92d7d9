"""What can be asked. A topic is a `Quiz`, which serves both Practise and papers."""

from app.errors import Refusal
from app.practice.exercises import TopicName
from app.practice.quiz import Quiz
from app.practice.topics.adaboost import AdaBoostRound
from app.practice.topics.classifying import Classifying
from app.practice.topics.gradient_boosting import GradientBoostingRound
from app.practice.topics.pruning import LeafPenalty, ReducedError
from app.practice.topics.splits import Splits
from engine import BAGGED, Model, Task

MOST_ATTRIBUTES = 20
MOST_ROWS = 10_000

QUIZZES: dict[TopicName, type[Quiz]] = {
    "splits": Splits,
    "regression": Splits,
    "classify": Classifying,
    "pruning": ReducedError,
    "pessimistic_pruning": LeafPenalty,
    "adaboost": AdaBoostRound,
    "gradient_boosting": GradientBoostingRound,
}


def obstacle(task: Task) -> str | None:
    """Why a run cannot be practised, if it cannot."""
    settings = task.settings
    reasons = (
        (settings.ensemble in BAGGED, "this run is an ensemble on random samples", "Choose a single tree, or boosting"),
        ((settings.subsample or 1) < 1, "each round draws a random sample", "Let every round have all the rows"),
        (task.regression and task.target.form.holds != "number", "this run predicts dates", "Choose another target"),
        (settings.algorithm == "chaid", "CHAID chooses by significance tests", "Choose ID3, C4.5 or CART"),
        (settings.criterion == "chi_square", "this run chooses by chi-square", "Set the criterion to entropy or Gini"),
        (settings.is_optimal, "the optimal tree is found by a search", "Choose ID3, C4.5 or CART"),
        (settings.class_weight, "class weights make this run's sums differ from its rows", "Leave the weights out"),
        (not task.rule.is_majority, "a cut-off or costs choose this run's answers", "Leave them out"),
        (
            len(task.attributes) > MOST_ATTRIBUTES,
            f"this run has more than {MOST_ATTRIBUTES} attributes",
            "Leave some columns out",
        ),
        (
            len(task.parts["train"]) > MOST_ROWS,
            f"this run has more than {MOST_ROWS:,} training rows",
            "Use a smaller table",
        ),
    )
    for applies, cause, fix in reasons:
        if applies:
            return f"Practise is for what can be worked out by hand, but {cause}. {fix}."
    return None


def practised(model: Model) -> Model:
    if why := obstacle(model.task):
        raise Refusal(why)
    return model


def next_quiz(model: Model, node: int | None = None, topic: TopicName | None = None) -> Quiz | None:
    """By default, about what the run does next."""
    return QUIZZES[topic or first_topic(model)].on_run(practised(model), node)


def first_topic(model: Model) -> TopicName:
    return next((name for name in QUIZZES if name == model.task.settings.ensemble), "splits")

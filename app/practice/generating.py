"""Fresh exercises, from a seed that anyone may type or from a secret one."""

from functools import lru_cache

from app.practice.exercises import Exercise, ExerciseKind, ExerciseParameters
from app.practice.themes import Draw
from app.practice.topics import QUIZZES
from app.practice.topics.split_tables import whole_tree


@lru_cache(256)
def exercise(parameters: ExerciseParameters) -> Exercise:
    """For self-study. Sheets that are already printed rely on the text of the seed."""
    subject = parameters.criterion if parameters.topic == "splits" else parameters.topic
    draw = Draw(parameters, f"{parameters.seed} {subject} {parameters.size} {parameters.numeric}", parameters.seed)
    return whole_tree(draw) if subject in ("entropy", "gain_ratio", "gini") else QUIZZES[parameters.topic].drawn(draw)


def secret_exercise(kind: ExerciseKind, seed: str) -> Exercise:
    """For marks. All of one kind are equally hard, and no public seed's text starts as theirs does."""
    return QUIZZES[kind.topic].drawn(Draw(kind, f"secret {seed}"))

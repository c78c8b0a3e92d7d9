from engine.jobs import Job
from engine.pruning.folds import held_parts, judged_folds


def grown_folds(task, repeats=1):
    return judged_folds(lambda fold, _: fold, task, (), held_parts(task, repeats), Job())

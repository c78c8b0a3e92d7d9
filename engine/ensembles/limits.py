"""How large an ensemble may be."""

from engine.data.task import MAX_STATS, Task
from engine.errors import TooLarge

MOST_MEMBERS = 20_000
MOST_SCORES = 50_000_000  # rows times classes
NODE_BYTES, CLASS_BYTES = 384, 8  # in memory. Stored, a node takes at most a quarter of that.
BYTES_PER_ALLOWED_NODE = 1000  # of one tree. By default that is 2 GB for an ensemble, which fits in a saved run.


def check_plan(task: Task, members: int) -> None:
    classes, rows = max(len(task.classes), 1), sum(map(len, task.parts.values()))
    if members > MOST_MEMBERS:
        raise TooLarge(
            f"With a tree for each of {classes:,} classes in every round, that is {members:,} trees, and the limit is "
            f"{MOST_MEMBERS:,}. Ask for at most {MOST_MEMBERS // classes:,} rounds."
        )
    if rows * classes > MOST_SCORES:
        raise TooLarge(
            f"An ensemble keeps a score for each row and class, and {rows:,} rows of {classes:,} classes pass the "
            f"limit of {MOST_SCORES:,}. Use fewer rows, or a single tree."
        )


def most_nodes(task: Task) -> int:
    classes = 2 if task.settings.ensemble == "gradient_boosting" else max(len(task.classes), 2)
    fitting = BYTES_PER_ALLOWED_NODE * task.limits.max_nodes // (NODE_BYTES + CLASS_BYTES * classes)
    return min(fitting, 2 * MAX_STATS // classes)


def check_nodes(task: Task, nodes: int, members: int, goal: int) -> None:
    """The members so far foretell the size of the rest, so that the refusal need not wait for the work."""
    if (foreseen := nodes * goal // members) > (most := most_nodes(task)):
        raise TooLarge(
            f"{goal:,} such trees would have about {foreseen:,} nodes, and the limit for an ensemble is {most:,}. "
            f"There is room for about {most * members // nodes:,} of them. Ask for fewer, or limit their depth."
        )

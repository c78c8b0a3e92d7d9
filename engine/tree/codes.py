"""The codes in which the engine reports. They are stored with runs: add, never renumber."""

from enum import IntEnum


class State(IntEnum):
    OPEN = 0  # not decided yet
    LEAF = 1
    SPLIT = 2
    PRUNED = 3  # acts as a leaf, but keeps its split so that it can be restored


class Action(IntEnum):
    START = 0
    SPLIT = 1
    LEAF = 2
    PRUNE = 3
    RAISE = 4
    RESTORE = 5
    DROP = 6  # rule post-pruning drops a precondition
    JOIN = 7  # a grown member gets its vote or its leaves' values, and from then on counts in its ensemble
    KEEP = 8  # an ensemble ends at its best round
    SMOOTH = 9  # every node's answer is shrunk towards its parent's


class Reason(IntEnum):
    NONE = 0

    # Why a node was split, pruned or restored
    BEST = 1
    BY_HAND = 2

    # Why growth stopped at a node
    EMPTY = 10
    PURE = 11
    MAX_DEPTH = 12
    MIN_SPLIT = 13
    CP = 14
    NO_CANDIDATE = 15
    NO_GAIN = 16
    MIN_GAIN = 17
    NOT_SIGNIFICANT = 18
    MAX_LEAVES = 19
    NO_VALIDATION_GAIN = 20

    # Why an attribute could not compete
    ONE_VALUE = 30
    MIN_LEAF = 31
    THRESHOLD_PENALTY = 32
    AVERAGE_GAIN = 33
    KNOWN_ROWS_PURE = 34
    ALL_MERGED = 35
    NOT_DRAWN = 36

    # Why boosting ends with a member
    NO_ERROR = 40
    NO_BETTER_THAN_CHANCE = 41

    # The method that pruned
    COLLAPSE = 50
    PESSIMISTIC = 51
    COST_COMPLEXITY = 52
    REDUCED_ERROR = 53
    TIDY = 54
    RULES = 55
    AUTO = 56
    CHI_SQUARE = 57
    DESCRIPTION_LENGTH = 58

    # Or its variant, by the value of the setting that chooses it
    WITTEN_FRANK = 70
    LEAF_PENALTY = 71
    STANDARD_ERROR = 72
    BOTTOM_UP = 73


# What happens to a row that a split has no branch for. Branches themselves count from 0.
STAY = -1  # the node answers for it
SHARE = -2  # it goes down every branch, in proportion to their rows
LARGEST = -3  # stands for the largest branch until the rows have been counted

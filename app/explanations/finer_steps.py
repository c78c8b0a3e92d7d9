"""One decision in finer steps: the node's impurity, then each attribute in turn. The choice is the step itself."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from app.explanations import significance
from app.explanations.blocks import Block, Topic
from app.explanations.candidates import remark
from app.explanations.formatter import Formatter
from app.explanations.reasons import drawn
from app.explanations.scoring import Scoring, average_gain, node_impurity
from app.explanations.sentences import undecided
from engine import Action, Reason, Search, Splitter, Step

MOST_ATTRIBUTES = 12  # of more, the best are worked through
BEFORE_SEARCH = (
    Reason.EMPTY,
    Reason.PURE,
    Reason.MAX_DEPTH,
    Reason.MAX_LEAVES,
    Reason.MIN_SPLIT,
    Reason.CP,
    Reason.PESSIMISTIC,
)


class Stage(NamedTuple):
    title: str
    blocks: Callable[[], list[Block]]
    scored: list[int]  # the attributes whose scores are known by its end


def was_searched(step: Step) -> bool:
    return step.action in (Action.SPLIT, Action.LEAF) and step.reason not in BEFORE_SEARCH and not step.is_kept


def stages(fmt: Formatter, step: Step) -> list[Stage]:
    splitter = step.splitter
    if step.reason == Reason.EMPTY:
        return []
    title = "The node's rows" if fmt.chaid else f"The node's {fmt.impurity_name}"
    found, scored = [Stage(title, partial(_node, fmt, step), [])], list[int]()
    if was_searched(step) and splitter.drawn is not None:
        found.append(Stage("The attributes drawn", lambda: [drawn(fmt, splitter)], []))
    for attribute in sorted(splitter.ranking[:MOST_ATTRIBUTES]) if was_searched(step) else ():
        if splitter.refusals[attribute] in (Reason.ONE_VALUE, Reason.NOT_DRAWN):
            continue
        name = fmt.name(attribute)
        if fmt.chaid:
            found += [Stage(f"{name}: {part.title}", part.blocks, scored) for part in _chaid(fmt, splitter, attribute)]
        else:
            found.append(Stage(name, partial(_scored, fmt, step, attribute), scored))
        scored = [*scored, attribute]
        found[-1] = found[-1]._replace(scored=scored)
    if scored and fmt.params.average_gain:
        found.append(Stage("The average gain", partial(average_gain, fmt, splitter), scored))
    return found


def _node(fmt: Formatter, step: Step) -> list[Block]:
    splitter = step.splitter
    count = len(fmt.task.attributes) if splitter.drawn is None else int(splitter.drawn.sum())
    blocks = [undecided(fmt, step.result), *([] if fmt.chaid else node_impurity(fmt, splitter))]
    if count > MOST_ATTRIBUTES and was_searched(step):
        among = f"{count:,} attributes{' drawn' * (splitter.drawn is not None)}"
        blocks.append(f"Of the {among}, the best {MOST_ATTRIBUTES} are worked through, in column order.")
    return blocks


def _scored(fmt: Formatter, step: Step, attribute: int) -> list[Block]:
    [candidate] = step.splitter.candidates_for([attribute])
    lines: list[Block] = []
    if candidate.branching:
        scoring = Scoring(fmt, step, candidate)
        if candidate.branching.threshold is not None or fmt.params.nominal_search == Search.SUBSETS:
            lines.append(f"Its best split is {' against '.join(fmt.branches(candidate.branching, 3))}.")
        lines += [*(scoring.missing() if scoring.n_missing else []), *scoring.in_full()]
    note = remark(fmt, step.splitter, candidate) if candidate.refusal != Reason.AVERAGE_GAIN else ""  # that comes later
    return [*lines, note] if note else lines


def _chaid(fmt: Formatter, splitter: Splitter, attribute: int) -> list[Topic]:
    merges, [candidate] = splitter.merges(attribute), splitter.candidates_for([attribute])
    rounds = range(min(len(merges.rounds), significance.MOST_ROUNDS) if len(merges.values) > 2 else 0)
    parts = [
        Topic("its values", partial(significance.values, fmt, attribute, merges)),
        *(
            Topic(f"merging, round {at + 1}", partial(significance.merge_round, fmt, attribute, merges, at))
            for at in rounds
        ),
    ]
    if not (split := candidate.branching):
        return [*parts, Topic("no split", lambda: [remark(fmt, splitter, candidate)])]
    return [
        *parts,
        Topic(fmt.words.tables, partial(significance.tables, fmt, split)),
        Topic("the test", partial(significance.test, fmt, split)),
        Topic("the multiplier", partial(significance.adjustment, fmt, splitter, candidate)),
    ]

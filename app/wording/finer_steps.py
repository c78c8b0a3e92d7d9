"""One decision in finer steps: the node's impurity, then each attribute in turn. The choice is the step itself."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from app.wording import significance
from app.wording.candidates import remark
from app.wording.passages import Block, Topic
from app.wording.scoring import Scoring, average_gain, node_impurity
from app.wording.sentences import undecided
from app.wording.voice import Voice
from engine.codes import Action, Reason
from engine.decisions import Decision
from engine.rules import Search
from engine.working import Working

MOST_ATTRIBUTES = 12  # of more, the best are worked through
BEFORE_SEARCH = Reason.EMPTY, Reason.PURE, Reason.MAX_DEPTH, Reason.MIN_SPLIT, Reason.CP, Reason.PESSIMISTIC


class Stage(NamedTuple):
    title: str
    blocks: Callable[[], list[Block]]
    scored: list[int]  # the attributes whose scores are known by its end


def was_searched(decision: Decision) -> bool:
    return decision.action in (Action.SPLIT, Action.LEAF) and decision.reason not in BEFORE_SEARCH


def stages(voice: Voice, decision: Decision) -> list[Stage]:
    working = decision.working
    if decision.reason == Reason.EMPTY:
        return []
    title = "The node's rows" if voice.chaid else f"The node's {voice.impurity_name}"
    found, scored = [Stage(title, partial(_node, voice, decision), [])], list[int]()
    for attribute in sorted(working.ranking[:MOST_ATTRIBUTES]) if was_searched(decision) else ():
        if working.found[attribute]["refusal"] == Reason.ONE_VALUE:
            continue
        name = voice.name(attribute)
        if voice.chaid:
            found += [Stage(f"{name}: {part.title}", part.blocks, scored) for part in _chaid(voice, working, attribute)]
        else:
            found.append(Stage(name, partial(_scored, voice, working, attribute), scored))
        scored = [*scored, attribute]
        found[-1] = found[-1]._replace(scored=scored)
    if scored and voice.rules.average_gain:
        found.append(Stage("The average gain", partial(average_gain, voice, working), scored))
    return found


def _node(voice: Voice, decision: Decision) -> list[Block]:
    working, count = decision.working, len(voice.study.attributes)
    blocks = [undecided(voice, working.tree, working.node), *([] if voice.chaid else node_impurity(voice, working))]
    if count > MOST_ATTRIBUTES and was_searched(decision):
        blocks.append(f"Of the {count:,} attributes, the best {MOST_ATTRIBUTES} are worked through, in column order.")
    return blocks


def _scored(voice: Voice, working: Working, attribute: int) -> list[Block]:
    [candidate] = working.candidates_for([attribute])
    lines: list[Block] = []
    if candidate.branching:
        scoring = Scoring(voice, working, candidate)
        if candidate.branching.threshold is not None or voice.rules.nominal_search == Search.SUBSETS:
            lines.append(f"Its best split is {' against '.join(voice.branches(candidate.branching, 3))}.")
        lines += [*(scoring.missing() if scoring.n_missing else []), *scoring.in_full()]
    note = remark(voice, working, candidate) if candidate.refusal != Reason.AVERAGE_GAIN else ""  # that comes later
    return [*lines, note] if note else lines


def _chaid(voice: Voice, working: Working, attribute: int) -> list[Topic]:
    merges, [candidate] = working.merges(attribute), working.candidates_for([attribute])
    rounds = range(min(len(merges.rounds), significance.MOST_ROUNDS) if len(merges.values) > 2 else 0)
    parts = [
        Topic("its values", partial(significance.values, voice, attribute, merges)),
        *(
            Topic(f"merging, round {at + 1}", partial(significance.merge_round, voice, attribute, merges, at))
            for at in rounds
        ),
    ]
    if not (split := candidate.branching):
        return [*parts, Topic("no split", lambda: [remark(voice, working, candidate)])]
    return [
        *parts,
        Topic(
            "the groups" if voice.study.regression else "observed and expected",
            partial(significance.tables, voice, split),
        ),
        Topic("the test", partial(significance.test, voice, split)),
        Topic("the multiplier", partial(significance.adjustment, voice, working, candidate)),
    ]

"""One plain sentence for every decision: what was chosen and why, or why growth stopped."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.arithmetic.digits import MOST_PLACES
from app.wording import cuts
from app.wording.candidates import ranking
from app.wording.reasons import GUARDS, stop
from app.wording.voice import Voice, competes, joined
from engine.candidates import Candidate
from engine.codes import Action, Reason
from engine.decisions import Decision
from engine.impurity import CLASS_TOLERANCE, impurity
from engine.rules import Criterion
from engine.tree import Tree
from engine.working import Working


class Verdict(NamedTuple):
    headline: str
    sentence: str
    tie: str = ""
    remark: str = ""  # on fine print that mattered here


def verdict(voice: Voice, decision: Decision) -> Verdict:
    working = decision.working
    if decision.action == Action.LEAF:
        answer = voice.answer(working.tree.nodes[working.node]["prediction"])
        return Verdict(f"Leaf: {answer}", stop(voice, working, decision.reason), remark=_answer(voice, decision))
    if decision.action != Action.SPLIT:
        return Verdict(*cuts.said(voice, decision))
    chosen = working.applied or working.candidates_for([working.best or 0])[0]
    headline = f"Split on {voice.name(chosen.attribute)}"
    if chosen.branching and chosen.branching.threshold is not None:
        headline += f" at {voice.branches(chosen.branching, 1)[0].split(' ', 1)[1].removesuffix(' or missing')}"
    if decision.reason == Reason.PESSIMISTIC or not chosen.branching:
        return Verdict(headline, "Raising a subtree sent other rows through this test, which was chosen earlier.")
    if decision.reason == Reason.BY_HAND:
        return Verdict(headline, f"This split was chosen by hand. {tried(voice, working, chosen)}")
    sentence = _why_best(voice, chosen) + ("" if chosen.tied else _runner_up(voice, working, chosen))
    return Verdict(headline, sentence, _tie(voice, working, chosen), _fine_print(voice, working, chosen))


def undecided(voice: Voice, tree: Tree, node: int) -> str:
    """What is at a node, without a word of what will happen to it."""
    record, stats = tree.nodes[node], tree.stats_of(node)
    if not record["n"]:
        return "No training row comes here."
    mixed = f"The {voice.impurity_name} is {voice.figure(impurity(stats, voice.measure))}."
    rows = voice.counted(record["n"], "row")
    if voice.study.regression:
        centre = "median" if voice.measure == Criterion.ABSOLUTE_ERROR else "mean"
        return (
            f"It has {rows}, with a {centre} {voice.study.target.name} of {voice.answer(record['prediction'])}. {mixed}"
        )
    being = ", which by their class weights count as" if voice.weighted else ":"
    return f"It has {rows}{being} {voice.tally(stats)}. {mixed}"


def tried(voice: Voice, working: Working, own: Candidate) -> str:
    """A person's own split, against the best."""
    adjusted = not voice.chaid or own.log_multiplier
    score = f"Its {voice.score_name if adjusted else 'p-value'} is {voice.score(own)}"
    if working.best is None:
        return f"{score}; the rules allow no split here."
    [best] = working.candidates_for([working.best])
    has = f"adjusted p {voice.score(best)}" if voice.chaid else voice.score(best)
    return f"{score}; the best that the rules allow, on {voice.name(best.attribute)}, has {has}."


def _why_best(voice: Voice, chosen: Candidate) -> str:
    assert chosen.branching
    fall, score, name = chosen.branching.fall(voice.measure), voice.score(chosen), voice.impurity_name
    if voice.chaid:
        level = voice.given(voice.rules.alpha_split)
        return f"Its groups differ most significantly: the adjusted p is {score}, within the {level} required."
    if not fall.gain:
        return f"No split lowers the {name} here. One is made anyway, since the next may then help, as in XOR."
    if voice.by_ratio:
        among = ", among attributes with at least average gain" * voice.rules.average_gain
        return f"It has the highest gain ratio, {score}{among}."
    if chosen.branching.unplaced:  # the gain is then not the plain difference
        return f"It has the highest {voice.score_name}, {score}, allowing for missing values."
    change = f"from {voice.figure(fall.before)} to {voice.figure(fall.after)}"
    if voice.measure == Criterion.ENTROPY:
        return f"It has the highest information gain, {score}: entropy falls {change}."
    return f"It lowers the {name} the most, by {score}: {change}."


def _runner_up(voice: Voice, working: Working, chosen: Candidate) -> str:
    second = working.candidates_for(ranking(working)[1:2])
    if not second or not competes(second[0]):
        return " No other attribute could compete." * bool(second)
    name, finer = voice.name(second[0].attribute), voice
    while finer.score(second[0]) == finer.score(chosen) and finer.places < MOST_PLACES:
        finer = replace(finer, places=finer.places + 1)
    if finer is voice:
        return f" The runner-up, {name}, has {voice.score(second[0])}."
    return f" The runner-up, {name}, falls just short: {finer.score(second[0])} against {finer.score(chosen)}."


def _tie(voice: Voice, working: Working, chosen: Candidate) -> str:
    if not chosen.tied:
        return ""
    others = joined(
        (voice.name(other) for other in np.flatnonzero(working.tied).tolist() if other != chosen.attribute), 5
    )
    return f"It ties with {others}, at {voice.score(chosen)}. The earliest column wins a tie."


def _fine_print(voice: Voice, working: Working, chosen: Candidate) -> str:
    if swayed := working.swayed:
        rules = joined(GUARDS[rule] for rule in swayed.rules)
        return f"On gain ratio alone, {voice.name(swayed.attribute)} would have won. It loses through {rules}."
    if chosen.branching and chosen.branching.split["heuristic"]:
        return "It has too many values to try every division, so these groups come from a heuristic search."
    return ""


def _answer(voice: Voice, decision: Decision) -> str:
    """Why a mixed leaf predicts what it does."""
    stats, node = decision.working.stats, decision.working.tree.nodes[decision.node]
    if decision.reason in (Reason.PURE, Reason.EMPTY) or not node["n"]:
        return ""
    if voice.study.regression:
        return f"It predicts the {'median' if voice.measure == Criterion.ABSOLUTE_ERROR else 'mean'} of its rows."
    level = np.flatnonzero(stats * (1 + CLASS_TOLERANCE) >= stats.max())
    if len(level) > 1:
        names = joined(voice.study.classes[label] for label in level)
        return f"{names} tie at {voice.count(stats.max())} each, and the class that comes first in the data wins."
    return f"It predicts the {'heaviest' if voice.weighted else 'most common'} class among {voice.tally(stats)}."

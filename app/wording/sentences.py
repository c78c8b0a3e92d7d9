"""One plain sentence for every decision: what was chosen and why, or why growth stopped."""

from typing import NamedTuple

import numpy as np

from app.wording import cuts
from app.wording.reasons import after_search, no_split, stop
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
        why = _outdated(voice, working) if working.outdated else stop(voice, working, decision.reason)
        return Verdict(f"Leaf: {answer}", why, remark=_answer(voice, decision))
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
    if working.outdated:
        return Verdict(headline, _outdated(voice, working))
    sentence = _why_best(voice, working, chosen) + ("" if chosen.tied else _runner_up(voice, working, chosen))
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
    charged = " after its threshold penalty" * bool(best.penalty)
    return f"{score}; the best candidate, on {voice.name(best.attribute)}, has {has}{charged}."


def _outdated(voice: Voice, working: Working) -> str:
    """A stored tree keeps its decisions, while the candidates beside it are found afresh."""
    said = "An earlier version of Treestep decided this node, by other rules. The candidates are today's"
    if working.reason != Reason.BEST:
        return f"{said}, and make a leaf. {after_search(voice, working)}"
    [best] = working.candidates_for(working.ranking[:1])
    again = working.applied and working.applied.attribute == best.attribute
    split = f"{'another' if again else 'a'} split on {voice.name(best.attribute)}"
    return f"{said}: the best is {split}, whose {voice.score_name} is {voice.score(best)}."


def _why_best(voice: Voice, working: Working, chosen: Candidate) -> str:
    assert chosen.branching
    fall, score, name = chosen.branching.fall(voice.measure), voice.score(chosen), voice.impurity_name
    if voice.chaid:
        p, level = voice.p_against(chosen.adjusted_log_p, voice.rules.alpha_split), voice.given(voice.rules.alpha_split)
        return f"Its groups differ most significantly: the adjusted p is {p}, within the {level} required."
    if not fall.gain:
        made = "One is made anyway, since the next may then help, as in XOR."
        return f"{no_split(voice, working)} lowers the {name} here. {made}"
    among = ", among attributes with at least average gain" * voice.rules.average_gain
    if (working.found["score"][working.found["refusal"] == Reason.MIN_LEAF] >= chosen.score).any():
        among = ", among the splits that the rules allow"
    if voice.by_ratio:
        return f"It has the highest gain ratio, {score}{among}."
    if chosen.branching.unplaced:  # the gain is then not the plain difference
        return f"It has the highest {voice.score_name}, {score}{among}, allowing for missing values."
    change = f"from {voice.figure(fall.before)} to {voice.figure(fall.after)}"
    if voice.measure == Criterion.ENTROPY:
        return f"It has the highest information gain, {score}{among}: entropy falls {change}."
    return f"It lowers the {name} the most, by {score}{among}: {change}."


def _runner_up(voice: Voice, working: Working, chosen: Candidate) -> str:
    second = working.candidates_for(working.ranking[1:2])
    if not second or not competes(second[0]):
        return " No other attribute could compete." * bool(second)
    name, finer = voice.name(second[0].attribute), voice.apart(voice.score_of(second[0]), voice.score_of(chosen).value)
    if finer == voice:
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
    if working.swayed:
        return _swayed(voice, working, chosen, working.swayed.winner)
    if chosen.branching and chosen.branching.split["heuristic"]:
        return "It has too many values to try every division, so these groups come from a heuristic search."
    return ""


def _swayed(voice: Voice, working: Working, chosen: Candidate, rival: Candidate) -> str:
    """The rival's own split and score, and then what the rules made of them, which is what the table has."""
    assert rival.branching
    [listed], name = working.candidates_for([rival.attribute]), voice.name(rival.attribute)
    split = name if rival.branching.threshold is None else f"{name} {voice.test(rival.branching)}"
    said = f"Without C4.5's extra rules, {split} would have had the highest gain ratio, {voice.score(rival)}."
    if not listed.branching or listed.refusal == Reason.MIN_LEAF:
        return f"{said} But that split leaves too few rows in a branch."
    if not np.array_equal(listed.branching.sizes, rival.branching.sizes):
        instead = voice.test(listed.branching)
        return f"{said} But that split leaves too few rows in a branch, so the candidate is {instead} instead."
    below = "its gain is below the average gain" * (listed.refusal == Reason.AVERAGE_GAIN)
    if listed.penalty:
        return f"{said} But the threshold penalty lowers that to {voice.score(listed)}{', and ' * bool(below)}{below}."
    if below:
        return f"{said} But {below}."
    return f"{said} But the minimum branch size gives {voice.name(chosen.attribute)} a threshold that beats it."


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

"""One plain sentence for every decision: what was chosen and why, or why growth stopped."""

import math
from typing import NamedTuple

import numpy as np

from app.explanations import cuts, deciding, optimal, outputs, smoothing, validating
from app.explanations.conditions import MOST_LABELS
from app.explanations.formatter import Formatter, joined
from app.explanations.reasons import after_search, no_split, stop, undrawn
from app.explanations.tables import number_cells
from app.explanations.weights import PLAIN, ROW_WEIGHTS
from engine import AFTER_SEARCH, NO_LIMIT, Action, CandidateSplit, Criterion, Node, Reason, Splitter, Step


class Verdict(NamedTuple):
    headline: str
    sentence: str
    tie: str = ""
    remark: str = ""  # on fine print that mattered here


def verdict(fmt: Formatter, step: Step) -> Verdict:
    splitter = step.splitter
    if step.is_kept:
        return _kept(fmt, step)
    if optimal.is_unsearched(step):
        return Verdict("Search for the best subtree", optimal.why(fmt, step), remark=optimal.remark(fmt, step))
    if step.action == Action.LEAF and optimal.applies(step):
        return Verdict(f"Leaf: {fmt.answer(step.result.value)}", optimal.why(fmt, step), remark=_answer(fmt, step))
    if step.action == Action.LEAF:
        why = _outdated(fmt, step) if splitter.outdated else stop(fmt, step)
        why += f" {rival}" if step.reason in AFTER_SEARCH and (rival := undrawn(fmt, splitter)) else ""
        return Verdict(f"Leaf: {fmt.answer(step.result.value)}", why, remark=_answer(fmt, step))
    if step.action != Action.SPLIT:
        return Verdict(*cuts.said(fmt, step))
    chosen = splitter.applied or splitter.candidates_for([splitter.best or 0])[0]
    headline = _split_headline(fmt, chosen)
    if step.reason == Reason.PESSIMISTIC or not chosen.branching:
        return Verdict(headline, "Raising a subtree sent other rows through this test, which was chosen earlier.")
    if step.is_move:
        return Verdict(headline, f"This split was moved by hand. {tried(fmt, splitter, chosen)}", _moved(fmt, step))
    if step.reason == Reason.BY_HAND:
        return Verdict(headline, f"This split was chosen by hand. {tried(fmt, splitter, chosen)}")
    if optimal.applies(step):
        return Verdict(headline, optimal.why(fmt, step), remark=optimal.remark(fmt, step))
    if splitter.outdated:
        return Verdict(headline, _outdated(fmt, step))
    sentence = _why_best(fmt, splitter, chosen) + ("" if chosen.tied else _runner_up(fmt, splitter, chosen))
    sentence = f"{sentence} {undrawn(fmt, splitter)}".rstrip() + validating.why_split(fmt, step)
    remark = f"{_fine_print(fmt, splitter, chosen)} {_turn(fmt, step)}".strip()
    return Verdict(headline, sentence, _tie(fmt, splitter, chosen), remark)


def undecided(fmt: Formatter, node: Node) -> str:
    """What is at a node, without a word of what will happen to it."""
    if not node.n:
        return "No training row comes here."
    mixed = f"The {fmt.impurity_name} is {fmt.figure(fmt.criterion.of(node.stats))}."
    rows, being = fmt.rows(node.n), fmt.weighing.being
    if fmt.criterion.rises:
        return f"It has {rows}, whose residuals sum to {number_cells(fmt, node.stats, fmt.plain)[1]}. {mixed}"
    if centre := fmt.criterion.centre:
        of, written = ("residual", fmt.plain) if fmt.task.residuals_of else (fmt.task.target.name, fmt.answer)
        return f"It has {rows}, with a {centre} {of} of {written(fmt.centre(node.stats))}. {mixed}"
    is_whole_sum = being == PLAIN.being and np.count_nonzero(node.stats) <= MOST_LABELS
    aside = fmt.aside_of_counts(node.stats) if is_whole_sum else ""
    return f"It has {rows}{being} {fmt.tally(node.stats)}{aside}. {mixed}"


def tried(fmt: Formatter, splitter: Splitter, own: CandidateSplit) -> str:
    """A person's own split, against the best."""
    is_adjusted = not fmt.chaid or splitter.was_found(own) or fmt.task.settings.bonferroni == "none"
    its = f"{fmt.score_name if is_adjusted else 'p-value'} is"
    if splitter.best is None:
        return f"Its {its} {fmt.score(own)}; the rules allow no split here."
    [best] = splitter.candidates_for([splitter.best])
    assert own.branching
    assert best.branching
    winner = "greedy's" if fmt.task.settings.is_optimal else "the best"
    if own.attribute == best.attribute and np.array_equal(own.branching.table, best.branching.table):
        return f"It is {winner} split here: its {its} {fmt.score(own)}."
    name, score, top = fmt.name(best.attribute), fmt.score_of(own), fmt.score_of(best).value
    if not is_adjusted:
        return f"Its {its} {fmt.score(own)}; the best candidate, on {name}, has adjusted p {fmt.score(best)}."
    if own.tied or math.isclose(score.value, top):
        return f"It ties with {winner}, on {name}: its {its} {fmt.score(own)}."
    fmt, is_lower = fmt.apart(score, top), score.value < top
    both = f"its {its} {fmt.score(own)} against {fmt.score(best)}{' after the penalty' * bool(best.penalty)}"
    if fmt.chaid:
        return f"It is {'more' if is_lower else 'less'} significant than the rules' choice, on {name}: {both}."
    high, low = sorted((score.value, top), reverse=True)
    than = f"worse than {winner}" if is_lower else "above the rules' choice"
    return f"It is {fmt.figure(high - low)} {than}, on {name}: {both}{fmt.aside(high, low, high - low)}."


def _split_headline(fmt: Formatter, chosen: CandidateSplit) -> str:
    headline = f"Split on {fmt.name(chosen.attribute)}"
    if chosen.branching and chosen.branching.threshold is not None:
        headline += f" at {fmt.branches(chosen.branching, 1)[0].split(' ', 1)[1].removesuffix(' or missing')}"
    return headline


def _moved(fmt: Formatter, step: Step) -> str:
    said = "The subtree under it was kept, and counted again on the rows that now arrive."
    if dropped := step.figures["dropped_splits"]:
        said += f" {fmt.counted(dropped, 'split')} no longer divided any rows, and {'was' if dropped == 1 else 'were'}"
        said += " dropped."
    return said


def _kept(fmt: Formatter, step: Step) -> Verdict:
    node, now = (
        step.result,
        f"A threshold above it was moved by hand, and it now has {fmt.counted(step.result.n, 'row')}.",
    )
    if step.action == Action.SPLIT and (split := step.splitter.applied):
        against = f" {tried(fmt, step.splitter, split)}" if split.branching else ""
        return Verdict(_split_headline(fmt, split), f"{now} Its test was kept, not chosen for these rows.{against}")
    stays = "It stays pruned" if node.children else "It was not grown again"
    why = f"{now} {stays}." if node.n else "No training row comes here, so the leaf takes its parent's answer."
    return Verdict(f"Leaf: {fmt.answer(node.value)}", why, remark=_answer(fmt, step))


def _outdated(fmt: Formatter, step: Step) -> str:
    """A stored tree keeps its decisions, while the candidates beside it are found afresh."""
    splitter = step.splitter
    said = "An earlier version of Treestep decided this node, by other rules. The candidates are today's"
    if splitter.reason != Reason.BEST:
        return f"{said}, and make a leaf. {after_search(fmt, step)}"
    [best] = splitter.candidates_for(splitter.ranking[:1])
    again = splitter.applied and splitter.applied.attribute == best.attribute
    split = f"{'another' if again else 'a'} split on {fmt.name(best.attribute)}"
    return f"{said}: the best is {split}, whose {fmt.score_name} is {fmt.score(best)}."


def _why_best(fmt: Formatter, splitter: Splitter, chosen: CandidateSplit) -> str:
    assert chosen.branching
    fall, score, name = chosen.branching.fall(fmt.measure), fmt.score(chosen), fmt.impurity_name
    drawn = "" if splitter.drawn is None else " of those drawn"
    if fmt.chaid:
        p, level = fmt.p_against(chosen.adjusted_log_p, fmt.params.alpha_split), fmt.given(fmt.params.alpha_split)
        return f"Its groups differ most significantly{drawn}: the adjusted p is {p}, within the {level} required."
    if not fall.gain:
        made = "One is made anyway, since the next may then help, as in XOR."
        return f"{no_split(fmt, splitter)} lowers the {name} here. {made}"
    among = ", among attributes with at least average gain" * fmt.params.average_gain
    if (splitter.scores[splitter.refusals == int(Reason.MIN_LEAF)] >= chosen.score).any():
        among = ", among the splits that the rules allow"
    if fmt.by_ratio:
        return f"It has the highest gain ratio{drawn}, {score}{among}."
    if chosen.branching.unplaced:  # the gain is then not the plain difference
        return f"It has the highest {fmt.score_name}{drawn}, {score}{among}, allowing for missing values."
    if fmt.criterion.rises:
        change = (
            f"from {fmt.figure(fall.before)} to {fmt.figure(fall.after)}{fmt.aside(fall.after, fall.before, fall.gain)}"
        )
        return f"It has the highest gain{drawn}, {score}{among}: the similarity rises {change}."
    change = f"from {fmt.figure(fall.before)} to {fmt.figure(fall.after)}"
    change += ", less the threshold penalty" if chosen.penalty else fmt.aside(fall.before, fall.after, fall.gain)
    if fmt.measure == Criterion.ENTROPY:
        return f"It has the highest information gain{drawn}, {score}{among}: entropy falls {change}."
    return f"It lowers the {name} the most{drawn}, by {score}{among}: {change}."


def _runner_up(fmt: Formatter, splitter: Splitter, chosen: CandidateSplit) -> str:
    second = splitter.candidates_for(splitter.ranking[1:2])
    if not second or not second[0].competes:
        if splitter.drawn is not None:
            return " No other was drawn." if splitter.drawn.sum() == 1 else " No other of them could compete."
        return " No other attribute could compete." * bool(second)
    name, finer = fmt.name(second[0].attribute), fmt.apart(fmt.score_of(second[0]), fmt.score_of(chosen).value)
    if finer is fmt:
        return f" The runner-up, {name}, has {fmt.score(second[0])}."
    return f" The runner-up, {name}, falls just short: {finer.score(second[0])} against {finer.score(chosen)}."


def _tie(fmt: Formatter, splitter: Splitter, chosen: CandidateSplit) -> str:
    if not chosen.tied:
        return ""
    others = joined(
        (fmt.name(other) for other in np.flatnonzero(splitter.tied).tolist() if other != chosen.attribute), 5
    )
    return f"It ties with {others}, at {fmt.score(chosen)}. The earliest column wins a tie."


def _turn(fmt: Formatter, step: Step) -> str:
    """Under a limit on leaves, the order of growth decides the tree."""
    if fmt.params.max_leaves == NO_LIMIT:
        return ""
    worth = "gain" if fmt.criterion.rises else f"gain times {fmt.weighing.amount.lower()}"
    return (
        f"Growth is best first: it splits the undecided node with the highest {worth}. "
        f"This split makes {step.leaves:,} of at most {fmt.params.max_leaves:,} leaves."
    )


def _fine_print(fmt: Formatter, splitter: Splitter, chosen: CandidateSplit) -> str:
    if splitter.swayed:
        return _swayed(fmt, splitter, chosen, splitter.swayed.winner)
    if chosen.branching and chosen.branching.heuristic:
        return "It has too many values to try every division, so these groups come from a heuristic search."
    return ""


def _swayed(fmt: Formatter, splitter: Splitter, chosen: CandidateSplit, rival: CandidateSplit) -> str:
    """The rival's own split and score, and then what the rules made of them, which is what the table has."""
    assert rival.branching
    [listed], name = splitter.candidates_for([rival.attribute]), fmt.name(rival.attribute)
    split = name if rival.branching.threshold is None else f"{name} {fmt.test(rival.branching)}"
    said = f"Without C4.5's extra rules, {split} would have had the highest gain ratio, {fmt.score(rival)}."
    if not listed.branching or listed.refusal == Reason.MIN_LEAF:
        return f"{said} But that split leaves too few rows in a branch."
    if not np.array_equal(listed.branching.sizes, rival.branching.sizes):
        instead = fmt.test(listed.branching)
        return f"{said} But that split leaves too few rows in a branch, so the candidate is {instead} instead."
    below = "its gain is below the average gain" * (listed.refusal == Reason.AVERAGE_GAIN)
    if listed.penalty:
        return f"{said} But the threshold penalty lowers that to {fmt.score(listed)}{', and ' * bool(below)}{below}."
    if below:
        return f"{said} But {below}."
    return f"{said} But the minimum branch size gives {fmt.name(chosen.attribute)} a threshold that beats it."


def _answer(fmt: Formatter, step: Step) -> str:
    """Why a mixed leaf predicts what it does."""
    node = step.result
    if fmt.task.residuals_of and node.n:
        return outputs.said(fmt, step)
    if smoothed := smoothing.remark(fmt, node):
        return f"{smoothed} {deciding.why(fmt, node)}".rstrip()
    if not node.n or (step.reason == Reason.PURE and (fmt.task.regression or node.prediction in node.commonest)):
        return ""
    if why := deciding.why(fmt, node):
        return why
    if centre := fmt.criterion.centre:
        return f"It predicts the {centre} of its rows."
    if len(level := node.commonest) > 1:
        each = fmt.count(node.stats.max())
        return f"{joined(level)} tie at {each} each, and the class that comes first in the data wins."
    among = ". Its rows weigh" if fmt.weighing is ROW_WEIGHTS else " among"
    return (
        f"It predicts the {fmt.weighing.largest} class{among} {fmt.tally(node.stats)}.{deciding.real_share(fmt, node)}"
    )

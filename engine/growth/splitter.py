"""The working at one node: every attribute's best split, and any other that a person wants to try.

Losing candidates are not stored. Unless growth has just searched the node, they are found again by the same search.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, Ints32, Record, Records
from engine.data.matrix import Kind
from engine.growth.candidates import Branching, CandidateSplit
from engine.growth.dividing import branches
from engine.growth.draft import Draft
from engine.growth.draws import draw, paths_to
from engine.growth.growing import NodeSearch
from engine.growth.impurity import total_impurity
from engine.growth.nodes import nodes_for, risk_measure
from engine.growth.parameters import Missing, Parameters, Search
from engine.growth.rows import rows_at, sort
from engine.growth.search.attributes import search
from engine.growth.search.choosing import AVERAGE_SLACK, average_gain, choose, score_tolerance
from engine.growth.search.inspecting import Curve, Merges, curve, merges
from engine.growth.search.proposing import open_splits, propose, write_test
from engine.growth.splitting import Splits, carry_out, with_stand_ins
from engine.growth.tallies import tally
from engine.growth.training import Training
from engine.growth.validating import Validated, ValidationStop
from engine.jit import in_parallel
from engine.memo import cached_property
from engine.tree.codes import STAY, Reason
from engine.tree.log import ROUTE, Tree, tests_of

# The extra rules of C4.5, each with the values that switch it off.
GUARDS: dict[Reason, dict[str, Any]] = {
    Reason.AVERAGE_GAIN: {"average_gain": False},
    Reason.THRESHOLD_PENALTY: {"threshold_penalty": False},
    Reason.MIN_LEAF: {"min_leaf": 1, "scaled_min_leaf": False},
}
UNGUARDED = {name: value for off in GUARDS.values() for name, value in off.items()}
ANY_SPLIT: dict[str, Any] = UNGUARDED | {"min_leaf": 0, "least_gap": 0, "boundaries_only": False, "needs_gain": True}
TAKEN_BACK = Reason.NOT_SIGNIFICANT, Reason.NO_VALIDATION_GAIN
AFTER_SEARCH = Reason.BEST, Reason.NO_CANDIDATE, Reason.NO_GAIN, Reason.MIN_GAIN, *TAKEN_BACK
NO_SPLIT = Reason.ONE_VALUE, Reason.ALL_MERGED
REASONS = {int(reason): reason for reason in Reason}


class NoSplit(Exception):
    """The test would send all the node's rows one way."""


class Swayed(NamedTuple):
    """Without C4.5's extra rules, another attribute would have won."""

    rules: list[Reason]  # those that are each enough to prevent it, or else all
    winner: CandidateSplit  # as it would have been, which may be another split than the attribute's candidate


class Splitter:
    AVERAGE_SLACK = AVERAGE_SLACK

    def __init__(self, tree: Tree, training: Training, node: int, searched: NodeSearch | None = None) -> None:
        self.tree, self.training, self.node, self.params = tree, training, node, training.params
        self.stats = tree.stats_of(node)
        self._at = (searched and searched.at) or sort(rows_at(tree, training, np.array([node])), training)
        self.rows = self._at.rows
        self.drawn: Bools | None = None
        """By attribute, in a forest: whether it may compete here. The others are searched too, for comparison."""
        found = searched and searched.scores
        if training.is_drawing:
            self.drawn = draw(training, paths_to(np.array([node]), tree.nodes, training), self.rows)[:, 0]
            if found is not None:  # growth left out the others
                undrawn = ~self.drawn[:, None]
                found = np.where(undrawn, search(self._at, self.stats[None], training, self.params, undrawn), found)
        self._found, best, self._reason = self._search(self.params, found)
        self.best = best if best >= 0 else None  # the best attribute, whether or not it was good enough
        self._scores: list[float] = self.scores.tolist()
        self._made: dict[int, CandidateSplit] = {}

    @cached_property
    def tied(self) -> Bools:
        """By attribute: whether it is one of several best."""
        top = self._scores[self.best or 0]
        tolerance = self.tolerance(top)
        tied = [
            not refusal and abs(score - top) <= tolerance
            for score, refusal in zip(self._scores, self.refusals.tolist(), strict=True)
        ]
        return np.array(tied if sum(tied) > 1 else [False] * len(tied))

    @cached_property
    def ranking(self) -> list[int]:
        """Attributes from best to worst; those that could not compete come next, and those not drawn last."""
        scores, tied, refusals = self._scores, self.tied.tolist(), self.refusals.tolist()
        order = sorted(
            range(len(scores)),
            key=lambda at: (at != self.best, refusals[at] != 0, -math.inf if tied[at] else -scores[at]),
        )
        if self.drawn is None:
            return order
        own, rival = self._found[:, 0]["refusal"].tolist(), self.best_undrawn and self.best_undrawn.attribute
        return sorted(order, key=lambda at: (2 + (own[at] != 0) - (at == rival)) * (refusals[at] == Reason.NOT_DRAWN))

    @cached_property
    def refusals(self) -> Ints:
        """By attribute: why it could not compete, as a Reason."""
        return _only(self._found, self.drawn)[:, 0]["refusal"]

    @cached_property
    def best_undrawn(self) -> CandidateSplit | None:
        """What would have won among the attributes that were not drawn."""
        if self.drawn is None:
            return None
        best = choose(_only(self._found, ~self.drawn), self.stats[None], self.training, self.params)[0].item()
        return self.candidates_for([best])[0] if best >= 0 else None

    @cached_property
    def varying(self) -> list[int]:
        """The attributes that have more than one value here."""
        varying: list[int] = np.flatnonzero(self._found[:, 0]["refusal"] != int(Reason.ONE_VALUE)).tolist()
        return varying

    @property
    def scores(self) -> Floats:
        """By attribute: what it competed on."""
        return self._found[:, 0]["score"]

    @property
    def candidates(self) -> list[CandidateSplit]:
        """In column order."""
        return self.candidates_for(range(len(self._found)))

    def candidates_for(self, attributes: Sequence[int]) -> list[CandidateSplit]:
        def make(part: int, parts: int) -> None:
            made = self._candidates(new[part::parts], self._found, self.training, self.tied)
            self._made.update((candidate.attribute, candidate) for candidate in made)

        if new := [attribute for attribute in dict.fromkeys(attributes) if attribute not in self._made]:
            in_parallel(make, len(self.rows.row) * len(new) if len(self.rows.row) > 5000 else 0)
        return [self._made[attribute] for attribute in attributes]

    @cached_property
    def applied(self) -> CandidateSplit | None:
        """The split that the tree has here, pruned or not."""
        stored = self.tree.nodes[self.node]
        if not stored["n_children"]:
            return None
        if int(stored["reason"]) == Reason.BEST:
            [found] = self.candidates_for([int(stored["attribute"])])
            # The stored split is the truth, should an older engine have found another.
            if found.branching and _is_same(found.branching, stored, self.tree.routes):
                return found
        split, first = self._copies(1), int(stored["first_route"])
        split["first_child"] = split["first_route"] = 0
        if self.params.missing == Missing.SURROGATE:  # scores count known values only
            split["n_routes"], split["missing"] = self.tree.routes[first]["length"], STAY
        routes = self.tree.routes[first : first + split["n_routes"][0]].copy()
        return CandidateSplit(int(stored["attribute"]), self._branchings(split, routes)[0])

    def was_found(self, candidate: CandidateSplit) -> bool:
        """Whether it is the search's own, and so has merges, a multiplier or a penalty."""
        return candidate is self.candidates_for([candidate.attribute])[0]

    @cached_property
    def reason(self) -> Reason:
        """What the search comes to: BEST, or why the best is not good enough."""
        if self._reason != Reason.BEST:
            return self._reason
        if self.tested_log_p is not None and self.tested_log_p > np.log(self.params.alpha_split):
            return Reason.NOT_SIGNIFICANT
        return Reason.NO_VALIDATION_GAIN if self.validated and not self.validated.helps[0] else Reason.BEST

    @cached_property
    def validated(self) -> Validated | None:
        """What the best split does on the validation rows, if it has to help there."""
        if not self.training.held or self._reason != Reason.BEST:
            return None
        [best] = self.candidates_for([self.best or 0])
        assert best.branching
        stop = ValidationStop(self.tree, self.training, np.array([self.node]))
        return stop.judge(np.array([0]), self.stats[None], self._carried_out(best.branching), 1)

    @cached_property
    def outdated(self) -> bool:
        """Whether the tree has here an older engine's decision, which the search no longer comes to."""
        stored = Reason(int(self.tree.nodes["reason"][self.node]))
        if stored == self.reason == Reason.BEST:
            return self.applied is not self.candidates_for([self.best or 0])[0]
        return stored in AFTER_SEARCH and stored != self.reason

    @cached_property
    def tested_log_p(self) -> float | None:
        """The best candidate's, which `alpha_split` is compared with."""
        if self.best is None or self.params.alpha_split == 1:
            return None
        [best] = self.candidates_for([self.best])
        return min(self.tested(best).significance.log_p + best.log_multiplier, 0.0)

    def tested(self, candidate: CandidateSplit) -> Branching:
        """Outside CHAID a split is tested once it is made, so with the rows that took no part in its score."""
        assert candidate.branching
        if not candidate.branching.unplaced or self.params.nominal_search == Search.MERGE:
            return candidate.branching
        made = self._carried_out(candidate.branching)
        rows = made.division.rows
        as_one = rows._replace(start=rows.start[:1], end=rows.end[-1:])
        placed = nodes_for(as_one, self.training)[1][0]
        return replace(candidate.branching, sizes=made.children["n"], table=made.stats, placed=placed, unplaced=0.0)

    @property
    def average_gain(self) -> float | None:
        """What C4.5 asks of a candidate's gain."""
        if not self.params.average_gain:
            return None
        average = average_gain(_only(self._found, self.drawn)[:, 0], self.training.averaged)
        return average if average < np.inf else None

    @property
    def averaged_gains(self) -> tuple[list[float], bool]:
        """Those that make up the average, and whether any was left out for its very many values."""
        found, usual = _only(self._found, self.drawn)[:, 0], self.training.averaged
        valid = (found["refusal"] == int(Reason.NONE)) | (found["refusal"] == int(Reason.AVERAGE_GAIN))
        return (found["gain"] - found["penalty"])[valid & usual].tolist(), bool((valid & ~usual).any())

    @property
    def risks(self) -> tuple[float, float]:
        """The node's and the root's, as `cp` compares them."""
        measure = risk_measure(self.params.criterion)
        return total_impurity(self.stats, measure), total_impurity(self.tree.stats_of(0), measure)

    @cached_property
    def swayed(self) -> Swayed | None:
        if not self.params.average_gain:
            return None
        plain, alone = _unguarded(self.params)
        found, winner, _ = self._search(plain)
        if winner in (-1, self.best) or found[winner, 0]["score"] <= self.params.tolerance:
            return None
        enough = [rule for rule, params in alone.items() if self._search(params)[1] != winner]
        return Swayed(enough or list(GUARDS), self._candidate(winner, found, self.training.varied(params=plain)))

    @cached_property
    def weights(self) -> Floats:
        """What each of `rows` counts for in the stats."""
        weight = self.training.weight
        return self.rows.size * weight[self.rows.row] if len(weight) else self.rows.size

    def values(self, attribute: int) -> Floats:
        """Of each of `rows`."""
        values: Floats = self.training.data.attributes[attribute, self.rows.row]
        return values

    def branches(self, branching: Branching) -> Ints32:
        """The branch of each of `rows`, or below 0 if it takes no part in the score."""
        return branches(self.rows, np.array([branching.split]), branching.routes, self.training.data.attributes)

    def tolerance(self, score: float) -> float:
        """Scores this close to it tie with it."""
        return score_tolerance(score, self.stats, self.params)

    def curve(self, attribute: int) -> Curve:
        return curve(self._at, self.stats, self.training, attribute)

    def merges(self, attribute: int) -> Merges:
        return merges(self._at, self.stats, self.training, attribute)

    def trial(
        self,
        attribute: int,
        threshold: float | Sequence[float] | None = None,
        groups: Sequence[Sequence[float]] | None = None,
    ) -> CandidateSplit:
        """A split of a person's choosing. With neither threshold nor groups, the attribute's best, size limits aside.

        Several thresholds must be in order.
        NaN in a group stands for the missing value. Values here that are in no group make one more.
        """
        if threshold is not None:
            ends = np.append(threshold, np.inf).tolist()
            tries = [
                self.given(attribute, ends, list(range(len(ends))), False, side)
                for side in self._missing_sides(attribute, len(ends))
            ]
            candidate = max(
                tries,
                key=lambda tried: tried.branching.fall(self.params.criterion).gain if tried.branching else -math.inf,
            )
        elif groups is not None:
            candidate = self._grouped(attribute, groups)
        elif (candidate := self._candidate(attribute, self._found, self.training)).branching is None:
            training = self.training.varied(params=self.params._replace(**ANY_SPLIT))
            candidate = self._candidate(attribute, self._search(training.params)[0], training)
        return dividing(candidate)

    def apply(self, candidate: CandidateSplit, tree: Tree, reason: Reason = Reason.BY_HAND) -> None:
        """Split the node this way in `tree`, which is this tree or a copy, in place of any split it had."""
        assert candidate.branching
        draft = Draft(tree, self.training, np.array([self.node]), limit=1)
        draft.add(np.array([0]), self._carried_out(candidate.branching, reason))
        draft.write()

    def _carried_out(self, branching: Branching, reason: Reason = Reason.BY_HAND) -> Splits:
        split, test = np.array([branching.split]), branching.routes[: branching.routes[0]["length"]]
        split["reason"], split["gain"] = reason, branching.fall(self.params.criterion).gain
        split["n_routes"] = len(test)
        return carry_out(self._at, split, test, self.training)

    def _search(self, params: Parameters, found: Records | None = None) -> tuple[Records, int, Reason]:
        found = search(self._at, self.stats[None], self.training, params) if found is None else found
        best, reason = choose(competing := _only(found, self.drawn), self.stats[None], self.training, params)
        if self.drawn is not None:  # `choose` marks further refusals
            found[self.drawn] = competing[self.drawn]
        return found, best.item(), Reason(reason.item())

    def _copies(self, count: int) -> Records:
        """Of the node's record."""
        return self.tree.nodes.take([self.node] * count)

    def _candidate(self, attribute: int, found: Records, training: Training) -> CandidateSplit:
        return self._candidates([attribute], found, training)[0]

    def _candidates(
        self, attributes: list[int], all_found: Records, training: Training, tied: Bools | None = None
    ) -> list[CandidateSplit]:
        found, searches = all_found[:, 0].take(attributes), training.columns.search.take(attributes).tolist()
        refusals = [REASONS[refusal] for refusal in found["refusal"].tolist()]
        figures = [found[field].tolist() for field in ("score", "penalty", "thresholds")]
        shown = list(map(_has_split, refusals, searches, found["low"].tolist()))
        if self.drawn is not None:
            refusals = [
                own if self.drawn[at] else Reason.NOT_DRAWN for at, own in zip(attributes, refusals, strict=True)
            ]
        branchings, made = iter(self._proposed(np.compress(shown, attributes), found.compress(shown), training)), []
        for attribute, is_shown, searched, refusal, score, charge, thresholds in zip(
            attributes, shown, searches, refusals, *figures, strict=True
        ):
            if not is_shown:
                made.append(CandidateSplit(attribute, None, refusal))
                continue
            penalty, multiplier = (0.0, charge) if searched == Search.MERGE else (charge, 0.0)
            branching, is_tied = next(branchings), tied is not None and tied.item(attribute)
            made.append(CandidateSplit(attribute, branching, refusal, score, penalty, thresholds, multiplier, is_tied))
        return made

    def _proposed(self, attributes: Ints, found: Records, training: Training) -> list[Branching | None]:
        """As if each were a node of a batch: on a small node, a kernel's call costs more than the work in it."""
        if not (count := len(attributes)):
            return []
        at, splits = self._at._replace(rows=self.rows.only(np.zeros(count, np.int64))), self._copies(count)
        routes = propose(at, splits, self.stats[None].repeat(count, 0), attributes, found, training)
        return self._branchings(splits, with_stand_ins(at, splits, routes, training))

    def _missing_sides(self, attribute: int, bands: int = 2) -> Sequence[int]:
        """The branches that thresholds may give to missing values."""
        if self.params.missing != Missing.OWN_BRANCH or not np.isnan(self.values(attribute)).any():
            return [-1]
        return [1, 0] if self.params.nominal_search == Search.SUBSETS and bands == 2 else [bands]

    def _grouped(self, attribute: int, groups: Sequence[Sequence[float]]) -> CandidateSplit:
        branch = {value: number for number, group in enumerate(groups) for value in group if not np.isnan(value)}
        missing = next((number for number, group in enumerate(groups) if np.isnan(group).any()), -1)
        present = np.unique(self.values(attribute))
        branch = dict.fromkeys(present[~np.isnan(present)].tolist(), len(groups)) | branch
        if not branch:
            raise NoSplit
        if missing < 0 and self._missing_sides(attribute) != [-1]:
            missing = max(branch.values()) + 1
        return self.given(attribute, sorted(branch), [branch[value] for value in sorted(branch)], True, missing)

    def given(self, attribute: int, values: list[float], taken: list[int], exact: bool, missing: int) -> CandidateSplit:
        """The split with this very test, whether or not it divides the rows."""
        split, routes = self._copies(1), np.empty(len(values), ROUTE)
        open_splits(split, np.array([attribute]), self.params)
        split["n_routes"] = write_test(routes, 0, attribute, np.array(values, float), np.array(taken), exact, 0.0)
        split["n_children"] = max(*taken, missing) + 1
        if missing >= 0:
            split["missing"], split["tests_missing"] = missing, True
        [branching] = self._branchings(split, with_stand_ins(self._at, split, routes, self.training))
        return CandidateSplit(attribute, branching)

    def _branchings(self, splits: Records, routes: Records) -> list[Branching | None]:
        """None for a test that places no row. Each gets its own part of the arrays, and counts from its start."""
        training, criterion, made = self.training, self.params.criterion, list[Branching | None]()
        sizes, table, placed, unplaced = tally(self.rows, self.stats, splits, routes, training)
        children, tests = _spans(splits, "first_child", "n_children"), _spans(splits, "first_route", "n_routes")
        numeric = [training.data.kinds[attribute] == Kind.NUMERIC for attribute in splits["attribute"].tolist()]
        splits["first_child"] = splits["first_route"] = 0
        weights = training.weight_per_row
        for at, rest in enumerate(unplaced.tolist()):
            own, test = children[at], routes[tests[at]]
            branching = Branching(
                criterion,
                numeric[at],
                splits[at],
                test,
                sizes[own],
                table[own],
                placed[at],
                rest,
                weights,
                self.params.l2,
            )
            made.append(None if math.isnan(rest) else branching)
        return made


def dividing(candidate: CandidateSplit) -> CandidateSplit:
    """The same, unless it sends all the rows one way."""
    if candidate.branching is None or np.count_nonzero(candidate.branching.sizes) < 2:
        raise NoSplit
    return candidate


def _only(found: Records, among: Bools | None) -> Records:
    """The search as it is if only these attributes compete."""
    if among is not None:
        found = found.copy()
        found["refusal"][~among] = Reason.NOT_DRAWN
    return found


def _spans(splits: Records, first: str, count: str) -> list[slice]:
    return [slice(at, at + n) for at, n in zip(splits[first].tolist(), splits[count].tolist(), strict=True)]


@lru_cache(256)
def _unguarded(params: Parameters) -> tuple[Parameters, dict[Reason, Parameters]]:
    """With none of C4.5's extra rules, and with each of them alone."""
    own = params._asdict()
    alone = {rule: params._replace(**UNGUARDED | {name: own[name] for name in off}) for rule, off in GUARDS.items()}
    return params._replace(**UNGUARDED).plain(), {rule: each.plain() for rule, each in alone.items()}


def _has_split(refusal: Reason, search: int, low: int) -> bool:
    """Whether the search left an attribute with a split to show, even if that could not compete."""
    if refusal in NO_SPLIT or (search == Search.THRESHOLD and low < 0):
        return False
    return refusal != Reason.MIN_LEAF or search == Search.MULTIWAY


def _is_same(branching: Branching, split: Record, routes: Records) -> bool:
    test, own = tests_of(split, routes)[0].tolist(), branching.split
    missing = [int(each["missing"]) if each["tests_missing"] else None for each in (split, own)]
    return bool(branching.routes[: len(test)].tolist() == test and missing[0] == missing[1])

"""For a model whose answer is a sum, an ensemble or a tree that shares rows out: from the sums to the prediction."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

import numpy as np

from app.errors import TooLarge
from app.exports.expressions import Apply, Case, Expression, Name, Total, joined
from engine import CLASS_TOLERANCE, EnsembleProgram, Floats, Job, MemberProgram, Program

MOST_BRANCHES = 1_000_000  # counted once for each sum that they are written in
MOST_SHARED_LABELS = 5_000_000
MOST_CLASSES = 30  # each is compared with every other
MOST_NAMES = 1000  # databases allow a query little more in columns
MOST_POWER = 300.0  # of e: PostgreSQL takes an overflow or an underflow for an error
OTHER_WAYS = "Python, JSON and the SQL for untidy text can hold it, and a file can still be scored."


def check_size(program: Program | EnsembleProgram) -> None:
    """Before anything is written."""
    classes, is_sum = len(program.task.classes), program.is_sum
    if is_sum and classes > MOST_CLASSES:
        raise TooLarge(
            f"This model adds up shares of {classes:,} classes, and this format allows {MOST_CLASSES}. {OTHER_WAYS}"
        )
    copies = classes if is_sum and classes > 2 else 1
    if isinstance(program, Program):
        copies *= 1 + (program.is_sum and program.task.rule.weights is not None)
    elif program.vote == "value":
        copies = 1
    elif program.vote == "class" and program.blends and program.size * (classes > 2) * classes > MOST_NAMES:
        raise TooLarge(
            f"These trees share rows out, so each needs a column for each class, and this format allows "
            f"{MOST_NAMES:,}. Go back to {MOST_NAMES // classes:,} trees. {OTHER_WAYS}"
        )
    if (count := copies * program.branches) > MOST_BRANCHES:
        raise TooLarge(
            f"This would list {count:,} branches, surrogates included, and this format allows {MOST_BRANCHES:,}. "
            f"Use fewer or smaller trees. {OTHER_WAYS}"
        )


def _check_sharing(programs: Iterable[Program], classes: int) -> None:
    """At a split that shares rows out, each branch lists all its labels, to tell one that is unseen."""
    splits = (split for program in programs if program.blends for split in program.splits.values())
    count = sum(len(split.shares) * len(split.tests[0].routes) for split in splits) * (classes if classes > 2 else 1)
    if count > MOST_SHARED_LABELS:
        raise TooLarge(
            f"Sharing rows out among so many categories would list {count:,} labels, and this format allows "
            f"{MOST_SHARED_LABELS:,}. Group them, or choose another rule for missing values. {OTHER_WAYS}"
        )


class Formula:
    """The values of each of the `layers` may name those of earlier ones, and `prediction` may name them all.

    Of two classes, only one's figures are worked out. Of more, they are numbered from 1, in the classes' order.
    """

    def __init__(self, program: Program | EnsembleProgram, job: Job) -> None:
        self.task, self.layers = program.task, list[dict[str, Expression]]()
        self.probabilities: Sequence[Expression] = []
        self.choices: list[tuple[Expression, int]] = []
        """The first class whose condition holds is predicted, and otherwise the `last`."""
        self.last = 0
        self.prediction = self._of_tree(program) if isinstance(program, Program) else self._of_ensemble(program, job)

    def of_chosen(self, values: Sequence[Expression]) -> Expression:
        """The predicted class's."""
        return _case([(condition, values[label]) for condition, label in self.choices], values[self.last])

    def _of_tree(self, program: Program) -> Expression:
        _check_sharing([program], len(self.task.classes))
        if self.task.regression:
            return Total([(program, _values(program, 1.0))])
        order, shares = range(len(self.task.classes)), None
        if program.deciding is not program.distributions:
            shares = self._shares("share", lambda label: Total([(program, _shares(program.deciding, label, 1.0))]))
        self.probabilities = self._shares(
            "probability", lambda label: Total([(program, _shares(program.distributions, label, 1.0))])
        )
        return self._predicted(shares or self.probabilities, order)

    def _of_ensemble(self, ensemble: EnsembleProgram, job: Job) -> Expression:
        members, classes, weights = list(ensemble.members(job)), self.task.classes, self.task.rule.weights
        _check_sharing((each.program for each in members), len(classes))
        votes = self._blended_votes(members) if ensemble.vote == "class" and ensemble.blends else None

        def score(label: int) -> Expression:
            trees = [(each.program, _votes(ensemble, each, label)) for each in members if not votes]
            trees = [(program, figures) for program, figures in trees if figures]
            terms = votes(label) if votes else [Total(trees)] * bool(trees)
            return _over(joined("+", [ensemble.start[label], *terms]), ensemble.divisor)

        if not classes:
            return score(0)
        share: Callable[[int], Expression] = score
        if temperature := ensemble.temperature:
            if ensemble.vote == "value":
                scores = self._named("score", {label: score(label) for label in range(len(classes))})
                reach = max(map(abs, ensemble.start)) + sum(
                    max(map(abs, _values(each.program, each.weight).values())) for each in members
                )
            else:
                scores, reach = self._shares("score", score), 1.0
            share = _softmax(scores, temperature, is_bounded=2 * reach / temperature < MOST_POWER)
        shares = self.probabilities = self._shares("probability" if weights is None else "share", share)
        if weights is not None:
            real = [_over(share, weight) for share, weight in zip(shares, weights.tolist(), strict=True)]
            self.probabilities = self._shares("probability", lambda at: Apply("/", [real[at], joined("+", real)]))
        order = [classes.index(label) for label in ensemble.tie_order]
        return self._predicted(shares if self.task.rule.is_majority else self.probabilities, order)

    def _blended_votes(self, members: list[MemberProgram]) -> Callable[[int], list[Expression]]:
        """A tree that shares a row out votes for the likeliest class of the blend."""
        count, totals = len(self.task.classes), dict[str, Expression]()
        ballots = []
        for number, weight, _, program in members:
            labels = range(count) if count != 2 else [1]
            blends: list[Expression] = [Total([(program, _shares(program.distributions, at, 1.0))]) for at in labels]
            if count == 2:
                blends.insert(0, Apply("-", [1.0, blends[0]]))
            else:
                names = [f"tree_{number + 1}_share_{label + 1}" for label in labels]
                totals |= zip(names, blends, strict=True)
                blends = list(map(Name, names))
            ballots.append((weight, _contest(blends, -np.eye(count), range(count), CLASS_TOLERANCE)))
        self.layers += [totals] * bool(totals)
        return lambda label: [
            _case([(condition, weight * (at == label)) for condition, at in choices], weight * (label == count - 1))
            for weight, choices in ballots
        ]

    def _named(self, name: str, values: dict[int, Expression]) -> list[Expression]:
        """A layer with those that are not constant."""
        varying = [label for label, value in values.items() if not isinstance(value, float)]
        is_numbered = len(self.task.classes) != 2
        names = {label: f"{name}_{label + 1}" if is_numbered else name for label in varying}
        self.layers += [{names[label]: values[label] for label in varying}] * bool(varying)
        return [Name(names[label]) if label in names else value for label, value in values.items()]

    def _shares(self, name: str, share: Callable[[int], Expression]) -> list[Expression]:
        """Figures that add up to 1."""
        if len(self.task.classes) != 2:
            return self._named(name, {label: share(label) for label in range(len(self.task.classes))})
        positive = self.task.positive or 0
        self.layers.append({name: share(positive)})
        return [Name(name) if label == positive else Apply("-", [1.0, Name(name)]) for label in range(2)]

    def _predicted(self, shares: Sequence[Expression], order: Sequence[int]) -> Expression:
        costs, tolerance = -np.eye(len(shares)), CLASS_TOLERANCE
        if not self.task.rule.is_majority:
            costs, first, tolerance = self.task.rule.choice
            order = first.tolist()
        self.choices, self.last = _contest(shares, costs, order, tolerance), order[-1]
        return self.of_chosen(self.task.classes)


def _contest(
    shares: Sequence[Expression], costs: Floats, order: Sequence[int], tolerance: float
) -> list[tuple[Expression, int]]:
    """For each class but the last, whether its expected cost is as low as that of all that come later in `order`."""
    tests: dict[int, list[Expression]] = {label: [] for label in order[:-1]}
    for label, rival in combinations(order, 2):
        saved = (costs[:, rival] - costs[:, label]).tolist()
        if len(shares) == 2 and saved[0] != saved[1]:  # one share is 1 less the other, so this is a cut-off
            at = isinstance(shares[0], Apply)
            cutoff = (-tolerance - saved[not at]) / (saved[at] - saved[not at])
            sides: list[Expression] = [shares[at], float(f"{cutoff:.15g}")]
            tests[label].append(Apply(">=", sides if saved[at] > saved[not at] else sides[::-1]))
        else:
            gain, loss = (
                [
                    joined("*", [sign * amount, share])
                    for amount, share in zip(saved, shares, strict=True)
                    if sign * amount > 0
                ]
                for sign in (1, -1)
            )
            tests[label].append(Apply(">=", [joined("+", [*gain, tolerance]), joined("+", loss)]))
    return [(joined("and", conditions), label) for label, conditions in tests.items()]


def _softmax(scores: Sequence[Expression], temperature: float, is_bounded: bool) -> Callable[[int], Expression]:
    def power(score: Expression, own: Expression) -> Expression:
        gap = _over(Apply("-", [score, own]), temperature)
        limits = [(Apply(">", [gap, MOST_POWER]), MOST_POWER), (Apply("<", [gap, -MOST_POWER]), -MOST_POWER)]
        return Apply("exp", [gap if is_bounded else Case(limits, gap)])

    def share(label: int) -> Expression:
        powers = [power(score, scores[label]) for other, score in enumerate(scores) if other != label]
        return Apply("/", [1.0, joined("+", [1.0, *powers])])

    return share


def _votes(ensemble: EnsembleProgram, member: MemberProgram, label: int) -> dict[int, float]:
    """What a member adds to a class's score, by node. Empty if it is another class's."""
    program, classes = member.program, ensemble.task.classes
    if ensemble.vote == "probabilities":
        return _shares(program.distributions, label, member.weight)
    if ensemble.vote == "class":
        return {node: member.weight * (program.predictions[node] == classes[label]) for node in program.answering}
    return _values(program, member.weight) if not classes or member.label == classes[label] else {}


def _values(program: Program, weight: float) -> dict[int, float]:
    return {node: weight * float(program.predictions[node]) for node in program.answering}


def _shares(distributions: dict[int, dict[int, float]], label: int, weight: float) -> dict[int, float]:
    return {node: weight * shares.get(label, 0.0) for node, shares in distributions.items()}


def _over(value: Expression, divisor: float) -> Expression:
    return value if divisor == 1 else Apply("/", [value, divisor])


def _case(whens: list[tuple[Expression, Expression]], otherwise: Expression) -> Expression:
    return Case(whens, otherwise) if whens else otherwise

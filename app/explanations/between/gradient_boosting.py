"""Gradient boosting: where the predictions start, the residuals, and how a tree moves the predictions."""

import numpy as np

from app.explanations import deciding
from app.explanations.arithmetic.expressions import (
    MOST_TARGETS,
    NOISE,
    ONE,
    Call,
    Equation,
    Expression,
    Fraction,
    Name,
    count,
    figure,
    given,
    minus,
    plain,
    plus,
    share,
    squared,
    summed,
    times,
    total,
)
from app.explanations.between.leaf_values import leaf_values
from app.explanations.between.steps import MOST_TREES, Column, Steps, Working
from app.explanations.blocks import Block, Grid
from app.explanations.formatter import capital
from app.explanations.tables import MOST_CLASSES
from engine import Floats, GradientBoosting, Gradients, Member, Sums, cached_property, middle_values

MOST_SCORES = 6  # classes that get a column each
LARGEST_POWER = 12  # past this, a row's highest score is taken from them all before exp


class GradientBoostingSteps(Steps):
    """A row's score F is its prediction, or the log odds of the second of two classes, or else one of each class."""

    method: GradientBoosting
    titles = "Residuals", "Update"

    def starts(self) -> str:
        return "starts from the residuals" + (f" of {self._class}" if self._has_many else "")

    def joins(self) -> str:
        if self._has_many:
            return f"completes round {self.round + 1:,}" if self._is_last else f"joins, for {self._class}"
        return f"updates the {'predictions' if self.task.regression else 'log odds'}"

    def start(self) -> Working:
        fmt, rows, (predicted, residuals, hessians) = self.fmt, self.rows, self.gradients
        scores = self.before.scores[rows, self._column]
        columns = [self.column(self._score_name, scores)]
        if self.method.is_absolute:
            columns.append(self.column("Error", self._settled(self.data.target[rows] - scores)))
        if hessians is not None:
            columns.append(self.column("p", predicted[rows], fmt.figure))
        columns.append(self.column("Residual", residuals[rows], fmt.count if self.method.is_absolute else fmt.plain))
        if hessians is not None:
            columns.append(self.column("p(1 − p)", predicted[rows] * (1 - predicted[rows]), fmt.figure))
        blocks = [*([] if self.round else self._initial()), *self._residual()]
        counts, caption = self.method.counts(self.number), "What the tree learns from"
        if is_sample := (counts < self.data.sizes).any():
            cells, drawn = np.where(counts[rows], "yes", "no").tolist(), self.named(np.flatnonzero(counts))
            if self.task.weight_name:
                cells, drawn = list(map(fmt.count, counts[rows])), fmt.counted(counts.sum(), "row")
            columns.append(Column("Drawn", cells, fmt.count(counts.sum())))
            caption += ": the shaded rows"
            blocks.append(
                f"Its subsample is {drawn} of the {fmt.count(self.data.n)}, drawn for this round without "
                "replacement. Only they shape the tree and its leaves, but every row is updated."
            )
        return Working(self._aim(), blocks, [self.table(caption, columns, counts[rows] > 0 if is_sample else None)])

    def join(self) -> Working:
        fmt, rows, rate = self.fmt, self.rows, self.member.weight
        old, values = self.before.scores[rows, self._column], self.answers(self.member)
        new = self.after.scores[rows, self._column] if self._is_last else old + rate * values
        what = f"score for {self._class}" if self._has_many else self._score_name.lower()
        sentence = f"Each row's leaf value, times the learning rate of {fmt.given(rate)}, "
        sentence += f"{'is' if self._is_last else 'will be'} added to its {what}."
        update = plus(plain(old[0]), times(given(rate), plain(values[0])))
        blocks = [*leaf_values(self, self.gradients), Equation(Name("F", "new"), update, plain(new[0]), self._row)]
        columns = [self.column("Before", old), self.column("Leaf value", values), self.column("After", new)]
        if not self._is_last:
            last = (self.round + 1) * self.ensemble.per_round
            sentence += f" The scores move together when the round's last tree, tree {last:,}, joins."
            return Working(sentence, blocks, [self.table(f"Each row's {what}", columns)])
        after, losses = self.listed(self.after), self._losses(self.after)
        if self._has_many:
            blocks.append(self._all_classes(after))
        if not self.task.regression:
            label = int(self.data.target[rows[0]]) if self._has_many else self._column
            blocks.append(self._probability(after, label, f"Its probability of {self.label(label)}"))
            p = self.method.shares(after)
            own = p[np.arange(len(rows)), self.data.target[rows].astype(np.int64)]
            columns.append(
                self.column("p(own)" if self._has_many else "p", own if self._has_many else p[:, label], fmt.figure)
            )
        loss, earlier = float(losses.sum()), float(self._losses(self.before).sum())
        columns.append(self.column("Loss", losses[rows], total=fmt.plain(loss)))
        fine = fmt if loss == earlier else fmt.apart(plain(loss), earlier)
        change = f"stays at {fine.plain(loss)}"
        if fine.plain(loss) != fine.plain(earlier):
            change = f"{'falls' if loss < earlier else 'rises'} from {fine.plain(earlier)} to {fine.plain(loss)}"
        sentence += f" The total {self._loss_name} {change}."
        return Working(sentence, blocks, [self.table(f"Each row's {what}", columns), *self._loss(after, losses)])

    def combined(self) -> Working:
        fmt, after, per_round = self.fmt, self.listed(self.after), self.ensemble.per_round
        rate, start = self.member.weight, self.method.initial[self._column]
        what = "score for a class" if self._has_many else self._score_name.lower()
        sentence = f"For a row's {what}, take the start and add {fmt.given(rate)} times the sum of its leaves' values"
        sentence += " in that class's trees." if self._has_many else "."
        if self.task.classes and self.task.rule.is_majority:
            sentence += " The highest score wins." if self._has_many else f" From 0 up, the answer is {self._class}."
        sentence += deciding.of_ensemble(fmt)
        blocks, columns = list[Block](), list[Column]()
        if len(trees := self.trees[per_round - 1 :: per_round]) <= MOST_TREES:
            values = [self.answers(tree) for tree in trees]
            working = plus(plain(start), times(given(rate), total(plain(each[0]) for each in values)))
            caption = self._row + (f", for {self._class}" if self._has_many else "")
            blocks.append(Equation(Name("F"), working, plain(after.scores[0, self._column]), caption))
            if not self._has_many:
                columns = [self.column(f"Tree {at + 1}", each) for at, each in enumerate(values)]
        if not self._has_many:
            columns.append(self.column(self._score_name, after.scores[:, self._column]))
        elif per_round <= MOST_SCORES:
            columns = [self.column(f"F({self.label(at)})", after.scores[:, at]) for at in self.method.columns]
        if not self.task.regression:
            p, answers = self.method.probabilities(after), self.method.predicted(after)
            head, shown = (
                ("answer", p[np.arange(len(p)), answers.astype(np.int64)])
                if self._has_many
                else (self.label(self._column), p[:, self._column])
            )
            columns.append(self.column(f"P({head})", shown, fmt.figure))
            columns.append(self.column("Answer", answers, self.label))
        return Working(sentence, blocks, [self.table("All the trees together", columns)])

    @cached_property
    def gradients(self) -> Gradients:
        found = self.method.gradients(self.number, self.before)
        return found._replace(residuals=self._settled(found.residuals)) if self.task.regression else found

    def answers(self, member: Member) -> Floats:
        return self._settled(super().answers(member))

    def _settled(self, values: Floats) -> Floats:
        """What is left when figures cancel is 0."""
        scale = max(map(abs, self.task.target_range)) if self.task.regression else 1
        return np.where(abs(values) > NOISE * scale, values, 0.0)

    @property
    def _has_many(self) -> bool:
        return self.ensemble.per_round > 1

    @property
    def _is_last(self) -> bool:
        """Of its round."""
        return (self.number + 1) % self.ensemble.per_round == 0

    @property
    def _column(self) -> int:
        return self.method.column_of(self.number)

    @property
    def _class(self) -> str:
        return self.task.classes[self._column]

    @property
    def _row(self) -> str:
        return capital(self.named(self.rows[:1], False))

    @property
    def _score_name(self) -> str:
        return "Prediction" if self.task.regression else "Score" if self._has_many else "Log odds"

    @property
    def _loss_name(self) -> str:
        return "log loss" if self.task.classes else "absolute error" if self.method.is_absolute else "squared error"

    # The start

    def _aim(self) -> str:
        rounds, target = self.fmt.counted(self.round, "round"), self.task.target.name
        so_far = f"the prediction after {rounds}" if self.round else "the first prediction"
        if self.method.is_absolute:
            return f"Under absolute error, a residual is only a sign: 1 if {target} is at least {so_far}, or else −1."
        if self.task.regression:
            return f"It learns what is still unexplained: each row's {target}, less {so_far}."
        each = f"A round has a tree for each of the {self.ensemble.per_round:,} classes. " * self._has_many
        return (
            f"{each}A row's residual is 1 if it is {self._class} and 0 if not, less p, its probability of that so far."
        )

    def _initial(self) -> list[Block]:
        """The best constant."""
        name, start, y = Name("F", "0"), plain(self.method.initial[self._column]), self.data.target
        if self.task.settings.initial_prediction is not None:
            return [Equation(name, None, start, "The first prediction is the one in the settings")]
        if self.method.is_absolute:
            low, high = middle_values(y, self.data.sizes)
            working = Fraction(plus(count(low), count(high)), count(2)) if low != high else None
            return [Equation(name, working, start, "The first prediction is the median")]
        if self.task.regression:
            pairs = zip(y, self.data.sizes, strict=True)
            terms = (count(each) if size == 1 else times(count(size), count(each)) for each, size in pairs)
            added = total(terms) if len(y) <= MOST_TARGETS else plain(self.data.total(y))
            return [Equation(name, times(share(1, self.data.n), added), start, "The first prediction is the mean")]
        by = ", by their class weights" * self.has_class_weights
        sizes = np.bincount(y.astype(np.int64), self._weights, len(self.task.classes))
        if len(sizes) < 2 or not sizes.all():
            return [Equation(name, None, start, "Every row starts from the logarithms of the classes' shares")]
        if not self._has_many:
            odds = Call("ln", share(sizes[self._column], sizes[1 - self._column]))
            return [Equation(name, odds, start, f"Every row starts from the log odds of {self._class}{by}")]
        logs, mean = [Call("ln", share(size, sizes.sum())) for size in sizes], plain(np.log(sizes / sizes.sum()).mean())
        return [
            Equation(
                Name("M"), times(share(1, len(sizes)), total(logs)), mean, f"The mean log share of the classes{by}"
            ),
            Equation(
                name, minus(logs[self._column], mean), start, f"Every row starts with this score for {self._class}"
            ),
        ]

    def _residual(self) -> list[Block]:
        """Of the first listed row."""
        row, (predicted, residuals, hessians) = self.rows[0], self.gradients
        y = self.data.target[row]
        if hessians is None:
            name, error = Name("Error" if self.method.is_absolute else "r"), self._settled(y - predicted[row])
            return [Equation(name, minus(count(y), plain(predicted[row])), plain(float(error)), self._row)]
        return [
            self._probability(self.listed(self.before), self._column, self._row),
            Equation(Name("r"), minus(count(y == self._column), figure(predicted[row])), plain(residuals[row])),
        ]

    def _probability(self, sums: Sums, label: int, caption: str) -> Equation:
        """Of the first listed row."""
        scores, p = sums.scores[0], figure(self.method.shares(sums)[0, label])
        if len(scores) == 2:
            return Equation(Name("p"), Fraction(ONE, plus(ONE, Call("exp", plain(-scores[label])))), p, caption)
        caption += ": the softmax of its scores"
        if abs(scores.max()) > LARGEST_POWER:
            scores, caption = scores - scores.max(), f"{caption}, each less the highest"
        own, powers = Call("exp", plain(scores[label])), np.exp(scores)
        if len(scores) > 3:  # a fraction cannot break across lines
            return Equation(
                Name("p"), Fraction(own, plain(powers.sum())), p, f"{caption}, over the sum of exp(F) for all classes"
            )
        return Equation(Name("p"), Fraction(own, total(Call("exp", plain(score)) for score in scores)), p, caption)

    # The join

    def _all_classes(self, after: Sums) -> Grid:
        """The first listed row's scores, which all move now."""
        fmt, old, new = self.fmt, self.before.scores[self.rows[0]], after.scores[0]
        p, labels = self.method.shares(after)[0], self.method.columns[:MOST_CLASSES]
        values = (new - old) / self.member.weight
        lines = [[self.label(at), *map(fmt.plain, (old[at], values[at], new[at])), fmt.figure(p[at])] for at in labels]
        some = f"the first {len(labels)} classes" if len(labels) < len(p) else "every class"
        return Grid(f"The round moves its score for {some}", ["Class", "Before", "Leaf value", "After", "p"], lines)

    @cached_property
    def _weights(self) -> Floats:
        """Each training row's frequency times its class weight."""
        return self.data.sizes * (self.task.training.weight if self.has_class_weights else 1)

    def _losses(self, sums: Sums) -> Floats:
        """Of each training row, times its weight."""
        y, scores = self.data.target, sums.scores
        if self.task.regression:
            return abs(self._settled(y - scores[:, 0])) ** (1 if self.method.is_absolute else 2) * self._weights
        own = scores[np.arange(len(y)), y.astype(np.int64)]
        losses: Floats = (np.logaddexp.reduce(scores, axis=1) - own) * self._weights
        return losses

    def _loss(self, after: Sums, losses: Floats) -> list[Block]:
        """The first listed row's, and what all of them come to."""
        row, name, weight = self.rows[0], self._loss_name, self._weights
        y, loss, rows = self.data.target[row], float(losses.sum()), float(weight.sum())
        by = [*filter(None, [self.task.weight_name]), *["class weight"] * self.has_class_weights]
        factors = [count(weight[row])] * bool(by)
        working: Expression | None
        if self.task.regression:
            error = minus(count(y), plain(after.scores[0, 0]))
            working, caption = (
                Call("abs", error) if self.method.is_absolute else squared(error),
                f"{self._row}'s {name}",
            )
            working = times(*factors, working) if factors else working
        else:
            p, caption = (
                self.method.shares(after)[0, int(y)],
                f"{self._row}'s {name}, from the probability of its own class",
            )
            working = total([times(*factors, Call("ln", figure(p)))], -1) if p else None
        caption += f", times its {' and its '.join(by)}" * bool(by)
        own = Equation(Name("Loss"), working, plain(losses[row]), caption)
        if self.task.regression and not self.method.is_absolute:
            return [own, self.score("", loss, rows, "Over all the training rows")]
        mean = Fraction(summed(loss, rows), count(rows))
        return [own, Equation(Name("Mean"), mean, plain(loss / rows), "Over all the training rows")]
